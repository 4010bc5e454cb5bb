"""A program's layers and heads as it is written: each read through a selector is a head, as early as it can be."""

from __future__ import annotations

from rasplang.graph.nodes import EVERYTHING, LENGTH, Aggregate, Node, Scan, Total, Width, in_order


def selector_of(node: Node) -> Node | None:
    """The selector that a node reads through. `length` counts what `full_s` selects."""
    return EVERYTHING if node is LENGTH else node.selector if isinstance(node, Aggregate | Total | Width) else None


def layers_of(root: Node) -> dict[Node, int]:
    """For each node, how many layers of attention come before its value. Operands come first."""
    depth: dict[Node, int] = {}
    for node in in_order([root]):
        attends = selector_of(node) is not None or isinstance(node, Scan)
        depth[node] = max([depth[child] for child in node.children], default=0) + attends
    return depth
