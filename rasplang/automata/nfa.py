"""Nondeterministic automata, with empty moves."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property, lru_cache
from typing import Any, Self

import numpy as np

from rasplang.atoms import Atom, Tokens
from rasplang.automata.base import Automaton
from rasplang.automata.dfa import DFA
from rasplang.automata.encoding import Array, Strings, encode
from rasplang.automata.sketch import EMPTY, Sketch, from_transitions
from rasplang.automata.walks import BlowUp, Walk, explore
from rasplang.automata.wfsa import WFSA
from rasplang.graph import scalar
from rasplang.graph.nodes import Map, Node, Scan

Subset = frozenset[int]
_EAGER_STATES = 5_000  # an NFA with a DFA this small runs as that DFA
_DENSE_STATES = 256


class NFA(Automaton):
    """NFA({"a": {"0": ["a", "b"]}, "b": {"": "c"}}, start="a", accept=["c"]). The symbol "" is an empty move.

    `transitions` may also be a list of (state, symbol, target), and `start` a list of states.
    """

    kind, noun = "nfa", "an NFA"
    arcs: tuple[tuple[int, int, int], ...]
    """The numbers of each transition's source, symbol and target."""
    starts: Subset
    accepts: Subset

    def __init__(
        self, transitions: Any, start: Any, accept: Any, alphabet: Any = None, name: str | None = None
    ) -> None:
        self._from_sketch(from_transitions("nfa", transitions, start, accept, alphabet)).name = name

    def _from_sketch(self, sketch: Sketch) -> Self:
        parts = {"arcs": tuple(sketch.arcs), "starts": frozenset(sketch.starts), "accepts": frozenset(sketch.accepts)}
        return self._fix(sketch.states.atoms, sketch.symbols.atoms, **parts)

    def _describe(self, sketch: Sketch) -> None:
        sketch.starts = dict.fromkeys(sorted(self.starts), 1.0)
        sketch.accepts = dict.fromkeys(sorted(self.accepts), 1.0)
        sketch.arcs = dict.fromkeys(self.arcs, 1.0)

    @cached_property
    def _moves(self) -> list[dict[int, list[int]]]:
        """For each symbol, each state's targets. After the alphabet come the unknown symbol and `EMPTY`."""
        moves: list[dict[int, list[int]]] = [{} for _ in range(len(self.alphabet) + 2)]
        for source, symbol, target in self.arcs:
            moves[symbol].setdefault(source, []).append(target)
        return moves

    def closure(self, states: Iterable[int]) -> Subset:
        """The states, and all that empty moves lead to from them."""
        empty_moves = self._moves[EMPTY]
        if not empty_moves:
            return frozenset(states)
        found = set(states)
        waiting = list(found)
        for state in waiting:
            for target in empty_moves.get(state, ()):
                if target not in found:
                    found.add(target)
                    waiting.append(target)
        return frozenset(found)

    def step(self, states: Subset, symbol: int) -> Subset:
        moves = self._moves[symbol]
        return self.closure([target for state in states if state in moves for target in moves[state]])

    def _accepts(self, states: Subset) -> bool:
        return not self.accepts.isdisjoint(states)

    def walk(self, symbols: Sequence[Atom]) -> Walk:
        columns = self.columns(symbols)
        return Walk(self.closure(self.starts), lambda now: [self.step(now, c) for c in columns], self._accepts, len)

    def finite_form(self, symbols: Sequence[Atom], max_len: int) -> tuple[Array, list[Any]]:
        subsets, table = explore(self.walk(symbols), max_len)
        return table, [int(self._accepts(subset)) for subset in subsets]

    @cached_property
    def small_dfa(self) -> DFA | None:
        """The DFA of its subsets, unless that is large."""
        try:
            subsets, table = explore(self.walk(self.alphabet), limit=_EAGER_STATES)
        except BlowUp:
            return None
        return DFA.from_table(table, list(map(self._accepts, subsets)), self.alphabet)

    @cached_property
    def _dense(self) -> WFSA:
        """Its steps as matrices of 0 and 1, which move many strings at once."""
        closures = np.zeros((len(self.states), len(self.states)))
        for state in range(len(self.states)):
            closures[state, list(self.closure([state]))] = 1
        matrices = np.zeros((len(self.alphabet), *closures.shape))
        for source, symbol, target in self.arcs:
            if symbol != EMPTY:
                matrices[symbol, :, source] += closures[target]
        initial, final = closures[list(self.starts)].sum(axis=0), np.isin(range(len(closures)), list(self.accepts))
        return WFSA(initial, matrices, final, self.alphabet)

    def _subsets(self, strings: Strings) -> Iterator[Subset]:
        """The subset at each position."""
        step, start, symbols = lru_cache(50_000)(self.step), self.closure(self.starts), strings.symbols.tolist()
        for first, length in zip(strings.firsts.tolist(), strings.lengths.tolist()):
            states = start
            for symbol in symbols[first : first + length]:
                yield (states := step(states, symbol))

    def scan(self, symbols: Array, lengths: Array) -> Array:
        """1 at each position where it accepts, and 0 elsewhere."""
        return self._prefix_answers(Strings(symbols, lengths)).astype(np.int64)

    def _prefix_answers(self, strings: Strings) -> Array:
        if self.small_dfa is not None:
            return self.small_dfa._prefix_answers(strings)
        if len(strings.lengths) >= 8 and len(self.states) <= _DENSE_STATES and len(self.alphabet) <= _DENSE_STATES:
            return self._dense.scan(*strings, clipped=True) > 0
        return np.fromiter(map(self._accepts, self._subsets(strings)), bool, len(strings.symbols))

    def answers_to(self, strings: Strings) -> Array:
        if self.small_dfa is not None:
            return self.small_dfa.answers_to(strings)
        return strings.ends(self._accepts(self.closure(self.starts)), self._prefix_answers(strings))

    def _answer_node(self, scan: Scan) -> Node:
        return Map(scalar.lookup([False, True]), (scan,))

    def trajectories(self, inputs: Sequence[Tokens]) -> list[Any]:
        """Vectors with a 1 for each state that it may be in."""
        strings = encode(inputs, self.symbols)
        vectors = np.zeros((len(strings.symbols) + 1, len(self.states)))
        for row, subset in enumerate([self.closure(self.starts), *self._subsets(strings)]):
            vectors[row, list(subset)] = 1
        return strings.with_starts(vectors[0], vectors[1:])
