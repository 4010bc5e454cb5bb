"""The loss, and how right a net is."""

from __future__ import annotations

from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch.nn.functional import cross_entropy, mse_loss, one_hot

from rasplang.nets.base import Net
from rasplang.training.data import Data, Split

FLOAT_TOLERANCE = 0.02
"""A learnt float counts as right within this share of the labels' root mean square."""


class Score(NamedTuple):
    """The share of inputs that are right at every position, the share of positions, and the mean loss.

    `error` is the furthest that any belief, or any number, is from its label.
    """

    accuracy: float
    token_accuracy: float
    loss: float
    error: float


class Marks(NamedTuple):
    """For each input: how many of its labels are right, how many there are, their summed loss and the largest error."""

    right: Tensor
    scored: Tensor
    loss: Tensor
    error: Tensor

    def score(self) -> Score:
        tokens, accuracy = float(self.scored.sum()), float((self.right == self.scored).double().mean())
        return Score(accuracy, int(self.right.sum()) / tokens, float(self.loss.sum()) / tokens, float(self.error.max()))


def losses(outputs: Tensor, labels: Tensor, data: Data) -> Tensor:
    """For each of the outputs [n, width]: cross-entropy for logits, and otherwise the squared error."""
    if data.readout.kind == "classes":
        return cross_entropy(outputs, labels, reduction="none")
    if data.readout.kind == "linear":
        return (outputs - one_hot(labels, outputs.shape[1])).square().sum(1)
    return mse_loss(outputs[:, 0], labels.to(outputs), reduction="none")


@torch.inference_mode()
def marks(net: Net, split: Split, data: Data) -> Marks:
    parts: list[Any] = []
    size = max(1, min(512, 2**22 // net.cells(split.ids.shape[1])))
    for first in range(0, len(split.ids), size):
        batch = split.take(slice(first, first + size))
        outputs, labels = net.outputs(batch.ids)[batch.scored], batch.labels[batch.scored]
        if data.readout.classes:
            beliefs = data.readout.beliefs(outputs)
            right, error = beliefs.argmax(1) == labels, (beliefs - one_hot(labels, beliefs.shape[1])).abs().amax(1)
        else:
            error = (outputs[:, 0] - labels).abs()
            right = error < (FLOAT_TOLERANCE if data.readout.kind == "float" else 0.5 / data.spread)
        table = outputs.new_zeros(*batch.scored.shape, 3)
        table[batch.scored] = torch.stack([right, losses(outputs, labels, data), error], 1).nan_to_num(1e30, 1e30)
        parts.append((table[..., 0].sum(1), batch.scored.sum(1), table[..., 1].sum(1), table[..., 2].amax(1)))
    return Marks(*map(torch.cat, zip(*parts)))
