"""AT&T text, as OpenFst, foma and HFST print it. The first line's state is the start."""

from __future__ import annotations

import math
import re
from typing import Any, NamedTuple

from rasplang.atoms import show
from rasplang.automata.base import Automaton
from rasplang.automata.convert import build
from rasplang.automata.formats.common import filled_lines, line_span, number, with_one_start
from rasplang.automata.sketch import Sketch
from rasplang.errors import RaspError, Source

_EMPTY_MOVES = ("<eps>", "<epsilon>", "@0@", "@_EPSILON_SYMBOL_@")
_ESCAPES = {" ": "@_SPACE_@", "\t": "@_TAB_@"}
_FORM = "a line is `source target symbol`, or an accepting state alone; a weight may follow either"


class _Line(NamedTuple):
    """A transition or, without a target, an accepting state."""

    at: int
    source: int
    target: int | None
    symbol: str
    weight: float | None


def write_att(automaton: Automaton) -> str:
    """Each symbol stands twice, as input and as output: the form that every tool reads."""
    sketch, weighted = with_one_start(automaton), automaton.kind == "wfsa"
    (start,) = sketch.starts
    symbols = [*(_escaped(str(symbol)) for symbol in automaton.alphabet), _EMPTY_MOVES[0]]
    rows: list[tuple[Any, ...]] = [
        (source, target, symbols[symbol], symbols[symbol], *[weight] * weighted)
        for (source, symbol, target), weight in sketch.arcs.items()
        if weight
    ]
    rows += [(state, *[weight] * weighted) for state, weight in sketch.accepts.items() if weight]
    rows.sort(key=lambda row: row[0] != start)
    if not rows or rows[0][0] != start:
        rows.insert(0, (start, "Infinity"))  # OpenFst's way to name a state that does not accept
    return "".join("\t".join(map(str, row)) + "\n" for row in rows)


def read_att(source: Source, weights: str | None = None) -> Automaton:
    if weights not in (None, "real", "costs"):
        raise RaspError(f'weights must be "real" or "costs", but got {show(weights)}')
    rows = [(at, _fields(line)) for at, line in filled_lines(source) if not line.lstrip().startswith("#")]
    if not rows:
        raise RaspError("there is no automaton in this file", hint=_FORM)
    # Four fields are an input and an output, or else a symbol and a weight.
    twice = all(len(fields) != 3 and (len(fields) != 4 or fields[2] == fields[3]) for _, fields in rows)
    twice |= weights is None and all(
        len(fields) != 3 and re.fullmatch(r"\d*", "".join(fields[2:4])) for _, fields in rows
    )
    lines = [_line(source, at, fields, twice) for at, fields in rows]
    live = [line for line in lines if line.weight != math.inf]
    weighted = weights is not None or any(line.weight for line in live)
    if weighted and weights is None and (unclear := next((line for line in live if not line.weight), None)):
        raise RaspError(
            "this line has no weight, or 0, and others have one: are they weights or costs?",
            span=line_span(source, unclear.at),
            hint='pass weights="costs" if they are negative logarithms, as in OpenFst, or else weights="real"',
        )
    sketch = Sketch("wfsa" if weighted else None)
    sketch.start(lines[0].source)
    for line in live:
        try:
            weight = line.weight if weighted else None
            if weights == "costs" and weight is not None:
                if not abs(weight) < 700:
                    raise RaspError(f"the cost {weight} is too large for its weight to fit a float")
                weight = math.exp(-weight)
            if line.target is None:
                sketch.accept(line.source, weight)
            else:
                sketch.arc(line.source, line.symbol, line.target, weight)
        except RaspError as error:
            error.span = line_span(source, line.at)
            raise
    return build(sketch)


def _fields(line: str) -> list[str]:
    """Between tabs a space may be a symbol."""
    if re.match(r"\s*\d+ *\t+ *\d+ *\t", line):
        fields = [field.strip() or field for field in line.lstrip().split("\t") if field]
        return fields[:3] + [field for field in fields[3:] if field.strip() or field == fields[2]]
    return line.split()


def _line(source: Source, at: int, fields: list[str], twice: bool) -> _Line:
    def refusal(message: str, hint: str = _FORM) -> RaspError:
        return RaspError(message, span=line_span(source, at), hint=hint)

    states, rest = (fields[:1], fields[1:]) if len(fields) < 3 else (fields[:2], fields[3:])
    if not all(re.fullmatch("[0-9]{1,18}", state) for state in states):
        raise refusal("a state must be a whole number")
    if len(fields) > 3 and (twice or len(fields) > 4 or number(rest[0]) is None) and rest.pop(0) != fields[2]:
        hint = 'only acceptors are read; if the fourth column holds weights, pass weights="real" or weights="costs"'
        raise refusal("the output differs from the input, so this is a transducer", hint)
    weight = number(rest[0]) if rest else None
    if len(rest) > 1 or (rest and weight is None):
        raise refusal(f"expected a weight or the end of the line, but got {show(' '.join(rest))}")
    if len(fields) < 3:
        return _Line(at, int(fields[0]), None, "", weight)
    return _Line(at, int(fields[0]), int(fields[1]), _unescaped(fields[2]), weight)


def _escaped(symbol: str) -> str:
    text = "".join(_ESCAPES.get(character, character) for character in symbol)
    if _unescaped(text) != symbol or text.split() != [text]:
        raise RaspError(f"AT&T text cannot hold the symbol {show(symbol)}", hint="use .dot, .rasp or .json")
    return text


def _unescaped(text: str) -> str:
    for character, escape in _ESCAPES.items():
        text = text.replace(escape, character)
    return "" if text in _EMPTY_MOVES else text
