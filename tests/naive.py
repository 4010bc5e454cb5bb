"""A naive evaluator: one input at a time, with every selector as a whole table. The engine must agree with it."""

from rasplang.errors import RaspError
from rasplang.graph import nodes
from rasplang.graph.nodes import Aggregate, Best, Both, Complement, Const, Either, Map, Select, Total, Width


def evaluate(root, tokens):
    """The value of a node, or None where it has none."""
    values = {}
    try:
        for node in nodes.in_order([root]):
            values[node] = _value(node, list(tokens), *[values[child] for child in node.children])
            if node is not nodes.INPUT and len({type(value) is str for value in values[node]}) > 1:
                return None
    except (RaspError, TypeError, OverflowError):
        return None
    return values[root]


def _value(node, tokens, *parts):
    match node:
        case nodes.INPUT:
            return tokens
        case nodes.INDICES:
            return list(range(len(tokens)))
        case nodes.LENGTH:
            return [len(tokens)] * len(tokens)
        case Const(value):
            return [value] * len(tokens)
        case Map(op):
            return [op(*operands) for operands in zip(*parts)]
        case Select(comparison=comparison):
            return [[comparison(key, query) for key in parts[0]] for query in parts[1]]
        case Both():
            return [[a and b for a, b in zip(*rows)] for rows in zip(*parts)]
        case Either():
            return [[a or b for a, b in zip(*rows)] for rows in zip(*parts)]
        case Complement():
            return [[not cell for cell in row] for row in parts[0]]
        case Best():
            return [_best(row, parts[1]) for row in parts[0]]
        case Width():
            return [sum(row) for row in parts[0]]
        case Total():
            return [_sum(_selected(row, parts[1])) for row in parts[0]]
        case Aggregate(default=default):
            return [_aggregate(_selected(row, parts[1]), parts[1], default) for row in parts[0]]
    raise NotImplementedError(node)


def _selected(row, values):
    return [value for selected, value in zip(row, values) if selected]


def _sum(values):
    result = 0
    for value in values:
        result += value
    return result


def _best(row, scores):
    if any(score != score for score in scores):
        raise RaspError("NaN has no rank")
    chosen = max(_selected(row, range(len(row))), key=scores.__getitem__, default=-1)
    return [key == chosen for key in range(len(row))]


def _aggregate(selected, values, default):
    if len(selected) <= 1:
        return selected[0] if selected else default
    if all(type(value) is bool for value in values):
        raise RaspError("bools have no mean")
    return float(_sum(selected)) / len(selected)
