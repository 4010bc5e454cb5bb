"""Recurrent nets: one layer, one-hot inputs, no biases, and a learnt initial state that answers the empty input."""

from __future__ import annotations

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.functional import linear, one_hot

from rasplang.nets.base import Interface, Net, Tap, random_weights
from rasplang.nets.summary import summary


class Recurrent(Net):
    """A state is one vector, [batch, size]. `start`, `step` and `read` run the net one symbol at a time."""

    vectors = 1
    """How many vectors of `width` a state is made of."""

    def __init__(self, interface: Interface, width: int) -> None:
        super().__init__(interface, width=width)
        self.width = width
        self.initial = random_weights(1, self.vectors * width)
        self.unembedding = random_weights(interface.readout.width, width)
        self.cell: Any = self._cell(len(self.vocab), width)

    def start(self, count: int) -> Tensor:
        return self.initial.expand(count, -1)

    def step(self, states: Tensor, ids: Tensor) -> Tensor:
        """The states after one more symbol each. `ids` is [batch], and counts from 1."""
        return self._run(ids[:, None], states)[:, 0]

    def read(self, states: Tensor) -> Tensor:
        return linear(states[..., : self.width], self.unembedding)

    def forward(self, ids: Tensor, tap: Tap | None = None) -> Tensor:
        return self.read(self.hidden(ids))

    def hidden(self, ids: Tensor, tap: Tap | None = None) -> Tensor:
        self.check_ids(ids)
        initial = self.start(len(ids))
        return (
            initial[:, None] if ids.shape[1] == 1 else torch.cat([initial[:, None], self._run(ids[:, 1:], initial)], 1)
        )

    def _cell(self, symbols: int, width: int) -> Any:
        raise NotImplementedError

    def _run(self, ids: Tensor, initial: Tensor) -> Tensor:
        """The states after each symbol. A subclass defines this, or `step` with `_run = Recurrent._stepwise`."""
        return self.cell(self._one_hot(ids), initial[None].contiguous())[0]

    def _stepwise(self, ids: Tensor, initial: Tensor) -> Tensor:
        states = [initial]
        for symbols in ids.T:
            states.append(self.step(states[-1], symbols))
        return torch.stack(states[1:], 1)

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


class LSTM(Recurrent):
    """A state is h and then c."""

    arch = "lstm"
    vectors = 2
    _run = Recurrent._stepwise

    def _cell(self, symbols: int, width: int) -> nn.Module:
        return nn.LSTM(symbols, width, bias=False, batch_first=True)

    def step(self, states: Tensor, ids: Tensor) -> Tensor:
        return torch.cat(self.cell(self._one_hot(ids[:, None]), self._halves(states))[1], -1)[0]

    def forward(self, ids: Tensor, tap: Tap | None = None) -> Tensor:
        """Outputs need no c, so they come from torch's own loop, which is faster."""
        self.check_ids(ids)
        initial = self.start(len(ids))
        later = [self.cell(self._one_hot(ids[:, 1:]), self._halves(initial))[0]] if ids.shape[1] > 1 else []
        return self.read(torch.cat([initial[:, None, : self.width], *later], 1))

    def _halves(self, states: Tensor) -> tuple[Tensor, ...]:
        return tuple(half.contiguous() for half in states[None].chunk(2, -1))


class SecondOrderRNN(Recurrent):
    """h' = A[x] h, which is a WFSA. `cell` holds the matrices one above another."""

    arch = "wfsa"
    _run = Recurrent._stepwise

    def _cell(self, symbols: int, width: int) -> nn.Parameter:
        return random_weights(symbols * width, width)

    def step(self, states: Tensor, ids: Tensor) -> Tensor:
        return linear(states, self.cell).unflatten(1, (-1, self.width))[torch.arange(len(ids)), ids - 1]
