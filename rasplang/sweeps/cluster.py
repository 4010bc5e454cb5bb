"""Runs on a Dask cluster. Its scheduler gives the runs of a worker that dies to the others."""

from __future__ import annotations

from collections.abc import Generator, Sequence
from concurrent.futures import CancelledError
from typing import Any
from uuid import uuid4

from rasplang.errors import RaspError
from rasplang.sweeps.grid import Run
from rasplang.sweeps.worker import Outcome, perform
from rasplang.version import __version__

_CONNECT_SECONDS = 10


def on_cluster(runs: Sequence[Run], address: str) -> Generator[tuple[Run, Outcome]]:
    """Each run as it ends. Leaving early withdraws the runs that have not begun."""
    with _connect(address) as client:
        from distributed import KilledWorker, as_completed

        # A target travels once, and as a task: scattered data would be lost with the worker that holds it.
        targets = {x: client.submit(bytes, x, pure=False) for x in {run.data for run in runs}}
        sent = {}
        for run in runs:
            key = f"{run.name}-{uuid4().hex}"
            sent[client.submit(perform, run.options, targets[run.data], __version__, key=key)] = run
        for future in as_completed(sent, loop=client.loop):
            try:
                outcome = future.result()
            except KilledWorker:
                outcome = Outcome(error="every worker that tried it died, perhaps for lack of memory")
            except (CancelledError, OSError):
                hint = "the finished runs are kept, and the same sweep goes on from them"
                raise RaspError(f"lost the Dask scheduler at {address}", hint=hint) from None
            except Exception as error:  # `perform` raises nothing, so the worker could not even load it
                outcome = Outcome(error=f"{type(error).__name__}: {error} (is rasplang installed on the worker?)")
            yield sent.pop(future), outcome
            future.release()


def _connect(address: str) -> Any:
    try:
        from distributed import Client
    except ImportError:
        raise RaspError("a sweep on a cluster needs Dask", hint="pip install 'dask[distributed]'") from None
    try:
        return Client(address, timeout=_CONNECT_SECONDS, set_as_default=False, name="rasp-sweep")
    except (OSError, ValueError, TypeError, RuntimeError) as error:
        hint = "give the address that `dask scheduler` prints, as tcp://HOST:PORT"
        raise RaspError(f"cannot reach a Dask scheduler at {address}: {error}", hint=hint) from None
