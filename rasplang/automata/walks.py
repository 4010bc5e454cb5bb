"""Breadth-first search over any deterministic state space: a table's rows, subsets, pairs."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Sequence
from typing import Any, NamedTuple

import numpy as np

from rasplang import limits
from rasplang.automata.encoding import Array
from rasplang.errors import RaspError


class BlowUp(RaspError):
    """A construction would pass its limit of states."""


class Walk(NamedTuple):
    """`successors` gives a state's target on each of some symbols. `size` is the memory that a state takes."""

    start: Hashable
    successors: Callable[[Any], Sequence[Any]]
    accepts: Callable[[Any], bool]
    size: Callable[[Any], int] = lambda state: 0


def explore(
    walk: Walk, depth: int | None = None, limit: int | None = None, until: Callable[[Any], bool] | None = None
) -> tuple[list[Any], Array]:
    """The states within `depth` steps, nearest first, and the table between their numbers.

    States at that depth lead to themselves. If `until` holds for some state, the list ends with the first such one.
    """
    limit = limit or limits.AUTOMATON_STATES + 1
    room = limits.AUTOMATON_TRANSITIONS * limit // limits.AUTOMATON_STATES // 4
    found, numbers, cells = [walk.start], {walk.start: 0}, []
    width, level, level_end = len(walk.successors(walk.start)), 0, 1
    for number, state in enumerate(found):
        if number == level_end:
            level, level_end = level + 1, len(found)
        if until is not None and until(state):
            del found[number + 1 :]
            break
        if level == depth:
            break
        for target in walk.successors(state):
            if target not in numbers:
                numbers[target] = len(found)
                found.append(target)
                room -= walk.size(target) + width // 4
            cells.append(numbers[target])
        if len(found) > limit or room < 0:
            raise BlowUp(
                f"the deterministic automaton blows up: it is not complete at {len(found):,} states, "
                f"and the limit is {limits.AUTOMATON_STATES:,}, or fewer if each is large",
                hint="an NFA runs, and takes part in union, concatenate, star and reverse, without being determinised",
            )
    table = np.arange(len(found)).repeat(width)
    table[: len(cells)] = cells
    return found, table.reshape(len(found), width)


def path_to(state: int, table: Array) -> list[int]:
    """The first of the shortest strings that lead to `state`, in a table that `explore` made."""
    targets, cells = np.unique(table, return_index=True)
    first_cell, path = dict(zip(targets.tolist(), cells.tolist())), []
    while state:
        state, symbol = divmod(first_cell[state], table.shape[1])
        path.append(symbol)
    return path[::-1]
