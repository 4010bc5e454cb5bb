"""`rasp run` on inputs: an answer for each line, printed as the lines arrive."""

from __future__ import annotations

import re
from argparse import Namespace
from collections.abc import Iterable
from functools import lru_cache
from itertools import chain
from typing import Any

from rasplang.atoms import Tokens, brief, describe
from rasplang.errors import RaspError, printable
from rasplang.files import read_lines, strict_json
from rasplang.protocol import Model
from rasplang.repl import display
from rasplang.repl.output import complain
from rasplang.sops.handles import Selector

_UNSEEN = [
    ("[\u0300-\u036f]", "has an accent saved apart from its letter, which differs from the accented letter"),
    ("(?m)[ \t]$", "ends in white space, which counts as a token"),
]
"""What changes an answer but does not show in an editor. Each gets one warning."""


class Answers:
    """Several models answer side by side: in columns between tabs, or as a JSON object by name."""

    def __init__(self, models: dict[str, Any], options: Namespace) -> None:
        for model in models.values():
            if not isinstance(model, Model | Selector):
                hint = "run takes an s-op, a selector, an automaton or a net"
                raise RaspError(f"{describe(model)} cannot be run on an input", hint=hint)
        self.models, self.options = models, options
        self.tables = any(isinstance(model, Selector) for model in models.values())

    def to_text(self, text: str) -> None:
        print(self._written([text]), flush=True)

    def to_file(self, path: str) -> None:
        done = 0
        unsaid = _UNSEEN[: 1 if self.options.words else None]
        for lines in read_lines(path):
            text = "\n".join(lines)
            for pattern, problem in list(unsaid):
                if found := re.search(pattern, text):
                    unsaid.remove((pattern, problem))
                    number = done + 1 + text.count("\n", 0, found.start())
                    complain("warning", f"line {number} of {_name(path)} {problem}")
            for batch in [[line] for line in lines] if self.tables else [lines]:  # a table is the square of its line
                self._to_lines(batch, done + 1, path)
                done += len(batch)

    def _to_lines(self, lines: list[str], number: int, path: str) -> None:
        """Those before a line that fails are printed too. Halving finds that line."""
        try:
            print(self._written(lines), flush=True)
        except RaspError as error:
            if not (half := len(lines) // 2):
                error.notes.append(f"on line {number} of {_name(path)}")
                raise
            self._to_lines(lines[:half], number, path)
            self._to_lines(lines[half:], number + half, path)

    def _written(self, lines: list[str]) -> str:
        inputs: list[Any] = [line.split() for line in lines] if self.options.words else lines
        columns = [model.batch(inputs) for model in self.models.values()]
        if self.options.json:
            rows = [dict(zip(self.models, row)) for row in zip(*columns)] if columns[1:] else columns[0]
            return "\n".join(map(strict_json, rows))
        texts = [_texts(model, inputs, column) for model, column in zip(self.models.values(), columns)]
        return printable("\n".join(map(("\n" if self.tables else "\t").join, zip(*texts))))


def _name(path: str) -> str:
    return "standard input" if path == "-" else path


def _texts(model: Any, inputs: list[Tokens], answers: list[Any]) -> Iterable[str]:
    if isinstance(model, Selector):
        return map(display.grid, inputs, answers)
    if model.whole:
        return map(str, answers)
    element = lru_cache(None, typed=len(set(map(type, chain.from_iterable(answers)))) > 1)(brief)  # 1 is not True
    return (f"[{', '.join(map(element, row))}]" for row in answers)
