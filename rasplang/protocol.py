"""The few questions that s-ops, automata and nets all answer, so that any of them can stand in for another."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from importlib import import_module
from typing import Any

from rasplang.atoms import (
    Atom,
    Tokens,
    as_inputs,
    as_tokens,
    as_vocab,
    describe,
    is_atom,
    is_characters,
    plain,
    show,
    show_input,
)
from rasplang.errors import RaspError

TOLERANCE = 1e-3
"""Floats agree within this much, relative above 1."""


class Shown:
    """A notebook shows it as its picture, if it has one, and otherwise as its text."""

    def __repr__(self) -> str:
        return str(self) if type(self).__str__ is not object.__str__ else super().__repr__()

    def _repr_mimebundle_(self, include: Any = None, exclude: Any = None) -> dict[str, str]:
        return import_module("rasplang.views.notebook").bundle(self)


class Model(Shown):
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


class Function(Model):
    """A Python function of one input: a string if every token is one character, and otherwise a list.

    It gives one atom, or a list or string with one for each position, or None where it has no value.
    """

    noun = "a function"

    def __init__(self, function: Callable[[Any], Any], vocab: Any) -> None:
        name = getattr(function, "__name__", "")
        self.function, self.name = function, name if name.isidentifier() else "function"
        self.vocab = vocab = as_vocab(vocab)
        self._join: Any = "".join if is_characters(vocab) else list
        tried = [(size, self._call((vocab * size)[:size])) for size in (2, 3, 6)]
        self.whole = not any(isinstance(x, list | tuple) for _, x in tried) and not all(
            isinstance(x, str) and len(x) == size for size, x in tried
        )

    def answers(self, inputs: Sequence[Tokens]) -> list[Any]:
        known = {tokens: self._answer(tokens) for tokens in dict.fromkeys(map(tuple, inputs))}
        return [known[tuple(tokens)] for tokens in inputs]

    def _answer(self, tokens: Tokens) -> Any:
        if (answer := self._call(tokens)) is None or (self.whole and is_atom(answer)):
            return answer
        if not self.whole and isinstance(answer, str | list | tuple) and len(answer) == len(tokens):
            return list(as_tokens(answer))
        hint = "it must give one number, bool or string, or else a list with one for each token"
        raise RaspError(f"`{self.name}` gives {describe(answer)} on {show_input(tokens)}", hint=hint)

    def _call(self, tokens: Tokens) -> Any:
        try:
            return plain(self.function(self._join(tokens)))
        except Exception as error:
            if not tokens:  # as with `text[0]`: many functions are not written for the empty input
                return None
            cause = error.message if isinstance(error, RaspError) else f"{type(error).__name__}: {error}"
            raise RaspError(f"`{self.name}` fails on {show_input(tokens)}: {cause}") from error


def as_model(value: object, role: str, vocab: Any = None) -> Model:
    """Given a `vocab`, a function is a model too."""
    if isinstance(value, Model):
        return value
    hint = "pass the s-op itself, not its result on an input" if isinstance(value, list) else None
    if hasattr(value, "labels"):
        hint = "accuracy(model, samples) scores a model on samples"
    elif hasattr(value, "state_dict"):
        hint = "rl.adapt wraps a torch module"
    elif callable(value) and not hasattr(value, "node"):
        if vocab is not None:
            return Function(value, vocab)
        hint = 'a function of one input needs vocab="01"; a RASP function is called first, as in f(tokens)'
    raise RaspError(f"{role} must be an s-op, an automaton or a net, but got {describe(value)}", hint=hint)


def reference_of(model: Model, reference: Any, role: str) -> Model:
    """By default, what the model was made from."""
    if reference is None and model.source is None:
        raise RaspError(f"{role} needs a reference to check against", hint=f"write {role}(model, reference)")
    return as_model(model.source if reference is None else reference, "the reference", model.vocab)


def batch(model: Any, inputs: Any) -> Any:
    """The answers of an s-op, an automaton or a net on each of a list of inputs. It is much faster than a loop."""
    return as_model(model, "what is run").batch(inputs)


def check_vocab(model: Model, vocab: Sequence[Atom]) -> None:
    """An automaton rejects symbols that it does not know, so on a foreign vocabulary it would pass for a constant."""
    if model.vocab and set(map(str, vocab)).isdisjoint(map(str, model.vocab)) and set(vocab).isdisjoint(model.vocab):
        message = f"{model.name or describe(model)} reads {show(list(model.vocab), 40)}"
        raise RaspError(f"{message}, and the vocabulary {show(list(vocab), 40)} has none of those")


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
