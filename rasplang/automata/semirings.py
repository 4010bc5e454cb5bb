"""A WFSA's score with other meanings of "add" and "multiply"."""

from __future__ import annotations

from typing import Any

import numpy as np

from rasplang.atoms import as_inputs, as_tokens, plain, show, show_input
from rasplang.automata.base import as_automaton
from rasplang.automata.convert import to_wfsa
from rasplang.automata.encoding import Array, Strings, encode
from rasplang.automata.wfsa import WFSA, sweep
from rasplang.errors import RaspError, did_you_mean

SEMIRINGS = ("real", "log", "tropical", "boolean")
_CELLS = 2_000_000


def score(automaton: Any, input: Any, semiring: str = "real") -> Any:
    """A string's score. A path's weight is the product of the weights along it, and `semiring` says how paths combine.

    "real": their sum, as automaton(input) gives it.  "log": the natural log of that sum, which never underflows.
    "tropical": the log of the heaviest path's weight, which is minus the cheapest path's cost.
    "boolean": whether any path has no zero weight.
    """
    return scores(automaton, [as_tokens(input)], semiring)[0]


def scores(automaton: Any, inputs: Any, semiring: str = "real") -> list[Any]:
    """`score` for each of a list of inputs, and much faster."""
    wfsa, inputs = to_wfsa(as_automaton(automaton, "what scores")), as_inputs(inputs)
    if not isinstance(semiring, str) or semiring not in SEMIRINGS:
        hint = did_you_mean(str(plain(semiring)), SEMIRINGS) or f"it is one of {show(SEMIRINGS)}"
        raise RaspError(f"there is no semiring {show(semiring)}", hint=hint)
    if semiring == "real":
        return wfsa.answers(inputs)
    strings = encode(inputs, wfsa.symbols)
    if semiring == "boolean":
        support = WFSA(wfsa.initial != 0, wfsa.matrices != 0, wfsa.final != 0, wfsa.alphabet)
        return (strings.ends(support(""), support.scan(*strings, clipped=True)) > 0).tolist()
    if not wfsa.signed:
        return _in_logs(wfsa, strings, np.logaddexp if semiring == "log" else np.maximum).tolist()
    if semiring == "tropical":
        raise RaspError("a negative weight has no logarithm, so this WFSA has no tropical score")
    logs, signs = log_sizes(wfsa, strings)
    for row in (signs < 0).nonzero()[0][:1]:
        raise RaspError(f"the score of {show_input(inputs[row])} is negative, so it has no logarithm")
    return logs.tolist()


def _in_logs(wfsa: WFSA, strings: Strings, add: np.ufunc) -> Array:
    """Each state keeps its own log, so even one that is 1e-1000 times lighter than another is not lost."""
    with np.errstate(divide="ignore"):
        initial, matrices, final = np.log(wfsa.initial), np.log(wfsa.padded), np.log(wfsa.final)
    size = max(1, _CELLS // len(initial) ** 2)

    def total(logs: Array) -> Array:
        if add is np.maximum or logs.size < 500:
            return add.reduce(logs, axis=-1)
        most = np.maximum(logs.max(axis=-1), -1e300)
        return np.log(np.exp(logs - most[..., None]).sum(axis=-1)) + most

    def step(vectors: Array, places: Array) -> Array:
        for first in range(0, len(places), size):
            rows = slice(first, first + size)
            vectors[rows] = total(matrices[strings.symbols[places[rows]]] + vectors[rows, None, :])
        return vectors

    return sweep(strings, initial, step, lambda vectors: total(vectors + final))


def log_sizes(wfsa: WFSA, strings: Strings) -> tuple[Array, Array]:
    """The log of each score's size, and its sign. Vectors are scaled to size 1 at every step."""
    shrunk = np.empty(len(strings.symbols))

    def step(vectors: Array, places: Array) -> Array:
        vectors = wfsa.step(vectors, strings.symbols[places])
        shrunk[places] = sizes = np.maximum(np.abs(vectors).max(axis=1), 1e-300)
        return vectors / sizes[:, None]

    scaled = sweep(strings, wfsa.initial, step, lambda vectors: vectors @ wfsa.final)
    rows = np.arange(len(scaled)).repeat(strings.lengths)
    with np.errstate(divide="ignore"):
        return np.log(np.abs(scaled)) + np.bincount(rows, np.log(shrunk), len(scaled)), np.sign(scaled)
