"""The nodes of a program's graph.

Nodes are interned: equal computations are one object, so identity is equality and shared work is found for free.
They hold no names or places; `rasplang.sops` keeps those beside the graph.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import Any, ClassVar, Protocol, Self, TypeVar
from weakref import WeakValueDictionary

from rasplang.atoms import Atom, identity, is_atom
from rasplang.graph import scalar
from rasplang.graph.scalar import Op

_INTERNED: WeakValueDictionary[Hashable, Any] = WeakValueDictionary()
T = TypeVar("T", bound=Hashable)


class Node:
    """A subclass lists its fields in `__match_args__`, and is called with them in that order."""

    __match_args__: ClassVar[tuple[str, ...]] = ()
    fields: tuple[Any, ...]
    children: tuple[Node, ...]

    def __new__(cls, *fields: Any) -> Self:
        key: Any = (cls, *[identity(field) if is_atom(field) else field for field in fields])
        node = _INTERNED.get(key)
        if node is None:
            node = _INTERNED[key] = super().__new__(cls)
            children = fields[1] if cls is Map else tuple([field for field in fields if isinstance(field, Node)])
            node.__dict__.update(zip(cls.__match_args__, fields, strict=True), fields=fields, children=children)
        return node

    def __setattr__(self, name: str, value: object) -> None:
        raise AttributeError("nodes are immutable")

    def __deepcopy__(self, memo: object) -> Self:
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), self.fields

    def with_children(self, children: Sequence[Node]) -> Node:
        remaining = iter(children)
        return type(self)(*(next(remaining) if isinstance(field, Node) else field for field in self.fields))


class Input(Node):
    """The tokens as they were given."""


class Indices(Node):
    """Each position's number, from 0."""


class Length(Node):
    """The input's length, at every position."""


class Const(Node):
    """The same atom at every position."""

    __match_args__ = ("value",)
    value: Atom


class Map(Node):
    """A scalar operation applied at each position."""

    __match_args__ = ("op", "operands")
    op: Op
    operands: tuple[Node, ...]

    def with_children(self, children: Sequence[Node]) -> Node:
        return Map(self.op, tuple(children))


class Aggregate(Node):
    """At each query: the one selected value, the mean of several, or `default` if none is selected."""

    __match_args__ = ("selector", "values", "default")
    selector: Node
    values: Node
    default: Atom


class Total(Node):
    """At each query, the sum of the selected values."""

    __match_args__ = ("selector", "values")
    selector: Node
    values: Node


class Width(Node):
    """At each query, how many keys are selected."""

    __match_args__ = ("selector",)
    selector: Node


class Machine(Protocol):
    """What a `Scan` needs of an automaton."""

    def symbol_number(self, symbol: Atom) -> int: ...

    def scan(self, symbols: Any, lengths: Any) -> Any:
        """One number for each non-empty prefix of inputs that are laid end to end."""

    def finite_form(self, symbols: Sequence[Atom], max_len: int) -> tuple[Any, list[Any]]:
        """A table [state, symbol] from state 0, and what `scan` gives in each state."""


class Scan(Node):
    """At each position, what an automaton has reached after reading `symbols` up to there."""

    __match_args__ = ("machine", "symbols")
    machine: Machine
    symbols: Node


class SelectorNode(Node):
    """A node whose value is a table of bools: a row for each query, a column for each key."""


class Select(SelectorNode):
    """Holds where `key[k] comparison query[q]`."""

    __match_args__ = ("key", "query", "comparison")
    key: Node
    query: Node
    comparison: Op


class Both(SelectorNode):
    __match_args__ = ("left", "right")
    left: Node
    right: Node


class Either(SelectorNode):
    __match_args__ = ("left", "right")
    left: Node
    right: Node


class Complement(SelectorNode):
    __match_args__ = ("selector",)
    selector: Node


class Best(SelectorNode):
    """In each row, only the selected key with the highest score; the earliest on a tie."""

    __match_args__ = ("selector", "score")
    selector: Node
    score: Node


INPUT = Input()
INDICES = Indices()
LENGTH = Length()
TOKENS = Map(scalar.TO_STR, (INPUT,))
EVERYTHING = Select(Const(1), Const(1), scalar.EQUAL)
CONVERSIONS = (scalar.TO_STR, scalar.TO_INT, scalar.TO_FLOAT, scalar.TO_BOOL, scalar.AS_IS)


def apply(op: Op, *operands: Node | Atom) -> Node:
    return Map(op, tuple([operand if isinstance(operand, Node) else Const(operand) for operand in operands]))


def in_order(roots: Iterable[T], needs: Callable[[Any], Iterable[Any]] = lambda node: node.children) -> list[T]:
    """Everything that `roots` need, each once and after what it needs. Graphs of any depth are fine."""
    order: list[T] = []
    seen: set[T] = set()
    stack: list[tuple[Any, Any]] = [(None, iter(roots))]
    while stack:
        for child in stack[-1][1]:
            if child not in seen:
                seen.add(child)
                stack.append((child, iter(needs(child))))
                break
        else:
            order.append(stack.pop()[0])
    return order[:-1]
