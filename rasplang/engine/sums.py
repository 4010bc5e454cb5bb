"""Sums over a selection that round as a left-to-right sum does."""

from __future__ import annotations

import math

import numpy as np

from rasplang.engine.column import Array, renumber
from rasplang.engine.ranges import Ranges
from rasplang.engine.selection import Selection

LONG_INPUT = 16_384
"""Above this length, a float sum that takes quadratic time in position order is summed exactly and then rounded."""

_BLOCK_CELLS = 1 << 20


def float_sums(selection: Selection, values: Array) -> Array:
    batch = selection.batch
    finite = bool(np.isfinite(values).all())
    if finite and (exact := _on_one_grid(selection, values)) is not None:
        return exact
    long = finite and selection.structured and batch.longest > LONG_INPUT
    piece = selection.only_piece
    if piece and piece.by_position:
        sums = _running_sums(piece, piece.arrange(values), 256 * batch.size if long else math.inf)
        if sums is not None:
            return sums
    return _in_limbs(selection, values) if long else selection.sum_in_order(values)


def _on_one_grid(selection: Selection, values: Array) -> Array | None:
    """Multiples of a power of two add without rounding while the sums fit 53 bits, so that order does not matter."""
    shift = 52 - selection.batch.longest.bit_length() - math.frexp(np.abs(values).max())[1]
    scaled = np.ldexp(values, shift)
    if not 0 <= shift < 900 or (scaled != np.rint(scaled)).any():
        return None
    return np.ldexp(selection.sum(scaled.astype(np.int64)).astype(np.float64), -shift)


def _running_sums(piece: Ranges, values: Array, budget: float) -> Array | None:
    """One running sum from each distinct start serves every query that starts there. None if over budget."""
    sums = np.zeros(len(piece.low))
    queries = piece.count.nonzero()[0]
    if not len(queries):
        return sums
    low, count = piece.low[queries], piece.count[queries]
    run_of_query, examples = renumber(low, len(values))
    starts, lengths = low[examples], np.zeros(len(examples), np.int64)
    np.maximum.at(lengths, run_of_query, count)
    if lengths.sum() > budget:
        return None
    sizes = np.frexp(lengths)[1]  # runs of about the same length share a rectangle
    for size in np.unique(sizes):
        runs = (sizes == size).nonzero()[0]
        width = int(lengths[runs].max())
        asking = (sizes[run_of_query] == size).nonzero()[0]
        asking = asking[run_of_query[asking].argsort(kind="stable")]
        rows = runs.searchsorted(run_of_query[asking])
        step = max(1, _BLOCK_CELLS // width)
        for first in range(0, len(runs), step):
            running = values.take(starts[runs[first : first + step], None] + np.arange(width), mode="clip").cumsum(1)
            served = slice(*rows.searchsorted([first, first + step]))
            sums[queries[asking[served]]] = running[rows[served] - first, count[asking[served]] - 1]
    return sums + 0.0  # a sum starts from 0, so it is never -0.0


def _in_limbs(selection: Selection, values: Array) -> Array:
    """Cut the floats into ints on coarser and finer grids, and sum each grid exactly."""
    bits = 62 - selection.batch.size.bit_length()
    sums = np.zeros(len(values), np.longdouble)
    while largest := np.abs(values).max():
        exponent = math.frexp(largest)[1] - bits
        limb = np.trunc(np.ldexp(values, -exponent))
        sums += np.ldexp(selection.sum(limb.astype(np.int64)).astype(np.longdouble), exponent)
        values = values - np.ldexp(limb, exponent)
    return sums.astype(np.float64)
