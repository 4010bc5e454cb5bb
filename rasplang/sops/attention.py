"""The attention that a program asks for: a head for each selector that it reads through."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from rasplang.atoms import Tokens
from rasplang.graph.layers import layers_of, selector_of
from rasplang.graph.nodes import Aggregate
from rasplang.sops.handles import Selector, SOp
from rasplang.sops.origins import Origins


class Wanted(NamedTuple):
    """`tables` gives a table [query, key] for each input, or None where it has no value.

    A head that `counts` must attend to BOS too, since the share that BOS gets is what tells the count.
    """

    key: object
    label: str
    layer: int
    counts: bool
    tables: Callable[[Sequence[Tokens]], list[Any]]

    def selected(self, inputs: Sequence[Tokens]) -> Any:
        """Bools [input, 1 + query, 1 + key], with an empty row and column for BOS, and padding to the longest input."""
        size = 1 + max(map(len, inputs))
        found = np.zeros((len(inputs), size, size), bool)
        for square, table in zip(found, self.tables(inputs)):
            if table is not None:
                square[1 : 1 + len(table), 1 : 1 + len(table)] = table
        return found

    def pattern(self, inputs: Sequence[Tokens], bos: bool = True) -> Any:
        """`selected` as weights. A row that selects nothing attends to BOS or, in a net without it, to nothing."""
        selected = self.selected(inputs)
        selected[..., 0] = bos & (self.counts | ~selected.any(-1))
        return selected / np.maximum(selected.sum(-1, keepdims=True), 1).astype(np.float32)


def wanted_by(sop: SOp) -> list[Wanted]:
    """In order of layer. A selector that is read through several times has one head, in the first layer to need it."""
    origins, found = Origins(sop), {}
    for node, depth in sorted(layers_of(sop.node).items(), key=lambda pair: pair[1]):
        if (selector := selector_of(node)) is not None and selector not in found:
            counts = not isinstance(node, Aggregate)
            found[selector] = Wanted(selector, origins.label(selector), depth - 1, counts, Selector(selector).tables)
    return list(found.values())
