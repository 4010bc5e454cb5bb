"""Selectors as disjoint unions of conjunctions, the form that both the engine and the compiler work from."""

from __future__ import annotations

from functools import reduce

from rasplang import limits
from rasplang.errors import RaspError
from rasplang.graph import scalar
from rasplang.graph.nodes import (
    INDICES,
    Best,
    Both,
    Complement,
    Const,
    Either,
    Node,
    Select,
    SelectorNode,
    apply,
    in_order,
)

# A term allows a set of outcomes, written as bits.
BELOW, SAME, ABOVE = 1, 2, 4  # of the key, against the query
FALSE, TRUE = 1, 2  # of a test on one side alone
OUTCOMES = {
    scalar.LESS: BELOW,
    scalar.LESS_EQUAL: BELOW | SAME,
    scalar.EQUAL: SAME,
    scalar.NOT_EQUAL: BELOW | ABOVE,
    scalar.GREATER_EQUAL: SAME | ABOVE,
    scalar.GREATER: ABOVE,
}

Subject = tuple[Node | None, Node | None]
"""(key, query) compares two s-ops. (test, None) tests the key alone, and (None, test) the query alone.

A `Best` node may stand as a query, where it means the position that it chooses, or -1.
"""
Conjunction = dict[Subject, int]
Union = list[Conjunction]


class _TooLarge(Exception):
    pass


def normal_form(selector: Node) -> Union | None:
    """Disjoint conjunctions that together select what `selector` does; None if there would be too many."""
    forms: dict[Node, Union] = {}
    try:
        for node in logic_of(selector):
            match node:
                case Both(left, right):
                    forms[node] = _intersect(forms[left], forms[right])
                case Either(left, right):
                    forms[node] = _unite(forms[left], forms[right])
                case Complement(inner):
                    forms[node] = _complement(forms[inner])
                case _:
                    forms[node] = leaf_form(node)
    except _TooLarge:
        return None
    return forms[selector]


def logic_of(selector: Node) -> list[Node]:
    """The `and`, `or` and `not` nodes of a selector and the selectors that they combine, operands first."""
    return in_order([selector], lambda node: () if isinstance(node, Select | Best) else node.children)


def leaf_form(node: Node) -> Union:
    if not isinstance(node, Select):
        return [{(INDICES, node): SAME}]
    key, query, comparison = node.key, node.query, node.comparison
    if isinstance(key, Const) and isinstance(query, Const):
        try:
            return [{}] if comparison(key.value, query.value) else []
        except RaspError:
            pass  # the test below fails in the same way, once there is an input
    if isinstance(query, Const):
        return [{(apply(comparison, key, query), None): TRUE}]
    if isinstance(key, Const):
        return [{(None, apply(comparison, key, query)): TRUE}]
    return [{(key, query): OUTCOMES[comparison]}]


def sops_of(union: Union) -> list[Node]:
    return [node for conjunction in union for subject in conjunction for node in subject if node is not None]


def as_selector(conjunction: Conjunction) -> Node:
    """The selector that one conjunction stands for."""
    comparisons = {outcomes: comparison for comparison, outcomes in OUTCOMES.items()}
    terms: list[Node] = []
    for (key, query), outcomes in conjunction.items():
        if key is None or query is None:
            wanted = Const(outcomes == TRUE)
            terms.append(Select(key or wanted, query or wanted, scalar.EQUAL))
        elif isinstance(query, SelectorNode):
            terms.append(query if outcomes == SAME else Complement(query))
        else:
            terms.append(Select(key, query, comparisons[outcomes]))
    return reduce(Both, terms) if terms else Select(Const(1), Const(1), scalar.EQUAL)


def _everything(subject: Subject) -> int:
    return FALSE | TRUE if None in subject else BELOW | SAME | ABOVE


def _intersect(left: Union, right: Union) -> Union:
    union = []
    for first in left:
        for second in right:
            both = first | {subject: outcomes & first.get(subject, outcomes) for subject, outcomes in second.items()}
            if all(both.values()):
                union.append(both)
    return _merged(union)


def _complement(union: Union) -> Union:
    result: Union = [{}]
    for conjunction in union:
        result = _intersect(result, _ways_to_fail(conjunction))
    return result


def _ways_to_fail(conjunction: Conjunction) -> Union:
    """not (a and b) = not a, or a and not b."""
    ways: Union = []
    held: Conjunction = {}
    for subject, outcomes in _joined_tests(conjunction).items():
        ways.append(held | {subject: _everything(subject) & ~outcomes})
        held[subject] = outcomes
    return ways


def _unite(left: Union, right: Union) -> Union:
    if len(left) == len(right) == 1:
        for side in (0, 1):
            if all(terms and all(subject[1 - side] is None for subject in terms) for terms in (left[0], right[0])):
                return [{_on_side(apply(scalar.OR, _test(left[0]), _test(right[0])), side): TRUE}]
    for conjunction in left:
        right = _intersect(right, _ways_to_fail(conjunction))
    return _merged(left + right)


def _joined_tests(conjunction: Conjunction) -> Conjunction:
    """Several tests on one side as a single test, whose complement is one term and not many."""
    for side in (0, 1):
        tests = {subject: outcomes for subject, outcomes in conjunction.items() if subject[1 - side] is None}
        if len(tests) > 1:
            others = {subject: outcomes for subject, outcomes in conjunction.items() if subject not in tests}
            conjunction = {_on_side(_test(tests), side): TRUE} | others
    return conjunction


def _on_side(test: Node, side: int) -> Subject:
    return (None, test) if side else (test, None)


def _test(conjunction: Conjunction) -> Node:
    tests = [(key or query or INDICES, outcomes) for (key, query), outcomes in conjunction.items()]
    held = [test if outcomes == TRUE else apply(scalar.NOT, test) for test, outcomes in tests]
    return reduce(lambda first, second: apply(scalar.AND, first, second), held)


def _merged(union: Union) -> Union:
    """Join conjunctions that differ in one term alone: (a and x < y) or (a and x == y) = a and x <= y."""
    if len(union) > 4 * limits.CONJUNCTIONS:
        raise _TooLarge
    result: Union = []
    for conjunction in union:
        for other in result:
            if other.keys() == conjunction.keys():
                differing = [subject for subject in other if other[subject] != conjunction[subject]]
                if len(differing) == 1:
                    joined = other | {differing[0]: other[differing[0]] | conjunction[differing[0]]}
                    conjunction = {subject: bits for subject, bits in joined.items() if bits != _everything(subject)}
                    result.remove(other)
                    break
        result.append(conjunction)
    if len(result) > limits.CONJUNCTIONS:
        raise _TooLarge
    return result
