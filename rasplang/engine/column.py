"""An s-op's values at every position of a batch, in the cheapest form that loses nothing."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Sequence
from typing import Any

import numpy as np

from rasplang.atoms import Atom, identity

Array = np.ndarray[Any, Any]

# A column's kind says how to read its data.
BOOL, INT, FLOAT = 0, 1, 2  # the values themselves
MIXED = 3  # floats, with `kinds` saying which of the three above each one really is
TEXT = 4  # codes into the pool, all of strings
ANY = 5  # codes into the pool: huge ints, or strings in some inputs and numbers in others

EXACT = 2**53
"""Ints below this size convert to floats without loss. Larger ones are kept in the pool, as Python ints."""

_KINDS = {bool: BOOL, int: INT, float: FLOAT, str: TEXT}
_DTYPES = {BOOL: np.bool_, INT: np.int64, FLOAT: np.float64}


class Column:
    """`data` is flat, or has no dimensions for a constant. `low` and `high` bound it unless it holds floats."""

    __slots__ = ("data", "high", "kind", "kinds", "low")

    def __init__(self, kind: int, data: Array, low: int = 0, high: int = 1, kinds: Any = None) -> None:
        self.kind = kind
        self.data = data
        self.low = low
        self.high = high
        self.kinds = kinds

    def take(self, positions: Array) -> Column:
        kinds = None if self.kinds is None else self.kinds.take(positions, mode="clip")
        return Column(self.kind, self.data.take(positions, mode="clip"), self.low, self.high, kinds)

    def spread(self, size: int) -> Column:
        """The same column with an element for every position."""
        return self if self.data.ndim else Column(self.kind, self.data.repeat(size), self.low, self.high)

    def tighten(self) -> None:
        """Replace the bounds, which arithmetic only ever widens, by the true ones."""
        if self.kind == INT:
            self.low, self.high = int(self.data.min()), int(self.data.max())

    @property
    def element_kinds(self) -> Any:
        return self.kinds if self.kind == MIXED else np.int8(self.kind)


def integers(data: Array) -> Column:
    return Column(INT, data, int(data.min()), int(data.max()))


def numbers(data: Array, kinds: Array) -> Column:
    """A column from floats and the true kind of each."""
    kind = int(kinds.max())
    if kind != kinds.min():
        return Column(MIXED, data, kinds=kinds)
    return integers(data.astype(np.int64)) if kind == INT else Column(kind, data.astype(_DTYPES[kind], copy=False))


class Pool:
    """Numbers the strings and huge ints of one evaluation, so that columns can hold them as codes."""

    def __init__(self) -> None:
        self.values: list[Atom] = []
        self.codes: dict[Hashable, int] = {}

    def copy(self) -> Pool:
        pool = Pool()
        pool.values, pool.codes = self.values.copy(), self.codes.copy()
        return pool

    def code(self, value: Atom) -> int:
        code = self.codes.setdefault(identity(value), len(self.values))
        if code == len(self.values):
            self.values.append(value)
        return code

    def column(self, values: Sequence[Any]) -> Column:
        """The column that holds `values`, of which there is at least one."""
        kinds = {_KINDS[kind] for kind in set(map(type, values))}
        if kinds == {INT}:
            low, high = min(values), max(values)
            if low > -EXACT and high < EXACT:
                return Column(INT, np.array(values, np.int64), low, high)
        elif kinds in ({BOOL}, {FLOAT}):
            kind = kinds.pop()
            return Column(kind, np.array(values, _DTYPES[kind]))
        elif kinds == {TEXT}:
            codes = {value: self.code(value) for value in dict.fromkeys(values)}
            data = np.fromiter(map(codes.__getitem__, values), np.int64, len(values))
            return Column(TEXT, data, min(codes.values()), max(codes.values()))
        elif TEXT not in kinds and all(type(value) is not int or abs(value) < EXACT for value in values):
            element_kinds = np.array([_KINDS[type(value)] for value in values], np.int8)
            return Column(MIXED, np.array(values, np.float64), kinds=element_kinds)
        return self._any(values)

    def constant(self, value: Atom) -> Column:
        column = self.column([value])
        column.data = column.data.reshape(())
        return column

    def coded(self, column: Column) -> Column:
        """The same values as codes."""
        if column.kind >= TEXT:
            return column
        numbering, values = self.distinct(column)
        return self._any(values).take(numbering)

    def distinct(self, column: Column) -> tuple[Array, list[Any]]:
        """The different values in a column, and for each position the number of its value."""
        data = column.data
        if not data.ndim:
            return np.zeros((), np.int64), self.values_of(column.spread(1))
        if column.kind in (FLOAT, MIXED):
            numbering = np.unique(data.view(np.int64), return_inverse=True)[1]
            numbering, examples = renumber(numbering * 3 + column.element_kinds, 3 * len(data))
        else:
            numbering, examples = renumber(data - column.low, column.high - column.low + 1)
        return numbering, self.values_of(column.take(examples))

    def values_of(self, column: Column) -> list[Any]:
        if column.kind >= TEXT and len(column.data) <= len(self.values):
            return [self.values[code] for code in column.data.tolist()]
        return self.array_of(column).tolist()

    def array_of(self, column: Column) -> Array:
        """An array whose `tolist` gives the right Python values."""
        if column.kind >= TEXT:
            return np.array(self.values, object)[column.data]
        if column.kind != MIXED:
            return column.data
        values = column.data.astype(object)
        for kind in (BOOL, INT):
            where = column.kinds == kind
            values[where] = column.data[where].astype(_DTYPES[kind])
        return values

    def _any(self, values: Iterable[Atom]) -> Column:
        return Column(ANY, np.array([self.code(value) for value in values], np.int64), 0, len(self.values) - 1)


def renumber(keys: Array, space: int) -> tuple[Array, Array]:
    """Number the distinct keys, all in range(space), in order. Also gives a position at which each one stands."""
    if space > 8 * len(keys) + 1024:
        _, examples, numbering = np.unique(keys, return_index=True, return_inverse=True)
        return numbering, examples
    where = np.full(space, -1)
    where[keys] = np.arange(len(keys))
    present = (where >= 0).nonzero()[0]
    examples = where[present]
    where[present] = np.arange(len(present))
    return where[keys], examples
