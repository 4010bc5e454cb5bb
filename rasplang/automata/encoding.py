"""Strings as symbol numbers laid end to end, and the order in which to step through many at once."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import chain, pairwise
from typing import Any, NamedTuple

import numpy as np

from rasplang.atoms import Atom, Tokens, is_characters
from rasplang.automata.names import Names

Array = np.ndarray[Any, Any]


class Strings(NamedTuple):
    symbols: Array
    lengths: Array

    @property
    def firsts(self) -> Array:
        return self.lengths.cumsum() - self.lengths

    def chosen(self, mask: Array) -> Strings:
        return Strings(self.symbols[mask.repeat(self.lengths)], self.lengths[mask])

    def steps(self, fewest: int = 1) -> tuple[Array, Iterator[Array]]:
        """The strings' numbers, longest first; and for each time, where those that have not ended stand.

        The times stop once fewer than `fewest` strings are left. Each array is valid only until the next is asked for.
        """
        if len(self.lengths) < fewest:
            return np.arange(len(self.lengths)), iter(())
        shortfall = self.lengths.max() - self.lengths
        order = shortfall.astype(np.min_scalar_type(shortfall.max())).argsort(kind="stable")  # a radix sort
        falling = self.lengths[order]
        counts = (-falling).searchsorted(-np.arange(falling[fewest - 1]))

        def places() -> Iterator[Array]:
            at = self.firsts[order]
            for count in counts.tolist():
                at = at[:count]
                yield at
                at += 1

        return order, places()

    def with_starts(self, start: Any, values: Array) -> list[Array]:
        """A value for each position, as an array for each string that begins with `start`."""
        values = np.insert(values, self.firsts, start, axis=0)
        return [values[first:end] for first, end in pairwise([0, *(self.lengths + 1).cumsum().tolist()])]

    def ends(self, start: Any, values: Array) -> Array:
        """From a value for each position, each string's last, or `start` if it is empty."""
        return np.append(values, start)[np.where(self.lengths, self.lengths.cumsum() - 1, -1)]


def encode(inputs: Sequence[Tokens], symbols: Names) -> Strings:
    """A symbol outside `symbols` gets the number after their last."""
    if (strings := encode_texts(inputs, symbols)) is not None:
        return strings
    lengths = np.fromiter(map(len, inputs), np.int64, len(inputs))
    return Strings(np.fromiter(map(_Numbers(symbols).__getitem__, chain.from_iterable(inputs)), np.int64), lengths)


def encode_texts(inputs: Any, symbols: Names) -> Strings | None:
    """The same with no Python step for each input or symbol. None unless the inputs are strings, and not tiny."""
    try:
        text = "\0".join(inputs) if type(inputs) is list else ""
    except TypeError:
        return None
    if len(text) < 500:
        return None
    narrow = len(symbols) < 256 and text.isascii()
    data = text.encode("ascii" if narrow else "utf-32-le", "surrogatepass")
    points = np.frombuffer(data, np.uint8 if narrow else np.uint32)
    gaps = (points == 0).nonzero()[0]
    if len(gaps) >= len(inputs):
        return None
    lengths = np.diff(gaps, prepend=-1, append=len(points)) - 1
    if narrow:
        table = bytearray([len(symbols)]) * 256
        for number, symbol in enumerate(map(str, symbols.atoms)):
            if len(symbol) == 1 and symbol.isascii():
                table[ord(symbol)] = number
        return Strings(np.frombuffer(data.translate(table, b"\0"), np.uint8), lengths)
    numbers = np.bincount(points)
    present = numbers.nonzero()[0]
    numbers[present] = [symbols.find(chr(point)) for point in present.tolist()]
    return Strings(numbers[points[points != 0]], lengths)


def encode_array(inputs: Array, symbols: Names) -> Strings:
    """The same for the rows of an array."""
    lengths, tokens = np.full(len(inputs), inputs.shape[1]), inputs.reshape(-1)
    if tokens.dtype.kind in "iu" and tokens.size and tokens.min() >= 0 and tokens.max() < tokens.size:
        values, numbering = np.arange(int(tokens.max()) + 1), tokens
    else:
        values, numbering = np.unique(tokens, return_inverse=True)
    return Strings(np.array([symbols.find(value) for value in values.tolist()], np.int64)[numbering], lengths)


def spelled(numbers: Sequence[int], alphabet: Sequence[Atom]) -> Tokens:
    """A string if every symbol is one character, and else a list."""
    symbols: list[Any] = [alphabet[number] for number in numbers]
    return "".join(symbols) if is_characters(alphabet) else symbols


def choose(odds: Array, rng: np.random.Generator) -> Array:
    """A column for each row, in proportion to its entries."""
    sums = odds.cumsum(axis=1)
    return (sums <= rng.random((len(sums), 1)) * sums[:, -1:]).sum(axis=1)


class _Numbers(dict[Any, int]):
    def __init__(self, symbols: Names) -> None:
        self.symbols = symbols

    def __missing__(self, token: Any) -> int:
        self[token] = number = self.symbols.find(token)
        return number
