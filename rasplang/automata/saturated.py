"""Saturated recurrent nets (Merrill et al. 2020): what a net becomes as its weights are scaled up without end.

A sigmoid becomes a step, and the tanh of a weighted sum its sign. Both give 0 where the sum is 0.
"""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from rasplang import limits
from rasplang.atoms import Atom, Tokens, as_atom, as_choice, as_int, counted, describe, show
from rasplang.automata.cells import GATES, Cell, cell_of
from rasplang.automata.encoding import Array
from rasplang.automata.names import Names
from rasplang.automata.sketch import Sketch, as_weight
from rasplang.automata.steppers import Stepper
from rasplang.automata.unbounded import Unbounded
from rasplang.automata.wfsa import as_weights
from rasplang.errors import RaspError, did_you_mean, printable

_OPEN = ("input", "forget", "output", "reset")  # gates that are open unless they are given
_ROUNDING = 1e-13  # of the largest weight; a smaller sum counts as 0
_MOST_UNITS, _WIDEST_WINDOW = 1_000, 8


class Saturated(Unbounded):
    """`given` is [symbols back, gate and unit, symbol], and `carried` [gate and unit, h and then 1].

    `outputs` is [output, h and c and then 1]. Its highest row names the outcome; without outcomes it has one, a number.
    """

    kind, noun, picture = "saturated", "a saturated net", "machines.saturated"
    arch: str
    given: Array
    carried: Array
    initial: Array
    outputs: Array

    def __init__(
        self, arch: Any, alphabet: Any, given: Any, carried: Any, initial: Any, outputs: Any, outcomes: Any
    ) -> None:
        arch, symbols = as_choice(arch, "arch", GATES), Sketch(None, alphabet).symbols.atoms
        initial = as_weights(initial, "the initial state", None)
        rows = len(GATES[arch]) * (width := len(initial) // _vectors(arch))
        window = as_int(len(given), "the window", 1, _WIDEST_WINDOW if arch == "qrnn" else 1)
        outcomes = tuple(as_atom(outcome, "an outcome") for outcome in outcomes)
        weights = {
            "given": as_weights(given, "the inputs' weights", (window, rows, len(symbols))),
            "carried": as_weights(carried, "the recurrent weights", (rows, width + 1)),
            "outputs": as_weights(outputs, "the outputs' weights", (len(outcomes) or 1, width * _vectors(arch) + 1)),
        }
        self._fix((), symbols, arch=arch, initial=initial, outcomes=outcomes, width=width, **weights)

    def _machine(self) -> Stepper:
        """A configuration is h, c, a QRNN's latest symbols, and whether all symbols so far were known."""
        size, unknown = len(self.initial), len(self.alphabet)
        given = np.pad(self.given, ((0, 0), (0, 0), (0, 1)))  # also before the input begins, a symbol adds nothing
        cell = Cell(self.arch, given[0], self.carried[:, :-1], self.carried[:, -1:])
        zero = _ROUNDING * max(np.abs(given).max(), np.abs(self.carried).max())

        def step(now: Array, symbols: Array) -> Array:
            latest = np.column_stack([symbols, now[:, size:-1]]).astype(np.int64)
            added = np.sum([weights.take(column, 1) for weights, column in zip(given, latest.T)], 0)
            moved = cell.step(now[:, :size], added, lambda x: 1.0 * (x > zero), lambda x: np.sign(x) * (abs(x) > zero))
            alive = now[:, -1:] * (symbols < unknown)[:, None]
            return np.hstack([moved, latest[:, :-1], alive]) * alive

        def read(now: Array) -> Array:
            values = (now[:, :size] @ self.outputs[:, :-1].T + self.outputs[:, -1]) * now[:, -1:]
            return values.argmax(1) if self.outcomes else values[:, 0] + 0.0

        return Stepper(np.array([[*self.initial, *[unknown] * (len(given) - 1), 1]]), step, read)

    def trajectories(self, inputs: Sequence[Tokens]) -> list[Any]:
        """h, and then c if it has one."""
        return [path[:, : len(self.initial)] for path in self._paths(inputs)]

    def to_dict(self) -> dict[str, Any]:
        about = {"kind": self.kind, "name": self.name, "arch": self.arch, "alphabet": list(self.alphabet)}
        weights = {part: getattr(self, part).tolist() for part in ("given", "carried", "initial", "outputs")}
        return about | weights | {"outcomes": list(self.outcomes)}

    def __str__(self) -> str:
        return self._title()

    def _title(self) -> str:
        name, units = f" {self.name}" if self.name else "", counted(self.carried.shape[1] - 1, "unit")
        return printable(f"saturated {self.arch.upper()}{name}: {units} over {show(self.alphabet)}")


def saturate(net: Any) -> Saturated:
    """An RNN, GRU or LSTM with its weights scaled up without end: each gate is 0 or 1, and each new value -1, 0 or 1.

    A sum of exactly 0 gives 0. A ReLU, which has no limit, becomes a step. The result runs like an automaton.
    """
    if (cell := cell_of(net)) is None:
        hint = 'train(target, arch="gru") gives one, and saturated_net builds one by hand'
        raise RaspError(f"saturate takes an RNN, GRU or LSTM of one layer, but got {describe(net)}", hint=hint)
    initial, readout = net.start(1).detach(), net.interface.readout
    probes = initial.new_tensor(
        np.vstack([np.eye(initial.shape[1]), np.zeros(initial.shape[1]), -np.ones(initial.shape[1])])
    )
    outputs = net.read(probes)
    outputs = (readout.beliefs(outputs) if readout.kind == "score" else outputs).double().numpy(force=True)
    outputs, check = outputs[:-1], outputs[-1]
    outputs[:-1] -= outputs[-1]
    if not np.allclose(outputs[-1] - outputs[:-1].sum(0), check, atol=1e-3 * np.abs(outputs).max()):
        raise RaspError(
            "saturate needs a net whose read-out is linear", hint="adapt it with head= its last torch.nn.Linear"
        )
    carried = np.column_stack([cell.carried, cell.bias + np.zeros((len(cell.carried), 1))])
    return Saturated(cell.arch, net.vocab, cell.given[None], carried, initial[0], outputs.T, readout.classes)


def saturated_net(
    arch: Any, vocab: Any, units: Any, output: Any = None, accept: Any = None, seed: int = 0
) -> Saturated:
    """A saturated "rnn", "gru", "lstm" or "qrnn", with that many random units or with a list of them by hand.

    A unit is a dict from its gates to their weights: {"new": {"a": 1, "b": -1}, "input": {"h0": 10, "bias": 1}}. A
    weight is that of a symbol, of a unit's h, or in a QRNN of "a@1", the symbol one back. A gate left out is open.
    The answer is the sum `output`, such as {"c0": 1}, or else whether the sum `accept` is above 0. States start at 0.
    """
    arch, symbols = as_choice(arch, "arch", GATES), Sketch(None, vocab or "").symbols
    listed = isinstance(units, list | tuple)
    width = as_int(len(units) if listed else units, "the number of units", 1, _MOST_UNITS)
    as_int(len(symbols), "the number of symbols", 1, limits.EXTRACTED_SYMBOLS)
    if output is not None and accept is not None:
        raise RaspError("a net answers with a number or with a verdict", hint="pass output= or accept=, not both")
    memory = [f"{vector}{unit}" for vector in "hc"[: _vectors(arch)] for unit in range(width)]
    if listed:
        given, carried = _by_hand(arch, symbols, units, memory[:width] * (arch != "qrnn"))
    else:
        rng, rows = np.random.default_rng(as_int(seed, "seed", 0)), len(GATES[arch]) * width
        given = rng.normal(size=(1 + (arch == "qrnn"), rows, len(symbols)))
        carried = rng.normal(size=(rows, width + 1)) * (arch != "qrnn")
    weights, row = next(x for x in (output, accept, {memory[-width]: 1}) if x is not None), np.zeros(len(memory) + 1)
    for key, weight in _entries(weights, "the answer's weights"):
        row[_place(key, [*memory, "bias"], "the answer's weights")] = as_weight(weight)
    outputs, outcomes = ([row], ()) if accept is None else ([0 * row, row], (False, True))
    return Saturated(arch, symbols.atoms, given, carried, np.zeros(len(memory)), outputs, outcomes)


def _by_hand(arch: str, symbols: Names, units: Sequence[Any], memory: list[str]) -> tuple[Array, Array]:
    gates, window = GATES[arch], 1
    given = np.zeros((_WIDEST_WINDOW if arch == "qrnn" else 1, len(gates), len(units), len(symbols)))
    carried = np.zeros((len(gates), len(units), len(units) + 1))
    for unit, parts in enumerate(units):
        named = dict(_entries(parts, f"unit {unit}"))
        for gate, weights in ({gate: {"bias": 1} for gate in gates if gate in _OPEN} | named).items():
            role, row = f"the gate {show(gate)} of unit {unit}", _place(gate, gates, f"a unit of this {arch}")
            for key, weight in _entries(weights, role):
                earlier = re.fullmatch(r"(.+)@([1-7])", str(key)) if arch == "qrnn" else None
                symbol, back = (earlier[1], int(earlier[2])) if earlier else (key, 0)
                if (column := symbols.find(symbol)) < len(symbols):
                    given[back, row, unit, column] += as_weight(weight)
                    window = max(window, back + 1)
                elif (place := _place(key, [*memory, "bias", *map(str, symbols.atoms)], role)) < len(memory):
                    carried[row, unit, place] = as_weight(weight)
                else:
                    given[0, row, unit] += as_weight(weight)
    return given[:window].reshape(window, -1, len(symbols)), carried.reshape(-1, len(units) + 1)


def _vectors(arch: str) -> int:
    return 2 if "forget" in GATES[arch] else 1


def _entries(value: Any, role: str) -> list[tuple[Atom, Any]]:
    if not isinstance(value, Mapping):
        hint = 'a unit is written {"new": {"a": 1, "b": -1}}, and an answer {"c0": 1, "bias": -0.5}'
        raise RaspError(f"{role} must be a dict, but got {describe(value)}", hint=hint)
    return [(as_atom(key, f"a key of {role}"), entry) for key, entry in value.items()]


def _place(key: Atom, known: Sequence[str], role: str) -> int:
    if key not in known:
        hint = did_you_mean(str(key), known) or f"it takes {show(list(known), 100)}"
        raise RaspError(f"{role} cannot have {show(key)}", hint=hint)
    return known.index(key)
