"""Inputs over a vocabulary, to check or to train on: all of them, random ones, and the ones that break models."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import product
from typing import Any

import numpy as np

from rasplang.atoms import Atom, Tokens, is_characters


class Inputs:
    """An input is a string if every token is one character, and otherwise a list."""

    def __init__(self, vocab: Sequence[Atom], seed: int = 0) -> None:
        self.vocab = tuple(vocab)
        self.random = np.random.default_rng(seed)
        self._tokens = np.array(self.vocab, object)
        self._join: Any = "".join if is_characters(vocab) else list

    def spell(self, numbers: Any) -> list[Tokens]:
        """The inputs for an array [input, position] of places in the vocabulary."""
        return list(map(self._join, self._tokens[numbers].tolist()))

    def longest_complete(self, shortest: int, max_len: int, budget: int) -> int:
        """The greatest length up to which there are at most `budget` inputs."""
        for length in range(shortest, max_len + 1):
            budget -= len(self.vocab) ** length
            if budget < 0:
                return length - 1
        return max_len

    def every(self, length: int) -> list[Tokens]:
        return list(map(self._join, product(self.vocab, repeat=length)))

    def varied(self, length: int, count: int) -> Any:
        """An array of random inputs. Half are uniform, and each of the others favours some tokens, often strongly."""
        size, skewed = len(self.vocab), count // 2
        numbers = self.random.integers(size, size=(count, length))
        palettes = self.random.integers(size, size=(skewed, min(size, 8)))
        odds = self.random.gamma(self.random.choice([0.15, 0.5, 1.5], (skewed, 1)), size=palettes.shape) + 1e-12
        edges = odds.cumsum(1) / odds.sum(1, keepdims=True)
        chosen = (self.random.random((skewed, length, 1)) > edges[:, None, :-1]).sum(2)
        numbers[:skewed] = np.take_along_axis(palettes, chosen, 1)
        return numbers

    def hard(self, length: int, count: int) -> Iterator[Any]:
        """Arrays of inputs that are constant, constant but for one position, sorted, and in two runs."""
        size, rows = len(self.vocab), np.arange(count)
        yield self.random.permutation(size)[:count, None].repeat(length, 1)
        usual = self.random.integers(size, size=(count, 1))
        other = (usual + self.random.integers(1, max(size, 2), size=(count, 1))) % size
        place = np.where(rows % 3 < 2, rows % 3 * (length - 1), self.random.integers(length, size=count))[:, None]
        yield np.where(np.arange(length) == place, other, usual)
        ordered = np.sort(self.varied(length, count // 2 + 1), 1)
        yield np.vstack([ordered, ordered[:, ::-1]])
        cut = np.where(rows % 2, length // 2, self.random.integers(length, size=count))[:, None]
        yield np.where(np.arange(length) < cut, other, usual)
