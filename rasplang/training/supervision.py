"""Attention supervision (Weiss, Goldberg and Yahav 2021): pull a head towards each of a program's selectors."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence

import torch
from torch import Tensor

from rasplang.atoms import Atom
from rasplang.errors import RaspError
from rasplang.inputs import Inputs
from rasplang.nets.base import Net
from rasplang.sops.attention import wanted_by
from rasplang.sops.handles import SOp
from rasplang.training.data import Split

_WEIGHT = 100


class Supervision:
    """Each selector goes to the next free head of its layer. The net needs at least `layers` and `heads`."""

    def __init__(self, program: SOp, vocab: Sequence[Atom]) -> None:
        self._wanted, self._inputs = wanted_by(program), Inputs(vocab)
        if not self._wanted:
            raise RaspError("supervise needs a program that has a selector", hint="leave it out")
        self.layers = 1 + self._wanted[-1].layer
        self.heads = max(Counter(wanted.layer for wanted in self._wanted).values())

    def run(self, net: Net, batch: Split) -> tuple[Tensor, Tensor]:
        """The outputs, and 100 times the mean squared error between the heads and their selectors."""
        patterns: dict[int, Tensor] = {}
        outputs = net.outputs(batch.ids, lambda kind, at, x: patterns.setdefault(at, x) if kind == "attention" else x)
        spelled = self._inputs.spell(batch.ids[:, 1:].numpy(force=True) - 1)
        inputs = [tokens[:length] for tokens, length in zip(spelled, batch.lengths.tolist())]
        inside = torch.arange(batch.ids.shape[1], device=outputs.device) <= batch.lengths[:, None]
        errors, used = [], Counter[int]()
        for wanted in self._wanted:
            ideal = torch.from_numpy(wanted.pattern(inputs, bool(net.bos))).to(outputs)
            cells = (inside & ideal.any(-1))[:, :, None] & inside[:, None, :]
            errors.append(((patterns[wanted.layer][:, used[wanted.layer]] - ideal) * cells).square().sum())
            errors[-1] = errors[-1] / cells.sum().clamp(min=1)
            used[wanted.layer] += 1
        return outputs, _WEIGHT * torch.stack(errors).mean()
