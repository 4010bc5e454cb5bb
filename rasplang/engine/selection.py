"""What a selector selects on a batch: counts, sums and chosen keys, from ranges where it has structure."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from rasplang.engine import dense
from rasplang.engine.axes import Axis, Unordered, position_axis, value_axis
from rasplang.engine.batch import Batch
from rasplang.engine.column import Array
from rasplang.engine.ranges import Ranges, arrange, pieces_needed
from rasplang.graph import scalar
from rasplang.graph.nodes import INDICES, Const, Map, Node
from rasplang.graph.normal import ABOVE, BELOW, TRUE, Conjunction, normal_form, sops_of

_CELLS_PER_PIECE = 48  # one piece costs a position about as much as this many cells of the table
_MOST_PIECES = 4096


class Terms(NamedTuple):
    """A conjunction, sorted by how each term is evaluated."""

    key_tests: list[tuple[Node, bool]]
    query_tests: list[tuple[Node, bool]]
    on_position: tuple[tuple[Node, int, int], ...]  # query, outcomes, and the offset in `indices + offset`
    on_values: dict[Node, list[tuple[Node, int]]]  # by key: query, outcomes


class SelectorPlan:
    """The part of the work on a selector that needs no input."""

    def __init__(self, selector: Node) -> None:
        union = normal_form(selector)
        self.selector = selector
        self.needs = sops_of(union or [])
        self.conjunctions: list[Terms] | None = None
        if union is not None and all(sum(bits == BELOW | ABOVE for bits in terms.values()) <= 6 for terms in union):
            self.conjunctions = [_sort_terms(part) for conjunction in union for part in _intervals_only(conjunction)]


class Selection:
    """A selector on one batch."""

    def __init__(self, batch: Batch, plan: SelectorPlan) -> None:
        self.batch = batch
        self.selector = plan.selector
        self._count: Array | None = None
        self._parts: list[tuple[Any, Any, Axis | None, list[Axis]]] = []
        self._pieces: list[Ranges] | None = None
        self.structured = self.at_most_one = False
        if plan.conjunctions is None:
            return
        try:
            self._parts = [self._evaluate(terms) for terms in plan.conjunctions]
        except Unordered:
            return
        needed = sum([pieces_needed(position, axes) for _, _, position, axes in self._parts])
        self.structured = needed <= 3 or needed <= min(_MOST_PIECES, batch.longest // _CELLS_PER_PIECE)
        if self.structured and needed <= 3:
            self._pieces = list(self.pieces())
        position = self._parts[0][2] if len(self._parts) == 1 else None
        self.at_most_one = position is not None and position.point

    def pieces(self) -> Iterable[Ranges]:
        """Many pieces are made anew for each use, so that only one is in memory at a time."""
        if self._pieces is not None:
            return self._pieces
        return (piece for part in self._parts for piece in arrange(self.batch, *part))

    @property
    def only_piece(self) -> Ranges | None:
        return self._pieces[0] if self._pieces and len(self._pieces) == 1 else None

    @property
    def count(self) -> Array:
        if self._count is None:
            if self.only_piece:
                self._count = self.only_piece.count
            elif self.structured:
                self._count = sum((piece.count for piece in self.pieces()), np.zeros(self.batch.size, np.int64))
            else:
                self._count = self._rows(np.int64, lambda table, keys: table.sum(-1, dtype=np.int32))
        return self._count

    def some_key(self) -> Array:
        """For each query, the position of a selected key; arbitrary where there is none."""
        if self.only_piece:
            return self.only_piece.key(self.batch)
        if not self.structured:
            return self._rows(np.int64, lambda table, keys: table.argmax(-1) + keys[:, :, 0])
        key = self.batch.position
        for piece in self.pieces():
            key = np.where(piece.count > 0, piece.key(self.batch), key)
        return key

    def sum(self, weights: Array) -> Array:
        """The exact sum of int weights."""
        if not self.structured:
            return self._rows(weights.dtype, lambda table, keys: (table * weights[keys]).sum(-1))
        return sum((piece.sum(weights) for piece in self.pieces()), np.zeros(self.batch.size, weights.dtype))

    def sum_in_order(self, weights: Array) -> Array:
        """The sum from left to right, through the table."""
        return self._rows(weights.dtype, lambda table, keys: np.where(table, weights[keys], 0).cumsum(-1)[:, :, -1])

    def maximum(self, priorities: Array) -> Array:
        """The highest of the selected keys' non-negative priorities, or -1."""
        if not self.structured:
            return self._rows(np.int64, lambda table, keys: np.where(table, priorities[keys], -1).max(-1))
        result = np.full(self.batch.size, -1)
        for piece in self.pieces():
            result = np.maximum(result, piece.maximum(priorities))
        return result

    def _rows(self, dtype: Any, reduction: Any) -> Array:
        return dense.reduce_rows(self.batch, self.selector, dtype, reduction)

    def _evaluate(self, terms: Terms) -> tuple[Any, Any, Axis | None, list[Axis]]:
        batch, values = self.batch, self.batch.values
        position = None
        if terms.on_position:
            position = batch.memo.get(terms.on_position)
            if position is None:
                position = position_axis(batch, [(values[x], bits, by) for x, bits, by in terms.on_position])
                if batch.size < 4096:
                    batch.memo[terms.on_position] = position
        axes = [
            value_axis(batch, values[key], [(values[query], outcomes) for query, outcomes in queries])
            for key, queries in terms.on_values.items()
        ]
        return self._mask(terms.key_tests), self._mask(terms.query_tests), position, axes

    def _mask(self, tests: list[tuple[Node, bool]]) -> Array | None:
        mask = None
        for test, wanted in tests:
            holds = self.batch.values[test].data if wanted else ~self.batch.values[test].data
            mask = holds if mask is None else mask & holds
        return mask


def _intervals_only(conjunction: Conjunction) -> Iterator[Conjunction]:
    """Split each `!=` into `<` and `>`."""
    choices = [(BELOW, ABOVE) if outcomes == BELOW | ABOVE else (outcomes,) for outcomes in conjunction.values()]
    return (dict(zip(conjunction, chosen)) for chosen in product(*choices))


def _sort_terms(conjunction: Conjunction) -> Terms:
    terms, on_position = Terms([], [], (), {}), []
    for (key, query), outcomes in conjunction.items():
        if key is not None and query is not None:
            if (offset := _offset(key)) is not None:
                on_position.append((query, outcomes, offset))
            else:
                terms.on_values.setdefault(key, []).append((query, outcomes))
        elif key is not None:
            terms.key_tests.append((key, outcomes == TRUE))
        elif query is not None:
            terms.query_tests.append((query, outcomes == TRUE))
    return terms._replace(on_position=tuple(on_position))


def _offset(node: Node) -> int | None:
    """The constant c for which `node` is `indices + c`, if there is one."""
    match node:
        case Map(scalar.ADD | scalar.SUBTRACT as op, (key, Const(int(c)))) if key is INDICES and abs(c) < 2**40:
            return c if op is scalar.ADD else -c
    return 0 if node is INDICES else None
