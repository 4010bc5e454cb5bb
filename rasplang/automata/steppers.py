"""Models that keep a state, run one symbol at a time on many states at once. Everything in and out is NumPy."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from copy import deepcopy
from typing import Any, NamedTuple

import numpy as np

from rasplang.atoms import Atom
from rasplang.automata.cells import cell_of
from rasplang.automata.dfa import DFA
from rasplang.automata.encoding import Array, Strings
from rasplang.automata.wfsa import WFSA


class Stepper(NamedTuple):
    """States are the rows of an array, and `start` has one. A symbol is its place in the alphabet asked for."""

    start: Array
    step: Callable[[Array, Array], Array]
    read: Callable[[Array], Array]

    def advance(self, states: Array, strings: Strings) -> Array:
        """Each state after its own string."""
        order, steps = strings.steps()
        moving = states[order]
        for places in steps:
            moving[: len(places)] = self.step(moving[: len(places)], strings.symbols[places])
        reached = np.empty_like(moving)
        reached[order] = moving
        return reached

    def run(self, strings: Strings) -> Array:
        """The state after each string. Neighbours share the work on a prefix, so it pays to sort the strings."""
        reached, states = self.start.repeat(len(strings.lengths), 0), self.start
        rows = strings.lengths.nonzero()[0]
        places, left, nodes = strings.firsts[rows], strings.lengths[rows], np.zeros(len(rows), np.int64)
        while len(rows):
            symbols, new = strings.symbols[places], np.ones(len(rows), bool)
            new[1:] = (nodes[1:] != nodes[:-1]) | (symbols[1:] != symbols[:-1])
            states, nodes = self.step(states.take(nodes[new], 0), symbols[new]), new.cumsum() - 1
            places, left = places + 1, left - 1
            if not (going := left > 0).all():
                reached[rows[~going]] = states[nodes[~going]]
                rows, places, left, nodes = rows[going], places[going], left[going], nodes[going]
        return reached

    def visit(self, strings: Strings) -> Array:
        """The state at each position."""
        reached, states = self.start.repeat(len(strings.symbols), 0), self.start.repeat(len(strings.lengths), 0)
        for places in strings.steps()[1]:
            reached[places] = states = self.step(states[: len(places)], strings.symbols[places])
        return reached

    def on(self, columns: Sequence[int]) -> Stepper:
        """One whose symbols are these."""
        numbers = np.array(columns, np.int64)
        return self._replace(step=lambda states, symbols: self.step(states, numbers[symbols]))

    def branch(self, states: Array, symbols: int) -> Array:
        """The first state after each symbol, then the second, and so on."""
        return self.step(states.repeat(symbols, 0), np.tile(np.arange(symbols), len(states)))


def stepper_of(model: Any, alphabet: Sequence[Atom]) -> Stepper | None:
    """One that reads the model's answers; None for a model that must see a whole input."""
    if hasattr(model, "stepper"):
        return model.stepper(alphabet)
    if isinstance(model, DFA):
        table = model.complete_table[:, model.columns(alphabet)]
        return Stepper(np.array([model.start_index]), lambda states, on: table[states, on], model.accepting.take)
    if isinstance(model, WFSA):
        return Stepper(model.initial[None], model.step, lambda x: x @ model.final).on(model.columns(alphabet))
    if is_recurrent(model):
        return net_stepper(model, alphabet, lambda net, states: net.interface.readout.decode(net.read(states)))
    return None


def is_recurrent(model: Any) -> bool:
    return all(hasattr(model, name) for name in ("start", "step", "read", "interface"))


def net_stepper(net: Any, alphabet: Sequence[Atom], read: Callable[[Any, Any], Array]) -> Stepper:
    """Our own cells step in NumPy, which is faster on small batches. Other nets step as a frozen copy.

    Tensors are made by the methods of others, so that torch is not imported here.
    """
    if (cell := cell_of(net)) is None:
        net = deepcopy(net).requires_grad_(False).eval()
    start, ids = net.start(1).detach(), net.encode([list(alphabet)])[0, 1:]
    numbers = ids.numpy(force=True)

    def step(states: Array, symbols: Array) -> Array:
        with net.fitting_threads(len(states)):
            return net.step(start.new_tensor(states), ids.new_tensor(numbers[symbols])).numpy(force=True)

    return Stepper(
        start.numpy(force=True).copy(),
        cell._replace(given=cell.given[:, numbers - 1]).smooth_step if cell else step,
        lambda states: read(net, start.new_tensor(states)),
    )
