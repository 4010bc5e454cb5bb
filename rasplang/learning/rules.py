"""From pattern rules to a context-free grammar.

A pattern with its grafts is a small automaton over symbols and patterns. Eliminating its states gives an expression,
and each different choice or repeat in the expressions becomes a name.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from rasplang.atoms import Atom
from rasplang.automata.cfg import Grammar
from rasplang.automata.names import fresh
from rasplang.learning.fragments import JOIN, Graft, Pattern

Option = tuple[Any, ...]
"""Symbol numbers, and names: a pattern, or a `_Choice`."""


class _Choice(NamedTuple):
    """One of the options; or, if `repeated`, any number of them."""

    options: tuple[Option, ...]
    repeated: bool


def to_cfg(start: Pattern, grafts: Iterable[Graft], alphabet: Sequence[Atom]) -> Grammar:
    on: defaultdict[Pattern, list[Graft]] = defaultdict(list)
    for graft in grafts:
        on[graft.host].append(graft)
    rules: dict[Any, list[Option]] = {}
    names: list[Any] = [start]
    for name in names:
        if name not in rules:
            if isinstance(name, _Choice):
                rules[name] = [(), *((*x, name) for x in name.options)] if name.repeated else list(name.options)
            else:
                rules[name] = [_expression(name, on[name])]
            names += [part for option in rules[name] for part in option if type(part) is not int]
    rules = _tidied(rules)
    letters = "SABCDEFGHIJKLMNOPQRTUVWXYZ"
    texts = {name: fresh(letters[at] if at < 26 else f"N{at}", alphabet) for at, name in enumerate(rules)}

    def order(option: Option) -> list[tuple[int, str]]:
        return [(x, "") if type(x) is int else (len(alphabet), texts[x]) for x in option]

    spelled = {
        texts[name]: [
            [alphabet[x] if type(x) is int else [texts[x]] for x in option] for option in sorted(options, key=order)
        ]
        for name, options in rules.items()
    }
    return Grammar(spelled, alphabet)


def pattern_text(pattern: Pattern, alphabet: Sequence[Atom]) -> str:
    return " ".join("·" if step == JOIN else str(alphabet[step]) for step in pattern if step >= JOIN)


def _expression(pattern: Pattern, grafts: list[Graft]) -> Option:
    last = len(pattern) + 1
    edges: defaultdict[tuple[int, int], list[Option]] = defaultdict(list, {(-1, 0): [()], (last - 1, last): [()]})
    for at, step in enumerate(pattern):
        edges[at, at + 1].append((step,) * (step >= 0))
    for graft in grafts:
        edges[graft.entry, graft.exit].append((graft.pattern,))
    left = list(range(last))
    while left:
        ins, outs = (Counter(ends[side] for ends in edges if ends[0] != ends[1]) for side in (1, 0))
        left.remove(state := min(left, key=lambda state: ins[state] * outs[state]))
        loop = (_Choice(_ordered(edges.pop((state, state))), True),) if (state, state) in edges else ()
        before = [(source, _either(edges.pop((source, to)))) for source, to in list(edges) if to == state]
        after = [(to, _either(edges.pop((source, to)))) for source, to in list(edges) if source == state]
        for source, first in before:
            for to, second in after:
                edges[source, to].append(first + loop + second)
    return _either(edges[-1, last])


def _either(options: list[Option]) -> Option:
    return options[0] if len(set(options)) == 1 else (_Choice(_ordered(options), False),)


def _ordered(options: list[Option]) -> tuple[Option, ...]:
    return tuple(sorted(set(options), key=lambda option: (len(option), repr(option))))


def _tidied(rules: dict[Any, list[Option]]) -> dict[Any, list[Option]]:
    """Names with equal options become one, and a name with one option is written out. The first name stays first."""
    while True:
        start, firsts, swap = next(iter(rules)), dict[Any, Any](), None
        for name, options in rules.items():
            if (twin := firsts.setdefault(frozenset(options), name)) != name:
                swap = name, (twin,)
            elif len(options) == 1 and name not in options[0] and (name != start or _is_name(options[0])):
                swap = swap or (name, options[0])
        if swap is None:
            return rules
        name, option = swap
        order = dict.fromkeys([option[0] if name == start else start, *rules])
        rules = {
            other: list(dict.fromkeys(sum((option if x == name else (x,) for x in each), ()) for each in rules[other]))
            for other in order
            if other != name
        }


def _is_name(option: Option) -> bool:
    return len(option) == 1 and type(option[0]) is not int
