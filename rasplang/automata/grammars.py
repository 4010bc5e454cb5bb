"""Right-linear grammars, to and from automata."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from rasplang.atoms import as_flag, describe
from rasplang.automata.base import Automaton, as_automaton
from rasplang.automata.convert import build
from rasplang.automata.minimal import as_language
from rasplang.automata.names import fresh
from rasplang.automata.sketch import Sketch
from rasplang.errors import RaspError, Source, Span

_TOKEN = re.compile(
    r"""(?P<arrow>->|→|::=)|(?P<bar>\|)|(?P<end>[;\n])|(?P<quoted>'(?:[^']|'')*'|"[^"]*")"""
    r"""|(?P<bare>(?:(?!->|::=)[^\s|;→'"])(?:(?!->|::=)[^\s|;→])*)|(?P<stray>\S)"""
)
_EMPTY = ("ε", "ϵ", "λ", "eps", "epsilon")
_FORM = "write rules as S -> a S | b T; T -> ε"


class _Word(NamedTuple):
    text: str
    quoted: bool
    span: Span


def from_grammar(rules: Any, words: Any = None) -> Automaton:
    """The automaton of a right-linear grammar, such as "S -> a S | b T; T -> b | ε". The first rule's name starts.

    `rules` is a string, with ; or a new line between rules, or a list of strings. An option is some symbols and then at
    most one name that has a rule; for the empty string write ε, eps or nothing. 'X' in quotes is always a symbol.
    If no option has a space, as in "S -> abS | c", each character is a symbol; `words` overrides that.
    """
    if isinstance(rules, list | tuple) and all(isinstance(rule, str) for rule in rules):
        rules = "\n".join(rules)
    if not isinstance(rules, str):
        raise RaspError(f"a grammar must be a string or a list of strings, but got {describe(rules)}", hint=_FORM)
    options = list(_options(Source("<grammar>", rules)))
    if not options:
        raise RaspError("this grammar has no rules", hint=_FORM)
    names = dict.fromkeys(name for name, _ in options)
    words = any(len(option) > 1 for _, option in options) if words is None else as_flag(words, "words")
    sketch, end = Sketch(None), fresh("end", names)
    for name in names:
        sketch.state(name)
    sketch.start(options[0][0])
    for count, (name, option) in enumerate(options):
        option = [
            word for word in option if word.text and (word.quoted or word.text in names or word.text not in _EMPTY)
        ]
        symbols, target = _split(
            option if words else [part for word in option for part in _letters(word, names)], names
        )
        if not symbols and target is None:
            sketch.accept(name)
            continue
        if target is None:
            sketch.accept(end)
        path = [name, *(f"{name} {count}.{step}" for step in range(1, len(symbols))), target or end]
        for source, symbol, following in zip(path, symbols or [""], path[1:]):
            sketch.arc(source, symbol, following)
    return build(sketch)


def to_grammar(automaton: Any) -> str:
    """A right-linear grammar for the language, a rule a line, which `from_grammar` reads back."""
    sketch = as_language(as_automaton(automaton, "to_grammar's argument")).sketch()
    alone = len(sketch.starts) == 1
    order = dict.fromkeys([*sketch.starts, *range(len(sketch.states))])
    letters = "SABCDEFGHIJKLMNOPQRTUVWXYZ"
    names = {state: letters[at] if at < 26 else f"N{at}" for at, state in enumerate(order, 0 if alone else 1)}
    rules: dict[str, list[str]] = {"S": [] if alone else [names[state] for state in sketch.starts]}
    rules |= {name: [] for name in names.values()}
    for source, symbol, target in sketch.arcs:
        text = str(sketch.symbol(symbol))
        if text in _EMPTY or not re.fullmatch("[a-z0-9_]*", text):
            text = "'" + text.replace("'", "''") + "'"
        rules[names[source]].append(f"{text} {names[target]}".lstrip(" "))
    for state in sketch.accepts:
        rules[names[state]].append("ε")
    return "\n".join(f"{name} -> {' | '.join(options) or name}" for name, options in rules.items())


def _options(source: Source) -> Iterator[tuple[str, list[_Word]]]:
    """Each option with the name that it belongs to. A line that begins with | goes on with the rule above."""
    name: str | None = None
    option: list[_Word] = []
    inside = False
    for match in _TOKEN.finditer(source.text + "\n"):
        kind, text, span = match.lastgroup, match[0], Span(source, *match.span())
        if kind == "stray":
            raise RaspError("this quote is never closed", span=span, hint="write a quote as ''''")
        if kind in ("bare", "quoted"):
            unquoted = text[1:-1].replace(2 * text[0], text[0]) if kind == "quoted" else text
            option.append(_Word(unquoted, kind == "quoted", span))
        elif kind == "arrow":
            if inside or len(option) != 1 or option[0].quoted:
                hint = "put ; or a new line between rules" if inside else _FORM
                raise RaspError("an arrow needs exactly one name before it", span=span, hint=hint)
            name, option, inside = option[0].text, [], True
        elif inside and name is not None:
            yield name, option
            option, inside = [], kind == "bar"
        elif option or (kind == "bar" and name is None):
            raise RaspError("this rule has no arrow", span=option[0].span if option else span, hint=_FORM)
        else:
            inside = kind == "bar"


def _letters(word: _Word, names: dict[str, None]) -> list[_Word]:
    """The characters of a word, but for the longest name at its end."""
    if word.quoted:
        return [word]
    cut = next((at for at in range(len(word.text)) if word.text[at:] in names), len(word.text))
    return [word._replace(text=text) for text in [*word.text[:cut], word.text[cut:]] if text]


def _split(option: list[_Word], names: dict[str, None]) -> tuple[list[str], str | None]:
    for word in option[:-1]:
        if not word.quoted and word.text in names:
            hint = f"a rule's name may only come last; write '{word.text}' for a symbol"
            raise RaspError(f"this grammar is not right-linear: `{word.text}` is not last", span=word.span, hint=hint)
    if option and not (last := option[-1]).quoted:
        if last.text in names:
            return [word.text for word in option[:-1]], last.text
        if last.text[0].isupper() or last.text[-1].isupper() or re.fullmatch("<.+>", last.text):
            hint = f"give it one, or write '{last.text}' for a symbol; use spaces in every option or in none"
            raise RaspError(f"`{last.text}` has no rule", span=last.span, hint=hint)
    return [word.text for word in option], None
