"""Results as panels, and panels laid out in one figure."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine

from rasplang.analysis.accuracy import Accuracy, History
from rasplang.analysis.layers import Probes
from rasplang.analysis.state_graph import StateGraph
from rasplang.analysis.tables import Result
from rasplang.grids import width
from rasplang.views import figures, plots
from rasplang.views.scenes import scene_of

_ROW = 12.0  # inches


class Panel(NamedTuple):
    """Its size in inches, and a function that draws it into a subfigure."""

    width: float
    height: float
    draw: Callable[[Any], None]


def plots_of(result: Any) -> list[Panel]:
    """What a result shows beside its tables."""
    if isinstance(result, StateGraph):
        return [Panel(3.9, 4.2, partial(plots.scene, scene_of(result)))]
    if isinstance(result, History):
        return [Panel(10.5, 3, partial(plots.history, result))]
    if isinstance(result, Accuracy | Probes):
        return [Panel(5, 3.4, partial(plots.accuracy if isinstance(result, Accuracy) else plots.probes, result))]
    if hasattr(result, "maps"):
        return heat_maps(result.maps, ["BOS", *(result.example if hasattr(result, "example") else result.tokens)])
    return []


def heat_maps(maps: dict[str, dict[str, Any]], labels: Sequence[object]) -> list[Panel]:
    """Rows of square arrays: a title for each row, and one for each array. A long row wraps."""
    side, found = min(max(2.6, 0.18 * len(labels)), 7), []
    for title, row in maps.items():
        for first in range(0, len(row), 6):
            some = dict(list(row.items())[first : first + 6])
            found.append(Panel(side * len(some) + 0.8, side + 0.3, partial(figures.heat_maps, title, some, labels)))
    return found


def panels_of(result: Result) -> list[Panel]:
    """A figure for a paper has its plots alone; a report, or a result without plots, has its tables."""
    found = plots_of(result)
    if found and not hasattr(result, "agreement"):
        return found
    lines = Result.__str__(result).split("\n")
    size = 0.076 * max(map(width, lines)) + 0.3, 0.152 * len(lines) + 0.2
    return [Panel(*size, partial(figures.text, "\n".join(lines))), *found]


def renderer(results: Any, tokens: Any = None) -> Callable[[str], bytes]:
    listed = results if isinstance(results, list) else [results]
    return rendering([panel for result in listed for panel in panels_of(result)])


def rendering(panels: list[Panel]) -> Callable[[str], bytes]:
    return partial(figures.render, partial(_figure, panels))


def _figure(panels: list[Panel]) -> Figure:
    """Panels of one size share a row, while they fit."""
    rows: list[list[Panel]] = []
    for panel in panels:
        fits = rows and rows[-1][-1][:2] == panel[:2] and (len(rows[-1]) + 1) * panel.width <= _ROW
        if not fits or panel.draw.func is figures.heat_maps:  # type: ignore[attr-defined]
            rows.append([])
        rows[-1].append(panel)
    widest, heights = max(len(row) * row[0].width for row in rows), [row[0].height for row in rows]
    figure = Figure((widest, sum(heights)))
    figure.set_layout_engine("none")
    for band, row in zip(figure.subfigures(len(rows), 1, height_ratios=heights, squeeze=False)[:, 0], rows):
        widths = [panel.width for panel in row] + [max(1e-3, widest - len(row) * row[0].width)]
        for part, panel in zip(band.subfigures(1, len(widths), width_ratios=widths), row):
            _place(panel, part)
    return figure


def _place(panel: Panel, part: Any) -> None:
    """Each panel is laid out alone: on dozens at once, matplotlib's constraint solver can cycle for ever."""
    engine = ConstrainedLayoutEngine()
    alone = Figure((panel.width, panel.height), layout=engine)
    panel.draw(alone)
    engine.execute(alone)
    panel.draw(part)
    for axes, placed in zip(part.axes, alone.axes, strict=True):
        axes.set_position(placed.get_position(original=True))
        axes.set_in_layout(True)  # or cropping the picture would leave it out
