"""Counter machines: finite control, and counters that can be raised, lowered, reset and tested for zero."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import Any, NamedTuple, Self

import numpy as np

from rasplang import grids, limits
from rasplang.atoms import Atom, Tokens, counted, describe, show
from rasplang.automata.base import check_table
from rasplang.automata.encoding import Array
from rasplang.automata.sketch import Sketch
from rasplang.automata.steppers import Stepper
from rasplang.automata.unbounded import Unbounded
from rasplang.errors import RaspError, did_you_mean, printable

RESET = 2
"""Beside the updates -1, 0 and 1."""

_TEST = re.compile(r"\(?([A-Za-z_]\w*) ?(==|!=) ?0\)?", re.ASCII)
_UPDATE = re.compile(r"([A-Za-z_]\w*) ?(?:(?:= ?\1 ?)?([+-]) ?1|= ?0)", re.ASCII)
_SHOWN_MOVES = 40


class Move(NamedTuple):
    """`when` says which counters must be zero (True) or not, and `do` has the update of those that change."""

    source: int
    symbol: Atom
    target: int
    when: dict[str, bool]
    do: dict[str, int]


class CounterSketch(Sketch):
    """Tests and updates are texts as the language writes them, such as "n != 0" and "n - 1"."""

    def __init__(self, alphabet: Any = None) -> None:
        super().__init__("counter", alphabet)
        self.moves: dict[tuple[int, int], list[Move]] = {}
        self.finals: list[tuple[int, dict[str, bool]]] = []

    def move(self, source: Any, symbol: Any, target: Any, when: Any = (), do: Any = ()) -> None:
        self.arc(source, symbol, target)
        number, ends = self.symbols.add(symbol), (self.state(source), self.state(target))
        new = Move(ends[0], self.symbol(number), ends[1], _tests(when), _updates(do))
        for old in (rivals := self.moves.setdefault((new.source, number), [])):
            if old != new and all(old.when.get(name, zero) == zero for name, zero in new.when.items()):
                hint = "a counter machine is deterministic: tell them apart, as with `when n == 0` and `when n != 0`"
                raise RaspError(f"`{source}` has two transitions on {show(symbol)} that can both apply", hint=hint)
        rivals += [new] * (new not in rivals)

    def accept_when(self, state: Any, when: Any = ()) -> None:
        self.accept_known(state)
        self.finals.append((self.state(state), _tests(when)))


class CounterMachine(Unbounded):
    """CounterMachine([("s", "a", "s", [], "n + 1"), ("s", "b", "s", "n != 0", "n - 1")], "s", [("s", "n == 0")]).

    A transition is (state, symbol, target, tests, updates), and an entry of `accept` a state or (state, tests).
    Counters start at 0 and may go below it. A missing transition rejects.
    """

    kind, noun, picture = "counter", "a counter machine", "machines.counter_machine"
    counters: tuple[str, ...]
    moves: tuple[Move, ...]
    finals: tuple[tuple[int, dict[str, bool]], ...]
    start_index: int
    targets: Array
    """[state, symbol, zeros], where bit j of `zeros` says that counter j is 0. The last state is the dead one."""
    updates: Array
    """[state, symbol, zeros, counter]"""
    accepting: Array
    """[state, zeros]"""

    def __init__(
        self, transitions: Any, start: Any, accept: Any, alphabet: Any = None, name: str | None = None
    ) -> None:
        sketch = CounterSketch(alphabet)
        sketch.start(start)
        for transition in transitions if isinstance(transitions, list | tuple) else [None]:
            if not isinstance(transition, list | tuple) or not 3 <= len(transition) <= 5:
                hint = 'for example [("s", "b", "t", "n != 0", "n - 1")]'
                raise RaspError("transitions must be a list of (state, symbol, target, tests, updates)", hint=hint)
            sketch.move(*transition)
        for entry in accept if isinstance(accept, list | tuple) else [accept]:
            sketch.accept_when(*(entry if isinstance(entry, list | tuple) and 0 < len(entry) < 3 else [entry]))
        self._from_sketch(sketch).name = name

    @classmethod
    def from_sketch(cls, sketch: CounterSketch) -> Self:
        return cls.__new__(cls)._from_sketch(sketch)

    def _from_sketch(self, sketch: CounterSketch) -> Self:
        moves = tuple(move for rivals in sketch.moves.values() for move in rivals)
        counters = tuple(dict.fromkeys(name for move in moves for name in move.do))
        if len(counters) > limits.COUNTERS:
            raise RaspError(f"this machine has {len(counters):,} counters, and the limit is {limits.COUNTERS}")
        dead, symbols, zeros = len(sketch.states), sketch.finished().symbols, np.arange(2 ** len(counters))
        check_table(dead, len(symbols) * len(zeros))

        def holds(when: dict[str, bool]) -> Array:
            for name in when.keys() - set(counters):
                hint = did_you_mean(name, counters) or f"a transition makes a counter by changing it: `do {name} + 1`"
                raise RaspError(f"`{name}` is tested, but no transition changes it", hint=hint)
            bits = {1 << counters.index(name): zero for name, zero in when.items()}
            return (zeros & sum(bits)) == sum(bit for bit, zero in bits.items() if zero)

        targets = np.full((dead + 1, len(symbols) + 1, len(zeros)), dead)
        updates = np.full((*targets.shape, len(counters)), RESET, np.int8)
        accepting = np.zeros((dead + 1, len(zeros)), bool)
        for move in moves:
            cells = move.source, symbols.find(move.symbol), holds(move.when)
            targets[cells], updates[cells] = move.target, [move.do.get(name, 0) for name in counters]
        for state, when in sketch.finals:
            accepting[state] |= holds(when)
        parts = {
            "counters": counters,
            "moves": moves,
            "finals": tuple(sketch.finals),
            "start_index": min(sketch.starts),
        }
        return self._fix(
            sketch.states.atoms, symbols.atoms, targets=targets, updates=updates, accepting=accepting, **parts
        )

    def _machine(self) -> Stepper:
        """A configuration is the state's number, and then the counters."""
        bits = 1 << np.arange(len(self.counters))

        def step(now: Array, symbols: Array) -> Array:
            cells, later = (now[:, 0], symbols, (now[:, 1:] == 0) @ bits), np.empty_like(now)
            updates = self.updates[cells]
            later[:, 0], later[:, 1:] = self.targets[cells], (now[:, 1:] + updates) * (updates != RESET)
            return later

        start = np.array([[self.start_index, *0 * bits]], np.int64)
        return Stepper(start, step, lambda now: self.accepting[now[:, 0], (now[:, 1:] == 0) @ bits].astype(np.int64))

    def trajectories(self, inputs: Sequence[Tokens]) -> list[Any]:
        """The counters, and then the state, one-hot."""
        states = np.arange(len(self.states))
        return [np.hstack([path[:, 1:], path[:, :1] == states]).astype(float) for path in self._paths(inputs)]

    def to_dict(self) -> dict[str, Any]:
        names = self.states
        return {
            "kind": self.kind,
            "name": self.name,
            "states": list(names),
            "alphabet": list(self.alphabet),
            "counters": list(self.counters),
            "start": names[self.start_index],
            "accept": [[names[state], when_texts(when)] for state, when in self.finals],
            "transitions": [
                [names[x.source], x.symbol, names[x.target], when_texts(x.when), do_texts(x.do)] for x in self.moves
            ],
        }

    def __str__(self) -> str:
        parts = self.to_dict()
        rows = [[*row[:3], ", ".join(row[3]), ", ".join(row[4])] for row in parts["transitions"]]
        ends = [f"{state}{' when ' * bool(when)}{', '.join(when)}" for state, when in parts["accept"]]
        lines = [self._title(), printable(f"starts in {parts['start']}; accepts in {' or '.join(ends) or 'no state'}")]
        table = grids.table([["from", "on", "to", "when", "do"], *rows[:_SHOWN_MOVES]])
        return "\n".join([*lines, table] if len(rows) <= _SHOWN_MOVES else lines[:1])

    def _title(self) -> str:
        sizes = f"{counted(len(self.states), 'state')} and {counted(len(self.counters), 'counter')}"
        return printable(f"counter machine{f' {self.name}' * bool(self.name)}: {sizes} over {show(self.alphabet)}")


def when_texts(when: dict[str, bool]) -> list[str]:
    return [f"{name} {'==' if zero else '!='} 0" for name, zero in when.items()]


def do_texts(do: dict[str, int]) -> list[str]:
    return [name + {1: " + 1", -1: " - 1", RESET: " = 0"}[update] for name, update in do.items()]


def _tests(texts: Any) -> dict[str, bool]:
    hint = "a counter machine sees only which counters are zero: write n == 0 or n != 0"
    return {name: sign == "==" for name, sign in _matches(texts, _TEST, "a test", hint).items()}


def _updates(texts: Any) -> dict[str, int]:
    found = _matches(texts, _UPDATE, "an update", "write n + 1, n - 1 or n = 0")
    return {name: {"+": 1, "-": -1, None: RESET}[sign] for name, sign in found.items()}


def _matches(texts: Any, form: re.Pattern[str], what: str, hint: str) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for text in texts if isinstance(texts, list | tuple) else [texts] * (texts is not None):
        if not isinstance(text, str):
            raise RaspError(f"{what} must be a string, but got {describe(text)}", hint=hint)
        for part in filter(None, re.split(r" ?, ?| and ", " ".join(text.split()))):
            if not (match := form.fullmatch(part)):
                raise RaspError(f"`{part[:60]}` is not {what} of a counter", hint=hint)
            if match[1] in found:
                raise RaspError(f"there is {what} of `{match[1]}` twice here", hint="keep one")
            found[match[1]] = match[2]
    return found
