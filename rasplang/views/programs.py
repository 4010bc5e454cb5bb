"""An s-op's layers and heads, and a compiled model's circuit, in DOT."""

from __future__ import annotations

from itertools import groupby
from typing import Any

from rasplang import limits
from rasplang.atoms import Tokens, brief
from rasplang.errors import RaspError
from rasplang.graph import nodes
from rasplang.graph.layers import layers_of, selector_of
from rasplang.graph.nodes import Const, Node, Scan, SelectorNode
from rasplang.graph.text import expression
from rasplang.sops.handles import Selector, SOp
from rasplang.sops.origins import Origins
from rasplang.sops.worksheet import worksheet
from rasplang.views.graphs import FONT, text

_INPUT, _HEAD, _MLP, _MARK = "#eeeeee", "#d6e6f5", "#fdebd0", "#2b6cb0"
_SHOWN_TOKENS, _GRID_TOKENS = 40, 20
_START = f"""digraph {{
graph [fontname="{FONT}", fontsize=13, labeljust=l, nodesep=0.35, ranksep=0.35, newrank=true];
node [shape=plain, fontname="{FONT}", fontsize=11];
edge [color="#666666", arrowsize=0.7, fontname="{FONT}", fontsize=9];"""


def program_dot(sop: SOp, tokens: Tokens) -> str:
    """A box for each input, head, named s-op and the output. Other elementwise steps are written inside the boxes."""
    origins, depth = Origins(sop), layers_of(sop.node)
    names = {node: name for node, name in origins.names.items() if not isinstance(node, Const)}
    heads = [node for node in depth if selector_of(node) is not None or isinstance(node, Scan)]
    inputs = [node for node in depth if node is nodes.INDICES or nodes.INPUT in node.children]
    names |= {node: f"head{at}" for at, node in enumerate(heads, 1) if node not in names and node is not nodes.LENGTH}
    names.setdefault(sop.node, "output")
    boxed = {*heads, *inputs, *(node for node in names if node in depth and not isinstance(node, SelectorNode))}
    number = {node: at for at, node in enumerate(node for node in depth if node in boxed)}
    if len(number) > limits.DRAWN_NODES:
        message = f"this s-op has {len(number):,} parts to draw, and the limit is {limits.DRAWN_NODES:,}"
        raise RaspError(message, hint="draw one of the s-ops that it is made of")

    sources: dict[Node, set[Node]] = {}
    for node in depth:
        sources[node] = {x for child in node.children for x in ({child} if child in boxed else sources[child])}
    lines = [_START]
    for layer, group in groupby(sorted(number, key=depth.__getitem__), depth.__getitem__):
        title = f"layer {layer - 1}" if layer else "input"
        lines.append(f'subgraph cluster_{layer} {{ label="{title}"; style=rounded; color="#aaaaaa";')
        for node in group:
            colour = _HEAD if node in heads else _INPUT if node in inputs else _MLP
            lines.append(f"n{number[node]} [label=<{_box(node, names, tokens, colour)}>];")
        lines.append("}")
    lines += [f"n{at} -> n{number[node]};" for node in number for at in sorted(map(number.__getitem__, sources[node]))]
    return "\n".join([*lines, "}"])


def _box(node: Node, names: dict[Node, str], tokens: Tokens, colour: str) -> str:
    shown, selector = tokens[:_SHOWN_TOKENS], selector_of(node)
    definition = expression(node, names, 4)
    titles = [definition if names.get(node, definition) == definition else f"{names[node]} = {definition}"]
    if selector in names:
        titles.append(f"{names[selector]} = {expression(selector, names, 4)}")
    rows = [_wide(text(title, 80), len(shown), colour) for title in titles]
    table = _value(Selector(selector), tokens) if selector and 0 < len(tokens) <= _GRID_TOKENS else None
    if table is not None:
        rows.append(_row(" ", [f"<TD>{text(token, 8)}</TD>" for token in tokens]))
        for token, selected in zip(tokens, table):
            rows.append(_row(text(token, 8), [f'<TD BGCOLOR="{_MARK if x else "white"}"> </TD>' for x in selected]))
    values = _value(SOp(node), tokens)
    if values is None:
        rows.append(_wide("no value on this input", len(shown), "white"))
    elif values:
        rows.append(_row("=", [f"<TD><B>{text(brief(value), 10)}</B></TD>" for value in values[:_SHOWN_TOKENS]]))
    return _table(rows)


def _value(handle: Selector | SOp, tokens: Tokens) -> Any:
    try:
        return worksheet(tokens).run(handle)
    except RaspError:
        return None


def circuit_dot(circuit: Any) -> str:
    """Edges from the embedding that carry only the constant and the BOS mark are left out."""
    if len(circuit.components) > limits.DRAWN_NODES:
        message = f"this model has {len(circuit.components):,} parts to draw, and the limit is {limits.DRAWN_NODES:,}"
        raise RaspError(message, hint="print(model) lists them")
    lines, number = [_START], {part.name: at for at, part in enumerate(circuit.components)}
    for part in circuit.components:
        colour = {"head": _HEAD, "mlp": _MLP}.get(part.kind, _INPUT) if part.needed else "white"
        place = f": {part.sop}" * bool(part.sop) + f", line {part.line}" * bool(part.line)
        rows = [_wide(f"<B>{text(part.name + place)}</B>", 0, colour), _wide(text(part.computes), 0, "white")]
        lines.append(f"n{number[part.name]} [label=<{_table(rows)}>];")
    roles: dict[tuple[int, int], list[str]] = {}
    for edge in circuit.edges:
        if max(edge.directions) > 1:
            roles.setdefault((number[edge.source], number[edge.target]), []).append(edge.role)
    for (source, target), kinds in roles.items():
        lines.append(f'n{source} -> n{target} [label=" {", ".join(kind for kind in kinds if kind != "input")}"];')
    return "\n".join([*lines, "}"])


def _wide(label: str, columns: int, colour: str) -> str:
    return f'<TR><TD COLSPAN="{columns + 1}" BGCOLOR="{colour}" ALIGN="LEFT">{label}</TD></TR>'


def _row(head: str, cells: list[str]) -> str:
    return f"<TR><TD>{head}</TD>{''.join(cells)}</TR>"


def _table(rows: list[str]) -> str:
    return f'<TABLE BORDER="1" CELLBORDER="1" CELLSPACING="0" CELLPADDING="3" COLOR="#bbbbbb">{"".join(rows)}</TABLE>'
