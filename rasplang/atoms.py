"""Atoms, and inputs made of them: what they are, how they are checked and how messages show them."""

from __future__ import annotations

from collections.abc import Collection, Hashable, Iterable, Sequence
from typing import Any

from rasplang import limits
from rasplang.errors import RaspError, did_you_mean

Atom = bool | int | float | str
Tokens = str | Sequence[Atom]
ATOM_TYPES = frozenset({bool, int, float, str})

_TYPE_NAMES = {bool: "bool", int: "int", float: "float", str: "string"}


def is_atom(value: object) -> bool:
    return type(value) in ATOM_TYPES


def identity(value: Any) -> Hashable:
    """A key that keeps apart atoms that are equal but behave differently: 1, 1.0 and True."""
    kind = type(value)
    if kind is str or kind is int:
        return value
    return kind.__name__, repr(value)


def plain(value: Any) -> Any:
    """A NumPy or torch value as the Python value that it holds; anything else unchanged."""
    return value.tolist() if hasattr(value, "tolist") else value


def as_atom(value: Any, role: str) -> Atom:
    atom = plain(value)
    if not is_atom(atom):
        raise RaspError(f"{role} must be a number, bool or string, but got {describe(value)}")
    return atom


def as_tokens(value: Any) -> Tokens:
    """One input: a string, or a list of atoms."""
    value = plain(value)
    if isinstance(value, str):
        return value
    if not isinstance(value, list | tuple | range):
        raise RaspError(
            f"an input must be a string or a list of tokens, but got {describe(value)}",
            hint='write it as "hello" or [1, 2, 3]',
        )
    if ATOM_TYPES.issuperset(map(type, value)):
        return value
    return [as_atom(token, "a token") for token in value]


def as_inputs(value: Any) -> list[Tokens]:
    """A batch of inputs."""
    if isinstance(value, str) or not isinstance(plain(value), Iterable):
        raise RaspError(f"a batch must be a list of inputs, but got {describe(value)}", hint='write it as ["ab", "c"]')
    return [row if type(row) is str else as_tokens(row) for row in plain(value)]


def as_vocab(value: Any) -> tuple[Atom, ...]:
    """The distinct tokens of a string, list or set."""
    if isinstance(value, set | frozenset):
        value = sorted(value, key=lambda token: (isinstance(token, str), token))
    if not isinstance(plain(value), str | list | tuple | range) or not 0 < len(value) <= limits.VOCABULARY:
        raise RaspError(
            f"vocab must be a string or a list of 1 to {limits.VOCABULARY:,} tokens, but got {describe(value)}",
            hint='write vocab="abc" or vocab=["the", "cat"]',
        )
    return tuple({identity(token): token for token in as_tokens(value)}.values())


def as_int(value: Any, role: str, low: int, high: int = 2**62) -> int:
    number = plain(value)
    if type(number) is not int or not low <= number <= high:
        bounds = f"of at least {low}" if high == 2**62 else f"from {low} to {high:,}"
        raise RaspError(f"{role} must be a whole number {bounds}, but got {describe(value)}")
    return number


def as_flag(value: Any, role: str) -> bool:
    if type(plain(value)) is not bool:
        raise RaspError(f"{role} must be True or False, but got {describe(value)}")
    return bool(value)


def as_choice(value: Any, role: str, choices: Collection[str]) -> str:
    """One of a few words, in any letter case."""
    if isinstance(value, str) and value.lower() in choices:
        return value.lower()
    listed = ", ".join(f'"{choice}"' for choice in choices)
    hint = did_you_mean(value, choices) if isinstance(value, str) else None
    raise RaspError(f"{role} must be one of {listed}, but got {describe(value)}", hint=hint)


def as_positive(value: Any, role: str) -> float:
    number = plain(value)
    if type(number) not in (int, float) or not 0 < number < 1e300:
        raise RaspError(f"{role} must be a positive number, but got {describe(value)}")
    return float(number)


def show(value: object, width: int = 60) -> str:
    """A value as the language writes it, cut to about `width` characters."""
    if isinstance(value, str):
        text = f'"{value[: width + 1]}"'
    elif isinstance(value, int) and value.bit_length() > 3 * width:
        text = f"<{value.bit_length():,} bits>"
    elif isinstance(value, list | tuple):
        parts = ("[...]" if isinstance(item, list) else show(item, width) for item in value[: width // 2])
        text = "[" + ", ".join(parts) + "]"
    else:
        text = str(value) if is_atom(value) else f"<{describe(value)}>"
    return text if len(text) <= width else text[: width - 4] + "..." + text[-1]


def brief(value: Atom) -> str:
    """An element as rows of values show it: a string bare, a bool as T or F, and a float to three places."""
    if isinstance(value, bool):
        return "T" if value else "F"
    if isinstance(value, float):
        return str(round(value, 3) + 0.0)
    return value if isinstance(value, str) else show(value, 4000)


def is_characters(tokens: Iterable[Atom]) -> bool:
    """Whether an input made of these is written as a string."""
    return all(type(token) is str and len(token) == 1 for token in tokens)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def percent(share: float | None) -> str:
    """100% means all."""
    if share is None:
        return ""
    return "100%" if share > 1 - 1e-6 else f"{min(share, 0.999):.1%}"


def show_input(tokens: Tokens) -> str:
    """An input as a user would type it: a string where every token is one character."""
    if is_characters(tokens[:100]):
        return show("".join(map(str, tokens[:100])), 80)
    return show(list(tokens[:100]), 80)


def describe(value: object) -> str:
    """A value's kind in the language's terms, for a message: `the int 3`, `a list`, `an s-op`."""
    if is_atom(value):
        return f"the {_TYPE_NAMES[type(value)]} {show(value)}"
    if value is None:
        return "nothing"
    return getattr(type(value), "noun", None) or f"a {type(value).__name__}"
