"""Infers what each s-op can hold, and which s-ops are plain functions of others.

An s-op's **anchor** is the one s-op that it is a function of: itself, unless it is elementwise and all its operands
share an anchor. An elementwise s-op over several anchors is a **join**.
"""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from rasplang import limits
from rasplang.atoms import Atom, identity
from rasplang.compiler import ranges
from rasplang.compiler.facts import Facts
from rasplang.compiler.keep import Keep
from rasplang.compiler.refusal import SMALLER, Refusal
from rasplang.compiler.tables import Table, Values, combine, rows_of
from rasplang.engine.run import Evaluator
from rasplang.errors import RaspError
from rasplang.graph import nodes, scalar
from rasplang.graph.nodes import INDICES, LENGTH, Aggregate, Const, Map, Node, Select, SelectorNode, Total, Width

_CHEAP_ROWS = 1 << 15


class Inference:
    def __init__(self, vocab: Sequence[Atom], max_len: int) -> None:
        self.vocab, self.max_len = vocab, max_len
        self.facts = Facts(self)
        self.failures: dict[Node, str] = {}
        """The s-ops that may have no value on some input, and why."""
        self._values: dict[Node, Values] = {}
        self._tables: dict[Node, Table] = {}
        self._joints: dict[Node, Table] = {}

    def __getitem__(self, node: Node) -> Values:
        if node not in self._values:
            for needed in nodes.in_order([node], lambda x: [c for c in x.children if c not in self._values]):
                try:
                    self._values[needed] = values = self._infer(needed)
                except Refusal as refusal:
                    refusal.node = refusal.node or needed
                    raise
                if values.items == []:
                    cause = self.failures.get(needed, "its operands never have values together")
                    raise Refusal(f"it has no value on any input over this vocab: {cause}", "check the vocab", needed)
                if str in values.kinds and len(values.kinds) > 1 and isinstance(needed, Map | Aggregate):
                    self.failures.setdefault(needed, "one input may get both strings and numbers")
        return self._values[node]

    def table(self, node: Node) -> Table:
        """A finite s-op as a function of its anchor; of nothing, for a constant."""
        items = self[node].items
        return self._tables.get(node) or Table.identity(node, items)

    def anchor(self, node: Node) -> Node:
        self[node]
        return self._tables[node].roots[0] if node in self._tables and self._tables[node].roots else node

    def joint(self, node: Node) -> Table:
        """A finite s-op as a function of the s-ops furthest back for which that is cheap."""
        anchor = self.anchor(node)
        return self._joints[anchor].then(self.table(node)) if anchor in self._joints else self.table(node)

    def whole_table(self, node: Node) -> Table | None:
        """An s-op as a function of what is not elementwise beneath it, if that fits the limit."""
        tables: dict[Node, Table] = {}
        for part in nodes.in_order([node], lambda x: x.children if isinstance(x, Map) else ()):
            if not isinstance(part, Map):
                if not self[part].finite:
                    return None
                tables[part] = self.table(part)
            elif rows_of(operands := [tables[operand] for operand in part.operands]) <= limits.TABLE_ROWS:
                tables[part] = combine(part.op, operands)
            else:
                return None
        return tables[node]

    def on_grid(self, node: Node) -> Table:
        """An s-op that ignores the tokens, as a function of index and length. The engine runs it on every length."""
        codes = np.full((self.max_len, self.max_len), -1)
        items: dict[object, tuple[int, Atom]] = {}
        for row in Evaluator(node).lists(["a" * length for length in range(1, self.max_len + 1)], lenient=True):
            if row is not None:
                codes[: len(row), len(row) - 1] = [items.setdefault(identity(x), (len(items), x))[0] for x in row]
        return Table((INDICES, LENGTH), codes, [item for _, item in items.values()])

    def _infer(self, node: Node) -> Values:
        match node:
            case nodes.INPUT:
                return Values(list(self.vocab))
            case nodes.INDICES | nodes.LENGTH:
                return Values([index + (node is LENGTH) for index in range(self.max_len)])
            case Const(value):
                self._tables[node] = Table((), np.zeros((), np.int64), [value])
                return Values([value])
            case Keep(inner):
                return self[inner]
            case Map():
                return self._map(node)
            case SelectorNode():
                if isinstance(node, Select) and node.comparison not in (scalar.EQUAL, scalar.NOT_EQUAL):
                    kinds = self[node.key].kinds | self[node.query].kinds
                    if str in kinds and len(kinds) > 1:
                        self.failures[node] = "strings cannot be ordered against numbers"
                return Values([False, True])
        assert isinstance(node, Aggregate | Total | Width)
        least, most = int(self.facts.never_empty(node.selector)), self.facts.most_keys(node.selector)
        if isinstance(node, Aggregate):
            return self._aggregate(node, least, most)
        if isinstance(node, Width):
            return Values(list(range(least, most + 1)))
        return ranges.sums(self._numeric(node.values, "adds up"), least, most)

    def _map(self, node: Map) -> Values:
        def failed(error: RaspError) -> None:
            self.failures.setdefault(node, error.message)

        operands = node.operands
        if node.op is not ranges.PICK and all(self[operand].finite for operand in operands):
            anchored = [self.table(operand) for operand in operands]
            if len({root for table in anchored for root in table.roots}) <= 1:
                self._tables[node] = combine(node.op, anchored, failed)
                return Values(self._tables[node].items)
            loose = node.op in ranges.LOGIC or node.op is scalar.CHOOSE  # these lose little without a table
            choices = [([self.joint(operand) for operand in operands], _CHEAP_ROWS), (anchored, _CHEAP_ROWS)]
            choices.append((self.own_tables(operands), _CHEAP_ROWS if loose else limits.TABLE_ROWS))
            for tables, rows in choices:
                if rows_of(tables) <= rows or {root for x in tables for root in x.roots} == {INDICES, LENGTH}:
                    joint = combine(node.op, tables, failed)
                    if len(joint.items) <= limits.VALUE_SET:
                        self._joints[node] = joint
                        return Values(joint.items)
        if node.op is scalar.DIVIDE and self[operands[1]].finite and 0 in self[operands[1]].items:
            self.failures[node] = "division by zero"
        return ranges.bounded(node.op, [self[operand] for operand in operands])

    def own_tables(self, operands: Sequence[Node]) -> list[Table]:
        return [self.table(x) if isinstance(x, Const) else Table.identity(x, self[x].items) for x in operands]

    def picks(self, node: Aggregate) -> bool:
        """Whether no row averages: it selects at most one key, or the program fails where it does not."""
        return self.facts.most_keys(node.selector) <= 1 or self[node.values].kinds in ({str}, {bool})

    def _aggregate(self, node: Aggregate, least: int, most: int) -> Values:
        """The operand's items come first, in their order."""
        inner = self[node.values]
        sets = [inner]
        if self.picks(node):
            if most > 1:
                self.failures[node] = f"a row may select several {'strings' if str in inner.kinds else 'bools'}"
        elif self.facts.positional(node) and inner.numeric and Values([node.default]).numeric:
            return Values(self.on_grid(node).items)
        elif str in inner.kinds and len(numbers := {x for x in inner.items if type(x) is not str}) == 1:
            self.failures[node] = "a row may select several strings"
            sets.append(ranges.means(Values(list(numbers)), most))
        elif self.facts.uniform(node.values) and inner.whole and inner.finite and inner.size * most < 2**53:
            sets.append(Values.of(map(float, inner.items)))
        else:
            sets.append(ranges.means(self._numeric(node.values, "averages"), most))
        return ranges.union(sets + [Values([node.default])] * (not least))

    def _numeric(self, node: Node, verb: str) -> Values:
        if not self[node].numeric:
            hint = f"narrow the selector to one key with first(sel), or {SMALLER}"
            raise Refusal(f"it {verb} values that include strings, infinities or ints beyond 53 bits", hint)
        return self[node]
