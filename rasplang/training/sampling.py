"""Inputs that tell a right model from a wrong one."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from rasplang.automata.base import Reader
from rasplang.automata.sampling import draw_strings
from rasplang.inputs import Inputs
from rasplang.protocol import Model


def telling_inputs(targets: Sequence[Model], inputs: Inputs, length: int, count: int) -> Any:
    """Random and hard inputs, as an array. An automaton adds what it accepts, which may be rare, and near misses."""
    arrays = [inputs.varied(length, count), *inputs.hard(length, count // 40 + 1)]
    for target in {id(target): target for target in targets}.values():
        if isinstance(target, Reader) and target.kind in ("dfa", "nfa", "counter", "grammar"):
            place = {column: at for at, column in enumerate(target.columns(inputs.vocab))}
            places = np.array([place.get(column, -1) for column in range(len(target.alphabet))], np.int64)
            accepted = places[draw_strings(target, length, count, True, inputs.random)]
            accepted = accepted[(accepted >= 0).all(1)]
            changed, rows = accepted.copy(), np.arange(len(accepted))
            changed[rows, inputs.random.integers(length, size=len(rows))] = inputs.varied(1, len(rows))[:, 0]
            arrays += [accepted, changed]
    return np.vstack(arrays)
