"""A selector's terms as tables of bools [query, key] over finite sets."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from rasplang import limits
from rasplang.compiler.refusal import SMALLER, Refusal
from rasplang.compiler.tables import Table, ranks
from rasplang.engine.column import Array
from rasplang.graph.nodes import INDICES, Best, Node
from rasplang.graph.normal import ABOVE, BELOW, SAME, TRUE, Conjunction, Subject, Union

if TYPE_CHECKING:
    from rasplang.compiler.inference import Inference


def relation(values: Inference, conjunction: Conjunction, keys: Node, queries: Node) -> Array:
    """Which items of `keys` each item of `queries` selects. Each term's sides are those s-ops, or anchored on them."""
    shape = len(values[queries].items), len(values[keys].items)
    if shape[0] * shape[1] > limits.SELECTOR_CELLS:
        reason = f"its selector compares {shape[1]:,} values with {shape[0]:,}"
        raise Refusal(f"{reason}, and the limit is {limits.SELECTOR_CELLS:,} pairs", f"{SMALLER}, or round one side")
    allowed = np.ones(shape, bool)
    for (key, query), outcomes in conjunction.items():
        if key is not None and query is not None:
            tables = over(values, key, keys), over(values, query, queries)
            left, right = (table.take(places) for table, places in zip(tables, ranks(*(x.items for x in tables))))
            allowed &= _compared(left, right[:, None], outcomes)
        elif key is not None:
            allowed &= _passes(over(values, key, keys), outcomes)
        elif query is not None:
            allowed &= _passes(over(values, query, queries), outcomes)[..., None]
    return allowed


def over(values: Inference, node: Node, side: Node) -> Table:
    return Table.identity(node, values[node].items) if node is side else values.table(node)


def index_relation(values: Inference, conjunction: Conjunction) -> Array:
    """The pairs of positions that the terms on the index alone allow."""
    terms = {subject: outcomes for subject, outcomes in conjunction.items() if on_index(values, subject)}
    return relation(values, terms, INDICES, INDICES)


def on_index(values: Inference, subject: Subject) -> bool:
    sides = [side for side in subject if side is not None]
    if any(isinstance(side, Best) or not values[side].finite or has_nan(values, side) for side in sides):
        return False
    return all(set(values.table(side).roots) <= {INDICES} for side in sides)


def holds_on_diagonal(values: Inference, conjunction: Conjunction) -> bool:
    """Whether every position selects itself."""
    for (key, query), outcomes in conjunction.items():
        reflexive = key is not None and key is query and outcomes & SAME and not has_nan(values, key)
        if not reflexive and not on_index(values, (key, query)):
            return False
    return bool(index_relation(values, conjunction).diagonal().all())


def has_nan(values: Inference, node: Node) -> bool:
    return not values[node].numeric and any(item != item for item in values[node].items)


def lexicographic(union: Union) -> str | None:
    """For terms that each compare an s-op with itself: whether they order all positions, "strict" or with "itself"."""
    for subject in {subject for terms in union for subject in terms}:
        below, same, above = (_given(union, subject, outcome) for outcome in (BELOW, SAME, ABOVE))
        if (below, above) in (([{}], []), ([], [{}])):
            if subject[0] is INDICES:
                return "strict" if not same else "itself" if same == [{}] else None
            return lexicographic(same)
    return None


def _given(union: Union, subject: Subject, outcome: int) -> Union:
    kept = [terms for terms in union if terms.get(subject, outcome) & outcome]
    return [{other: bits for other, bits in terms.items() if other != subject} for terms in kept]


def _compared(keys: Array, queries: Array, outcomes: int) -> Array:
    tests = ((BELOW, np.less), (SAME, np.equal), (ABOVE, np.greater))
    return np.logical_or.reduce([test(keys, queries) for outcome, test in tests if outcomes & outcome])


def _passes(table: Table, outcomes: int) -> Array:
    return table.take(np.array([bool(item) for item in table.items])) == (outcomes == TRUE)
