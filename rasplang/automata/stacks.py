"""A context-free grammar as a deterministic machine, whose state is the set of all stacks that a prefix allows.

Stacks share their lower parts. A frame is the set of places to go on from when a name is done, each with the frame
beneath it. Equal frames and equal states have one number, so the machine is finite where the nesting is bounded.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from rasplang import limits
from rasplang.automata.encoding import Array
from rasplang.errors import RaspError

Rule = tuple[int, tuple[int, ...]]
"""A name's number, and one of its options. There a symbol is its number, and the name n is ~n."""
Item = tuple[int, int]
"""A place in a rule, and a frame. While a state is being made, ~n stands for the frame of the name n."""

DEAD = _ROOT = 0
NEVER = 1 << 40


def shortest_lengths(rules: Sequence[Rule], names: int) -> list[int]:
    """That of each name's shortest string, or `NEVER`."""
    lengths, changed = [NEVER] * names, True
    while changed:
        changed = False
        for name, option in reversed(rules):
            if (length := sum(1 if part >= 0 else lengths[~part] for part in option)) < lengths[name]:
                lengths[name], changed = length, True
    return lengths


class Budget:
    """Work may grow with the input's length, but not much faster."""

    def __init__(self, places: int) -> None:
        self._left, self._each = limits.PARSE_STEPS, 50 + 10 * places

    def spend(self, steps: int) -> None:
        """On one more symbol."""
        self._left += self._each - steps
        if self._left < 0:
            message = f"parsing takes more than {limits.PARSE_STEPS:,} extra steps, which is the limit"
            raise RaspError(message, hint="use shorter strings, or a less ambiguous grammar: S -> A S, not S -> S S")


class Stacks:
    """Name 0 starts. `accepting` and `needs`, the fewest symbols that lead to acceptance, are lists by state."""

    def __init__(self, rules: Sequence[Rule], shortest: Sequence[int]) -> None:
        self._next: list[int | None] = [~0, None]
        self._rest = [shortest[0], 0]  # the fewest symbols from each place to the end of its rule
        self._starts: list[list[int]] = [[] for _ in shortest]
        self._empty = [not length for length in shortest]
        for name, option in rules:
            if sum(lengths := [1 if part >= 0 else shortest[~part] for part in option]) < NEVER:
                self._starts[name].append(len(self._next))
                self._next += [*option, None]
                self._rest += np.cumsum([0, *lengths[::-1]])[::-1].tolist()
        self._frames: dict[Any, int] = {None: _ROOT}
        self._returns: list[list[Item]] = [[]]
        self._depths = [0]  # the fewest symbols that empty each frame
        self._states: dict[Any, int] = {(frozenset(), False): DEAD}
        self._waiting: list[frozenset[Item]] = [frozenset()]
        self._moves: dict[tuple[int, int], int] = {}
        self._budget = Budget(len(self._next))
        self.accepting, self.needs = [False], [NEVER]
        self.start = self._state([(0, _ROOT)])

    def step(self, states: Array, symbols: Array) -> Array:
        moves = self._moves
        pairs = zip(states.tolist(), symbols.tolist())
        return np.array([moves[pair] if pair in moves else self._move(*pair) for pair in pairs], np.int64)

    def _move(self, state: int, symbol: int) -> int:
        items = [(place + 1, frame) for place, frame in self._waiting[state] if self._next[place] == symbol]
        return self._moves.setdefault((state, symbol), self._state(items) if items else DEAD)

    def _state(self, items: list[Item]) -> int:
        seen, waiting, accepts, steps = set(items), [], False, 0
        callers: dict[int, list[Item]] = {}
        for place, frame in items:
            part, new = self._next[place], []
            if part is None:
                accepts |= frame == _ROOT
                new = self._returns[frame] if frame >= 0 else []
            elif part >= 0:
                waiting.append((place, frame))
            else:
                new = [] if part in callers else [(start, part) for start in self._starts[~part]]
                callers.setdefault(part, []).append((place + 1, frame))
                new += [(place + 1, frame)] * self._empty[~part]
            steps += len(new)
            items += [item for item in new if item not in seen]
            seen.update(new)
        self._budget.spend(steps)
        frames = self._numbered({frame for _, frame in waiting if frame < 0}, callers)
        key = frozenset((place, frames.get(frame, frame)) for place, frame in waiting), accepts
        if self._states.setdefault(key, len(self._waiting)) == len(self._waiting):
            self._waiting.append(key[0])
            self.accepting.append(accepts)
            self.needs.append(0 if accepts else self._fewest(key[0]))
        return self._states[key]

    def _numbered(self, wanted: set[int], callers: dict[int, list[Item]]) -> dict[int, int]:
        """The frames of names that begin here. Left recursion ties them in circles, so each is told by all below it."""
        returns: dict[int, frozenset[Item]] = {}
        numbers, first = {}, len(self._returns)

        def below(name: int) -> set[int]:
            found, order = {name}, [name]
            for each in order:
                if each not in returns:
                    returns[each] = self._without_tails(each, callers)
                order += (new := {frame for _, frame in returns[each] if frame < 0} - found)
                found |= new
            return found

        for name in set().union(*map(below, wanted)):
            key = name, frozenset((each, returns[each]) for each in below(name))
            numbers[name] = self._frames.setdefault(key, len(self._frames))
        new = sorted((number, name) for name, number in numbers.items() if number >= first)
        self._returns += [[(place, numbers.get(frame, frame)) for place, frame in returns[name]] for _, name in new]
        self._depths += [NEVER] * len(new)
        while (depths := list(map(self._fewest, self._returns[first:]))) != self._depths[first:]:
            self._depths[first:] = depths
        return numbers

    def _without_tails(self, name: int, callers: dict[int, list[Item]]) -> frozenset[Item]:
        """A name that ends a rule goes on where that rule does, so right recursion leaves the stack as it is."""
        items, kept, done = list(callers[name]), set(), {name}
        for place, frame in items:
            if self._next[place] is not None or frame == _ROOT:
                kept.add((place, frame))
            elif frame not in done:
                done.add(frame)
                items += callers[frame] if frame < 0 else self._returns[frame]
        return frozenset(kept)

    def _fewest(self, items: Iterable[Item]) -> int:
        return min([NEVER, *(self._rest[place] + self._depths[frame] for place, frame in items)])
