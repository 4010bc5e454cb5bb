"""The one transformer, for compiled and trained models alike."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.functional import embedding, linear

from rasplang.atoms import as_tokens
from rasplang.nets.base import BOS, Interface, Net, Tap, no_tap, random_weights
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
        pattern = tap("attention", number, scores.add_(mask).softmax(-1))
        return linear((pattern @ value).transpose(1, 2).flatten(2), self.output)

    def think(self, stream: Tensor, number: int, tap: Tap) -> Tensor:
        return linear(tap("units", number, linear(self.mlp_norm(stream), self.expand).relu_()), self.contract)


class Transformer(Net):
    """Embeddings, softmax attention, ReLU MLPs and a linear read-out.

    A trained one is `normed`: it has LayerNorm before each block, and scales its scores by 1 / sqrt(key width).
    Stage 0 of the residual stream is the embedding; stages 2l + 1 and 2l + 2 follow layer l's attention and MLP.
    """

    arch = "transformer"
    max_len: int

    def __init__(
        self, interface: Interface, width: int, layers: Sequence[Sequence[int]], causal: bool, normed: bool
    ) -> None:
        super().__init__(interface, width=width, layers=layers, causal=causal, normed=normed)
        self.width, self.causal, self.normed = width, causal, normed
        self.circuit: Circuit | None = None
        """What each part computes, if it was compiled."""
        self.token_embedding = random_weights(1 + len(self.vocab), width, 0.5)
        self.position_embedding = random_weights(1 + self.max_len, width, 0.5)
        self.layers: Any = nn.ModuleList(Layer(width, LayerShape(*shape), normed) for shape in layers)
        self.final_norm = nn.LayerNorm(width) if normed else nn.Identity()
        self.unembedding = random_weights(interface.readout.width, width)

    def forward(self, ids: Tensor, tap: Tap | None = None) -> Tensor:
        return linear(self.hidden(ids, tap), self.unembedding)

    def hidden(self, ids: Tensor, tap: Tap | None = None) -> Tensor:
        self.check_ids(ids)
        tap, positions = tap or no_tap, torch.arange(ids.shape[1], device=ids.device)
        padding = ~self.attention_mask(ids)
        hidden_keys = padding[:, None, None, :]
        if self.causal:
            hidden_keys = hidden_keys | (positions > positions[:, None])
        # Padding is a copy of BOS that nothing attends to, so it stays as bounded as BOS does.
        stream = embedding(ids, self.token_embedding) + embedding(positions * ~padding, self.position_embedding)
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
        """True everywhere but at padding."""
        return (ids != BOS) | (torch.arange(ids.shape[1], device=ids.device) == 0)

    def recorded(self, ids: Tensor, name: str) -> dict[int, Tensor]:
        """One kind of tensor from a forward pass, by layer or stage: attention, units or stream."""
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
        ids = self.encode([as_tokens(tokens)])
        patterns, none = self.recorded(ids, "attention"), torch.zeros(1, 0, ids.shape[1], ids.shape[1])
        return [patterns.get(number, none)[0].numpy(force=True) for number in range(len(self.layers))]

    def cells(self, length: int) -> int:
        widest = [max(layer.shape.heads * (length + 1), layer.shape.units) for layer in self.layers]
        return (length + 1) * max([self.width, self.interface.readout.width, *widest])

    def __repr__(self) -> str:
        heads = ", ".join(str(layer.shape.heads) for layer in self.layers)
        layers = f"{len(self.layers)} layer{'s' * (len(self.layers) != 1)}" + f" (heads: {heads})" * bool(heads)
        kind = "causal transformer" if self.causal else "transformer"
        return summary(self, f"{kind}, {layers}, width {self.width}", self.circuit)
