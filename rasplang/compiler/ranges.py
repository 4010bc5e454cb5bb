"""The values of sums, of means, and of operations on too many values to try each."""

from __future__ import annotations

import math
from collections.abc import Sequence
from itertools import chain, product

import numpy as np

from rasplang import limits
from rasplang.compiler.forms import grain_of
from rasplang.compiler.refusal import SMALLER, Refusal
from rasplang.compiler.tables import Values
from rasplang.engine.column import EXACT
from rasplang.graph import scalar
from rasplang.graph.scalar import Op

PICK = Op("pick", lambda choice, *options: options[choice], "pick({})")
"""The operand that the first one numbers."""

LOGIC = (*scalar.COMPARISONS.values(), scalar.AND, scalar.OR, scalar.NOT, scalar.TO_BOOL)
UNCHANGING = (scalar.POSITIVE, scalar.TO_FLOAT, scalar.AS_IS)
_MONOTONE = (scalar.ADD, scalar.SUBTRACT, scalar.MULTIPLY, scalar.NEGATE, *UNCHANGING)


def union(sets: Sequence[Values]) -> Values:
    if all(values.finite for values in sets) and sum(len(values.items) for values in sets) <= 2 * limits.VALUE_SET:
        return Values.of(chain.from_iterable(values.items for values in sets))
    if not all(values.numeric for values in sets):
        raise Refusal(f"it mixes strings with more than {limits.VALUE_SET:,} numbers", "give both branches one kind")
    return interval([bound for x in sets for bound in (x.low, x.high)], all(values.whole for values in sets))


def interval(bounds: Sequence[float], whole: bool) -> Values:
    low, high = min(bounds), max(bounds)
    if not max(-low, high) < (EXACT if whole else 1e100):
        raise Refusal(f"it takes too many values, of sizes up to {max(-low, high):.3g}", SMALLER)
    if whole and high - low < limits.VALUE_SET:
        return Values(list(range(int(low), int(high) + 1)))
    return Values.between(low, high, whole)


def bounded(op: Op, operands: Sequence[Values]) -> Values:
    """The result of an operation, from its operands' sets alone."""
    if op in LOGIC:
        return Values([False, True])
    if op is scalar.INDICATOR:
        return Values([0, 1])
    if op in (scalar.CHOOSE, PICK):
        return union(operands[1:] if op is PICK else operands[::2])
    ends = [(values.low, values.high) for values in operands]
    if all(values.numeric for values in operands):
        whole = all(values.whole for values in operands) and op not in (scalar.TO_FLOAT, scalar.DIVIDE)
        if op is scalar.DIVIDE and operands[1].finite and operands[1].numbers.any():
            divisors = operands[1].numbers[operands[1].numbers != 0]
            return interval([bound / divisor for bound in ends[0] for divisor in divisors.tolist()], False)
        if op is scalar.MULTIPLY and operands[0] is operands[1] and operands[0].low < 0 < operands[0].high:
            return interval([0, operands[0].size ** 2], whole)
        if op in _MONOTONE or op is scalar.ROUND or (op is scalar.DIVIDE and ends[1][0] * ends[1][1] > 0):
            return interval([op(*corner) for corner in product(*ends)], whole or op is scalar.ROUND)
    if not all(values.finite for values in operands):
        raise unlisted("it needs a table of an operand's values")
    sizes = " x ".join(f"{len(values.items):,}" for values in operands)
    reason = f"it needs a table over {sizes} values, and the limit is {limits.TABLE_ROWS:,} rows"
    raise Refusal(f"{reason} with {limits.VALUE_SET:,} different results", f"{SMALLER}, or narrow an operand first")


def unlisted(need: str) -> Refusal:
    """The refusal for a number of which only the bounds are known."""
    reason = f"{need}, which cannot be listed: there may be over {limits.VALUE_SET:,}, or they turn on how floats round"
    return Refusal(reason, f"work with ints, as total(sel, x) gives and a mean does not, or {SMALLER}")


def sums(values: Values, least: int, most: int) -> Values:
    """The sums of `least` to `most` of the values."""
    grid = None if values.whole else _grid(values, most)
    ends = [count * bound for count in (least, most) for bound in (values.low, values.high)]
    if values.whole or grid is None or (max(ends) - min(ends)) / grid[0] > limits.VALUE_SET:
        return interval(ends, values.whole)
    floats = np.arange(round(min(ends) / grid[0]), round(max(ends) / grid[0]) + 1) * grid[0]
    whole = [int(x) for x in floats.tolist() if x.is_integer()] if values.kinds != {float} else [0] * (least == 0)
    return Values([*floats.tolist(), *whole])


def means(values: Values, most: int) -> Values:
    """The means of 2 to `most` of the values, as float64 computes them."""
    grid = _grid(values, most)
    if grid is not None:
        step = grid[1]
        steps = round((values.high - values.low) / step)
        if steps * most * most <= 8 * limits.VALUE_SET:
            found = [(count * values.low + step * np.arange(count * steps + 1)) / count for count in range(2, most + 1)]
            distinct = np.unique(np.concatenate([[], *found]))
            if len(distinct) <= limits.VALUE_SET:
                return Values(distinct.tolist())
    return interval([values.low, values.high], False)


def _grid(values: Values, most: int) -> tuple[float, float] | None:
    """If sums of `most` values never round: a power of two that divides them all, and the step between them."""
    if not values.finite:
        return None
    grain = min(grain_of(values.numbers), 1.0)
    if values.size * (most + 1) / grain >= EXACT:
        return None
    return grain, grain * (math.gcd(*((values.numbers - values.low) / grain).astype(np.int64).tolist()) or 1)
