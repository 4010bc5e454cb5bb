"""Elementwise operations on several anchors: by their own construction, or as one table over the joint values."""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from rasplang import limits
from rasplang.atoms import identity
from rasplang.compiler.forms import DOUBLE, Form, add, constant, grain_of, power_above
from rasplang.compiler.ranges import PICK, UNCHANGING
from rasplang.compiler.refusal import Refusal
from rasplang.compiler.relations import has_nan
from rasplang.compiler.stairs import Probe, rectified, squared, switch, tabulate
from rasplang.compiler.tables import Table, Values, combine, ranks, rows_of
from rasplang.engine.column import Array
from rasplang.graph import nodes, scalar
from rasplang.graph.nodes import Const, Map, Node
from rasplang.graph.scalar import Op

if TYPE_CHECKING:
    from rasplang.compiler.lowering import Lowering

Option = Callable[[], Form | None]

_TRIED_ROWS = 4096  # a larger table is built only where nothing else works
_GATED_VALUES = 2048
_CHORD_ERROR = 2e-5


def build(lower: Lowering, node: Map) -> Form:
    """A join's number or code."""
    options: list[Option] = [partial(_constructed, lower, node)]
    if lower.values[node].finite:
        options += tabulations(lower, node, lower.levels(node))
    return lower.shop.cheapest(options)


def has_construction(lower: Lowering, node: Map) -> bool:
    try:
        return _constructed(lower, node) is not None
    except Refusal:
        return False


def tabulations(lower: Lowering, node: Map, wanted: Array) -> list[Option]:
    """Ways to get a feature of a join from one table, and not from the join's own value."""
    values, last_resort = lower.values, not has_construction(lower, node)

    def tables() -> list[Table]:
        found = [values.joint(node)]
        if node.op is not PICK and all(values[operand].finite for operand in node.operands):
            operands = values.own_tables(node.operands)
            if rows_of(operands) <= (limits.TABLE_ROWS if last_resort else _TRIED_ROWS):
                found.append(combine(node.op, operands))
        if last_resort and len(nodes.in_order([node], lambda x: x.children if isinstance(x, Map) else ())) < 100:
            found += filter(None, [values.whole_table(node)])
        place = {identity(item): at for at, item in enumerate(values[node].items)}
        usable = {table.roots: table for table in found if node not in table.roots and 0 < len(table.roots) <= 4}
        return [
            table.then(Table((), np.array([place.get(identity(x), -1) for x in table.items], np.int64), []))
            for table in usable.values()
            if last_resort or table.codes.size <= _TRIED_ROWS
        ]

    def option(table: Table, inner: Node) -> Form:
        return tabulate(lower.shop, _joint_probe(lower, table, inner), table.take(wanted).reshape(-1))

    return [partial(option, table, inner) for table in lower.once((node, "tables"), tables) for inner in table.roots]


def _joint_probe(lower: Lowering, table: Table, inner: Node) -> Probe:
    """Mixed radix: each root is scaled until its smallest step is wider than all the roots before it."""
    parts, levels, width = [], np.zeros(table.codes.shape), 0.0
    for root in sorted(table.roots, key=lambda root: root is not inner):
        probe = lower.probe(root)
        gaps = np.diff(np.unique(probe.levels))
        gap = gaps[gaps > 1e-12 * probe.form.reach].min(initial=max(gaps.sum(), 1e-9))
        scale = float(power_above(max(width, 1) / gap))
        parts.append(probe.form * scale)
        levels = levels + scale * probe.levels.reshape([-1 if axis is root else 1 for axis in table.roots])
        width = max(width, 1) + scale * gaps.sum()
    form = add(parts)
    rounding = 0 if form.reach * DOUBLE < form.grain else len(parts) * DOUBLE * form.reach
    return Probe(form.within(form.low, form.high, rounding), levels.reshape(-1))


def _constructed(lower: Lowering, node: Map) -> Form | None:
    """None for an operation that has no construction but a table."""
    form = lower.once((node, "constructed"), partial(_construct, lower, node))
    if form is None and not all(lower.values[x].finite for x in (node, *node.operands)):
        for operand in (*node.operands, node):
            lower.items(operand)
    return form


def _construct(lower: Lowering, node: Map) -> Form | None:
    op, operands, result = node.op, node.operands, lower.values[node]
    if op in (scalar.CHOOSE, PICK):
        return _extremum(lower, node) or _choice(lower, node)
    if op in scalar.COMPARISONS.values():
        return _comparison(lower, op, *operands)
    if op in (scalar.AND, scalar.OR):
        return _logic(lower, node)
    if op in (scalar.INDICATOR, scalar.TO_BOOL, scalar.NOT):
        return constant(1) - _truth(lower, operands[0]) if op is scalar.NOT else _truth(lower, operands[0])
    if not all(lower.values[x].numeric for x in (node, *operands)):
        return None
    if op in (scalar.MULTIPLY, scalar.DIVIDE):
        form = _product(lower, node)
    elif op in (scalar.ADD, scalar.SUBTRACT):
        form = op(*map(lower.value, operands))
    elif op in (scalar.NEGATE, *UNCHANGING) or (op is scalar.ROUND and lower.values[operands[0]].whole):
        form = lower.value(operands[0]) * (-1.0 if op is scalar.NEGATE else 1.0)
    else:
        return None
    rounding = 0 if _never_rounds(op, [lower.values[x] for x in operands], result) else 2 * DOUBLE * result.size
    return form.within(result.low, result.high, rounding)


def _never_rounds(op: Op, operands: list[Values], result: Values) -> bool:
    """Whether the program's own arithmetic is exact here."""
    if op is scalar.DIVIDE or not all(values.whole or values.finite for values in operands):
        return False
    grains = [1.0 if values.whole else grain_of(values.numbers) for values in operands]
    return result.size * DOUBLE < (math.prod(grains) if op is scalar.MULTIPLY else min(grains))


def _gated(lower: Lowering, node: Node, rows: Array, basis: list[Form], low: float, high: float) -> Form:
    """`rows[i] @ basis` where `node` has its i-th value."""

    def option(probed: Node, table: Table) -> Form:
        cases = np.vstack([rows, np.full(len(basis), np.nan)])[table.codes]
        return switch(lower.shop, lower.probe(probed), cases, basis, low, high)

    return lower.shop.cheapest(partial(option, *view) for view in lower.views(node))


def _product(lower: Lowering, node: Map) -> Form:
    """Gate the one factor by the other's values. Two reals: xy = ((x + y)^2 - (x - y)^2) / 4."""
    values, (left, right) = lower.values, node.operands
    low, high = values[node].low, values[node].high
    if node.op is scalar.DIVIDE:
        lower.items(right)
        with np.errstate(divide="ignore"):
            factors = np.where(values[right].numbers == 0, np.nan, 1 / values[right].numbers)
    else:
        left, right = sorted((left, right), key=lambda x: -len(values[x].items) if values[x].finite else -np.inf)
        if not values[right].finite or len(values[right].items) > _GATED_VALUES:
            x, y = lower.value(left), lower.value(right)
            if left is right:
                return squared(lower.shop, x, _CHORD_ERROR)
            return (squared(lower.shop, x + y, _CHORD_ERROR) - squared(lower.shop, x - y, _CHORD_ERROR)) * 0.25
        factors = values[right].numbers
    if isinstance(right, Const):
        return lower.value(left) * float(factors[0])
    return _gated(lower, right, factors[:, None], [lower.value(left)], low, high)


def _choice(lower: Lowering, node: Map) -> Form:
    if node.op is PICK:
        chooser, *options = node.operands
        rows = np.eye(len(options))[np.array(lower.items(chooser))]
    else:
        chooser, options = node.operands[1], list(node.operands[::2])
        if not lower.values[chooser].finite:
            chooser = nodes.apply(scalar.TO_BOOL, chooser)
        rows = np.eye(2)[[0 if item else 1 for item in lower.items(chooser)]]
    numeric = lower.values[node].numeric
    if numeric and not all(lower.values[option].numeric for option in options):
        raise Refusal("one of its branches is never taken, and holds another kind of value", "remove that branch")
    basis = [lower.encoded(option, numeric) for option in options]
    return _gated(lower, chooser, rows, basis, min(x.low for x in basis), max(x.high for x in basis))


def _extremum(lower: Lowering, node: Map) -> Form | None:
    """max(a, b) = b + relu(a - b). It has no jump at a tie, so it holds for any reals."""
    match node.operands:
        case (then, Map(op, (left, right)), otherwise) if node.op is scalar.CHOOSE and {left, right} == {
            then,
            otherwise,
        }:
            larger = {scalar.GREATER: 1, scalar.GREATER_EQUAL: 1, scalar.LESS: -1, scalar.LESS_EQUAL: -1}.get(op)
            if larger and lower.values[left].numeric and lower.values[right].numeric:
                sign, base = float(larger if then is left else -larger), lower.value(otherwise)
                return base + rectified(lower.shop, (lower.value(then) - base) * sign) * sign
    return None


def _comparison(lower: Lowering, op: Op, left: Node, right: Node) -> Form | None:
    """Steps on the difference, in the gaps between 0 and the nearest differences that can occur."""
    a, b = lower.values[left], lower.values[right]
    if not (a.numeric and b.numeric):
        if has_nan(lower.values, left) or has_nan(lower.values, right):
            return None
        places = ranks(lower.items(left), lower.items(right))
        if op in (scalar.EQUAL, scalar.NOT_EQUAL):
            places = [lower.codes(a.items), lower.codes(b.items)]
        difference = lower.feature(left, places[0], "code") - lower.feature(right, places[1], "code")
        levels = _nearest_differences(*places)
    else:
        difference = lower.value(left) - lower.value(right)
        if a.whole and b.whole and not (a.finite and b.finite):
            levels = np.array([-1.0, 0.0, 1.0])
        elif max(a.low - b.high, b.low - a.high) > 1e-9 * max(a.size, b.size):
            return constant(op(a.low, b.low))
        else:
            levels = _nearest_differences(*(np.array(lower.items(x), np.float64) for x in (left, right)))
    levels = np.unique([min(difference.low, levels[0]), *levels, max(difference.high, levels[-1])])
    return tabulate(lower.shop, Probe(difference, levels, dense=True), np.array([op(x, 0) for x in levels], np.float64))


def _nearest_differences(left: Array, right: Array) -> Array:
    right = np.unique(right)
    around = (right.searchsorted(left)[:, None] + [-1, 0, 1]).clip(0, len(right) - 1)
    found = (left[:, None] - right[around]).reshape(-1)
    sides = found[found < 0], found[found == 0], found[found > 0]
    return np.array([side[np.abs(side).argmin()] for side in sides if len(side)])


def _logic(lower: Lowering, node: Map) -> Form:
    """A whole chain of `and`, or of `or`, is one threshold on the sum of its bits."""

    def inner(part: Node) -> tuple[Node, ...]:
        return (
            part.children if isinstance(part, Map) and part.op is node.op and lower.values.anchor(part) is part else ()
        )

    bits = [_truth(lower, part) for part in nodes.in_order([node], inner) if not inner(part)]
    counts = np.arange(len(bits) + 1.0)
    holds = counts == len(bits) if node.op is scalar.AND else counts > 0
    return tabulate(lower.shop, Probe(add(bits), counts), holds.astype(np.float64))


def _truth(lower: Lowering, node: Node) -> Form:
    if not lower.values[node].finite:
        node = nodes.apply(scalar.NOT_EQUAL, node, 0)
    return lower.feature(node, np.array([bool(item) for item in lower.items(node)], np.float64))
