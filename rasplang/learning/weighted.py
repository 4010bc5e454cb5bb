"""Weighted L* (Weiss, Goldberg and Yahav 2019): a probabilistic DFA from a next-symbol model.

A cell of the table is the probability of a suffix's last symbol, given a prefix and the rest of the suffix, so cells
do not shrink with length. Strings are those of `trials`, and the end is the symbol after the alphabet's last.
"""

from __future__ import annotations

import heapq
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from rasplang import progress
from rasplang.atoms import as_int, as_positive, counted, describe, percent
from rasplang.automata.encoding import Array
from rasplang.automata.predictors import along, draw_from, predictor_of
from rasplang.automata.steppers import Stepper
from rasplang.automata.wfsa import WFSA, check_weights
from rasplang.errors import RaspError
from rasplang.learning.clustering import distances, to_states
from rasplang.learning.prediction import LONGEST, error_rate, pdfa, side_by_side
from rasplang.learning.teachers import Clock, Stop
from rasplang.learning.trials import decoded

_FLOOR = 1e-3  # a symbol that is less likely is not followed: a net has never been shown what comes after it
_MOST_SUFFIXES, _MOST_PREFIXES = 50, 2_000
_SAMPLES = 500


class _Prefix(NamedTuple):
    """`weight` is its log probability. `children` are the states after each symbol, and `rows` theirs."""

    weight: float
    row: Array
    children: Array
    rows: Array


class Table:
    def __init__(self, target: Stepper, symbols: int, tolerance: float, most: int) -> None:
        self.target, self.symbols, self.tolerance, self.most = target, symbols, tolerance, most
        self.suffixes: list[str] = []
        """Those after the single symbols and the end, which are always the first columns."""
        self.prefixes: dict[str, _Prefix] = {}
        self._enter("", 0.0, target.start, self._rows(target.start)[0])

    def complete(self, clock: Clock) -> None:
        """Until each likely extension matches some row, and matching rows go on matching."""
        self._close(clock)
        while len(self.suffixes) < _MOST_SUFFIXES and (suffix := self._separating()):
            self._add_suffix(suffix)
            self._close(clock)

    def add(self, string: str) -> None:
        """With its prefixes."""
        for end in range(1, len(string) + 1):
            if string[:end] not in self.prefixes:
                if len(self.prefixes) >= self.most:
                    raise Stop(f"the limit of {self.most:,} prefixes, of which states are made")
                parent, symbol = self.prefixes[string[: end - 1]], ord(string[end - 1])
                weight = parent.weight + np.log(max(parent.row[symbol], 1e-300))
                self._enter(string[:end], weight, parent.children[symbol : symbol + 1], parent.rows[symbol])

    def hypothesis(self) -> tuple[Array, Array]:
        """A table [state, symbol], and each state's distribution."""
        numbers = {prefix: at for at, prefix in enumerate(self.prefixes)}
        links = np.array([[numbers.get(prefix + chr(x), -1) for x in range(self.symbols)] for prefix in numbers])
        table, means = to_states(self._all("row"), self._all("rows"), links, self._all("weight"), self.tolerance)
        return table, means[:, : self.symbols + 1]

    def _all(self, field: str) -> Array:
        return np.array([getattr(prefix, field) for prefix in self.prefixes.values()])

    def _enter(self, string: str, weight: float, state: Array, row: Array) -> None:
        children = self.target.branch(state, self.symbols)
        self.prefixes[string] = _Prefix(weight, row, children, self._rows(children))

    def _rows(self, states: Array) -> Array:
        odds = {"": self.target.read(states)}
        reached = {"": states}
        for suffix in self.suffixes:
            for end in range(1, len(suffix)):
                if (rest := suffix[:end]) not in reached:
                    reached[rest] = self.target.step(reached[rest[:-1]], np.full(len(states), ord(rest[-1])))
            if suffix[:-1] not in odds:
                odds[suffix[:-1]] = self.target.read(reached[suffix[:-1]])
        return np.column_stack([odds[""], *(odds[suffix[:-1]][:, ord(suffix[-1])] for suffix in self.suffixes)])

    def _add_suffix(self, suffix: str) -> None:
        self.suffixes.append(suffix)
        children = np.concatenate([self.target.start, *(prefix.children for prefix in self.prefixes.values())])
        cells, updated = self._steps(children, suffix)[-1], dict[str, _Prefix]()
        for (string, prefix), column in zip(self.prefixes.items(), cells[1:].reshape(-1, self.symbols)):
            row = updated[string[:-1]].rows[ord(string[-1])] if string else np.append(prefix.row, cells[0])
            updated[string] = prefix._replace(row=row, rows=np.column_stack([prefix.rows, column]))
        self.prefixes = updated

    def _steps(self, states: Array, suffix: str) -> Array:
        """The probability of each of the suffix's symbols in turn: [symbol, state]."""
        found = [self.target.read(states)[:, ord(suffix[0])]]
        for before, letter in pairwise(suffix):
            states = self.target.step(states, np.full(len(states), ord(before)))
            found.append(self.target.read(states)[:, ord(letter)])
        return np.array(found)

    def _close(self, clock: Clock) -> None:
        """The likeliest extensions come first, so a table that is cut short has those that matter."""
        rows, waiting = self._all("row"), list[tuple[float, str]]()

        def extend(string: str) -> None:
            prefix = self.prefixes[string]
            new = (prefix.row[: self.symbols] >= _FLOOR) & (distances(prefix.rows, rows).min(1) > self.tolerance)
            for symbol in new.nonzero()[0].tolist():
                heapq.heappush(waiting, (-prefix.weight - np.log(prefix.row[symbol]), string + chr(symbol)))

        for string in self.prefixes:
            extend(string)
        while waiting:
            clock.check()
            string = heapq.heappop(waiting)[1]
            row = self.prefixes[string[:-1]].rows[ord(string[-1])][None]
            if distances(row, rows).min() > self.tolerance:
                self.add(string)
                rows = np.vstack([rows, row])
                extend(string)

    def _separating(self) -> str | None:
        """For the likeliest two matching prefixes that part after a symbol: the likeliest suffix that shows it."""
        rows, children, weights = map(self._all, ("row", "rows", "weight"))
        pairs = np.argwhere(np.triu(distances(rows, rows) <= self.tolerance, 1))
        columns, prefixes = [*map(chr, range(self.symbols + 1)), *self.suffixes], list(self.prefixes.values())
        for pair in pairs[np.argsort(-weights[pairs].min(1), kind="stable")[:2_000]]:
            firsts, best = rows[pair, : self.symbols].min(0), (_FLOOR, "")
            parted = (np.ptp(children[pair], 0) > self.tolerance) & (firsts >= _FLOOR)[:, None]
            for symbol, column in np.argwhere(parted).tolist():
                states = np.concatenate([prefixes[at].children[symbol : symbol + 1] for at in pair])
                odds = firsts[symbol] * self._steps(states, columns[column])[:-1].prod(0).min()
                if chr(symbol) + columns[column] not in self.suffixes:
                    best = max(best, (odds * children[pair, symbol, column].max(), chr(symbol) + columns[column]))
            if best[1]:
                return best[1]
        return None


def extract_pdfa(
    target: Any, tolerance: float = 0.1, vocab: Any = None, seconds: float = 30, max_states: int = 500, seed: int = 0
) -> WFSA:
    """A deterministic WFSA whose next-symbol probabilities are within `tolerance` of the target's, by weighted L*.

    The target is a language model, a WFSA of probabilities, or a function from a prefix to a dict of probabilities,
    with "" for the end. Printing the result says how close it is on fresh strings. After `seconds`, at `max_states` or
    on Ctrl-C it is the best so far, and says so.
    """
    clock, rng = Clock(seconds), np.random.default_rng(as_int(seed, "seed", 0))
    if as_positive(tolerance, "tolerance") >= 1:
        raise RaspError(f"tolerance is a difference of probabilities, so below 1, but got {describe(tolerance)}")
    predictor, alphabet = predictor_of(target, "the target", vocab)
    check_weights(most := as_int(max_states, "max_states", 1, _MOST_PREFIXES), len(alphabet))
    table, stopped, rounds = Table(predictor, len(alphabet), tolerance, most), None, 0
    hypotheses = [table.hypothesis()]
    try:
        with progress.bar("extracting") as report:
            while True:
                table.complete(clock)
                hypotheses.append(table.hypothesis())
                report(clock.elapsed / clock.seconds, counted(len(hypotheses[-1][0]), "state"))
                if not (found := _counterexample(_predictor(*hypotheses[-1]), table, rng)):
                    break
                clock.check()
                table.add(found)
                rounds += 1
    except (Stop, KeyboardInterrupt) as stop:
        stopped = str(stop) or "an interrupt"
        hypotheses += [table.hypothesis()] if isinstance(stop, Stop) else []

    def distance(hypothesis: tuple[Array, Array]) -> float:
        found, wanted = side_by_side(_predictor(*hypothesis), predictor, _SAMPLES, np.random.default_rng([seed, 1]))
        return float(np.abs(found - wanted).max(1).mean())

    best = min(hypotheses[-8:], key=distance) if stopped else hypotheses[-1]
    mine, theirs = side_by_side(_predictor(*best), predictor, _SAMPLES, rng)
    agreement, rate = float((np.abs(mine - theirs).max(1) <= tolerance).mean()), error_rate(mine, theirs)
    notes = [
        f"unfinished: weighted L* was stopped by {stopped}, and this is the best automaton so far"
        if stopped
        else "extracted by weighted L*, and tested by sampling, which is not a proof",
        f"within {tolerance:g} on {percent(agreement)} of {len(mine):,} fresh prefixes; word error rate {rate:.3g}",
        f"{counted(rounds, 'counterexample')} in {clock.elapsed:.2f} s",
    ]
    return pdfa(*best, alphabet).noted(notes, finished=not stopped, agreement=agreement, tested=len(mine))


def _predictor(table: Array, odds: Array) -> Stepper:
    return Stepper(np.zeros(1, np.int64), lambda states, symbols: table[states, symbols], odds.__getitem__)


def _counterexample(hypothesis: Stepper, table: Table, rng: np.random.Generator) -> str | None:
    """The shortest prefix on which the two differ by more than the tolerance, among strings drawn from each."""
    for source in (table.target, hypothesis):
        numbers, lengths, _ = draw_from(source, _SAMPLES // 2, LONGEST, rng)
        wanted = along(table.target, numbers, lengths)
        wrong = np.abs(along(hypothesis, numbers, lengths) - wanted).max(2) > table.tolerance + 1e-6
        wrong[:, 1:] &= (np.take_along_axis(wanted[:, :-1], numbers[..., None], 2)[..., 0] >= _FLOOR).cumprod(1) > 0
        ends, rows = wrong.T.nonzero()
        if found := next((x for x in decoded(numbers[rows[:50]], ends[:50]) if x not in table.prefixes), None):
            return found
    return None
