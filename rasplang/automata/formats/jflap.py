"""JFLAP's XML for finite automata."""

from __future__ import annotations

import math
import re
from xml.etree import ElementTree
from xml.sax.saxutils import escape, quoteattr

from rasplang.atoms import show
from rasplang.automata.base import Automaton
from rasplang.automata.convert import build
from rasplang.automata.formats.common import line_span, read_stamp, stamp, stamped_sketch, with_one_start
from rasplang.errors import RaspError, Source, Span

_NOT_XML = re.compile("[\x00-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]")


def write_jflap(automaton: Automaton) -> str:
    if automaton.kind == "wfsa":
        raise RaspError("JFLAP has no weights", hint="write a WFSA as .dot, .att, .rasp or .json")
    for text in map(str, [*automaton.alphabet, *automaton.states]):
        if _NOT_XML.search(text):
            raise RaspError(f"XML cannot hold the control character in {show(text)}", hint="use .dot, .rasp or .json")
    sketch = with_one_start(automaton)
    lines = ['<?xml version="1.0" encoding="UTF-8" standalone="no"?>', f"<!-- {stamp(automaton)} -->", "<structure>"]
    lines += ["\t<type>fa</type>", "\t<automaton>"]
    radius = 60 + 20 * len(sketch.states)
    for state, name in enumerate(sketch.states.atoms):
        angle = 2 * math.pi * state / len(sketch.states)
        place = f"<x>{80 + radius * (1 - math.cos(angle)):.1f}</x><y>{80 + radius * (1 - math.sin(angle)):.1f}</y>"
        marks = "<initial/>" * (state in sketch.starts) + "<final/>" * (state in sketch.accepts)
        lines.append(f'\t\t<state id="{state}" name={quoteattr(str(name))}>{place}{marks}</state>')
    for source, symbol, target in sketch.arcs:
        read = escape(str(sketch.symbol(symbol)))
        lines.append(f"\t\t<transition><from>{source}</from><to>{target}</to><read>{read}</read></transition>")
    return "\n".join([*lines, "\t</automaton>", "</structure>", ""])


def read_jflap(source: Source) -> Automaton:
    root, found = _parsed(source), read_stamp(source)
    sketch, states = stamped_sketch(found), list(root.iter("state"))
    names = {state.get("id", "").strip(): state.get("name", f"q{state.get('id')}") for state in states}
    if len(names) < len(states):
        raise RaspError("two states have the same id")
    if len(set(names.values())) < len(names):
        names = {key: f"q{key}" for key in names}
    for state, name in zip(states, names.values()):
        sketch.state(name)
        if state.find("initial") is not None:
            sketch.start(name)
        if state.find("final") is not None:
            sketch.accept(name)
    if not sketch.starts:
        raise RaspError("no state is marked as initial", hint="in JFLAP, right-click a state and tick Initial")
    taken = set(names.values())
    for count, transition in enumerate(root.iter("transition")):
        ends = [(transition.findtext(end) or "").strip() for end in ("from", "to")]
        for end in (end for end in ends if end not in names):
            places = [Span(source, *match.span()) for match in re.finditer(r"<transition\b", source.text)]
            raise RaspError(f"there is no state with the id {show(end)}", span=places[min(count, len(places) - 1)])
        steps = _steps(transition.findtext("read") or "", found is not None)
        between = [f"{names[ends[0]]}.{count}.{step}" for step in range(1, len(steps))]
        while taken.intersection(between):
            between = [name + "_" for name in between]
        path = [names[ends[0]], *between, names[ends[1]]]
        for before, symbols, after in zip(path, steps, path[1:]):
            for symbol in symbols:
                sketch.arc(before, symbol, after)
    return build(sketch, found.name if found else None)


def _steps(label: str, ours: bool) -> list[list[str]]:
    """The symbols that each step may read. To JFLAP a label is a string of characters, or a range such as [0-9]."""
    if ours or not label:
        return [[label]]
    if re.fullmatch(r"\[.-.\]", label):
        return [[chr(point) for point in range(ord(label[1]), ord(label[3]) + 1)]]
    return [[character] for character in label]


def _parsed(source: Source) -> ElementTree.Element:
    if (declaration := source.text.find("<!DOCTYPE")) >= 0:
        raise RaspError(
            "a JFLAP file has no DOCTYPE", span=Span(source, declaration, declaration + 9), hint="remove it"
        )
    text = source.text.lstrip()
    try:
        root = ElementTree.fromstring(text)
    except ElementTree.ParseError as error:
        line = error.position[0] - 1 + source.text.count("\n", 0, len(source.text) - len(text))
        raise RaspError(f"this is not XML: {str(error).split(':')[0]}", span=line_span(source, line)) from None
    kind = (root.findtext("type") or "").strip()
    if kind.lower() != "fa":
        what = f"a JFLAP file of type {show(kind)}" if kind else "not a JFLAP file"
        raise RaspError(f"this is {what}", hint="only finite automata are read, which have <type>fa</type>")
    return root
