"""A sweep's plot: for each task, the validation and test accuracy of every run, a row for each setting."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from rasplang.grids import cell
from rasplang.views.figures import render

_TASKS = 12
_SETTINGS = 24


def renderer(sweep: Any, tokens: object) -> Callable[[str], bytes]:
    return partial(render, partial(_figure, sweep))


def _figure(sweep: Any) -> Figure:
    tasks = {task: sweep.settings(task) for task in list(sweep.best)[:_TASKS]}
    heights = [0.3 * min(len(settings), _SETTINGS) + 0.3 for settings in tasks.values()]
    figure = Figure((10, sum(heights) + 0.4 * len(tasks) + 0.8), layout="constrained")
    grid = figure.subplots(len(tasks), 2, sharex=True, sharey="row", squeeze=False, height_ratios=heights)
    for pair, (task, settings) in zip(grid, tasks.items()):
        shown = settings[:_SETTINGS]
        if (winner := next(rows for rows in settings if sweep.best[task] in rows)) not in shown:
            shown[-1] = winner
        for axes, data in zip(pair, ("validation", "test")):
            _panel(axes, shown, f"{data}_accuracy")
        left_out = f", {len(shown)} of {len(settings):,} settings" * (len(shown) < len(settings))
        pair[0].set_title(cell(task)[:60] + left_out, loc="left", weight="bold")
        pair[0].set_yticks(range(len(shown)), [cell(sweep.label(rows[0]))[:70] for rows in shown])
    grid[-1, 0].set_xlabel("validation accuracy")
    grid[-1, 1].set_xlabel("test accuracy")
    title = f"the first {_TASKS} of {len(sweep.best):,} tasks" * (len(sweep.best) > _TASKS)
    figure.legend(*grid[0, 0].get_legend_handles_labels(), loc="outside lower center", ncols=3, title=title)
    return figure


def _panel(axes: Any, settings: list[list[dict[str, Any]]], score: str) -> None:
    """Seeds are spread across their row, so that equal scores do not hide each other."""
    rows = [row for group in settings for row in group]
    xs = np.array([row[score] for row in rows])
    ys = np.concatenate([at + np.linspace(-0.4, 0.4, len(group) + 2)[1:-1] for at, group in enumerate(settings)])
    means = [np.mean([row[score] for row in group]) for group in settings]
    best = np.array([row["best"] for row in rows])
    axes.scatter(xs, ys, s=16, color="#3b75af", alpha=0.7, linewidths=0, label="a seed", zorder=3)
    axes.scatter(means, range(len(means)), s=220, marker="|", color="#333333", label="their mean", zorder=2)
    axes.scatter(xs[best], ys[best], s=110, marker="*", color="#e8710a", label="best on validation", zorder=4)
    axes.set(xlim=(-0.03, 1.03), ylim=(len(settings) - 0.4, -0.6))
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    axes.grid(color="#e6e6e6")
    axes.spines[["top", "right"]].set_visible(False)
