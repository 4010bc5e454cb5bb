"""Readers that may have infinitely many configurations. Each says how it steps, and the rest follows from that."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from typing import Any

import numpy as np

from rasplang import limits
from rasplang.atoms import Atom, Tokens
from rasplang.automata.base import Reader
from rasplang.automata.encoding import Array, Strings, encode
from rasplang.automata.minimal import partition
from rasplang.automata.steppers import Stepper
from rasplang.automata.walks import BlowUp
from rasplang.graph import scalar
from rasplang.graph.nodes import Map, Node, Scan


class Unbounded(Reader):
    outcomes: tuple[Atom, ...] = (False, True)
    """The answers, which `_machine` reads by their places. If there are none, it reads numbers."""

    def _machine(self) -> Stepper:
        """On its own symbol numbers, and one more for any unknown symbol."""
        raise NotImplementedError

    def stepper(self, alphabet: Sequence[Atom]) -> Stepper:
        machine = self._machine().on(self.columns(alphabet))
        return machine._replace(read=lambda states: self._decoded(machine.read(states)))

    def answers_to(self, strings: Strings) -> Array:
        machine = self._machine()
        return self._decoded(machine.read(machine.advance(machine.start.repeat(len(strings.lengths), 0), strings)))

    def scan(self, symbols: Array, lengths: Array) -> Array:
        machine = self._machine()
        return machine.read(machine.visit(Strings(symbols, lengths)))

    def _prefix_answers(self, strings: Strings) -> Array:
        return self._decoded(self.scan(*strings))

    def _answer_node(self, scan: Scan) -> Node:
        return Map(scalar.lookup(list(self.outcomes)), (scan,)) if self.outcomes else scan

    def _decoded(self, found: Array) -> Array:
        if self.outcomes == (False, True):
            return found > 0
        return np.array(self.outcomes, object)[found] if self.outcomes else found

    def _paths(self, inputs: Sequence[Tokens]) -> list[Array]:
        """The configurations on each input, the first one too."""
        machine, strings = self._machine(), encode(inputs, self.symbols)
        return strings.with_starts(machine.start[0], machine.visit(strings))

    def finite_form(self, symbols: Sequence[Atom], max_len: int) -> tuple[Array, list[Any]]:
        machine = self._machine().on(self.columns(symbols))
        states, table = reachable(machine, len(symbols), max_len)
        return self._merged(table, machine.read(states))

    def _merged(self, table: Array, found: Array) -> tuple[Array, list[Any]]:
        """With one state for those that no string tells apart, if it only accepts or rejects."""
        if len(self.outcomes) != 2:
            return table, found.tolist()
        blocks = partition(table, found > 0)
        firsts = np.unique(blocks, return_index=True)[1]
        kept = np.sort(firsts)
        return kept.searchsorted(firsts)[blocks][table[kept]], found[kept].tolist()


Pruning = Callable[[Array, int], Array]


def levels(
    stepper: Stepper, symbols: int, prune: Pruning | None = None, rounded: bool = False
) -> Iterator[tuple[Array, Array]]:
    """The states that strings of each length from 1 are the first to reach, and the table's rows for the level before.

    `prune` may replace the states after strings of some length by others that will do. If `rounded`, states that
    agree to nine digits are one.
    """
    numbers, states, length = {_keys(stepper.start, rounded)[0]: 0}, stepper.start, 0
    while len(states):
        if len(states) * symbols * states[0].size > limits.AUTOMATON_TRANSITIONS:
            raise _too_many(len(numbers), length)
        known, length, reached = len(numbers), length + 1, stepper.branch(states, symbols)
        reached = prune(reached, length) if prune else reached
        rows = np.array([numbers.setdefault(key, len(numbers)) for key in _keys(reached, rounded)], np.int64)
        if len(numbers) > limits.AUTOMATON_STATES:
            raise _too_many(len(numbers), length)
        distinct, firsts = np.unique(rows, return_index=True)
        rows, states = rows.reshape(len(states), symbols), reached[firsts[distinct >= known]]
        yield states, rows


def reachable(stepper: Stepper, symbols: int, depth: int, prune: Pruning | None = None) -> tuple[Array, Array]:
    """The states within `depth` steps, and the table between them. Those at that depth lead to themselves."""
    found = list(islice(levels(stepper, symbols, prune), depth))
    states = np.concatenate([stepper.start, *(states for states, _ in found)])
    rest = np.arange(sum(len(rows) for _, rows in found), len(states))[:, None].repeat(symbols, 1)
    return states, np.vstack([*(rows for _, rows in found), rest])


def _keys(states: Array, rounded: bool) -> list[bytes]:
    if rounded:
        digits, exponents = np.frexp(states)
        states = np.ldexp((digits * 2**30).round(), exponents - 30)
    data, size = (states + 0).tobytes(), states.itemsize * states[:1].size  # adding 0 leaves no negative zeros
    return [data[first : first + size] for first in range(0, len(data), size or 1)]


def _too_many(count: int, length: int) -> BlowUp:
    message = f"strings of up to {length:,} symbols reach {count:,} configurations"
    limit = f"the limit is {limits.AUTOMATON_STATES:,}, or fewer if each is large"
    return BlowUp(f"{message}, and {limit}", hint="use shorter strings")
