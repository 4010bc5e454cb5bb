"""Counter machines as LSTMs that are exact at any length.

An LSTM's gates are linear tests, but a machine's step may be any function of its state, symbol and zeros. So the net
works that function out first, and counts one symbol late. Every gate is exactly 0 or 1. After t symbols:

- one *control* unit is on. It stands for the t-th symbol, the control unit's situation before, and the zeros now.
- a counter's own cell holds its value after t - 1 symbols, and the control unit says what is still to be added.
- its *probes* say whether that same value is -2, -1, 0, 1 or 2. Two more updates can reach zero only from those.
"""

from __future__ import annotations

from collections.abc import Sequence
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from rasplang.atoms import Atom, describe
from rasplang.automata.counters import RESET, CounterMachine
from rasplang.automata.minimal import minimize
from rasplang.compiler.recurrent import CONFIDENCE, VERDICT, check_size, with_weights
from rasplang.errors import RaspError
from rasplang.nets.base import Interface, Net
from rasplang.nets.recurrent import LSTM

_INPUT, _FORGET, _NEW, _OUTPUT = range(4)
_ON = np.tanh(1.0)  # the h of a unit whose cell is 1
_GAIN = 2_000.0  # at half of this a sigmoid is exactly 0 or 1 in float64
_FINE = 500.0  # 1 / the least distance from a cell's tanh to a probe's threshold, (tanh 4 - tanh 3) / 2, or more


class _Situation(NamedTuple):
    """The state, the updates that the cells have yet to make, and the counters that are zero with those."""

    state: int
    pending: tuple[int, ...]
    zeros: tuple[bool, ...]


class _Control(NamedTuple):
    """On if the situation was `before`, the symbol is this, and each probe (counter, value) is as in `tests`."""

    before: _Situation | None
    symbol: int
    tests: dict[tuple[int, int], bool]
    after: _Situation


def to_lstm(source: Any, vocab: Sequence[Atom]) -> Net:
    """The counters are its first cells."""
    machine = _as_machine(source)
    controls = _controls(machine, machine.columns(vocab))
    probes = sorted({probe for control in controls for probe in control.tests})
    counters, first = len(machine.counters), len(machine.counters) + len(probes)
    width = first + len(controls)
    check_size(4 * width * (width + len(vocab)))
    given, carried = np.zeros((4, width, len(vocab))), np.zeros((4, width, width))
    given[_FORGET, counters:], given[_NEW, counters:], given[_OUTPUT] = -1, 1, 1
    pending = np.array([control.after.pending for control in controls]).reshape(len(controls), counters).T

    given[_INPUT, :counters], given[_FORGET, :counters] = -0.5, 0.5
    carried[_INPUT, :counters, first:], carried[_FORGET, :counters, first:] = (
        abs(pending) == 1,
        -1.0 * (pending == RESET),
    )
    carried[_NEW, :counters, first:] = pending

    for unit, (counter, value) in enumerate(probes, counters):
        for gate, side in (_INPUT, 1), (_OUTPUT, -1):  # at least the value, and at most
            wanted, reset = value - pending[counter], pending[counter] == RESET
            edges = side * (np.tanh(wanted) + np.tanh(wanted - side)) / 2
            given[gate, unit], carried[gate, unit, counter] = 0, side * _FINE * _ON
            carried[gate, unit, first:] = _FINE * np.where(reset, -2 if value else 2, -edges)

    situations = {situation: [] for situation in (control.after for control in controls)}  # type: ignore[var-annotated]
    for unit, control in enumerate(controls, first):
        situations[control.after].append(unit)
    for unit, (before, symbol, tests, _) in enumerate(controls, first):
        given[_INPUT, unit] = -1.5 - sum(tests.values()) + (np.arange(len(vocab)) == symbol)
        carried[_INPUT, unit, situations[before] if before else []] = 1
        for probe, holds in tests.items():
            carried[_INPUT, unit, counters + probes.index(probe)] = 1 if holds else -1

    initial, unembedding = np.zeros((1, 2 * width)), np.zeros((2, width))
    initial[0, [first, width + first]] = _ON, 1
    accepted = [int(machine.accepting[x.after.state, _bits(x.after.zeros)]) for x in controls]
    unembedding[accepted, np.arange(first, width)] = CONFIDENCE / _ON
    weights = {
        "initial": initial,
        "cell.weight_ih_l0": given.reshape(4 * width, -1) * _GAIN,
        "cell.weight_hh_l0": carried.reshape(4 * width, -1) * _GAIN / _ON,
        "unembedding": unembedding,
    }
    return with_weights(LSTM, Interface(vocab, None, VERDICT, whole=True), weights, np.float64)


def _as_machine(source: Any) -> CounterMachine:
    if isinstance(source, CounterMachine):
        return source
    if getattr(source, "kind", None) not in ("dfa", "nfa"):
        message = f'arch="lstm" takes a counter machine, a DFA or an NFA, but got {describe(source)}'
        raise RaspError(message, hint="leave out arch= for a transformer")
    parts = minimize(source).to_dict()
    return CounterMachine(parts["transitions"], parts["start"][0], parts["accept"], parts["alphabet"])


def _controls(machine: CounterMachine, columns: list[int]) -> list[_Control]:
    """The first is on at the start. None is on once a transition is missing."""
    start = _Situation(machine.start_index, (0,) * len(machine.counters), (True,) * len(machine.counters))
    controls, situations, seen = [_Control(None, -1, {}, start)], [start], {start}
    for before in situations:
        for symbol, column in enumerate(columns):
            cell = before.state, column, _bits(before.zeros)
            if (state := int(machine.targets[cell])) == len(machine.states):
                continue
            updates = tuple(machine.updates[cell].tolist())
            unsure = [at for at, update in enumerate(updates) if abs(update) == 1 and not before.zeros[at]]
            for guesses in product((False, True), repeat=len(unsure)):
                guessed = dict(zip(unsure, guesses))
                tests = {(at, -before.pending[at] - updates[at]): zero for at, zero in guessed.items()}
                known = [update == RESET or (zero and not update) for update, zero in zip(updates, before.zeros)]
                after = _Situation(state, updates, tuple(guessed.get(at, zero) for at, zero in enumerate(known)))
                controls.append(_Control(before, symbol, tests, after))
                situations += [after] * (after not in seen)
                seen.add(after)
        check_size(4 * len(controls) ** 2)
    return controls


def _bits(zeros: Sequence[bool]) -> int:
    return sum(zero << at for at, zero in enumerate(zeros))
