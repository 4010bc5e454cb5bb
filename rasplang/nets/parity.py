"""Two networks for parity whose weights are set by hand."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import embedding, linear

from rasplang import limits
from rasplang.atoms import Tokens, as_choice, as_int, as_positive
from rasplang.nets.attending import patching
from rasplang.nets.base import Interface, Net, Readout, Tap, assemble, random_weights
from rasplang.nets.summary import summary
from rasplang.nets.transformer import Transformer

_BITS = ("0", "1")
_ZERO, _ONE, _CLS, _PLACE, _SIGN, _ONES, _UNIT, _AT_K, _ODD, _WIDTH = range(10)  # directions of the residual stream


def parity_network(kind: str, max_len: Any = None, confidence: float = 1e4) -> Net:
    """A published network, set by hand, that accepts the strings of "0" and "1" with an odd number of 1s.

    "rumelhart" (Rumelhart, Hinton and Williams 1986) has a step unit for each count up to `max_len`, by default 64.
    "chiang" (Chiang and Cholak 2022) is a transformer of two layers for any length. Its logit falls with the square
    of the length, and `confidence` multiplies it.
    """
    kind = as_choice(kind, "the kind of network", ("rumelhart", "chiang"))
    max_len = None if max_len is None else as_int(max_len, "max_len", 1, limits.CHECKED_LENGTH)
    net = _rumelhart(max_len or 64) if kind == "rumelhart" else _chiang(max_len, as_positive(confidence, "confidence"))
    net.name = kind
    return net


class Rumelhart(Net):
    """Unit j fires if there are at least j ones, and the output adds the units with alternating signs."""

    arch = "rumelhart"
    unrolled = True

    def __init__(self, interface: Interface) -> None:
        super().__init__(interface)
        self.width = interface.max_len or 0
        self.token_embedding = random_weights(1 + len(self.vocab), 1)
        self.thresholds, self.unembedding = random_weights(1, self.width), random_weights(2, self.width)
        self.output_thresholds = random_weights(1, 2)

    def forward(self, ids: Tensor, tap: Tap | None = None) -> Tensor:
        return self.read(self.hidden(ids))

    def hidden(self, ids: Tensor, tap: Tap | None = None) -> Tensor:
        """Every unit gets the same input, so the state is that one number."""
        self.check_ids(ids)
        return embedding(ids, self.token_embedding).cumsum(1)

    def read(self, states: Tensor) -> Tensor:
        units = (states > self.thresholds[0]).to(states)
        return (linear(units, self.unembedding) > self.output_thresholds[0]).to(states)

    def __repr__(self) -> str:
        return summary(self, f"MLP of {self.width} step units")


class Chiang(Transformer):
    """Position i of n, BOS included, is embedded as i / n and cos(i pi)."""

    arch = "chiang"

    def position_vectors(self, positions: Tensor) -> Tensor:
        vectors = torch.zeros(*positions.shape, self.width).to(self.unembedding)
        vectors[..., _PLACE] = positions / (1 + positions.amax(-1, keepdim=True))
        vectors[..., _SIGN] = 1 - 2 * (positions % 2)
        return vectors

    def beliefs_on_the_way(self, inputs: Sequence[Tokens]) -> list[Any]:
        """The rest of the net is applied to each partial sum of its first attention, as it stands."""
        found = []
        for tokens in inputs:
            partial = self.attention(tokens)[0][0] * torch.ones(2 * [len(tokens) + 1]).tril()[:, None].numpy()
            with torch.inference_mode():
                outputs = self(self.encode([tokens] * len(partial)), patching({(0, 0): partial}))
            found.append(self.interface.readout.beliefs(outputs[:, 0]).numpy(force=True))
        return found


def _rumelhart(units: int) -> Net:
    counts = torch.arange(1.0, units + 1)
    signs = 2 * (counts % 2) - 1
    weights = {"token_embedding": torch.tensor([[0.0], [0.0], [1.0]]), "thresholds": counts[None] - 0.5}
    weights |= {"unembedding": torch.stack([-signs, signs]), "output_thresholds": torch.tensor([[-0.5, 0.5]])}
    return assemble(Rumelhart, Interface(_BITS, units, Readout("linear", [False, True]), True), {}, weights)


def _chiang(max_len: int | None, confidence: float) -> Net:
    """With k ones, layer 0 marks position k with 1 / n. In layer 1, one head favours odd positions, and one even."""
    axis = torch.eye(_WIDTH)
    shape = {"width": _WIDTH, "layers": [[1, 1, 2, 3], [2, 1, 1, 0]], "causal": False, "normed": False}
    shape |= {"positions": "i / n", "pool": "cls"}
    weights = {
        "token_embedding": axis[[_CLS, _ZERO, _ONE]],
        "layers.0.query": torch.zeros(1, _WIDTH),
        "layers.0.key": torch.zeros(1, _WIDTH),
        "layers.0.value": axis[[_ONE, _CLS]],
        "layers.0.output": axis[:, [_ONES, _UNIT]],
        "layers.0.expand": torch.stack([axis[_ONES] - axis[_PLACE] + shift * axis[_UNIT] for shift in (-1, 0, 1)]),
        "layers.0.contract": axis[:, [_AT_K]] * torch.tensor([1.0, -2.0, 1.0]),
        "layers.1.query": axis[[_CLS, _CLS]],
        "layers.1.key": torch.stack([-axis[_SIGN], axis[_SIGN]]),
        "layers.1.value": axis[[_AT_K, _AT_K]],
        "layers.1.output": axis[:, [_ODD]] * torch.tensor([1.0, -1.0]),
        "layers.1.expand": torch.zeros(0, _WIDTH),
        "layers.1.contract": torch.zeros(_WIDTH, 0),
        "unembedding": torch.stack([0 * axis[_ODD], confidence * axis[_ODD]]),
    }
    return assemble(Chiang, Interface(_BITS, max_len, Readout("classes", [False, True]), True), shape, weights)
