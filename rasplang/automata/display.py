"""An automaton as a table of text."""

from __future__ import annotations

from typing import Any

import numpy as np

from rasplang import grids
from rasplang.automata.base import Automaton, as_automaton
from rasplang.automata.sketch import EMPTY
from rasplang.automata.wfsa import WFSA


def is_small(automaton: Automaton) -> bool:
    """Whether its table fits a screen."""
    states, symbols = len(automaton.states), len(automaton.alphabet)
    return states <= 20 and symbols <= 12 and (automaton.kind != "wfsa" or (states <= 8 and states * symbols <= 24))


def to_table(automaton: Any) -> str:
    """The transition table, as text: -> marks a start and * an accepting state. For a WFSA: its matrices."""
    automaton = as_automaton(automaton, "to_table's argument")
    rows = _matrices(automaton) if isinstance(automaton, WFSA) else _transitions(automaton)
    return grids.table(rows)


def _transitions(automaton: Automaton) -> list[list[str]]:
    sketch, names = automaton.sketch(), list(map(str, automaton.states))
    targets: dict[tuple[int, int], list[str]] = {}
    for source, symbol, target in sketch.arcs:
        targets.setdefault((source, symbol), []).append(names[target])
    columns = [*range(len(automaton.alphabet)), *{symbol for _, symbol in targets} & {EMPTY}]
    rows = [["", "", *("(empty)" if symbol == EMPTY else str(sketch.symbol(symbol)) for symbol in columns)]]
    for state, name in enumerate(names):
        marks = "->" * (state in sketch.starts) + "*" * (state in sketch.accepts)
        rows.append([marks, name, *(",".join(targets.get((state, symbol), "-")) for symbol in columns)])
    return rows


def _matrices(wfsa: WFSA) -> list[list[str]]:
    def numbers(weights: Any, among: Any) -> list[str]:
        noise = 1e-12 * np.abs(among).max()
        return [f"{weight if abs(weight) > noise else 0:.4g}" for weight in weights]

    rows = [["", "from", *map(str, wfsa.states)], ["initial", "", *numbers(wfsa.initial, wfsa.initial)]]
    for symbol, matrix in zip(wfsa.alphabet, wfsa.matrices):
        for number, (state, row) in enumerate(zip(wfsa.states, matrix)):
            rows.append(["" if number else f"on {symbol}", f"to {state}", *numbers(row, matrix)])
    return [*rows, ["final", "", *numbers(wfsa.final, wfsa.final)]]
