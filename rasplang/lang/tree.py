"""Builds the syntax tree as the parser reduces: a method for each rule of the grammar."""

from __future__ import annotations

from typing import Any

from rasplang import limits
from rasplang.errors import RaspError
from rasplang.lang import syntax
from rasplang.lang.syntax import Assignment, Binary, Clause, Collection, Command, Literal, Loop, Name
from rasplang.lang.words import RESERVED

Parts = list[Any]
_DIGITS = 4000  # Python converts at most 4300 at a time


class TreeBuilder:
    def start(self, parts: Parts) -> Parts:
        return parts

    block = clauses = items = arguments = elements = entries = start

    def item(self, parts: Parts) -> tuple[Any, ...]:
        return tuple(parts)

    entry = item

    def assignment(self, parts: Parts) -> Assignment:
        targets, value = parts
        listed = isinstance(targets, Collection) and targets.keys is None and targets.values and not targets.names
        names = targets.values if listed and targets.span.start == targets.values[0].span.start else [targets]
        return Assignment(targets.span.to(value.span), [_bindable(name) for name in names], value)

    def evaluation(self, parts: Parts) -> syntax.Statement:
        return Assignment(parts[0].span, [], parts[0])

    def definition(self, parts: Parts) -> syntax.Definition:
        name, parameters, body, result = _bindable(self.name(parts)), parts[1] or [], *parts[2:]
        for number, parameter in enumerate(parameters):
            if parameter.text in [earlier.text for earlier in parameters[:number]]:
                raise RaspError(f"two parameters are called `{parameter.text}`", span=parameter.span, hint="rename one")
        return syntax.Definition(name.span, name, parameters, body, result)

    def loop(self, parts: Parts) -> Loop:
        return Loop(parts[1].span, *parts)

    clause_loop = loop

    def load(self, parts: Parts) -> syntax.Load:
        return syntax.Load(parts[0].span, parts[0].text[1:-1])

    def assertion(self, parts: Parts) -> syntax.Assertion:
        return syntax.Assertion(parts[1].span, *parts[1:])

    def set_example(self, parts: Parts) -> Command:
        return Command(parts[1].span, "set", *parts)

    def show_example(self, parts: Parts) -> Command:
        return Command(None, "show", *parts)

    def show_examples(self, parts: Parts) -> Command:
        return Command(None, "examples", *parts)

    def full_display(self, parts: Parts) -> Command:
        return Command(None, "full", None, *parts)

    def exit(self, parts: Parts) -> Command:
        return Command(None, "exit")

    def kind(self, parts: Parts) -> str:
        return parts[0].text

    def switch(self, parts: Parts) -> bool:
        return parts[0].text == "on"

    def automaton(self, parts: Parts) -> syntax.Block:
        kind, name, _, clauses, _ = parts
        return syntax.Block(kind.span.to(name.span), kind.text, _bindable(self.name([name])), clauses)

    def declaration(self, parts: Parts) -> Clause:
        verb, items, when = parts
        if verb.text not in ("start", "accept", "alphabet"):
            hint = 'an automaton has `start s;`, `accept s, t;`, `alphabet "a", "b";` and `s -> t on "a";`'
            raise RaspError(f"`{verb.text}` does not begin a clause", span=verb.span, hint=hint)
        return Clause(verb.span.to(items[-1][0].span), verb.text, [], items, _texts(when))

    def transition(self, parts: Parts) -> Clause:
        source, target, items, when, do = parts
        span = source.span.to((items[-1][0] if items else target).span)
        return Clause(span, "on", [source, target], items or [], _texts(when), _texts(do))

    def names(self, parts: Parts) -> list[Name]:
        return [_bindable(Name(word.span, word.text)) for word in parts]

    def expressions(self, parts: Parts) -> Collection:
        return Collection(_across(parts), None, parts)

    def binary(self, parts: Parts) -> Binary:
        return Binary(_across(parts), parts[1].text, parts[0], parts[2])

    def not_in(self, parts: Parts) -> Binary:
        return Binary(_across(parts), "not in", parts[0], parts[3])

    def conditional(self, parts: Parts) -> syntax.Conditional:
        return syntax.Conditional(_across(parts), *parts)

    def unary(self, parts: Parts) -> syntax.Unary:
        return syntax.Unary(_across(parts), parts[0].text, parts[1])

    def index(self, parts: Parts) -> syntax.Index:
        return syntax.Index(_across(parts), parts[0], parts[2])

    def call(self, parts: Parts) -> syntax.Call:
        keywords, values = [keyword for keyword, _ in parts[2] or ()], [value for _, value in parts[2] or ()]
        for number, keyword in enumerate(keywords):
            if keyword is None and number and keywords[number - 1]:
                hint = "move it before the keyword arguments, or give it a name"
                raise RaspError("this argument follows a keyword argument", span=values[number].span, hint=hint)
            if keyword and keyword in keywords[:number]:
                raise RaspError(f"`{keyword}` is given twice", span=values[number].span, hint="keep one")
        return syntax.Call(_across(parts), parts[0], values, keywords)

    def argument(self, parts: Parts) -> tuple[None, Any]:
        return None, parts[0]

    def keyword(self, parts: Parts) -> tuple[str, Any]:
        return parts[0].text, parts[1]

    def operator(self, parts: Parts) -> tuple[None, Literal]:
        return None, Literal(parts[0].span, parts[0].text)

    def name(self, parts: Parts) -> Name:
        return Name(parts[0].span, parts[0].text)

    def literal(self, parts: Parts) -> Literal:
        kind, text, span = parts[0]
        if kind != "INT":
            return Literal(span, text[1:-1] if kind == "STRING" else float(text))
        if len(text) > limits.INT_BITS * 0.3:
            raise RaspError(f"this int is too large: the limit is {limits.INT_BITS:,} bits", span=span)
        value = 0
        for start in range(0, len(text), _DIGITS):
            digits = text[start : start + _DIGITS]
            value = value * 10 ** len(digits) + int(digits)
        return Literal(span, value)

    def group(self, parts: Parts) -> syntax.Group:
        return syntax.Group(_across(parts), parts[1])

    def list_literal(self, parts: Parts) -> Collection:
        return Collection(_across(parts), None, parts[1] or [])

    def dict_literal(self, parts: Parts) -> Collection:
        entries = parts[1] or []
        return Collection(_across(parts), [key for key, _ in entries], [value for _, value in entries])

    def list_comprehension(self, parts: Parts) -> Collection:
        return Collection(_across(parts), None, [parts[1]], parts[3], parts[5])

    def dict_comprehension(self, parts: Parts) -> Collection:
        return Collection(_across(parts), [parts[1][0]], [parts[1][1]], parts[3], parts[5])


def _across(parts: Parts) -> Any:
    return parts[0].span.to(parts[-1].span)


def _texts(arguments: Any) -> tuple[str, ...]:
    return tuple(f"{keyword} = " * bool(keyword) + value.span.text for keyword, value in arguments or ())


def _bindable(target: Any) -> Name:
    if not isinstance(target, Name):
        hint = "nothing is mutable: bind a new list or s-op to a name; to compare, write =="
        raise RaspError("only a name can be assigned to", span=target.span, hint=hint)
    if target.text in RESERVED:
        hint = f"choose another name, such as `my_{target.text}`"
        raise RaspError(f"`{target.text}` is reserved, so it cannot be bound", span=target.span, hint=hint)
    return target
