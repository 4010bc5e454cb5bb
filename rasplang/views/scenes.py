"""A state graph as dots, lines and words in three dimensions. Figures and pages both draw these as they are."""

from __future__ import annotations

from itertools import combinations, cycle, product
from typing import Any

import numpy as np

from rasplang.analysis.state_graph import StateGraph
from rasplang.analysis.tables import answer_text
from rasplang.atoms import brief
from rasplang.grids import cell

Scene = dict[str, Any]
"""`dots` are (points, colour, radius, opacity, outline), `lines` (points, colour, width, style), `words` (point, text).

A radius is in units of the cube, whose side is 2. A style is "solid", "dotted" or "arrow".
"""

_COLOURS = ("#d55e00", "#0072b2", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#8c6d31", "#6a51a3")
_INK, _FAINT, _VERTEX = "#222222", "#dddddd", 0.075


def scene_of(graph: StateGraph) -> Scene:
    places = np.array([vertex.at for vertex in graph.vertices])
    answers, colour = _colours([vertex.answer for vertex in graph.vertices], [x["answer"] for x in graph.regions])
    known = list(colour)
    flat = not np.ptp(places[:, 2])

    corners = [np.array(x) for x in product((-1, 1), (-1, 1), (0,) if flat else (-1, 1))]
    lines: list[Any] = [([a, b], _FAINT, 0.7, "solid") for a, b in combinations(corners, 2) if (a != b).sum() == 1]
    lines += [(places[list(pair)], "#777777", 0.9, "dotted") for pair in graph.links]
    lines += [(places[list(pair)], colour[answers[pair[0]]], 3, "solid") for pair in graph.isolines]
    dots: list[Any] = [
        (x["points"], colour[x["answer"]], 0.02, 0.3, None) for x in graph.regions if x["answer"] in colour
    ]
    for answer in known:
        others = [x.at for x, own in zip(graph.vertices, answers) if own == answer and not x.times]
        dots += [(others, colour[answer], 0.03, 0.6, None)] * bool(others)
    for vertex, answer in zip(graph.vertices, answers):
        dots += [([vertex.at], "#ffffff", 1.5 * _VERTEX, 1, _INK)] * (0 in vertex.times)
        dots += [([vertex.at], colour[answer], _VERTEX, 1, _INK)] * bool(vertex.times)

    steps: dict[tuple[int, int], list[str]] = {}
    for source, target, time in graph.edges:
        steps.setdefault((source, target), []).append(f"t{time}:{cell(brief(graph.tokens[time - 1]))[:12]}")
    words: list[Any] = []
    for (source, target), labels in steps.items():
        curve, beside = _curve(places[source], places[target], places.mean(0), len(words) % 2)
        lines.append((curve, _INK, 1.1, "arrow"))
        words.append((beside, " ".join(labels[:3]) + " ..." * (len(labels) > 3)))
    return {
        "title": cell(graph.title),
        "note": graph.note + "; ring: start" + "; thick line: equal output" * bool(graph.isolines),
        "legend": [
            (cell(answer_text(answer))[:20], shade)
            for answer, shade in list(colour.items())[:: 1 + (len(colour) - 1) // 6]
        ],
        "view": (-0.3, 1.0) if flat else (-0.5, 0.42),
        "dots": [(_listed(points), *rest) for points, *rest in dots],
        "lines": [(_listed(points), *rest) for points, *rest in lines],
        "words": [(_listed(point), text) for point, text in words],
    }


def _colours(answers: list[Any], others: list[Any]) -> tuple[list[Any], dict[Any, str]]:
    """Each answer as it is shown, and the colours. Scores near 0 and 1 are verdicts; other numbers go up a scale."""
    scores = all(type(x) is float and min(abs(x), abs(x - 1)) < 0.1 for x in answers) and max(answers) > 0.5
    if scores or all(type(x) is bool for x in answers):
        return [x > 0.5 for x in answers], dict(zip([False, True], _COLOURS))
    if float not in map(type, answers):
        known = sorted({*answers, *others}, key=lambda x: (type(x) is str, x))
        return answers, dict(zip(known, cycle(_COLOURS)))
    answers = [float(f"{x:.2g}") + 0.0 for x in answers]
    known = sorted(set(answers))
    shades = np.linspace((253, 200, 80), (60, 20, 110), len(known)).astype(int)
    return answers, {value: "#" + bytes(shade.tolist()).hex() for value, shade in zip(known, shades)}


def _curve(start: Any, end: Any, centre: Any, odd: int) -> tuple[Any, Any]:
    """An arc that bends to its left, so that a way back bends apart from it, or a loop; and a place for its label."""
    along, share = end - start, np.linspace(0, 1, 40)[:, None]
    if (size := np.linalg.norm(along)) < 1e-6:
        out = _unit((start - centre) * [1, 1, 0] * 0.3 + [0, 0.4, 1])
        side = _unit(np.cross(out, [0.2, -1, 0.4]))
        points = start + 0.17 * (out * (1 - np.cos(2 * np.pi * share)) + side * np.sin(2 * np.pi * share))
        beside = start + 0.46 * out
    else:
        out = _unit(np.cross([0.1, -0.35, 1], along))
        points = start + share * along + out * share * (1 - share) * (0.25 + 0.2 * size)
        beside = points[len(points) // 2] + 0.13 * out
        if size < 0.6:  # there is no room between two near vertices, so labels take turns above and below
            beside = (start + end) / 2 + (0.26 if odd else -0.26) * _unit(np.array([0, 0.4, 1]))
    clear = np.minimum(np.linalg.norm(points - start, axis=1), np.linalg.norm(points - end, axis=1)) > 1.5 * _VERTEX
    return points[clear] if clear.sum() > 2 else points, beside


def _unit(vector: Any) -> Any:
    return vector / (np.linalg.norm(vector) or 1)


def _listed(points: Any) -> Any:
    return np.round(np.array(points, float), 3).tolist()
