"""L*'s observation table, with Rivest and Schapire's way to take one suffix from a counterexample."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np

from rasplang.atoms import Atom
from rasplang.automata.dfa import DFA
from rasplang.automata.encoding import Array
from rasplang.automata.minimal import minimal_dfa
from rasplang.automata.walks import Walk, explore
from rasplang.learning.teachers import Stop, Teacher
from rasplang.learning.trials import encoded, shortlex

NEVER = 1 << 30
"""The distance to acceptance from a dead state."""


class Hypothesis:
    """A complete table [state, symbol], with its states in breadth-first order from state 0."""

    def __init__(self, table: Array, accepting: Array, alphabet: Sequence[Atom]) -> None:
        self.table, self.accepting = table, accepting
        self.dfa = DFA.from_table(table, accepting, alphabet)
        self.rows: list[list[int]] = table.tolist()

    def __len__(self) -> int:
        return len(self.rows)

    def accepts(self, strings: Sequence[str]) -> Array:
        return self.dfa.answers_to(encoded(strings))

    def refuted(self, teacher: Teacher, strings: Sequence[str]) -> str | None:
        """The shortest of the strings on which the target disagrees. It is never empty, as the table holds that one."""
        if not (strings := [string for string in strings if 0 < len(string) <= teacher.limit]):
            return None
        wrong = (teacher(strings) != self.accepts(strings)).nonzero()[0]
        return min(map(strings.__getitem__, wrong.tolist()), key=shortlex, default=None)

    def path(self, string: str, state: int = 0) -> list[int]:
        return [state] + [state := self.rows[state][ord(letter)] for letter in string]

    def verdicts(self, suffix: str) -> Array:
        """Whether each state accepts the suffix."""
        accepted = self.accepting
        for letter in reversed(suffix):
            accepted = accepted[self.table[:, ord(letter)]]
        return accepted

    @cached_property
    def access(self) -> list[str]:
        """The first of the shortest strings that lead to each state."""
        found = [""]
        for state, row in enumerate(self.rows):
            for symbol, target in enumerate(row):
                if target == len(found):
                    found.append(found[state] + chr(symbol))
        return found

    @cached_property
    def distances(self) -> Array:
        """How far each state is from acceptance."""
        known = np.where(self.accepting, 0, NEVER)
        while ((nearer := np.minimum(known, known[self.table].min(1) + 1)) < known).any():
            known = nearer
        return known

    @cached_property
    def endings(self) -> dict[int, str]:
        """A shortest string that each live state accepts."""
        found, best = dict[int, str](), self.distances[self.table].argmin(1).tolist()
        for state in self.distances.argsort()[: (self.distances < NEVER).sum()].tolist():
            found[state] = "" if self.accepting[state] else chr(best[state]) + found[self.rows[state][best[state]]]
        return found

    def minimal(self) -> DFA:
        return minimal_dfa(self.table, self.accepting, self.dfa.alphabet)


class Table:
    """A prefix's row is an int, with a bit for each suffix. The states are the different rows that a search meets.

    The search begins anew for each hypothesis, so each state's prefix is its shortest. That makes the table right for a
    target with a longest input too: a row is compared only on the suffixes that fit behind it.
    """

    def __init__(self, teacher: Teacher, max_states: int) -> None:
        self.teacher, self.max_states = teacher, max_states
        self.suffixes = [""]
        self.prefixes = [""]
        """Those of the latest hypothesis' states."""
        self._rows: dict[str, int] = {}

    def hypothesis(self) -> Hypothesis:
        access, targets, done, mask = [""], [], 0, -1
        rows = dict(zip(access, self._fetch(access)))
        while done < len(access):
            children = [prefix + letter for prefix in access[done:] for letter in self.teacher.letters]
            rows.update(zip(children, self._fetch(children)))
            done, before, mask = len(access), mask, self._fitting(len(children[0]))
            if mask != before:
                numbers = {rows[prefix] & mask: state for state, prefix in reversed(list(enumerate(access)))}
            for child in children:
                targets.append(numbers.setdefault(rows[child], len(access)))
                if targets[-1] == len(access):
                    access.append(child)
            if len(access) > self.max_states + 1:  # one may be the dead state
                raise Stop(f"the limit of {self.max_states:,} states")
        self.prefixes, self._rows = access, rows
        accepting = np.array([rows[prefix] & 1 for prefix in access], bool)
        return Hypothesis(np.reshape(targets, (len(access), -1)), accepting, self.teacher.alphabet)

    def cells(self) -> Iterator[list[str]]:
        """The strings of all rows that were asked about, also for a hypothesis that was not finished, in batches."""
        prefixes, size = sorted(self._rows, key=len), 20_000 // len(self.suffixes) + 1
        for first in range(0, len(prefixes), size):
            yield [prefix + suffix for prefix in prefixes[first : first + size] for suffix in self.suffixes]

    def trimmed(self, hypothesis: Hypothesis) -> Hypothesis:
        """With no way on from the state that accepts none of the suffixes. It stands for all that is not yet known."""
        blank = np.array([not self._rows[prefix] for prefix in self.prefixes])
        table = np.where(blank[:, None], np.arange(len(blank))[:, None], hypothesis.table)
        kept, table = explore(Walk(0, table.tolist().__getitem__, bool))
        return Hypothesis(table, hypothesis.accepting[kept], self.teacher.alphabet)

    def contradiction(self, hypothesis: Hypothesis) -> str | None:
        """A cell of the table that its own hypothesis gets wrong: a counterexample that costs no query."""
        predicted = _packed(np.array(list(map(hypothesis.verdicts, self.suffixes))).T)
        for prefix, row in zip(self.prefixes, predicted):
            if (wrong := row ^ self._rows[prefix]) and (wrong := wrong & self._fitting(len(prefix))):
                return prefix + self._shortest(wrong)
        return None

    def separating(self, left: int, right: int) -> str:
        """The shortest suffix that tells two states apart."""
        return self._shortest(self._rows[self.prefixes[left]] ^ self._rows[self.prefixes[right]])

    def blame(self, hypothesis: Hypothesis, counterexamples: Sequence[str]) -> list[tuple[int, str]]:
        """For each: a state, and the rest of the counterexample from there, whose first transition is wrong.

        Swapping ever more of a counterexample for the prefix of its state changes the target's verdict somewhere. The
        last such place gives the shortest suffix.
        """
        paths = list(map(hypothesis.path, counterexamples))
        swaps = [
            self.prefixes[x] + string[at:] for string, path in zip(counterexamples, paths) for at, x in enumerate(path)
        ]
        verdicts, first, found = self.teacher(swaps), 0, []
        for string, path in zip(counterexamples, paths):
            own = verdicts[first : (first := first + len(path))]
            found += [(path[at], string[at:]) for at in (own[1:] != own[:-1]).nonzero()[0][-1:].tolist()]
        return found

    def refine(self, hypothesis: Hypothesis, counterexample: str) -> None:
        self.add(next((rest[1:] for _, rest in self.blame(hypothesis, [counterexample])), ""))

    def add(self, suffix: str) -> None:
        if suffix in self.suffixes:  # rounding, in a net that is undecided, can differ from batch to batch
            raise Stop("a string on which the target's verdict changes")
        prefixes, bit = list(self._rows), 1 << len(self.suffixes)
        for at in self.teacher.table(prefixes, [suffix]).nonzero()[0].tolist():
            self._rows[prefixes[at]] |= bit
        self.suffixes.append(suffix)

    def _fetch(self, prefixes: list[str]) -> list[int]:
        if new := [prefix for prefix in prefixes if prefix not in self._rows]:
            self._rows.update(zip(new, _packed(self.teacher.table(new, self.suffixes))))
        return list(map(self._rows.__getitem__, prefixes))

    def _fitting(self, length: int) -> int:
        """The bits of the suffixes that fit behind so many symbols."""
        return sum(1 << at for at, suffix in enumerate(self.suffixes) if length + len(suffix) <= self.teacher.limit)

    def _shortest(self, bits: int) -> str:
        return min((suffix for at, suffix in enumerate(self.suffixes) if bits >> at & 1), key=len, default="")


def _packed(cells: Array) -> list[int]:
    rows = np.packbits(cells, axis=1, bitorder="little")
    data, size = rows.tobytes(), rows.shape[1]
    return [int.from_bytes(data[first : first + size], "little") for first in range(0, len(data), size)]
