"""Whether a model's hidden states are an automaton's states, up to a linear map."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from rasplang.atoms import Tokens
from rasplang.automata.base import Automaton
from rasplang.protocol import Model

_CELLS = 4_000_000
_RIDGE = 1e-6


@dataclass(frozen=True)
class StateProbe:
    """A linear map is fitted on half of the strings and scored on the `tested` others.

    `r2` is the share of the state vectors' variance that it explains. For a DFA, `accuracy` is how often it names the
    right state, each state counting alike. The controls are the same for an untrained net of the same shape.
    """

    model: str
    automaton: str
    tested: int
    r2: float
    accuracy: float | None
    control_r2: float | None
    control_accuracy: float | None


def probe(name: str, model: Model, label: str, automaton: Automaton, inputs: Sequence[Tokens], seed: int) -> Any:
    """None if there are too few different strings to tell."""
    width = max(len(automaton.states), getattr(model, "width", 0))
    inputs = inputs[:: 1 + sum(map(len, inputs)) * width // _CELLS]
    first_seen: dict[Any, int] = {}
    prefixes = (tuple(tokens[:end]) for tokens in inputs for end in range(len(tokens) + 1))
    for at, prefix in enumerate(prefixes):
        if prefix or model.whole:
            first_seen.setdefault(prefix, at)
    rows = np.random.default_rng(seed).permutation(list(first_seen.values()))
    if len(rows) < 8:
        return None

    def vectors(source: Any) -> Any:
        return np.nan_to_num(np.concatenate(source.trajectories(inputs))[rows].astype(np.float64)).clip(-1e100, 1e100)

    states, discrete = vectors(automaton), automaton.kind == "dfa"
    control = _fit(vectors(model.untrained(seed)), states, discrete) if hasattr(model, "untrained") else (None, None)
    return StateProbe(name, label, len(rows) - len(rows) // 2, *_fit(vectors(model), states, discrete), *control)


def _fit(hidden: Any, states: Any, discrete: bool) -> tuple[float, float | None]:
    half = len(hidden) // 2
    hidden = (hidden - hidden[:half].mean(0)) / (hidden[:half].std(0) + 1e-6)
    centre = states[:half].mean(0)
    gram = hidden[:half].T @ hidden[:half] + _RIDGE * half * np.eye(hidden.shape[1])
    predicted = hidden[half:] @ np.linalg.solve(gram, hidden[:half].T @ (states[:half] - centre)) + centre
    wanted = states[half:]
    r2 = 1 - float(((predicted - wanted) ** 2).sum() / max(((wanted - wanted.mean(0)) ** 2).sum(), 1e-12))
    if not discrete:
        return r2, None
    true, named = wanted.argmax(1), predicted.argmax(1)
    return r2, float(np.mean([(named[true == state] == state).mean() for state in np.unique(true)]))
