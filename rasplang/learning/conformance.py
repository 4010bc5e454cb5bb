"""Strings that put a hypothesis to the test, for a target that only answers questions."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from rasplang.automata.encoding import Array
from rasplang.inputs import Inputs
from rasplang.learning.observations import Hypothesis
from rasplang.learning.teachers import Teacher
from rasplang.learning.trials import decoded, short_strings, shortlex


class Tests:
    def __init__(self, teacher: Teacher, seed: int) -> None:
        self.teacher, self._inputs = teacher, Inputs(teacher.letters, seed)
        self.random = self._inputs.random
        self.exhausted = False
        """Whether `fresh` last had to repeat strings."""

    def short(self, count: int) -> list[str]:
        return short_strings(len(self.teacher.letters), self.teacher.length, count)

    def detours(self, hypothesis: Hypothesis, suffixes: Sequence[str], count: int) -> list[str]:
        """Chow's W-method, sampled: to a state, on by a few random symbols, then a suffix that tells states apart."""
        lengths = self.random.geometric(0.4, count).clip(2, 12)
        middles = decoded(self.random.integers(len(self.teacher.letters), size=(count, 12)), lengths)
        return list(map("".join, zip(self._some(hypothesis.access, count), middles, self._some(suffixes, count))))

    def runs(self, count: int) -> list[str]:
        """Two or three long runs, which take a count further from zero and back than random strings do."""
        symbols = self.random.integers(len(self.teacher.letters), size=(count, 3)).tolist()
        cuts = np.sort(self.random.integers(self.teacher.length + 1, size=(count, 3)), 1)
        return ["".join(chr(x) * n for x, n in zip(*row)) for row in zip(symbols, np.diff(cuts, prepend=0).tolist())]

    def tours(self, hypothesis: Hypothesis) -> list[str]:
        """An accepted string through each transition that has one."""
        endings = hypothesis.endings
        return [
            prefix + chr(symbol) + endings[target]
            for prefix, row in zip(hypothesis.access, hypothesis.rows)
            for symbol, target in enumerate(row)
            if target in endings
        ]

    def loops(self, hypothesis: Hypothesis) -> list[str]:
        """Accepted strings that go twice round a loop, for each transition that leads back to where it came from."""
        endings, access = hypothesis.endings, hypothesis.access
        return [
            access[target] + 2 * (prefix[len(access[target]) :] + chr(symbol)) + endings[target]
            for prefix, row in zip(access, hypothesis.rows)
            for symbol, target in enumerate(row)
            if target in endings and prefix.startswith(access[target])
        ]

    def nestings(self, hypothesis: Hypothesis, count: int) -> list[str]:
        """Short accepted strings, put inside others. These reach one level of brackets deeper than the hypothesis."""
        endings, access = hypothesis.endings, hypothesis.access
        inner = sorted(set(self.tours(hypothesis)), key=shortlex)[: max(4, min(32, count // len(hypothesis)))]
        return [access[state] + string + endings[state] for state in sorted(endings) for string in inner]

    def accepted(self, hypothesis: Hypothesis, count: int) -> tuple[Array, Array]:
        """Random walks that turn to an accepting state in time: their symbols [walk, position], and their lengths."""
        ahead, longest = hypothesis.distances[hypothesis.table], self.teacher.length
        if hypothesis.distances[0] > longest:
            count = 0
        room = self.random.integers(min(max(1, hypothesis.distances[0]), longest), longest + 1, count)
        numbers, lengths = np.zeros((count, longest), np.int64), np.zeros(count, np.int64)
        rows, states = np.arange(count), np.zeros(count, np.int64)
        for time in range(longest):
            odds = (ahead[states] < room[rows, None] - time) * self.random.random((len(rows), ahead.shape[1]))
            symbols = odds.argmax(1)
            going = odds[np.arange(len(rows)), symbols] > 0
            rows, symbols = rows[going], symbols[going]
            numbers[rows, time], lengths[rows], states = symbols, time + 1, hypothesis.table[states[going], symbols]
        return numbers, lengths

    def fresh(self, hypothesis: Hypothesis, count: int) -> list[str]:
        """Different strings that were never asked about, as far as there are any.

        They are random ones, some of which favour a few symbols; accepted ones; and those with one symbol changed.
        """
        longest, (accepted, lengths) = self.teacher.length, self.accepted(hypothesis, count // 4)
        missed, places = accepted.copy(), (self.random.random(len(lengths)) * lengths).astype(np.int64)
        missed[np.arange(len(missed)), places] = self.random.integers(len(self.teacher.letters), size=len(missed))
        varied = self._inputs.varied(longest, count - 2 * len(accepted))
        lengths = np.concatenate([lengths, lengths, self.random.integers(1, longest + 1, len(varied))])
        strings = [
            string for string in dict.fromkeys(decoded(np.vstack([accepted, missed, varied]), lengths)) if string
        ]
        unseen = [string for string in strings if string not in self.teacher.known]
        self.exhausted = not unseen
        return unseen or strings

    def _some(self, strings: Sequence[str], count: int) -> list[str]:
        return list(map(strings.__getitem__, self.random.integers(len(strings), size=count).tolist()))
