"""Writes down a blueprint's ground truth: which s-op and line each part of the model came from."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable

import numpy as np

from rasplang.compiler.blueprint import Blueprint
from rasplang.compiler.forms import BOS, ONE, Direction, Embedding, Form, inputs_of
from rasplang.compiler.keep import Keep
from rasplang.graph.nodes import Const, Map, Node
from rasplang.graph.scalar import EQUAL
from rasplang.graph.text import expression
from rasplang.nets.circuit import Circuit, Component, Coordinate, Edge, Encoding, Variable


class Recorder:
    def __init__(self, blueprint: Blueprint) -> None:
        self.blueprint, self.layout, self.origins = blueprint, blueprint.layout, blueprint.request.origins
        self.names = {node: name for name, node in reversed(blueprint.named.items()) if not isinstance(node, Const)}
        self.components: list[Component] = []
        self.reads: list[tuple[str, str, Iterable[Form]]] = []

    def circuit(self) -> Circuit:
        self._find_components()
        variables = [
            self._variable(name, form)
            for name, form in self.blueprint.readable.items()
            if all(x in self.layout.index or x in self._spares() for x in form.terms)
        ]
        error = self.blueprint.output.error
        return Circuit(variables, self._directions(), self.components, self._edges(), self._failures(), error)

    def _spares(self) -> set[Direction]:
        return {feature.spare for features in self.blueprint.lowering.handed.values() for feature in features}

    def _label(self, node: Node | None) -> str:
        while node not in self.names and isinstance(node, Map) and node.op is EQUAL and node.operands[1] is Const(True):
            node = node.operands[0]
        if node in self.blueprint.originals:
            return self.origins.label(self.blueprint.originals[node])
        return expression(node, self.names) if node else ""

    def _place(self, node: Node | None) -> tuple[str | None, int | None]:
        """The named s-op behind a node, and the line."""
        written = self.blueprint.written(node)
        span = self.origins.spans.get(written)
        return self.origins.owner(written), span.line if span else None

    def _describe(self, direction: Direction) -> str:
        return self._label(direction.node) + f": {direction.role}" * bool(direction.role)

    def _directions(self) -> list[Coordinate]:
        names = [{ONE: "one", BOS: "bos"}.get(x) or self._describe(x) for x in self.layout.directions]
        counts, seen, found = Counter(names), Counter[str](), []
        for index, (name, direction) in enumerate(zip(names, self.layout.directions)):
            seen[name] += 1
            place = (None, None) if direction.node is None else self._place(direction.node)
            found.append(Coordinate(index, name + f" {seen[name]}" * (counts[name] > 1), *place, direction.stage))
        return found

    def _find_components(self) -> None:
        layout = self.layout
        embedded = [x for x in layout.directions if isinstance(x.source, Embedding)]
        self._add("embedding", "embedding", embedded)
        for layer, (heads, blocks) in enumerate(zip(layout.heads, layout.blocks)):
            for number, head in enumerate(heads):
                name, terms = f"L{layer}.H{number}", head.pattern.terms
                self._add(name, "head", head.writes, layer, head=number, selector=self._label(head.pattern.selector))
                self.reads += [(name, "query", [x for x, _ in terms]), (name, "key", [x for _, x in terms])]
                self.reads.append((name, "value", [inputs_of(x.source)[0] for x in head.writes]))
            first = 0
            for number, block in enumerate(blocks):
                name, units = f"L{layer}.M{number}", (first, first := first + len(block.weights))
                self._add(name, "mlp", block.writes, layer, units=units)
                self.reads.append((name, "input", [form for x in block.writes for form in inputs_of(x.source)]))
        readout = self.blueprint.output.readout
        computes = f"{len(readout.classes)} classes" if readout.classes else f"one {readout.kind}"
        place = self._place(self.blueprint.root)
        self.components.append(Component("readout", "readout", None, None, None, *place, computes, None, [], True))
        self.reads.append(("readout", "input", [self.blueprint.output.form]))

    def _add(
        self,
        name: str,
        kind: str,
        writes: list[Direction],
        layer: int | None = None,
        head: int | None = None,
        units: tuple[int, int] | None = None,
        selector: str | None = None,
    ) -> None:
        labels = dict.fromkeys(self._label(x.node) for x in writes if x.node is not None)
        computes = ", ".join(labels) + (f" over {selector}" if selector and selector not in "".join(labels) else "")
        place = (None, None) if layer is None else self._place(writes[0].node)
        needed = layer is None or not self.layout.needed.isdisjoint(writes)
        indices = [self.layout.index[direction] for direction in writes]
        self.components.append(Component(name, kind, layer, head, units, *place, computes, selector, indices, needed))

    def _edges(self) -> list[Edge]:
        writer = {index: component.name for component in self.components for index in component.writes}
        edges: dict[tuple[str, str, str], set[int]] = {}
        for target, role, forms in self.reads:
            for index, _ in (term for form in forms for term in self.layout.combination(form)):
                edges.setdefault((writer[index], target, role), set()).add(index)
        return [Edge(*ends, sorted(indices)) for ends, indices in edges.items()]

    def _variable(self, name: str, form: Form) -> Variable:
        node, lower, layout = self.blueprint.named[name], self.blueprint.lowering, self.layout
        values, encodings = lower.values[node], None
        if isinstance(node, Const) or (isinstance(node, Keep) and node.name == name):
            encodings = [
                Encoding(
                    layout.combination(handed),
                    layout.index[layout.own[spare]],
                    handed.stage,
                    None if numbers is None else np.nan_to_num(numbers).tolist(),
                )
                for handed, spare, numbers in lower.handed.get(node, [])
                if spare in layout.own
            ]
        span = self.origins.handles[name].span
        codes = None if values.numeric else lower.levels(node).tolist()
        items = values.items if encodings is not None or codes else None
        read, bounds = layout.combination(form), (form.low, form.high)
        kind = "bool" if values.kinds == {bool} else "int" if values.whole else "float"
        return Variable(
            name, span and span.line, form.stage, read, "code" if codes else kind, items, codes, bounds, encodings
        )

    def _failures(self) -> list[str]:
        found: dict[str, None] = {}
        for node, cause in self.blueprint.values.failures.items():
            if node in self.blueprint.originals:
                line = self._place(node)[1]
                found[f"at `{self._label(node)}`{f' (line {line})' * bool(line)}: {cause}"] = None
        return list(found)
