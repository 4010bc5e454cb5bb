"""The text of a grammar: S -> a S b | ε."""

from __future__ import annotations

import re
from collections.abc import Container, Iterator
from typing import Any, NamedTuple

from rasplang.atoms import Atom, as_flag, describe
from rasplang.errors import RaspError, Source, Span

_TOKEN = re.compile(
    r"""(?P<arrow>->|→|::=)|(?P<bar>\|)|(?P<end>[;\n])|(?P<quoted>'(?:[^']|'')*'|"[^"]*")"""
    r"""|(?P<bare>(?:(?!->|::=)[^\s|;→'"])(?:(?!->|::=)[^\s|;→])*)|(?P<stray>\S)"""
)
_EMPTY = ("ε", "ϵ", "λ", "eps", "epsilon")
_FORM = "write rules as S -> a S | b T; T -> ε"


class Word(NamedTuple):
    text: str
    quoted: bool
    span: Span
    is_name: bool = False


def read_rules(rules: Any, words: Any, only_last: bool = False) -> list[tuple[str, list[Word]]]:
    """Each option with its name. Where characters are symbols, `only_last` looks for a name only at a word's end."""
    if isinstance(rules, list | tuple) and all(isinstance(rule, str) for rule in rules):
        rules = "\n".join(rules)
    if not isinstance(rules, str | Source):
        raise RaspError(f"a grammar must be a string or a list of strings, but got {describe(rules)}", hint=_FORM)
    options = list(_options(rules if isinstance(rules, Source) else Source("<grammar>", rules)))
    if not options:
        raise RaspError("this grammar has no rules", hint=_FORM)
    names = {name for name, _ in options}
    words = any(len(option) > 1 for _, option in options) if words is None else as_flag(words, "words")
    found, sizes = [], sorted(set(map(len, names)), reverse=True)
    for name, option in options:
        option = [
            word for word in option if word.text and (word.quoted or word.text in names or word.text not in _EMPTY)
        ]
        option = option if words else [part for word in option for part in _letters(word, names, sizes, only_last)]
        option = [word._replace(is_name=not word.quoted and word.text in names) for word in option]
        for word in option[-1:] if only_last else option:
            looks_so = word.text[0].isupper() or word.text[-1].isupper() or re.fullmatch("<.+>", word.text)
            if not (word.quoted or word.is_name) and (looks_so or (not only_last and _holds_name(word.text, names))):
                hint = f"give it one, or write '{word.text}' for a symbol; use spaces in every option or in none"
                raise RaspError(f"`{word.text}` has no rule", span=word.span, hint=hint)
        found.append((name, option))
    return found


def spelled_symbol(symbol: Atom, names: Container[str], spaced: bool = True) -> str:
    """In quotes, unless it cannot be taken for anything else."""
    text = str(symbol)
    plain = re.fullmatch(r"[a-z0-9_]*|[(){}\[\]+*/=,.-]", text) and (spaced or len(text) < 2)
    return text if plain and text not in _EMPTY and text not in names else "'" + text.replace("'", "''") + "'"


def is_bare(name: object) -> bool:
    """Whether it can be a name."""
    match = isinstance(name, str) and _TOKEN.fullmatch(name)
    return bool(match and match.lastgroup == "bare")


def _options(source: Source) -> Iterator[tuple[str, list[Word]]]:
    """Each option with the name that it belongs to. A line that begins with | goes on with the rule above."""
    name: str | None = None
    option: list[Word] = []
    inside = False
    for match in _TOKEN.finditer(source.text + "\n"):
        kind, text, span = match.lastgroup, match[0], Span(source, *match.span())
        if kind == "stray":
            raise RaspError("this quote is never closed", span=span, hint="write a quote as ''''")
        if kind in ("bare", "quoted"):
            unquoted = text[1:-1].replace(2 * text[0], text[0]) if kind == "quoted" else text
            option.append(Word(unquoted, kind == "quoted", span))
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


def _letters(word: Word, names: set[str], sizes: list[int], only_last: bool) -> Iterator[Word]:
    """The characters of a word, but for the longest names in it."""
    at, text = 0, word.text
    while at < len(text):
        fitting = (
            size for size in sizes if text[at : at + size] in names and (not only_last or at + size == len(text))
        )
        size = len(text) if word.quoted else next(fitting, 1)
        yield word._replace(text=text[at : (at := at + size)])


def _holds_name(text: str, names: set[str]) -> bool:
    """As "aSb" does, among options with spaces."""
    return any(letter.isupper() and letter in names for letter in text)
