"""A node written out as an expression, for labels and messages."""

from __future__ import annotations

from collections.abc import Mapping

from rasplang.atoms import show
from rasplang.graph import nodes
from rasplang.graph.nodes import Aggregate, Best, Both, Complement, Const, Either, Map, Node, Scan, Select, Total, Width

_LEAVES = {nodes.INPUT: "tokens", nodes.TOKENS: "tokens", nodes.INDICES: "indices", nodes.LENGTH: "length"}
_LEAVES |= {nodes.EVERYTHING: "full_s"} | {Map(op, (nodes.INPUT,)): op.name for op in nodes.CONVERSIONS[1:]}


def expression(node: Node, names: Mapping[Node, str], depth: int = 3) -> str:
    """`node` in terms of named nodes, with `...` below `depth` levels."""

    def operand(child: Node) -> str:
        if child in names and not isinstance(child, Const):
            return names[child]
        return expression(child, names, depth - 1)

    def bracketed(child: Node) -> str:
        text = operand(child)
        infix = isinstance(child, Both | Either) or (isinstance(child, Map) and " " in child.op.form)
        return f"({text})" if infix and " " in text else text

    if node in _LEAVES:
        return _LEAVES[node]
    if isinstance(node, Const):
        return show(node.value, 24)
    if depth == 0:
        return "..."
    match node:
        case Map(op, operands):
            return op.form.format(*map(operand if op.form.endswith((")", "]")) else bracketed, operands))
        case Aggregate(selector, values, default):
            tail = "" if Const(default) is Const(0) else f", {show(default, 24)}"
            return f"aggregate({operand(selector)}, {operand(values)}{tail})"
        case Total(selector, values):
            return f"total({operand(selector)}, {operand(values)})"
        case Width(selector):
            return f"selector_width({operand(selector)})"
        case Scan(machine, symbols):
            return f"{getattr(machine, 'name', 'automaton')}({operand(symbols)})"
        case Select(key, query, comparison):
            return f"select({operand(key)}, {operand(query)}, {comparison.form.strip('{} ')})"
        case Both(left, right):
            return f"{bracketed(left)} and {bracketed(right)}"
        case Either(left, right):
            return f"{bracketed(left)} or {bracketed(right)}"
        case Complement(selector):
            return f"not {bracketed(selector)}"
        case Best(selector, Const()):
            return f"first({operand(selector)})"
        case Best(selector, nodes.INDICES):
            return f"last({operand(selector)})"
        case Best(selector, score):
            return f"best({operand(selector)}, {operand(score)})"
    return operand(node.children[0])
