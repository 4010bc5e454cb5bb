"""Recurrent cells in NumPy, with any two squashing functions: smooth ones run a net, and hard ones saturate it."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from rasplang.automata.encoding import Array

Squash = Callable[[Array], Array]

GATES = {
    "rnn": ("new",),
    "gru": ("reset", "keep", "new"),
    "lstm": ("input", "forget", "new", "output"),
    "qrnn": ("input", "forget", "new", "output"),
}
"""In the order of torch's weights."""


class Cell(NamedTuple):
    """`given` is [gate and unit, symbol], and `carried` [gate and unit, unit]. A state is h, then c if it has one."""

    arch: str
    given: Array
    carried: Array
    bias: Array | int = 0
    """A column that is added to what is carried."""

    def step(self, states: Array, given: Array, gate: Squash, squash: Squash) -> Array:
        """`given` is [gate and unit, state]: what the input adds. Units are rows inside, so that gates are blocks."""
        width, before = self.carried.shape[1], np.ascontiguousarray(states.T)
        carried = self.carried @ before[:width] + self.bias
        if self.arch == "rnn":
            return gate(given + carried).T
        if self.arch == "gru":
            reset, keep = gate(given[: 2 * width] + carried[: 2 * width]).reshape(2, width, -1)
            new = squash(given[2 * width :] + reset * carried[2 * width :])
            return (new + keep * (before - new)).T
        write, keep, new, show = (given + carried).reshape(4, width, -1)
        cells = gate(keep) * before[width:] + gate(write) * squash(new)
        return np.vstack([gate(show) * np.tanh(cells), cells]).T

    def smooth_step(self, states: Array, symbols: Array) -> Array:
        return self.step(states, self.given.take(symbols, 1), _relu if self.arch == "rnn" else _sigmoid, np.tanh)


def cell_of(net: Any) -> Cell | None:
    """That of one of our own RNNs, GRUs or LSTMs."""
    arch = {"srnn": "rnn", "gru": "gru", "lstm": "lstm"}.get(getattr(net, "arch", ""))
    if arch is None or type(net).__module__ != "rasplang.nets.recurrent":
        return None
    return Cell(arch, *(weights.numpy(force=True) for weights in (net.cell.weight_ih_l0, net.cell.weight_hh_l0)))


def _sigmoid(values: Array) -> Array:
    return 0.5 * np.tanh(0.5 * values) + 0.5


def _relu(values: Array) -> Array:
    return np.maximum(values, 0)
