"""From a `dfa`, `nfa`, `wfsa` or `counter` block to its automaton."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, NamedTuple

from rasplang.atoms import as_atom
from rasplang.automata.base import Reader
from rasplang.automata.convert import build
from rasplang.automata.counters import CounterMachine, CounterSketch
from rasplang.automata.sketch import Sketch, as_weight
from rasplang.errors import RaspError, Span
from rasplang.lang import syntax
from rasplang.lang.scopes import Scope, UnknownName

if TYPE_CHECKING:
    from rasplang.lang.interpreter import Interpreter


class _Item(NamedTuple):
    """A state or a symbol, with its weight or None. In a transition, `between` holds the source and the target."""

    span: Span
    value: Any
    weight: float | None
    between: list[Any]


def build_automaton(block: syntax.Block, interpreter: Interpreter, scope: Scope) -> Reader:
    """Clauses may come in any order. States are numbered as `start` and then the transitions mention them."""
    items: dict[str, list[tuple[_Item, syntax.Clause]]] = {"alphabet": [], "start": [], "on": [], "accept": []}
    mentioned = Sketch(None)  # only so that a block with too many states is refused before it is all unrolled
    for clause, inner in _unrolled(block.clauses, interpreter, scope):
        _check_counting(clause, block.kind)
        new = _items(clause, interpreter, inner)
        items[clause.verb] += [(item, clause) for item in new]
        for state in new[0].between if new else ():
            mentioned.state(state)
    sketch = CounterSketch() if block.kind == "counter" else Sketch(block.kind)
    for verb, listed in items.items():
        for item, clause in listed:
            try:
                _add(sketch, clause, item)
            except RaspError as error:
                error.span = item.span
                raise
        if verb == "start":
            with _at(block.span):
                sketch.check()
    with _at(block.span):
        automaton = CounterMachine.from_sketch(sketch) if isinstance(sketch, CounterSketch) else build(sketch)
    automaton.name = block.name.text
    return automaton


def _check_counting(clause: syntax.Clause, kind: str) -> None:
    if (clause.when or clause.do) and kind != "counter":
        hint = "begin the block with `counter`"
        raise RaspError("only a counter machine has `when` and `do`", span=clause.span, hint=hint)
    if clause.when and clause.verb in ("start", "alphabet"):
        raise RaspError(f"`{clause.verb}` has no `when`", span=clause.span, hint="counters start at 0")


def _add(sketch: Sketch, clause: syntax.Clause, item: _Item) -> None:
    verb = clause.verb
    if isinstance(sketch, CounterSketch) and item.weight is None and verb == "on":
        sketch.move(item.between[0], item.value, item.between[1], clause.when, clause.do)
    elif isinstance(sketch, CounterSketch) and item.weight is None and verb == "accept":
        sketch.accept_when(item.value, clause.when)
    elif verb == "on":
        sketch.arc(item.between[0], item.value, item.between[1], item.weight)
    elif verb == "start":
        sketch.start(item.value, item.weight)
    elif verb == "accept":
        sketch.accept_known(item.value, item.weight)
    elif item.weight is None:
        sketch.declare([item.value])
    else:
        raise RaspError("the alphabet has no weights", hint="put the weight on a transition")


def _unrolled(clauses: list[Any], interpreter: Interpreter, scope: Scope) -> Iterator[tuple[syntax.Clause, Scope]]:
    for clause in clauses:
        if isinstance(clause, syntax.Loop):
            inner = _Round(scope)
            with _at(clause.span):
                for _ in interpreter.rounds(clause, inner):
                    yield from _unrolled(clause.body, interpreter, inner)
        else:
            yield clause, scope


def _items(clause: syntax.Clause, interpreter: Interpreter, scope: Scope) -> list[_Item]:
    between = []
    for node in clause.states:
        with _at(node.span):
            between.append(as_atom(_state(node, interpreter, scope), "a state"))
    if not clause.items:
        return [_Item(clause.span, "", None, between)]
    items: list[_Item] = []
    weighted = 0
    for node, weight_node in clause.items:
        if clause.verb in ("start", "accept"):
            value, weighted = _state(node, interpreter, scope), len(items)
        else:
            value = _symbol(node, interpreter, scope)
        items += [_Item(node.span, part, None, between) for part in (value if isinstance(value, list) else [value])]
        if weight_node is not None:
            with _at(weight_node.span):
                weight = as_weight(interpreter.evaluate(weight_node, scope))
            items[weighted:] = [item._replace(weight=weight) for item in items[weighted:]]
            weighted = len(items)
    return items


def _state(node: syntax.Expression, interpreter: Interpreter, scope: Scope) -> Any:
    """A bare name is the state's own, unless a loop around it has a variable of that name, which is surely a slip."""
    if not isinstance(node, syntax.Name):
        return interpreter.evaluate(node, scope)
    if isinstance(scope, _Round) and scope.loops_over(node.text):
        hint = f'write ({node.text}) for the state that it holds, or "{node.text}" for a state of that name'
        raise RaspError(f"`{node.text}` is a loop's variable, but a bare name is a state", span=node.span, hint=hint)
    return node.text


def _symbol(node: syntax.Expression, interpreter: Interpreter, scope: Scope) -> Any:
    try:
        return interpreter.evaluate(node, scope)
    except UnknownName as error:
        if isinstance(node, syntax.Name):
            error.hint = f'a symbol is an expression, so write it in quotes: "{node.text}"'
        raise


class _Round(Scope):
    """The variables of one loop among the clauses."""

    def loops_over(self, name: str) -> bool:
        return name in self.names or (isinstance(self.parent, _Round) and self.parent.loops_over(name))


@contextmanager
def _at(span: Span) -> Iterator[None]:
    try:
        yield
    except RaspError as error:
        error.span = error.span or span
        raise
