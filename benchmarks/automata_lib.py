"""Automata against automata-lib, in one run: python benchmarks/automata_lib.py"""

from __future__ import annotations

from collections.abc import Callable
from string import ascii_lowercase
from typing import Any

import numpy as np
from automata.fa.dfa import DFA
from automata.fa.nfa import NFA
from timing import fastest

import rasplang as rl
from rasplang.grids import table

RNG = np.random.default_rng(0)


def both(targets: Any, accepting: Any) -> tuple[Any, DFA]:
    moves = {state: dict(zip(ascii_lowercase, row)) for state, row in enumerate(targets.tolist())}
    final = set(np.flatnonzero(accepting).tolist())
    theirs = DFA(states=set(moves), input_symbols=set(moves[0]), transitions=moves, initial_state=0, final_states=final)
    return rl.DFA(moves, 0, final), theirs


def random_pair(states: int, symbols: int) -> tuple[Any, DFA]:
    return both(RNG.integers(states, size=(states, symbols)), RNG.permutation(states) % 2)


def row(name: str, ours: Callable[[], Any], theirs: Callable[[], Any]) -> list[str]:
    (mine, result), (other, expected) = fastest(ours, 3), fastest(theirs, 3)
    if result != expected:
        raise SystemExit(f"{name}: the results differ")
    return [name, f"{mine * 1e3:.1f}", f"{other * 1e3:.1f}", f"{other / mine:.1f}x"]


def acceptance(states: int, symbols: int, shortest: int, longest: int) -> list[str]:
    ours, theirs = random_pair(states, symbols)
    strings = ["".join(RNG.choice(ours.alphabet, length)) for length in RNG.integers(shortest, longest + 1, 10_000)]
    name = f"accept 10,000 strings of {shortest}-{longest}; {states:,} states, {symbols} symbols"
    return row(name, lambda: ours.batch(strings), lambda: [theirs.accepts_input(string) for string in strings])


def minimising(name: str, pair: tuple[Any, DFA]) -> list[str]:
    ours, theirs = pair
    name = f"minimise 10,000 states: {name}"
    return row(name, lambda: len(rl.minimize(ours).states), lambda: len(theirs.minify().states))


def main() -> None:
    states = np.arange(10_000)
    small = RNG.integers(100, size=(100, 2))
    pattern = "(a|b)*a" + "(a|b)" * 11
    rows = [
        ["task", "ours, ms", "automata-lib, ms", "ratio"],
        acceptance(2, 2, 0, 20),
        acceptance(10, 2, 0, 100),
        acceptance(1_000, 26, 50, 50),
        acceptance(10_000, 4, 0, 500),
        minimising("random, 2 symbols", random_pair(10_000, 2)),
        minimising("random, 26 symbols", random_pair(10_000, 26)),
        minimising("100 classes", both(small[states % 100] + 100 * RNG.integers(100, size=(10_000, 2)), states % 2)),
        minimising("one cycle", both(np.stack([(states + 1) % 10_000, states], axis=1), states == 0)),
        row(
            "regex to its minimal DFA of 4,096 states",
            lambda: len(rl.regex(pattern).states),
            lambda: len(DFA.from_nfa(NFA.from_regex(pattern)).states),
        ),
    ]
    print(table(rows))


if __name__ == "__main__":
    main()
