"""A vocabulary for a program, where the user gives none."""

from __future__ import annotations

from rasplang.atoms import Atom
from rasplang.graph import scalar
from rasplang.graph.nodes import INPUT, TOKENS, Const, Map, Node, Scan, Select, in_order


def guess_vocab(root: Node) -> list[Atom]:
    """The tokens that the program names and one more; digits if it reads numbers; and otherwise four letters."""
    named: dict[Atom, None] = {}
    complete = numeric = False
    for node in in_order([root]):
        if isinstance(node, Map) and INPUT in node.operands:
            numeric |= node.op in (scalar.TO_INT, scalar.TO_FLOAT, scalar.TO_BOOL)
        if isinstance(node, Select) or (isinstance(node, Map) and node.op in scalar.COMPARISONS.values()):
            named |= {x.value: None for x in node.children if isinstance(x, Const) and isinstance(x.value, str)}
        elif TOKENS not in node.children:
            continue
        elif isinstance(node, Scan):
            complete, named = True, named | dict.fromkeys(getattr(node.machine, "alphabet", ()))
        elif isinstance(node, Map) and isinstance(node.op.table, dict):
            return list(node.op.table)
        elif isinstance(node, Map) and isinstance(node.op.table, frozenset):
            named |= dict.fromkeys(sorted(map(str, node.op.table)))
    tokens = sorted(set(map(str, named)) - {""})
    if numeric:
        return list(range(10))
    if tokens and complete:
        return list(tokens)
    spare = "0123456789" if tokens and all(token.isdigit() for token in tokens) else "abcdefghij"
    return sorted(tokens + [token for token in spare if token not in tokens][: 1 if tokens else 4])
