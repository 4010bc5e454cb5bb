"""Tables and heat maps as plain text."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import zip_longest
from unicodedata import combining, east_asian_width

from rasplang.errors import printable

SHADES = "·░▒▓█"
"""From nothing to the most. The console colours these where it can."""


def width(text: str) -> int:
    """How many terminal columns a text takes."""
    if text.isascii():
        return len(text)
    return sum(0 if combining(letter) else 2 if east_asian_width(letter) in "WF" else 1 for letter in text)


def pad(text: str, columns: int) -> str:
    return text + " " * (columns - width(text))


def cell(value: object) -> str:
    return printable(str(value)).replace("\n", "\\n").replace("\t", "\\t")


def table(rows: Sequence[Sequence[object]]) -> str:
    """Aligned columns, with a rule under the first row."""
    cells = [[cell(value) for value in row] for row in rows]
    widths = [max(map(width, column)) for column in zip_longest(*cells, fillvalue="")]
    cells.insert(1, ["─" * columns for columns in widths])
    return "\n".join("  ".join(map(pad, row, widths)).rstrip() for row in cells)


def heat_map(title: str, weights: Sequence[Sequence[float]], labels: Sequence[object]) -> str:
    """A square of weights from 0 to 1, each row shaded against its own largest."""
    names = [cell(label)[:6] for label in labels]
    margin = max(map(width, names))
    lines = [
        cell(title),
        " " * (margin + 1) + "".join(pad(name[:2] if name.isascii() else name[0], 2) for name in names),
    ]
    for name, row in zip(names, weights):
        top = max(*row, 1e-9)
        shades = (SHADES[round(weight / top * (len(SHADES) - 1))] for weight in row)
        lines.append(pad(name, margin + 1) + "".join("· " if shade == "·" else shade * 2 for shade in shades))
    return "\n".join(lines)


def side_by_side(blocks: Sequence[str], columns: int = 100) -> str:
    """Blocks of lines next to each other, wrapping where they would pass `columns`."""
    bands: list[list[list[str]]] = [[]]
    for block in blocks:
        lines = block.split("\n")
        size = max(map(width, lines)) + 4
        if bands[-1] and sum(width(other[0]) for other in bands[-1]) + size > columns:
            bands.append([])
        bands[-1].append([pad(line, size) for line in lines])
    return "\n\n".join("\n".join("".join(parts).rstrip() for parts in zip(*band)) for band in bands)
