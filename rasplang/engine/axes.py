"""Comparisons between keys and queries, restated on small whole numbers."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from rasplang.engine.batch import Batch
from rasplang.engine.column import FLOAT, INT, MIXED, TEXT, Array, Column
from rasplang.graph.normal import ABOVE, BELOW, SAME


class Axis(NamedTuple):
    """Each key has a rank in range(size), and each query accepts the ranks in range(low, high).

    `low` is None where nothing bounds the ranks from below. On a `point` axis a query accepts at most one rank.
    """

    rank: Array
    size: int
    low: Any
    high: Array
    point: bool


class Unordered(Exception):
    """A column holds NaN, which no rank can stand for."""


def comparable(batch: Batch, columns: Sequence[Column], ordered: bool) -> list[Column]:
    """Numeric columns that compare as the given ones do. Strings come after all numbers."""
    if all(column.kind < TEXT for column in columns):
        return list(columns)
    if not ordered and all(column.kind == TEXT for column in columns):
        return [Column(INT, column.data, column.low, column.high) for column in columns]
    numbered = {id(column): batch.pool.distinct(column) for column in columns}
    values = {value for _, distinct in numbered.values() for value in distinct if value == value}
    rank = {value: at for at, value in enumerate(sorted(values, key=lambda value: (type(value) is str, value)))}
    ranked = {}
    for key, (numbering, distinct) in numbered.items():
        ranks = np.array([rank.get(value, np.nan) for value in distinct])
        ranked[key] = Column(FLOAT if ranks.dtype.kind == "f" else INT, ranks[numbering], 0, len(rank) - 1)
    return [ranked[id(column)] for column in columns]


def value_axis(batch: Batch, key: Column, terms: Sequence[tuple[Column, int]]) -> Axis:
    """The axis for comparisons of one key with several queries, each with the outcomes that it allows."""
    ordered = any(outcomes != SAME for _, outcomes in terms)
    key, *queries = comparable(batch, [key, *(query for query, _ in terms)], ordered)
    if key.kind <= INT and key.high - key.low > batch.longest:
        key.tighten()
    if key.kind <= INT and key.high - key.low <= 4 * batch.size:
        size = key.high - key.low + 1
        edges = [_integer_edges(query, key.low, size) for query in queries]
        return _axis(key.data - key.low, size, edges, terms)
    levels, rank = np.unique(_without_nan(key), return_inverse=True)
    edges = [
        (rank, rank + 1)
        if query is key
        else (levels.searchsorted(query.data), levels.searchsorted(query.data, "right"))
        for query in queries
        if _without_nan(query) is not None
    ]
    return _axis(rank, len(levels), edges, terms)


def position_axis(batch: Batch, terms: Sequence[tuple[Column, int, int]]) -> Axis:
    """The axis for comparisons of `indices + offset` with queries: (query, outcomes, offset)."""
    edges = []
    for query, _, offset in terms:
        if query.kind >= TEXT:
            numbering, values = batch.pool.distinct(query)
            far = 2.0**60
            clipped = [far if type(value) is str else max(min(value, far), -far) for value in values]
            query = Column(FLOAT, np.array(clipped, np.float64)[numbering])
        left, right = _integer_edges(query, offset, batch.longest)
        edges.append((left, right))
    axis = _axis(batch.index, batch.longest, edges, terms)
    if batch.count * batch.longest == batch.size:
        return axis
    low = None if axis.low is None else np.minimum(axis.low, batch.length)
    return axis._replace(low=low, high=np.minimum(axis.high, batch.length))


def _without_nan(column: Column) -> Array:
    if column.kind in (FLOAT, MIXED) and np.isnan(column.data).any():
        raise Unordered
    return column.data


def _integer_edges(query: Column, first: int, size: int) -> tuple[Array, Array]:
    """Among `size` consecutive ints from `first`: how many are below each query, and how many are not above it."""
    if query.kind <= INT:
        left = query.data - first
        right = left + 1
        if query.low >= first and query.high < first + size:
            return left, right
    else:
        data = _without_nan(query).clip(first - 1, first + size)
        left, right = np.ceil(data).astype(np.int64) - first, np.floor(data).astype(np.int64) + (1 - first)
    return np.minimum(np.maximum(left, 0), size), np.minimum(np.maximum(right, 0), size)


def _axis(rank: Array, size: int, edges: Sequence[tuple[Array, Array]], terms: Sequence[tuple[Any, ...]]) -> Axis:
    low = high = None
    for (left, right), (_, outcomes, *_) in zip(edges, terms):
        if not outcomes & BELOW:
            edge = left if outcomes & SAME else right
            low = edge if low is None else np.maximum(low, edge)
        if not outcomes & ABOVE:
            edge = right if outcomes & SAME else left
            high = edge if high is None else np.minimum(high, edge)
    if high is None:
        high = np.full(len(rank), size)
    elif low is not None and len(terms) > 1:
        high = np.maximum(high, low)
    return Axis(rank, size, low, high, any(term[1] == SAME for term in terms))
