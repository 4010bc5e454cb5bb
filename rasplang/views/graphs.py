"""Graphviz, through the copy that pygraphviz carries."""

from __future__ import annotations

import html
import warnings

from rasplang.grids import cell

FONT = "Helvetica"


def text(value: object, width: int = 60) -> str:
    """Users' text for an HTML-like label, where it must stay text."""
    shown = cell(value)
    shown = shown if len(shown) <= width else shown[: width - 3] + "..."
    return html.escape(shown).replace("\\", "\\\\").replace("]", "&#93;") or " "


def render(dot: str, kind: str) -> bytes:
    import pygraphviz

    with warnings.catch_warnings(action="ignore"):  # about fonts that it replaces
        graph = pygraphviz.AGraph(string=dot)
        if kind == "png":
            graph.graph_attr.update(dpi="130", size="60,60")
        return graph.draw(format=kind, prog="dot")
