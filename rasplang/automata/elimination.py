"""From an automaton to a regular expression, by taking out one state at a time."""

from __future__ import annotations

import heapq
from collections import defaultdict
from typing import Any, NamedTuple

from rasplang import limits
from rasplang.automata.base import as_automaton
from rasplang.automata.minimal import as_language
from rasplang.automata.patterns import CONTROLS, DEPTH, SPECIAL
from rasplang.automata.walks import BlowUp

_ESCAPES = {character: "\\" + character for character in SPECIAL} | {c: "\\" + n for n, c in CONTROLS.items()}


class _Term(NamedTuple):
    """`form` is "symbol", "then", "or", or one of * + ? for a repeat. The empty string is "then" without parts."""

    form: str
    parts: tuple[Any, ...]
    size: int = 1
    depth: int = 0


_NOTHING = _Term("then", (), 0)


def to_regex(automaton: Any) -> str:
    """A regular expression for the language, which `regex` reads back; with words=True if some symbol is a word."""
    automaton = as_language(as_automaton(automaton, "to_regex's argument"))
    sketch, start, end = automaton.sketch(), -1, -2
    out: dict[int, dict[int, _Term]] = defaultdict(dict)
    into: dict[int, dict[int, _Term]] = defaultdict(dict)
    size = 0  # of all the expressions that stand on edges

    def add(source: int, target: int, term: _Term) -> None:
        nonlocal size
        size -= out[source].get(target, _NOTHING).size
        term = _either(out[source][target], term) if target in out[source] else term
        size += term.size
        if size > limits.REGEX_LENGTH // 10 or term.depth > DEPTH:
            raise BlowUp("this language's regular expression is too long to give", hint="to_grammar is always short")
        out[source][target] = into[target][source] = term

    def cost(state: int) -> tuple[int, int, int]:
        """How much the expressions grow if this state goes next. On a tie, short ones are joined first."""
        before, after = ([term.size for key, term in side[state].items() if key != state] for side in (into, out))
        loop = out[state].get(state, _NOTHING).size
        growth = sum(before) * (len(after) - 1) + sum(after) * (len(before) - 1) + loop * (len(before) * len(after) - 1)
        return growth, sum(before) + sum(after), -state

    for source, symbol, target in sketch.arcs:
        add(source, target, _Term("symbol", (str(text),)) if (text := sketch.symbol(symbol)) != "" else _NOTHING)
    for source, target in [(start, state) for state in sketch.starts] + [(state, end) for state in sketch.accepts]:
        add(source, target, _NOTHING)
    left = set(range(len(sketch.states)))
    queue = sorted(map(cost, left))
    while left:
        entry = heapq.heappop(queue)
        if (state := -entry[2]) not in left or entry != cost(state):
            continue
        left.remove(state)
        into[state].pop(state, None)
        loop = _repeat(out[state].pop(state, _NOTHING), "*")
        befores = {source: out[source].pop(state) for source in into.pop(state)}
        afters = {target: into[target].pop(state) for target in out.pop(state)}
        size -= sum(term.size for term in [loop, *befores.values(), *afters.values()])
        for source, before in befores.items():
            for target, after in afters.items():
                add(source, target, _then(before, loop, after))
        for neighbour in left & (befores.keys() | afters.keys()):
            heapq.heappush(queue, cost(neighbour))
    words = any(len(str(symbol)) > 1 for symbol in automaton.alphabet)
    return (_text(out[start][end], words) or "()") if end in out[start] else "[]"


def _term(form: str, parts: list[_Term]) -> _Term:
    return _Term(form, tuple(parts), sum(part.size for part in parts), 1 + max(part.depth for part in parts))


def _parts(term: _Term, form: str) -> tuple[_Term, ...]:
    return term.parts if term.form == form else (term,)


def _then(*terms: _Term) -> _Term:
    """x x* is x+."""
    parts: list[_Term] = []
    for part in (part for term in terms for part in _parts(term, "then")):
        body = list(_parts(part.parts[0], "then")) if part.form == "*" else []
        if body and parts[-len(body) :] == body:
            parts[-len(body) :] = [part._replace(form="+")]
        elif parts and parts[-1].form == "*" and parts[-1].parts == (part,):
            parts[-1] = parts[-1]._replace(form="+")
        else:
            parts.append(part)
    return _term("then", parts) if len(parts) > 1 else parts[0] if parts else _NOTHING


def _either(left: _Term, right: _Term) -> _Term:
    """x y | x z is x (y|z), and likewise at the end."""
    if left == right:
        return left
    if _NOTHING in (left, right):
        return _repeat(left if right == _NOTHING else right, "?")
    a, b = _parts(left, "then"), _parts(right, "then")
    shared = next((at for at, (x, y) in enumerate(zip(a, b)) if x != y), min(len(a), len(b)))
    if shared:
        return _then(*a[:shared], _either(_then(*a[shared:]), _then(*b[shared:])))
    shared = next((at for at, (x, y) in enumerate(zip(a[::-1], b[::-1])) if x != y), min(len(a), len(b)))
    if shared:
        return _then(_either(_then(*a[:-shared]), _then(*b[:-shared])), *a[-shared:])
    if "?" in (left.form, right.form):
        return _repeat(_either(_parts(left, "?")[0], _parts(right, "?")[0]), "?")
    return _term("or", [*_parts(left, "or"), *_parts(right, "or")])


def _repeat(term: _Term, form: str) -> _Term:
    if term.form in ("*", "+", "?"):
        return term if term.form == form else term._replace(form="*")
    return term if term == _NOTHING else _term(form, [term])


def _text(term: _Term, words: bool, within: str = "or") -> str:
    if term.form == "symbol":
        return "".join(_ESCAPES.get(c) or "\\" * (words and c.isspace()) + c for c in term.parts[0])
    texts = [_text(part, words, term.form) for part in term.parts]
    if term.form == "then":
        text, bare = (" " * words).join(texts), within == "or"
    elif term.form != "or":
        text, bare = texts[0] + term.form, True
    else:
        symbols = sorted(text for text, part in zip(texts, term.parts) if part.form == "symbol")
        if not words and len(symbols) > 1:
            others = [text for text, part in zip(texts, term.parts) if part.form != "symbol"]
            texts = ["[" + "".join(symbols).replace("-", "\\-") + "]", *others]
        text, bare = (" | " if words else "|").join(texts), within == "or" or len(texts) == 1
    return text if bare else f"({text})"
