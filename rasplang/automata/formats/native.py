"""Our own forms: a block of the language, a grammar's rules, and the JSON of `to_dict`."""

from __future__ import annotations

import re
from collections.abc import Callable, Container
from typing import Any

import numpy as np

from rasplang.atoms import Atom, show
from rasplang.automata.base import Automaton, Reader
from rasplang.automata.cfg import Grammar, cfg
from rasplang.automata.convert import build
from rasplang.automata.counters import CounterMachine, do_texts, when_texts
from rasplang.automata.formats.common import VERSION, read_stamp
from rasplang.automata.saturated import Saturated
from rasplang.automata.sketch import Sketch
from rasplang.errors import RaspError, Source


def write_block(automaton: Any, reserved: Container[str]) -> str:
    """A program that defines the automaton. A state that nothing leads to or from is left out of a DFA or an NFA."""

    def is_name(text: object) -> bool:
        return isinstance(text, str) and text.isascii() and text.isidentifier() and text not in reserved

    names = [str(name) if is_name(name) else _literal(name) for name in automaton.states]
    lines = _counter_clauses(automaton, names) if automaton.kind == "counter" else _clauses(automaton, names)
    name = automaton.name if is_name(automaton.name) and automaton.name[0] != "_" else "automaton"
    return f"# rasplang format {VERSION}\n{automaton.kind} {name} {{\n    " + "\n    ".join(lines) + "\n}\n"


def _counter_clauses(machine: CounterMachine, names: list[str]) -> list[str]:
    def listed(word: str, texts: list[str]) -> str:
        return f" {word} {', '.join(texts)}" * bool(texts)

    lines = [f"alphabet {', '.join(map(_literal, machine.alphabet))};"] * bool(machine.alphabet)
    lines.append(f"start {names[machine.start_index]};")
    lines += [f"accept {names[state]}{listed('when', when_texts(when))};" for state, when in machine.finals]
    for source, symbol, target, when, do in machine.moves:
        counting = listed("when", when_texts(when)) + listed("do", do_texts(do))
        lines.append(f"{names[source]} -> {names[target]} on {_literal(symbol)}{counting};")
    return lines


def _clauses(automaton: Automaton, names: list[str]) -> list[str]:
    def weighed(text: str, weight: float) -> str:
        return f"{text}: {_literal(int(weight) if weight in range(-9, 10) else weight)}" if weighted else text

    sketch, weighted = automaton.sketch(), automaton.kind == "wfsa"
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
    return lines


def write_rules(grammar: Grammar) -> str:
    return f"# rasplang format {VERSION}\n{grammar.text()}\n"


def read_rules(source: Source) -> Grammar:
    """Lines that begin with # are comments."""
    read_stamp(source)
    return cfg(source._replace(text=re.sub(r"(?m)^[ \t]*#.*", "", source.text)))


def _literal(atom: Atom) -> str:
    """The language has no escapes and no exponents, but "%c" % 34 is a quote."""
    if isinstance(atom, str):
        pieces = re.split('(["\x00-\x1f\x7f-\x9f\ud800-\udfff])', atom)
        parts = [f'("%c" % {ord(piece)})' if at % 2 else f'"{piece}"' for at, piece in enumerate(pieces) if piece]
        return f"({' + '.join(parts)})" if len(parts) > 1 else "".join(parts) or '""'
    text = np.format_float_positional(atom, trim="0") if isinstance(atom, float) else str(atom)
    return f"({text})" if isinstance(atom, bool) or text.startswith("-") else text


def from_dict(data: dict[str, Any]) -> Reader:
    try:
        reader = READERS[data["kind"]](data)
    except KeyError as error:
        raise RaspError(f"this automaton has no {error}") from None
    except TypeError:
        raise RaspError("this automaton's lists are not as `write` makes them") from None
    name, notes = data.get("name"), data.get("notes")
    reader.name = name if isinstance(name, str) else None
    facts = {fact: data[fact] for fact in _FACTS if fact in data}
    return reader.noted(list(map(str, notes)) if isinstance(notes, list) else [], **facts)


def _automaton(data: dict[str, Any]) -> Automaton:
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
    return build(sketch)


def _from_parts(kind: Callable[..., Reader], parts: str) -> Callable[[dict[str, Any]], Reader]:
    return lambda data: kind(*(data[part] for part in parts.split()))


_FACTS = ("finished", "proved", "agreement", "tested", "queries", "counterexamples", "sizes", "patterns")
READERS: dict[str, Callable[[dict[str, Any]], Reader]] = {
    **dict.fromkeys(["dfa", "nfa", "wfsa"], _automaton),
    "counter": _from_parts(CounterMachine, "transitions start accept alphabet"),
    "grammar": _from_parts(Grammar, "rules alphabet start"),
    "saturated": _from_parts(Saturated, "arch alphabet given carried initial outputs outcomes"),
}
