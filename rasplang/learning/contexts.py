"""Sparse Hankel blocks of a distribution over strings, counted at every position of a sample.

Each position has a past and a future. A past is filed under the longest common context that it ends with, and a future
under the longest that it begins with; a string's two ends count as symbols of a context. The number of positions with
each pair of contexts is a sum of Hankel entries, so it has the same rank and gives the same matrices, and it uses every
symbol of the sample, where a block of whole strings would use only the few strings that are short.
"""

from __future__ import annotations

import math

import numpy as np

from rasplang import limits
from rasplang.automata.encoding import Array, Strings
from rasplang.automata.linear import Linear
from rasplang.automata.semirings import log_sizes
from rasplang.automata.wfsa import WFSA, check_weights
from rasplang.learning.factoring import Fit, Settings, inverses, rank_of, singular

CONTEXTS = 600
_LONGEST = 12
_RAREST = 10
_SMOOTHING = 5
_MOST_STATES = 100
_END = 1
"""The number of the context that is a string's end. Context 0 is empty, and single symbols come next."""


def fit_distribution(strings: Strings, symbols: int, settings: Settings) -> Fit:
    if settings.rank is None and settings.tolerance is None:
        few = len(strings.lengths) < 100  # too few to hold some out, so allow what a model of pairs of symbols needs
        rank = min(symbols + 1, _MOST_STATES) if few else _validated_rank(strings, symbols, settings)
        settings = settings._replace(rank=rank)
    return _fit(strings, symbols, settings)[0]


def _validated_rank(strings: Strings, symbols: int, settings: Settings) -> int:
    """The lowest rank that predicts held-out strings as well as any, to within a standard error."""
    count, most = len(strings.lengths), min(_MOST_STATES, math.isqrt(limits.WFSA_WEIGHTS // symbols))
    held = np.random.default_rng(settings.seed).permutation(count) < min(count // 10, 2000)
    fit, clear = _fit(strings.chosen(~held), symbols, settings._replace(rank=most, method="svd"))
    (initial, matrices, final), tests = fit.linear, strings.chosen(held)
    ranks = sorted({min(len(final), max(round(clear * 1.15**step), clear + step)) for step in range(12)})
    logs = []
    for rank in ranks:  # the SVD's states come in order, so each smaller WFSA is a corner of the largest
        sizes, signs = log_sizes(WFSA(initial[:rank], matrices[:, :rank, :rank], final[:rank], range(symbols)), tests)
        logs.append(np.clip(sizes, -50 * (tests.lengths + 1), 0) - 2 * (signs < 0))
    gaps = logs[int(np.mean(logs, axis=1).argmax())] - np.array(logs)
    return ranks[int((gaps.mean(axis=1) <= gaps.std(axis=1) / np.sqrt(held.sum())).argmax())]


def _fit(strings: Strings, symbols: int, settings: Settings) -> tuple[Fit, int]:
    """Also gives how many singular values stand clear of the noise."""
    from scipy.sparse import csr_array

    text = np.insert(strings.symbols.astype(np.int64), np.append(0, strings.lengths.cumsum()), symbols)
    pasts = _contexts(text[::-1], symbols, settings.prefixes or CONTEXTS)[::-1]
    futures = _contexts(text, symbols, settings.suffixes or CONTEXTS)
    # Scaled so, every cell has about the same noise, and rare contexts count as much as they can be trusted.
    row_scale, column_scale = ((np.bincount(side) + _SMOOTHING) ** -0.5 for side in (pasts, futures))
    block = csr_array((row_scale[pasts] * column_scale[futures], (pasts, futures)))
    triples = singular(block, settings.rank or _MOST_STATES)
    noise = np.sqrt(block.shape).sum() / np.sqrt(len(pasts))  # the largest singular value of pure noise
    clear = rank_of(triples[1][:_MOST_STATES], settings.tolerance or min(1, noise / triples[1][0]))
    rank = min(settings.rank or clear, rank_of(triples[1], 1e-7))
    check_weights(rank, symbols)
    left, right = inverses(block, triples, rank, settings)
    left, right = left.T * row_scale[:, None], right * column_scale[:, None]

    at = (text[1:] != symbols).nonzero()[0]
    shifts = csr_array(
        (np.ones(len(at)), (text[at + 1] * len(left) + pasts[at], futures[at + 1])), (symbols * len(left), len(right))
    )
    matrices = [(shifts[a * len(left) : (a + 1) * len(left)] @ right).T @ left for a in range(symbols)]
    initial, final = right[futures[pasts == _END]].mean(axis=0), left[pasts[futures == _END]].sum(axis=0)
    basis = f"{block.shape[0]:,} pasts and {block.shape[1]:,} futures"
    note = f"the distribution of {len(strings.lengths):,} strings, from {basis}"
    return Fit(Linear(initial, np.array(matrices).reshape(symbols, rank, rank), final), [note]), clear


def _contexts(text: Array, end: int, count: int) -> Array:
    """File each position of `text` but the first under what begins there: one symbol, or one of `count` longer ones."""
    width = end + 1
    numbers = np.append(np.arange(2, width + 1), _END)
    longest = numbers[text[1:]]
    parents, counts = [np.zeros(width + 1, np.int64)], [np.full(width + 1, len(text))]
    places, first, size, least = (longest != _END).nonzero()[0], 0, width + 1, _RAREST
    for depth in range(2, _LONGEST + 1):
        symbols = text[places + depth]
        keys = (longest[places] - first) * width + symbols
        distinct, keys = np.unique(keys, return_inverse=True) if width > 1000 else (np.arange(size * width), keys)
        tally = np.bincount(keys)
        known = np.concatenate([*counts[1:], tally[tally >= least]])
        if len(known) > count:
            least = np.partition(known, -count - 1)[-count - 1] + 1
        common = (tally >= least).nonzero()[0]
        if not len(common):
            break
        numbers = np.zeros(len(tally), np.int64)
        numbers[common] = np.arange(size, size + len(common))
        parents.append(distinct[common] // width + first)
        counts.append(tally[common])
        found = numbers[keys]
        longest[places] = np.where(found, found, longest[places])
        places, first, size = places[(found > 0) & (symbols != end)], size, size + len(common)
    parent, kept = np.concatenate(parents), np.concatenate(counts) >= least
    kept[: width + 1] = True
    nearest = np.arange(size)
    while not kept[nearest].all():
        nearest = np.where(kept[nearest], nearest, parent[nearest])
    return (kept.cumsum() - 1)[nearest][longest]
