"""Heat maps and the residual stream, with matplotlib."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Sequence
from io import BytesIO
from textwrap import fill
from typing import Any

import matplotlib
import numpy as np
from matplotlib.figure import Figure

from rasplang.atoms import brief
from rasplang.grids import cell

_STYLE: Any = {
    "text.parse_math": False,
    "text.usetex": False,
    "svg.fonttype": "none",
    "font.size": 9,
    "pdf.fonttype": 42,
}
_LABELLED, _NUMBERED = 40, 7


def render(make: Callable[[], Figure], kind: str) -> bytes:
    data = BytesIO()
    with matplotlib.rc_context(_STYLE), warnings.catch_warnings(action="ignore"):  # about letters that a font lacks
        make().savefig(data, format=kind, dpi=200, bbox_inches="tight")
    return data.getvalue()


def text(lines: str, part: Any) -> None:
    part.text(0.01, 1, lines, family="monospace", va="top")


def heat_maps(title: str, row: dict[str, Any], labels: Sequence[object], part: Any) -> None:
    """Square arrays side by side, by title. Small ones show their numbers."""
    part.suptitle(cell(title), x=0.01, ha="left", weight="bold")
    grid = part.subplots(1, len(row), squeeze=False)[0]
    for axes, (name, weights) in zip(grid, row.items()):
        image = axes.imshow(weights, cmap="Blues", vmin=0, vmax=1, interpolation="nearest")
        axes.set(title=fill(cell(name)[:70], 26), xlabel="key", ylabel="query")
        _label(axes.xaxis, labels)
        _label(axes.yaxis, labels)
        for (query, key), weight in np.ndenumerate(np.array(weights, float)) if len(labels) <= _NUMBERED else ():
            colour = "white" if weight > 0.6 else "#222222"
            axes.text(key, query, f"{round(weight, 2):g}".lstrip("0"), ha="center", va="center", size=7, color=colour)
    part.colorbar(image, ax=grid, shrink=0.7)


def residual_stream(stream: Any) -> Figure:
    """A panel for each stage that adds something: the named s-ops as decoded so far, then the directions written."""
    stages = [at for at, vectors in enumerate(stream.vectors) if not at or (vectors != stream.vectors[at - 1]).any()]
    stages = sorted({*stages, *stream.ready.values()})[:24]
    rows: list[tuple[str, int, Sequence[Any], bool]] = [("tokens", 0, stream.tokens, True)]
    for stage in stages:
        rows += [(name, stage, stream.variables[name], True) for name, at in stream.ready.items() if at == stage]
        changed = (stream.vectors[stage, 1:] != (stream.vectors[stage - 1, 1:] if stage else 0)).any(0).nonzero()[0]
        shown = [at for at in changed if at > 1 and stream.directions[at] not in stream.variables][:4]
        rows += [(stream.directions[at], stage, stream.vectors[stage, 1:, at].tolist(), False) for at in shown]
    rows, count = rows[:80], min(len(stream.tokens), _LABELLED)
    figure = Figure((len(stages) * (0.42 * count + 0.4) + 2.4, 0.3 * len(rows) + 0.9), layout="constrained")
    grid = figure.subplots(1, len(stages), squeeze=False, sharey=True)[0]
    for axes, stage in zip(grid, stages):
        shades = [_shades(values[:count]) if at <= stage else [np.nan] * count for _, at, values, _ in rows]
        axes.imshow(np.reshape(shades, (len(rows), count)), cmap="Blues", vmin=-0.2, vmax=2, aspect="auto")
        axes.set(title=stream.stages[stage], xticks=[])
        for row, (_, at, values, named) in enumerate(rows):
            for column, value in enumerate(values[:count] if at <= stage else ()):
                style: Any = {"weight": "bold"} if named else {"color": "#444444", "size": 7}
                axes.text(column, row, cell(brief(value))[:6], ha="center", va="center", **style)
    grid[0].set_yticks(range(len(rows)), [cell(name)[:40] for name, *_ in rows])
    for label, (*_, named) in zip(grid[0].get_yticklabels(), rows):
        label.set_fontweight("bold" if named else "normal")
    return figure


def _shades(values: Sequence[Any]) -> list[float]:
    """From 0 to 1, by rank."""
    rounded = [(isinstance(value, str), round(value, 3) if isinstance(value, float) else value) for value in values]
    order = sorted(set(rounded))
    return [order.index(value) / max(1, len(order) - 1) for value in rounded]


def _label(axis: Any, labels: Sequence[object]) -> None:
    if len(labels) <= _LABELLED:
        names = [cell(label)[:10] for label in labels]
        axis.set_ticks(range(len(names)), names, rotation=90 * (axis.axis_name == "x" and max(map(len, names)) > 3))
