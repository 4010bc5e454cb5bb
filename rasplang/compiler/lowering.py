"""From s-ops to linear forms over the residual stream.

Each s-op is a scalar: its number or, if it holds anything else, its value's code. Whatever a reader needs of an s-op
is a **feature**, a number for each of its values, and is built straight from the s-op's anchor.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from rasplang.atoms import Atom
from rasplang.compiler import joins
from rasplang.compiler.forms import DOUBLE, Direction, Embedding, Form, Workshop, constant, grain_of
from rasplang.compiler.heads import Heads
from rasplang.compiler.inference import Inference
from rasplang.compiler.keep import Keep
from rasplang.compiler.ranges import unlisted
from rasplang.compiler.refusal import Refusal
from rasplang.compiler.stairs import Probe, as_line, tabulate
from rasplang.compiler.tables import Table, ranks
from rasplang.engine.column import Array
from rasplang.graph.nodes import INDICES, INPUT, Aggregate, Map, Node

_MOST_KEPT_VALUES = 4096


class Handed(NamedTuple):
    """A feature that a kept s-op hands to its readers. Writing to `spare` changes it for them alone."""

    form: Form
    spare: Direction
    numbers: Array | None


class Lowering:
    def __init__(self, values: Inference, shop: Workshop, causal: bool) -> None:
        self.values, self.shop = values, shop
        self.heads = Heads(self, causal)
        self.handed: dict[Node, list[Handed]] = {}
        self.needed_by: dict[Node, Node | None] = {}
        self._codes: dict[Hashable, int] = {}
        self._built: dict[Hashable, Any] = {}
        self.codes(values[INPUT].items)

    def value(self, node: Node) -> Form:
        """The s-op's number, or its code if it is not numeric."""
        return self.feature(node, self.levels(node)) if self.values[node].finite else self._direct(node)

    def encoded(self, node: Node, numeric: bool) -> Form:
        return self.value(node) if numeric else self.feature(node, self.codes(self.items(node)), "code")

    def feature(self, node: Node, numbers: Array, role: str = "") -> Form:
        """`numbers[i]` where the s-op has its i-th value. NaN marks values on which the program fails."""
        table = self.values.table(node)
        wanted = table.take(numbers).reshape(-1).astype(np.float64)
        known = wanted[~np.isnan(wanted)]
        low, high = (float(known.min()), float(known.max())) if len(known) else (0.0, 0.0)
        if low == high:
            return constant(low)
        # Features that differ by an offset, or by a factor if they have two values, share their directions.
        offset, factor = float(known[0]) * (max(-low, high) * DOUBLE * 4 < grain_of(known)), 1.0
        if offset == known[0] and ((known == low) | (known == high)).all():
            factor = high - low if known[0] == low else low - high
        shape = (wanted - offset) / factor + 0.0
        with self.building(node, role):
            form = self.once((table.roots[0], shape.tobytes()), partial(self._on_anchor, table.roots[0], shape))
        return (form * factor + offset).within(low, high)

    def items(self, node: Node) -> list[Atom]:
        if not self.values[node].finite:
            raise unlisted("it needs the exact values of a number")
        return self.values[node].items

    def levels(self, node: Node) -> Array:
        """What `value` holds for each of the s-op's values."""
        return self.values[node].numbers if self.values[node].numeric else self.codes(self.items(node))

    def codes(self, items: Sequence[Atom]) -> Array:
        """Equal values have one code throughout a model."""
        keys = [item if item == item else None for item in items]
        for at in ranks(items)[0].argsort().tolist():
            self._codes.setdefault(keys[at], len(self._codes))
        return np.array([self._codes[key] for key in keys], np.float64)

    def probe(self, node: Node) -> Probe:
        """The earliest scalar that tells an s-op's values apart."""
        with self.building(node):
            return self.heads.count_probe(node) or Probe(self.value(node), self.levels(node))

    def views(self, node: Node) -> list[tuple[Node, Table]]:
        """The s-ops that may be probed for this one's value, each with this one as a function of it."""
        anchor = self.values.anchor(node)
        through_anchor = [(anchor, self.values.table(node))] * (anchor not in (node, INPUT, INDICES))
        return [(node, Table.identity(node, self.items(node))), *through_anchor]

    def once(self, key: Hashable, build: Callable[[], Any]) -> Any:
        """What `build` gives or refuses, the first time that it is asked for under this key."""
        if key not in self._built:
            try:
                self._built[key] = build()
            except Refusal as refusal:
                self._built[key] = refusal
        if isinstance(self._built[key], Refusal):
            raise self._built[key].with_traceback(None)
        return self._built[key]

    @contextmanager
    def building(self, node: Node, role: str = "") -> Iterator[None]:
        """New directions, and refusals, are this s-op's."""
        outer = self.shop.node, self.shop.role
        self.needed_by.setdefault(node, outer[0])
        self.shop.node, self.shop.role = node, role
        try:
            yield
        except Refusal as refusal:
            refusal.node = refusal.node or node
            raise
        finally:
            self.shop.node, self.shop.role = outer

    def _on_anchor(self, anchor: Node, wanted: Array) -> Form:
        if anchor in (INPUT, INDICES):
            return self.shop.embedding(wanted, by_token=anchor is INPUT)
        with self.building(anchor):
            counted = self.heads.count_probe(anchor)

        def probe() -> Probe:
            return counted or Probe(self._direct(anchor), self.levels(anchor))

        options: list[Callable[[], Form | None]] = [lambda: tabulate(self.shop, probe(), wanted)]
        with suppress(Refusal):  # another option may do without the anchor's own value
            if (line := as_line(probe(), wanted)) is not None:
                return line
        if isinstance(anchor, Map):
            tables = joins.tabulations(self, anchor, wanted)
            if not joins.has_construction(self, anchor):  # one table is as good as two in a row, and a layer less
                with suppress(Refusal):
                    return self.shop.cheapest(tables)
            options += tables
        elif isinstance(anchor, Keep) and len(wanted) <= _MOST_KEPT_VALUES:
            options.append(lambda: self._hand(anchor, self._passed_on(anchor.inner, wanted), wanted))
        elif isinstance(anchor, Aggregate) and self.values.picks(anchor):
            options.append(lambda: self.heads.picked(anchor, wanted, partial(self._passed_on, anchor.values)))
        else:
            options.append(lambda: self.heads.shortcut(anchor, wanted))
        return self.shop.cheapest(options)

    def _passed_on(self, node: Node, numbers: Array) -> Form:
        """A feature of a copy is a copy of the feature."""
        return self.feature(node, numbers, self.shop.role or "feature")

    def _direct(self, anchor: Node) -> Form:
        """An anchor's `value`, by its own construction."""

        def build() -> Form:
            values = self.values[anchor]
            if isinstance(anchor, Keep):
                form = self._hand(anchor, self.value(anchor.inner), None if values.numeric else self.levels(anchor))
            else:
                form = joins.build(self, anchor) if isinstance(anchor, Map) else self.heads.build(anchor)
            if values.numeric:
                return form.within(values.low, values.high)
            return form.within(float(self.levels(anchor).min()), float(self.levels(anchor).max()))

        with self.building(anchor):
            return self.once(anchor, build)

    def _hand(self, keep: Keep, form: Form, numbers: Array | None) -> Form:
        values, width = self.values[keep], form.high - form.low
        held = values.numbers if numbers is None else numbers[~np.isnan(numbers)]
        grain = min(form.grain, float(values.whole) if held is None else grain_of(held))
        empty = self.shop.direction(Embedding(), -width, width, 0.0, grain)
        (spare,), handed = empty.terms, (form + empty).within(form.low, form.high)
        spare.stage = form.stage  # no reader may come before the value does, even one in which the rest cancels
        self.handed.setdefault(keep, []).append(Handed(handed, spare, numbers))
        return handed
