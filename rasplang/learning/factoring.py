"""From Hankel blocks to a WFSA's weights: factor H as L R, and read the matrices off H's shifts by each symbol."""

from __future__ import annotations

import warnings
from typing import Any, NamedTuple

import numpy as np

from rasplang import limits
from rasplang.automata.encoding import Array
from rasplang.automata.linear import ROUNDING, Linear, readable, zero
from rasplang.errors import RaspError

METHODS = ("svd", "nmf")
STARTS = ("nndsvd", "nndsvda", "svd", "nndsvdar", "random")


class Settings(NamedTuple):
    """The arguments of `spectral`, checked."""

    rank: int | None = None
    method: str = "svd"
    tolerance: float | None = None
    prefixes: int | None = None
    suffixes: int | None = None
    start: str = "nndsvd"
    shuffle: bool = False
    rescale: bool = True
    seed: int = 0


class Fit(NamedTuple):
    linear: Linear
    notes: list[str]


def check_cells(rows: int, columns: int, symbols: int) -> None:
    if (cells := rows * columns * (symbols + 1)) > limits.HANKEL_CELLS:
        message = f"the Hankel blocks would have {cells:,} cells; the limit is {limits.HANKEL_CELLS:,}"
        raise RaspError(message, hint="use fewer symbols, or a smaller rank or basis")


def rank_of(values: Array, tolerance: float | None) -> int:
    """How many singular values reach `tolerance` times the largest."""
    return int((values > (tolerance or ROUNDING) * (1 - 1e-12) * values.max(initial=0)).sum())


def singular(block: Any, count: int) -> tuple[Array, Array, Array]:
    """At least the leading `count` singular triples of a dense or a sparse block, largest first."""
    if isinstance(block, np.ndarray):
        return np.linalg.svd(block, full_matrices=False)
    if min(block.shape) < max(200, 4 * count):
        return singular(block.toarray(), count)
    from scipy.sparse.linalg import svds

    left, values, right = svds(block, count, v0=np.cos(np.arange(min(block.shape))))
    order = (-values).argsort()
    return left[:, order], values[order], right[order]


def inverses(block: Any, triples: tuple[Array, Array, Array], rank: int, settings: Settings) -> tuple[Array, Array]:
    """The pseudo-inverses of L and R."""
    left, root, right = triples[0][:, :rank], np.sqrt(triples[1][:rank]), triples[2][:rank]
    if settings.method == "svd":
        return (left / root).T, right.T / root
    states, futures = _nmf(block, np.abs(left * root), np.abs(root[:, None] * right), settings)
    if settings.rescale:
        # The rows of L are state vectors, so each state's largest weight becomes 1. NMF converges slowly and may stick,
        # so its states are taken as a basis of the SVD's space, which loses nothing.
        basis = left.T @ states / np.where(states.any(axis=0), states.max(axis=0), 1)
        if np.linalg.cond(basis) < 1e4:
            return np.linalg.solve(basis, left.T), right.T / root**2 @ basis
    return np.linalg.pinv(states), np.linalg.pinv(futures)


def from_blocks(blocks: Array, settings: Settings) -> Linear:
    """`blocks[0]` is H, whose first prefix and suffix are empty, and `blocks[1 + a]` is its shift by symbol a."""
    triples = singular(blocks[0], 0)
    rank = min(settings.rank or len(triples[1]), rank_of(triples[1], None if settings.rank else settings.tolerance))
    if not rank:
        return zero(len(blocks) - 1)
    left, right = inverses(blocks[0], triples, rank, settings)
    linear = Linear(blocks[0, 0] @ right, (left @ blocks[1:] @ right).transpose(0, 2, 1), left @ blocks[0, :, 0])
    if not settings.rescale:
        return linear
    return readable(linear) if settings.method == "svd" else linear.whole_if_near(1e-7)


def _nmf(block: Any, left: Array, right: Array, settings: Settings) -> tuple[Array, Array]:
    from sklearn.decomposition import non_negative_factorization

    if block.min() < -ROUNDING * block.max():
        raise RaspError("NMF needs a target without negative values", hint='use method="svd"')
    custom = settings.start == "svd"
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # that it has not converged; the result is judged by its errors
        left, right, _ = non_negative_factorization(
            abs(block),
            *([np.ascontiguousarray(left), np.ascontiguousarray(right)] if custom else []),
            n_components=len(right),
            init="custom" if custom else settings.start,
            tol=1e-10 if isinstance(block, np.ndarray) else 1e-4,
            max_iter=1000,
            shuffle=settings.shuffle,
            random_state=settings.seed,
        )
    return left, right
