"""Spectral learning from a target that answers questions. The basis grows until the hypothesis passes every test."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from itertools import groupby

import numpy as np

from rasplang import progress
from rasplang.atoms import Atom, describe, show_input
from rasplang.automata.base import Automaton
from rasplang.automata.convert import to_wfsa
from rasplang.automata.encoding import Array
from rasplang.automata.linear import ROUNDING, Linear, Span, spanning_strings
from rasplang.automata.minimal import minimize
from rasplang.automata.operations import first_difference
from rasplang.errors import RaspError
from rasplang.learning.factoring import Fit, Settings, check_cells, from_blocks, rank_of
from rasplang.learning.trials import (
    Trial,
    fill,
    infer_empty,
    random_strings,
    relative_errors,
    short_strings,
    shortlex,
    speller,
)
from rasplang.protocol import TOLERANCE, Model
from rasplang.sops.handles import SOp

MOST_STATES = 64
"""Unless a rank is given, a target that needs more is taken to have no finite rank."""
_TEST_LENGTH = 32
_PATIENCE = 6
_DETOUR_CELLS = 60_000


class Oracle:
    """A target's value on each string, asked for once. That of an s-op is its last output."""

    def __init__(self, target: Model, alphabet: Sequence[Atom]) -> None:
        self.target, self.alphabet = target, alphabet
        self.boolean = self.whole_numbers = True
        self._known: dict[str, float] = {} if target.whole else {"": 0.0}
        self.tokens = speller(alphabet)

    def __call__(self, strings: list[str]) -> Array:
        if new := [string for string in dict.fromkeys(strings) if string not in self._known]:
            answers = self.target.answers(list(map(self.tokens, new)))
            if not self.target.whole:
                answers = [answer and answer[-1] for answer in answers]
            for string, answer in zip(new, answers):
                if not isinstance(answer, int | float) or not abs(answer) < 1e150:
                    raise RaspError(
                        f"a WFSA gives numbers, but the target gives {describe(answer)} "
                        f"on {show_input(self.tokens(string))}",
                        hint='it needs a bool or a number on every string: compare a string output, as in sop == "T"',
                    )
            distinct = set(answers)
            self.boolean &= distinct <= {0, 1}
            self.whole_numbers &= all(answer % 1 == 0 for answer in distinct)
            self._known.update(zip(new, answers))
        return np.fromiter(map(self._known.__getitem__, strings), float, len(strings))

    def trial(self, strings: list[str]) -> Trial:
        strings = sorted({string for string in strings if string or self.target.whole}, key=shortlex)
        return Trial(strings, self(strings))


def fit_automaton(target: Automaton, settings: Settings) -> Fit:
    """An automaton shows which prefixes and suffixes span its Hankel matrix, so there is nothing to search for."""
    truth = to_wfsa(target if target.kind == "wfsa" else minimize(target)).linear
    forwards, backwards = (
        np.array(
            [v for string, v, new in spanning_strings(side, Span(len(side.final), ROUNDING)) if new or not string[1:]]
        )
        for side in (truth, truth.backwards())
    )
    check_cells(len(forwards), len(backwards), len(truth.matrices))
    shifts = np.concatenate([np.eye(len(truth.final))[None], truth.matrices.transpose(0, 2, 1)])
    linear = from_blocks(forwards @ shifts @ backwards.T, settings._replace(tolerance=settings.tolerance or 1e-12))
    path = first_difference(truth, linear, 1e-6)
    if path is None:
        return Fit(linear, ["equal to its target on every string"])
    return Fit(linear, [f"an approximation: it first differs on {show_input([target.alphabet[at] for at in path])}"])


def fit_queries(oracle: Oracle, max_len: int | None, settings: Settings) -> Fit:
    """Each round adds what the blocks' shifts show to be missing, and the pieces of the shortest failing string."""
    symbols, rng = len(oracle.alphabet), np.random.default_rng(settings.seed)
    exact, longest = isinstance(oracle.target, SOp), max_len or _TEST_LENGTH
    strings = random_strings(symbols, rng.integers(1, min(longest, 2 * _TEST_LENGTH) + 1, 1500), rng)
    tests = oracle.trial(strings + short_strings(symbols, longest, 20_000 if exact else 4_000))
    if settings.tolerance is None and not exact and not oracle.whole_numbers:
        settings = settings._replace(tolerance=TOLERANCE / 10)
    room = oracle.target.max_len or 10**9
    reach = room // 2, (room - 1) // 2  # a prefix, a symbol and a suffix must fit
    basis = [dict.fromkeys(short_strings(symbols, min(1, most), 0)) for most in reach]
    rounds: list[tuple[float, Array]] = []
    rank = 0
    with progress.bar("spectral") as report:
        while True:
            blocks = _blocks(oracle, basis, settings)
            linear = from_blocks(blocks, settings._replace(method="svd", rescale=True))
            report(len(linear.final) / (settings.rank or MOST_STATES), f"rank {len(linear.final)}")
            needed = [_independent(strings, rows) for strings, rows in zip(basis, (blocks[0], blocks[0].T))]
            failures, loss = _detours(oracle, linear, needed, max_len, rng), 1.0
            if not (failures and exact and not settings.rank):
                errors = tests.errors(linear)
                failures += [tests.strings[at] for at in (errors > TOLERANCE).nonzero()[0][:50]]
                loss = tests.loss(errors)
            rounds = [*rounds, (loss, blocks)] if failures and not exact else [(loss, blocks)]
            if not failures or len(linear.final) >= (settings.rank or MOST_STATES):
                break
            best = min(range(len(rounds)), key=lambda at: rounds[at][0])
            if rounds[best][0] < 0.05 and len(rounds) - best > _PATIENCE:
                break
            if len(linear.final) > rank:  # so the basis stays small, and yet the rounds cannot go in a circle
                rank, basis = len(linear.final), list(map(dict.fromkeys, needed))
                blocks = _blocks(oracle, basis, settings)
            if not _grow(basis, blocks, sorted(failures, key=len), reach, settings):
                break
    if failures and exact and not settings.rank and len(linear.final) >= MOST_STATES:
        raise RaspError(
            f"this s-op's Hankel rank has reached {MOST_STATES} and is still growing, so it may have no WFSA",
            hint="pass max_len= to learn it on short strings only, or rank= for a WFSA of that size",
        )
    least = min(loss for loss, _ in rounds)  # a net's few slips are not worth more states
    linear = from_blocks(next(blocks for loss, blocks in rounds if loss <= least + 0.005), settings)
    notes = [tests.verdict(linear, f"test strings of up to {len(tests.strings[-1])} symbols")]
    if failures and exact:
        notes.append(f"an approximation: it differs on {show_input(oracle.tokens(min(failures, key=len)))}")
    return Fit(linear, notes)


def _blocks(oracle: Oracle, basis: list[dict[str, None]], settings: Settings) -> Array:
    check_cells(len(basis[0]), len(basis[1]), 5 * len(oracle.alphabet))  # each cell is a query, and kept
    blocks = fill(list(basis[0]), list(basis[1]), len(oracle.alphabet), oracle)
    if not oracle.target.whole and min(blocks.shape) > 1:
        blocks[0, 0, 0] = infer_empty(blocks[0], settings.tolerance, oracle.boolean)
    return blocks


def _independent(strings: Iterable[str], rows: Array) -> list[str]:
    """The strings whose rows span all others, with the empty one. Its row is left out, as one cell may be a guess."""
    span = Span(rows.shape[1], 1e-6)
    return [string for string, row in zip(strings, rows) if not string or span.add(row)]


def _detours(
    oracle: Oracle, linear: Linear, basis: list[list[str]], max_len: int | None, rng: np.random.Generator
) -> list[str]:
    """Failing strings that go from each state, by a short detour, to each way of telling states apart.

    These reach the corners that random strings miss, such as brackets nested one deeper than any seen so far.
    """
    prefixes, suffixes = basis
    forwards = np.array([linear.vector(list(map(ord, prefix))) for prefix in prefixes])
    backwards = np.array([linear.backwards().vector(list(map(ord, suffix[::-1]))) for suffix in suffixes])
    count = max(4, _DETOUR_CELLS // (len(prefixes) * len(suffixes)))
    count = max(count, min(10 * count, len(oracle.alphabet) ** 2))  # every pair of symbols, if that is affordable
    middles = short_strings(len(oracle.alphabet), 6, count + len(oracle.alphabet) + 1)[len(oracle.alphabet) + 1 :]
    middles += random_strings(len(oracle.alphabet), rng.integers(2, 5, max(0, min(count - len(middles), 200))), rng)
    for _, group in groupby(sorted(set(middles), key=shortlex), len):
        batch = list(group)
        cells = [prefix + middle + suffix for middle in batch for prefix in prefixes for suffix in suffixes]
        moved = [linear._replace(initial=forwards.T).vector(list(map(ord, middle))) for middle in batch]
        scores = (np.array(moved).transpose(0, 2, 1) @ backwards.T).reshape(-1)
        fitting = [at for at, cell in enumerate(cells) if max_len is None or len(cell) <= max_len]
        errors = relative_errors(scores[fitting], oracle([cells[at] for at in fitting]))
        if failures := [cells[fitting[at]] for at in (errors > TOLERANCE).nonzero()[0]]:
            return sorted(failures, key=len)[:50]
    return []


def _grow(
    basis: list[dict[str, None]], blocks: Array, failures: list[str], reach: tuple[int, int], settings: Settings
) -> bool:
    """Gives False if there is nothing to add."""
    before = sum(map(len, basis))
    for side, strings in enumerate(basis):
        shifted = blocks.transpose(0, 2, 1) if side else blocks
        _, values, directions = np.linalg.svd(shifted[0], full_matrices=False)
        span, olds = Span(shifted.shape[2], settings.tolerance or 1e-7), list(strings)
        for direction in directions[: rank_of(values, settings.tolerance)]:
            span.add(direction)
        rests = np.abs(shifted[1:] - shifted[1:] @ span.rows.T @ span.rows).max(axis=2)
        for row, symbol in zip(*(1e-8 * np.abs(blocks).max() < rests.T).nonzero()):
            if len(olds[row]) < reach[side] and span.add(shifted[1 + symbol, row], np.abs(blocks).max()):
                strings[chr(symbol) + olds[row] if side else olds[row] + chr(symbol)] = None
    grown = sum(map(len, basis))
    for failure in failures:
        basis[0].update(dict.fromkeys(failure[:end] for end in range(min(len(failure), reach[0]) + 1)))
        basis[1].update(
            dict.fromkeys(failure[len(failure) - size :] for size in range(min(len(failure), reach[1]) + 1))
        )
        if sum(map(len, basis)) > grown:
            break
    return sum(map(len, basis)) > before
