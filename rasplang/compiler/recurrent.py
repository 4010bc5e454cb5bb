"""Automata as recurrent nets that are exact at any length."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch

from rasplang.atoms import Atom, describe
from rasplang.automata.base import Automaton
from rasplang.automata.convert import to_wfsa
from rasplang.automata.minimal import minimize
from rasplang.errors import RaspError
from rasplang.nets.base import Interface, Net, Readout, assemble, check_weights
from rasplang.nets.recurrent import SecondOrderRNN, SimpleRNN

VERDICT = Readout("classes", [False, True])
CONFIDENCE = 8.0
_OTHERS = 'a WFSA takes arch="wfsa", and a counter machine arch="lstm"; extract(x) learns a DFA, and spectral(x) a WFSA'


def to_srnn(source: Any, vocab: Sequence[Atom]) -> Net:
    """A unit for each pair of a state and a symbol that leads into it, and one for the start.

    A unit gets 1 if the state before leads to its own, and -1 if the symbol is another. So one unit is 1, and the
    others are 0, with nothing to round.
    """
    if not isinstance(source, Automaton) or source.kind == "wfsa":
        raise RaspError(f'arch="srnn" takes a DFA or an NFA, but got {describe(source)}', hint=_OTHERS)
    dfa: Any = source if source.kind == "dfa" else minimize(source)
    table = dfa.complete_table[:, dfa.columns(vocab)]
    pairs = np.unique(table[:-1] * len(vocab) + np.arange(len(vocab)))
    pairs = pairs[pairs < len(dfa.states) * len(vocab)]  # in the dead state, every unit is 0
    state, symbol = np.append(dfa.start_index, pairs // len(vocab)), np.append(-1, pairs % len(vocab))
    check_size(len(state) * (len(state) + len(vocab)))
    weights = {
        "initial": (symbol == -1)[None],
        "cell.weight_ih_l0": (symbol[:, None] == np.arange(len(vocab))) - 1.0,
        "cell.weight_hh_l0": (state[:, None] == table[state][:, symbol].T) & (symbol >= 0)[:, None],
        "unembedding": np.array([~dfa.accepting[state], dfa.accepting[state]]) * CONFIDENCE,
    }
    return with_weights(SimpleRNN, Interface(vocab, None, VERDICT, whole=True), weights, np.float32)


def to_second_order(source: Any, vocab: Sequence[Atom]) -> Net:
    """The WFSA's own vectors and matrices, in float64."""
    if not isinstance(source, Automaton):
        raise RaspError(f'arch="wfsa" takes an automaton, but got {describe(source)}', hint=_OTHERS)
    wfsa = to_wfsa(source if source.kind != "nfa" else minimize(source))
    size = len(wfsa.initial)
    check_size(len(vocab) * size * size)
    matrices = np.concatenate([wfsa.matrices, np.zeros((1, size, size))])[wfsa.columns(vocab)]
    final = wfsa.final[None] if source.kind == "wfsa" else np.array([0 * wfsa.final, wfsa.final]) * CONFIDENCE
    weights = {"initial": wfsa.initial[None], "cell": matrices.reshape(-1, size), "unembedding": final}
    readout = Readout("float") if source.kind == "wfsa" else VERDICT
    return with_weights(SecondOrderRNN, Interface(vocab, None, readout, whole=True), weights, np.float64)


def check_size(parameters: int) -> None:
    check_weights(parameters, "minimize the automaton first")


def with_weights(kind: type[Net], interface: Interface, weights: dict[str, Any], dtype: Any) -> Net:
    tensors = {name: torch.from_numpy(np.array(matrix, dtype, order="C")) for name, matrix in weights.items()}
    return assemble(kind, interface, {"width": weights["unembedding"].shape[1]}, tensors)
