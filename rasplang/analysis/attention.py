"""Which head of a transformer attends most like each selector of a program."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import groupby
from typing import Any

import numpy as np

from rasplang.atoms import Tokens
from rasplang.graph.layers import layers_of, selector_of
from rasplang.protocol import Model
from rasplang.sops.handles import Selector, SOp
from rasplang.sops.origins import Origins

Tables = Callable[[Sequence[Tokens]], list[Any]]
"""Gives a selector's table [query, key] for each of several inputs of one length; None where it has no value."""

_MOST_SELECTORS = 40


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


def selectors_of(models: Sequence[Model]) -> dict[str, Tables]:
    """The selectors of the programs among the models, or behind them. A compiled model alone stands for its own."""
    found: dict[Any, tuple[str, Tables]] = {}
    for sop in [x for model in models for x in (model, model.source) if isinstance(x, SOp)]:
        origins = Origins(sop)
        for node in layers_of(sop.node):
            if (selector := selector_of(node)) is not None:
                found.setdefault(selector, (origins.label(selector), Selector(selector).tables))
    for model in models if not found else ():
        for part in getattr(getattr(model, "circuit", None), "components", ()):
            if part.kind == "head":
                found.setdefault(part.name, (part.selector, partial(_attended, model, part.layer, part.head)))
    named: dict[str, Tables] = {}
    for label, tables in list(found.values())[:_MOST_SELECTORS]:
        named[label if label not in named else f"{label} #{len(named) + 1}"] = tables
    return named


def best_heads(selectors: dict[str, Tables], name: str, net: Any, inputs: Sequence[Tokens]) -> list[HeadMatch]:
    """`inputs` are in order of length."""
    heads = [(number, head) for number, layer in enumerate(net.layers) for head in range(layer.shape.heads)]
    sums = {label: np.zeros((5, len(heads))) for label in selectors if heads}
    for length, group in groupby(inputs, len) if sums else ():
        batch = list(group)[: max(1, 2**22 // (len(heads) * length * length))]
        weights = np.concatenate(
            [x.numpy(force=True) for x in net.recorded(net.encode(batch), "attention").values()], 1
        )
        weights = weights[:, :, 1:, 1:].transpose(1, 0, 2, 3).astype(np.float64)
        visible = np.tri(length) if net.causal else np.ones((length, length))
        for label, tables in selectors.items():
            selected = np.array([np.zeros((length, length)) if x is None else x for x in tables(batch)], np.float64)
            live = selected.any(-1)
            sums[label] += _shares(weights[:, live], selected[live], np.broadcast_to(visible, selected.shape)[live])
    matches = []
    for label, (rows, on_tokens, on_selector, uniform, overlap) in sums.items():
        if rows[0]:
            at = int((overlap + 1e-6 * on_selector).argmax())
            shares = on_selector[at] / max(on_tokens[at], 1e-30), uniform[at] / rows[at], overlap[at] / rows[at]
            matches.append(
                HeadMatch(label, name, *heads[at], *map(float, (*shares, abs(1 - on_tokens[at] / rows[at]))))
            )
    return matches


def _shares(weights: Any, selected: Any, visible: Any) -> Any:
    """Sums over rows, for each head. `weights` is [head, row, key]."""
    on_tokens, ideal = weights.sum(-1), selected / selected.sum(-1, keepdims=True)
    overlap = np.minimum(weights / np.maximum(on_tokens, 1e-30)[..., None], ideal).sum((1, 2))
    uniform = ((selected * visible).sum(-1) / visible.sum(-1)).sum()
    return np.broadcast_arrays(len(selected), on_tokens.sum(1), (weights * selected).sum((1, 2)), uniform, overlap)


def _attended(net: Any, layer: int, head: int, inputs: Sequence[Tokens]) -> list[Any]:
    return list(net.recorded(net.encode(inputs), "attention")[layer][:, head, 1:, 1:].numpy(force=True) > 1e-9)
