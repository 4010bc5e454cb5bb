"""Pictures of counter machines, grammars, derivations and saturated nets."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from itertools import islice
from typing import Any

from rasplang import limits
from rasplang.atoms import Tokens, brief
from rasplang.automata.counters import do_texts, when_texts
from rasplang.automata.formats.dot import STYLE
from rasplang.automata.parsing import parse
from rasplang.automata.unbounded import levels
from rasplang.errors import RaspError
from rasplang.views import graphs

Render = Callable[[str], bytes]
_ACCEPTING, _NAME = 'fillcolor="#d7ecd9"', 'fillcolor="#dce6f7"'
_BOX = 'shape=box, style="filled,rounded", width=0.3, height=0.3'
_CONFIGURATIONS, _DEPTH = 16, 5


def counter_machine(machine: Any, tokens: Tokens | None) -> Render:
    """Its diagram; or, on an input, its counters."""
    if tokens is not None:
        return _traces(machine, tokens, machine.counters)
    lines, arcs = _start(machine.start_index), dict[Any, dict[str, list[Any]]]()
    for state, name in enumerate(machine.states):
        tests = [", ".join(when_texts(when)) for final, when in machine.finals if final == state]
        look = f", {_BOX if all(tests) else 'shape=circle'}, peripheries=2, {_ACCEPTING}" * bool(tests)
        lines.append(f"s{state} [label={_label([name, *(f'if {x}' for x in tests if all(tests))])}{look}];")
    for source, symbol, target, when, do in machine.moves:
        counting = f" if {', '.join(when_texts(when))}" * bool(when) + f" / {', '.join(do_texts(do))}" * bool(do)
        arcs.setdefault((source, target), {}).setdefault(counting, []).append(symbol)
    for (source, target), groups in arcs.items():
        texts = [f" {', '.join(map(str, symbols))}{counting} " for counting, symbols in groups.items()]
        lines.append(f"s{source} -> s{target} [label={_label(texts)}];")
    return _graph(lines, len(machine.states))


def grammar(value: Any, tokens: Tokens | None) -> Render:
    """A railway diagram for each name; or, on an input, its derivation."""
    if tokens is not None:
        return derivation(parse(value, tokens), None)
    lines = [f"node [{_BOX}]; graph [ranksep=0.25, nodesep=0.15];"]
    for name, text in reversed(list(enumerate(value.names))):
        lines.append(f"n{name} [label={_label([text])}, {_NAME}, penwidth=2]; e{name} [shape=point, width=0.1];")
    for rule, (name, option) in enumerate(value.rules):
        for at, part in enumerate(option):
            look = f"{_label([value.names[~part]])}, {_NAME}" if part < 0 else _label([value.alphabet[part]])
            lines.append(f"r{rule}_{at} [label={look}, group=g{rule}];")
        lines += [f'r{rule}_0 [label="ε", shape=plaintext, style=""];'] * (not option)
        lines.append(" -> ".join([f"n{name}", *(f"r{rule}_{at}" for at in range(len(option) or 1)), f"e{name};"]))
    return _graph(lines, sum(len(option) + 1 for _, option in value.rules))


def derivation(tree: Any, tokens: Tokens | None) -> Render:
    lines, inner = [f"graph [rankdir=TB, ordering=out, ranksep=0.25, nodesep=0.15]; node [{_BOX}];"], set(tree.parents)
    for node, (label, parent) in enumerate(zip(tree.labels, tree.parents)):
        look = f", {_NAME}" if node in inner else ', shape=plaintext, style=""' * (label == "")
        lines.append(f"s{node} [label={_label(['ε' if label == '' else label])}{look}];")
        lines += [f"s{parent} -> s{node} [arrowhead=none];"] * (parent >= 0)
    return _graph(lines, len(tree.labels))


def saturated(net: Any, tokens: Tokens | None) -> Render:
    """Its first configurations, each with its memory and answer; or, on an input, its memory."""
    width = net.carried.shape[1] - 1
    if tokens is not None:
        return _traces(net, tokens, [f"{'hc'[len(net.initial) > width]}{unit}" for unit in range(width)], -width)
    stepper, rows = net.stepper(net.alphabet), list[list[int]]()
    found = [stepper.start]
    for states, table in islice(levels(stepper, len(net.alphabet)), _DEPTH):
        if sum(map(len, found)) + len(states) > _CONFIGURATIONS and rows:
            break
        found.append(states)
        rows += table.tolist()
    lines = [f"node [{_BOX}];", *_start(0)]
    for state, (vector, answer) in enumerate(x for some in found for x in zip(some, stepper.read(some).tolist())):
        memory = " ".join(f"{x + 0.0:.3g}" for x in vector[len(net.initial) - width : len(net.initial)])
        look = f", {_ACCEPTING}" * (answer is True) + ', style="filled,rounded,dashed"' * (state >= len(rows))
        lines.append(f"s{state} [label={_label([f'[{memory}]', f'gives {brief(answer)}'])}{look}];")
    for state, row in enumerate(rows):
        for target in dict.fromkeys(row):
            symbols = ", ".join(str(symbol) for symbol, to in zip(net.alphabet, row) if to == target)
            lines.append(f"s{state} -> s{target} [label={_label([f' {symbols} '])}];")
    return _graph(lines, sum(map(len, found)))


def _traces(machine: Any, tokens: Tokens, names: Sequence[str], first: int = 0) -> Render:
    from rasplang.views.counting import traces

    values = machine.trajectories([tokens])[0][:, first:][:, : len(names)]
    return traces(f"{machine.name or machine.noun} gives {machine.run(tokens)}", tokens, values, dict(enumerate(names)))


def _start(state: int) -> list[str]:
    return ['start [label="", shape=none, style="", width=0, height=0];', f"start -> s{state};"]


def _label(lines: Iterable[object]) -> str:
    return "<" + "<br/>".join(map(graphs.text, lines)) + ">"


def _graph(lines: list[str], nodes: int) -> Render:
    if nodes > limits.DRAWN_NODES:
        raise RaspError(f"this picture would have {nodes:,} nodes, and the limit is {limits.DRAWN_NODES:,}")
    return partial(graphs.render, "\n".join(["digraph picture {", *STYLE, *lines, "}"]))
