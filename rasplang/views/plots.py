"""Scenes, training curves and scores by length, each drawn into a part of a matplotlib figure."""

from __future__ import annotations

from textwrap import fill
from typing import Any

import numpy as np
from matplotlib.collections import EllipseCollection
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator, PercentFormatter

from rasplang.grids import cell
from rasplang.views.scenes import Scene


def scene(found: Scene, part: Any) -> None:
    turn, tilt = found["view"]
    right, ahead = np.array([np.cos(turn), -np.sin(turn), 0]), np.array([np.sin(turn), np.cos(turn), 0])
    screen = np.stack([right, ahead * np.sin(tilt) + np.array([0, 0, np.cos(tilt)])], 1)  # as in report.js
    axes = part.subplots()
    axes.set(title=found["title"], aspect="equal", xlim=(-1.75, 1.75), ylim=(-1.75, 1.8))
    axes.set_axis_off()
    for points, colour, radius, opacity, outline in found["dots"]:
        style = {"facecolors": colour, "alpha": opacity, "edgecolors": outline or "none", "zorder": 3 if outline else 1}
        place = {"offsets": points @ screen, "offset_transform": axes.transData}
        axes.add_collection(EllipseCollection(2 * radius, 2 * radius, 0, units="xy", linewidths=0.8, **place, **style))
    for points, colour, width, kind in found["lines"]:
        flat = points @ screen
        axes.plot(*flat.T, ":" if kind == "dotted" else "-", color=colour, linewidth=width, clip_on=False)
        if kind == "arrow":
            head = {"arrowstyle": "-|>", "color": colour, "shrinkA": 0, "shrinkB": 0, "linewidth": width}
            axes.annotate("", flat[-1], flat[-2], arrowprops=head, zorder=4, annotation_clip=False)
    for point, text in found["words"]:
        box = {"facecolor": "white", "edgecolor": "none", "alpha": 0.7, "pad": 0.5}
        axes.text(*point @ screen, text, ha="center", va="center", size=8, bbox=box, zorder=5)
    marks = [Line2D([], [], marker="o", linestyle="", color=colour) for _, colour in found["legend"]]
    labels = [f" {label}" for label, _ in found["legend"]]
    place = {"loc": "upper center", "bbox_to_anchor": (0.5, 0.04), "ncols": 4, "handletextpad": 0, "frameon": False}
    axes.legend(marks, labels, title=fill(found["note"], 48), title_fontsize=8, **place)


def history(found: Any, part: Any) -> None:
    """Each start has lines of its own."""
    losses, shares, lengths = part.subplots(1, 3)
    part.suptitle(cell(found.model), x=0.01, ha="left", weight="bold")
    curves = [(losses, "training_loss", "training"), (losses, "loss", "validation"), (shares, "accuracy", "inputs")]
    curves += [(shares, "token_accuracy", "positions")] * any(x["accuracy"] != x["token_accuracy"] for x in found.curve)
    for number, (axes, key, label) in enumerate(curves):
        for start in sorted({point.get("start", 0) for point in found.curve}):
            points = [(x["step"], x[key]) for x in found.curve if x.get("start", 0) == start and key in x]
            steps, values = np.reshape(points, (-1, 2)).T
            style = {"color": f"C{number % 2}", "marker": "." * (len(found.curve) < 30), "label": label}
            axes.plot(steps, values.clip(1e-16, 1e6), **style)
            label = None  # type: ignore[assignment]
    losses.set(xlabel="step", ylabel="loss", yscale="log")
    shares.set(xlabel="step", ylabel="right on validation")
    for axes in (losses, shares):
        axes.legend(frameon=False)
        _tidy(axes, axes is shares)
    _by_length(lengths, found.by_length)
    lengths.axvspan(0, found.max_len, color="#eeeeee", zorder=0, label="trained lengths")
    lengths.legend(frameon=False)


def accuracy(found: Any, part: Any) -> None:
    axes = part.subplots()
    _by_length(axes, found.by_length)
    axes.set_title(cell(found.model))
    axes.legend(frameon=False)


def probes(found: Any, part: Any) -> None:
    axes = part.subplots()
    lines = []
    for at, probed in enumerate(found.sops[-10:]):
        lines += axes.plot(np.clip(probed.scores, 0, 1), "o-", color=f"C{at}")
        axes.plot(np.clip(probed.controls, 0, 1), ":", color=f"C{at}")
    axes.set(title=cell(found.model), ylabel="accuracy or R² (dotted: untrained)")
    _tidy(axes, True)
    axes.set_xticks(range(len(found.layers)), found.layers, rotation=90 * (len(found.layers) > 5))
    axes.legend(lines, [f" {cell(probed.sop)[:30]}" for probed in found.sops[-10:]], frameon=False)


def _by_length(axes: Any, rows: list[dict[str, Any]]) -> None:
    positions = any(row["accuracy"] != row["token_accuracy"] for row in rows)
    for key, label in [("accuracy", "inputs"), ("token_accuracy", "positions")][: 1 + positions]:
        axes.plot([row["length"] for row in rows], [row[key] for row in rows], ".-", label=label)
    axes.set(xlabel="length", ylabel="right")
    _tidy(axes, True)


def _tidy(axes: Any, shares: bool) -> None:
    axes.spines[["top", "right"]].set_visible(False)
    axes.xaxis.set_major_locator(MaxNLocator(6, integer=True))
    if shares:
        axes.set_ylim(-0.03, 1.03)
        axes.yaxis.set_major_formatter(PercentFormatter(1))
    else:  # matplotlib's own labels for powers are math text, which is off so that users' text stays text
        axes.yaxis.set_major_formatter(lambda value, _: f"{value:g}")
        low, high = axes.get_ylim()
        axes.yaxis.set_minor_formatter(lambda value, _: f"{value:.3g}" * bool(high < 20 * low))
