"""Membership queries: any target's verdicts, asked for in batches and only once, and the clock that ends the asking."""

from __future__ import annotations

import time
from collections.abc import Sequence
from contextlib import suppress
from itertools import chain
from typing import Any

import numpy as np

from rasplang import limits
from rasplang.atoms import Atom, as_atom, as_inputs, as_int, as_positive, as_vocab, describe, plain, show
from rasplang.automata.encoding import Array, Strings
from rasplang.automata.names import Names
from rasplang.automata.steppers import stepper_of
from rasplang.errors import RaspError
from rasplang.learning.trials import encoded, speller
from rasplang.protocol import Function, Model, as_model

_TEST_LENGTH = 24
_EXACT_LENGTHS = 64, 256  # the least and the most, for a target that is no net, and so does not fray on long strings
_SYMBOLS_AT_ONCE = 20_000  # between two looks at the clock
_NUMBERS_AT_ONCE = 500_000


class Stop(Exception):
    """A limit was reached. The argument says which."""


class Clock:
    def __init__(self, seconds: Any) -> None:
        self.seconds, self._started = as_positive(seconds, "seconds"), time.perf_counter()

    @property
    def elapsed(self) -> float:
        return time.perf_counter() - self._started

    def check(self) -> None:
        if self.elapsed > self.seconds:
            raise Stop(f"the limit of {self.seconds:g} s")

    def lift(self) -> None:
        """For the last look at a result."""
        self.seconds = np.inf


def as_share(value: Any, role: str, most: float = 1.0) -> float:
    if type(number := plain(value)) not in (int, float) or not 0 <= number <= most:
        raise RaspError(f"{role} must be a share from 0 to {most:g}, but got {describe(value)}", hint="0.02 is 2%")
    return float(number)


def as_target(value: Any, vocab: Any) -> tuple[Model, tuple[Atom, ...]]:
    """A model, or a Python function as one, and the symbols to try it on."""
    target = as_model(value, "the target", vocab)
    if vocab is None and target.vocab is None:
        raise RaspError("an s-op takes any token, so learning from it needs a vocabulary", hint='pass vocab="01"')
    return target, tuple(Names("a symbol", as_vocab(target.vocab if vocab is None else vocab)).atoms)


class Teacher:
    """Strings are those of `trials`. None longer than `limit` is asked about, and tests are as long as `length`."""

    def __init__(self, target: Any, vocab: Any, max_len: Any, accept: Any, clock: Clock) -> None:
        self.target, self.alphabet = as_target(target, vocab)
        if hasattr(self.target, "acceptor"):
            self.target = self.target.acceptor()
        if len(self.alphabet) > limits.EXTRACTED_SYMBOLS:
            message = f"the target has {len(self.alphabet):,} symbols, and the limit is {limits.EXTRACTED_SYMBOLS:,}"
            raise RaspError(message, hint="pass some of them as vocab=")
        max_len = None if max_len is None else as_int(max_len, "max_len", 1, limits.MODEL_LENGTH)
        self.stepper = stepper_of(self.target, self.alphabet)
        trained = getattr(self.target, "record", {}).get("max_len")
        if not self.stepper:  # beyond its training, a net without a state is seldom any automaton
            max_len = max_len or trained
        self.limit = min(filter(None, [max_len, self.target.max_len]), default=limits.MODEL_LENGTH)
        self.bounded = bool(max_len or self.target.max_len)
        usual = max(_TEST_LENGTH, trained or 0)
        self.length = self.limit if self.bounded else min(usual, self.limit)
        self._growing = not self.bounded and not hasattr(self.target, "record")
        self.reach(_EXACT_LENGTHS[0])
        self.letters = list(map(chr, range(len(self.alphabet))))
        self.tokens = speller(self.alphabet)
        self.clock, self.queries = clock, 0
        self.has_empty = self.target.whole and (bool(self.stepper) or self.target.answers([""]) != [None])
        """Whether the target has a verdict on the empty input."""
        self.known: dict[str, bool] = {} if self.has_empty or self.stepper else {"": False}
        self._states = {"": self.stepper.start[0]} if self.stepper else {}
        self._predicate = self.target.function if isinstance(self.target, Function) else None
        """A function that has given only bools so far, and so needs no check of each answer."""
        listed = accept if isinstance(accept, list | tuple) else [accept]
        self.accepted = None if accept is None else {as_atom(answer, "accept") for answer in listed}

    def reach(self, length: int) -> None:
        """Tests grow with the hypothesis, or one that only counts up to their length would pass."""
        if self._growing:
            self.length = max(self.length, min(length, _EXACT_LENGTHS[1]))

    def outgrown(self, depth: int) -> bool:
        """Whether a hypothesis is so deep that tests can no longer go well beyond it."""
        return self._growing and 3 * depth > _EXACT_LENGTHS[1]

    def strings(self, inputs: Any) -> list[str]:
        """Users' inputs as strings, without those that are too long."""
        symbols, rows = Names("a symbol", self.alphabet), as_inputs(inputs)
        for token in set(chain.from_iterable(rows)):
            if symbols.find(token) == len(symbols):
                hint = f"the target's symbols are {show(self.alphabet)}"
                raise RaspError(f"an example holds the unknown symbol {show(token)}", hint=hint)
        return ["".join(chr(symbols.find(token)) for token in row) for row in rows if len(row) <= self.limit]

    def __call__(self, strings: Sequence[str]) -> Array:
        new = sorted(set(strings).difference(self.known))
        if self.stepper:
            size = _NUMBERS_AT_ONCE // self.stepper.start.size + 1
        else:
            size = _SYMBOLS_AT_ONCE // (1 + max(map(len, new), default=0)) + 1
        for first in range(0, len(new), size):
            self.clock.check()
            batch = new[first : first + size]
            self.known.update(zip(batch, self._ask(batch).tolist()))
        return np.fromiter(map(self.known.__getitem__, strings), bool, len(strings))

    def table(self, prefixes: list[str], suffixes: list[str]) -> Array:
        """The verdict on each prefix before each suffix; False where the two are too long."""
        fits = np.add.outer(list(map(len, prefixes)), list(map(len, suffixes))) <= self.limit
        if self.stepper is None or fits.size <= 64:
            cells = [prefix + suffix for prefix in prefixes for suffix in suffixes]
            fits[fits] = self([cell for cell in cells if len(cell) <= self.limit])
            return fits
        states, ends = self._after(prefixes), encoded(suffixes)
        size = _NUMBERS_AT_ONCE // (states[0].size * len(suffixes) + len(ends.symbols)) + 1
        for first in range(0, len(states), size):
            self.clock.check()
            some = states[first : first + size]
            repeated = Strings(np.tile(ends.symbols, len(some)), np.tile(ends.lengths, len(some)))
            reached = self.stepper.advance(some.repeat(len(suffixes), 0), repeated)
            fits[first : first + size] &= self.judge(reached).reshape(len(some), -1)
        return fits

    def judge(self, states: Any) -> Array:
        """The verdicts in some of the stepper's states."""
        return self._verdicts(self.stepper.read(states))  # type: ignore[union-attr]

    def _after(self, prefixes: list[str]) -> Array:
        """The stepper's states, each from that of a prefix one symbol shorter if it is kept."""
        if new := [prefix for prefix in prefixes if prefix not in self._states]:
            cuts = [len(prefix) - 1 if prefix[:-1] in self._states else 0 for prefix in new]
            before = np.array([self._states[prefix[:cut]] for prefix, cut in zip(new, cuts)])
            rests = encoded([prefix[cut:] for prefix, cut in zip(new, cuts)])
            self._states.update(zip(new, self.stepper.advance(before, rests)))  # type: ignore[union-attr]
        return np.array([self._states[prefix] for prefix in prefixes])

    def _ask(self, strings: list[str]) -> Array:
        if self.stepper:
            return self.judge(self.stepper.run(encoded(strings)))
        inputs = list(map(self.tokens, strings))
        if self._predicate and "" not in strings:
            with suppress(Exception):  # asking again, below, says what went wrong
                if set(map(type, verdicts := list(map(self._predicate, inputs)))) <= {bool, np.bool_}:
                    return self._verdicts(np.array(verdicts))
            self._predicate = None
        answers = self.target.answers(inputs)
        if None in answers:
            self.target.batch([inputs[answers.index(None)]])  # raises the reason why there is no value
        return self._verdicts(np.fromiter((x if self.target.whole else x[-1] for x in answers), object))

    def _verdicts(self, answers: Array) -> Array:
        self.queries += len(answers)
        if self.accepted is not None:
            if answers.dtype.kind == "b" and self.accepted.isdisjoint((False, True)):
                raise RaspError(
                    f"the target gives True or False, and never {show(list(self.accepted))}", hint="leave out accept="
                )
            return np.fromiter(map(self.accepted.__contains__, answers.tolist()), bool, len(answers))
        for answer in set(answers.tolist()) if answers.dtype.kind not in "bf" else ():
            if not isinstance(answer, float) and answer not in (False, True):
                hint = 'say which answers accept, as in accept="T" or accept=[0, 2]'
                raise RaspError(f"a DFA accepts or rejects, but the target gives {describe(answer)}", hint=hint)
        return answers > 0.5
