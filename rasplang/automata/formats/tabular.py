"""Samples as people keep them: one string a line, or CSV with a column of labels."""

from __future__ import annotations

import csv
import io
import json
import math
import re
import unicodedata
from contextlib import suppress
from typing import Any

from rasplang.atoms import Tokens, is_characters, show
from rasplang.automata.data import Samples
from rasplang.automata.formats.common import filled_lines, line_span, number
from rasplang.errors import RaspError, Source

_EMPTY = ("", '""', "ε")
_STRINGS = re.compile(r"(string|word|input|sequence|seq|text|sentence|trace|token|sample)s?")
_LABELS = re.compile(r"(label|accept(ed)?|class|output|target|score|weight|value|probability|result|y)s?")
_TRUTHS = dict.fromkeys(["true", "t", "yes", "y", "accept", "accepted", "positive", "+"], True)
_TRUTHS |= dict.fromkeys(["false", "f", "no", "n", "reject", "rejected", "negative", "-"], False)
_UNKNOWN = ("?", "na", "n/a", "nan", "none", "null")
_LABEL_FORM = "write numbers plainly, as -1200.5, and ? for an unknown label"
Row = tuple[int, list[str]]


def read_lines(source: Source, separator: str | None = None) -> Samples:
    """Blank lines are skipped, so the empty string is written "" or ε."""
    return Samples(_strings([line for _, line in filled_lines(source)], separator))


def write_lines(data: Samples) -> str:
    if data.labels is not None:
        raise RaspError("a file of one string a line has no labels", hint="use .csv, .abbadingo or .json")
    return "".join((cell or '""') + "\n" for cell in _cells(data))


def read_csv(source: Source, separator: str | None = None) -> Samples:
    """The columns are found by their titles. Without titles, the strings come first and then the labels."""
    tables = {delimiter: _rows(source, delimiter) for delimiter in ",;\t"}
    delimiter = max(tables, key=lambda delimiter: _merit(tables[delimiter]))
    rows, strings, labels = _columns(source, tables[delimiter])
    cells = [row[strings] if strings < len(row) else "" for _, row in rows]
    if len(cells) > 1 and not any(cells):
        raise RaspError("the column of strings is empty")
    if labels is None:
        return Samples(_strings(cells, separator))
    if cells and cells[-1].lower().rstrip(":") in ("total", "sum") and not any(map(str.isspace, "".join(cells))):
        hint = "remove it; or, if it is a string, move it up"
        raise RaspError("the last row looks like a total", span=line_span(source, rows[-1][0]), hint=hint)
    values: list[Any] = []
    for at, row in rows:
        try:
            values.append(_label(row[labels] if labels < len(row) else ""))
        except RaspError as error:
            error.span = line_span(source, at)
            raise
    mostly_words = 2 * sum(isinstance(value, bool) for value in values) > sum(value is not None for value in values)
    for (at, row), value in zip(rows, values):
        if value is not None and isinstance(value, bool) != mostly_words:
            message = f"the label {show(row[labels])} is of another kind than the rest"
            raise RaspError(message, span=line_span(source, at), hint="use either numbers, or true and false")
    if set(values) <= {0, 1, None}:
        values = [value if value is None else bool(value) for value in values]
    return Samples(_strings(cells, separator), values)


def write_csv(data: Samples, delimiter: str = ",") -> str:
    columns: list[list[Any]] = [["string", *(cell or "ε" for cell in _cells(data))]]
    if data.labels is not None:
        columns.append(["label", *({True: 1, False: 0, None: "?"}.get(label, label) for label in data.labels)])
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter, lineterminator="\n").writerows(zip(*columns))
    return text.getvalue()


def _rows(source: Source, delimiter: str) -> list[Row]:
    """The rows that hold something, without empty cells at their ends."""
    reader = csv.reader(io.StringIO(source.text), delimiter=delimiter, skipinitialspace=True)
    try:
        rows = [(reader.line_num - 1, [cell.strip() for cell in row]) for row in reader]
    except csv.Error as error:
        raise RaspError(f"this is not CSV: {error}", span=line_span(source, reader.line_num - 1)) from None
    for _, row in rows:
        while row and not row[-1]:
            row.pop()
    return [(at, row) for at, row in rows if row and not re.fullmatch(r"sep=.?|```\w*", row[0])]


def _merit(rows: list[Row]) -> tuple[int, int]:
    """The right delimiter shows titles that we know, or else rows of two cells."""
    titles = sum(_is_title(cell) for _, row in rows[:20] for cell in row)
    return titles, sum(len(row) == 2 and not set(row[0]) & set(";\t") for _, row in rows[:200]) * (not titles)


def _is_title(cell: str) -> bool:
    return bool(_STRINGS.fullmatch(cell.lower()) or _LABELS.fullmatch(cell.lower()))


def _columns(source: Source, rows: list[Row]) -> tuple[list[Row], int, int | None]:
    """The rows of data, and the columns of the strings and of the labels."""
    hint = "title the columns `string` and `label`"
    for count, (at, row) in enumerate(rows[:20]):
        strings = [column for column, cell in enumerate(row) if _STRINGS.fullmatch(cell.lower())]
        labels = [column for column, cell in enumerate(row) if _LABELS.fullmatch(cell.lower())]
        if len(row) == len(labels) == 1 and all(len(cells) == 1 for _, cells in rows):
            raise RaspError("there are labels, but no column of strings", span=line_span(source, at), hint=hint)
        if not strings or (len(row) > 1 and not labels and _is_label(row[-1])):
            continue
        if len(strings) > 1 or len(labels) > 1 or (not labels and len(row) > 1):
            raise RaspError("it is not clear which columns to read", span=line_span(source, at), hint=hint)
        data = [(at, cells) for at, cells in rows[count + 1 :] if cells != row]
        for at, cells in data:
            if len(cells) > len(row):
                message = f"this row has {len(cells)} cells, but there are {len(row)} titles"
                raise RaspError(message, span=line_span(source, at), hint="put quotes around a cell that holds a comma")
        return data, strings[0], labels[0] if labels else None
    for at, row in rows:
        if len(row) > 2:
            raise RaspError(
                f"this row has {len(row)} cells, and the file no titles", span=line_span(source, at), hint=hint
            )
    if all(len(row) == 1 for _, row in rows):
        return rows, 0, None
    if len(rows[0][1]) == 1:
        raise RaspError("this row has no label, or is a title", span=line_span(source, rows[0][0]), hint=hint)
    return rows[not _is_label(rows[0][1][1]) and len(rows) > 1 :], 0, 1


def _is_label(cell: str) -> bool:
    return cell.lower() in (*_TRUTHS, *_UNKNOWN) or number(cell.replace(",", ".")) is not None


def _label(cell: str) -> Any:
    if (text := cell.lower()) in _TRUTHS or text in _UNKNOWN:
        return _TRUTHS.get(text)
    if re.fullmatch(r"[-+]?[1-9]\d{0,2},\d{3}", text):
        raise RaspError(f"the comma in {show(cell)} may mark decimals or thousands", hint="write 1.5 or 1500")
    value = number(text.replace(",", ".").replace("\u2212", "-"))
    if value is None or not math.isfinite(value):
        raise RaspError(f"a label must be true, false or a number, but got {show(cell)}", hint=_LABEL_FORM)
    return value


def _strings(cells: list[str], separator: str | None) -> list[Tokens]:
    """Symbols are characters; or words, if any string has a space; or the items of lists such as ["a b", "c"]."""
    if separator is not None and not isinstance(separator, str):
        raise RaspError(
            f"separator must be a string, but got {show(separator)}", hint='"" makes each character a symbol'
        )
    if separator is None and any(cell.lstrip().startswith('["') for cell in cells):
        try:
            lists = list(map(json.loads, cells))
            if all(type(row) is list and all(type(symbol) is str and symbol for symbol in row) for row in lists):
                return lists
        except (ValueError, RecursionError):
            pass
    cells = ["" if cell.strip() in _EMPTY else cell if separator == "" else cell.strip() for cell in cells]
    cells = [unicodedata.normalize("NFC", cell) for cell in cells]
    if separator == "" or (separator is None and all(len(cell.split()) < 2 for cell in cells)):
        return list(cells)
    rows = [[part.strip() for part in cell.split(separator) if part.strip()] for cell in cells]
    spaced = [row for row in rows if len(row) > 1]
    words = {word for row in spaced for word in row}
    if separator is None and sum(len(row) == 1 and row[0] not in words for row in rows) > max(2, len(spaced)):
        raise RaspError(
            f"most strings have no space, but {show(' '.join(spaced[0]))} has: are the symbols characters or words?",
            hint='pass separator="" for characters, or separator=" " for words',
        )
    return list(rows)


def _cells(data: Samples) -> list[str]:
    """Plain text where that reads back the same, and no spreadsheet would take it for a formula. Otherwise lists."""
    rows = [list(map(str, string)) for string in data]
    cells = list(map(("" if is_characters(list(map(str, data.alphabet))) else " ").join, rows))
    risky = re.compile(r"^[-=+@`]|^sep=|^(total|sum):?$|[,;\n\r]", re.IGNORECASE)
    with suppress(RaspError):
        if (
            not any(risky.search(cell) or _is_title(cell) for cell in cells)
            and list(map(list, _strings(cells, None))) == rows
        ):
            return cells
    return [json.dumps(row) for row in rows]
