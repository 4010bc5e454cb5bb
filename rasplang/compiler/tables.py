"""Sets of values, and functions between them filled in by the engine's own operations."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np

from rasplang.atoms import Atom, identity
from rasplang.engine import elementwise
from rasplang.engine.batch import Batch, Failure
from rasplang.engine.column import EXACT, TEXT, Array, Pool
from rasplang.errors import RaspError
from rasplang.graph.nodes import INDICES, LENGTH, Node
from rasplang.graph.scalar import Op


class Values:
    """A superset of what an s-op can hold: a list of distinct `items`, or else any number from `low` to `high`.

    It is `numeric` if a float64 holds each value without loss, and `whole` if each is an int or a bool.
    """

    __slots__ = ("high", "items", "kinds", "low", "numbers", "numeric", "whole")
    items: Any
    numbers: Any

    def __init__(self, items: list[Atom]) -> None:
        self.items, self.numbers, self.low, self.high = items, None, -math.inf, math.inf
        self.kinds = set(map(type, items))
        self.whole = self.kinds <= {int, bool}
        self.numeric = False
        if items and str not in self.kinds:
            column = Pool().column(items)
            if column.kind < TEXT and np.isfinite(column.data).all():
                self.numeric, self.numbers = True, column.data.astype(np.float64)
                self.low, self.high = float(self.numbers.min()), float(self.numbers.max())

    @classmethod
    def of(cls, items: Iterable[Atom]) -> Values:
        """In the order given, without repeats."""
        return cls(list({identity(item): item for item in items}.values()))

    @classmethod
    def between(cls, low: float, high: float, whole: bool) -> Values:
        values = cls([])
        values.items, values.low, values.high, values.numeric = None, low, high, True
        values.whole = whole and max(-low, high) < EXACT
        values.kinds = {int} if whole else {int, float}
        return values

    @property
    def finite(self) -> bool:
        return self.items is not None

    @property
    def size(self) -> float:
        return max(-self.low, self.high)


class Table(NamedTuple):
    """A function of `roots`. `codes` has an axis for each root's items, and holds an index into `items`.

    It holds -1 where the roots cannot be so, or the function has no value.
    """

    roots: tuple[Node, ...]
    codes: Array
    items: list[Atom]

    @classmethod
    def identity(cls, node: Node, items: list[Atom]) -> Table:
        return cls((node,), np.arange(len(items)), items)

    def then(self, outer: Table) -> Table:
        """`outer`, a function of this table's value, as a function of this table's roots."""
        return Table(self.roots, np.append(outer.codes, -1)[self.codes], outer.items)

    def take(self, numbers: Array) -> Array:
        """A number for each item, as a number for each cell; NaN where there is none."""
        return np.append(numbers, np.nan)[self.codes]


def shape_of(tables: Sequence[Table]) -> dict[Node, int]:
    return {root: size for table in tables for root, size in zip(table.roots, table.codes.shape)}


def rows_of(tables: Sequence[Table]) -> int:
    return math.prod(shape_of(tables).values())


def aligned(table: Table, shape: dict[Node, int]) -> Array:
    """The table's codes over more roots."""
    axes = [table.roots.index(root) for root in shape if root in table.roots]
    codes = table.codes.transpose(axes).reshape([size if root in table.roots else 1 for root, size in shape.items()])
    return np.broadcast_to(codes, tuple(shape.values()))


def combine(op: Op, tables: Sequence[Table], failed: Callable[[RaspError], None] = lambda error: None) -> Table:
    """`op` of the tables' values. `failed` hears why, if some cell has no value."""
    shape = shape_of(tables)
    operands = [aligned(table, shape).reshape(-1) for table in tables]
    possible = np.logical_and.reduce([codes >= 0 for codes in operands])
    if INDICES in shape and LENGTH in shape:
        inside = Table((INDICES, LENGTH), np.triu(np.ones((shape[INDICES], shape[LENGTH]), bool)), [])
        possible &= aligned(inside, shape).reshape(-1)
    rows, pool = possible.nonzero()[0], Pool()
    codes = np.full(len(possible), -1)
    items: list[Atom] = []
    columns = [pool.column(table.items) for table in tables] if len(rows) else []
    while len(rows) and not items:
        batch = Batch(np.ones(len(rows), np.int64), pool)
        try:
            with np.errstate(all="ignore"):
                result = elementwise.apply(batch, op, [x.take(at[rows]) for x, at in zip(columns, operands)])
            codes[rows], items = pool.distinct(result.spread(len(rows)))
        except Failure as failure:
            failed(failure.error)
            rows = np.delete(rows, failure.positions)
    return Table(tuple(shape), codes.reshape(tuple(shape.values())), items)


def table_op(name: str, items: Sequence[Atom], results: Sequence[Atom]) -> Op:
    """The function that takes each item to its result, and has no value elsewhere."""
    table = dict(zip(map(identity, items), results))

    def entry(item: Atom) -> Atom:
        if identity(item) not in table:
            raise RaspError("it fails at some positions or lengths")
        return table[identity(item)]

    return Op(name, entry, name + "({})")


def ranks(*sets: Sequence[Atom]) -> list[Array]:
    """For each set, its items' places in the order of them all: numbers, then strings. NaN gets NaN."""
    ordered = sorted({item for items in sets for item in items if item == item}, key=lambda x: (type(x) is str, x))
    place = {item: number for number, item in enumerate(ordered)}
    return [np.array([place.get(item, np.nan) for item in items], np.float64) for items in sets]
