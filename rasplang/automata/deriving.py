"""Random strings of a given length from a context-free grammar, by way of its Chomsky normal form."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from rasplang import limits
from rasplang.automata.encoding import Array, choose
from rasplang.automata.stacks import Rule
from rasplang.errors import RaspError


class Deriver:
    """Symbols are numbered first, then names, then the tails of long options. Each pair is (whole, left, right)."""

    def __init__(self, rules: Sequence[Rule], shortest: Sequence[int], symbols: int) -> None:
        self._symbols = self._start = symbols
        empty = [False] * symbols + [not length for length in shortest]
        pairs: defaultdict[int, set[tuple[int, int]]] = defaultdict(set)
        units: defaultdict[int, set[int]] = defaultdict(set)

        def join(whole: int, left: int, right: int) -> None:
            pairs[whole].add((left, right))
            units[whole].update([left] * empty[right] + [right] * empty[left])

        for name, option in rules:
            parts = [part if part >= 0 else symbols + ~part for part in option]
            while len(parts) > 2:
                empty.append(empty[parts[-2]] and empty[parts[-1]])
                join(len(empty) - 1, *parts[-2:])
                parts[-2:] = [len(empty) - 1]
            join(symbols + name, *parts) if len(parts) == 2 else units[symbols + name].update(parts)
        self._has_empty, self._letters = empty[symbols], np.zeros((len(empty), symbols), bool)
        triples = []
        for whole in range(len(empty)):
            same = [whole]
            for each in same:
                same += sorted(units[each].difference(same))
            self._letters[whole, [each for each in same if each < symbols]] = True
            triples += [(whole, *pair) for pair in sorted(set().union(*(pairs[each] for each in same)))]
        self._whole, self._left, self._right = np.array(triples, np.int64).reshape(-1, 3).T
        with np.errstate(divide="ignore"):
            self._ways = np.column_stack([np.full(len(empty), -np.inf), np.log(self._letters.sum(1))])

    def draw(self, length: int, count: int, rng: np.random.Generator) -> Array:
        """[count, length] symbol numbers, with each derivation as likely as another; no rows if there are none."""
        if len(self._whole) * length * length > 20 * limits.AUTOMATON_TRANSITIONS:
            raise RaspError(f"strings of {length:,} symbols are too long to draw from this grammar", hint="use shorter")
        self._count_up_to(length)
        possible = self._ways[self._start, length] > -np.inf if length else self._has_empty
        strings = np.zeros((count * possible, length), np.int64)
        parts: defaultdict[int, list[Array]] = defaultdict(list)  # by length: rows of (what, place in the strings)
        parts[length].append(np.column_stack([np.full(len(strings), self._start), np.arange(len(strings)) * length]))
        for size in range(length, 1, -1):
            for whole, places in _grouped(parts.pop(size, [])):
                rules = (self._whole == whole).nonzero()[0]
                odds = self._splits(rules, size).reshape(-1)
                sums = np.exp(odds - odds.max()).cumsum()
                chosen, cuts = np.divmod(sums.searchsorted(rng.random(len(places)) * sums[-1], "right"), size - 1)
                for cut in np.unique(cuts).tolist():
                    taken, at = rules[chosen[cuts == cut]], places[cuts == cut]
                    parts[cut + 1].append(np.column_stack([self._left[taken], at]))
                    parts[size - cut - 1].append(np.column_stack([self._right[taken], at + cut + 1]))
        for whole, places in _grouped(parts[1]):
            strings.flat[places] = choose(self._letters[[whole] * len(places)], rng)
        return strings

    def _splits(self, rules: Array | slice, size: int) -> Array:
        """[rule, length of its left part - 1]: the log of how many derivations there are."""
        return self._ways[self._left[rules], 1:size] + self._ways[self._right[rules], size - 1 : 0 : -1]

    def _count_up_to(self, length: int) -> None:
        if (known := self._ways.shape[1]) <= length:
            self._ways = np.pad(self._ways, ((0, 0), (0, length + 1 - known)), constant_values=-np.inf)
            for size in range(known, length + 1):
                np.logaddexp.at(
                    self._ways[:, size], self._whole, np.logaddexp.reduce(self._splits(slice(None), size), 1)
                )


def _grouped(arrays: list[Array]) -> list[tuple[int, Array]]:
    what, places = np.vstack([*arrays, np.zeros((0, 2), np.int64)]).T
    return [(each, places[what == each]) for each in np.unique(what).tolist()]
