"""Runs a plan on inputs, a cache-sized chunk at a time, and returns plain Python values."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from rasplang.atoms import Tokens
from rasplang.engine import dense
from rasplang.engine.batch import Batch, Failure, encode
from rasplang.engine.column import MIXED, TEXT, Array, Column, Pool
from rasplang.engine.plan import Plan
from rasplang.engine.sums import LONG_INPUT
from rasplang.errors import RaspError
from rasplang.graph.nodes import INPUT, Best, Node, Select, SelectorNode
from rasplang.graph.normal import logic_of


class NoValue(Exception):
    """`node` fails at `position` of input number `row`, for the reason in `error`."""

    def __init__(self, error: RaspError, node: Node | None, row: int, position: int) -> None:
        self.error = error
        self.node = node
        self.row = row
        self.position = position


class Evaluator:
    """Evaluates one s-op or selector. With `known` and `pool`, on one input alone, and it adds its value to them."""

    def __init__(self, node: Node, known: dict[Node, Column] | None = None, pool: Pool | None = None) -> None:
        self.node, self._known = node, known
        outputs = [node]
        if isinstance(node, SelectorNode):
            leaves = [leaf for leaf in logic_of(node) if isinstance(leaf, Select | Best)]
            outputs = [*leaves, *(child for leaf in leaves if isinstance(leaf, Select) for child in leaf.children)]
        self.plan = Plan(outputs, known or {}, pool)

    def lists(self, inputs: Sequence[Tokens], lenient: bool = False) -> list[Any]:
        """A list for each input, or an array for a selector. If `lenient`, None for an input without a value."""
        results: list[Any] = [None if len(tokens) else [] for tokens in inputs]
        for rows, batch in self._chunks(inputs, lenient):
            for row, result in zip(
                rows, self._tables(batch) if isinstance(self.node, SelectorNode) else self._rows(batch)
            ):
                results[row] = result
        return results

    def array(self, inputs: Array) -> Array:
        """An array of the same shape as the two-dimensional `inputs`."""
        parts = [_typed_array(batch, self._column(batch)) for _, batch in self._chunks(inputs, lenient=False)]
        if len({part.dtype.kind == "U" for part in parts}) > 1:
            parts = [part.astype(object) for part in parts]
        return np.concatenate(parts).reshape(inputs.shape) if parts else np.empty(inputs.shape)

    def _chunks(self, inputs: Any, lenient: bool) -> Iterator[tuple[list[int], Batch]]:
        """An input longer than a chunk is alone in its own, so its float sums never depend on its neighbours."""
        rectangular = isinstance(inputs, np.ndarray)
        lengths = np.full(len(inputs), inputs.shape[1]) if rectangular else np.array(list(map(len, inputs)), np.int64)
        waiting = lengths.nonzero()[0]
        ends = lengths[waiting].cumsum()
        first = 0
        while first < len(waiting):
            end = max(first + 1, int(ends.searchsorted(ends[first] - lengths[waiting[first]] + LONG_INPUT, "right")))
            rows, first = waiting[first:end], end
            while len(rows):
                batch = Batch(lengths[rows], self.plan.pool.copy() if self._known is None else self.plan.pool)
                numbers = rows.tolist()
                batch.values[INPUT] = encode(
                    inputs[rows] if rectangular else [inputs[row] for row in numbers], batch.pool
                )
                try:
                    self.plan.run(batch)
                except Failure as failure:
                    if not lenient:
                        at = failure.positions[0]
                        raise NoValue(
                            failure.error, failure.node, numbers[batch.row[at]], int(batch.index[at])
                        ) from None
                    rows = np.delete(rows, batch.row[failure.positions])
                else:
                    yield numbers, batch
                    break

    def _column(self, batch: Batch) -> Column:
        if self._known is not None:
            self._known[self.node] = batch.values[self.node]
        return batch.values[self.node].spread(batch.size)

    def _rows(self, batch: Batch) -> list[list[Any]]:
        if batch.count == 1:
            return [batch.pool.values_of(self._column(batch))]
        values = batch.pool.array_of(self._column(batch))
        if batch.count * batch.longest == batch.size:
            return values.reshape(batch.count, -1).tolist()
        flat, firsts = values.tolist(), batch.firsts.tolist()
        return [flat[first:end] for first, end in zip(firsts, [*firsts[1:], batch.size])]

    def _tables(self, batch: Batch) -> list[Array]:
        tables = [np.empty((length, length), bool) for length in batch.lengths.tolist()]
        for queries, _, block in dense.blocks(batch, self.node):
            for positions, rows in zip(queries, block):
                tables[batch.row[positions[0]]][batch.index[positions]] = rows
        return tables


def _typed_array(batch: Batch, column: Column) -> Array:
    if column.kind == TEXT:
        numbering, strings = batch.pool.distinct(column)
        return np.array(strings)[numbering]
    return column.data if column.kind == MIXED else batch.pool.array_of(column)
