"""A selector as a penalty: a sum of query features times key features, 0 if selected and otherwise at least 1."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from rasplang import limits
from rasplang.compiler.forms import Form, add, constant
from rasplang.compiler.inference import Inference
from rasplang.compiler.refusal import SMALLER, Refusal
from rasplang.compiler.relations import has_nan, on_index, relation
from rasplang.compiler.tables import ranks
from rasplang.engine.column import Array
from rasplang.graph.nodes import INDICES, Best, Node
from rasplang.graph.normal import SAME, TRUE, Conjunction, Union

if TYPE_CHECKING:
    from rasplang.compiler.lowering import Lowering

Terms = list[tuple[Form, Form]]
"""Pairs of a query feature and a key feature."""

_JOINT_VALUES = 64


def fits_one_head(values: Inference, union: Union) -> bool:
    """Whether several conjunctions are one table, between one key and one query, that is no wider than they are."""
    subjects = [(subject, outcomes) for terms in union for subject, outcomes in terms.items()]
    sides = _sides(union)
    if any(isinstance(x, Best) or not values[x].finite or has_nan(values, x) for side in sides for x in side):
        return False
    if any(len({values.anchor(node) for node in side}) != 1 for side in sides):
        return False
    sizes = [len(values[_common(values, side)].items) for side in sides]
    wide_anyway = any(None not in subject and outcomes != SAME for subject, outcomes in subjects)
    return (wide_anyway or min(sizes) <= _JOINT_VALUES) and sizes[0] * sizes[1] <= limits.SELECTOR_CELLS


def penalty(lower: Lowering, union: Union, causal: bool) -> Terms:
    """For one conjunction, or several that fit one head. Under a `causal` mask, later keys need no penalty."""
    values = lower.values
    if len(union) > 1:
        return _tabled(lower, union, causal)
    terms: Terms = []
    groups: dict[tuple[Node, Node], Conjunction] = {}
    for (key, query), outcomes in union[0].items():
        if key is not None and query is not None:
            for side in (key, query):
                if lower.items(side) and has_nan(values, side):
                    raise Refusal("its selector compares NaN, which has no place in an order", "keep NaN out of it")
            groups.setdefault((values.anchor(key), values.anchor(query)), {})[key, query] = outcomes
        else:
            test = key or query or INDICES
            fails = lower.feature(test, np.array([bool(item) != (outcomes == TRUE) for item in lower.items(test)]))
            terms.append((constant(1), fails) if query is None else (fails, constant(1)))
    for group in groups.values():
        if set(group.values()) == {SAME}:
            for key, query in group:
                terms += equality(lower, key, query, whole_square=True)  # type: ignore[arg-type]
        else:
            terms += _tabled(lower, [group], causal)
    return terms


def masked_away(values: Inference, union: Union) -> bool:
    """Whether a causal mask would do the work of some terms."""
    for conjunction in union:
        terms = {x: bits for x, bits in conjunction.items() if None not in x and on_index(values, x)}
        if terms and not np.tril(~relation(values, terms, INDICES, INDICES)).any():
            return True
    return False


def equality(lower: Lowering, key: Node, query: Node, whole_square: bool) -> Terms:
    """(k - q)^2 = k^2 - 2kq + q^2, on whole codes. The last term matters only to tell a match from a near miss."""
    sets = [lower.values[key], lower.values[query]]
    if all(x.whole and x.numeric for x in sets) and max(x.high for x in sets) - min(x.low for x in sets) <= 4 * max(
        len(x.items) for x in sets
    ):
        keys, queries = (x.numbers for x in sets)
    else:  # number the values that both sides have, and put the others at the two ends
        keys, queries = ranks(*(x.items for x in sets))
        shared = np.intersect1d(keys, queries)
        keys = np.where(np.isin(keys, shared), shared.searchsorted(keys), -1)
        queries = np.where(np.isin(queries, shared), shared.searchsorted(queries), len(shared))
    centre = (min(keys.min(), queries.min()) + max(keys.max(), queries.max()) + 1) // 2
    keys, queries = keys - centre, queries - centre
    terms = [(lower.feature(query, queries, "code") * -2.0, lower.feature(key, keys, "code"))]
    terms.append((constant(1), lower.feature(key, keys**2, "code squared")))
    return [*terms, (lower.feature(query, queries**2, "code squared"), constant(1))] if whole_square else terms


def _sides(union: Union) -> list[list[Node]]:
    """The s-ops on the key side, and those on the query side."""
    return [[x for terms in union for subject in terms if (x := subject[side]) is not None] for side in (0, 1)]


def _common(values: Inference, side: Sequence[Node]) -> Node:
    """The s-op of which everything on one side is a function."""
    return side[0] if len(set(side)) == 1 and values.anchor(side[0]) is not INDICES else values.anchor(side[0])


def _tabled(lower: Lowering, union: Union, causal: bool) -> Terms:
    """One term for each distinct row of the table, or each distinct column: "the query is one of these" times "such a
    query refuses this key"."""
    values = lower.values
    keys, queries = (_common(values, side) for side in _sides(union))
    blocked = ~np.logical_or.reduce([relation(values, terms, keys, queries) for terms in union])
    if causal and keys is queries is INDICES and not np.tril(blocked).any():
        return []
    by_rows, by_columns = _rectangles(blocked), _rectangles(blocked.T)[::-1]
    query_sets, key_sets = min(by_rows, by_columns, key=lambda sets: len(sets[0]))
    if len(key_sets) > limits.HEAD_WIDTH:
        reason = f"its selector needs a head {len(key_sets):,} wide, and the limit is {limits.HEAD_WIDTH:,}"
        raise Refusal(reason, f"{SMALLER}, round what it compares, or use best(sel, score) to pick one key")
    return list(zip(_memberships(lower, queries, query_sets), _memberships(lower, keys, key_sets)))


def _rectangles(blocked: Array) -> tuple[list[Array], list[Array]]:
    rows: dict[bytes, list[int]] = {}
    for at, packed in enumerate(np.packbits(blocked, axis=1)):
        if packed.any():
            rows.setdefault(packed.tobytes(), []).append(at)
    sets = [np.bincount(alike, minlength=len(blocked)) > 0 for alike in rows.values()]
    return sets, [blocked[alike[0]] for alike in rows.values()]


def _memberships(lower: Lowering, node: Node, sets: list[Array]) -> list[Form]:
    """Whether the s-op's value is in each set. Runs of values are differences of steps, which all the sets share."""
    place = ranks(lower.items(node))[0]
    order = place.argsort()
    changes = [np.diff(members[order].astype(np.int8)) for members in sets]
    cuts = sorted({int(at) for change in changes for at in change.nonzero()[0]})
    if len(cuts) > len(sets) + 1:
        return [lower.feature(node, members, "in a set") for members in sets]
    steps = {at: lower.feature(node, place > place[order[at]], "step") for at in cuts}
    forms = [add(steps[at] * float(change[at]) for at in change.nonzero()[0].tolist()) for change in changes]
    return [(form + float(members[order[0]])).within(0, 1) for form, members in zip(forms, sets)]
