"""Linear algebra on a WFSA's vectors and matrices: spans, reduction to the rank, and a readable basis."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from rasplang.automata.encoding import Array

ROUNDING = 1e-9
"""Relative differences below this are taken for rounding errors."""


class Linear(NamedTuple):
    """`matrices` is [symbol, to, from]."""

    initial: Array
    matrices: Array
    final: Array

    def backwards(self) -> Linear:
        return Linear(self.final, self.matrices.transpose(0, 2, 1), self.initial)

    def vector(self, string: list[int]) -> Array:
        """The state after a string of symbol numbers."""
        state = self.initial
        for symbol in string:
            state = self.matrices[symbol] @ state
        return state

    def in_basis(self, columns: Array, inverse: Array) -> Linear:
        return Linear(inverse @ self.initial, inverse @ self.matrices @ columns, self.final @ columns)

    def balanced(self) -> Linear:
        """The same function with a final vector of size 1, so that state vectors are on the scale of scores."""
        size = float(np.linalg.norm(self.final))
        return self._replace(initial=self.initial * size, final=self.final / (size or 1))

    def whole_if_near(self, within: float) -> Linear:
        """With whole weights, if all of them are within that much of one. Small weights alone are not zeros."""
        whole = Linear(*(part.round() + 0.0 for part in self))
        for part, rounded in zip(self, whole):
            if np.abs(part - rounded).max(initial=0) > within or (
                np.abs(part).max(initial=0) > 1e-13 and not rounded.any()
            ):
                return self
        return whole


def zero(symbols: int) -> Linear:
    """The function that is 0 everywhere."""
    return Linear(np.ones(1), np.zeros((symbols, 1, 1)), np.zeros(1))


class Span:
    """A growing orthonormal basis."""

    def __init__(self, width: int, tolerance: float) -> None:
        self._rows = np.empty((width, width))
        self._tolerance = tolerance
        self.rank = 0

    @property
    def rows(self) -> Array:
        return self._rows[: self.rank]

    def add(self, vector: Array, scale: float = 0.0) -> bool:
        """Whether the vector was new: further from the span than the tolerance, relative to itself and to `scale`."""
        if self.rank == len(self._rows):
            return False
        rest = vector - (self.rows @ vector) @ self.rows
        if not np.linalg.norm(rest) > self._tolerance * max(float(np.linalg.norm(vector)), scale):
            return False
        rest -= (self.rows @ rest) @ self.rows
        self._rows[self.rank] = rest / np.linalg.norm(rest)
        self.rank += 1
        return True


def spanning_strings(linear: Linear, span: Span) -> Iterator[tuple[list[int], Array, bool]]:
    """Strings, shortest first, each with its state vector up to scale and whether that was new to `span`.

    The new ones span every state vector, and the others are their extensions by a symbol.
    """
    sizes = np.abs(linear.matrices).max(axis=(1, 2), initial=0)
    waiting: list[tuple[list[int], Array]] = [([], linear.initial)]
    for string, vector in waiting:
        new = span.add(vector)
        yield string, vector, new
        if new:
            for symbol, moved in enumerate(linear.matrices @ (vector / np.abs(vector).max())):
                if np.abs(moved).max() > 1e-13 * sizes[symbol]:  # or else only rounding keeps it from zero
                    waiting.append(([*string, symbol], moved))


def reduced(linear: Linear, tolerance: float = ROUNDING) -> Linear:
    """The same function with as few states as its rank: what can be reached, and of that what can be told apart."""
    for _ in range(2):
        span, size = Span(len(linear.initial), tolerance), np.abs(linear.matrices).max(axis=(1, 2), initial=0)
        span.add(linear.initial)
        for row in range(len(linear.initial)):
            for symbol, moved in enumerate(linear.matrices @ span.rows[row] if row < span.rank else ()):
                span.add(moved, 1e-3 * size[symbol])
        seen = np.linalg.norm(span.rows @ linear.final) > 1e-13 * np.linalg.norm(linear.final)
        if not seen:
            return zero(len(linear.matrices))
        linear = linear.in_basis(span.rows.T, span.rows).backwards()
    return linear


def readable(linear: Linear, tolerance: float = 1e-6) -> Linear:
    """The same function in a basis of the state vectors of short strings. A DFA's weights come out whole there."""
    span = Span(len(linear.initial), tolerance)
    basis = np.array([linear.vector(string) for string, _, new in spanning_strings(linear, span) if new]).T
    if span.rank < len(linear.initial) or not np.linalg.cond(basis) < 1e5:
        return linear
    return linear.in_basis(basis, np.linalg.inv(basis)).whole_if_near(1e-9)
