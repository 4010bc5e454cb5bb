"""What a notebook shows for a value."""

from __future__ import annotations

from html import escape
from typing import Any

from rasplang.analysis.state_graph import StateGraph
from rasplang.analysis.tables import Result
from rasplang.errors import RaspError
from rasplang.views import pages
from rasplang.views.draw import renderer

_MOST_STATES = 60


def bundle(value: Any) -> dict[str, str]:
    """Always its text. Results are HTML too, and small automata are diagrams."""
    shown = {"text/plain": str(value)}
    if isinstance(value, StateGraph):
        return shown | {"text/html": framed(pages.page([value], renderer), 540)}
    if isinstance(value, Result):
        return shown | {"text/html": pages.fragment(value)}
    if hasattr(value, "state_dict") or len(getattr(value, "states", ())) > _MOST_STATES:
        return shown
    try:
        drawable = hasattr(value, "picture") or hasattr(value, "alphabet")
        return shown | ({"image/svg+xml": renderer(value)("svg").decode()} if drawable else {})
    except RaspError:
        return shown


def framed(page: str, height: int) -> str:
    """A page in a frame of its own, so that its script and styles stay out of the notebook."""
    style = f"width:100%;height:{height}px;border:0"
    return f'<iframe sandbox="allow-scripts" style="{style}" srcdoc="{escape(page)}"></iframe>'
