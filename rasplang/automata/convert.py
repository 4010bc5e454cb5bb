"""From one kind of automaton to another."""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import numpy as np

from rasplang import limits
from rasplang.atoms import Atom
from rasplang.automata.base import Automaton, as_automaton
from rasplang.automata.dfa import DFA
from rasplang.automata.encoding import Array
from rasplang.automata.names import Names
from rasplang.automata.nfa import NFA
from rasplang.automata.sketch import Sketch
from rasplang.automata.walks import BlowUp, explore
from rasplang.automata.wfsa import WFSA
from rasplang.errors import RaspError

KINDS: dict[str, type[Automaton]] = {"dfa": DFA, "nfa": NFA, "wfsa": WFSA}


def build(sketch: Sketch, name: str | None = None) -> Automaton:
    """The automaton of the sketch's kind or, if it has none, a DFA if that will do and else an NFA."""
    automaton = KINDS[sketch.kind or ("dfa" if sketch.deterministic else "nfa")].from_sketch(sketch)
    automaton.name = name
    return automaton


def determinize(automaton: Any) -> DFA:
    """A DFA for the same language. Each of its states is a set of an NFA's states.

    A WFSA must reach finitely many state vectors; the DFA has a state for each, and accepts scores above 0.5.
    """
    automaton = as_automaton(automaton, "what is determinised")
    return automaton if isinstance(automaton, DFA) else _determinized(automaton)


@lru_cache(8)
def _determinized(automaton: NFA | WFSA) -> DFA:
    if isinstance(automaton, WFSA):
        try:
            table, scores = automaton.finite_form(automaton.alphabet, limits.STATE_VECTORS + 1)
        except RaspError:
            raise BlowUp(
                f"this WFSA has no DFA: it reaches more than {limits.STATE_VECTORS:,} different state vectors",
                hint="this needs a DFA, an NFA, or a WFSA that behaves like one",
            ) from None
        return DFA.from_table(table, np.array(scores) > 0.5, automaton.alphabet)
    walk = automaton.walk(automaton.alphabet)
    subsets, table = explore(walk)
    names = ["{" + ",".join([str(automaton.states[state]) for state in sorted(subset)]) + "}" for subset in subsets]
    return without(
        table, list(map(walk.accepts, subsets)), [not subset for subset in subsets], automaton.alphabet, names
    )


def without(table: Array, accepting: Any, dropped: Any, alphabet: Sequence[Atom], names: Sequence[Atom] = ()) -> DFA:
    """The DFA of a table, without the `dropped` states and the transitions to them. It keeps state 0, the start."""
    kept = ~np.asarray(dropped, bool)
    numbers = np.where(kept, kept.cumsum() - kept[0], -1)
    kept[0] = True
    names = [name for name, keep in zip(names, kept.tolist()) if keep]
    distinct = len(set(names)) == len(names)
    return DFA.from_table(numbers[table[kept]], np.asarray(accepting)[kept], alphabet, names if distinct else None)


def to_wfsa(automaton: Any) -> WFSA:
    """The linear representation of a language: a WFSA that scores 1 on what it accepts and 0 on the rest."""
    automaton = as_automaton(automaton, "to_wfsa's argument")
    return automaton if isinstance(automaton, WFSA) else WFSA.from_sketch(determinize(automaton).sketch())


def joint_alphabet(automata: Sequence[Automaton]) -> list[Atom]:
    return Names("a symbol", [symbol for automaton in automata for symbol in automaton.alphabet]).atoms
