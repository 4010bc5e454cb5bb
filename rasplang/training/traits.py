"""What a target's answers on short inputs suggest about the net that it needs. These guesses only set defaults."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

from rasplang.atoms import Atom
from rasplang.automata.dfa import DFA
from rasplang.automata.minimal import minimize
from rasplang.inputs import Inputs
from rasplang.protocol import Model

_ASKED = 1_400


class Traits(NamedTuple):
    """`states` is how many an automaton for it would have, and `depth` how long a string must be to reach them all.

    `unordered`: the order of the symbols does not matter. `by_set`: nor does how often each occurs.
    """

    states: int | None = None
    depth: int | None = None
    unordered: bool = False
    by_set: bool = False

    @property
    def two_states(self) -> bool:
        """Or just one."""
        return self.states is not None and self.states <= 2


def traits_of(target: Any, vocab: Sequence[Atom]) -> Traits:
    if not isinstance(target, Model) or not target.whole:
        return Traits()
    inputs, states, depth = Inputs(vocab), None, None
    half = inputs.longest_complete(0, min(8, target.max_len or 8), _ASKED) // 2
    if isinstance(target, DFA):
        smallest: Any = minimize(target)
        reached, depth, table = {smallest.start_index}, 0, smallest.complete_table[:, smallest.columns(vocab)]
        while depth < 60 and (new := set(table[list(reached)].flat) - reached):
            reached, depth = reached | new, depth + 1
        states = len(reached) if depth < 60 else len(smallest.states)
    if half < 2:
        return Traits(states, depth)
    short = [tuple(tokens) for length in range(2 * half + 1) for tokens in inputs.every(length)]
    answer = dict(zip(short, target.answers(short)))
    halves = [tokens for tokens in short if len(tokens) <= half]
    rows = {tuple(answer[start + end] for end in halves): len(start) for start in reversed(halves)}
    if states is None and max(rows.values()) < half:
        states, depth = len(rows), max(rows.values())
    unordered = all(answer[tokens] == answer[tuple(sorted(tokens, key=vocab.index))] for tokens in short)
    by_set = unordered and all(answer[tokens] == answer[tuple(dict.fromkeys(tokens))] for tokens in short)
    return Traits(states, depth, unordered, by_set)
