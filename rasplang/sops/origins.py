"""The name and place behind each node of one program."""

from __future__ import annotations

from collections import Counter
from typing import TYPE_CHECKING

from rasplang.errors import RaspError, Span
from rasplang.graph.nodes import Node, in_order
from rasplang.graph.text import expression

if TYPE_CHECKING:
    from rasplang.sops.handles import Handle


class Origins:
    """Where a name was bound to several nodes, the last has it plain and the others are `x#1`, `x#2`, ..."""

    def __init__(self, root: Handle) -> None:
        handles: list[Handle] = in_order([root], lambda handle: handle.parts)
        self.handles: dict[str, Handle] = {}
        """Every named s-op and selector beneath the root, by its unique name."""
        self.names: dict[Node, str] = {}
        self.spans: dict[Node, Span] = {}
        self._owners: dict[Node, str] = {}
        self._unique: dict[tuple[str | None, Node], str] = {}

        bindings = {(handle.name, handle.node): handle for handle in handles if handle.name and handle.parts}
        left, seen = Counter(name for name, _ in bindings), Counter[str]()
        for (name, node), handle in bindings.items():
            seen[name] += 1
            unique = name if seen[name] == left[name] else f"{name}#{seen[name]}"
            self.handles[unique], self._unique[name, node] = handle, unique
            if "." in self.names.get(node, "."):  # a user's name comes before one from inside the library
                self.names[node] = unique
        for handle in handles:
            if handle.span is not None:
                self.spans.setdefault(handle.node, handle.span)
        for node in reversed(in_order([root.node])):
            if "." not in self.names.get(node, "."):
                self._owners[node] = self.names[node]
            for child in node.children:
                if node in self._owners:
                    self._owners[child] = self._owners[node]
                if node in self.spans:
                    self.spans.setdefault(child, self.spans[node])

    def name_of(self, handle: Handle) -> str | None:
        return self._unique.get((handle.name, handle.node))

    def label(self, node: Node) -> str:
        """The node's name, or else its expression."""
        return self.names.get(node) or expression(node, self.names)

    def owner(self, node: Node) -> str | None:
        """The name of the s-op in whose definition the node stands."""
        return self._owners.get(node)

    def locate(self, error: RaspError, node: Node) -> RaspError:
        """A copy of `error` that points at the node."""
        located = RaspError(error.message, span=error.span or self.spans.get(node), hint=error.hint)
        located.notes = [*error.notes, *([f"in `{self._owners[node]}`"] if node in self._owners else [])]
        return located
