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
    fused = True
    """Whether whole inputs go through torch's own loop, which is faster than `step` but cannot be vmapped."""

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
        raise NotImplementedError

    def read(self, states: Tensor) -> Tensor:
        return linear(states[..., : self.width], self.unembedding)

    def forward(self, ids: Tensor, tap: Tap | None = None) -> Tensor:
        return self.read(self.hidden(ids))

    def hidden(self, ids: Tensor, tap: Tap | None = None) -> Tensor:
        self.check_ids(ids)
        initial = self.start(len(ids))
        if ids.shape[1] == 1:
            return initial[:, None]
        return torch.cat([initial[:, None], (self._run if self.fused else self._stepwise)(ids[:, 1:], initial)], 1)

    def _cell(self, symbols: int, width: int) -> Any:
        raise NotImplementedError

    def _run(self, ids: Tensor, initial: Tensor) -> Tensor:
        """The states after each symbol. A subclass without a torch cell sets `_run = Recurrent._stepwise`."""
        return self.cell(self._one_hot(ids), initial[None].contiguous())[0]

    def _stepwise(self, ids: Tensor, initial: Tensor) -> Tensor:
        states = [initial]
        for symbols in ids.T:
            states.append(self.step(states[-1], symbols))
        return torch.stack(states[1:], 1)

    def _one_hot(self, ids: Tensor) -> Tensor:
        return one_hot(ids, 1 + len(self.vocab))[..., 1:].to(self.initial.dtype)

    def _gates(self, states: Tensor, ids: Tensor) -> tuple[Tensor, Tensor]:
        """W x and U h."""
        return self.cell.weight_ih_l0.T[ids - 1], linear(states[:, : self.width], self.cell.weight_hh_l0)

    def __repr__(self) -> str:
        return summary(self, f"{self.arch.upper()}, width {self.width}")


class SimpleRNN(Recurrent):
    """h' = relu(W x + U h)."""

    arch = "srnn"

    def _cell(self, symbols: int, width: int) -> nn.Module:
        return nn.RNN(symbols, width, nonlinearity="relu", bias=False, batch_first=True)

    def step(self, states: Tensor, ids: Tensor) -> Tensor:
        return torch.add(*self._gates(states, ids)).relu()


class GRU(Recurrent):
    arch = "gru"

    def _cell(self, symbols: int, width: int) -> nn.Module:
        return nn.GRU(symbols, width, bias=False, batch_first=True)

    def step(self, states: Tensor, ids: Tensor) -> Tensor:
        (given, carried), split = self._gates(states, ids), 2 * self.width
        reset, keep = (given[:, :split] + carried[:, :split]).sigmoid().chunk(2, 1)
        new = (given[:, split:] + reset * carried[:, split:]).tanh()
        return new + keep * (states - new)


class LSTM(Recurrent):
    """A state is h and then c."""

    arch = "lstm"
    vectors = 2
    _run = Recurrent._stepwise

    def _cell(self, symbols: int, width: int) -> nn.Module:
        return nn.LSTM(symbols, width, bias=False, batch_first=True)

    def step(self, states: Tensor, ids: Tensor) -> Tensor:
        write, keep, new, show = torch.add(*self._gates(states, ids)).chunk(4, 1)
        cells = keep.sigmoid() * states[:, self.width :] + write.sigmoid() * new.tanh()
        return torch.cat([show.sigmoid() * cells.tanh(), cells], 1)

    def forward(self, ids: Tensor, tap: Tap | None = None) -> Tensor:
        """torch's own loop gives no c on the way, but outputs need none."""
        self.check_ids(ids)
        if not self.fused or ids.shape[1] == 1:
            return super().forward(ids)
        first, cells = (half.contiguous() for half in self.start(len(ids))[None].chunk(2, -1))
        later = self.cell(self._one_hot(ids[:, 1:]), (first, cells))[0]
        return self.read(torch.cat([first.transpose(0, 1), later], 1))


class SecondOrderRNN(Recurrent):
    """h' = A[x] h, which is a WFSA. `cell` holds the matrices one above another."""

    arch = "wfsa"
    _run = Recurrent._stepwise

    def _cell(self, symbols: int, width: int) -> nn.Parameter:
        return random_weights(symbols * width, width)

    def step(self, states: Tensor, ids: Tensor) -> Tensor:
        return linear(states, self.cell).unflatten(1, (-1, self.width))[torch.arange(len(ids)), ids - 1]
