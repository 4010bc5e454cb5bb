"""Graphviz, through the copy that pygraphviz carries."""

from __future__ import annotations

import html
import os
import warnings
from collections.abc import Iterator
from contextlib import contextmanager

from rasplang.grids import cell

FONT = "Helvetica"


def text(value: object, width: int = 60) -> str:
    """Users' text for an HTML-like label, where it must stay text."""
    shown = cell(value)
    shown = shown if len(shown) <= width else shown[: width - 3] + "..."
    return html.escape(shown).replace("\\", "\\\\").replace("]", "&#93;") or " "


def render(dot: str, kind: str) -> bytes:
    import pygraphviz

    with _no_font_warnings():
        graph = pygraphviz.AGraph(string=dot)
        if kind == "png":
            graph.graph_attr.update(dpi="130", size="60,60")
        program, settings = _layout(graph.number_of_edges(), bool(graph.subgraphs()))
        graph.graph_attr.update(settings)
        return graph.draw(format=kind, prog=program)


def _layout(edges: int, layered: bool) -> tuple[str, dict[str, str]]:
    """dot takes seconds from 200 tangled edges, and minutes from 600, so large graphs get plainer layouts."""
    if edges <= 110:
        return "dot", {}
    if layered and edges <= 250:
        return "dot", {"nslimit": "1", "nslimit1": "1", "mclimit": "0.2"}
    straight = {"splines": "line", "outputorder": "edgesfirst"}
    if layered:
        return "osage", straight | {"pack": "20", "packmode": "array_i"}
    return "neato", straight | {"mode": "sgd", "maxiter": "10", "overlap": "scale"}


@contextmanager
def _no_font_warnings() -> Iterator[None]:
    """Its own fontconfig writes to standard error about the system's settings. Failures still raise."""
    saved = os.dup(2)
    try:
        with open(os.devnull, "wb") as nowhere, warnings.catch_warnings(action="ignore"):
            os.dup2(nowhere.fileno(), 2)
            yield
    finally:
        os.dup2(saved, 2)
        os.close(saved)
