"""Rewrites that keep a program's values wherever it has any. Each states its law, and gives None where it fails."""

from __future__ import annotations

import numpy as np

from rasplang.compiler.inference import Inference
from rasplang.compiler.keep import Keep
from rasplang.compiler.refusal import SMALLER, Refusal
from rasplang.compiler.scans import unrolled
from rasplang.compiler.tables import Values, combine, table_op
from rasplang.graph import nodes, scalar
from rasplang.graph.nodes import Aggregate, Best, Both, Const, Map, Node, Scan, Select, Total, Width, apply


class Simplifier:
    """`originals` learns which node of the written program each new one stands for."""

    def __init__(self, values: Inference, originals: dict[Node, Node]) -> None:
        self.values, self.originals = values, originals
        self._simple: dict[Node, Node] = {}

    def __call__(self, root: Node) -> Node:
        simple = self._simple
        for node in nodes.in_order([root], lambda node: () if node in simple else node.children):
            if node not in simple:
                try:
                    copy = node.with_children([simple[child] for child in node.children])
                    self._trace(copy, node)
                    new = next(filter(None, (rule(self, copy) for rule in _RULES)), None)
                    simple[node] = simple[copy] = copy if new is None else self(new)
                    self._trace(simple[node], node)
                except Refusal as refusal:
                    refusal.node = refusal.node if refusal.node in self.originals else node
                    raise
        return simple[root]

    def _trace(self, new: Node, old: Node) -> None:
        if old in self.originals:
            self.originals.setdefault(new, self.originals[old])


def _unroll(simplify: Simplifier, node: Node) -> Node | None:
    """An automaton's run is a RASP program."""
    if not isinstance(node, Scan):
        return None
    symbols = simplify.values[node.symbols]
    if not symbols.finite:
        raise Refusal("the automaton may read too many different symbols", SMALLER)
    return unrolled(node, symbols.items, simplify.values.max_len)


def _decided_ternary(simplify: Simplifier, node: Node) -> Node | None:
    """A ternary is one of its branches if they are the same, or its condition never changes."""
    match node:
        case Map(scalar.CHOOSE, (then, condition, otherwise)):
            truths = set(map(bool, simplify.values[condition].items or (0, 1)))
            if then is otherwise or len(truths) == 1:
                return then if True in truths else otherwise
    return None


def _mean_times_count(simplify: Simplifier, node: Node) -> Node | None:
    """round(mean * count) is the sum of ints, whose values are few."""
    match node:
        case Map(scalar.ROUND, (Map(scalar.MULTIPLY, factors),)):
            for mean, count in (factors, factors[::-1]):
                if not isinstance(mean, Aggregate) or not _is_exact_mean(simplify.values, mean):
                    continue
                if _same(simplify.values, count, simplify(Width(mean.selector))):
                    return Total(mean.selector, mean.values)
    return None


def _compare_means(simplify: Simplifier, node: Node) -> Node | None:
    """Two means of ints over one selector compare as the mean of their difference compares with 0."""
    match node:
        case Map(op, (Map(scalar.SUBTRACT, (left, right)), Const(0))) | Map(op, (left, right)) if (
            op in scalar.COMPARISONS.values()
            and isinstance(left, Aggregate)
            and isinstance(right, Aggregate)
            and left.selector is right.selector
            and all(_is_exact_mean(simplify.values, mean) and not simplify.values.picks(mean) for mean in (left, right))
        ):
            default = scalar.SUBTRACT(left.default, right.default)
            return apply(op, Aggregate(left.selector, apply(scalar.SUBTRACT, left.values, right.values), default), 0)
    return None


def _square(simplify: Simplifier, node: Node) -> Node | None:
    """x ^ 2 is x * x, which needs no table of the values of x."""
    match node:
        case Map(scalar.POWER, (base, Const(int(2)))) if not simplify.values[base].finite:
            return apply(scalar.MULTIPLY, base, base)
    return None


def _total_as_count(simplify: Simplifier, node: Node) -> Node | None:
    """A sum of ones and zeros, or of one int, is a count, which needs no product."""
    match node:
        case Total(selector, Const(int(value))):
            return apply(scalar.MULTIPLY, Width(selector), int(value))
        case Total(selector, inner) if (values := simplify.values[inner]).whole and (values.low, values.high) == (0, 1):
            return Width(Both(selector, Select(inner, Const(1), scalar.EQUAL)))
    return None


def _text_default(simplify: Simplifier, node: Node) -> Node | None:
    """A mean whose default is no number is a ternary."""
    values = simplify.values
    match node:
        case Aggregate(selector, inner, default) if (
            values[inner].numeric and not Values([default]).numeric and not values.picks(node)
        ):
            return apply(scalar.CHOOSE, Aggregate(selector, inner, 0), Width(selector), default)
    return None


def _one_key(simplify: Simplifier, node: Node) -> Node | None:
    """To mark a position and select the mark is to select the position, and one key needs no narrowing."""
    facts = simplify.values.facts
    match node:
        case Select(Map(scalar.EQUAL, (nodes.INDICES, place)), Const(True), scalar.EQUAL) if facts.uniform(place):
            return Select(nodes.INDICES, place, scalar.EQUAL)
        case Select(nodes.INDICES, Aggregate(Best() as chosen, nodes.INDICES, -1), scalar.EQUAL):
            return chosen
        case Best(selector) if facts.most_keys(selector) <= 1:
            return selector
    return None


def _positional(simplify: Simplifier, node: Node) -> Node | None:
    """What ignores the tokens, and also the length or the index, is a table over the other."""
    if not isinstance(node, Aggregate | Total | Width) or not simplify.values.facts.positional(node):
        return None
    grid = simplify.values.on_grid(node)
    for axis, root in enumerate(grid.roots):
        codes = grid.codes.max(1 - axis, keepdims=True)
        if (codes >= 0).all() and ((grid.codes == codes) | (grid.codes < 0)).all():
            results = [grid.items[code] for code in codes.reshape(-1)]
            return apply(table_op("table", simplify.values[root].items, results), root)
    return None


def _constant(simplify: Simplifier, node: Node) -> Node | None:
    """An s-op with one possible value is that value."""
    items = simplify.values[node].items if isinstance(node, Map | Aggregate | Total | Width | Keep) else None
    return Const(items[0]) if items and len(items) == 1 else None


def _is_exact_mean(values: Inference, node: Node) -> bool:
    if not isinstance(node, Aggregate) or not Values([node.default]).numeric:
        return False
    return values[node.values].whole and values[node.values].size * values.max_len < 2**50


def _same(values: Inference, left: Node, right: Node) -> bool:
    if left is right or not (values[left].finite and values[right].finite):
        return left is right
    tables = [values.table(left), values.table(right)]
    if len({root for table in tables for root in table.roots}) > 1:
        return False
    return bool(np.all(combine(scalar.EQUAL, tables).items))


_RULES = (
    *(_unroll, _decided_ternary, _mean_times_count, _compare_means, _square, _total_as_count),
    *(_text_default, _one_key, _positional, _constant),
)
