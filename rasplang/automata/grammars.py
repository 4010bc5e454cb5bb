"""Right-linear grammars, to and from automata."""

from __future__ import annotations

from typing import Any

from rasplang.automata.base import Automaton, as_automaton
from rasplang.automata.convert import build
from rasplang.automata.minimal import as_language
from rasplang.automata.names import fresh
from rasplang.automata.notation import Word, read_rules, spelled_symbol
from rasplang.automata.sketch import Sketch
from rasplang.errors import RaspError


def from_grammar(rules: Any, words: Any = None) -> Automaton:
    """The automaton of a right-linear grammar, such as "S -> a S | b T; T -> b | ε". The first rule's name starts.

    `rules` is a string, with ; or a new line between rules, or a list of strings. An option is some symbols and then at
    most one name that has a rule; for the empty string write ε, eps or nothing. 'X' in quotes is always a symbol.
    If no option has a space, as in "S -> abS | c", each character is a symbol; `words` overrides that.
    """
    options = read_rules(rules, words, only_last=True)
    names = dict.fromkeys(name for name, _ in options)
    sketch, end = Sketch(None), fresh("end", names)
    for name in names:
        sketch.state(name)
    sketch.start(options[0][0])
    for count, (name, option) in enumerate(options):
        symbols, target = _split(option)
        if not symbols and target is None:
            sketch.accept(name)
            continue
        if target is None:
            sketch.accept(end)
        path = [name, *(f"{name} {count}.{step}" for step in range(1, len(symbols))), target or end]
        for source, symbol, following in zip(path, symbols or [""], path[1:]):
            sketch.arc(source, symbol, following)
    return build(sketch)


def to_grammar(automaton: Any) -> str:
    """A right-linear grammar for the language, a rule a line, which `from_grammar` reads back. Or a grammar's text."""
    if getattr(automaton, "kind", None) == "grammar":
        return automaton.text()
    sketch = as_language(as_automaton(automaton, "to_grammar's argument")).sketch()
    alone = len(sketch.starts) == 1
    order = dict.fromkeys([*sketch.starts, *range(len(sketch.states))])
    letters = "SABCDEFGHIJKLMNOPQRTUVWXYZ"
    names = {state: letters[at] if at < 26 else f"N{at}" for at, state in enumerate(order, 0 if alone else 1)}
    rules: dict[str, list[str]] = {"S": [] if alone else [names[state] for state in sketch.starts]}
    rules |= {name: [] for name in names.values()}
    for source, symbol, target in sketch.arcs:
        text = spelled_symbol(sketch.symbol(symbol), ())
        rules[names[source]].append(f"{text} {names[target]}".lstrip(" "))
    for state in sketch.accepts:
        rules[names[state]].append("ε")
    return "\n".join(f"{name} -> {' | '.join(options) or name}" for name, options in rules.items())


def _split(option: list[Word]) -> tuple[list[str], str | None]:
    for word in option[:-1]:
        if word.is_name:
            hint = f"a rule's name may only come last; write '{word.text}' for a symbol, or use cfg, which takes any"
            raise RaspError(f"this grammar is not right-linear: `{word.text}` is not last", span=word.span, hint=hint)
    if option and option[-1].is_name:
        return [word.text for word in option[:-1]], option[-1].text
    return [word.text for word in option], None
