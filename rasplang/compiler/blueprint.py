"""One attempt at a model, up to but not including its weights: the passes in order."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np

from rasplang.atoms import Atom
from rasplang.compiler.forms import Form, Workshop
from rasplang.compiler.inference import Inference
from rasplang.compiler.keep import with_keeps
from rasplang.compiler.layout import Layout
from rasplang.compiler.lowering import Lowering
from rasplang.compiler.penalties import masked_away
from rasplang.compiler.readout import check_readable, read_out
from rasplang.compiler.refusal import Imprecise, Refusal
from rasplang.compiler.simplify import Simplifier
from rasplang.errors import RaspError
from rasplang.graph.nodes import LENGTH, Aggregate, Best, Node, Total, Width, in_order
from rasplang.sops.handles import SOp
from rasplang.sops.origins import Origins


class Request(NamedTuple):
    """`on_empty` is an automaton's answer for the empty input."""

    sop: SOp
    origins: Origins
    vocab: Sequence[Atom]
    max_len: int
    causal: bool | None
    on_empty: Atom | None


class Blueprint:
    """Raises a RaspError that names the s-op if the request cannot be met exactly with these names kept."""

    def __init__(self, request: Request, values: Inference, kept: Collection[str]) -> None:
        self.request, self.values = request, values
        root, named, self.originals = with_keeps(request.sop, request.origins, kept)
        self._needed_by: dict[Node, Node | None] = {}
        try:
            simplify = Simplifier(values, self.originals)
            self.root = simplify(root)
            self.named = {name: simplify(node) for name, node in named.items()}
            self.causal = self._wants_mask()
            try:
                self._lower(np.float32)
            except Imprecise:
                self._lower(np.float64)
        except Refusal as refusal:
            raise self._explained(refusal, refusal.node or root) from None

    @property
    def size(self) -> int:
        rows = sum(2 * x.heads * (x.key_width + x.value_width) + 2 * x.units for x in self.layout.shapes())
        rows += len(self.request.vocab) + self.request.max_len + 2 + self.output.readout.width
        return rows * len(self.layout.directions)

    def written(self, node: Node | None) -> Node:
        """The node of the written program that this one stands for, or else was made for."""
        while node is not None and node not in self.originals:
            node = self._needed_by.get(node)
        return self.request.sop.node if node is None else self.originals[node]

    def _wants_mask(self) -> bool:
        if self.request.causal is False:
            return False
        if (culprit := self._looks_ahead(self.root)) is not None:
            if self.request.causal:
                reason = "it may select later positions" if culprit is not LENGTH else "it counts later positions"
                hint = "add `and select(indices, indices, <=)`; " if culprit is not LENGTH else "use indices + 1; "
                raise Refusal(f"{reason}, which a causal model cannot see", hint + "or leave out causal=True", culprit)
            return False
        unions = [self.values.facts.conjunctions(selector) or [] for selector in _selectors(self.root)]
        return bool(self.request.causal) or any(masked_away(self.values, union) for union in unions)

    def _looks_ahead(self, root: Node) -> Node | None:
        culprits = [selector for selector in _selectors(root) if self.values.facts.looks_ahead(selector)]
        return culprits[0] if culprits else LENGTH if LENGTH in in_order([root]) else None

    def _lower(self, dtype: Any) -> None:
        self.lowering = lower = Lowering(self.values, Workshop(dtype), self.causal)
        self._needed_by = lower.needed_by
        self.output = read_out(lower, self.root, self.request.on_empty)
        self.readable: dict[str, Form] = {}
        for name, node in self.named.items():
            optional = "." in name or dtype is np.float64
            try:
                if not (self.causal and self._looks_ahead(node)):
                    with lower.building(node):
                        check_readable(lower.shop, lower.value(node), self.values[node])
                    self.readable[name] = lower.value(node)
            except Refusal as refusal:
                if isinstance(refusal, Imprecise) and not optional:
                    raise
        handed = [feature for features in lower.handed.values() for feature in features]
        # A name from inside the library gets no parts of its own.
        observed = [form for name, form in self.readable.items() if "." not in name]
        with suppress(Refusal):
            self.layout = Layout(self.output.form, observed, handed)
            return
        self.layout = Layout(self.output.form, [], handed)

    def _explained(self, refusal: Refusal, node: Node) -> RaspError:
        origins, written = self.request.origins, self.written(node)
        label, owner = origins.label(written), origins.owner(written)
        where = f" in `{owner}`" if owner not in (None, label) else ""
        message = f"cannot compile `{label}`{where}: {refusal.reason}"
        return RaspError(message, span=origins.spans.get(written) or self.request.sop.span, hint=refusal.hint)


def _selectors(root: Node) -> list[Node]:
    """Those inside `first`, `last` and `best` too: they choose among later keys even if those are then left out."""
    return [node.selector for node in in_order([root]) if isinstance(node, Aggregate | Total | Width | Best)]
