"""Places what was built: each direction in the residual stream, each read in a head, each unit in a block."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from rasplang import limits
from rasplang.compiler.forms import BOS, ONE, Direction, Form, Pattern, Read, Units, inputs_of
from rasplang.compiler.lowering import Handed
from rasplang.compiler.refusal import SMALLER, Refusal
from rasplang.engine.column import Array
from rasplang.graph.nodes import in_order
from rasplang.nets.transformer import LayerShape


class Head(NamedTuple):
    pattern: Pattern
    writes: list[Direction]


class Block(NamedTuple):
    """The units behind one s-op in one layer. `outputs` is [direction that it writes, unit]."""

    writes: list[Direction]
    weights: Array
    outputs: Array


class Layout:
    """Everything runs as early as it can. What neither the output nor an observed s-op needs is left out."""

    def __init__(self, output: Form, observed: Sequence[Form], handed: Sequence[Handed]) -> None:
        spares = {feature.spare: feature.form for feature in handed}
        self.needed = set(_needs([output], {}))
        live = [x for x in _needs([output, *observed], spares) if x not in (ONE, BOS)]
        self.own = _own_directions(handed, [output, *(form for x in live for form in inputs_of(x.source))])
        """For each spare direction that something reads, the one that takes its place: itself, or one read alike."""
        live = [x for x in live if x not in spares or self.own.get(x) is x]
        self.directions = [ONE, BOS, *sorted(live, key=lambda direction: direction.stage)]
        self.index = {direction: number for number, direction in enumerate(self.directions)}
        self.depth = (max(direction.stage for direction in self.directions) + 1) // 2

        heads: list[dict[int, Head]] = [{} for _ in range(self.depth)]
        self._groups: list[dict[object, list[Direction]]] = [{} for _ in range(self.depth)]
        for direction in self.directions:
            layer, source = (direction.stage - 1) // 2, direction.source
            if isinstance(source, Read):
                heads[layer].setdefault(id(source.pattern), Head(source.pattern, [])).writes.append(direction)
            elif isinstance(source, Units):
                self._groups[layer].setdefault((direction.node, direction in self.needed), []).append(direction)
        self.heads = [list(layer.values()) for layer in heads]
        self._check_size()
        self.blocks = [[self._block(group) for group in layer.values()] for layer in self._groups]

    def vector(self, form: Form) -> Array:
        row = np.zeros(len(self.directions))
        for direction, weight in self.combination(form):
            row[direction] = weight
        return row

    def combination(self, form: Form) -> list[tuple[int, float]]:
        return [(self.index[direction], weight) for direction, weight in form.terms.items() if direction in self.index]

    def shapes(self) -> list[LayerShape]:
        return [
            _shape(heads, sum(len(block.weights) for block in blocks)) for heads, blocks in zip(self.heads, self.blocks)
        ]

    def _block(self, writes: list[Direction]) -> Block:
        """Equal units are built once."""
        sources: list[Units] = [direction.source for direction in writes]  # type: ignore[misc]
        weights = np.vstack([units.weights @ np.array(list(map(self.vector, units.inputs))) for units in sources]) + 0.0
        places: dict[bytes, int] = {}
        place = np.array([places.setdefault(row.tobytes(), len(places)) for row in weights])
        outputs = np.zeros((len(writes), len(places)))
        owner = np.arange(len(writes)).repeat([len(units.outputs) for units in sources])
        np.add.at(outputs, (owner, place), np.concatenate([units.outputs for units in sources]))
        used = outputs.any(0)
        return Block(writes, weights[np.unique(place, return_index=True)[1][used]], outputs[:, used])

    def _check_size(self) -> None:
        units = {x: len(x.source.outputs) for x in self.directions if isinstance(x.source, Units)}
        shapes = [_shape(heads, 0) for heads in self.heads]
        rows = sum(2 * x.heads * (x.key_width + x.value_width) for x in shapes) + 2 * sum(units.values())
        size = rows * len(self.directions)
        if size > limits.PARAMETERS:
            widths = {head.writes[0]: len(head.pattern.terms) for heads in self.heads for head in heads} | units
            largest = max(widths, key=widths.__getitem__)
            reason = f"the model would have {size:,} parameters, and the limit is {limits.PARAMETERS:,}"
            raise Refusal(f"{reason}; this is its largest part", SMALLER, largest.node)


def _shape(heads: list[Head], units: int) -> LayerShape:
    key_width = max((len(head.pattern.terms) for head in heads), default=0)
    return LayerShape(len(heads), key_width, max((len(head.writes) for head in heads), default=0), units)


def _needs(forms: Sequence[Form], spares: dict[Direction, Form]) -> list[Direction]:
    """Overwriting through one of `spares` reads its whole form, also where that cancels in every reader."""

    def inputs(direction: Direction) -> list[Direction]:
        read = [spares[direction]] if direction in spares else inputs_of(direction.source)
        return [x for form in read for x in form.terms]

    return in_order([direction for form in forms for direction in form.terms], inputs)


def _own_directions(handed: Iterable[Handed], readers: Sequence[Form]) -> dict[Direction, Direction]:
    """A spare direction is not needed if another is read by just the same forms, in the same proportion."""
    uses: dict[Direction, dict[int, float]] = {}
    for form in readers:
        for direction, weight in form.terms.items():
            uses.setdefault(direction, {})[id(form)] = weight
    own: dict[Direction, Direction] = {}
    for form, spare, _ in handed:
        if spare in uses:
            alike = [
                direction
                for direction, weight in form.terms.items()
                if direction not in (ONE, BOS)
                and own.get(direction, direction) is direction
                and uses.get(direction) == {reader: weight * factor for reader, factor in uses[spare].items()}
            ]
            own[spare] = alike[0]
    return own
