"""Deterministic automata."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from typing import Any, Self

import numpy as np

from rasplang.atoms import Atom, Tokens
from rasplang.automata.base import Automaton, check_table
from rasplang.automata.encoding import Array, Strings, encode
from rasplang.automata.sketch import Sketch, from_transitions
from rasplang.automata.walks import Walk, explore
from rasplang.graph import scalar
from rasplang.graph.nodes import Map, Node, Scan

_LOCKSTEP = 32  # with fewer strings than this, a Python loop over each beats a NumPy step over all


class DFA(Automaton):
    """DFA({"even": {"1": "odd"}, "odd": {"1": "even"}}, start="even", accept=["odd"]). A missing transition rejects.

    `transitions` may also be a list of (state, symbol, target).
    """

    kind, noun = "dfa", "a DFA"
    complete_table: Array
    """[state, symbol]. The last row is the dead state, and the last column is any unknown symbol."""
    start_index: int
    accepting: Array

    def __init__(
        self, transitions: Any, start: Any, accept: Any, alphabet: Any = None, name: str | None = None
    ) -> None:
        self._from_sketch(from_transitions("dfa", transitions, start, accept, alphabet)).name = name

    @classmethod
    def from_table(
        cls, table: Array, accepting: Any, alphabet: Sequence[Atom], states: Sequence[Atom] | None = None
    ) -> Self:
        """From a table [state, symbol] of state numbers, with -1 where there is none. State 0 is the start."""
        return cls.__new__(cls)._from_table(table, accepting, alphabet, states or range(len(table)), 0)

    def _from_table(
        self, table: Array, accepting: Any, alphabet: Sequence[Atom], states: Sequence[Atom], start: int
    ) -> Self:
        check_table(len(states), len(alphabet))
        complete = np.full((len(states) + 1, len(alphabet) + 1), len(states))
        complete[:-1, :-1] = np.where(table < 0, len(states), table)
        flags = np.append(np.asarray(accepting, bool), False)
        return self._fix(states, alphabet, complete_table=complete, start_index=start, accepting=flags)

    def _from_sketch(self, sketch: Sketch) -> Self:
        check_table(len(sketch.states), len(sketch.symbols))
        table = np.full((len(sketch.states), len(sketch.symbols)), -1)
        sources, symbols, targets = np.array(list(sketch.arcs), np.int64).reshape(-1, 3).T
        table[sources, symbols] = targets
        accepting = np.isin(np.arange(len(table)), list(sketch.accepts))
        return self._from_table(table, accepting, sketch.symbols.atoms, sketch.states.atoms, next(iter(sketch.starts)))

    def _describe(self, sketch: Sketch) -> None:
        sources, symbols = (self.complete_table != len(self.states)).nonzero()
        targets = self.complete_table[sources, symbols]
        sketch.starts = {self.start_index: 1.0}
        sketch.accepts = dict.fromkeys(self.accepting.nonzero()[0].tolist(), 1.0)
        sketch.arcs = dict.fromkeys(zip(sources.tolist(), symbols.tolist(), targets.tolist()), 1.0)

    def walk(self, symbols: Sequence[Atom]) -> Walk:
        rows = self.complete_table[:, self.columns(symbols)].tolist()
        return Walk(self.start_index, rows.__getitem__, self.accepting.tolist().__getitem__)

    def finite_form(self, symbols: Sequence[Atom], max_len: int) -> tuple[Array, list[Any]]:
        reached, table = explore(self.walk(symbols), max_len)
        return table, reached

    def scan(self, symbols: Array, lengths: Array) -> Array:
        """The number of the state at each position."""
        reached = np.empty(len(symbols), np.int64)
        self.ends(Strings(symbols, lengths), reached)
        return reached

    def answers_to(self, strings: Strings) -> Array:
        return self.accepting[self.ends(strings)]

    def _prefix_answers(self, strings: Strings) -> Array:
        return self.accepting[self.scan(*strings)]

    def _answer_node(self, scan: Scan) -> Node:
        return Map(scalar.lookup(self.accepting.tolist()), (scan,))

    def trajectories(self, inputs: Sequence[Tokens]) -> list[Any]:
        """One-hot states, with a last column for the dead state if a string over the alphabet can reach it."""
        strings, dead = encode(inputs, self.symbols), len(self.states)
        columns = np.arange(dead + (dead in explore(self.walk(self.alphabet))[0]))
        paths = strings.with_starts(self.start_index, self.scan(*strings))
        return [(path[:, None] == columns).astype(float) for path in paths]

    @cached_property
    def _jumps(self) -> Array:
        """The table in one row, with each state as the place where its own row begins."""
        return self.complete_table.reshape(-1) * self.complete_table.shape[1]

    @cached_property
    def _rows(self) -> list[list[int]]:
        return self.complete_table.tolist()

    def ends(self, strings: Strings, reached: Array | None = None) -> Array:
        """The state at the end of each string. Those on the way go into `reached`."""
        width, time = self.complete_table.shape[1], 0
        order, steps = strings.steps(_LOCKSTEP)
        current = np.full(len(order), self.start_index * width)
        for places in steps:
            moving = current[: len(places)]
            self._jumps.take(moving + strings.symbols.take(places, mode="clip"), out=moving, mode="clip")
            if reached is not None:
                reached[places] = moving // width
            time += 1
        last = np.empty_like(current)
        last[order] = current // width
        longer = (strings.lengths > time).nonzero()[0]
        ends = strings.lengths.cumsum()[longer] if len(longer) else longer
        for row, end, length in zip(longer.tolist(), ends.tolist(), strings.lengths[longer].tolist()):
            rows, rest, state = self._rows, slice(end - length + time, end), int(last[row])
            path = [state := rows[state][symbol] for symbol in strings.symbols[rest].tolist()]
            last[row] = state
            if reached is not None:
                reached[rest] = path
        return last
