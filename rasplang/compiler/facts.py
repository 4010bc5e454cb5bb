"""What can be proved about s-ops and selectors beyond their values. A fact that is not found only costs size."""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import wraps
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np

from rasplang.compiler.keep import Keep
from rasplang.compiler.relations import holds_on_diagonal, index_relation, lexicographic
from rasplang.compiler.tables import ranks
from rasplang.graph import nodes, scalar
from rasplang.graph.nodes import INDICES, LENGTH, Aggregate, Best, Both, Const, Map, Node, Select, Width
from rasplang.graph.normal import ABOVE, SAME, TRUE, Conjunction, Union, normal_form

if TYPE_CHECKING:
    from rasplang.compiler.inference import Inference

T = TypeVar("T")


def _remembered(method: Callable[[Facts, Node], T]) -> Callable[[Facts, Node], T]:
    @wraps(method)
    def lookup(self: Facts, node: Node) -> T:
        if (method, node) not in self.known:
            self.known[method, node] = method(self, node)
        return self.known[method, node]

    return lookup


class Facts:
    def __init__(self, values: Inference) -> None:
        self.values = values
        self.known: dict[Any, Any] = {}

    @_remembered
    def positional(self, node: Node) -> bool:
        """It depends on the index and the length alone."""
        return node is not nodes.INPUT and not isinstance(node, Keep) and all(map(self.positional, node.children))

    @_remembered
    def uniform(self, node: Node) -> bool:
        """It is the same at every position of an input. For a selector: every row is the same."""
        if node in (nodes.INPUT, INDICES) or isinstance(node, Keep):
            return False
        if isinstance(node, Select):
            return self.uniform(node.query)
        return self.uniform(node.selector) if hasattr(node, "selector") else all(map(self.uniform, node.children))

    @_remembered
    def conjunctions(self, selector: Node) -> Union | None:
        """The normal form, without the conjunctions that no pair of positions can satisfy."""
        union = normal_form(selector)
        return union and [terms for terms in union if index_relation(self.values, terms).any()]

    @_remembered
    def most_keys(self, selector: Node) -> int:
        """A bound on how many keys a row selects."""
        union = self.conjunctions(selector)
        most = self.values.max_len
        if isinstance(selector, Both):
            most = min(map(self.most_keys, selector.children))
        if union is None:
            return most
        return min(most, self.most_in(union))

    def most_in(self, union: Union) -> int:
        allowed = [index_relation(self.values, terms) for terms in union]
        each = [1 if self._one_key(terms) else int(table.sum(1).max()) for terms, table in zip(union, allowed)]
        return min(sum(each), int(np.logical_or.reduce(allowed).sum(1).max())) if union else 0

    @_remembered
    def never_empty(self, selector: Node) -> bool:
        if isinstance(selector, Best):
            return self.never_empty(selector.selector)
        union = self.conjunctions(selector) or []
        return any(holds_on_diagonal(self.values, terms) or self.always_found(terms) for terms in union)

    def always_found(self, conjunction: Conjunction) -> bool:
        """The conjunction is one equality, and some key is sure to match each query."""
        if list(conjunction.values()) != [SAME]:
            return False
        ((key, query),) = conjunction
        if key is None or query is None or isinstance(query, Best):
            return False
        if query is INDICES and self._ordering(key, {}) == "strict":
            return True
        if not (self.values[key].finite and self.values[query].finite) or self.values.anchor(key) is not INDICES:
            return False
        keys, queries = self.values.table(key), self.values.joint(query)
        if not set(queries.roots) <= {INDICES, LENGTH}:
            return False
        first_at = {keys.items[code]: at for at, code in reversed(list(enumerate(keys.codes))) if code >= 0}
        needed = queries.take(np.array([first_at.get(item, math.inf) for item in queries.items]))
        sure = np.indices(needed.shape)[queries.roots.index(LENGTH if LENGTH in queries.roots else INDICES)]
        return not (needed > sure).any()

    @_remembered
    def looks_ahead(self, selector: Node) -> bool:
        """False only if no row ever selects a later position."""
        union = self.conjunctions(selector)
        return union is None or not all(map(self._stays_behind, union))

    def _stays_behind(self, conjunction: Conjunction) -> bool:
        for (key, query), outcomes in conjunction.items():
            if key is INDICES and query is not None and not outcomes & ABOVE:
                if isinstance(query, Best) and outcomes == SAME and not self.looks_ahead(query.selector):
                    return True
                if not isinstance(query, Best) and self._lead(query) <= (0 if outcomes & SAME else 1):
                    return True
        return not np.triu(index_relation(self.values, conjunction), 1).any()

    @_remembered
    def _lead(self, node: Node) -> float:
        """A bound on how far an s-op's value can be above its own index."""
        values = self.values
        if not values[node].numeric:
            return math.inf
        if values.anchor(node) is INDICES:
            return float(np.nanmax(values.table(node).take(values[node].numbers) - np.arange(values.max_len)))
        bounds = [values[node].high]
        match node:
            case Map(scalar.ADD, (left, right)):
                bounds += [self._lead(left) + values[right].high, self._lead(right) + values[left].high]
            case Map(scalar.SUBTRACT, (left, right)):
                bounds.append(self._lead(left) - values[right].low)
            case Map(scalar.CHOOSE, (then, _, otherwise)):
                bounds.append(max(self._lead(then), self._lead(otherwise)))
            case Aggregate(selector, inner, default) if not self.looks_ahead(selector):
                bounds.append(max(self._lead(inner), self._lead(Const(default))))
            case Width(selector) if not self.looks_ahead(selector):
                union = self.conjunctions(selector) or []
                bounds.append(any(np.triu(index_relation(values, terms)).any() for terms in union))
        return min(bounds) if values[node].whole else bounds[0]

    def _one_key(self, conjunction: Conjunction) -> bool:
        for (key, query), outcomes in conjunction.items():
            if key is not None and query is not None and outcomes == SAME and self._distinct(key, conjunction):
                return True
            if query is None and outcomes == TRUE and isinstance(key, Map) and key.op is scalar.EQUAL:
                for one, other in (key.operands, key.operands[::-1]):
                    if self.uniform(other) and self._distinct(one, conjunction):
                        return True
        return False

    def _distinct(self, node: Node, among: Conjunction) -> bool:
        """No two of the keys that one row of `among` selects have the same value."""
        while node is not INDICES and self.values[node].finite:
            table, anchor = self.values.table(node), self.values.anchor(node)
            if anchor is not node:
                places = table.take(ranks(table.items)[0])[table.codes >= 0]
                if len(np.unique(places)) < len(places):
                    return False
                node = anchor
            elif isinstance(node, Map) and node.op in (scalar.ADD, scalar.SUBTRACT) and self.values[node].whole:
                varying = [operand for operand in node.operands if not self.uniform(operand)]
                if len(varying) != 1:
                    return False
                node = varying[0]
            else:
                return self._ordering(node, among) is not None
        return node is INDICES

    def _ordering(self, node: Node, among: Conjunction) -> str | None:
        """Whether `node` counts the keys before each one in a total order, "strict" or with the key "itself".

        It may count only within a group, if `among` selects from one group.
        """
        union = self.conjunctions(node.selector) if isinstance(node, Width) else None
        if not union:
            return None
        shared = {
            subject: outcomes
            for subject, outcomes in union[0].items()
            if all(terms.get(subject) == outcomes for terms in union) and _confines(among, subject, outcomes)
        }
        order = [{subject: bits for subject, bits in terms.items() if subject not in shared} for terms in union]
        compared = [subject for terms in order for subject in terms] + [x for x in shared if x[1] is not None]
        for key, query in compared:
            if key is not query or key is None or not (self.values[key].numeric or self.values[key].kinds == {str}):
                return None
        return lexicographic(order)


def _confines(among: Conjunction, subject: tuple[Node | None, Node | None], outcomes: int) -> bool:
    """Whether any two keys that a row of `among` selects would select each other by this term."""
    key, query = subject
    if query is None:
        return among.get(subject) == outcomes
    equated = [other for (other, asked), bits in among.items() if bits == SAME and asked is not None]
    return key is not None and key is query and outcomes == SAME and key in equated
