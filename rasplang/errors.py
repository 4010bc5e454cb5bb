"""The one exception that users see, and its rendering."""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import NamedTuple

_EXCERPT_WIDTH = 110
_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]")


class Source(NamedTuple):
    """A program's text. `first_line` is above 1 for a piece of a longer stream."""

    name: str
    text: str
    first_line: int = 1


class Span(NamedTuple):
    """A range of characters in a source."""

    source: Source
    start: int
    end: int

    @property
    def line(self) -> int:
        return self.source.first_line + self.source.text.count("\n", 0, self.start)

    @property
    def column(self) -> int:
        return self.start - self.source.text.rfind("\n", 0, self.start)

    @property
    def text(self) -> str:
        return self.source.text[self.start : self.end]

    @property
    def place(self) -> str:
        return f"{self.source.name}:{self.line}:{self.column}"

    def to(self, other: Span) -> Span:
        return Span(self.source, self.start, other.end)

    def __repr__(self) -> str:
        return f"<{self.place}>"


class RaspError(Exception):
    """A failure with its cause and, where they are known, its place and a way out."""

    def __init__(self, message: str, *, span: Span | None = None, hint: str | None = None) -> None:
        super().__init__(message)
        self.message = message
        self.span = span
        self.hint = hint
        self.notes: list[str] = []

    def __str__(self) -> str:
        return render(self.message, self.span, self.hint, self.notes)


class Runaway(RaspError):
    """It ends a whole evaluation, where any other error only leaves one position without a value."""


class Caution(NamedTuple):
    """A warning: the program runs, but may not mean what it seems to."""

    message: str
    span: Span
    hint: str

    def __str__(self) -> str:
        return render(self.message, self.span, self.hint)


def render(message: str, span: Span | None, hint: str | None, notes: Iterable[str] = ()) -> str:
    lines = [message]
    if span is not None:
        lines += [f"  --> {span.place}", *_excerpt(span)]
    lines += [f"  note: {note}" for note in notes]
    if hint:
        lines.append(f"  hint: {hint}")
    return printable("\n".join(lines))


def printable(text: str) -> str:
    """`text` with control characters spelled out, so that it cannot drive a terminal."""
    return _CONTROL.sub(lambda match: ascii(match[0])[1:-1], text)


def did_you_mean(name: str, known: Iterable[str]) -> str | None:
    from difflib import get_close_matches

    by_lower_case = {candidate.lower(): candidate for candidate in known}
    close = get_close_matches(name.lower(), by_lower_case, n=1, cutoff=0.7)
    return f"did you mean `{by_lower_case[close[0]]}`?" if close else None


def _excerpt(span: Span) -> list[str]:
    line = span.source.text[span.start - span.column + 1 :].split("\n", 1)[0]
    offset = span.column - 1
    if offset > _EXCERPT_WIDTH - 20:
        line, offset = "..." + line[offset - 40 :], 43
    if len(line) > _EXCERPT_WIDTH:
        line = line[:_EXCERPT_WIDTH] + "..."
    width = max(1, min(span.end - span.start, len(line) - offset))
    indent = len(printable(line[:offset]).replace("\t", "    "))
    number = f"  {span.line} | "
    return [number + line.replace("\t", "    "), "| ".rjust(len(number)) + " " * indent + "^" * width]
