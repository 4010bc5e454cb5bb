"""An automaton as lists of its parts. Blocks, files and constructors fill one in, and writers read one."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping
from typing import Any

from rasplang import limits
from rasplang.atoms import Atom, as_tokens, describe, plain, show
from rasplang.automata.names import Names, natural
from rasplang.errors import RaspError, did_you_mean

EMPTY = -1
"""The symbol number of an empty move."""
_NOUNS = {"dfa": "a dfa", "nfa": "an nfa", "wfsa": "a wfsa", "counter": "a counter machine"}


class Sketch:
    """`kind` is dfa, nfa, wfsa or counter, and each addition is checked against it; None allows anything."""

    def __init__(self, kind: str | None, alphabet: Any = None) -> None:
        self.kind = kind
        self.states = Names("a state")
        self.symbols = Names("a symbol")
        self.starts: dict[int, float] = {}
        self.accepts: dict[int, float] = {}
        self.arcs: dict[tuple[int, int, int], float] = {}
        """From (source, symbol, target) to the weight."""
        self._targets: dict[tuple[int, int], int] = {}
        self.open = True
        """Whether a transition may bring a new symbol."""
        self._declared = False
        if alphabet is not None:
            self.declare(as_alphabet(alphabet))

    def declare(self, symbols: Any) -> None:
        """From now on, transitions must keep to the declared symbols."""
        for symbol in symbols:
            if symbol == "":
                raise RaspError('"" cannot be in the alphabet', hint="it stands for an empty move")
            self.symbols.add(symbol)
        self.open, self._declared = False, True

    def state(self, name: Any) -> int:
        number = self.states.add(name)
        if number >= limits.AUTOMATON_STATES:
            raise RaspError(f"this automaton is too large: the limit is {limits.AUTOMATON_STATES:,} states")
        return number

    def start(self, name: Any, weight: Any = None) -> None:
        state = self.state(name)
        if self.kind in ("dfa", "counter") and self.starts.keys() - {state}:
            raise RaspError(f"{_NOUNS[self.kind]} has only one start state", hint="an nfa may have several")
        self._weigh(self.starts, state, weight)

    def accept(self, name: Any, weight: Any = None) -> None:
        self._weigh(self.accepts, self.state(name), weight)

    def accept_known(self, name: Any, weight: Any = None) -> None:
        """The same for a state that must have been mentioned: any other is most likely a slip."""
        known = len(self.states)
        if self.state(name) == known:
            hint = did_you_mean(str(name), map(str, self.states.atoms[:-1])) or "give it a transition, or remove it"
            raise RaspError(f"the accepting state `{name}` is not the start, and no transition mentions it", hint=hint)
        self.accept(name, weight)

    def arc(self, source: Any, symbol: Any, target: Any, weight: Any = None) -> None:
        """A transition; on "" an empty move. In a WFSA, the weights of repeated transitions add up."""
        start, end, number = self.state(source), self.state(target), self._symbol(symbol)
        if self.kind == "dfa" and self._targets.setdefault((start, number), end) != end:
            earlier = self.states.atoms[self._targets[start, number]]
            raise RaspError(
                f"`{source}` has two targets on {show(symbol)}: `{earlier}` and `{target}`",
                hint="a dfa has one target for each state and symbol; an nfa may have several",
            )
        self._weigh(self.arcs, (start, number, end), weight)

    def check(self) -> None:
        if not self.starts:
            raise RaspError("this automaton has no start state", hint="in a block, write `start s;`")

    def finished(self) -> Sketch:
        """Checked, and with its symbols in order unless they were declared."""
        self.check()
        if not self._declared:
            symbols = Names("a symbol", sorted(self.symbols.atoms, key=natural))
            if symbols.atoms != self.symbols.atoms:
                new = [*map(symbols.find, self.symbols.atoms), EMPTY]
                self.arcs = {(source, new[symbol], to): weight for (source, symbol, to), weight in self.arcs.items()}
            self.symbols = symbols
        return self

    @property
    def deterministic(self) -> bool:
        moves = {(source, symbol) for source, symbol, _ in self.arcs if symbol != EMPTY}
        return len(self.starts) == 1 and len(moves) == len(self.arcs)

    def symbol(self, number: int) -> Atom:
        return "" if number == EMPTY else self.symbols.atoms[number]

    def grouped(self) -> dict[tuple[int, int], list[tuple[Atom, float]]]:
        """For each source and target, the symbols between them with their weights."""
        groups: dict[tuple[int, int], list[tuple[Atom, float]]] = {}
        for (source, symbol, target), weight in self.arcs.items():
            groups.setdefault((source, target), []).append((self.symbol(symbol), weight))
        return groups

    def _symbol(self, symbol: Any) -> int:
        if isinstance(symbol, str) and not symbol:
            if self.kind in ("dfa", "wfsa", "counter"):
                hint = 'name its symbols, as in `s -> t on "a";`. Only an nfa has empty moves'
                raise RaspError(f"a transition of {_NOUNS[self.kind]} needs a symbol", hint=hint)
            return EMPTY
        known = len(self.symbols)
        number = self.symbols.add(symbol)
        if number == known and not self.open:
            hint = f"the alphabet is {show(self.symbols.atoms[:-1])}"
            raise RaspError(f"{show(symbol)} is not in the alphabet", hint=hint)
        return number

    def _weigh(self, weights: dict[Any, float], key: Any, weight: Any) -> None:
        if weight is not None and self.kind in ("dfa", "nfa", "counter"):
            raise RaspError(f"{_NOUNS[self.kind]} has no weights", hint="a wfsa has")
        if weight is None and self.kind != "wfsa":
            weights[key] = 1.0
        else:
            weights[key] = weights.get(key, 0.0) + (1.0 if weight is None else as_weight(weight))


def as_weight(value: Any) -> float:
    number = plain(value)
    if type(number) not in (bool, int, float) or not abs(number) < 1e308 or math.isnan(number):
        raise RaspError(f"a weight must be a finite number, but got {describe(value)}")
    return float(number)


def as_alphabet(value: Any) -> list[Atom]:
    if isinstance(value, set | frozenset):
        value = sorted(value, key=str)
    if not isinstance(plain(value), str | list | tuple | range):
        hint = 'write "abc" or ["the", "cat"]'
        raise RaspError(f"an alphabet must be a string or a list of symbols, but got {describe(value)}", hint=hint)
    return list(as_tokens(value))


def from_transitions(kind: str, transitions: Any, start: Any, accept: Any, alphabet: Any) -> Sketch:
    """What the constructors of DFA and NFA take."""
    sketch = Sketch(kind, alphabet)
    for state in _several(start):
        sketch.start(state)
    for state in transitions if isinstance(transitions, Mapping) else ():
        sketch.state(state)
    for source, symbol, targets in _triples(transitions):
        for target in _several(targets):
            sketch.arc(source, symbol, target)
    for state in _several(accept):
        sketch.accept_known(state)
    return sketch.finished()


def _several(value: Any) -> Any:
    if isinstance(value, set | frozenset):
        return sorted(value, key=str)
    return value if isinstance(value, list | tuple | range) else [value]


def _triples(transitions: Any) -> Iterator[Any]:
    if isinstance(transitions, Mapping) and all(isinstance(row, Mapping) for row in transitions.values()):
        return ((source, *move) for source, row in transitions.items() for move in row.items())
    if isinstance(transitions, list | tuple) and all(
        type(arc) in (list, tuple) and len(arc) == 3 for arc in transitions
    ):
        return iter(transitions)
    raise RaspError(
        "transitions must be {state: {symbol: target}} or a list of (state, symbol, target)",
        hint='for example {"even": {"1": "odd"}, "odd": {"1": "even"}}',
    )
