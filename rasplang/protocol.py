"""The few questions that s-ops, automata and nets all answer, so that any of them can stand in for another."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any

from rasplang.atoms import Atom, Tokens, as_inputs, as_tokens, describe
from rasplang.errors import RaspError

TOLERANCE = 1e-3
"""Floats agree within this much, relative above 1."""


class Model:
    """Something that reads a sequence. A subclass defines `answers`, and the rest where it has them."""

    name: str | None = None
    whole: bool = False
    """Whether it gives one answer an input, as an automaton does, and not one a position, as an s-op does."""
    vocab: tuple[Atom, ...] | None = None
    """The tokens that it is defined on; None if it takes any."""
    closed: bool = False
    """Whether a token outside `vocab` is an error."""
    max_len: int | None = None
    """The longest input that it takes; None if there is none."""
    source: Model | None = None
    """What a net was compiled from or trained on. A file does not keep this."""

    def answers(self, inputs: Sequence[Tokens]) -> list[Any]:
        """The answer for each of the checked `inputs`, or None where a program has no value."""
        raise NotImplementedError

    def prefix_answers(self, inputs: Sequence[Tokens]) -> list[list[Any]]:
        """If `whole`: for each input of n tokens, the answers on its n + 1 prefixes."""
        found = iter(self.answers([tokens[:end] for tokens in inputs for end in range(len(tokens) + 1)]))
        return [[next(found) for _ in range(len(tokens) + 1)] for tokens in inputs]

    def trajectories(self, inputs: Sequence[Tokens]) -> list[Any] | None:
        """For each input of n tokens, an array [n + 1, width] of state vectors. None if it has no states."""
        return None

    def run(self, tokens: Any) -> Any:
        """The answer for one input: a string or a list of tokens."""
        return self.batch([as_tokens(tokens)])[0]

    def batch(self, inputs: Iterable[Any]) -> Any:
        """The answers for a list of inputs of any lengths."""
        return self.answers(as_inputs(inputs))


def as_model(value: object, role: str) -> Model:
    if not isinstance(value, Model):
        hint = "pass the s-op itself, not its result on an input" if isinstance(value, list) else None
        raise RaspError(f"{role} must be an s-op, an automaton or a net, but got {describe(value)}", hint=hint)
    return value


def agree(left: Any, right: Any) -> bool:
    """Whether two answers are the same: lists position by position, and floats within `TOLERANCE`."""
    if left == right:
        return True
    if isinstance(left, list) and isinstance(right, list):
        return len(left) == len(right) and all(map(agree, left, right))
    if float not in (type(left), type(right)) or not (isinstance(left, int | float) and isinstance(right, int | float)):
        return False
    try:
        return abs(left - right) <= TOLERANCE * max(1, min(abs(left), abs(right))) or (left != left and right != right)
    except OverflowError:
        return False
