"""Scalar operations on whole columns.

A kernel uses NumPy where that gives exactly what `graph.scalar` defines, and otherwise returns None. The definition
itself then runs, once for each distinct combination of operands.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np

from rasplang import limits
from rasplang.atoms import show
from rasplang.engine.batch import Batch, Failure
from rasplang.engine.column import ANY, BOOL, EXACT, FLOAT, INT, MIXED, TEXT, Array, Column, integers, numbers, renumber
from rasplang.errors import RaspError, Runaway
from rasplang.graph import scalar
from rasplang.graph.scalar import Op

Kernel = Callable[..., Column | None]
Bounds = Callable[[Column, Column], tuple[int, int]]

_SMALL_BYTES = 200  # values up to this size take memory in step with the input

COMPARE = {op: getattr(np, op.name) for op in scalar.COMPARISONS.values()}


def apply(batch: Batch, op: Op, operands: Sequence[Column]) -> Column:
    kernel = _KERNELS.get(op)
    return (kernel and kernel(batch, *operands)) or by_definition(batch, op, operands)


def by_definition(batch: Batch, op: Callable[..., Any], operands: Sequence[Column], mixing: bool = False) -> Column:
    """Apply `op` to each distinct combination. Only with `mixing` may one input get both strings and numbers."""
    numberings, values = zip(*map(batch.pool.distinct, operands))
    joint, count = np.zeros((), np.int64), 1
    for numbering, distinct in zip(numberings, values):
        if count == 1:
            joint, count = numbering, len(distinct)
        elif len(distinct) > 1:
            joint, examples = renumber(joint * len(distinct) + numbering, count * len(distinct))
            count = len(examples)
    joint = np.broadcast_to(joint, batch.size) if not joint.ndim else joint
    if sum(len(distinct) > 1 for distinct in values) > 1:
        columns = [
            [distinct[number] for number in numbering[examples].tolist()] if len(distinct) > 1 else distinct * count
            for numbering, distinct in zip(numberings, values)
        ]
    else:
        columns = [distinct if len(distinct) > 1 else distinct * count for distinct in values]

    results, errors, room = [], {}, limits.SOP_BYTES
    for row in zip(*columns):
        try:
            results.append(op(*row))
        except Runaway:
            raise
        except RaspError as error:
            errors[len(results)] = error
            results.append(0)
        if (size := results[-1].__sizeof__()) > _SMALL_BYTES and (room := room - size) < 0:
            message = f"an s-op's values would take over {limits.SOP_BYTES:,} bytes on this input"
            raise Runaway(message, hint="make its strings or ints smaller, or the input shorter")
    if errors:
        positions = np.isin(joint, list(errors)).nonzero()[0]
        raise Failure(errors[int(joint[positions[0]])], positions)
    result = batch.pool.column(results).take(joint)
    return settle(batch, result) if result.kind == ANY and not mixing else result


def settle(batch: Batch, column: Column) -> Column:
    """Check that no input has both strings and numbers, and leave the pool where the values allow it."""
    numbering, values = batch.pool.distinct(column)
    column = batch.pool.column(values).take(numbering)
    if column.kind == ANY:
        text = np.array([type(value) is str for value in values])[numbering]
        odd = (text != text[batch.start]).nonzero()[0]
        if len(odd):
            first, other = (show(values[numbering[at]]) for at in (batch.start[odd[0]], odd[0]))
            error = RaspError(
                f"an s-op cannot hold both strings and numbers, but this has {first} and {other}",
                hint='give both branches, or the default, the same kind: aggregate(sel, tokens, "") for strings',
            )
            raise Failure(error, odd)
    return column


def is_text(batch: Batch, column: Column) -> Array:
    """Which positions hold strings."""
    if column.kind != ANY:
        return np.full(batch.size, column.kind == TEXT)
    return by_definition(batch, lambda value: type(value) is str, [column]).data


def truth(batch: Batch, column: Column) -> Array:
    if column.kind == BOOL:
        return column.data
    if column.kind == TEXT:
        return column.data != batch.pool.codes.get("", -1)
    return by_definition(batch, bool, [column]).data if column.kind == ANY else column.data != 0


def choose(batch: Batch, condition: Array, then: Column, otherwise: Column) -> Column:
    """`then` where the condition holds. The result may be of kind ANY and still need `settle`."""
    kind = then.kind
    if kind != otherwise.kind or kind == MIXED:
        holding = np.count_nonzero(condition)
        if holding in (0, condition.size):
            return (then if holding else otherwise).spread(batch.size)
        if max(kind, otherwise.kind) < TEXT:
            data = np.where(condition, then.data, otherwise.data).astype(np.float64, copy=False)
            return numbers(data, np.where(condition, then.element_kinds, otherwise.element_kinds))
        kind, then, otherwise = ANY, batch.pool.coded(then), batch.pool.coded(otherwise)
    data = np.where(condition, then.data, otherwise.data)
    return Column(kind, data, min(then.low, otherwise.low), max(then.high, otherwise.high))


def _ternary(batch: Batch, then: Column, condition: Column, otherwise: Column) -> Column:
    result = choose(batch, truth(batch, condition), then, otherwise).spread(batch.size)
    return settle(batch, result) if result.kind == ANY else result


def _arithmetic(function: np.ufunc, bounds: Bounds, batch: Batch, left: Column, right: Column) -> Column | None:
    kind = max(left.kind, right.kind)
    if kind >= TEXT or (function in (np.remainder, np.floor_divide) and not right.data.all()):
        return None
    if kind <= INT:
        low, high = bounds(left, right)
        if low <= -EXACT or high >= EXACT:
            left.tighten()
            right.tighten()
            low, high = bounds(left, right)
            if low <= -EXACT or high >= EXACT:
                return None
        return Column(INT, function(left.data, right.data, dtype=np.int64), low, high)
    data = function(left.data, right.data, dtype=np.float64)
    if FLOAT in (left.kind, right.kind):
        return Column(FLOAT, data)
    kinds = np.maximum(np.maximum(left.element_kinds, right.element_kinds), INT)
    whole = kinds == INT
    if not (np.abs(data[whole]) < EXACT).all():
        return None
    data[whole] += 0.0  # ints have no negative zero
    return numbers(data, kinds)


def _product_bounds(left: Column, right: Column) -> tuple[int, int]:
    corners = (left.low * right.low, left.low * right.high, left.high * right.low, left.high * right.high)
    return min(corners), max(corners)


def _quotient_bounds(left: Column, right: Column) -> tuple[int, int]:
    size = max(-left.low, left.high)
    return 0 if min(left.low, right.low) >= 0 else -size, size


def _divide(batch: Batch, left: Column, right: Column) -> Column | None:
    if max(left.kind, right.kind) >= TEXT or not right.data.all():
        return None
    return Column(FLOAT, np.true_divide(left.data, right.data, dtype=np.float64))


def _compare(function: np.ufunc, batch: Batch, left: Column, right: Column) -> Column | None:
    if left.kind < TEXT and right.kind < TEXT:
        return Column(BOOL, function(left.data, right.data))
    if function in (np.equal, np.not_equal) and TEXT in (left.kind, right.kind):
        if min(left.kind, right.kind) >= TEXT:
            return Column(BOOL, function(left.data, right.data))
        return Column(BOOL, np.full(batch.size, function is np.not_equal))
    return None


def _round(batch: Batch, column: Column) -> Column | None:
    if column.kind <= INT:
        return Column(INT, column.data.astype(np.int64, copy=False), column.low, column.high)
    if column.kind >= TEXT or not (np.abs(column.data) < EXACT).all():
        return None
    return integers(np.rint(column.data).astype(np.int64))


def _unchanged(*kinds: int) -> Kernel:
    return lambda batch, column: column if column.kind in kinds else None


_MINUS_ONE = Column(INT, np.array(-1), -1, -1)
_multiply = partial(_arithmetic, np.multiply, _product_bounds)
_KERNELS: dict[Op, Kernel] = {
    scalar.ADD: partial(_arithmetic, np.add, lambda a, b: (a.low + b.low, a.high + b.high)),
    scalar.SUBTRACT: partial(_arithmetic, np.subtract, lambda a, b: (a.low - b.high, a.high - b.low)),
    scalar.MULTIPLY: _multiply,
    scalar.MODULO: partial(_arithmetic, np.remainder, lambda a, b: (min(0, b.low + 1), max(0, b.high - 1))),
    scalar.FLOOR_DIVIDE: partial(_arithmetic, np.floor_divide, _quotient_bounds),
    scalar.DIVIDE: _divide,
    scalar.NEGATE: lambda batch, column: _multiply(batch, column, _MINUS_ONE),
    scalar.AND: lambda batch, left, right: Column(BOOL, truth(batch, left) & truth(batch, right)),
    scalar.OR: lambda batch, left, right: Column(BOOL, truth(batch, left) | truth(batch, right)),
    scalar.NOT: lambda batch, column: Column(BOOL, ~truth(batch, column)),
    scalar.INDICATOR: lambda batch, column: Column(INT, truth(batch, column).astype(np.int64)),
    scalar.ROUND: _round,
    scalar.CHOOSE: _ternary,
    scalar.TO_STR: _unchanged(TEXT),
    scalar.TO_INT: _unchanged(INT),
    scalar.TO_FLOAT: _unchanged(FLOAT),
    scalar.TO_BOOL: lambda batch, column: Column(BOOL, truth(batch, column)),
    scalar.AS_IS: _unchanged(BOOL, INT, FLOAT, MIXED, TEXT),
    **{op: partial(_compare, function) for op, function in COMPARE.items()},
}
