"""The s-ops that read through a selector: aggregate, total, and the choice behind `best`."""

from __future__ import annotations

import numpy as np

from rasplang.engine.axes import Unordered, value_axis
from rasplang.engine.batch import Batch, Failure
from rasplang.engine.column import ANY, BOOL, EXACT, FLOAT, INT, MIXED, TEXT, Array, Column, integers, numbers
from rasplang.engine.elementwise import apply, by_definition, choose, is_text, settle
from rasplang.engine.selection import Selection
from rasplang.engine.sums import float_sums
from rasplang.errors import RaspError
from rasplang.graph import scalar
from rasplang.graph.normal import BELOW

_ONE = Column(FLOAT, np.array(1.0))


def aggregate(batch: Batch, selection: Selection, values: Column, default: Column) -> Column:
    count = selection.count
    result = values.take(selection.some_key()) if values.data.ndim else values
    if not selection.at_most_one and np.count_nonzero(several := count > 1):
        result = choose(batch, several, _means(batch, selection, values, several), result)
    if np.count_nonzero(count) < batch.size:
        result = choose(batch, count > 0, result, default)
    result = result.spread(batch.size)
    return settle(batch, result) if result.kind == ANY else result


def total(batch: Batch, selection: Selection, values: Column) -> Column:
    if values.kind >= TEXT:
        hint = "total adds numbers: use indicator(tokens == ...) or tokens_int"
        _refuse(is_text(batch, values) & (selection.count > 0), "cannot add up strings", hint)
    return _sums(batch, selection, values.spread(batch.size))


def best(batch: Batch, selection: Selection, score: Column) -> Column:
    """The index of each query's best key, or -1."""
    piece = selection.only_piece
    if piece and piece.by_position and (score.data is batch.index or not score.data.ndim):
        key = piece.key(batch, piece.count - 1 if score.data.ndim else 0)
        chosen = np.where(piece.count > 0, key - batch.start, -1)
    else:
        score = score.spread(batch.size)
        try:
            rank = value_axis(batch, score, [(score, BELOW)]).rank
        except Unordered:
            error = RaspError("a score is NaN, so no key is the best", hint="give every position a number")
            raise Failure(error, (~apply(batch, scalar.EQUAL, [score, score]).data).nonzero()[0]) from None
        last = batch.longest - 1
        highest = selection.maximum(rank * batch.longest + (last - batch.index))
        chosen = np.where(highest >= 0, last - highest % batch.longest, -1)
    return Column(INT, chosen, -1, batch.longest - 1)


def _means(batch: Batch, selection: Selection, values: Column, several: Array) -> Column:
    if values.kind == INT and not values.data.ndim and abs(values.low) * batch.longest < EXACT:
        return Column(FLOAT, values.data.astype(np.float64))
    values = values.spread(batch.size)
    if values.kind >= TEXT:
        hint = "narrow the selector to one key, with first(sel) or last(sel), or aggregate numbers"
        _refuse(several & is_text(batch, values), "cannot average strings, and this row selects several", hint)
    if values.kind not in (INT, FLOAT):
        bools = batch.rows_where_all(_are(batch, values, bool))
        hint = "aggregate indicator(x) to get the share that is true"
        _refuse(several & bools, "cannot average bools, and this row selects several", hint)
    sums = _sums(batch, selection, values)
    if sums.kind == ANY:
        sums = apply(batch, scalar.MULTIPLY, [choose(batch, several, sums, _ONE), _ONE])
    return Column(FLOAT, sums.data / selection.count)


def _sums(batch: Batch, selection: Selection, values: Column) -> Column:
    """Ints where only ints and bools are selected, and floats elsewhere. Strings count as 0."""
    if values.kind <= INT and max(-values.low, values.high) * batch.longest < EXACT:
        return integers(selection.sum(values.data.astype(np.int64, copy=False)))
    floats = _are(batch, values, float)
    if values.kind in (FLOAT, MIXED) and np.abs(values.data[~floats]).max(initial=0) * batch.longest < EXACT:
        with_floats = selection.count if values.kind == FLOAT else selection.sum(floats.astype(np.int64))
        return numbers(float_sums(selection, values.data), np.where(with_floats > 0, FLOAT, INT).astype(np.int8))
    exact = np.where(is_text(batch, values), 0, batch.pool.array_of(values).astype(object))
    try:
        return batch.pool.column((selection.sum_in_order(exact) if floats.any() else selection.sum(exact)).tolist())
    except OverflowError:
        error = RaspError("a sum is too large for a float", hint="keep to ints, which have any size")
        raise Failure(error, floats.nonzero()[0]) from None


def _are(batch: Batch, values: Column, kind: type) -> Array:
    if values.kind >= TEXT:
        return by_definition(batch, lambda value: type(value) is kind, [values]).data
    return np.broadcast_to(values.element_kinds == (BOOL if kind is bool else FLOAT), batch.size)


def _refuse(where: Array, message: str, hint: str) -> None:
    if where.any():
        raise Failure(RaspError(message, hint=hint), where.nonzero()[0])
