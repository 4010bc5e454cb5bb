"""Attention scores from penalties. BOS scores 0, and scores are scaled until unselected keys get weight 0."""

from __future__ import annotations

import math

from rasplang.compiler.forms import BOS, ONE, Form, Pattern, Workshop, add, constant, power_above
from rasplang.compiler.penalties import Terms
from rasplang.compiler.refusal import SMALLER, Imprecise
from rasplang.graph.nodes import Node

_UNDERFLOW = 110.0  # exp(-110) is 0 in float32, and far below rounding in float64


def evenly(shop: Workshop, penalty: Terms, with_bos: bool, length: int, selector: Node) -> Pattern:
    """Equal weight on the selected keys. BOS counts as one of them, or else takes the weight of an empty row."""
    terms = _scores(penalty, 1.0, 0.0 if with_bos else 0.5)
    noises, rounding = _noise(shop, terms)
    scale = _scale(1 - sum(noises) - rounding if with_bos else 0.5 - sum(noises) - rounding)
    uneven = scale * (sum(noises if with_bos else noises[:-1]) + rounding)  # the last term is the same for every key
    spread = 3 * shop.roundoff if not uneven else math.expm1(min(2 * uneven, 1)) + (length + 8) * shop.roundoff
    return _pattern(terms, scale, spread, selector)


def highest(shop: Workshop, penalty: Terms, priority: Form, selector: Node) -> Pattern:
    """All the weight on the selected key with the highest priority. Priorities are whole, from 0, and distinct."""
    span = float(power_above(4 * (priority.high + 1)))
    terms = _scores([*penalty, (constant(-1 / span), priority)], span, span / 2)
    noises, rounding = _noise(shop, terms)
    return _pattern(terms, _scale(1 - 2 * (sum(noises) + rounding)), 0.0, selector)


def nearest(shop: Workshop, equality: Terms, selector: Node) -> Pattern:
    """All the weight on the key whose code is nearest the query's, for a query that is sure to have one match.

    The query's error only shifts the peak of the parabola, so it is not multiplied by the size of the key.
    """
    (query, key), (_, square) = equality
    terms = _scores(equality, 1.0, 2.0)
    noise = shop.error(query) + 2 * (shop.error(key) * query.reach + shop.error(square) + _noise(shop, terms)[1])
    return _pattern(terms, _scale(1 - noise), 0.0, selector)


def _scores(penalty: Terms, weight: float, offset: float) -> Terms:
    """offset - weight * penalty. Terms on the key alone become one, and so do those on the query alone, last."""
    paired, on_key, on_query = [], [], [constant(offset)]
    for query, key in penalty:
        if key.terms.keys() <= {ONE}:
            on_query.append(query * (-weight * key.terms.get(ONE, 0.0)))
        elif query.terms.keys() <= {ONE}:
            on_key.append(key * (-weight * query.terms.get(ONE, 0.0)))
        else:
            paired.append((query * -weight, key))
    on_query.append(Form({BOS: -1.0}, 0, 0))  # so that BOS attends to itself alone
    return [*paired, *[(constant(1), add(on_key))] * bool(on_key), (add(on_query), constant(1))]


def _noise(shop: Workshop, terms: Terms) -> tuple[list[float], float]:
    """Each term's error, and the rounding of their sum."""
    errors = [(shop.error(query), shop.error(key)) for query, key in terms]
    noises = [a * (key.reach + b) + b * query.reach for (query, key), (a, b) in zip(terms, errors)]
    size = sum(query.reach * key.reach for query, key in terms) + sum(noises)
    exact = not any(noises) and shop.exact(size, min(query.grain * key.grain for query, key in terms))
    return noises, 0.0 if exact else (len(terms) + 1) * shop.roundoff * size


def _scale(margin: float) -> float:
    if not margin >= 0.125:
        raise Imprecise("rounding errors could change which keys its selector picks", SMALLER)
    return float(power_above(_UNDERFLOW / margin))


def _pattern(terms: Terms, scale: float, spread: float, selector: Node) -> Pattern:
    return Pattern(tuple((query * scale, key) for query, key in terms), spread, selector)
