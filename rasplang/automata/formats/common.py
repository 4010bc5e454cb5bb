"""What the formats share: places for errors, and a comment that says what a format has no place for."""

from __future__ import annotations

import json
import re
from typing import NamedTuple

from rasplang.atoms import show
from rasplang.automata.base import Automaton
from rasplang.automata.convert import KINDS
from rasplang.automata.names import fresh
from rasplang.automata.sketch import Sketch
from rasplang.errors import RaspError, Source, Span

VERSION = 1
_STAMP = re.compile(r"^(?://|#|<!--) rasplang format (\d{1,9})\b ?(\{.*\})?", re.MULTILINE)


class Stamp(NamedTuple):
    kind: str
    name: str | None
    alphabet: list[str]


def stamp(automaton: Automaton) -> str:
    """The text of a comment, in which nothing can end a comment or look like an edge."""
    facts = json.dumps(Stamp(automaton.kind, automaton.name, list(map(str, automaton.alphabet)))._asdict())
    return f"rasplang format {VERSION} " + facts.replace("-", "\\u002d").replace("label", "\\u006cabel")


def read_stamp(source: Source) -> Stamp | None:
    """None for a file that another program wrote."""
    match = _STAMP.search(source.text)
    if match is None:
        return None
    span = Span(source, *match.span())
    check_version(int(match[1]), span)
    if match[2] is None:
        return None
    try:
        found = Stamp(**json.loads(match[2]))
        if found.kind in KINDS and isinstance(found.name, str | None) and all(map(str.__len__, found.alphabet)):
            return found
    except (ValueError, TypeError, RecursionError):
        pass
    raise RaspError("this comment is damaged", span=span, hint="remove it, or write the file again")


def check_version(version: object, span: Span | None = None) -> None:
    if version != VERSION:
        message = f"this file has format {show(version)}, and this rasplang reads format {VERSION}"
        raise RaspError(message, span=span, hint="a later format needs a later rasplang")


def stamped_sketch(found: Stamp | None) -> Sketch:
    """Someone may have edited the file since, so a DFA may have become an NFA, and new symbols are welcome."""
    sketch = Sketch(None if found is None or found.kind == "dfa" else found.kind, found.alphabet if found else None)
    sketch.open = True
    return sketch


def with_one_start(automaton: Automaton) -> Sketch:
    """Its parts, with a new start state if it has several or a weighted one."""
    sketch = automaton.sketch()
    if list(sketch.starts.values()) == [1.0]:
        return sketch
    name, names, starts = fresh("start", automaton.states), automaton.states, sketch.starts
    sketch.starts = {}
    sketch.start(name)
    for (source, symbol, target), weight in list(sketch.arcs.items()) if automaton.kind == "wfsa" else ():
        if source in starts:
            sketch.arc(name, sketch.symbol(symbol), names[target], starts[source] * weight)
    for state, weight in starts.items():
        if automaton.kind == "wfsa":
            sketch.accept(name, weight * sketch.accepts.get(state, 0))
        else:
            sketch.arc(name, "", names[state])
    return sketch


def line_span(source: Source, index: int) -> Span:
    """The line with this index, from 0."""
    lines = source.text.split("\n")[: index + 1]
    start = sum(map(len, lines[:-1])) + len(lines) - 1
    return Span(source, start, start + len(lines[-1]))


def filled_lines(source: Source) -> list[tuple[int, str]]:
    """The lines that are not blank, each with its index."""
    return [(index, line) for index, line in enumerate(source.text.split("\n")) if line and not line.isspace()]


def number(text: str) -> float | None:
    """The number that a text spells, if it does."""
    try:
        return None if "_" in text else float(text)
    except ValueError:
        return None
