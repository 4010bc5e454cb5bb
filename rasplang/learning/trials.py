"""Strings with known values, to try a hypothesis on.

Here a string is a Python `str` with chr(n) for symbol number n, which is quick to join, cut and look up.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from itertools import product
from operator import methodcaller

import numpy as np

from rasplang.atoms import Atom, Tokens, is_characters
from rasplang.automata.encoding import Array, Strings
from rasplang.automata.linear import Linear
from rasplang.automata.wfsa import WFSA
from rasplang.protocol import TOLERANCE


class Trial:
    def __init__(self, strings: Sequence[str], values: Array) -> None:
        self.strings, self.values = strings, values
        self.boolean = bool(np.isin(values, (0, 1)).all())
        self._encoded = encoded(strings)

    def errors(self, linear: Linear) -> Array:
        if not all(np.isfinite(part).all() for part in linear):
            return np.ones(len(self.values))
        return relative_errors(WFSA(*linear, range(len(linear.matrices))).answers_to(self._encoded), self.values)

    def loss(self, errors: Array) -> float:
        """The mean error. Accepted strings weigh as much as rejected ones, however few they are."""
        classes = [self.values == 0, self.values == 1] if self.boolean else [np.ones(len(errors), bool)]
        return float(np.mean([errors[members].mean() for members in classes if members.any()]))

    def verdict(self, linear: Linear, what: str) -> str:
        errors = self.errors(linear)
        if (errors <= TOLERANCE).all():
            return f"matches all {len(errors):,} {what}"
        if self.boolean:
            return f"is on the wrong side of 0.5 for {(errors >= 0.5).sum():,} of {len(errors):,} {what}"
        return f"is off by {errors.mean():.3g} on average over {len(errors):,} {what}"


def encoded(strings: Sequence[str]) -> Strings:
    symbols = np.frombuffer("".join(strings).encode("utf-32-le"), np.uint32).astype(np.int64)
    return Strings(symbols, np.fromiter(map(len, strings), np.int64, len(strings)))


def decoded(numbers: Array, lengths: Array) -> list[str]:
    """The strings that the rows of an array of symbol numbers begin with."""
    text, firsts = numbers.astype("<u4").tobytes().decode("utf-32-le"), np.arange(len(numbers)) * numbers.shape[1]
    return [text[first:end] for first, end in zip(firsts.tolist(), (firsts + lengths).tolist())]


def speller(alphabet: Sequence[Atom]) -> Callable[[str], Tokens]:
    """From a string to the input that it stands for."""
    if is_characters(alphabet):
        return methodcaller("translate", dict(enumerate(alphabet)))
    return lambda string: [alphabet[ord(code)] for code in string]


def shortlex(string: str) -> tuple[int, str]:
    return len(string), string


def relative_errors(scores: Array, values: Array) -> Array:
    """How far off each score is: relative above 1, and at most 1."""
    return np.fmin(np.abs(scores - values) / np.maximum(1, np.abs(values)), 1)


def short_strings(symbols: int, max_len: int, count: int) -> list[str]:
    """All strings of up to some length: the greatest that keeps them within `count` and `max_len`."""
    letters, strings = list(map(chr, range(symbols))), [""]
    for length in range(1, max_len + 1):
        if length > 1 and len(strings) + symbols**length > count:
            break
        strings += map("".join, product(letters, repeat=length))
    return strings


def random_strings(symbols: int, lengths: Array, rng: np.random.Generator) -> list[str]:
    """A third are uniform, a third favour a few symbols, and a third repeat a short pattern."""
    strings = []
    for count, length in enumerate(lengths.tolist()):
        pool = np.arange(symbols) if count % 3 == 0 else rng.integers(symbols, size=rng.integers(1, 6))
        numbers = np.resize(pool, length) if count % 3 == 2 else pool[rng.integers(len(pool), size=length)]
        strings.append("".join(map(chr, numbers.tolist())))
    return strings


def fill(prefixes: Sequence[str], suffixes: Sequence[str], symbols: int, values: Callable[[list[str]], Array]) -> Array:
    """The block of every prefix before every suffix, and then those with each symbol between the two."""
    rows = [prefix + middle for middle in ["", *map(chr, range(symbols))] for prefix in prefixes]
    return values([row + suffix for row in rows for suffix in suffixes]).reshape(-1, len(prefixes), len(suffixes))


def infer_empty(block: Array, tolerance: float | None, boolean: bool) -> float:
    """The value for the empty string, at [0, 0], that gives the block the lowest rank; 0 if none is better."""
    row, column, rest = block[0, 1:], block[1:, 0], block[1:, 1:]
    inverse = np.linalg.pinv(rest, tolerance or 1e-9)
    slack = (tolerance or 1e-7) * np.abs(block).max()
    if max(np.abs(row @ inverse @ rest - row).max(), np.abs(rest @ inverse @ column - column).max()) > slack:
        return 0.0
    value = float(row @ inverse @ column)
    return float(abs(value - 1) < 1e-6) if boolean else value
