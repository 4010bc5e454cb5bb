"""Inputs laid end to end, so that a ragged batch needs no padding."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from itertools import chain
from typing import Any

import numpy as np

from rasplang.atoms import Tokens
from rasplang.engine.column import BOOL, EXACT, FLOAT, Array, Column, Pool, integers
from rasplang.errors import RaspError
from rasplang.graph.nodes import Node


class Failure(Exception):
    """Some positions have no value. `error` is the cause at the first of them."""

    def __init__(self, error: RaspError, positions: Array) -> None:
        self.error = error
        self.positions = positions
        self.node: Node | None = None


class Batch:
    """Non-empty inputs, and what one evaluation has computed for them so far."""

    def __init__(self, lengths: Array, pool: Pool) -> None:
        self.lengths = lengths
        self.pool = pool
        self.count = len(lengths)
        self.firsts = lengths.cumsum() - lengths  # where each input begins
        self.size = int(self.firsts[-1] + lengths[-1])
        self.longest = self.size if self.count == 1 else int(lengths.max())
        # For each position:
        self.position = np.arange(self.size)
        self.row = np.arange(self.count).repeat(lengths)
        self.start = self.firsts.repeat(lengths)
        self.length = lengths.repeat(lengths)
        self.index = self.position - self.start

        self.values: dict[Any, Any] = {}
        self.memo: dict[Hashable, Any] = {}

    def rows_where_all(self, holds: Array) -> Array:
        """At each position, whether `holds` is true throughout its input."""
        return np.logical_and.reduceat(holds, self.firsts)[self.row]


def encode(inputs: Sequence[Tokens] | Array, pool: Pool) -> Column:
    """The tokens of all inputs as one column."""
    if isinstance(inputs, np.ndarray):
        return _encode_array(inputs.reshape(-1), pool)
    if set(map(type, inputs)) == {str}:
        text = "".join(inputs).encode("utf-32-le", "surrogatepass")  # type: ignore[arg-type]
        return _encode_characters(np.frombuffer(text, np.uint32), pool)
    return pool.column(list(chain.from_iterable(inputs)))


def _encode_array(tokens: Array, pool: Pool) -> Column:
    if tokens.dtype.kind == "b":
        return Column(BOOL, tokens)
    if tokens.dtype.kind == "f":
        return Column(FLOAT, tokens.astype(np.float64))
    if tokens.dtype.kind in "iu" and int(tokens.min()) > -EXACT and int(tokens.max()) < EXACT:
        return integers(tokens.astype(np.int64))
    if tokens.dtype == np.dtype("U1") and (points := np.ascontiguousarray(tokens).view(np.uint32)).all():
        return _encode_characters(points, pool)
    return pool.column(tokens.tolist())


def _encode_characters(points: Array, pool: Pool) -> Column:
    points = points.astype(np.int64)
    codes = np.bincount(points)
    present = codes.nonzero()[0]
    characters = pool.column([chr(point) for point in present.tolist()])
    codes[present] = characters.data
    return Column(characters.kind, codes[points], characters.low, characters.high)
