"""Plots of units along an input, and of the growth of configurations."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from itertools import groupby
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from rasplang.atoms import brief
from rasplang.grids import cell
from rasplang.views import figures

_NAMED_LINES, _NAMED_RUNS = 10, 40


def units(report: Any, tokens: Any) -> Callable[[str], bytes]:
    """Those that count are in colour."""
    names = {unit: f"{report.vector}{unit}" for unit in report.units}
    tokens = [symbol for symbol, length in report.runs for _ in range(length)]
    return traces(str(report).split("\n")[0], tokens, np.array(report.values), names)


def traces(title: str, tokens: Sequence[Any], values: Any, names: dict[int, str]) -> Callable[[str], bytes]:
    """`values` is [1 + position, line]. Lines without a name are grey."""

    def make() -> Figure:
        figure = Figure((7.5, 3.6), layout="constrained")
        axes, runs = figure.subplots(), [(symbol, len(list(run))) for symbol, run in groupby(tokens)]
        for line in sorted(set(range(values.shape[1])) - set(names)):
            axes.plot(values[:, line], color="#8d96a3", linewidth=0.9)
        lines = [axes.plot(values[:, line], linewidth=1.8, marker="." * (len(values) < 60))[0] for line in names]
        if 0 < len(lines) <= _NAMED_LINES:
            figure.legend(lines, list(map(cell, names.values())), loc="outside right center", frameon=False)
        if len(runs) <= _NAMED_RUNS:
            edges = np.cumsum([0, *(length for _, length in runs)])
            for left, right in zip(edges[1::2], edges[2::2]):
                axes.axvspan(left, right, color="#f0f2f5", zorder=0)
            top = axes.secondary_xaxis("top")
            top.set_ticks((edges[:-1] + edges[1:]) / 2, [cell(brief(symbol))[:10] for symbol, _ in runs])
            top.tick_params(length=0)
        axes.set(title=cell(title), xlabel="symbols read", ylabel="value", xlim=(0, max(1, len(tokens))))
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))
        return figure

    return partial(figures.render, make)


def growth(report: Any, tokens: Any) -> Callable[[str], bytes]:
    """On logarithmic axes, where a power is a straight line."""

    def make() -> Figure:
        figure = Figure((7.5, 3.8), layout="constrained")
        axes = figure.subplots()
        lines = [axes.loglog(range(1, len(counts)), counts[1:], marker=".")[0] for counts in report.counts.values()]
        labels = [cell(f"{name[:30]}: {verdict}") for name, verdict in report.growth.items()]
        figure.legend(lines, labels, loc="outside right center", frameon=False)
        axes.set_xscale("log", base=2)
        for axis in axes.xaxis, axes.yaxis:
            axis.set_major_formatter("{x:,.0f}")
            axis.set_minor_formatter("")
        axes.set(xlabel="longest string", ylabel="configurations")
        return figure

    return partial(figures.render, make)
