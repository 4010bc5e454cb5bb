"""New languages from old ones, and where two differ."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import reduce
from typing import Any

import numpy as np

from rasplang.atoms import Atom, as_positive, describe
from rasplang.automata.base import Automaton, as_automaton
from rasplang.automata.convert import joint_alphabet, to_wfsa
from rasplang.automata.linear import Linear, Span, spanning_strings
from rasplang.automata.minimal import minimal_of
from rasplang.automata.names import Names
from rasplang.automata.nfa import NFA
from rasplang.automata.sketch import Sketch
from rasplang.automata.walks import Walk, explore, path_to
from rasplang.automata.wfsa import WFSA, check_weights
from rasplang.errors import RaspError


def union(a: Any, b: Any, *more: Any) -> Automaton:
    """What any of the automata accepts: a minimal DFA from DFAs, and else an NFA. The scores of WFSAs are added."""
    automata, alphabet = _operands("union", a, b, *more)
    if _any_weighted(automata):
        return WFSA(*reduce(_sum, [_linear(automaton, alphabet) for automaton in automata]), alphabet)
    if all(automaton.kind == "dfa" for automaton in automata):
        return _product(automata, alphabet, lambda left, right: left or right)
    sketch = Sketch("nfa", alphabet)
    for automaton in automata:
        starts, accepts = _copy_into(sketch, automaton)
        sketch.starts |= dict.fromkeys(starts, 1.0)
        sketch.accepts |= dict.fromkeys(accepts, 1.0)
    return NFA.from_sketch(sketch)


def intersection(a: Any, b: Any, *more: Any) -> Automaton:
    """The minimal DFA of what all of the automata accept. The scores of WFSAs are multiplied."""
    automata, alphabet = _operands("intersection", a, b, *more)
    if _any_weighted(automata):
        return WFSA(*reduce(_times, [_linear(automaton, alphabet) for automaton in automata]), alphabet)
    return _product(automata, alphabet, lambda left, right: left and right)


def difference(a: Any, b: Any) -> Automaton:
    """The minimal DFA of what `a` accepts and `b` does not. The scores of WFSAs are subtracted."""
    automata, alphabet = _operands("difference", a, b)
    if _any_weighted(automata):
        left, right = (_linear(automaton, alphabet) for automaton in automata)
        return WFSA(*_sum(left, right._replace(final=-right.final)), alphabet)
    return _product(automata, alphabet, lambda left, right: left and not right)


def complement(automaton: Any, alphabet: Any = None) -> Automaton:
    """The minimal DFA of the strings that it rejects, over its own symbols and `alphabet`. A WFSA's f becomes 1 - f."""
    automaton = as_automaton(automaton, "complement's argument")
    symbols = Names("a symbol", [*automaton.alphabet, *Sketch(None, alphabet).symbols.atoms]).atoms
    return difference(minimal_of(Walk(0, lambda state: [0] * len(symbols), lambda state: True), symbols), automaton)


def reverse(automaton: Any) -> Automaton:
    """The NFA, or the WFSA, that reads each string backwards."""
    if not isinstance(automaton, Automaton):
        hint = "to reverse an s-op x: aggregate(select(indices, length - 1 - indices, ==), x)"
        raise RaspError(f"the built-in `reverse` takes an automaton, but got {describe(automaton)}", hint=hint)
    if isinstance(automaton, WFSA):
        return WFSA(*automaton.linear.backwards(), automaton.alphabet, automaton.states)
    sketch = automaton.sketch()
    sketch.arcs = {(target, symbol, source): 1.0 for source, symbol, target in sketch.arcs}
    sketch.starts, sketch.accepts = (sketch.accepts, sketch.starts) if sketch.accepts else (sketch.starts, {})
    return NFA.from_sketch(sketch)


def concatenate(a: Any, b: Any, *more: Any) -> NFA:
    """The NFA of a string of each language in turn."""
    automata, alphabet = _operands("concatenate", a, b, *more)
    sketch = Sketch("nfa", alphabet)
    sketch.start(joint := 0)
    for automaton in automata:
        joint = _between(sketch, joint, automaton, None)
    sketch.accept(joint)
    return NFA.from_sketch(sketch)


def star(automaton: Any) -> NFA:
    """The NFA of any number of the language's strings in a row."""
    sketch = Sketch("nfa", as_automaton(automaton, "star's argument").alphabet)
    sketch.start(0)
    sketch.accept(_between(sketch, 0, automaton, 0))
    return NFA.from_sketch(sketch)


def counterexample(a: Any, b: Any, tolerance: float = 1e-6) -> list[Atom] | None:
    """A shortest list of symbols on which two automata differ, or None if there is none of any length.

    Scores count as equal within `tolerance`, relative to the size of the state vectors.
    """
    automata, alphabet = _operands("counterexample", a, b)
    tolerance = as_positive(tolerance, "tolerance")
    if _any_weighted(automata):
        path = first_difference(_linear(a, alphabet), _linear(b, alphabet), tolerance)
    else:
        walk = _paired(a.walk(alphabet), b.walk(alphabet), lambda left, right: left != right)
        pairs, table = explore(walk, until=walk.accepts)
        path = path_to(len(pairs) - 1, table) if walk.accepts(pairs[-1]) else None
    return None if path is None else [alphabet[symbol] for symbol in path]


def equivalent(a: Any, b: Any, tolerance: float = 1e-6) -> bool:
    """Whether two automata give the same answer on every string. `counterexample` says where they do not."""
    _operands("equivalent", a, b)
    return counterexample(a, b, tolerance) is None


def first_difference(left: Linear, right: Linear, tolerance: float) -> list[int] | None:
    """Tzeng's algorithm: the two agree everywhere if they do on strings whose state vectors span all others."""
    left, right = left.balanced(), right.balanced()
    both, cut = _sum(left, right._replace(final=-right.final)), len(left.initial)
    sizes = np.linalg.norm(left.final), np.linalg.norm(right.final)
    for string, vector, _ in spanning_strings(both, Span(len(both.initial), tolerance / 100)):
        size = sizes[0] * np.linalg.norm(vector[:cut]) + sizes[1] * np.linalg.norm(vector[cut:])
        if abs(vector @ both.final) > tolerance * size:
            return string
    return None


def _operands(function: str, *values: Any) -> tuple[list[Any], list[Atom]]:
    automata = [as_automaton(value, f"each argument of {function}") for value in values]
    return automata, joint_alphabet(automata)


def _any_weighted(automata: Sequence[Automaton]) -> bool:
    return any(automaton.kind == "wfsa" for automaton in automata)


def _paired(left: Walk, right: Walk, rule: Callable[[bool, bool], bool]) -> Walk:
    return Walk(
        (left.start, right.start),
        lambda pair: list(zip(left.successors(pair[0]), right.successors(pair[1]))),
        lambda pair: rule(left.accepts(pair[0]), right.accepts(pair[1])),
        lambda pair: left.size(pair[0]) + right.size(pair[1]),
    )


def _product(automata: list[Any], alphabet: list[Atom], rule: Callable[[bool, bool], bool]) -> Automaton:
    return reduce(lambda a, b: minimal_of(_paired(a.walk(alphabet), b.walk(alphabet), rule), alphabet), automata)


def _copy_into(sketch: Sketch, automaton: Automaton) -> tuple[list[int], list[int]]:
    """Add its states under new numbers, with its transitions. Gives the numbers of its starts and accepting states."""
    if automaton.kind == "wfsa":
        raise RaspError("this is for DFAs and NFAs, but got a WFSA", hint="determinize(wfsa) may give its language")
    part, offset = automaton.sketch(), len(sketch.states)
    for state in range(len(part.states)):
        sketch.state(offset + state)
    for source, symbol, target in part.arcs:
        sketch.arc(offset + source, part.symbol(symbol), offset + target)
    return [offset + state for state in part.starts], [offset + state for state in part.accepts]


def _between(sketch: Sketch, before: int, automaton: Automaton, after: int | None) -> int:
    """Put a copy between two states. Gives the second, which is new if `after` is None."""
    starts, accepts = _copy_into(sketch, automaton)
    after = sketch.state(len(sketch.states)) if after is None else after
    for source, target in [(before, state) for state in starts] + [(state, after) for state in accepts]:
        sketch.arc(source, "", target)
    return after


def _linear(automaton: Automaton, alphabet: list[Atom]) -> Linear:
    wfsa = to_wfsa(automaton)
    return Linear(wfsa.initial, wfsa.padded[wfsa.columns(alphabet)], wfsa.final)


def _sum(left: Linear, right: Linear) -> Linear:
    cut, size = len(left.initial), len(left.initial) + len(right.initial)
    check_weights(size, len(left.matrices))
    matrices = np.zeros((len(left.matrices), size, size))
    matrices[:, :cut, :cut], matrices[:, cut:, cut:] = left.matrices, right.matrices
    return Linear(np.append(left.initial, right.initial), matrices, np.append(left.final, right.final))


def _times(left: Linear, right: Linear) -> Linear:
    size = len(left.initial) * len(right.initial)
    check_weights(size, len(left.matrices))
    matrices = np.einsum("sab,scd->sacbd", left.matrices, right.matrices).reshape(len(left.matrices), size, size)
    return Linear(np.kron(left.initial, right.initial), matrices, np.kron(left.final, right.final))
