"""From a regular expression to an automaton."""

from __future__ import annotations

import re
import string
from typing import Any, NamedTuple, NoReturn

from rasplang import limits
from rasplang.atoms import as_flag, describe, show
from rasplang.automata.base import Automaton
from rasplang.automata.minimal import minimal_of
from rasplang.automata.nfa import NFA
from rasplang.automata.sketch import Sketch
from rasplang.automata.walks import BlowUp
from rasplang.errors import RaspError, Source, Span

SPECIAL = "()[]{}|*+?.\\^$"
CONTROLS = {"n": "\n", "t": "\t", "r": "\r"}
DEPTH = 200
_CLASSES = {"d": string.digits, "w": string.ascii_letters + string.digits + "_", "s": " \t\n\r\f\v"}
_REPEAT = re.compile(r"[*+?]|\{(?=,?\d)(\d{0,9})(,?)(\d{0,9})\}")
_DFA_STATES = 20_000


class _OneOf(NamedTuple):
    symbols: list[str]
    negated: bool = False


class _Choice(NamedTuple):
    """Each option is a sequence."""

    options: list[list[Any]]


class _Repeat(NamedTuple):
    inner: Any
    least: int
    most: int | None


def regex(pattern: Any, alphabet: Any = None, words: Any = None) -> Automaton:
    r"""The minimal DFA of a regular expression, which must match the whole string; an NFA if that DFA would be huge.

    It has | * + ? {2,5} ( ) [a-z] [^a] . \d \w \s, and \ before any of those characters. () is the empty string and []
    matches nothing. `.` and [^a] range over `alphabet`, or else over the symbols in the pattern.
    With words=True, or words in `alphabet`, spaces separate the symbols: regex("the (cat|dog) sat", words=True).
    """
    if not isinstance(pattern, str) or len(pattern) > limits.REGEX_LENGTH:
        raise RaspError(
            f"a pattern is a string of up to {limits.REGEX_LENGTH:,} characters, but got {describe(pattern)}"
        )
    sketch = Sketch("nfa", alphabet)
    if words is None:
        words = any(len(str(symbol)) > 1 for symbol in sketch.symbols.atoms)
    tree = _Parser(pattern, as_flag(words, "words"), sketch).parse()
    sketch.start(0)
    sketch.accept(_build(tree, 0, sketch))
    nfa = NFA.from_sketch(sketch)
    try:
        return minimal_of(nfa.walk(nfa.alphabet), nfa.alphabet, _DFA_STATES + len(nfa.states))
    except BlowUp:
        return nfa


def _build(tree: Any, start: int, sketch: Sketch) -> int:
    """Add paths from `start`, none of which returns to it, and give the state where they end."""
    end = sketch.state(len(sketch.states))
    match tree:
        case _OneOf(listed, negated):
            numbers = set(map(sketch.symbols.find, listed))
            symbols: list[Any] = (
                [s for at, s in enumerate(sketch.symbols.atoms) if at not in numbers] if negated else listed
            )
            if len(sketch.arcs) + len(symbols) > limits.AUTOMATON_TRANSITIONS // 10:
                raise RaspError(f"this pattern needs more than {limits.AUTOMATON_TRANSITIONS // 10:,} transitions")
            for symbol in symbols:
                sketch.arc(start, symbol, end)
        case _Choice(options):
            for option in options:
                at = start
                for part in option:
                    at = _build(part, at, sketch)
                sketch.arc(at, "", end)
        case _Repeat(inner, least, most):
            for count in range(max(least, 1) if most is None else most):
                if count >= least:
                    sketch.arc(start, "", end)
                if most is None and count + 1 >= least:
                    sketch.arc(start, "", loop := sketch.state(len(sketch.states)))
                    sketch.arc(start := _build(inner, loop, sketch), "", loop)
                else:
                    start = _build(inner, start, sketch)
            sketch.arc(start, "", end)
    return end


class _Parser:
    """Adds each symbol that it meets to the sketch."""

    def __init__(self, text: str, words: bool, sketch: Sketch) -> None:
        self.text, self.words, self.sketch = text, words, sketch
        self.at = 0
        self.wildcard: int | None = None

    def parse(self) -> _Choice:
        tree = self._choice(0)
        if self._next():
            self._fail("this bracket closes nothing", self.at, r"write \) for the symbol")
        if self.wildcard is not None and not self.sketch.symbols.atoms:
            self._fail("there are no symbols for this to match", self.wildcard, 'pass them: alphabet="abc"')
        return tree

    def _fail(self, message: str, at: int, hint: str | None = None) -> NoReturn:
        raise RaspError(message, span=Span(Source("<pattern>", self.text), at, at + 1), hint=hint)

    def _next(self) -> str:
        while self.words and self.text[self.at : self.at + 1].isspace():
            self.at += 1
        return self.text[self.at : self.at + 1]

    def _take(self, text: str) -> bool:
        found = bool(self._next()) and self.text.startswith(text, self.at)
        self.at += len(text) * found
        return found

    def _choice(self, depth: int) -> _Choice:
        if depth > DEPTH:
            self._fail(f"brackets nest more than {DEPTH} deep", self.at)
        options: list[list[Any]] = [[]]
        while self._next() not in ("", ")"):
            if self._take("|"):
                options.append([])
            elif not depth and self._is_anchor(bool(options[-1])):
                self.at += 1
            else:
                options[-1].append(self._repeated(self._item(depth)))
        return _Choice(options)

    def _is_anchor(self, begun: bool) -> bool:
        """^ and $ at the ends say only what holds anyway."""
        following = self.text[self.at + 1 : self.at + 2]
        return (self._next() == "^" and not begun) or (self._next() == "$" and following in ("", "|"))

    def _repeated(self, item: Any) -> Any:
        if not self._next() or not (match := _REPEAT.match(self.text, self.at)):
            return item
        bounds: dict[str, tuple[int, int | None]] = {"*": (0, None), "+": (1, None), "?": (0, 1)}
        least, most = bounds.get(match[0]) or (int(match[1] or 0), int(match[3] or match[1] or 0))
        if match[2] and not match[3]:
            most = None
        if most is not None and most < least:
            self._fail(f"{match[0]} counts backwards", self.at)
        self.at = match.end()
        self._take("?")  # a lazy repeat has the same language
        return _Repeat(item, least, most)

    def _item(self, depth: int) -> Any:
        start, character = self.at, self._next()
        if self._take("("):
            if not self._take("?:") and self._next() == "?":
                self._fail("look-arounds, flags and named groups are not supported", start, "use intersection(a, b)")
            inner = self._choice(depth + 1)
            if not self._take(")"):
                self._fail("this bracket is never closed", start, r"write \( for the symbol")
            return inner
        if self._take("."):
            self.wildcard = start
            return _OneOf([], True)
        if self._take("["):
            return self._set(start)
        if _REPEAT.match(self.text, start):
            self._fail("there is nothing here to repeat", start, rf"use brackets, or write \{character} for the symbol")
        if character in "^$":
            self._fail(f"{character} may only stand at an end", start, rf"write \{character} for the symbol")
        return _OneOf(self._known(*self._symbol(SPECIAL.replace("\\", "")), start))

    def _set(self, start: int) -> _OneOf:
        negated, symbols = self._take("^"), []
        self.wildcard = start if negated else self.wildcard
        while not self._take("]"):
            if not self._next():
                self._fail("this bracket is never closed", start, r"write \[ for the symbol")
            at, (low, is_class) = self.at, self._symbol("]")
            if not self.words and not is_class and re.match(r"-[^\]]", self.text[self.at : self.at + 2]):
                self.at += 1
                high = self._symbol("]")[0]
                if len(high) > 1 or not 0 <= ord(high) - ord(low) < limits.VOCABULARY:
                    self._fail("this range is empty or too large", at, r"write \- for the symbol")
                low, is_class = "".join(map(chr, range(ord(low), ord(high) + 1))), True
            symbols += self._known(low, is_class or (negated and not self.words), at)
        return _OneOf(symbols, negated)

    def _symbol(self, stops: str) -> tuple[str, bool]:
        """A character or a word; or, with True, the characters of a class."""
        text = ""
        while not text or (self.words and self.text[self.at : self.at + 1].strip() not in stops):
            character, self.at = self.text[self.at], self.at + 1
            if character == "\\":
                character, self.at = self.text[self.at : self.at + 1], self.at + 1
                if character in _CLASSES and not self.words:
                    return _CLASSES[character], True
                if not character or (character.isascii() and character.isalnum() and character not in CONTROLS):
                    self._fail(f"\\{character} is not supported", self.at - 2, r"write \\ for a backslash")
                character = CONTROLS.get(character, character)
            text += character
        return text, False

    def _known(self, text: str, is_class: bool, at: int) -> list[str]:
        """A class shrinks to a declared alphabet; any other symbol must be in it."""
        symbols, known = list(text) if is_class else [text], self.sketch.symbols
        if self.sketch.open:
            for symbol in symbols:
                known.add(symbol)
        elif not is_class and known.find(text) == len(known):
            self._fail(f"{show(text)} is not in the alphabet", at, f"the alphabet is {show(known.atoms)}")
        return [symbol for symbol in symbols if known.find(symbol) < len(known)]
