"""`sweep`: train a grid of nets, and keep each as it arrives."""

from __future__ import annotations

import time
from contextlib import closing
from typing import Any

from rasplang import limits, progress
from rasplang.atoms import as_int, describe
from rasplang.errors import RaspError
from rasplang.sweeps.cluster import on_cluster
from rasplang.sweeps.folder import Folder
from rasplang.sweeps.grid import runs_of
from rasplang.sweeps.local import on_processes
from rasplang.sweeps.results import Sweep
from rasplang.sweeps.worker import Outcome
from rasplang.views.draw import draw

_TABLE_SECONDS = 2


def sweep(tasks: Any, to: Any = "sweep", workers: Any = None, scheduler: Any = None, **options: Any) -> Sweep:
    """Train a net for each task and each combination of `train`'s options, any of which may be a list of values.

    `tasks` is one target of `train`, a list of them, or a dict of them by name. The runs go to `workers` local
    processes, by default one a core, or to the Dask cluster at the address `scheduler`. The folder `to` gets each net
    as it is finished, a CSV table and a plot; the same call again trains only what is missing there.
    The result has `runs`, and `best` for each task, which is chosen on validation data.
    """
    if scheduler is not None and not (isinstance(scheduler, str) and scheduler.strip()):
        raise RaspError(f'scheduler must be an address such as "tcp://HOST:PORT", but got {describe(scheduler)}')
    if scheduler is not None and workers is not None:
        raise RaspError("workers counts local processes, and a cluster has its own", hint="leave out one of the two")
    workers = None if workers is None else as_int(workers, "workers", 1, limits.SWEEP_WORKERS)
    folder, grid = Folder(to), runs_of(tasks, options)
    outcomes = {run.name: Outcome(scores) for run in grid if (scores := folder.scores_of(run))}
    missing, resumed, written = [run for run in grid if run.name not in outcomes], len(outcomes), 0.0
    arrivals = on_cluster(missing, scheduler) if scheduler and missing else on_processes(missing, workers)
    try:
        with progress.bar("sweeping") as report, closing(arrivals):
            report(resumed / len(grid), f"{resumed:,} of {len(grid):,} runs")
            for run, outcome in arrivals:
                if outcome.scores:
                    folder.keep(run, outcome)
                outcomes[run.name] = outcome
                report(len(outcomes) / len(grid), f"{len(outcomes):,} of {len(grid):,} runs")
                if outcome.scores and time.monotonic() > written + _TABLE_SECONDS:
                    folder.write_table(Sweep(grid, outcomes, folder, resumed).runs)
                    written = time.monotonic()
    finally:
        if (result := Sweep(grid, outcomes, folder, resumed)).best:
            folder.write_table(result.runs)
    if not result.best:
        raise RaspError(f"every run failed. The first, of `{result.runs[0]['task']}`: {result.runs[0]['error']}")
    draw(result, to=folder.plot)
    return result
