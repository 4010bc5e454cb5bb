"""Equivalence queries for a model with state vectors, by abstraction refinement (Weiss, Goldberg and Yahav 2018).

The space of states is cut into cells, and the model and the hypothesis are searched side by side, a whole level at a
time. Only the first arrival in a cell, its representative, is followed further. If a cell is reached in two states of
the hypothesis, then either the suffix that separates them gives a counterexample, or the cell is too coarse.

The first cut is along a few coordinates. After that, a state belongs to the nearest representative between the same
cuts, so making a state a representative is all that it takes to split a cell.
"""

from __future__ import annotations

import numpy as np

from rasplang.automata.encoding import Array
from rasplang.automata.steppers import Stepper
from rasplang.learning.observations import Hypothesis, Table

_CUTS = 10
_MOST_NUMBERS = 20_000_000  # in the vectors of all arrivals; the search gives up there
_DISTANCES_AT_ONCE = 1_000_000


class Abstraction:
    def __init__(self, table: Table, stepper: Stepper) -> None:
        self.table, self.teacher, self.stepper = table, table.teacher, stepper
        self._coordinates, self._cuts = np.zeros(0, np.int64), np.zeros(0)
        self.cells = 0
        """How many the latest search reached."""

    def counterexample(self, hypothesis: Hypothesis) -> str | None:
        """A real one, or None, which is no proof."""
        self._paths, self._vectors, self._states = [""], self.stepper.start, np.zeros(1, np.int64)
        self._representatives = waiting = np.zeros(1, np.int64)
        letters = self.teacher.letters
        while len(waiting) and self._vectors.size + len(waiting) * len(letters) * self._vectors[0].size < _MOST_NUMBERS:
            paths = [self._paths[at] + letter for at in waiting.tolist() for letter in letters]
            vectors = self.stepper.branch(self._vectors[waiting], len(letters))
            states = hypothesis.table[self._states[waiting]].reshape(-1)
            wrong = (self.teacher.judge(vectors) != hypothesis.accepting[states]).nonzero()[0]
            if found := hypothesis.refuted(self.teacher, [paths[at] for at in wrong[:20]]):
                return found
            first, known = len(self._paths), len(self._representatives)
            self._paths += paths
            self._vectors, self._states = np.vstack([self._vectors, vectors]), np.append(self._states, states)
            found = self._place(hypothesis, np.arange(first, len(self._paths)))
            if not found and len(self._representatives) == known:  # later splits may have moved earlier arrivals
                found = self._place(hypothesis, np.setdiff1d(np.arange(first), self._representatives))
            if found:
                return found
            self.cells, waiting = len(self._representatives), self._representatives[known:]
            waiting = waiting[[len(self._paths[at]) < self.teacher.limit for at in waiting.tolist()]]
        return None

    def _place(self, hypothesis: Hypothesis, arrivals: Array) -> str | None:
        """Make representatives until each arrival has one in its own state of the hypothesis."""
        while len(arrivals):
            codes = self._codes(arrivals)
            nearest, alone = self._nearest(arrivals, codes)
            unplaced = alone | (self._states[nearest] != self._states[arrivals])
            if not unplaced.any():
                break
            kinds = np.where(alone, -1, self._states[arrivals]) << _CUTS | codes
            chosen = np.sort(unplaced.nonzero()[0][np.unique(kinds[unplaced], return_index=True)[1]])
            conflicts = [(arrivals[at], nearest[at]) for at in chosen if not alone[at]]
            tests = []
            for pair in conflicts:
                suffix = self.table.separating(*self._states[list(pair)])
                tests += [self._paths[at] + suffix for at in pair]
            if found := hypothesis.refuted(self.teacher, tests):
                return found
            if conflicts and not len(self._cuts):
                self._cut(self._vectors[conflicts[0][0]], self._vectors[: conflicts[0][0]].mean(0))
                continue
            self._representatives = np.append(self._representatives, arrivals[chosen])
            arrivals = np.delete(arrivals, chosen)
        return None

    def _cut(self, vector: Array, others: Array) -> None:
        self._coordinates = np.argsort(-np.abs(vector - others))[:_CUTS]
        self._cuts = ((vector + others) / 2)[self._coordinates]

    def _codes(self, arrivals: Array) -> Array:
        return (self._vectors[arrivals[:, None], self._coordinates] > self._cuts) @ (1 << np.arange(len(self._cuts)))

    def _nearest(self, arrivals: Array, codes: Array) -> tuple[Array, Array]:
        """The nearest representative between the same cuts, and whether there is none."""
        centres, theirs = self._vectors[self._representatives], self._codes(self._representatives)
        nearest, size = np.empty(len(arrivals), np.int64), _DISTANCES_AT_ONCE // len(centres) + 1
        for first in range(0, len(arrivals), size):
            self.teacher.clock.check()
            some = slice(first, first + size)
            with np.errstate(all="ignore"):
                distances = (centres**2).sum(1) - 2.0 * self._vectors[arrivals[some]] @ centres.T
            nearest[some] = np.where(codes[some, None] == theirs, distances, np.inf).argmin(1)
        return self._representatives[nearest], theirs[nearest] != codes
