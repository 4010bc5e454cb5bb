"""A language's syntactic monoid, and what its structure says about the networks that can recognise it."""

from __future__ import annotations

from dataclasses import dataclass, field
from itertools import combinations
from typing import Any

import numpy as np

from rasplang import limits
from rasplang.atoms import Atom, Tokens, counted, show_input
from rasplang.automata.base import as_automaton
from rasplang.automata.convert import determinize
from rasplang.automata.encoding import Array, spelled
from rasplang.automata.minimal import minimize
from rasplang.automata.walks import BlowUp, Walk, explore, path_to
from rasplang.errors import printable


@dataclass(frozen=True, eq=False)
class Monoid:
    """`maps[e, s]` is where element e takes state s; element 0 is the identity, and `table[e, a]` is e and then a."""

    noun = "a monoid"
    alphabet: tuple[Atom, ...]
    maps: Array = field(repr=False)
    table: Array = field(repr=False)
    star_free: bool
    group: bool
    commutative: bool
    solvable: bool
    period: int
    """How many repeats of `cycle` bring a state back to itself; 1 for a star-free language."""
    cycle: Tokens | None

    @property
    def size(self) -> int:
        return len(self.maps)

    def __len__(self) -> int:
        return self.size

    def to_dict(self) -> dict[str, Any]:
        facts = ("size", "star_free", "group", "commutative", "solvable", "cycle", "period")
        return {fact: getattr(self, fact) for fact in facts} | {"states": self.maps.shape[1]}

    def __str__(self) -> str:
        lines = [f"monoid of {counted(self.size, 'element')} on {counted(self.maps.shape[1], 'state')}"]
        counts = "" if self.cycle is None else f" (it counts {show_input(self.cycle)} modulo {self.period})"
        lines.append(f"  star-free:   {'yes' if self.star_free else 'no'}{counts}")
        for fact in ("group", "commutative", "solvable"):
            lines.append(f"  {fact + ':':13}{'yes' if getattr(self, fact) else 'no'}")
        if self.star_free:
            lines.append("A masked transformer of fixed depth with hard attention can recognise it at every length.")
        elif self.solvable:
            lines.append("Masked hard attention alone cannot recognise it at every length. A fixed depth can, by")
            lines.append("counting, but trained transformers tend to fail on longer strings than they saw.")
        else:
            lines.append("No transformer of fixed depth recognises it at every length, unless TC0 = NC1.")
            lines.append("A depth of log(length) does, and so does a recurrent net.")
        return printable("\n".join(lines))


def monoid(automaton: Any) -> Monoid:
    """The transition monoid of the minimal DFA: the distinct ways in which strings move its states.

    It has `size`, `star_free`, `group`, `commutative` and `solvable`, which predict what a transformer can do with the
    language, and a shortest `cycle` that is counted modulo `period`. In the language: monoid(a)["star_free"].
    """
    dfa = minimize(determinize(as_automaton(automaton, "monoid's argument")))
    _, moves = explore(dfa.walk(dfa.alphabet))
    size = len(moves)
    generators = np.ascontiguousarray(moves.T, np.min_scalar_type(size))
    maps, table = _generate(generators)
    settled = maps  # a power that is past every path's way into its cycle
    for _ in range(size.bit_length()):
        settled = np.take_along_axis(settled, settled, axis=1)
    cycling = (np.take_along_axis(maps, settled, axis=1) != settled).any(axis=1).nonzero()[0]
    distinct = np.unique(generators, axis=0)
    return Monoid(
        dfa.alphabet,
        maps,
        table,
        star_free=not len(cycling),
        group=all(len(set(generator.tolist())) == size for generator in distinct),
        commutative=all((a[b] == b[a]).all() for a, b in combinations(distinct, 2)),
        solvable=_is_solvable(maps[cycling], settled[cycling]),
        period=_period(maps[cycling[0]], settled[cycling[0]]) if len(cycling) else 1,
        cycle=spelled(path_to(int(cycling[0]), table), dfa.alphabet) if len(cycling) else None,
    )


def _generate(generators: Array) -> tuple[Array, Array]:
    size = generators.shape[1]
    kind: Any = generators.dtype
    tables = [generator.tobytes().ljust(256) for generator in generators]

    def successors(element: bytes) -> list[bytes]:
        if size < 256:  # a state is one byte
            return [element.translate(table) for table in tables]
        return [row.tobytes() for row in generators[:, np.frombuffer(element, kind)]]

    limit = min(limits.MONOID_ELEMENTS, limits.AUTOMATON_TRANSITIONS // size)
    try:
        elements, table = explore(Walk(np.arange(size, dtype=kind).tobytes(), successors, bool), limit=limit)
    except BlowUp:
        hint = "n states can be moved in up to n^n ways, so this is for small or very regular automata"
        raise BlowUp(
            f"this monoid is too large: the limit for {size:,} states is {limit:,} elements", hint=hint
        ) from None
    return np.frombuffer(b"".join(elements), kind).reshape(len(elements), size), table


def _period(element: Array, settled: Array) -> int:
    start = state = next(state for state in settled if element[state] != state)
    period = 1
    while (state := element[state]) != start:
        period += 1
    return period


def _is_solvable(maps: Array, settled: Array) -> bool:
    """Each element permutes the states on its cycles. Those that share such a set form a group, with the identity."""
    on_cycles = np.zeros(maps.shape, bool)
    np.put_along_axis(on_cycles, settled, True, axis=1)
    groups: dict[bytes, list[int]] = {}
    for element in (on_cycles.sum(axis=1) >= 5).nonzero()[0].tolist():
        groups.setdefault(on_cycles[element].tobytes(), []).append(element)
    for elements in groups.values():
        states = on_cycles[elements[0]].nonzero()[0]
        permutations = np.unique(states.searchsorted(maps[elements][:, states]), axis=0)
        if len(permutations) + 1 >= 60 and (len(permutations) + 1) % 4 == 0 and not _group_is_solvable(permutations):
            return False
    return True


def _group_is_solvable(permutations: Array) -> bool:
    """A group that is not solvable has at least 60 elements, a multiple of 4. Only those come here."""
    from sympy.combinatorics import Permutation, PermutationGroup

    generators: list[Any] = []
    for row in np.random.default_rng(0).permutation(len(permutations)):
        generators.append(Permutation(permutations[row].tolist()))
        if (group := PermutationGroup(generators)).order() > len(permutations):
            break
    return bool(group.is_solvable)
