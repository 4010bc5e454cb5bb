"""Judging a WFSA: how well it predicts, how readable its weights are, and what its matrices do."""

from __future__ import annotations

from typing import Any

import numpy as np

from rasplang import grids
from rasplang.atoms import Atom, as_inputs, as_positive, plain
from rasplang.automata.base import as_automaton
from rasplang.automata.convert import to_wfsa
from rasplang.automata.encoding import Array, encode
from rasplang.automata.linear import Linear
from rasplang.automata.minimal import minimize
from rasplang.automata.semirings import log_sizes
from rasplang.automata.sketch import as_weight
from rasplang.errors import RaspError

_LONGEST_CYCLE = 64
_GROUP = ("identity", "involution", "cycle")


def perplexity(automaton: Any, strings: Any, probabilities: Any = None) -> float:
    """How surprised a WFSA is by strings: its perplexity for each symbol, with a string's end counted as one.

    With the strings' true `probabilities` it is PAutomaC's score instead: for each string, after both distributions
    are scaled to sum to 1 over these strings. A learned score can be slightly negative, and counts by its size.
    """
    wfsa, inputs = to_wfsa(as_automaton(automaton, "perplexity's first argument")), as_inputs(strings)
    if not inputs:
        raise RaspError("there are no strings to measure the perplexity on")
    logs = log_sizes(wfsa, encode(inputs, wfsa.symbols))[0]
    with np.errstate(all="ignore"):
        if probabilities is None:
            return float(np.exp(-logs.sum() / (sum(map(len, inputs)) + len(inputs))))
        listed = plain(probabilities)
        truth = np.array(list(map(as_weight, listed)) if isinstance(listed, list | tuple) else [])
        if len(truth) != len(inputs) or truth.min() < 0 or not truth.any():
            raise RaspError(f"probabilities must be a list of {len(inputs):,} numbers, none negative and not all 0")
        surprise = -(truth / truth.sum() * (logs - np.logaddexp.reduce(logs)))[truth > 0].sum()
        return float(np.exp(np.nan_to_num(surprise, nan=np.inf)))


def ternariness(automaton: Any, tolerance: float = 0.01) -> float:
    """The share of a WFSA's weights that are within `tolerance` of -1, 0 or 1. At 1, it reads like a DFA or an NFA."""
    wfsa = to_wfsa(as_automaton(automaton, "ternariness' argument"))
    return ternary_share(wfsa.linear, as_positive(tolerance, "tolerance"))


def ternary_share(linear: Linear, tolerance: float = 0.01) -> float:
    sizes = np.abs(np.concatenate([part.reshape(-1) for part in linear]))
    return float((np.minimum(sizes, np.abs(sizes - 1)) <= tolerance).mean())


class Explanation:
    """For each symbol, the `kinds` and `meanings` of its matrix; and whether together they form a `group`."""

    noun = "an explanation"

    def __init__(self, readings: dict[Atom, tuple[str, str]]) -> None:
        self.kinds = {symbol: kind for symbol, (kind, _) in readings.items()}
        self.meanings = {symbol: meaning for symbol, (_, meaning) in readings.items()}
        self.group = set(self.kinds.values()) <= set(_GROUP)

    def to_dict(self) -> dict[str, Any]:
        return {"kinds": self.kinds, "meanings": self.meanings, "group": self.group}

    def __str__(self) -> str:
        rows = [[str(symbol), kind, self.meanings[symbol]] for symbol, kind in self.kinds.items()]
        verdict = "Repeats undo every symbol, so the matrices form a group."
        if not self.group:
            verdict = "Repeats do not undo every symbol, so the matrices form only a monoid."
        return f"{grids.table([['symbol', 'matrix', 'meaning'], *rows])}\n{verdict}"

    __repr__ = __str__


def explain_matrices(automaton: Any, tolerance: float = 0.01) -> Explanation:
    """What each symbol's matrix does, by properties that hold in any basis, to within `tolerance`.

    Its kind is identity, zero, involution, projection, cycle, nilpotent, counter or general.
    A DFA or an NFA is explained by its smallest WFSA. In the language: explain_matrices(a)["kinds"].
    """
    automaton, tolerance = as_automaton(automaton, "what is explained"), as_positive(tolerance, "tolerance")
    wfsa = to_wfsa(automaton if automaton.kind == "wfsa" else minimize(to_wfsa(automaton)))
    with np.errstate(all="ignore"):
        readings = [_reading(matrix, wfsa.matrices, tolerance) for matrix in wfsa.matrices]
    return Explanation(dict(zip(wfsa.alphabet, readings)))


def _reading(matrix: Array, others: Array, tolerance: float) -> tuple[str, str]:
    size, largest = len(matrix), np.abs(matrix).max()

    def same(left: Array, right: Any, scale: float = 1.0) -> bool:
        return bool(np.abs(left - right).max() <= tolerance * scale)

    identity, radius = np.eye(size), np.abs(np.linalg.eigvals(matrix)).max()
    if same(matrix, 0, min(1, np.abs(others).max()) * tolerance):
        return "zero", "A = 0: the score is 0 from here on"
    if same(matrix, identity):
        return "identity", "A = I: the symbol is ignored"
    if same(matrix @ matrix, identity):
        return "involution", "A A = I: the symbol toggles, and a second one undoes it"
    if same(matrix @ matrix, matrix, min(1, largest)):
        absorbing = ", and no symbol leaves the state that it leads to" * same(others @ matrix, matrix)
        return "projection", f"A A = A: repeats of the symbol are idle{absorbing}"
    power = matrix
    for exponent in range(2, max(_LONGEST_CYCLE, size) + 1):
        before, power = np.abs(power).max(), power @ matrix
        if same(power, identity):
            return "cycle", f"A^{exponent} = I: the symbol is counted modulo {exponent}"
        if exponent <= size and same(power, 0, tolerance * before * largest):
            return "nilpotent", f"A^{exponent} = 0: {exponent} in a row make the score 0"
    if same(np.linalg.matrix_power((matrix - identity) / np.abs(matrix - identity).max(), size), 0, tolerance):
        return "counter", "(A - I)^n = 0: each symbol adds to the state, without bound"
    return (
        "general",
        f"rank {np.linalg.matrix_rank(matrix, rtol=1e-6)} of {size}, largest eigenvalue {radius:.3g} in size",
    )
