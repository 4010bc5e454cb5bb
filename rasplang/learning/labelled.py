"""Spectral learning from a fixed table of strings and their values."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np

from rasplang.atoms import Atom
from rasplang.automata.data import Samples
from rasplang.automata.encoding import Array
from rasplang.automata.linear import Linear, readable
from rasplang.automata.names import Names
from rasplang.errors import RaspError
from rasplang.learning.factoring import Fit, Settings, check_cells, from_blocks, rank_of
from rasplang.learning.trials import Trial, fill, infer_empty, random_strings, short_strings

_AFFIXES = 64
_MOST_STATES = 64
_KNOWN = 0.25  # the share of a block's cells that must have a label


class Table:
    """`absent` is the value of a string that is not listed: 0, or NaN for unknown."""

    def __init__(self, values: dict[str, float], symbols: int, absent: float) -> None:
        self.values, self.symbols, self.absent = values, symbols, absent
        self.longest = max(map(len, values))
        # Zeros tell least; but where labels are sparse, it matters more where they are.
        complete = len(values) >= symbols ** min(self.longest, 30)
        telling = [string for string, value in values.items() if value or not complete]
        cuts = [(string, size) for string in telling for size in range(min(len(string), 16) + 1)]
        self._common = [
            [affix for affix, _ in Counter(string[:size] for string, size in cuts).most_common()],
            [affix for affix, _ in Counter(string[len(string) - size :] for string, size in cuts).most_common()],
        ]

    @classmethod
    def of(cls, data: Samples, alphabet: Sequence[Atom]) -> Table:
        """A string with several labels has their mean. If all labels are True, every other string is rejected."""
        names, listed = Names("a symbol", alphabet), {}  # type: ignore[var-annotated]
        codes = {symbol: chr(names.find(symbol)) for symbol in {symbol for string in data for symbol in string}}
        for string, label in zip(data, data.labels or ()):
            if label is not None:
                listed.setdefault("".join(map(codes.__getitem__, string)), []).append(label)
        if not listed:
            raise RaspError("every label is unknown, so there is nothing to learn from")
        values = {string: sum(labels) / len(labels) for string, labels in listed.items()}
        return cls(values, len(alphabet), 0.0 if all(label is True for label in data.labels or ()) else np.nan)

    def __call__(self, strings: list[str]) -> Array:
        return np.array([self.values.get(string, self.absent) for string in strings], float)

    def basis(self, span: int, prefixes: int, suffixes: int) -> tuple[tuple[str, ...], ...]:
        """The commonest affixes, with the empty string and each symbol. No prefix + symbol + suffix passes `span`."""
        sides = []
        for common, count, reach in zip(self._common, (prefixes, suffixes), (span // 2, (span - 1) // 2)):
            fitting = (affix for affix in common if len(affix) <= reach)
            chosen = {*short_strings(self.symbols, 1, 0), *(affix for affix, _ in zip(fitting, range(count)))}
            sides.append(tuple(sorted(chosen, key=lambda affix: (len(affix), affix))))
        return tuple(sides)

    def blocks(self, basis: tuple[tuple[str, ...], ...]) -> Array:
        check_cells(len(basis[0]), len(basis[1]), self.symbols)
        blocks = fill(basis[0], basis[1], self.symbols, self)
        if np.isnan(blocks[0, 0, 0]) and np.isnan(blocks).sum() == 1:
            blocks[0, 0, 0] = 0
            blocks[0, 0, 0] = infer_empty(blocks[0], None, set(self.values.values()) <= {0, 1})
        return blocks

    def trial(self, seed: int, most: int | None = None) -> Trial:
        """The table's strings, or `most` of them at random; and others, if they are known to be zeros."""
        strings, rng = list(self.values), np.random.default_rng(seed)
        if most is not None and len(strings) > most:
            strings = [strings[at] for at in rng.choice(len(strings), most, replace=False)]
        if self.absent == 0:
            strings += short_strings(self.symbols, self.longest, 1000)
            strings += random_strings(self.symbols, rng.integers(self.longest + 1, size=1000), rng)
        strings = list(dict.fromkeys(strings))
        return Trial(strings, self(strings))


def fit_table(table: Table, settings: Settings) -> Fit:
    """Of the bases and ranks that are left open, the one with the fewest errors wins; on a near tie, the smallest."""
    trial, best = table.trial(settings.seed, 3000), []
    for blocks in _known_blocks(table, settings):
        for linear in _candidates(blocks, settings, trial.boolean):
            best.append((trial.loss(trial.errors(linear)), len(linear.final), linear))
            if best[-1][0] < 1e-9:
                break
        if best[-1][0] < 1e-9:
            break
    least = min(loss for loss, _, _ in best)
    near = [(rank, loss, at) for at, (loss, rank, _) in enumerate(best) if loss <= 1.1 * least + 1e-9]
    linear = best[min(near)[2]][2]
    what = "labelled strings" if table.absent != 0 else "strings, of which those not listed count as rejected"
    return Fit(linear, [table.trial(settings.seed).verdict(linear, what)])


def _known_blocks(table: Table, settings: Settings) -> Iterator[Array]:
    """Blocks over longer and longer strings, for as long as enough of their cells are known."""
    counts = settings.prefixes or _AFFIXES, settings.suffixes or _AFFIXES
    longest = min(table.longest, 33)
    spans = [longest] if table.absent == 0 or settings.prefixes or settings.suffixes else range(3, max(longest, 3) + 1)
    bases = dict.fromkeys(table.basis(span, *counts) for span in spans)
    usable = [blocks for blocks in map(table.blocks, bases) if np.isfinite(blocks).mean() >= _KNOWN]
    if not usable:
        raise RaspError(
            "too few short strings have labels: a Hankel block needs a quarter of those of up to 3 symbols",
            hint="label more short strings; or give only the accepted ones, without labels, for their distribution",
        )
    complete = [blocks for blocks in usable if np.isfinite(blocks).all()]
    yield from complete[-1:] + [blocks for blocks in usable if not np.isfinite(blocks).all()][-4:]


def _candidates(blocks: Array, settings: Settings, boolean: bool) -> Iterator[Linear]:
    unknown = np.isnan(blocks)
    blocks = np.where(unknown, np.nanmean(blocks), blocks)
    most = max(1, rank_of(np.linalg.svd(blocks[0], compute_uv=False), None if settings.rank else settings.tolerance))
    fixed = min(settings.rank or most, most) if settings.rank or settings.tolerance else None
    for rank in range(1, 1 + (fixed or min(most, _MOST_STATES // (2 if unknown.any() else 1)))):
        blocks = _completed(blocks, unknown, rank) if unknown.any() else blocks
        if fixed in (None, rank):
            usable = np.maximum(blocks, 0, where=unknown, out=blocks.copy()) if settings.method == "nmf" else blocks
            yield (linear := from_blocks(usable, settings._replace(rank=rank)))
            if boolean and settings.rescale:  # a language mostly has whole weights, so rounding undoes wrong labels
                plain = from_blocks(blocks, Settings(rank, rescale=False)) if settings.method == "svd" else linear
                yield from (readable(plain, tolerance).whole_if_near(0.5) for tolerance in (0.1, 0.3))


def _completed(blocks: Array, unknown: Array, rank: int) -> Array:
    """Unknown cells get the values of the nearest stack of blocks of this rank, again and again."""
    stack, missing = blocks.reshape(-1, blocks.shape[2]).copy(), unknown.reshape(-1, blocks.shape[2])
    for _ in range(200):
        directions = np.linalg.eigh(stack.T @ stack)[1][:, -rank:]
        guesses = (stack @ directions @ directions.T)[missing]
        change, stack[missing] = np.abs(guesses - stack[missing]).max(), guesses
        if change < 1e-10:
            break
    return stack.reshape(blocks.shape)
