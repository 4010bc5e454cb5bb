"""One conjunction without its table: the keys are put in an order in which every query selects a run of them."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from rasplang.engine.axes import Axis
from rasplang.engine.batch import Batch
from rasplang.engine.column import Array


class Ranges:
    """Query q selects the keys at `order[low[q] : low[q] + count[q]]`. If `by_position`, each run ascends."""

    __slots__ = ("_order", "by_position", "count", "low")

    def __init__(self, order: Any, low: Array, count: Array, by_position: bool) -> None:
        self._order = order  # None for all positions in order; a function, to sort only when it is needed
        self.low = low
        self.count = count
        self.by_position = by_position

    def arrange(self, values: Array) -> Array:
        """The keys' values, in this order."""
        if callable(self._order):
            self._order = self._order()
        return values if self._order is None else values[self._order]

    def key(self, batch: Batch, offset: Any = 0) -> Array:
        """The position of one selected key for each query; arbitrary where there is none."""
        if self._order is None:
            return self.low + offset
        order = self.arrange(batch.position)
        return order.take(self.low + offset, mode="clip") if len(order) else self.low

    def sum(self, weights: Array) -> Array:
        """Exact for ints, and only for them."""
        weights = self.arrange(weights)
        running = np.zeros(len(weights) + 1, weights.dtype)
        weights.cumsum(out=running[1:])
        return running.take(self.low + self.count, mode="clip") - running.take(self.low, mode="clip")

    def maximum(self, priorities: Array) -> Array:
        """The highest of the non-negative priorities in each run, or -1. Two windows of size 2^k cover a run."""
        result = np.full(len(self.low), -1)
        windows, width, longest = self.arrange(priorities), 1, self.count.max()
        while width <= longest:
            queries = ((self.count >= width) & (self.count < 2 * width)).nonzero()[0]
            low = self.low[queries]
            result[queries] = np.maximum(windows[low], windows[low + self.count[queries] - width])
            windows, width = np.maximum(windows[:-width], windows[width:]), 2 * width
        return result


def pieces_needed(position: Axis | None, axes: Sequence[Axis]) -> int:
    """About how many `Ranges` a conjunction takes."""
    if position is not None and position.point:
        return 1
    pieces = 1
    for axis in _intervals(position, axes)[1:]:
        pieces *= axis.size.bit_length() * (1 if axis.low is None else 2)
    return pieces


def arrange(batch: Batch, keys: Any, queries: Any, position: Axis | None, axes: Sequence[Axis]) -> Iterator[Ranges]:
    """Disjoint ranges for a conjunction. `keys` and `queries` are the masks of its one-sided tests, or None."""
    if position is not None and position.point:
        yield _pointer(batch, keys, queries, position, axes)
        return
    intervals = _intervals(position, axes)
    if len(intervals) <= 1:
        points = [axis for axis in axes if axis.point]
        last = intervals[0] if intervals else None
        yield _sorted(batch, keys, queries, points, last, last is position or last is None)
        return
    others = [axis for axis in axes if axis is not intervals[-1]]
    for block in _blocks(intervals[-1]):
        yield from arrange(batch, keys, queries, position, [*others, block])


def _intervals(position: Axis | None, axes: Sequence[Axis]) -> list[Axis]:
    """The axes that are not points. The first is sorted on, and each of the others is cut into blocks."""
    intervals = sorted((axis for axis in axes if not axis.point), key=lambda axis: -axis.size)
    return intervals if position is None else [position, *intervals]


def _blocks(axis: Axis) -> Iterator[Axis]:
    """An interval as aligned blocks of 1, 2, 4, ... ranks, as in a segment tree. Each is an equality on high bits."""
    rank, size, high = axis.rank, axis.size, axis.high
    low = np.zeros_like(high) if axis.low is None else axis.low
    while (low < high).any():
        odd = (low < high) & (low & 1 == 1)
        if odd.any():
            yield Axis(rank, size, low, low + odd, True)
            low = low + odd
        odd = (low < high) & (high & 1 == 1)
        if odd.any():
            yield Axis(rank, size, high - odd, high, True)
            high = high - odd
        rank, size, low, high = rank >> 1, (size + 1) >> 1, low >> 1, high >> 1


def _pointer(batch: Batch, keys: Any, queries: Any, position: Axis, axes: Sequence[Axis]) -> Ranges:
    """Each query names one position, so the other terms need checking only there."""
    target = position.low if batch.count == 1 else batch.start + position.low
    found = position.high > position.low
    if keys is not None:
        found &= keys.take(target, mode="clip")
    if queries is not None:
        found &= queries
    for axis in axes:
        rank = axis.rank.take(target, mode="clip")
        found &= rank < axis.high if axis.low is None else (rank < axis.high) & (rank >= axis.low)
    return Ranges(None, target, found.astype(np.int64), True)


def _sorted(batch: Batch, keys: Any, queries: Any, points: list[Axis], last: Axis | None, by_position: bool) -> Ranges:
    """Group by input and by the equalities; within a group, order by the one interval axis."""
    if not points and by_position:
        low = batch.start if last is None or last.low is None else batch.start + last.low
        high = batch.start + (batch.length if last is None else last.high)
        if keys is None:
            return Ranges(None, low, _gated(high - low, queries), True)
        order = keys.nonzero()[0]
        before = np.zeros(batch.size + 1, np.int64)
        keys.cumsum(out=before[1:])
        low = before[low]
        return Ranges(order, low, _gated(before[high] - low, queries), True)

    if last is None:
        *points, last = points
    key, query, space = batch.row, batch.row, batch.count
    for axis in points:
        key, query, space = _room_for(axis, key, query, space)
        key, query, space = key * axis.size + axis.rank, query * axis.size + axis.low, space * axis.size
        queries = axis.high > axis.low if queries is None else queries & (axis.high > axis.low)
    key, query, space = _room_for(last, key, query, space)
    group, groups = key, space
    key, query, space = key * last.size + last.rank, query * last.size, space * last.size
    low, high = query if last.low is None else query + last.low, query + last.high
    # Keys already stand in order of position, so a stable sort by group is enough for the position axis.
    sort_key, sort_space = (group, groups) if last.rank is batch.index else (key, space)

    def order_of() -> Array:
        narrow = sort_key.astype(np.uint16) if sort_space <= 2**16 else sort_key  # NumPy radix-sorts 16-bit ints
        order = narrow.argsort(kind="stable")
        return order if keys is None else order[keys[order]]

    if space <= 4 * batch.size + 1024:
        before = np.zeros(space + 1, np.int64)
        np.bincount(key if keys is None else key[keys], minlength=space).cumsum(out=before[1:])
        low = before.take(low, mode="clip")
        return Ranges(order_of, low, _gated(before.take(high, mode="clip") - low, queries), by_position)
    order = order_of()
    visit = order if keys is None else None
    low = _search(key[order], low, visit)
    return Ranges(order, low, _gated(_search(key[order], high, visit) - low, queries), by_position)


def _search(levels: Array, wanted: Array, visit: Any) -> Array:
    """Binary search is far quicker for ascending queries, and in the keys' order they usually do ascend."""
    if visit is None:
        return levels.searchsorted(wanted)
    found = np.empty_like(wanted)
    found[visit] = levels.searchsorted(wanted[visit])
    return found


def _room_for(axis: Axis, key: Array, query: Array, space: int) -> tuple[Array, Array, int]:
    """Renumber the groups if one more axis would overflow 64 bits."""
    if (space + 1) * (axis.size + 1) < 2**61:
        return key, query, space
    groups, numbering = np.unique(np.concatenate([key, query]), return_inverse=True)
    return numbering[: len(key)], numbering[len(key) :], len(groups)


def _gated(count: Array, queries: Any) -> Array:
    return count if queries is None else count * queries
