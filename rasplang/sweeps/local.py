"""Runs on processes of this machine. They talk through pipes, so nothing listens on a network."""

from __future__ import annotations

import os
import signal
import time
from collections import Counter, deque
from collections.abc import Generator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from threading import Thread
from typing import TYPE_CHECKING, Any

from loky import BrokenProcessPool, ProcessPoolExecutor, cpu_count

from rasplang.sweeps.worker import Outcome, perform
from rasplang.version import __version__

if TYPE_CHECKING:
    from rasplang.sweeps.grid import Run

_TRIES = 2


def on_processes(runs: Sequence[Run], workers: int | None) -> Generator[tuple[Run, Outcome]]:
    """Each run as it ends. A pool breaks when any of its processes dies, so each process has a pool to itself."""
    waiting, tries = deque(runs), Counter[str]()
    pools = [_pool() for _ in range(min(workers or cpu_count(), len(runs)))]
    busy: dict[Future[Outcome], tuple[int, Run]] = {}
    idle = list(range(len(pools)))
    try:
        while waiting or busy:
            while waiting and idle:
                slot, run = idle.pop(), waiting.popleft()
                busy[_submit(pools[slot], run)] = slot, run
            for future in wait(busy, return_when=FIRST_COMPLETED).done:
                slot, run = busy.pop(future)
                idle.append(slot)
                if not isinstance(future.exception(), BrokenProcessPool):
                    yield run, future.result()
                    continue
                pools[slot].shutdown(kill_workers=True)
                pools[slot] = _pool()
                tries[run.name] += 1
                if tries[run.name] < _TRIES:
                    waiting.append(run)
                else:
                    yield run, Outcome(error=f"its worker died {_TRIES} times, perhaps for lack of memory")
    finally:
        for pool in pools:
            pool.shutdown(kill_workers=True)


def _submit(pool: Any, run: Run) -> Future[Outcome]:
    try:
        return pool.submit(perform, run.options, run.data, __version__)
    except BrokenProcessPool as error:  # its process died while it was idle
        failed: Future[Outcome] = Future()
        failed.set_exception(error)
        return failed


def _pool() -> Any:
    return ProcessPoolExecutor(1, initializer=_serve, initargs=(os.getpid(),), env={"OMP_NUM_THREADS": "1"})


def _serve(parent: int) -> None:
    """Ctrl-C is for the sweep: `train` would take it as a request to hand in a half-trained net."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    Thread(target=_end_with, args=(parent,), daemon=True).start()


def _end_with(parent: int) -> None:
    """A sweep that is killed outright cannot stop its workers, so they watch it."""
    while os.getppid() == parent or os.name != "posix":
        time.sleep(1)
    os._exit(1)
