"""From the output's scalar to the model's outputs."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from rasplang import limits
from rasplang.atoms import Atom
from rasplang.compiler.forms import Form, Workshop
from rasplang.compiler.lowering import Lowering
from rasplang.compiler.refusal import SMALLER, Imprecise
from rasplang.compiler.tables import Values, ranks
from rasplang.engine.column import Array
from rasplang.graph.nodes import Node
from rasplang.nets.base import Readout
from rasplang.protocol import TOLERANCE

_CONFIDENCE = 8.0  # the least distance between the two highest logits


class Output(NamedTuple):
    """Output j is `weights[j] @ (form, 1)`, and `at_bos[j]` at the BOS position."""

    readout: Readout
    form: Form
    weights: Array
    at_bos: Array
    error: float


def read_out(lower: Lowering, node: Node, on_empty: Atom | None) -> Output:
    """Numbers come out as themselves, and anything else as logits. BOS answers `on_empty`, for an automaton."""
    values, shop = lower.values[node], lower.shop
    with lower.building(node):
        if values.numeric and (float in values.kinds or bool not in values.kinds or values.high > 1 or values.low < 0):
            try:
                form = lower.value(node)
                error = check_readable(shop, form, values)
                readout = Readout("int" if values.whole else "float")
                return Output(readout, form, np.array([[1.0, 0.0]]), np.array([float(on_empty or 0)]), error)
            except Imprecise:
                if shop.dtype is not np.float64 or not values.finite or len(values.items) > limits.VOCABULARY:
                    raise
        items = sorted(values.items + [on_empty] * (on_empty is not None), key=lambda item: type(item) is bool)
        places = np.nan_to_num(ranks(values.items, items)[0], nan=-1), np.nan_to_num(ranks(items)[0], nan=-1)
        if not values.numeric:
            places = lower.codes(values.items), lower.codes(items)
        classes = dict(sorted(dict(zip(places[1].tolist(), items)).items()))
        levels = np.array(list(classes))
        centre = (levels[0] + levels[-1]) // 2
        form, levels = lower.feature(node, places[0]) - centre, levels - centre
        # The nearest level has the highest 2 * x * level - level^2.
        reach = float(np.abs(levels).max())
        rounding = (len(form.terms) + 3) * shop.roundoff * (2 * reach * form.size + reach**2)
        if not form.noise + rounding < 0.45:
            raise Imprecise(f"rounding errors could confuse two of its {len(levels):,} values", SMALLER)
        at_bos = np.array([on_empty is not None and item == on_empty for item in classes.values()]) * _CONFIDENCE
        weights = np.column_stack([2 * levels, -(levels**2)]) * _CONFIDENCE
        return Output(Readout("classes", list(classes.values())), form, weights, at_bos, 0.0)


def check_readable(shop: Workshop, form: Form, values: Values) -> float:
    """How far the form can be from the s-op's value after decoding."""
    error = shop.error(form)
    discrete = values.whole or not values.numeric
    if not error < (0.45 if discrete else 0.4 * TOLERANCE * max(1, values.low, -values.high)):
        raise Imprecise(f"rounding errors could move its value by {error:.2g}", f"{SMALLER}, or scale its numbers down")
    return 0.0 if discrete else error
