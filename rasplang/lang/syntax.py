"""The syntax tree."""

from __future__ import annotations

from typing import Any, NamedTuple

from rasplang.atoms import Atom
from rasplang.errors import Span

Expression = Any
Statement = Any


class Literal(NamedTuple):
    span: Span
    value: Atom


class Name(NamedTuple):
    span: Span
    text: str


class Group(NamedTuple):
    """An expression in brackets."""

    span: Span
    inner: Expression


class Unary(NamedTuple):
    span: Span
    symbol: str
    operand: Expression


class Binary(NamedTuple):
    span: Span
    symbol: str
    left: Expression
    right: Expression


class Conditional(NamedTuple):
    span: Span
    then: Expression
    condition: Expression
    otherwise: Expression


class Index(NamedTuple):
    span: Span
    container: Expression
    position: Expression


class Call(NamedTuple):
    """`keywords` has a name, or None, for each argument."""

    span: Span
    callee: Expression
    arguments: list[Expression]
    keywords: list[str | None]


class Collection(NamedTuple):
    """A list, or a dict if it has `keys`. With `names` it is a comprehension, of one value, over `source`."""

    span: Span
    keys: list[Expression] | None
    values: list[Expression]
    names: list[Name] | None = None
    source: Expression = None


class Assignment(NamedTuple):
    """Without names, an expression statement."""

    span: Span
    names: list[Name]
    value: Expression


class Definition(NamedTuple):
    span: Span
    name: Name
    parameters: list[Name]
    body: list[Statement]
    result: Expression


class Loop(NamedTuple):
    """Its body holds statements or, inside an automaton, clauses."""

    span: Span
    names: list[Name]
    source: Expression
    body: list[Statement]


class Load(NamedTuple):
    span: Span
    path: str


class Assertion(NamedTuple):
    span: Span
    condition: Expression
    message: Expression


class Command(NamedTuple):
    """A console command: `verb` is set, show, examples, full or exit, and `kind` is s-op, selector or None for both."""

    span: Span | None
    verb: str
    kind: str | None = None
    value: Any = None


class Block(NamedTuple):
    """An automaton: `kind` is dfa, nfa, wfsa or counter."""

    span: Span
    kind: str
    name: Name
    clauses: list[Clause | Loop]


class Clause(NamedTuple):
    """`verb` is start, accept, alphabet or, with two `states`, on. An item is an expression and its weight or None."""

    span: Span
    verb: str
    states: list[Expression]
    items: list[tuple[Expression, Expression]]
    when: tuple[str, ...] = ()
    """A counter machine's tests, as they are written; and in `do` its updates."""
    do: tuple[str, ...] = ()
