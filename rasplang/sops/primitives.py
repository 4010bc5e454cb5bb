"""The built-in s-ops, and the functions that make new s-ops and selectors."""

from __future__ import annotations

import operator
from collections.abc import Callable
from typing import Any

from rasplang.atoms import describe, is_atom, plain
from rasplang.errors import RaspError
from rasplang.graph import nodes, scalar
from rasplang.graph.nodes import Aggregate, Best, Const, Node, Select, Total, Width
from rasplang.sops.handles import Selector, SOp, as_node, as_selector, elementwise


def _built_in(name: str, node: Node, meaning: str) -> SOp:
    sop = SOp(node)
    sop.name, sop.span, sop.__doc__ = name, None, meaning
    return sop


tokens = _built_in("tokens", nodes.TOKENS, "Each token as a string. The same as tokens_str, but it may be rebound.")
tokens_str = _built_in("tokens_str", nodes.TOKENS, "Each token as a string.")
tokens_int = _built_in("tokens_int", nodes.apply(scalar.TO_INT, nodes.INPUT), "Each token read as an int.")
tokens_float = _built_in("tokens_float", nodes.apply(scalar.TO_FLOAT, nodes.INPUT), "Each token read as a float.")
tokens_bool = _built_in("tokens_bool", nodes.apply(scalar.TO_BOOL, nodes.INPUT), 'Each token\'s truth; "0" is True.')
tokens_asis = _built_in("tokens_asis", nodes.apply(scalar.AS_IS, nodes.INPUT), "Each token as it was given.")
indices = _built_in("indices", nodes.INDICES, "Each position's number, from 0.")
length = _built_in("length", nodes.LENGTH, "The input's length, at every position.")

_OPERATORS = {"==": operator.eq, "!=": operator.ne, "<": operator.lt, "<=": operator.le, ">": operator.gt}
_OPERATORS[">="] = operator.ge


def select(keys: Any, queries: Any, comparison: Any) -> Selector:
    """The selector that holds at row q, column k where `keys[k] comparison queries[q]`.

    The key comes first: select(indices, indices, <) looks at earlier positions. Either side may be an atom.
    `comparison` is one of == != < <= > >=; in Python, write it as a string.
    """
    for symbol, function in _OPERATORS.items():
        if comparison is function or (isinstance(comparison, str) and comparison == symbol):
            sides = as_node(keys, "select's key"), as_node(queries, "select's query")
            return Selector(Select(*sides, scalar.COMPARISONS[symbol]), [keys, queries])
    raise RaspError(
        f"select's third argument must be a comparison, but got {describe(comparison)}",
        hint="use one of == != < <= > >=, and combine selectors with and, or and not",
    )


def aggregate(sel: Any, values: Any, default: Any = 0) -> SOp:
    """At each query: the one selected value, the mean of several, or `default` if none is selected."""
    selector, node = as_selector(sel, "aggregate's first argument"), as_node(values, "aggregate's value")
    if not is_atom(plain(default)):
        raise RaspError(
            f"aggregate's default must be a number, bool or string, but got {describe(default)}",
            hint="for a default that varies, write: aggregate(sel, x) if has_focus(sel) else y",
        )
    return SOp(Aggregate(selector.node, node, plain(default)), [sel, values])


def total(sel: Any, values: Any) -> SOp:
    """At each query, the sum of the selected values; 0 if none is selected."""
    return SOp(Total(as_selector(sel, "total's first argument").node, as_node(values, "total's value")), [sel, values])


def selector_width(sel: Any) -> SOp:
    """At each query, how many keys are selected."""
    return SOp(Width(as_selector(sel, "selector_width's argument").node), [sel])


def first(sel: Any) -> Selector:
    """`sel` narrowed to the earliest selected key of each row."""
    return Selector(Best(as_selector(sel, "first's argument").node, Const(0)), [sel])


def last(sel: Any) -> Selector:
    """`sel` narrowed to the latest selected key of each row."""
    return Selector(Best(as_selector(sel, "last's argument").node, nodes.INDICES), [sel])


def best(sel: Any, score: Any) -> Selector:
    """`sel` narrowed to the selected key with the highest `score` in each row; the earliest on a tie."""
    return Selector(Best(as_selector(sel, "best's first argument").node, as_node(score, "best's score")), [sel, score])


def indicator(sop: Any) -> Any:
    """1 where `sop` is true and 0 elsewhere, as ints that can be averaged."""
    return scalar.INDICATOR(sop) if is_atom(sop) else elementwise(scalar.INDICATOR, sop)


def where(condition: Any, then: Any, otherwise: Any) -> SOp:
    """Python's way to write `then if condition else otherwise` on s-ops."""
    return elementwise(scalar.CHOOSE, then, condition, otherwise)


def map(function: Callable[..., Any], *sops: Any) -> SOp:
    """`function` applied to the s-ops' elements at each position.

    It gets atoms and gives an atom, and must always give the same one for the same arguments.
    """
    if not callable(function) or isinstance(function, SOp | Selector) or not sops:
        raise RaspError("map takes a function and then at least one s-op", hint="write map(f, tokens, indices)")
    return elementwise(scalar.custom(function, len(sops)), *sops)
