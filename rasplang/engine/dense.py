"""A selector's table, in blocks of bounded memory: for display, and for what has no structure."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from rasplang import limits
from rasplang.engine.axes import comparable
from rasplang.engine.batch import Batch, Failure
from rasplang.engine.column import INT, Array, Column
from rasplang.engine.elementwise import COMPARE
from rasplang.errors import RaspError
from rasplang.graph import scalar
from rasplang.graph.nodes import Both, Complement, Either, Node, Select
from rasplang.graph.normal import logic_of

_BLOCK_CELLS = 1 << 19


def blocks(batch: Batch, selector: Node) -> Iterator[tuple[Array, Array, Array]]:
    """Positions of queries [input, query], of keys [input, 1, key], and the table [input, query, key] between them."""
    if batch.longest**2 > limits.DENSE_CELLS:
        error = RaspError(
            f"this selector needs its whole table, which is too slow for {batch.longest:,} tokens",
            hint=f"use at most {int(limits.DENSE_CELLS**0.5):,} tokens, or a selector with fewer `or`s and no NaN",
        )
        raise Failure(error, batch.firsts)
    logic = logic_of(selector)
    leaves = {node: _leaf(batch, node) for node in logic if not isinstance(node, Both | Either | Complement)}
    cells = _BLOCK_CELLS // (1 + len(logic) // 64)
    for length in np.unique(batch.lengths).tolist():
        positions = batch.firsts[batch.lengths == length, None] + np.arange(length)
        inputs, rows = max(1, cells // length**2), max(1, cells // length)
        for first in range(0, len(positions), inputs):
            keys = positions[first : first + inputs, None, :]
            for row in range(0, length, rows):
                queries = keys[:, 0, row : row + rows]
                yield queries, keys, _table(logic, leaves, queries[:, :, None], keys)


def reduce_rows(batch: Batch, selector: Node, dtype: Any, reduction: Callable[[Array, Array], Array]) -> Array:
    """For each query, `reduction(table, key positions)` of its row."""
    result = np.empty(batch.size, dtype)
    for queries, keys, table in blocks(batch, selector):
        result[queries] = reduction(table, keys)
    return result


def _leaf(batch: Batch, node: Node) -> tuple[np.ufunc, Array, Array]:
    if isinstance(node, Select):
        comparison, columns = node.comparison, [batch.values[node.key], batch.values[node.query]]
    else:
        comparison, columns = scalar.EQUAL, [Column(INT, batch.index, 0, batch.longest), batch.values[node]]
    columns = comparable(batch, [column.spread(batch.size) for column in columns], ordered=True)
    small = all(column.kind <= INT and max(-column.low, column.high) < 2**15 for column in columns)
    key, query = (column.data.astype(np.int16) if small else column.data for column in columns)
    return COMPARE[comparison], key, query


def _table(logic: list[Node], leaves: dict[Node, tuple[np.ufunc, Array, Array]], queries: Array, keys: Array) -> Array:
    tables: dict[Node, Array] = {}
    for node in logic:
        match node:
            case Both(left, right):
                tables[node] = tables[left] & tables[right]
            case Either(left, right):
                tables[node] = tables[left] | tables[right]
            case Complement(inner):
                tables[node] = ~tables[inner]
            case _:
                compare, key, query = leaves[node]
                tables[node] = compare(key[keys], query[queries])
    return tables[logic[-1]]
