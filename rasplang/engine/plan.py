"""A graph as a list of steps: made once, then run on any batch."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from rasplang.engine import elementwise, reductions
from rasplang.engine.batch import Batch, Failure
from rasplang.engine.column import FLOAT, INT, TEXT, Column, Pool, integers
from rasplang.engine.selection import Selection, SelectorPlan
from rasplang.graph import nodes, scalar
from rasplang.graph.nodes import Aggregate, Best, Const, Map, Node, Scan, Select, Total, Width, in_order
from rasplang.graph.normal import leaf_form, logic_of, sops_of

Step = Callable[[Batch], Any]


class Plan:
    """Computes `outputs` into `batch.values`, given the tokens there. Values are dropped after their last use.

    For one fixed input, `known` may hold the values of some nodes already, with the `pool` that their codes refer to.
    """

    def __init__(self, outputs: Sequence[Node], known: Mapping[Any, Column] = {}, pool: Pool | None = None) -> None:
        self.outputs = outputs
        self.pool = pool or Pool()
        self._selectors: dict[Node, SelectorPlan] = {}
        self._constants: dict[Any, Column] = {}
        needs: dict[Any, Sequence[Any]] = {}
        order = in_order(outputs, lambda task: needs.setdefault(task, () if task in known else self._needs(task)))
        last_use = {needed: task for task in order for needed in needs[task]}
        for task in order:  # a selection reads its operands again if it has to build its table
            for selection in (needed for needed in needs[task] if isinstance(needed, SelectorPlan)):
                last_use.update(dict.fromkeys(needs[selection], task))
            last_use.update(dict.fromkeys(needs[task], task))
        spent: dict[Any, list[Any]] = {task: [] for task in order}
        for needed in last_use.keys() - set(outputs):
            spent[last_use[needed]].append(needed)
        self._constants |= {task: known[task] for task in order if task in known}
        order = [task for task in order if task not in known]
        self._steps = [(task, step, spent[task]) for task in order if (step := self._step(task)) is not None]

    def run(self, batch: Batch) -> None:
        values = batch.values
        values.update(self._constants)
        with np.errstate(all="ignore"):
            for task, step, spent in self._steps:
                try:
                    values[task] = step(batch)
                except Failure as failure:
                    failure.node = task.selector if isinstance(task, SelectorPlan) else task
                    raise
                for done in spent:
                    values.pop(done, None)

    def _selector(self, selector: Node) -> SelectorPlan:
        if selector not in self._selectors:
            self._selectors[selector] = SelectorPlan(selector)
        return self._selectors[selector]

    def _needs(self, task: Node | SelectorPlan) -> Sequence[Any]:
        match task:
            case SelectorPlan():
                leaves = [node for node in logic_of(task.selector) if isinstance(node, Select | Best)]
                operands = [child for leaf in leaves if isinstance(leaf, Select) for child in leaf.children]
                return [*leaves, *operands, *task.needs]
            case Aggregate() | Total() | Width() | Best():
                return [self._selector(task.selector), *task.children[1:]]
            case Select():
                return [*task.children, *sops_of(leaf_form(task))]
        return task.children

    def _step(self, task: Node | SelectorPlan) -> Step | None:
        match task:
            case Map(op, operands):
                if all(isinstance(operand, Const) for operand in operands):
                    return lambda batch: elementwise.by_definition(batch, op, [batch.values[x] for x in operands])
                return lambda batch: elementwise.apply(batch, op, [batch.values[x] for x in operands])
            case SelectorPlan():
                return lambda batch: Selection(batch, task)
            case Aggregate(selector, values, default):
                plan, empty = self._selector(selector), self.pool.constant(default)
                return lambda batch: reductions.aggregate(batch, batch.values[plan], batch.values[values], empty)
            case Total(selector, values):
                plan = self._selector(selector)
                return lambda batch: reductions.total(batch, batch.values[plan], batch.values[values])
            case Best(selector, score):
                plan = self._selector(selector)
                return lambda batch: reductions.best(batch, batch.values[plan], batch.values[score])
            case Width(selector):
                plan = self._selector(selector)
                return lambda batch: Column(INT, batch.values[plan].count, 0, batch.longest)
            case Select(comparison=comparison) if comparison not in (scalar.EQUAL, scalar.NOT_EQUAL):
                return lambda batch: _check_order(batch, task)
            case Scan():
                return lambda batch: _scan(batch, task)
            case nodes.INDICES:
                return lambda batch: Column(INT, batch.index, 0, batch.longest - 1)
            case nodes.LENGTH:
                return lambda batch: Column(INT, batch.length, 1, batch.longest)
            case Const(value):
                self._constants[task] = self.pool.constant(value)
        return None


def _check_order(batch: Batch, select: Select) -> None:
    """Strings cannot be ordered against numbers. Within an input each side is of one kind, so the diagonal shows it."""
    key, query = batch.values[select.key], batch.values[select.query]
    if max(key.kind, query.kind) >= TEXT and not key.kind == query.kind == TEXT:
        elementwise.by_definition(batch, select.comparison, [key, query])


def _scan(batch: Batch, scan: Scan) -> Column:
    symbols = elementwise.by_definition(batch, scan.machine.symbol_number, [batch.values[scan.symbols]])
    reached = scan.machine.scan(symbols.data, batch.lengths)
    return Column(FLOAT, reached) if reached.dtype.kind == "f" else integers(reached)
