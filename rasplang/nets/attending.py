"""What any net with attention answers, ours or a user's: its patterns, its stream, and patched runs."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import torch
from torch import Tensor

from rasplang.atoms import Tokens, as_tokens
from rasplang.nets.base import Net, Tap

Patches = Mapping[tuple[int, int], Any]
"""An array [input, query, key], BOS included, to stand in for the attention of each (layer, head). NaN keeps it."""


class Attending(Net):
    """Its forward pass offers the tap "attention" for each layer, and "stream" at stage 0 and at each stage 2l + 2."""

    head_counts: list[int]
    causal: bool
    bos: bool

    def recorded(self, ids: Tensor, name: str) -> dict[int, Tensor]:
        """One kind of tensor from a forward pass, by layer or stage: scores, attention, values, units or stream."""
        seen = {}

        def record(kind: str, number: int, value: Tensor) -> Tensor:
            if kind == name:
                seen[number] = value
            return value

        with torch.no_grad(), self.fitting_threads(ids.numel()):
            self(ids, record)
        return seen

    def attention(self, tokens: Any) -> list[Any]:
        """For each layer an array [head, query, key] of attention weights, with BOS at 0."""
        return [patterns[0] for patterns in self.patterns([as_tokens(tokens)])]

    def patterns(self, inputs: Sequence[Tokens]) -> list[Any]:
        """For inputs of one length, an array [input, head, query, key] for each layer."""
        ids = self.encode(inputs)
        found, none = self.recorded(ids, "attention"), torch.zeros(len(ids), 0, ids.shape[1], ids.shape[1])
        return [found.get(number, none).numpy(force=True) for number in range(len(self.head_counts))]

    def layer_vectors(self, inputs: Sequence[Tokens]) -> dict[str, Any]:
        stages = self.recorded(self.encode(inputs), "stream")
        names = {stage: f"layer {stage // 2 - 1}" if stage else "embedding" for stage in stages if stage % 2 == 0}
        return {name: stages[stage].numpy(force=True) for stage, name in names.items()}

    def patched_answers(self, inputs: Sequence[Tokens], patches: Patches) -> list[Any]:
        """The answers for inputs of one length, with some heads' attention replaced."""
        ids = self.encode(inputs)
        with torch.inference_mode(), self.fitting_threads(ids.numel()):
            rows = self.interface.readout.decode(self.outputs(ids, patching(patches))).tolist()
        return [row[-1] if self.whole else row[1:] for row in rows]


def patching(patches: Patches) -> Tap:
    def tap(kind: str, number: int, value: Tensor) -> Tensor:
        for (layer, head), pattern in patches.items():
            if (kind, number) == ("attention", layer):
                value = value.clone()
                given = torch.as_tensor(pattern).to(value)
                value[:, head] = given.where(~given.isnan(), value[:, head])
        return value

    return tap
