"""Why a program is not compiled."""

from __future__ import annotations

from rasplang.graph.nodes import Node

SMALLER = "compile for a smaller max_len or vocab"


class Refusal(Exception):
    """`node` is filled in on the way out by the innermost step that knows which s-op it works on."""

    def __init__(self, reason: str, hint: str, node: Node | None = None) -> None:
        self.reason = reason
        self.hint = hint
        self.node = node


class Imprecise(Refusal):
    """A refusal that more bits might lift."""
