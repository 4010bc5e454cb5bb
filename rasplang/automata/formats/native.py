"""Our own forms: a block of the language, and the JSON of `to_dict`."""

from __future__ import annotations

import re
from collections.abc import Container
from typing import Any, TypeVar

import numpy as np

from rasplang.atoms import Atom, show
from rasplang.automata.base import Automaton, Reader
from rasplang.automata.convert import build
from rasplang.automata.formats.common import VERSION
from rasplang.automata.sketch import Sketch
from rasplang.errors import RaspError

R = TypeVar("R", bound=Reader)


def write_block(automaton: Automaton, reserved: Container[str]) -> str:
    """A program that defines the automaton. A state that nothing leads to or from is left out of a DFA or an NFA."""

    def is_name(text: object) -> bool:
        return isinstance(text, str) and text.isascii() and text.isidentifier() and text not in reserved

    def weighed(text: str, weight: float) -> str:
        return f"{text}: {_literal(int(weight) if weight in range(-9, 10) else weight)}" if weighted else text

    sketch, weighted = automaton.sketch(), automaton.kind == "wfsa"
    names = [str(name) if is_name(name) else _literal(name) for name in automaton.states]
    groups = sketch.grouped()
    mentioned = dict.fromkeys([*sketch.starts, *(state for pair in groups for state in pair)])
    if weighted and list(mentioned) != list(range(len(names))):  # this keeps the order of a vector's entries
        mentioned = dict.fromkeys(range(len(names)))
        sketch.starts = {state: sketch.starts.get(state, 0) for state in mentioned}
    clauses = {
        "alphabet": list(map(_literal, automaton.alphabet)),
        "start": [weighed(names[state], weight) for state, weight in sketch.starts.items()],
        "accept": [weighed(names[state], weight) for state, weight in sketch.accepts.items() if state in mentioned],
    }
    lines = [f"{verb} {', '.join(items)};" for verb, items in clauses.items() if items]
    for (source, target), arcs in groups.items():
        symbols = ", ".join(weighed(_literal(symbol), weight) for symbol, weight in arcs)
        lines.append(f"{names[source]} -> {names[target]} on {symbols};")
    name = automaton.name if is_name(automaton.name) and automaton.name[0] != "_" else "automaton"  # type: ignore[index]
    return f"# rasplang format {VERSION}\n{automaton.kind} {name} {{\n    " + "\n    ".join(lines) + "\n}\n"


def _literal(atom: Atom) -> str:
    """The language has no escapes and no exponents, but "%c" % 34 is a quote."""
    if isinstance(atom, str):
        pieces = re.split('(["\x00-\x1f\x7f-\x9f\ud800-\udfff])', atom)
        parts = [f'("%c" % {ord(piece)})' if at % 2 else f'"{piece}"' for at, piece in enumerate(pieces) if piece]
        return f"({' + '.join(parts)})" if len(parts) > 1 else "".join(parts) or '""'
    text = np.format_float_positional(atom, trim="0") if isinstance(atom, float) else str(atom)
    return f"({text})" if isinstance(atom, bool) or text.startswith("-") else text


def from_dict(data: dict[str, Any]) -> Automaton:
    try:
        sketch, weighted = Sketch(data["kind"], data["alphabet"]), data["kind"] == "wfsa"
        for state in data["states"]:
            sketch.state(state)
        listed = len(sketch.states)
        for key, add in ("start", sketch.start), ("accept", sketch.accept_known):
            for entry in data[key]:
                add(*(entry if weighted else [entry]))
        for transition in data["transitions"]:
            sketch.arc(*transition)
        if unlisted := sketch.states.atoms[listed:]:
            raise RaspError(f"the state {show(unlisted[0])} is not in the list of states")
    except KeyError as error:
        raise RaspError(f"this automaton has no {error}") from None
    except TypeError:
        raise RaspError("this automaton's lists are not as `write` makes them") from None
    return labelled(build(sketch), data)


def labelled(reader: R, data: dict[str, Any]) -> R:
    """With the name and the notes that a file gives it."""
    name, notes = data.get("name"), data.get("notes")
    reader.name = name if isinstance(name, str) else None
    return reader.noted(list(map(str, notes)) if isinstance(notes, list) else [])
