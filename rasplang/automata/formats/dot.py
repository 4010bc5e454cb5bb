"""Graphviz DOT: for pictures, and as AALpy and LearnLib save automata."""

from __future__ import annotations

import html
import os
import re
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, Any

from rasplang.atoms import Atom, show
from rasplang.automata.base import Automaton
from rasplang.automata.convert import build
from rasplang.automata.formats.common import line_span, number, read_stamp, stamp, stamped_sketch
from rasplang.automata.sketch import Sketch
from rasplang.errors import RaspError, Source, Span, printable

_EMPTY_MOVES = ("", "ε", "ϵ", "λ", "eps", "epsilon", "<eps>", "&epsilon;", "&lambda;")
_HIDDEN = ("none", "point", "plaintext", "plain")
STYLE = [
    'graph [rankdir=LR, bgcolor=white, pad=0.2, nodesep=0.35, fontname="Helvetica"];',
    'node [shape=circle, style=filled, fillcolor="#f3f5f8", color="#39424e", fontname="Helvetica", fontsize=12];',
    'edge [color="#39424e", arrowsize=0.7, fontname="Helvetica", fontsize=11];',
]


def to_dot(automaton: Automaton) -> str:
    """A state diagram to look at: parallel transitions are one arrow, and weights are rounded."""
    sketch, weighted = automaton.sketch(), automaton.kind == "wfsa"
    noise = 1e-9 * max(map(abs, [*sketch.arcs.values(), *sketch.starts.values()]))

    def shown(text: Atom, weight: float = 1.0) -> str:
        name = _escaped(printable(str(text))) or "ε"
        return name if f"{weight:.3g}" == "1" else f"{name} / {weight:.3g}"

    lines = [*STYLE]
    for state, name in enumerate(automaton.states):
        weight = sketch.accepts.get(state, 0)
        look = ', shape=doublecircle, fillcolor="#d7ecd9"' * (abs(weight) > noise)
        lines.append(f's{state} [label="{shown(name, weight if look else 1)}"{look}];')
    for (source, target), arcs in sketch.grouped().items():
        labels = [shown(symbol, weight) for symbol, weight in arcs if abs(weight) > noise]
        width = 1 if weighted else 8
        text = "\\n".join(", ".join(labels[at : at + width]) for at in range(0, len(labels), width))
        lines += [f's{source} -> s{target} [label=" {text} "];'] * bool(labels)
    starts = {state: f"{weight:.3g}" for state, weight in sketch.starts.items() if abs(weight) > noise}
    return _digraph(lines, {state: "" if weight == "1" else weight for state, weight in starts.items()})


def write_dot(automaton: Automaton) -> str:
    """A file that reads back exactly, and that AALpy and LearnLib read: an edge for each symbol."""
    sketch, weighted = automaton.sketch(), automaton.kind == "wfsa"
    lines = [f"// {stamp(automaton)}", "rankdir=LR;"]
    for state, name in enumerate(automaton.states):
        weight = f"/{sketch.accepts[state]!r}" if weighted and state in sketch.accepts else ""
        shape = "doublecircle" if state in sketch.accepts else "circle"
        lines.append(f's{state} [label="{_escaped(str(name))}{weight}", shape={shape}];')
    for (source, symbol, target), value in sketch.arcs.items():
        text = _escaped(str(sketch.symbol(symbol))) or "ε"
        weight = f"/{value!r}" * weighted
        lines.append(f's{source} -> s{target} [label="{text}{weight}"];')
    return _digraph(lines, {state: repr(weight) * weighted for state, weight in sketch.starts.items()})


def _digraph(lines: list[str], starts: dict[int, str]) -> str:
    for count, (state, label) in enumerate(starts.items()):
        lines.append(f'__start{count} [label="", shape=none, style="", width=0, height=0];')
        lines.append(f'__start{count} -> s{state} [label="{label}"];')
    return "\n".join(["digraph automaton {", *lines, "}", ""])


def _escaped(text: str) -> str:
    """Graphviz gives a meaning to backslashes and entities, and we to a plain ε."""
    return re.sub('[&"\\\\ε\x00-\x1f\x7f-\x9f\ud800-\udfff]', lambda match: f"&#{ord(match[0])};", text).replace(
        "&#92;", "\\\\"
    )


def _unescaped(label: str) -> str:
    def character(match: re.Match[str]) -> str:
        if match[1]:
            return "\n" if match[1] in "nlr" else match[1]
        return chr(int(match[2])) if match[2] and int(match[2]) <= sys.maxunicode else html.unescape(match[0])

    return re.sub(r"\\([nlr\\])|&#(\d{1,7});|&#?\w+;", character, label)


def read_dot(source: Source) -> Automaton:
    graph, found = _parsed(source), read_stamp(source)
    sketch = stamped_sketch(found)
    looks = {
        str(node): {key: node.attr.get(key) or "" for key in ("label", "shape", "style", "peripheries")}
        for node in graph
    }
    edges = [(str(edge[0]), str(edge[1]), edge.attr.get("label") or "") for edge in graph.edges_iter()]
    graph.close()
    entered, labelled = {target for _, target, _ in edges}, {tail for tail, _, label in edges if label.strip()}
    arrows = {
        node
        for node, look in looks.items()
        if node not in entered
        and (
            node.startswith("__start")
            or look["shape"] == "point"
            or "invis" in look["style"]
            or (look["shape"].lower() in _HIDDEN and node not in labelled)
        )
    }
    moves = [edge for edge in edges if edge[0] not in arrows]
    if found is None:
        _check_acceptor(looks, moves)
    names = _add_states(sketch, {node: look for node, look in looks.items() if node not in arrows})
    for tail, head, label in edges:
        try:
            if tail in arrows:
                sketch.start(names[head], _weighted("/" + label)[1] if sketch.kind == "wfsa" and label else None)
                continue
            text, weight = _weighted(label) if sketch.kind == "wfsa" else (label, None)
            for symbol in [_unescaped(text) if text != "ε" else ""] if found else _symbols(text):
                sketch.arc(names[tail], symbol, names[head], weight)
        except RaspError as error:
            place = re.search(f'{re.escape(tail)}"?\\s*->\\s*"?{re.escape(head)}.*{re.escape(label)}', source.text)
            error.span = Span(source, *place.span()) if place else None
            raise
    if not sketch.starts:
        hint = 'add `__start0 [label="", shape=none]; __start0 -> s0;` with your own state for s0'
        raise RaspError("no arrow points at a start state", hint=hint)
    return build(sketch, found.name if found else None)


def _add_states(sketch: Sketch, looks: dict[str, dict[str, str]]) -> dict[str, str]:
    """Each node's name: its label, if the labels tell all nodes apart."""
    accepting: dict[str, float | None] = {}
    labels = {node: node if look["label"] in ("", "\\N") else look["label"] for node, look in looks.items()}
    for node, look in looks.items():
        if look["shape"].lower().startswith("double") or look["peripheries"] == "2":
            labels[node], accepting[node] = _weighted(labels[node]) if sketch.kind == "wfsa" else (labels[node], None)
    names = {node: _unescaped(label) for node, label in labels.items()}
    if max(Counter(names.values()).values(), default=1) > 1:
        names = {node: node for node in looks}
    for node, name in names.items():
        sketch.state(name)
        if node in accepting:
            sketch.accept(name, accepting[node])
    return names


def _weighted(label: str) -> tuple[str, float]:
    text, slash, weight = label.rpartition("/")
    value = number(weight) if slash else None
    if value is None:
        raise RaspError(f"the label {show(label)} has no weight", hint='in a WFSA it is written as "a/0.5"')
    return text, value


def _symbols(label: str) -> list[str]:
    """People list several symbols on one edge. Commas within brackets are part of a symbol, as in `send(1, 2)`."""
    parts = [_unescaped(label)]
    if len(parts[0]) > 1:
        parts = [part.strip() for part in re.split(r"[,\n](?![^(\[{]*[)\]}])", parts[0])]
        parts = [part for part in parts if part] or [_unescaped(label)]
    return ["" if part in _EMPTY_MOVES else part for part in parts]


def _check_acceptor(looks: dict[str, dict[str, str]], moves: list[tuple[str, str, str]]) -> None:
    hint = "only DFAs and NFAs are read, whose accepting states have shape=doublecircle"
    if any("record" in look["shape"] and "|" in look["label"] for look in looks.values()):
        raise RaspError("the states have outputs, so this is a Moore machine", hint=hint)
    if moves and all(re.search(r"\S\s*/\s*\S", label) for _, _, label in moves):
        raise RaspError(f"the edges have outputs or weights, as in {show(moves[0][2])}: this is no acceptor", hint=hint)
    if moves and not any(label for _, _, label in moves):
        raise RaspError("no edge has a label, so this graph is not an automaton", hint='write s0 -> s1 [label="a"];')


def _parsed(source: Source) -> Any:
    import pygraphviz

    with _errors_into() as log:
        try:
            graph = pygraphviz.AGraph(string=source.text.replace("\0", " ") + "\n")
        except (pygraphviz.DotError, ValueError, LookupError):
            graph = None
        log.seek(0)
        complaint = re.search(r"syntax error in line (\d+)(.*)", log.read().decode(errors="replace"))
    if graph is None or complaint:
        span = line_span(source, int(complaint[1]) - 1) if complaint else None
        cause = f": syntax error{complaint[2]}" if complaint else ""
        raise RaspError(
            f"this is not DOT{cause}", span=span, hint='a DOT file is like: digraph { s0 -> s1 [label="a"]; }'
        )
    if not graph.is_directed():
        raise RaspError("this graph's edges have no direction", hint="an automaton is a `digraph`, with `->`")
    if graph.has_node(""):
        raise RaspError('a node is named ""', hint="give it a name; the start arrow comes from one named __start0")
    return graph


@contextmanager
def _errors_into() -> Iterator[IO[bytes]]:
    """Graphviz reports only on the process's standard error."""
    with tempfile.TemporaryFile() as log:
        saved = os.dup(2)
        os.dup2(log.fileno(), 2)
        try:
            yield log
        finally:
            os.dup2(saved, 2)
            os.close(saved)
