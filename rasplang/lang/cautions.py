"""Warnings for the places where RASP's precedence differs from Python's."""

from __future__ import annotations

from typing import Any

from rasplang.errors import Caution, Span
from rasplang.graph.scalar import ARITHMETIC, COMPARISONS
from rasplang.lang.syntax import Binary, Conditional, Statement, Unary


def cautions(statements: list[Statement]) -> list[Caution]:
    found, waiting = [], list(statements)
    while waiting:
        node = waiting.pop()
        if (trap := _trap(node)) is not None:
            message, part = trap
            shown = " ".join(part.span.text.split())
            hint = f"it is read with brackets around `{shown}`" if len(shown) <= 40 else "it groups as marked"
            found.append(
                Caution(f"{message}, unlike in Python", part.span, f"{hint}; add brackets to say which you mean")
            )
        waiting += [child for child in node if isinstance(child, tuple | list) and not isinstance(child, Span)]
    return sorted(found, key=lambda caution: caution.span.start)


def _trap(node: Any) -> tuple[str, Any] | None:
    """What is surprising about a node, and the part of it that is grouped first."""
    if isinstance(node, Conditional) and isinstance(node.then, Conditional):
        return "a chain of ternaries groups to the left", node.then
    if not isinstance(node, Binary):
        return None
    match node:
        case Binary(_, "and", Binary(_, "or") as left):
            return "`and` and `or` group from left to right", left
        case Binary(_, symbol, Unary(_, "not") as left) if symbol in (*COMPARISONS, *ARITHMETIC, "in", "not in"):
            return f"`not` binds tighter than `{symbol}`", left
        case Binary(_, "^", Unary(_, "-") as left):
            return "`-` binds tighter than `^`", left
        case Binary(_, "^", Binary(_, "^") as left):
            return "`^` groups to the left", left
        case Binary(_, "%", _, Binary(_, "*" | "/" | "//" as symbol) as right):
            return f"`{symbol}` binds tighter than `%`", right
        case Binary(_, symbol, Binary(_, inner) as left) if symbol in COMPARISONS and inner in COMPARISONS:
            return "comparisons do not chain", left
        case Binary(_, "in" | "not in", left, right):
            for side in (left, right):
                if isinstance(side, Conditional) or (isinstance(side, Binary) and side.symbol in ("and", "or")):
                    return "`in` binds loosest of all", side
    return None
