"""Recurrent nets: one layer, one-hot inputs, no biases, and a learnt initial state that answers the empty input."""

from __future__ import annotations

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.functional import linear, one_hot

from rasplang.nets.base import Interface, Net, Tap, random_weights
from rasplang.nets.summary import summary


class Recurrent(Net):
    def __init__(self, interface: Interface, width: int) -> None:
        super().__init__(interface, width=width)
        self.width = width
        self.initial = random_weights(1, width)
        self.unembedding = random_weights(interface.readout.width, width)
        self.cell: Any = self._cell(len(self.vocab), width)

    def forward(self, ids: Tensor, tap: Tap | None = None) -> Tensor:
        return linear(self.hidden(ids), self.unembedding)

    def hidden(self, ids: Tensor, tap: Tap | None = None) -> Tensor:
        self.check_ids(ids)
        initial = self.initial.expand(len(ids), 1, -1)
        return initial if ids.shape[1] == 1 else torch.cat([initial, self._run(ids[:, 1:], initial)], 1)

    def _cell(self, symbols: int, width: int) -> Any:
        raise NotImplementedError

    def _run(self, ids: Tensor, initial: Tensor) -> Tensor:
        return self.cell(self._one_hot(ids), initial.transpose(0, 1).contiguous())[0]

    def _one_hot(self, ids: Tensor) -> Tensor:
        return one_hot(ids, 1 + len(self.vocab))[..., 1:].to(self.initial.dtype)

    def __repr__(self) -> str:
        return summary(self, f"{self.arch.upper()}, width {self.width}")


class SimpleRNN(Recurrent):
    """h' = relu(W x + U h)."""

    arch = "srnn"

    def _cell(self, symbols: int, width: int) -> nn.Module:
        return nn.RNN(symbols, width, nonlinearity="relu", bias=False, batch_first=True)


class GRU(Recurrent):
    arch = "gru"

    def _cell(self, symbols: int, width: int) -> nn.Module:
        return nn.GRU(symbols, width, bias=False, batch_first=True)


class SecondOrderRNN(Recurrent):
    """h' = A[x] h, which is a WFSA. `cell` holds the matrices one above another."""

    arch = "wfsa"

    def _cell(self, symbols: int, width: int) -> nn.Parameter:
        return random_weights(symbols * width, width)

    def _run(self, ids: Tensor, initial: Tensor) -> Tensor:
        states, inputs = [initial[:, 0]], torch.arange(len(ids), device=ids.device)
        for symbols in ids.T - 1:
            states.append(linear(states[-1], self.cell).unflatten(1, (-1, self.width))[inputs, symbols])
        return torch.stack(states[1:], 1)
