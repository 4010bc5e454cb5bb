"""What a sweep found."""

from __future__ import annotations

from collections.abc import Sequence
from math import inf, isnan
from statistics import mean
from typing import Any

from rasplang.atoms import percent, show, show_input
from rasplang.grids import cell, table
from rasplang.protocol import Shown
from rasplang.sweeps.folder import Folder
from rasplang.sweeps.grid import Run
from rasplang.sweeps.worker import SCORES, Outcome

Row = dict[str, Any]
_SHOWN_SETTINGS = 12
_SHOWN_FAILURES = 5


class Sweep(Shown):
    """`runs` has a row for each run that has ended, in the grid's order. `best` has each task's best row."""

    noun = "a sweep"
    picture = "sweeps.renderer"

    def __init__(self, grid: Sequence[Run], outcomes: dict[str, Outcome], folder: Folder, resumed: int) -> None:
        self.folder, self.resumed = folder, resumed
        options = sorted(dict.fromkeys(name for run in grid for name in run.options), key="seed".__eq__)
        self.varied = [name for name in options if len({repr(run.options.get(name)) for run in grid}) > 1]
        self.runs: list[Row] = []
        for run in grid:
            if (outcome := outcomes.get(run.name)) is not None:
                row = {"task": run.task} | {name: run.options.get(name) for name in options}
                row |= (outcome.scores or dict.fromkeys(SCORES)) | {"best": False}
                self.runs.append(row | {"net": outcome.scores and str(folder.net_of(run)), "error": outcome.error})
        self.failed = [row for row in self.runs if row["error"]]
        self.best: dict[str, Row] = {}
        for row in self.runs:
            if not row["error"]:
                self.best[row["task"]] = max(self.best.get(row["task"], row), row, key=merit)
        for row in self.best.values():
            row["best"] = True

    def settings(self, task: str) -> list[list[Row]]:
        """A task's finished runs, grouped by all but their seed. The best mean validation accuracy comes first."""
        groups: dict[tuple[str, ...], list[Row]] = {}
        for row in self.runs:
            if row["task"] == task and not row["error"]:
                groups.setdefault(tuple(repr(row[name]) for name in self.varied if name != "seed"), []).append(row)
        return sorted(groups.values(), key=lambda rows: -mean(row["validation_accuracy"] for row in rows))

    def label(self, row: Row, seed: bool = False) -> str:
        """The options in which a run differs from the others."""
        names = [name for name in self.varied if row[name] is not None and (seed or name != "seed")]
        values = [show_input(row[name]) if name == "vocab" else show(row[name]).strip('"') for name in names]
        return " ".join(x if name == "arch" else f"{name}={x}" for name, x in zip(names, values)) or "as given"

    def to_dict(self) -> dict[str, Any]:
        files = {"table": str(self.folder.table), "plot": str(self.folder.plot)}
        return {"runs": self.runs, "best": self.best, "resumed": self.resumed, **files}

    def __str__(self) -> str:
        trained = len(self.runs) - len(self.failed) - self.resumed
        parts = [f"{trained:,} trained, {self.resumed:,} kept from before, {len(self.failed):,} failed"]
        parts += map(self._task_text, self.best)
        failures = [f"{row['task']}, {self.label(row, True)} failed: {row['error']}" for row in self.failed]
        parts += ["\n".join(map(cell, failures[:_SHOWN_FAILURES]))] * bool(failures)
        return "\n\n".join([*parts, cell(f"wrote {self.folder.table} and {self.folder.plot}")])

    def _task_text(self, task: str) -> str:
        settings, best = self.settings(task), self.best[task]
        lines: list[list[Any]] = [[task, "seeds", "validation", "test", "seconds"]]
        for rows in settings[:_SHOWN_SETTINGS]:
            validation, test, seconds = (
                mean(row[name] for row in rows) for name in ("validation_accuracy", "test_accuracy", "seconds")
            )
            lines.append([self.label(rows[0]), len(rows), percent(validation), percent(test), f"{seconds:.1f}"])
        lines += [[f"and {len(settings) - _SHOWN_SETTINGS:,} more"]] * (len(settings) > _SHOWN_SETTINGS)
        verdict = f"best on validation: {self.label(best, True)}, which has {percent(best['test_accuracy'])} on test"
        return f"{table(lines)}\n{cell(verdict)}\n  {cell(best['net'])}"


def merit(row: Row) -> tuple[float, float, float]:
    """From validation data alone, so that the best run's test accuracy stays an honest estimate."""
    loss = row["validation_loss"]
    return row["validation_accuracy"], row["validation_token_accuracy"], -inf if isnan(loss) else -loss
