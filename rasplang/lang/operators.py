"""What the operators and the helpers for lists mean on each kind of value."""

from __future__ import annotations

import builtins
from collections.abc import Sequence
from typing import Any

from rasplang import limits
from rasplang.atoms import describe, is_atom
from rasplang.errors import RaspError
from rasplang.graph import scalar
from rasplang.sops.handles import Handle, Selector, SOp, as_selector, elementwise
from rasplang.sops.primitives import select, selector_width


def unary(symbol: str, operand: Any) -> Any:
    if isinstance(operand, Selector):
        if symbol != "not":
            raise _not_for_selectors(symbol)
        return ~operand
    return elementwise(scalar.UNARY[symbol], operand) if isinstance(operand, SOp) else scalar.UNARY[symbol](operand)


def binary(symbol: str, left: Any, right: Any) -> Any:
    if symbol in ("in", "not in"):
        found = _contains(right, left)
        return found if symbol == "in" else unary("not", found)
    if isinstance(left, Selector) or isinstance(right, Selector):
        if symbol not in ("and", "or"):
            raise _not_for_selectors(symbol)
        left = as_selector(left, "what is combined with a selector")
        return left & right if symbol == "and" else left | right
    if isinstance(left, SOp) or isinstance(right, SOp):
        return elementwise(scalar.BINARY[symbol], left, right)
    if symbol in ("and", "or"):
        return (left and right) if symbol == "and" else (left or right)
    if not (is_atom(left) and is_atom(right)):
        _check_containers(symbol, left, right)
    return scalar.BINARY[symbol](left, right)


def index(container: Any, position: Any) -> Any:
    if isinstance(container, SOp):
        return container[position]
    if isinstance(container, Sequence) and not isinstance(container, str) and not isinstance(position, str):
        container = container if isinstance(container, list) else list(container)
    elif hasattr(container, "to_dict"):
        container = container.to_dict()
    if not isinstance(container, list | str | dict):
        hint = 'run it first: sel("hello")[0]' if isinstance(container, Selector) else "call a function with f(x)"
        raise RaspError(f"{describe(container)} cannot be indexed", hint=hint)
    if isinstance(position, SOp):
        return elementwise(scalar.lookup(container), position)
    return scalar.item(container, position)


def elements(value: Any, role: str) -> list[Any]:
    """What a loop or an unpacking runs over."""
    if not isinstance(value, Sequence | dict):
        hint = "an s-op already acts on every position" if isinstance(value, SOp) else "range(n) gives a list"
        raise RaspError(f"{role} needs a list, a dict or a string, but got {describe(value)}", hint=hint)
    return list(value)


def range(*bounds: Any) -> list[int]:
    """range(stop), range(start, stop) or range(start, stop, step): a list of ints, without `stop`."""
    if not 1 <= builtins.len(bounds) <= 3 or not all(isinstance(bound, int) for bound in bounds):
        given = ", ".join(map(describe, bounds)) or "nothing"
        raise RaspError(f"range takes one to three ints, but got {given}", hint="`indices` counts the positions")
    if bounds[2:] == (0,):
        raise RaspError("range's step cannot be 0", hint="leave it out to count by 1")
    numbers = builtins.range(*bounds)
    if numbers[limits.LIST_LENGTH :]:
        raise RaspError(f"this range is too long: the limit is {limits.LIST_LENGTH:,} items", hint="use a smaller one")
    return list(numbers)


def zip(*lists: Any) -> list[list[Any]]:
    """A list of lists, each with one item from every argument. The arguments must be equally long."""
    columns = [elements(column, "zip") for column in lists]
    lengths = [builtins.len(column) for column in columns]
    if builtins.len(set(lengths)) != 1:
        raise RaspError(f"zip needs lists of one length, but got lengths {lengths}", hint="make them equally long")
    return [list(row) for row in builtins.zip(*columns)]


def len(value: Any) -> int:
    """How many items a list, dict or string has."""
    if not isinstance(value, Sequence | dict):
        hint = "`length` is the input's length" if isinstance(value, SOp) else None
        raise RaspError(f"len needs a list, a dict or a string, but got {describe(value)}", hint=hint)
    return builtins.len(value)


def round(value: Any) -> Any:
    """The nearest int; on a tie, the even one."""
    return elementwise(scalar.ROUND, value) if isinstance(value, Handle) else scalar.ROUND(value)


def _contains(container: Any, value: Any) -> Any:
    if isinstance(container, SOp) and is_atom(value):
        return selector_width(select(container, value, "==")) > 0
    if isinstance(container, list | dict) and isinstance(value, SOp) and all(map(is_atom, container)):
        return elementwise(scalar.member(list(container)), value)
    if isinstance(container, list | dict) and not isinstance(value, Handle):
        _check_comparable([value, list(container)])
        return value in (container if is_atom(value) else list(container))
    hint = 'write `x in ["a", "b"]`, with atoms in the list, or `"a" in tokens`'
    if isinstance(container, SOp) and isinstance(value, SOp):
        hint = "write has_focus(select(y, x, ==)) for `x in y`"
    raise RaspError(f"cannot look for {describe(value)} in {describe(container)}", hint=hint)


def _check_containers(symbol: str, left: Any, right: Any) -> None:
    if symbol in scalar.COMPARISONS:
        _check_comparable([left, right])
    elif not (symbol == "+" and type(left) is type(right) is list) and not (symbol == "*" and _repeats(left, right)):
        hint = None
        if isinstance(left, list) or isinstance(right, list):
            hint = 'an s-op run on an input gives a plain list; compute first and run last: (indices + 1)("hello")'
        raise RaspError(f"cannot apply `{symbol}` to {describe(left)} and {describe(right)}", hint=hint)


def _repeats(left: Any, right: Any) -> bool:
    return {type(left), type(right)} in ({list, int}, {list, bool})


def _check_comparable(level: list[Any]) -> None:
    """Refuse what Python would compare wrongly, or not in reasonable time."""
    visited = 0
    for _ in builtins.range(limits.VALUE_DEPTH):
        if any(isinstance(value, Handle) for value in level):
            raise RaspError(
                "lists that hold s-ops or selectors cannot be compared", hint="compare the s-ops one by one"
            )
        nested = [
            value.values() if isinstance(value, dict) else value for value in level if type(value) in (list, dict)
        ]
        visited += sum(map(builtins.len, nested))
        if not nested:
            return
        if visited > 4 * limits.LIST_LENGTH:
            break
        level = [value for values in nested for value in values]
    raise RaspError("these values are too large or too deeply nested to compare", hint="compare their parts")


def _not_for_selectors(symbol: str) -> RaspError:
    return RaspError(f"`{symbol}` does not apply to a selector", hint="selectors combine with and, or and not")
