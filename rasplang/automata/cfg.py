"""Context-free grammars."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from rasplang import limits
from rasplang.atoms import Atom, counted, describe, show
from rasplang.automata.deriving import Deriver
from rasplang.automata.encoding import Array
from rasplang.automata.names import Names, natural
from rasplang.automata.notation import is_bare, read_rules, spelled_symbol
from rasplang.automata.sketch import Sketch
from rasplang.automata.stacks import DEAD, NEVER, Rule, Stacks, shortest_lengths
from rasplang.automata.steppers import Stepper
from rasplang.automata.unbounded import Unbounded, reachable
from rasplang.errors import RaspError, printable

_SHOWN_RULES = 60


class Grammar(Unbounded):
    """Grammar({"S": [["a", ["S"], "b"], []]}): each name's options. In one, a name stands in a list of its own.

    The first name starts, unless `start` is another. `cfg` makes a grammar from text.
    """

    kind, noun, picture = "grammar", "a grammar", "machines.grammar"
    names: tuple[str, ...]
    rules: tuple[Rule, ...]
    shortest: tuple[int, ...]
    """The length of each name's shortest string."""

    def __init__(self, rules: Any, alphabet: Any = None, start: Any = None, name: str | None = None) -> None:
        options, sketch = _checked(rules), Sketch(None, alphabet)
        if start is not None and start not in list(rules):
            raise RaspError(f"the start, {show(start)}, has no rule")
        names = {text: ~number for number, text in enumerate(sorted(rules, key=lambda text: text != start))}
        used = Names("a symbol", [part for _, option in options for part in option if not isinstance(part, list)])
        sketch.declare(sorted(used.atoms, key=natural))
        numbered = tuple(
            (~names[text], tuple(names[x[0]] if isinstance(x, list) else sketch.symbols.add(x) for x in option))
            for text, option in options
        )
        shortest = tuple(shortest_lengths(numbered, len(names)))
        self._fix((), sketch.symbols.atoms, names=tuple(names), rules=numbered, shortest=shortest, name=name)

    def _machine(self) -> Stepper:
        return _stepper(Stacks(self.rules, self.shortest))

    def finite_form(self, symbols: Sequence[Atom], max_len: int) -> tuple[Array, list[Any]]:
        """A stack that cannot be emptied in time is as good as dead."""
        stacks = Stacks(self.rules, self.shortest)
        machine = _stepper(stacks).on(self.columns(symbols))

        def prune(states: Array, length: int) -> Array:
            return np.where([stacks.needs[state] <= max_len - length for state in states.tolist()], states, DEAD)

        states, table = reachable(machine, len(symbols), max_len + 1, prune)
        return self._merged(table, machine.read(states))

    @cached_property
    def deriver(self) -> Deriver:
        return Deriver(self.rules, self.shortest, len(self.alphabet))

    def text(self) -> str:
        """The rules, one name a line, as `cfg` reads them."""
        options: dict[str, list[str]] = {name: [] for name in self.names}
        spaced = any(len(option) > 1 for _, option in self.rules)
        for name, option in self.rules:
            words = [self.names[~x] if x < 0 else spelled_symbol(self.alphabet[x], options, spaced) for x in option]
            options[self.names[name]].append(" ".join(words) or "ε")
        return "\n".join(f"{name} -> {' | '.join(texts) or name}" for name, texts in options.items())

    def to_dict(self) -> dict[str, Any]:
        rules: dict[str, list[Any]] = {name: [] for name in self.names}
        for name, option in self.rules:
            rules[self.names[name]].append([[self.names[~x]] if x < 0 else self.alphabet[x] for x in option])
        about = {"kind": self.kind, "name": self.name, "alphabet": list(self.alphabet), "start": self.names[0]}
        return about | {"rules": rules} | self._learned()

    def __str__(self) -> str:
        notes = [*self.notes, *["it derives no string"] * (self.shortest[0] >= NEVER)]
        return printable("\n".join([self._title(), *notes, *[self.text()] * (len(self.rules) <= _SHOWN_RULES)]))

    def _title(self) -> str:
        name = f" {self.name}" if self.name else ""
        return printable(f"grammar{name}: {counted(len(self.rules), 'rule')} over {show(self.alphabet)}")


def cfg(rules: Any, words: Any = None) -> Grammar:
    """A context-free grammar, such as "S -> a S b | eps". It runs like an automaton; `parse` and `sample` take it.

    `rules` is a string, with ; or a new line between rules, or a list of strings. The first rule's name starts, and
    whatever has no rule is a symbol; so is 'X' in quotes. For the empty string write ε, eps or nothing.
    If no option has a space, as in "S -> aSb | c", each character is a symbol or a name; `words` overrides that.
    """
    options: dict[str, list[Any]] = {}
    for name, option in read_rules(rules, words):
        options.setdefault(name, []).append([[word.text] if word.is_name else word.text for word in option])
    return Grammar(options)


def as_grammar(value: object, role: str) -> Grammar:
    if not isinstance(value, Grammar):
        hint = 'cfg("S -> a S b | eps") makes one, and cfg(to_grammar(automaton)) that of an automaton'
        raise RaspError(f"{role} must be a grammar, but got {describe(value)}", hint=hint)
    return value


def _stepper(stacks: Stacks) -> Stepper:
    def read(states: Array) -> Array:
        return np.array([stacks.accepting[state] for state in states.tolist()], np.int64)

    return Stepper(np.array([stacks.start]), stacks.step, read)


def _checked(rules: Any) -> list[tuple[str, Any]]:
    """Each option, with its name."""
    named = isinstance(rules, Mapping) and all(map(is_bare, rules))
    if not (named and rules and all(isinstance(options, list | tuple) for options in rules.values())):
        hint = 'write {"S": [["a", ["S"], "b"], []]}, or cfg("S -> a S b | eps")'
        raise RaspError("a grammar's rules must be a dict from names, without spaces, to lists of options", hint=hint)
    found = [(name, option) for name, options in rules.items() for option in options]
    for name, option in found:
        if not isinstance(option, list | tuple):
            raise RaspError(f"an option of `{name}` must be a list, but got {describe(option)}")
        for part in option:
            if isinstance(part, list) and not (len(part) == 1 and isinstance(part[0], str) and part[0] in rules):
                raise RaspError(f"an option of `{name}` holds {show(part)}, which is no name with a rule")
    if (size := sum(len(option) + 1 for _, option in found)) > limits.GRAMMAR_SIZE:
        raise RaspError(f"this grammar has {size:,} options and parts, and the limit is {limits.GRAMMAR_SIZE:,}")
    return found
