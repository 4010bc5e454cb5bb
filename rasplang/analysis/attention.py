"""How much each head of a transformer attends like each selector of a program."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from itertools import groupby
from typing import Any

import numpy as np

from rasplang.analysis.trials import unique
from rasplang.atoms import Tokens
from rasplang.protocol import Model
from rasplang.sops.attention import Wanted, wanted_by
from rasplang.sops.handles import SOp

_MOST_SELECTORS, _CELLS = 40, 2**24


@dataclass(frozen=True)
class HeadMatch:
    """Shares of attention, over the rows that select something.

    `on_selector` is the share of what does not go to BOS that goes to selected keys, and `uniform` is what even
    attention would score. `overlap` is 1 only if it is also spread evenly over them; the best head has the most.
    """

    selector: str
    model: str
    layer: int
    head: int
    on_selector: float
    uniform: float
    overlap: float
    on_bos: float


def selectors_of(models: Sequence[Model]) -> dict[str, Wanted]:
    """The selectors of the programs among the models, or behind them. A compiled model alone stands for its own."""
    sops = [x for model in models for x in (model, model.source) if isinstance(x, SOp)]
    found = list({wanted.key: wanted for sop in reversed(sops) for wanted in wanted_by(sop)}.values())
    for model in models if not found else ():
        parts = [x for x in getattr(getattr(model, "circuit", None), "components", ()) if x.kind == "head"]
        found = found or [Wanted(x.name, x.selector, x.layer, True, partial(_attended, model, x)) for x in parts]
    named: dict[str, Wanted] = {}
    for wanted in found[:_MOST_SELECTORS]:
        named[unique(wanted.label, named)] = wanted
    return named


def _attended(net: Any, part: Any, inputs: Sequence[Tokens]) -> list[Any]:
    return list(net.patterns(inputs)[part.layer][:, part.head, 1:, 1:] > 1e-9)


def by_length(inputs: Sequence[Tokens], heads: int) -> list[list[Tokens]]:
    """Batches of one length each, cut down until all their attention fits in memory. `inputs` are in order."""
    batches = [list(group) for _, group in groupby(inputs, len)]
    longest = len(batches[-1][0]) + 1
    batches = batches[::-1][:: 1 + len(batches) * heads * longest**2 // _CELLS][::-1]
    return [batch[: max(1, _CELLS // (len(batches) * max(1, heads) * longest**2))] for batch in batches]


class Rows:
    """Every query row of some inputs: `weights` is [head, row, key], and `visible` says which keys a row can see."""

    def __init__(self, net: Any, batches: list[list[Tokens]]) -> None:
        self.heads = [(layer, head) for layer, count in enumerate(net.head_counts) for head in range(count)]
        self._batches, self._size = batches, len(batches[-1][0])
        patterns = [np.concatenate(net.patterns(batch), 1).swapaxes(0, 1)[:, :, 1:] for batch in batches]
        self.on_bos = np.concatenate([x[..., 0].reshape(len(x), -1) for x in patterns], 1)
        self.weights = self._joined([x[..., 1:] for x in patterns])
        squares = [np.ones((len(batch), len(batch[0]), len(batch[0])), bool) for batch in batches]
        self.visible = self._joined([np.tril(x) if net.causal else x for x in squares])

    def selected(self, wanted: Wanted) -> Any:
        return self._joined([wanted.selected(batch)[:, 1:, 1:] for batch in self._batches])

    def _joined(self, arrays: list[Any]) -> Any:
        rows = [x.reshape(*x.shape[:-3], -1, x.shape[-1]) for x in arrays]
        return np.concatenate([np.pad(x, [(0, 0)] * (x.ndim - 1) + [(0, self._size - x.shape[-1])]) for x in rows], -2)


def overlap(weights: Any, selected: Any) -> Any:
    """The mean, over the rows that select something, of what the weights and the evenly spread selector share."""
    live = selected.any(-1)
    weights, ideal = weights[..., live, :], selected[live] / selected[live].sum(-1, keepdims=True, dtype=np.float32)
    return np.minimum(weights / np.maximum(weights.sum(-1, keepdims=True), 1e-30), ideal).sum(-1).mean(-1, dtype=float)


def best_heads(selectors: dict[str, Wanted], name: str, net: Any, inputs: Sequence[Tokens]) -> list[HeadMatch]:
    """`inputs` are in order of length."""
    if not selectors or not any(net.head_counts):
        return []
    rows, matches = Rows(net, by_length(inputs, sum(net.head_counts))), []
    for label, wanted in selectors.items():
        selected = rows.selected(wanted)
        if (live := selected.any(-1)).any():
            weights, shared = rows.weights[:, live], overlap(rows.weights, selected)
            inside = (weights * selected[live]).sum((1, 2), float) / np.maximum(weights.sum((1, 2), float), 1e-30)
            at = int((shared + 1e-6 * inside).argmax())
            uniform = ((selected & rows.visible)[live].sum(-1) / rows.visible[live].sum(-1)).mean()
            shares = inside[at], uniform, shared[at], rows.on_bos[at, live].mean()
            matches.append(HeadMatch(label, name, *rows.heads[at], *map(float, shares)))
    return matches
