"""The one definition of each operation on atoms.

The interpreter applies these to constants, the engine falls back on them wherever NumPy would differ, and the compiler
fills its tables with them.
"""

from __future__ import annotations

import operator
import re
from collections.abc import Callable, Hashable, Sequence
from contextvars import ContextVar
from typing import Any
from weakref import WeakValueDictionary

from rasplang import limits
from rasplang.atoms import Atom, as_atom, describe, identity, is_atom, show
from rasplang.errors import RaspError, Runaway


class Op:
    """A pure function of atoms. `form` is how it is written, with `{}` for each operand.

    `recipe` is the function and arguments that make it again, unless it is one of this module's constants.
    """

    __slots__ = ("__weakref__", "form", "function", "name", "recipe", "table")

    def __init__(
        self, name: str, function: Callable[..., Any], form: str, table: Any = None, recipe: Any = None
    ) -> None:
        self.name = name
        self.function = function
        self.form = form
        self.table = table
        self.recipe = recipe

    def __reduce__(self) -> Any:
        return self.recipe or next(name for name, value in globals().items() if value is self)

    def __call__(self, *operands: Any) -> Any:
        try:
            return self.function(*operands)
        except (TypeError, ValueError, ArithmeticError) as error:
            raise self._explain(error, operands) from None

    def __repr__(self) -> str:
        return f"<{self.name}>"

    def _explain(self, error: Exception, operands: Sequence[Any]) -> RaspError:
        written = self.form.format(*map(show, operands))
        if isinstance(error, ZeroDivisionError):
            hint = "a ternary on an s-op computes both branches, so guard the divisor itself: x / (y if y != 0 else 1)"
            return RaspError(f"division by zero in {written}", hint=hint)
        if isinstance(error, OverflowError):
            return RaspError(f"{written} is too large for a float", hint="keep to ints, which have any size")
        if self in (TO_INT, TO_FLOAT):
            hint = 'give an input of numbers, such as [3, 1, 2] or "312"'
            return RaspError(f"{self.name} cannot read the token {show(operands[0])} as a number", hint=hint)
        kinds = " and ".join(map(describe, operands))
        hint = "check what kind of value each operand has"
        if any(isinstance(operand, str) for operand in operands):
            hint = "strings and numbers do not mix: `tokens` holds strings, and `tokens_int` reads them as numbers"
        return RaspError(f"cannot apply `{self.form.replace('{}', '').strip(' ()')}` to {kinds}", hint=hint)


def _check_size(size: float, limit: int, what: str, unit: str) -> None:
    if size > limit:
        raise RaspError(f"this {what} would be too large: the limit is {limit:,} {unit}", hint="use smaller operands")


def _check_length(sequence: str | list[Any], size: int) -> None:
    if isinstance(sequence, str):
        _check_size(size, limits.STRING_LENGTH, "string", "characters")
    else:
        _check_size(size, limits.LIST_LENGTH, "list", "items")


def _add(left: Any, right: Any) -> Any:
    if isinstance(left, str | list) and type(left) is type(right):
        _check_length(left, len(left) + len(right))
    return left + right


def _multiply(left: Any, right: Any) -> Any:
    if isinstance(right, str | list):
        left, right = right, left
    if isinstance(right, int):
        if isinstance(left, str | list):
            _check_length(left, len(left) * right)
        elif isinstance(left, int):
            _check_size(left.bit_length() + right.bit_length(), limits.INT_BITS, "int", "bits")
    return left * right


def _power(base: Any, exponent: Any) -> Any:
    if isinstance(base, int) and isinstance(exponent, int) and abs(base) > 1:
        _check_size((base.bit_length() - 1) * exponent, limits.INT_BITS, "int", "bits")
    result = base**exponent
    if isinstance(result, complex):
        raise RaspError(
            f"{show(base)} ^ {show(exponent)} is not a real number", hint="a negative base needs a whole exponent"
        )
    return result


def _modulo(left: Any, right: Any) -> Any:
    if isinstance(left, str):
        for widths in re.findall(r"%[-+ #]*(\d*)\.?(\d*)", left):
            _check_length(left, max(int(width or 0) for width in widths))
    return left % right


def item(container: Any, index: Any) -> Any:
    """An entry of a list, string or dict."""
    if isinstance(container, dict):
        if is_atom(index) and index in container:
            return container[index]
        raise RaspError(f"the dict has no key {show(index)}", hint=f"its keys are {show(list(container))}")
    kind = "string" if isinstance(container, str) else "list"
    if not isinstance(index, int):
        hint = "round(x) gives an int" if isinstance(index, float) else "a dict can have other keys"
        raise RaspError(f"a {kind} is indexed by an int, but got {describe(index)}", hint=hint)
    if not -len(container) <= index < len(container):
        raise RaspError(
            f"index {show(index)} is out of range for a {kind} of length {len(container)}", hint="indices count from 0"
        )
    return container[index]


ADD = Op("add", _add, "{} + {}")
SUBTRACT = Op("subtract", operator.sub, "{} - {}")
MULTIPLY = Op("multiply", _multiply, "{} * {}")
DIVIDE = Op("divide", operator.truediv, "{} / {}")
FLOOR_DIVIDE = Op("floor_divide", operator.floordiv, "{} // {}")
MODULO = Op("modulo", _modulo, "{} % {}")
POWER = Op("power", _power, "{} ^ {}")
EQUAL = Op("equal", operator.eq, "{} == {}")
NOT_EQUAL = Op("not_equal", operator.ne, "{} != {}")
LESS = Op("less", operator.lt, "{} < {}")
LESS_EQUAL = Op("less_equal", operator.le, "{} <= {}")
GREATER = Op("greater", operator.gt, "{} > {}")
GREATER_EQUAL = Op("greater_equal", operator.ge, "{} >= {}")
AND = Op("and", lambda left, right: bool(left and right), "{} and {}")
OR = Op("or", lambda left, right: bool(left or right), "{} or {}")
NOT = Op("not", operator.not_, "not {}")
NEGATE = Op("negate", operator.neg, "-{}")
POSITIVE = Op("positive", operator.pos, "+{}")
ROUND = Op("round", round, "round({})")
INDICATOR = Op("indicator", lambda value: 1 if value else 0, "indicator({})")
CHOOSE = Op("choose", lambda then, condition, otherwise: then if condition else otherwise, "{} if {} else {}")
TO_STR = Op("tokens_str", str, "str({})")
TO_INT = Op("tokens_int", int, "int({})")
TO_FLOAT = Op("tokens_float", float, "float({})")
TO_BOOL = Op("tokens_bool", bool, "bool({})")
AS_IS = Op("tokens_asis", lambda value: value, "{}")

COMPARISONS = {"==": EQUAL, "!=": NOT_EQUAL, "<": LESS, "<=": LESS_EQUAL, ">": GREATER, ">=": GREATER_EQUAL}
ARITHMETIC = {"+": ADD, "-": SUBTRACT, "*": MULTIPLY, "/": DIVIDE, "//": FLOOR_DIVIDE, "%": MODULO, "^": POWER}
BINARY = ARITHMETIC | COMPARISONS | {"and": AND, "or": OR}
UNARY = {"-": NEGATE, "+": POSITIVE, "not": NOT}

_MAP_DEPTH = ContextVar("map_depth", default=0)
_DEEPEST_MAP = 20  # each level goes through C, whose stack Python does not guard
_INTERNED: WeakValueDictionary[Hashable, Op] = WeakValueDictionary()


def lookup(container: str | Sequence[Any] | dict[Any, Any]) -> Op:
    """`container[x]`. Equal containers give the same operation."""
    table: Any
    if isinstance(container, dict):
        table = {key: value if is_atom(value) else None for key, value in container.items()}
        contents: Hashable = (tuple(table), tuple(map(identity, table.values())))
    else:
        table = container if isinstance(container, str) else [value if is_atom(value) else None for value in container]
        contents = tuple(map(identity, table))

    def entry(index: Atom) -> Atom:
        found = item(table, index)
        if found is None:
            raise RaspError(
                f"the entry at {show(index)} is not a number, bool or string", hint="an s-op holds one atom a position"
            )
        return found

    op = Op("lookup", entry, "table[{}]", table, (lookup, (table,)))
    return _INTERNED.setdefault((type(table).__name__, contents), op)


def member(atoms: Sequence[Atom]) -> Op:
    """`x in atoms`."""
    table = frozenset(atoms)
    form = "{} in " + show(list(atoms), 40).replace("{", "{{").replace("}", "}}")
    return _INTERNED.setdefault(table, Op("member", table.__contains__, form, table, (member, (atoms,))))


def custom(function: Callable[..., Any], arity: int) -> Op:
    """A user's Python function. Whatever it raises means that it has no value there."""
    name = getattr(function, "__name__", "function").strip("<>")

    def guarded(*operands: Atom) -> Atom:
        if (depth := _MAP_DEPTH.get()) >= _DEEPEST_MAP:
            raise Runaway(f"`{name}` runs a map inside a map, more than {_DEEPEST_MAP} deep")
        outer = _MAP_DEPTH.set(depth + 1)
        try:
            result = function(*operands)
        except Runaway:
            raise
        except Exception as error:
            call = f"{name}({', '.join(map(show, operands))})"
            raise RaspError(f"{call} raised {type(error).__name__}: {error}") from error
        finally:
            _MAP_DEPTH.reset(outer)
        return as_atom(result, f"the result of `{name}`")

    form = f"{name}({', '.join(['{}'] * arity)})"
    return _INTERNED.setdefault((id(function), arity), Op("custom", guarded, form, recipe=(custom, (function, arity))))
