"""Counts, sums, means and copies over a selector, with a head for each of its parts."""

from __future__ import annotations

from collections.abc import Callable
from functools import reduce
from typing import TYPE_CHECKING, Any

import numpy as np

from rasplang import limits
from rasplang.atoms import identity
from rasplang.compiler import patterns
from rasplang.compiler.forms import BOS, DOUBLE, Form, Pattern, Read, add, constant
from rasplang.compiler.penalties import equality, fits_one_head, penalty
from rasplang.compiler.refusal import SMALLER, Imprecise, Refusal
from rasplang.compiler.stairs import Probe, switch, tabulate
from rasplang.compiler.tables import ranks, table_op
from rasplang.engine.column import Array
from rasplang.graph import scalar
from rasplang.graph.nodes import EVERYTHING, INDICES, LENGTH, Aggregate, Best, Const, Node, Total, Width, apply
from rasplang.graph.normal import SAME, Union, as_selector

if TYPE_CHECKING:
    from rasplang.compiler.lowering import Lowering


class Heads:
    """A **part** is what one head attends to: a conjunction, or several that fit one head. Parts are disjoint."""

    def __init__(self, lower: Lowering, causal: bool) -> None:
        self.lower, self.causal = lower, causal
        self.values, self.shop = lower.values, lower.shop

    def build(self, node: Node) -> Form:
        """The number or code of an s-op that reads through a selector."""
        assert isinstance(node, Aggregate | Total | Width)
        parts, values = self._parts(node.selector), self.values[node]
        if isinstance(node, Width):
            return self._count(node.selector)
        inner = self.lower.encoded(node.values, values.numeric)
        if isinstance(node, Total):
            return self._sum(node.selector, inner, self._rounding(node.values) * self.values.max_len)
        default = node.default if values.numeric else self.lower.codes([node.default])[0]
        default = 0.0 if self.values.facts.never_empty(node.selector) else float(default)
        if self.values.picks(node):
            return self._copy(node.selector, inner, default)
        rounding = self._rounding(node.values) + DOUBLE * inner.reach
        if len(parts) == 1:
            mean = self._read(self._pattern(node.selector, parts[0], False), inner - default, one=False) + default
            return mean.within(mean.low, mean.high, rounding)
        counts = np.arange(self.values.facts.most_keys(node.selector) + 1.0)
        rows = np.column_stack([np.append(0, 1 / counts[1:]), default * (counts == 0)])
        basis = [self._sum(node.selector, inner, 0.0), constant(1)]
        low, high = min(inner.low, default), max(inner.high, default)
        mean = switch(self.shop, Probe(self._count(node.selector), counts), rows, basis, low, high)
        return mean.within(low, high, rounding + 4 * DOUBLE * inner.reach * len(counts))

    def count_probe(self, node: Node) -> Probe | None:
        """For a count that one head gives: 1 / (count + 1), the weight on BOS."""
        selector = EVERYTHING if node is LENGTH else node.selector if isinstance(node, Width) else None
        if selector is None or len(parts := self._parts(selector)) != 1:
            return None
        return self._inverse(selector, parts[0], self.values[node].numbers)

    def picked(self, node: Aggregate, wanted: Array, feature: Callable[[Array], Form]) -> Form:
        """A feature of a picked value, as the pick of the feature."""
        items, default = self.values[node].items, 0.0
        if not self.values.facts.never_empty(node.selector):
            default = float(np.nan_to_num(wanted[list(map(identity, items)).index(identity(node.default))]))
        return self._copy(node.selector, feature(wanted[: len(self.values[node.values].items)]), default)

    def shortcut(self, node: Node, wanted: Array) -> Form | None:
        """Features of counts and sums that are linear tests on what the head reads."""
        if not isinstance(node, Width | Total) or len(parts := self._parts(node.selector)) != 1:
            return None
        known = ~np.isnan(wanted)
        order = self.values[node].numbers[known].argsort()
        sums, wanted = self.values[node].numbers[known][order], wanted[known][order]
        steps = np.diff(wanted).nonzero()[0]
        if isinstance(node, Width):
            if steps.tolist() != [0] or sums[0] != 0:
                return None
            found = self._read(self._pattern(node.selector, parts[0], False), constant(1), one=False)
            return found * float(wanted[1] - wanted[0]) + float(wanted[0])
        if len(steps) > 4 or not self.values[node].whole:
            return None
        # With b = 1 / (c + 1) and a = s / (c + 1), s > t exactly where a - t * b > 0.
        share = self._read(self._pattern(node.selector, parts[0], True), self.lower.value(node.values), one=False)
        inverse, forms = self._inverse(node.selector, parts[0], np.zeros(1)).form, [constant(wanted[0])]
        for at in steps.tolist():
            test = share - inverse * float(sums[at] + sums[at + 1]) * 0.5
            gap = 0.5 / (self.values.max_len + 1)
            probe = Probe(test, np.array([min(test.low, -1), -gap, gap, max(test.high, 1)]), dense=True)
            forms.append(tabulate(self.shop, probe, np.repeat([0, wanted[at + 1] - wanted[at]], 2)))
        return add(forms)

    def _rounding(self, node: Node) -> float:
        """How far the program's own sum can be off, for each value that it adds."""
        values = self.values[node]
        return 0.0 if values.whole or not values.numeric else DOUBLE * values.size * self.values.max_len

    def _copy(self, selector: Node, form: Form, default: float) -> Form:
        """At most one part selects a key, and the others read BOS, which holds 0."""
        reads = [
            self._read(self._pattern(selector, part, False), form - default, True) for part in self._parts(selector)
        ]
        return (add(reads) + default).within(min(form.low, default), max(form.high, default))

    def _count(self, selector: Node) -> Form:
        forms = []
        for part in self._parts(selector):
            counts = np.arange(self.values.facts.most_in(part) + 1.0)
            if len(counts) <= 2:
                forms.append(self._read(self._pattern(selector, part, False), constant(1), one=True))
            else:
                forms.append(tabulate(self.shop, self._inverse(selector, part, counts), counts))
        return add(forms).within(0, self.values.max_len)

    def _sum(self, selector: Node, form: Form, rounding: float) -> Form:
        """With BOS among c keys, the head reads s / (c + 1), which is then multiplied by c + 1."""
        forms = []
        for part in self._parts(selector):
            most = self.values.facts.most_in(part)
            if most <= 1:
                forms.append(self._read(self._pattern(selector, part, False), form, one=True))
            else:
                share, counts = self._read(self._pattern(selector, part, True), form, one=False), np.arange(most + 1.0)
                probe = self._inverse(selector, part, counts)
                forms.append(
                    switch(self.shop, probe, counts[:, None] + 1, [share], most * share.low, most * share.high)
                )
        total = add(forms)
        return total.within(total.low, total.high, rounding)

    def _inverse(self, selector: Node, part: Union, counts: Array) -> Probe:
        def build() -> Form:
            with self.lower.building(self.shop.node or selector, "1 / (count + 1)"):
                return self.shop.direction(Read(pattern, Form({BOS: 1.0}, 0, 0)), 0.0, 1.0, pattern.spread)

        pattern = self._pattern(selector, part, True)
        return Probe(self.lower.once((_key(part), "inverse"), build), 1 / (counts + 1), relative=pattern.spread)

    def _read(self, pattern: Pattern, form: Form, one: bool) -> Form:
        """With `one`, a row has a single key, whose weight is exactly 1."""
        error, low, high = self.shop.error(form), min(form.low, 0.0), max(form.high, 0.0)
        if not form.terms:
            return form
        if not one:
            if pattern.spread > 0.1:
                raise Imprecise("rounding errors would weigh its keys unevenly", SMALLER)
            error += (form.reach + error) * (pattern.spread + (self.values.max_len + 2) * self.shop.roundoff)
        key = (id(pattern), frozenset(form.terms.items()), one)
        grain = 0.0 if error else form.grain
        return self.lower.once(key, lambda: self.shop.direction(Read(pattern, form), low, high, error, grain))

    def _parts(self, selector: Node) -> list[Union]:
        union = self.values.facts.conjunctions(selector)
        if union is None:
            reason = f"its selector has more than {limits.CONJUNCTIONS} separate cases"
            raise Refusal(reason, "split it into selectors with fewer `or`s, and add up their counts or totals")
        return [union] if len(union) > 1 and fits_one_head(self.values, union) else [[terms] for terms in union]

    def _pattern(self, selector: Node, part: Union, with_bos: bool) -> Pattern:
        def build() -> Pattern:
            ((key, query), outcomes), *others = part[0].items() or [((None, None), 0)]
            if not with_bos and len(part) == 1 and not others and key is not None and query is not None:
                if isinstance(query, Best) and outcomes == SAME:
                    return self._best(selector, query)
                if self.values.facts.always_found(part[0]) and self.values.facts.most_in(part) <= 1:
                    return patterns.nearest(self.shop, equality(self.lower, key, query, whole_square=False), selector)
            return patterns.evenly(self.shop, self._penalty(part), with_bos, self.values.max_len, selector)

        return self.lower.once((_key(part), with_bos), build)

    def _penalty(self, part: Union) -> Any:
        """Beside other terms, a narrowed selector is a comparison with the position that it chooses."""
        plain = [
            {(key, Aggregate(x, INDICES, -1) if isinstance(x, Best) else x): bits for (key, x), bits in terms.items()}
            for terms in part
        ]
        return penalty(self.lower, plain, self.causal)

    def _best(self, selector: Node, best: Best) -> Pattern:
        parts, priority = self._parts(best.selector), self._priority(best.score)
        if len(parts) == 1:
            return patterns.highest(self.shop, self._penalty(parts[0]), self.lower.value(priority), selector)
        # Each conjunction finds its own highest priority; the key with the highest of those is the best.
        tops: list[Node] = [Aggregate(Best(as_selector(x), best.score), priority, -1) for part in parts for x in part]
        top = reduce(lambda a, b: apply(scalar.CHOOSE, a, apply(scalar.GREATER, a, b), b), tops)
        return patterns.evenly(
            self.shop, self._penalty([{(priority, top): SAME}]), False, self.values.max_len, selector
        )

    def _priority(self, score: Node) -> Node:
        """Whole numbers from 0 that order the keys by score, and then the earlier above the later."""
        length = self.values.max_len
        earliness = apply(scalar.SUBTRACT, length - 1, INDICES)
        if score is INDICES or isinstance(score, Const):
            return INDICES if score is INDICES else earliness
        items = self.lower.items(score)
        places = [length * int(place) for place in np.nan_to_num(ranks(items)[0])]
        op = self.lower.once((score, "rank"), lambda: table_op("rank", items, places))
        return apply(scalar.ADD, apply(op, score), earliness)


def _key(part: Union) -> Any:
    return tuple(frozenset(terms.items()) for terms in part)
