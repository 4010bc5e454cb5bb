"""Recurrent cells in NumPy, with any two squashing functions: smooth ones run a net, and hard ones saturate it."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from rasplang.automata.encoding import Array

Squash = Callable[[Array], Array]

GATES = {
    "rnn": ("new",),
    "srnn": ("new",),
    "gru": ("reset", "keep", "new"),
    "lstm": ("input", "forget", "new", "output"),
    "qrnn": ("input", "forget", "new", "output"),
}
"""In the order of torch's weights. The units of an "rnn" are tanh, and those of an "srnn" ReLU."""
_MODES: dict[Any, str] = {"RNN_TANH": "rnn", "RNN_RELU": "srnn", "GRU": "gru", "LSTM": "lstm"}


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
        if self.arch in ("rnn", "srnn"):
            return (squash if self.arch == "rnn" else gate)(given + carried).T
        if self.arch == "gru":
            reset, keep = gate(given[: 2 * width] + carried[: 2 * width]).reshape(2, width, -1)
            new = squash(given[2 * width :] + reset * carried[2 * width :])
            return (new + keep * (before - new)).T
        write, keep, new, show = (given + carried).reshape(4, width, -1)
        cells = gate(keep) * before[width:] + gate(write) * squash(new)
        return np.vstack([gate(show) * np.tanh(cells), cells]).T

    def smooth_step(self, states: Array, symbols: Array) -> Array:
        return self.step(states, self.given.take(symbols, 1), _relu if self.arch == "srnn" else _sigmoid, np.tanh)


def cell_of(net: Any) -> Cell | None:
    """That of a net, ours or adapted, with one layer of torch's own RNN, GRU or LSTM."""
    rnn = getattr(net, "cell", None)
    arch = _MODES.get(type(rnn).__module__ == "torch.nn.modules.rnn" and getattr(rnn, "mode", None))
    if rnn is None or arch is None or rnn.num_layers > 1 or rnn.proj_size:
        return None
    given, carried = rnn.weight_ih_l0.numpy(force=True), rnn.weight_hh_l0.numpy(force=True)
    if hasattr(net, "labels"):  # an adapted net numbers the symbols in its own way, and may embed them
        if (embedding := net.embedding) is not None and type(embedding).__name__ != "Embedding":
            return None
        ids = rnn.weight_ih_l0.new_tensor(net.labels.ids).long()
        given = given[:, net.labels.ids] if embedding is None else given @ embedding(ids).numpy(force=True).T
    if not rnn.bias:
        return Cell(arch, given, carried)
    return Cell(
        arch, given + rnn.bias_ih_l0.numpy(force=True)[:, None], carried, rnn.bias_hh_l0.numpy(force=True)[:, None]
    )


def _sigmoid(values: Array) -> Array:
    return 0.5 * np.tanh(0.5 * values) + 0.5


def _relu(values: Array) -> Array:
    return np.maximum(values, 0)
