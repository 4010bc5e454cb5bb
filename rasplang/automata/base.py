"""What all automata share: symbols, running on inputs, and standing in a program."""

from __future__ import annotations

from collections.abc import Sequence
from copy import copy
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np

from rasplang import limits
from rasplang.atoms import Atom, Tokens, as_inputs, as_tokens, counted, describe, show
from rasplang.automata.encoding import Array, Strings, encode, encode_array, encode_texts
from rasplang.automata.names import Names, fresh
from rasplang.automata.sketch import Sketch
from rasplang.automata.walks import Walk
from rasplang.errors import RaspError, Span, printable
from rasplang.graph import scalar
from rasplang.graph.nodes import Map, Node, Scan
from rasplang.protocol import Model
from rasplang.sops.handles import SOp, python_caller
from rasplang.sops.primitives import tokens


class Reader(Model):
    """A machine that reads from left to right. Only its name and place change. An unknown symbol rejects."""

    whole = True
    kind: ClassVar[str]
    noun: ClassVar[str] = "an automaton"
    states: tuple[Atom, ...]
    alphabet: tuple[Atom, ...]
    notes: tuple[str, ...] = ()
    """What a learner has to say about it."""
    span: Span | None = None
    """Where a program defined it."""
    _facts: tuple[str, ...] = ()

    def _fix(self, states: Sequence[Atom], alphabet: Sequence[Atom], **fields: Any) -> Self:
        for field in fields.values():
            if isinstance(field, np.ndarray):
                field.flags.writeable = False
        self.__dict__.update(fields, states=tuple(states), alphabet=tuple(alphabet), vocab=tuple(alphabet))
        return self

    def __setattr__(self, name: str, value: object) -> None:
        if name not in ("name", "span"):
            raise AttributeError("automata are immutable")
        self.__dict__[name] = value

    def noted(self, notes: Sequence[str], **facts: Any) -> Self:
        """A copy with what a learner has to say about it. `facts` become attributes, and entries of `to_dict`."""
        twin = copy(self)
        twin.__dict__.update(facts, notes=tuple(notes), _facts=tuple(facts))
        return twin

    def _learned(self) -> dict[str, Any]:
        notes = {"notes": list(self.notes)} if self.notes else {}
        return notes | {name: getattr(self, name) for name in self._facts}

    @cached_property
    def symbols(self) -> Names:
        return Names("a symbol", self.alphabet)

    def symbol_number(self, symbol: Atom) -> int:
        """The symbol's place in the alphabet, by value or else by text; `len(alphabet)` if it has none."""
        return self.symbols.find(symbol)

    def columns(self, symbols: Sequence[Atom]) -> list[int]:
        return [self.symbols.find(symbol) for symbol in symbols]

    def scan(self, symbols: Array, lengths: Array) -> Array:
        """One number for each non-empty prefix of inputs that are laid end to end."""
        raise NotImplementedError

    def walk(self, symbols: Sequence[Atom]) -> Walk:
        """Its deterministic steps on `symbols`. A WFSA has none."""
        raise NotImplementedError

    def finite_form(self, symbols: Sequence[Atom], max_len: int) -> tuple[Array, list[Any]]:
        """A table [state, symbol] over what state 0 reaches in `max_len` steps, and what `scan` gives in each state."""
        raise NotImplementedError

    def _prefix_answers(self, strings: Strings) -> Array:
        """The answer at each position."""
        return self.scan(*strings)

    def answers_to(self, strings: Strings) -> Array:
        raise NotImplementedError

    def _answer_node(self, scan: Scan) -> Node:
        return scan

    def __call__(self, tokens: Any) -> Any:
        return self.run(tokens)

    def run(self, tokens: Any) -> Any:
        """The answer for a string or a list of symbols. Given an s-op: the s-op of the answer on each prefix."""
        if isinstance(tokens, SOp):
            return _sop(self._answer_node(Scan(self, tokens.node)), tokens)
        return self.answers([as_tokens(tokens)])[0]

    def batch(self, inputs: Any) -> Any:
        """A list of answers for a list of inputs of any lengths; an array for the rows of an array."""
        if getattr(inputs, "ndim", 0) != 2:
            return self.answers_to(
                encode_texts(inputs, self.symbols) or encode(as_inputs(inputs), self.symbols)
            ).tolist()
        array = inputs.numpy(force=True) if hasattr(inputs, "numpy") else np.asarray(inputs)
        if array.dtype.kind in "biufU":
            return self.answers_to(encode_array(array, self.symbols))
        return self.answers_to(encode(as_inputs(array), self.symbols))

    def answers(self, inputs: Sequence[Tokens]) -> list[Any]:
        return self.answers_to(encode(inputs, self.symbols)).tolist()

    def prefix_answers(self, inputs: Sequence[Tokens]) -> list[list[Any]]:
        strings = encode(inputs, self.symbols)
        return [row.tolist() for row in strings.with_starts(self.run(""), self._prefix_answers(strings))]

    def to_dict(self) -> dict[str, Any]:
        raise NotImplementedError

    def __repr__(self) -> str:
        return f"<{self._title()}>"

    def _title(self) -> str:
        raise NotImplementedError


class Automaton(Reader):
    """A reader with finitely many states: a DFA, an NFA or a WFSA, where an unknown symbol scores 0."""

    @classmethod
    def from_sketch(cls, sketch: Sketch) -> Self:
        return cls.__new__(cls)._from_sketch(sketch.finished())

    def _from_sketch(self, sketch: Sketch) -> Self:
        raise NotImplementedError

    def sketch(self) -> Sketch:
        """Its parts, as lists."""
        sketch = Sketch(self.kind, self.alphabet)
        sketch.states = Names("a state", self.states)
        self._describe(sketch)
        return sketch

    def _describe(self, sketch: Sketch) -> None:
        raise NotImplementedError

    def to_dict(self) -> dict[str, Any]:
        """Its parts as plain data. A WFSA's `start`, `accept` and `transitions` end in a weight."""
        sketch, names, weighted = self.sketch(), self.states, self.kind == "wfsa"
        return {
            "kind": self.kind,
            "name": self.name,
            "states": list(names),
            "alphabet": list(self.alphabet),
            "start": [[names[state], weight] if weighted else names[state] for state, weight in sketch.starts.items()],
            "accept": [[names[s], weight] if weighted else names[s] for s, weight in sketch.accepts.items()],
            "transitions": [
                [names[source], sketch.symbol(symbol), names[target], *[weight] * weighted]
                for (source, symbol, target), weight in sketch.arcs.items()
            ],
        } | self._learned()

    def __str__(self) -> str:
        from rasplang.automata.display import is_small, to_table

        return "\n".join([self._title(), *map(printable, self.notes), *([to_table(self)] if is_small(self) else [])])

    def _title(self) -> str:
        name = f" {self.name}" if self.name else ""
        return printable(f"{self.kind.upper()}{name}: {counted(len(self.states), 'state')} over {show(self.alphabet)}")


def as_reader(value: object, role: str) -> Reader:
    return value if isinstance(value, Reader) else as_automaton(value, role)


def as_automaton(value: object, role: str) -> Automaton:
    if not isinstance(value, Automaton):
        hint = None
        if isinstance(value, str):
            hint = "regex(pattern) makes one from a regular expression, and read(path) from a file"
        elif isinstance(value, Reader):
            hint = "it may have infinitely many states; extract(it, max_len=8) is a DFA, and compare takes it as it is"
        elif isinstance(value, Model):
            hint = "extract(target) learns a DFA and spectral(target) a WFSA, and compare(a, b) takes them as they are"
        raise RaspError(f"{role} must be an automaton, but got {describe(value)}", hint=hint)
    return value


def check_size(count: int, limit: int, unit: str) -> None:
    if count > limit:
        raise RaspError(f"this automaton would have {count:,} {unit}; the limit is {limit:,}")


def check_table(states: int, symbols: int) -> None:
    check_size(states, limits.AUTOMATON_STATES, "states")
    check_size(states * symbols, limits.AUTOMATON_TRANSITIONS, "pairs of a state and a symbol")


def states(automaton: Any, symbols: Any = tokens) -> SOp:
    """The s-op of the state that the automaton is in after each position of `symbols`.

    After a missing transition it is "dead", or -1 where the states are numbers. An NFA is in a set of states, such as
    "{a,b}", and so is never dead. A WFSA has a vector and no single state.
    """
    from rasplang.automata.convert import determinize

    if as_automaton(automaton, "states' first argument").kind == "wfsa":
        hint = "automaton(tokens) is the score of each prefix, and determinize(automaton) numbers its state vectors"
        raise RaspError("a WFSA is in a weighted mix of states, not in one", hint=hint)
    if not isinstance(symbols, SOp):
        hint = 'run the result on an input: states(automaton)("0110")'
        raise RaspError(f"states' second argument must be an s-op, but got {describe(symbols)}", hint=hint)
    dfa = determinize(automaton)
    names: list[Any] = list(dfa.states)
    if all(type(name) is int and name >= 0 for name in names):
        names.append(-1)
    else:
        names = [*map(str, names), "{}" if automaton.kind == "nfa" else fresh("dead", names)]
    return _sop(Map(scalar.lookup(names), (Scan(dfa, symbols.node),)), symbols)


def _sop(node: Node, symbols: SOp) -> SOp:
    return SOp(node, [symbols], python_caller("rasplang.automata."))
