"""What can be read from hidden vectors. Each fit is made on the first half of the rows, and scored on the second."""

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


def state_probe(name: str, model: Model, label: str, automaton: Automaton, inputs: Sequence[Tokens], seed: int) -> Any:
    """None if there are too few different strings to tell."""
    width = max(len(automaton.states), getattr(model, "width", 0))
    inputs = inputs[:: 1 + sum(map(len, inputs)) * width // _CELLS]
    rows, _ = prefix_rows(inputs, False, np.random.default_rng(seed), _CELLS)
    if len(rows) < 8:
        return None
    states = state_vectors(automaton, inputs)[rows]

    def fit(source: Any) -> tuple[float, float | None]:
        r2, predicted = linear_fit(state_vectors(source, inputs)[rows], states)
        true, named = states[len(rows) // 2 :].argmax(1), predicted.argmax(1)
        shares = [(named[true == state] == state).mean() for state in np.unique(true)]
        return r2, float(np.mean(shares)) if automaton.kind == "dfa" else None

    control = fit(model.untrained(seed)) if hasattr(model, "untrained") else (None, None)
    return StateProbe(name, label, len(rows) - len(rows) // 2, *fit(model), *control)


def state_vectors(model: Any, inputs: Sequence[Tokens]) -> Any:
    """A row for each prefix of each input."""
    return np.nan_to_num(np.concatenate(model.trajectories(inputs)).astype(np.float64)).clip(-1e100, 1e100)


def prefix_rows(inputs: Sequence[Tokens], empty: bool, random: Any, most: int) -> tuple[Any, list[tuple[Any, ...]]]:
    """The distinct prefixes in random order, and a row of `state_vectors` for each. A fit leaves out the `empty` one.

    A learnt start state is often far from all others, and would swamp the error.
    """
    first_seen: dict[Any, int] = {}
    for at, prefix in enumerate(tuple(tokens[:end]) for tokens in inputs for end in range(len(tokens) + 1)):
        if prefix or empty:
            first_seen.setdefault(prefix, at)
    order, prefixes = random.permutation(len(first_seen))[:most], list(first_seen)
    return np.array(list(first_seen.values()))[order], [prefixes[at] for at in order]


def linear_fit(hidden: Any, wanted: Any) -> tuple[float, Any]:
    """R² by ridge regression, and the predictions."""
    half, hidden = len(hidden) // 2, _standardised(hidden)
    centre = wanted[:half].mean(0)
    gram = hidden[:half].T @ hidden[:half] + _RIDGE * half * np.eye(hidden.shape[1])
    predicted = hidden[half:] @ np.linalg.solve(gram, hidden[:half].T @ (wanted[:half] - centre)) + centre
    wanted = wanted[half:]
    return 1 - float(((predicted - wanted) ** 2).sum() / max(((wanted - wanted.mean(0)) ** 2).sum(), 1e-12)), predicted


def discriminant_fit(hidden: Any, classes: Any) -> float:
    """Accuracy by linear discriminant analysis. Unlike regression, it tells apart classes that lie along one line."""
    half, hidden = len(hidden) // 2, _standardised(hidden)
    known, number, counts = np.unique(classes[:half], return_inverse=True, return_counts=True)
    means = np.add.reduceat(hidden[number.argsort(kind="stable")], counts.cumsum() - counts) / counts[:, None]
    within = hidden[:half] - means[number]
    weights = np.linalg.solve(within.T @ within / half + 1e-9 * np.eye(hidden.shape[1]), means.T)
    scores = hidden[half:] @ weights - (means * weights.T).sum(1) / 2 + np.log(counts)
    return float((known[scores.argmax(1)] == classes[half:]).mean())


def _standardised(hidden: Any) -> Any:
    fitted = hidden[: len(hidden) // 2]
    return (hidden - fitted.mean(0)) / (fitted.std(0) + 1e-6)
