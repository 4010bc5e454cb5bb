"""Language models: a recurrent net that predicts the next symbol or the end, and what that says of whole strings."""

from __future__ import annotations

import math
from copy import deepcopy
from dataclasses import replace
from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import pad

from rasplang.atoms import as_positive, describe, show
from rasplang.errors import RaspError, printable
from rasplang.nets.base import Interface, Net, Readout, Tap

THRESHOLD = 0.01


class LanguageModel(Net):
    """It answers with a string's probability; with a `threshold`, with whether no step of it is less likely than that.

    A state is the inner net's, and one more number: the log probability so far, or whether the string is still alive.
    """

    arch, noun = "language model", "a language model"

    def __init__(
        self, interface: Interface, cell: str, inner: dict[str, Any], threshold: float | None, net: Any = None
    ) -> None:
        from rasplang.nets.architectures import ARCHITECTURES

        super().__init__(interface, cell=cell, inner=inner, threshold=threshold)
        self.inner: Any = ARCHITECTURES[cell](predicting(interface.vocab), **inner) if net is None else net
        self.threshold, self.width = threshold, self.inner.width

    def acceptor(self, threshold: float | None = None) -> LanguageModel:
        net = around(self.inner, threshold or self.threshold or THRESHOLD)
        net.source, net.record = self.source, self.record
        return net

    def predictions(self, states: Tensor) -> Any:
        """In some of the inner net's states: a NumPy array of the probabilities of each symbol, and then of the end."""
        return self.inner.read(states).softmax(-1).numpy(force=True)

    def start(self, count: int) -> Tensor:
        return pad(self.inner.start(count), (0, 1), value=float(self.threshold is not None))

    def step(self, states: Tensor, ids: Tensor) -> Tensor:
        odds = self.inner.read(states[:, :-1]).log_softmax(-1).gather(1, ids[:, None] - 1)
        moved, so_far = self.inner.step(states[:, :-1], ids), states[:, -1:]
        if self.threshold is None:
            return torch.cat([moved, so_far + odds], 1)
        return torch.cat([moved, so_far], 1) * so_far * (odds >= math.log(self.threshold))  # all dead states are one

    def read(self, states: Tensor) -> Tensor:
        return self._outputs(states[..., -1], self.inner.read(states[..., :-1]).log_softmax(-1)[..., -1])

    def forward(self, ids: Tensor, tap: Tap | None = None) -> Tensor:
        odds = self.inner(ids).log_softmax(-1)
        steps = pad(odds[:, :-1].gather(2, (ids[:, 1:, None] - 1).clamp(min=0))[..., 0], (1, 0)).double()
        so_far = steps.cumsum(1) if self.threshold is None else (steps >= math.log(self.threshold)).cumprod(1)
        return self._outputs(so_far, odds[..., -1])

    def hidden(self, ids: Tensor, tap: Tap | None = None) -> Tensor:
        return self.inner.hidden(ids)

    def _outputs(self, so_far: Tensor, end: Tensor) -> Tensor:
        if self.threshold is None:
            return (so_far.double() + end).exp()[..., None]
        accepted = (so_far > 0) & (end >= math.log(self.threshold))
        return torch.stack([~accepted, accepted], -1).to(end.dtype)

    def __repr__(self) -> str:
        lines = [f"language model: {self.inner.arch.upper()}, width {self.width}, {self.size:,} parameters"]
        answer = "its probability" if self.threshold is None else f"whether each step has at least {self.threshold:g}"
        lines.append(f"vocab {show(list(self.vocab))}; a string's answer is {answer}")
        if record := self.record:
            lines.append(f"trained for {record['steps']:,} steps in {record['seconds']:.1f} s: {record['stopped']}")
            kind = "held-out" if record["unseen"] else "training"
            lines.append(f"perplexity {record['perplexity']:.4f} a symbol, on {record['tested']:,} {kind} strings")
        return printable("\n".join(lines))


def predicting(vocab: Any) -> Interface:
    """That of an inner net, whose answer is the likeliest next symbol, or "" for the end."""
    return Interface(vocab, None, Readout("classes", [*vocab, ""]), whole=True)


def around(inner: Any, threshold: float | None = None) -> LanguageModel:
    """The language model with a copy of this net inside."""
    readout = Readout("float") if threshold is None else Readout("classes", [False, True])
    interface = replace(predicting(inner.vocab), readout=readout)
    return LanguageModel(interface, inner.arch, inner.shape, threshold, deepcopy(inner)).eval()


def acceptor(model: Any, threshold: float = THRESHOLD) -> LanguageModel:
    """A language model as a net that accepts: a string's every symbol, and its end, must be at least this likely."""
    if not isinstance(model, LanguageModel):
        hint = "language_model(strings) trains one"
        raise RaspError(f"acceptor takes a language model, but got {describe(model)}", hint=hint)
    if as_positive(threshold, "threshold") >= 1:
        raise RaspError(f"threshold is a probability, so below 1, but got {describe(threshold)}")
    return model.acceptor(float(threshold))
