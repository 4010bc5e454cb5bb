"""Samples as competitions publish them: a line with the numbers of strings and of symbols, then a string a line.

In PAutomaC and SPiCe a line is the string's length and its symbols. In Abbadingo a label comes first.
"""

from __future__ import annotations

import re
from itertools import chain
from typing import Any

from rasplang import limits
from rasplang.atoms import show
from rasplang.automata.data import Samples
from rasplang.automata.formats.common import filled_lines, line_span
from rasplang.errors import RaspError, Source

_HEADER = re.compile(r"\s*([0-9]{1,12})\s+([0-9]{1,12})\s*")
_LABELS = {"1": True, "0": False, "-1": None, "+": True, "-": False, "?": None}
_FORMS = ("a line is a length and then that many symbols", "a line is a label, a length and then that many symbols")


def looks_counted(source: Source) -> bool:
    """Whether the file begins as one of these does."""
    lines = filled_lines(source._replace(text=source.text[:20_000]))[:21]
    rows = [line.split() for _, line in lines[1:]]
    return bool(rows and _HEADER.fullmatch(lines[0][1])) and max(_fitting(rows, 0), _fitting(rows, 1)) > 0.7 * len(rows)


def read_counted(source: Source, labelled: bool | None = None) -> Samples:
    lines = filled_lines(source)
    header = _HEADER.fullmatch(lines[0][1]) if lines else None
    if header is None:
        span = line_span(source, lines[0][0]) if lines else None
        hint = 'for one string a line, pass format="lines"'
        raise RaspError(
            "the first line must be two numbers: how many strings and how many symbols", span=span, hint=hint
        )
    rows = [line.split() for _, line in lines[1:]]
    if labelled is None:
        plain, with_labels = _fitting(rows, 0), _fitting(rows, 1)
        if plain == with_labels == len(rows) > 0:
            raise RaspError(
                "these lines may or may not begin with labels", hint='pass format="pautomac" or "abbadingo"'
            )
        labelled = with_labels > plain
    for (at, _), row in zip(lines[1:], rows):
        if row[labelled : labelled + 1] != [str(len(row) - labelled - 1)]:
            message = f"this line's length does not match the {max(len(row) - labelled - 1, 0)} symbols that follow it"
            raise RaspError(message, span=line_span(source, at), hint=_FORMS[labelled])
        if labelled and row[0] not in _LABELS:
            message = f"a label must be 1, 0, or -1 for unknown, but got {show(row[0])}"
            raise RaspError(message, span=line_span(source, at), hint=_FORMS[labelled])
    if len(rows) != int(header[1]):
        message = f"the first line promises {int(header[1]):,} strings, but there are {len(rows):,}"
        raise RaspError(
            message, span=line_span(source, lines[0][0]), hint="the file may be cut short; or mend the count"
        )
    strings: list[Any] = [row[labelled + 1 :] for row in rows]
    numbered = list(map(str, range(min(int(header[2]), limits.VOCABULARY))))
    alphabet = numbered if set(numbered).issuperset(chain.from_iterable(strings)) else []
    return Samples(strings, [_LABELS[row[0]] for row in rows] if labelled else None, alphabet)


def write_counted(data: Samples, labelled: bool | None = None) -> str:
    labels = data.labels
    if labelled is not None and labelled != (labels is not None):
        message = "Abbadingo's format needs labels" if labelled else "PAutomaC's format has no labels"
        raise RaspError(message, hint="a .train file is in whichever of the two fits")
    if not set(labels or ()) <= {True, False, None}:
        raise RaspError("Abbadingo's labels are only True and False", hint="use .csv or .json")
    for symbol in map(str, data.alphabet):
        if symbol.split() != [symbol]:
            raise RaspError(f"this format cannot hold the symbol {show(symbol)}", hint="use .csv or .json")
    lines = [" ".join(map(str, [len(string), *string])) for string in data]
    if labels is not None:
        lines = [f"{-1 if label is None else int(label)} {line}" for label, line in zip(labels, lines)]
    return "\n".join([f"{len(data)} {len(data.alphabet)}", *lines, ""])


def _fitting(rows: list[list[str]], labels: int) -> int:
    return sum(len(row) > labels and row[labels] == str(len(row) - labels - 1) for row in rows)
