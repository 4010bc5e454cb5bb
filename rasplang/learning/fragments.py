"""A hypothesis cut into patterns, each grafted onto an earlier one: an ear decomposition of its live states.

The first pattern is a shortest accepted string. Each later one is a shortest path that leaves the known states and
comes back to them. A *circular* one returns to where it left, and any other is *serial*.

Where a state has all the transitions of another and more, it is a join and the other the exit of a serial graft. The
shared transitions are then replaced by a step that reads nothing, `JOIN`, as in a^n JOIN b^n.
"""

from __future__ import annotations

from collections import defaultdict
from typing import NamedTuple

from rasplang.learning.observations import Hypothesis

JOIN, _END = -1, -2
Pattern = tuple[int, ...]
"""Symbol numbers and joins. That of the start ends in one more step, for the end of the string."""
Graph = dict[int, dict[int, int]]


class Graft(NamedTuple):
    """`pattern` may be read from after `entry` steps of `host` to after `exit` steps."""

    host: Pattern
    entry: int
    exit: int
    pattern: Pattern


class Instance(NamedTuple):
    """A graft, and the first string that leads to where it was seen."""

    graft: Graft
    place: str


def is_start(pattern: Pattern) -> bool:
    return pattern[-1] == _END


def decompose(hypothesis: Hypothesis) -> tuple[Pattern, list[Instance]]:
    """The start pattern and the grafts. A path whose ends are not on one pattern follows no rule, and is left out."""
    graph, final = _with_joins(hypothesis), len(hypothesis)
    owners = {final: 0}  # the path that each known state came with
    start, states = min((_ear(graph, owners, 0, step) for step in graph[0]), key=_shortlex)
    patterns, paths, used = [start], [states], set(zip(states, start))
    owners |= dict.fromkeys(states, 0)
    known, found = states[:-1], []
    for state in known:
        while steps := [step for step in graph[state] if (state, step) not in used]:
            pattern, states = min((_ear(graph, owners, state, step) for step in steps), key=_shortlex)
            host = max(owners[state], owners[states[-1]])
            if state in (path := paths[host]) and states[-1] in path:
                ends = path.index(state), len(path) - 1 - path[::-1].index(states[-1])
                found.append(Instance(Graft(patterns[host], *ends, pattern), hypothesis.access[state]))
            owners |= dict.fromkeys(states[1:-1], len(paths))
            used.update(zip(states, pattern))
            known += states[1:-1]
            patterns.append(pattern)
            paths.append(states)
    return start, found


def _with_joins(hypothesis: Hypothesis) -> Graph:
    live, having = hypothesis.endings, defaultdict(set)
    edges = {
        state: {(step, to) for step, to in enumerate(hypothesis.rows[state]) if to in live}
        | ({(_END, len(hypothesis))} if hypothesis.accepting[state] else set())
        for state in live
    }
    for state, own in edges.items():
        for edge in own:
            having[edge].add(state)
    graph = {}
    for state, own in edges.items():
        others = [other for other in sorted(set().union(*(having[edge] for edge in own))) if edges[other] < own]
        if (other := max(others, key=lambda other: len(edges[other]), default=None)) is not None:
            own = own - edges[other] | {(JOIN, other)}
        graph[state] = dict(sorted(own))
    return graph


def _ear(graph: Graph, known: dict[int, int], state: int, step: int) -> tuple[Pattern, list[int]]:
    """The steps and states of a shortest path that begins so, and ends at a known state."""
    came, waiting = {graph[state][step]: (state, step)}, [graph[state][step]]
    for end in waiting:
        if end in known:
            break
        for on, to in graph[end].items():
            if to not in came:
                came[to] = end, on
                waiting.append(to)
    steps, states = [], [end]
    while states[-1] != waiting[0]:
        end, on = came[end]
        steps.append(on)
        states.append(end)
    return (step, *steps[::-1]), [state, *states[::-1]]


def _shortlex(ear: tuple[Pattern, list[int]]) -> tuple[bool, int, Pattern]:
    """A path through its own first state is no simple one, and comes last."""
    return ear[1][0] in ear[1][1:-1], len(ear[0]), ear[0]
