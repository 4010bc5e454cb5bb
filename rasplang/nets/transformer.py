"""The one transformer, for compiled and trained models alike."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import embedding, linear

from rasplang.atoms import Tokens, counted
from rasplang.nets.attending import Attending
from rasplang.nets.base import BOS, Interface, Tap, no_tap, pooled, random_weights
from rasplang.nets.circuit import Circuit
from rasplang.nets.summary import summary


class LayerShape(NamedTuple):
    """A layer without heads has no attention, and one without units no MLP."""

    heads: int
    key_width: int
    value_width: int
    units: int


class Layer(nn.Module):
    """Attention, then an MLP. Matrices are [out, in], with the heads one after another."""

    def __init__(self, width: int, shape: LayerShape, normed: bool) -> None:
        super().__init__()
        self.shape = shape
        self.scale = shape.key_width**-0.5 if normed and shape.heads else 1.0
        self.query, self.key = (random_weights(shape.heads * shape.key_width, width) for _ in range(2))
        self.value = random_weights(shape.heads * shape.value_width, width)
        self.output = random_weights(width, shape.heads * shape.value_width)
        self.expand, self.contract = random_weights(shape.units, width), random_weights(width, shape.units)
        self.attention_norm, self.mlp_norm = (nn.LayerNorm(width) if normed else nn.Identity() for _ in range(2))

    def attend(self, stream: Tensor, mask: Tensor, number: int, tap: Tap) -> Tensor:
        stream = self.attention_norm(stream)
        query, key, value = (
            linear(stream, weights).unflatten(-1, (self.shape.heads, -1)).transpose(1, 2)
            for weights in (self.query, self.key, self.value)
        )
        scores = (query if self.scale == 1 else query * self.scale) @ key.transpose(-1, -2)
        pattern = tap("attention", number, tap("scores", number, scores.add_(mask)).softmax(-1))
        return linear((pattern @ tap("values", number, value)).transpose(1, 2).flatten(2), self.output)

    def think(self, stream: Tensor, number: int, tap: Tap) -> Tensor:
        return linear(tap("units", number, linear(self.mlp_norm(stream), self.expand).relu_()), self.contract)


class Transformer(Attending):
    """Embeddings, softmax attention, ReLU MLPs and a linear read-out.

    A trained one is `normed`: it has LayerNorm before each block, and scales its scores by 1 / sqrt(key width).
    Stage 0 of the residual stream is the embedding; stages 2l + 1 and 2l + 2 follow layer l's attention and MLP.
    Only learnt `positions` bound the length. An encoder answers for a whole input through `pool`: "cls" takes the
    output at BOS, and "sum", "max" and "product" combine those of all positions. Without `bos`, nothing attends to it.
    """

    arch = "transformer"

    def __init__(
        self,
        interface: Interface,
        width: int,
        layers: Sequence[Sequence[int]],
        causal: bool,
        normed: bool,
        positions: str = "learnt",
        pool: str | None = None,
        bos: bool = True,
    ) -> None:
        shape = {"width": width, "layers": layers, "causal": causal, "normed": normed}
        super().__init__(interface, **shape, positions=positions, pool=pool, bos=bos)
        self.width, self.causal, self.normed = width, causal, normed
        self.positions, self.pool, self.bos = positions, pool, bos
        self.head_counts = [shape[0] for shape in layers]
        self.by_prefix, self.unrolled = causal, pool is not None
        self.circuit: Circuit | None = None
        """What each part computes, if it was compiled."""
        self.token_embedding = random_weights(1 + len(self.vocab), width, 0.5)
        if positions == "learnt":
            self.position_embedding = random_weights(1 + (self.max_len or 0), width, 0.5)
        self.layers: Any = nn.ModuleList(Layer(width, LayerShape(*shape), normed) for shape in layers)
        self.final_norm = nn.LayerNorm(width) if normed else nn.Identity()
        self.unembedding = random_weights(interface.readout.width, width)

    def forward(self, ids: Tensor, tap: Tap | None = None) -> Tensor:
        return linear(self.hidden(ids, tap), self.unembedding)

    def outputs(self, ids: Tensor, tap: Tap | None = None) -> Tensor:
        outputs = self(ids, tap)
        if self.pool is None:
            return outputs
        return outputs[:, :1].expand_as(outputs) if self.pool == "cls" else pooled(outputs, self.pool)

    def position_vectors(self, positions: Tensor) -> Tensor:
        if self.positions == "learnt":
            return embedding(positions, self.position_embedding)
        if self.positions == "none":
            return self.unembedding.new_zeros(*positions.shape, self.width)
        columns = torch.arange(self.width, device=positions.device)
        angles = positions[..., None] * 1000 ** (columns // 2 * (-2 / self.width)) + columns % 2 * (torch.pi / 2)
        return angles.sin().to(self.unembedding.dtype) / 2

    def hidden(self, ids: Tensor, tap: Tap | None = None) -> Tensor:
        self.check_ids(ids)
        tap, positions = tap or no_tap, torch.arange(ids.shape[1], device=ids.device)
        hidden_keys = ~self.attention_mask(ids)[:, None, None, :]
        if self.causal:
            hidden_keys = hidden_keys | (positions > positions[:, None])
        # Padding is a copy of BOS that nothing attends to, so it stays as bounded as BOS does.
        stream = embedding(ids, self.token_embedding) + self.position_vectors(positions * (ids != BOS))
        mask = torch.zeros_like(hidden_keys, dtype=stream.dtype).masked_fill(hidden_keys, -torch.inf)
        stream = tap("stream", 0, stream)
        for number, layer in enumerate(self.layers):
            if layer.shape.heads:
                stream = stream + layer.attend(stream, mask, number, tap)
            stream = tap("stream", 2 * number + 1, stream)
            if layer.shape.units:
                stream = stream + layer.think(stream, number, tap)
            stream = tap("stream", 2 * number + 2, stream)
        return self.final_norm(stream)

    def attention_mask(self, ids: Tensor) -> Tensor:
        """True everywhere but at padding, and at BOS if the net does without it."""
        first = torch.arange(ids.shape[1], device=ids.device) == 0
        return (ids != BOS) | (first if self.bos else first & (ids == BOS).all(1, keepdim=True))

    def trajectories(self, inputs: Sequence[Tokens]) -> list[Any]:
        """With a pool, the unrolled states: partial sums of the attention that BOS pays in the first layer.

        Weights are not normalised: the token that a head scores highest weighs 1, so a count has one scale throughout.
        """
        return self._by_position(inputs, self._partial_sums) if self.unrolled else super().trajectories(inputs)

    def _partial_sums(self, ids: Tensor) -> Any:
        if self.pool != "cls":
            return self.outputs(ids).numpy(force=True)
        each = self.encode([[token] for token in self.vocab])
        highest = self.recorded(each, "scores")[0][:, :, 0].amax((0, 2))[:, None, None]
        weights = (self.recorded(ids, "scores")[0][:, :, 0, :, None] - highest).clamp(max=30).exp()
        terms = weights * self.recorded(ids, "values")[0]
        return linear(terms.cumsum(2).transpose(1, 2).flatten(2), self.layers[0].output).numpy(force=True)

    def beliefs_on_the_way(self, inputs: Sequence[Tokens]) -> list[Any]:
        """At BOS, those of each prefix by itself. In one layer, that is the partial sum, renormalised."""
        if self.pool != "cls":
            return self.beliefs(inputs)
        return [np.array([x[-1] for x in self.beliefs([row[:end] for end in range(len(row) + 1)])]) for row in inputs]

    def cells(self, length: int) -> int:
        widest = [max(layer.shape.heads * (length + 1), layer.shape.units) for layer in self.layers]
        return (length + 1) * max([self.width, self.interface.readout.width, *widest])

    def __repr__(self) -> str:
        heads = ", ".join(str(layer.shape.heads) for layer in self.layers)
        layers = counted(len(self.layers), "layer") + f" (heads: {heads})" * bool(heads)
        kind = "causal transformer" if self.causal else "transformer"
        extras = [f"positions: {self.positions}"] * (self.positions != "learnt") + ["no BOS"] * (not self.bos)
        extras += [f"{self.pool} pooling"] * (self.pool is not None)
        return summary(self, ", ".join([kind, layers, f"width {self.width}", *extras]), self.circuit)
