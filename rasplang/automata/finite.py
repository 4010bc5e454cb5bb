"""A WFSA that reaches finitely many state vectors, as a table between them."""

from __future__ import annotations

from typing import Any

import numpy as np

from rasplang import limits
from rasplang.automata.encoding import Array
from rasplang.automata.linear import Span
from rasplang.automata.walks import BlowUp, Walk, explore
from rasplang.errors import RaspError

SCORE_ERROR = 1e-4
_NOISE = (1e-5, 1e-8, 1e-12, 0.0)


def finite_form(initial: Array, matrices: Array, final: Array, max_len: int) -> tuple[Array, list[Any]]:
    """The table [state, symbol] and each state's score. Near vectors are one state if no score moves by SCORE_ERROR."""
    with np.errstate(all="ignore"):
        for noise in _NOISE:
            vectors, table = _explore(initial, matrices, max_len, noise)
            if not noise or _drift(vectors, table, matrices, final, max_len) <= SCORE_ERROR:
                break
    return table, (vectors @ final).tolist()


def _explore(initial: Array, matrices: Array, max_len: int, noise: float) -> tuple[Array, Array]:
    vectors = np.empty((limits.STATE_VECTORS + len(matrices) + 1, len(initial)))
    shadows = np.empty(len(vectors))  # near vectors have near shadows, which are quicker to search
    light, scale = np.cos(np.arange(len(initial))) / len(initial), np.abs(initial).max()
    exact: dict[bytes, int] = {}
    count = 0

    def number(vector: Array) -> int:
        nonlocal count
        if (key := vector.tobytes()) in exact:
            return exact[key]
        shadow, reach = vector @ light, noise * max(scale, np.abs(vector).max())
        if not np.isfinite(shadow):
            raise RaspError(f"this WFSA's state vectors outgrow a float within {max_len:,} symbols")
        for near in (np.abs(shadows[:count] - shadow) <= reach).nonzero()[0].tolist():
            if np.abs(vectors[near] - vector).max() <= reach:
                return exact.setdefault(key, near)
        vectors[count], shadows[count], exact[key] = vector, shadow, count
        count += 1
        return count - 1

    walk = Walk(number(initial), lambda state: [number(vector) for vector in matrices @ vectors[state]], bool)
    try:
        found, table = explore(walk, max_len, limits.STATE_VECTORS)
    except BlowUp:
        raise BlowUp(
            f"this WFSA reaches more than {limits.STATE_VECTORS:,} different state vectors within {max_len:,} symbols",
            hint="only a WFSA with few state vectors has a finite table; minimize it, use a smaller max_len, "
            'or compile with arch="wfsa"',
        ) from None
    return vectors[found], table


def _drift(vectors: Array, table: Array, matrices: Array, final: Array, max_len: int) -> float:
    """A bound on how far the table's score is from the WFSA's, on any string of up to `max_len` symbols.

    Each step leaves a slip: the true vector minus that of the state it goes to. Written in a basis of states, a slip
    adds to a later score at most its coefficients times the most that those states can score in the time that is left.
    """
    span = Span(vectors.shape[1], 1e-4)
    basis = [state for state, vector in enumerate(vectors) if span.add(vector, np.abs(vectors[0]).max())]
    # Directions that no state spans become states too. They lead to a zero vector, so all of their future is slip.
    extra = np.linalg.svd(np.vstack([span.rows, np.zeros(len(final))]))[2][len(basis) :]
    basis += range(len(vectors), len(vectors) + len(extra))
    vectors = np.vstack([vectors, extra, np.zeros(len(final))])
    table = np.vstack([table, np.full((len(extra) + 1, table.shape[1]), len(vectors) - 1)])
    slips = np.abs(((vectors @ matrices.transpose(0, 2, 1)) - vectors[table.T]) @ np.linalg.inv(vectors[basis]))
    most, error = np.abs(vectors @ final), np.zeros(len(vectors))
    for _ in range(max_len):
        error = (error[table.T] + slips @ np.minimum((most + error)[basis], 1e300)).max(axis=0, initial=0)
        most = np.maximum(most, most[table].max(axis=1, initial=0))
    return float(error[0])
