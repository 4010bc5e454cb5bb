"""The smallest automaton for a language or a weighted function."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from rasplang.atoms import Atom
from rasplang.automata.base import Automaton, as_automaton
from rasplang.automata.convert import determinize, without
from rasplang.automata.dfa import DFA
from rasplang.automata.encoding import Array
from rasplang.automata.linear import readable, reduced
from rasplang.automata.nfa import NFA
from rasplang.automata.walks import Walk, explore
from rasplang.automata.wfsa import WFSA

_MOORE_ROUNDS = 30


def minimize(automaton: Any) -> Automaton:
    """The DFA with the fewest states for the same language, without a dead state. Of a WFSA: one as small as its rank.

    A DFA's states keep the name of their first member.
    """
    automaton = as_automaton(automaton, "what is minimised")
    if isinstance(automaton, WFSA):
        smallest = reduced(automaton.linear)
        same = len(smallest.initial) == len(automaton.states)
        kept = automaton.linear if same else readable(smallest)
        return WFSA(*kept, automaton.alphabet, automaton.states if same else None)
    if isinstance(automaton, DFA):
        table, start = automaton.complete_table[:, :-1], automaton.start_index
        return minimal_dfa(table, automaton.accepting, automaton.alphabet, start, automaton.states)
    return minimal_of(automaton.walk(automaton.alphabet), automaton.alphabet)


def as_language(automaton: Automaton) -> Automaton:
    """Its minimal DFA; or an NFA as it is, if that is the smaller."""
    if isinstance(automaton, NFA):
        smallest = automaton.small_dfa and minimize(automaton.small_dfa)
        return smallest if smallest and len(smallest.states) <= len(automaton.states) else automaton
    return minimize(determinize(automaton))


def minimal_of(walk: Walk, alphabet: Sequence[Atom], limit: int | None = None) -> DFA:
    states, table = explore(walk, limit=limit)
    return minimal_dfa(table, np.array(list(map(walk.accepts, states))), alphabet)


def minimal_dfa(
    table: Array, accepting: Array, alphabet: Sequence[Atom], start: int = 0, names: Sequence[Atom] = ()
) -> DFA:
    """From a complete table. States come out in breadth-first order, so equal languages give equal tables."""
    blocks = partition(table, accepting)
    members = np.empty(blocks.max() + 1, np.int64)
    members[blocks[::-1]] = np.arange(len(blocks))[::-1]
    merged = blocks[table[members]]
    rows, order, seen = merged.tolist(), [int(blocks[start])], [False] * len(members)
    seen[order[0]] = True
    for block in order:
        for target in rows[block]:
            if not seen[target]:
                seen[target] = True
                order.append(target)
    kept, numbers = members[order], np.zeros(len(members), np.int64)
    numbers[order] = np.arange(len(order))
    table, accepting = numbers[merged[order]], accepting[kept]
    dead = ~accepting & (table == np.arange(len(table))[:, None]).all(axis=1)
    labels = [*names, "dead"]
    return without(table, accepting, dead, alphabet, [labels[state] for state in kept.tolist()] if names else ())


def partition(table: Array, accepting: Array) -> Array:
    """A block number for each state: the same where no string tells two apart.

    Moore's rounds are quick in NumPy and mostly few. Where they drag on, as along a chain, Hopcroft's take over.
    """
    blocks, count = (accepting != accepting[0]).astype(np.int64), 1 + (accepting != accepting[0]).any()
    columns = np.ascontiguousarray(table.T)
    for round_number in range(_MOORE_ROUNDS):
        keys, space, before = blocks, int(count), int(count)
        for column in columns:
            if space * before >= 2**62:
                keys, space = np.unique(keys, return_inverse=True)[1], len(table)
            keys, space = keys * before + blocks[column], space * before
        distinct, blocks = np.unique(keys, return_inverse=True)
        count = len(distinct)
        if count in (before, len(table)):
            return blocks
        if count <= 2 * round_number < len(table) // 8:
            break
    return _hopcroft(columns, blocks)


def _hopcroft(columns: Array, first: Array) -> Array:
    sources = [_grouped(column, len(first)) for column in columns]
    block_of, members = first.tolist(), list(map(set, _grouped(first, int(first.max()) + 1)))
    waiting = sorted(range(len(members)), key=lambda block: -len(members[block]))[1:]
    while waiting:
        splitter = list(members[waiting.pop()])
        for into in sources:
            touched: dict[int, list[int]] = {}
            for target in splitter:
                for state in into[target]:
                    touched.setdefault(block_of[state], []).append(state)
            for block, inside in touched.items():
                whole = members[block]
                if len(inside) < len(whole):
                    smaller = set(inside) if 2 * len(inside) <= len(whole) else whole.difference(inside)
                    whole -= smaller
                    new = len(members)
                    for state in smaller:
                        block_of[state] = new
                    members.append(smaller)
                    waiting.append(new)
    return np.array(block_of)


def _grouped(values: Array, count: int) -> list[list[int]]:
    """For each value below `count`, where it stands."""
    places, ends = values.argsort().tolist(), np.bincount(values, minlength=count).cumsum().tolist()
    return [places[start:end] for start, end in pairwise([0, *ends])]
