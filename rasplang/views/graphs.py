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
        return graph.draw(format=kind, prog="dot")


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
