"""Marks the named s-ops that must stay overwritable."""

from __future__ import annotations

from collections.abc import Collection

from rasplang.graph.nodes import Node
from rasplang.sops.handles import Handle, SOp
from rasplang.sops.origins import Origins


class Keep(Node):
    """The value of `inner`, but its readers assume nothing about it beyond its set of values."""

    __match_args__ = ("inner", "name")
    inner: Node
    name: str


def with_keeps(sop: SOp, origins: Origins, kept: Collection[str]) -> tuple[Node, dict[str, Node], dict[Node, Node]]:
    """The graph with a `Keep` at each kept name; each named s-op's node in it; and the original of each node."""
    named: dict[str, Node] = {}
    originals: dict[Node, Node] = {}

    def mark(old: Handle, copy: Handle) -> Handle:
        originals[copy.node] = old.node
        name = origins.name_of(old)
        if name in kept:
            copy = SOp(Keep(copy.node, name), [copy])
            originals[copy.node] = old.node
        if name is not None and isinstance(old, SOp):
            named[name] = copy.node
        return copy

    return sop.rebuilt(mark).node, named, originals
