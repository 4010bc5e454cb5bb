"""How often models give the same answers, and the shortest input on which they do not."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from itertools import combinations
from typing import Any

from rasplang.analysis.trials import Trials, agreeing
from rasplang.atoms import Tokens
from rasplang.automata.base import Automaton
from rasplang.automata.operations import counterexample
from rasplang.protocol import Model

_SHORT_INPUTS = 3_000


@dataclass(frozen=True)
class Agreement:
    """The shares of random inputs, and of their positions, on which two models agree.

    `disagreement` is the shortest input found on which they differ; `shortest` says that none is shorter.
    """

    left: str
    right: str
    compared: int
    inputs: float
    positions: float | None
    disagreement: Tokens | None
    answers: list[Any]
    shortest: bool


def agreements(models: dict[str, Model], trials: Trials, count: int) -> list[Agreement]:
    complete_to, batches = trials.complete(min(_SHORT_INPUTS, 2 * count))
    short, random = [tokens for batch in batches for tokens in batch], trials.random(count)
    inputs = [*random, *short, *trials.hard(count // 8)]
    answers = {name: trials.answers(model, inputs) for name, model in models.items()}
    found = []
    for left, right in combinations(models, 2):
        pair = models[left], models[right]
        alike = sameness(*pair)
        cases = list(zip(inputs, answers[left], answers[right]))
        valued = [(a, b) for _, a, b in cases[: len(random)] if a is not None and b is not None]
        if not valued:
            for model in pair:
                model.batch(inputs[:1])  # raises the reason why there is no value
        share = sum(alike(a, b) for a, b in valued) / max(1, len(valued))
        positions = None if trials.whole else [alike(x, y) for a, b in valued for x, y in zip(a, b)]
        wrong = [tokens for tokens, a, b in cases if not alike(a, b)]
        tokens, proved = _shortest(pair, trials, wrong, alike)
        outputs = [] if tokens is None else [trials.answers(model, [tokens])[0] for model in pair]
        proved = tokens is not None and (proved or len(tokens) <= complete_to + 1)
        positions_share = sum(positions) / len(positions) if positions else None
        found.append(Agreement(left, right, len(valued), share, positions_share, tokens, outputs, proved))
    return found


def _shortest(pair: tuple[Model, Model], trials: Trials, wrong: list[Tokens], alike: Any) -> tuple[Tokens | None, bool]:
    """Two DFAs or NFAs are compared exactly, at any length."""
    if all(isinstance(model, Automaton) and model.kind != "wfsa" for model in pair):
        return counterexample(*pair), True

    def differs(inputs: list[Tokens]) -> list[bool]:
        return [not alike(a, b) for a, b in zip(*(trials.answers(model, inputs) for model in pair))]

    return trials.shrink(min(wrong, key=len), differs) if wrong else None, False


def sameness(*models: Model) -> Callable[[Any, Any], bool]:
    """A score beside a verdict accepts above 0.5. An input without a value is no disagreement."""
    equal, tolerance = agreeing(*models), max(getattr(model, "record", {}).get("tolerance", 0) for model in models)

    def same(left: Any, right: Any) -> bool:
        if left is None or right is None or equal(left, right):
            return True
        if isinstance(left, list):
            return all(map(same, left, right))
        kinds = {type(left), type(right)}
        if kinds == {bool, float}:
            return (left > 0.5) == (right > 0.5)
        return float in kinds and str not in kinds and abs(left - right) <= tolerance

    return same
