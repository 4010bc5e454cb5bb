"""Results as tables: what every analysis prints, and what a report page lays out."""

from __future__ import annotations

from dataclasses import asdict, dataclass
from typing import Any

from rasplang import grids
from rasplang.atoms import describe, is_atom, plain, show, show_input
from rasplang.errors import RaspError, did_you_mean, printable
from rasplang.protocol import Shown


class Result(Shown):
    """A dataclass of plain values. It prints as its `tables`, and is indexed like a dict."""

    picture = "panels.renderer"

    def tables(self) -> list[Table]:
        raise NotImplementedError

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)  # type: ignore[call-overload]

    def __getitem__(self, key: str) -> Any:
        if not isinstance(key, str) or key not in (found := self.to_dict()):
            known = list(self.to_dict())
            raise RaspError(f"there is no {show(key)} in it", hint=did_you_mean(str(key), known) or f"it has {known}")
        return found[key]

    def __str__(self) -> str:
        return "\n\n".join(map(str, self.tables()))


@dataclass(frozen=True, repr=False)
class Table(Result):
    """The first row names the columns."""

    noun = "a table"

    title: str
    rows: list[list[Any]]
    note: str = ""

    def tables(self) -> list[Table]:
        return [self]

    def cells(self) -> list[list[str]]:
        return [[f"{x:.4g}" if isinstance(x, float) else "" if x is None else str(x) for x in row] for row in self.rows]

    def __str__(self) -> str:
        body = grids.table(self.cells()) if self.rows else ""
        return "\n".join(filter(None, [printable(self.title), body, printable(self.note)]))


def table(rows: Any, title: str = "", note: str = "") -> Table:
    """A list of rows, the first of which names the columns, to print or to draw. Floats show four digits."""
    rows = plain(rows)
    if not isinstance(rows, list | tuple) or not all(isinstance(plain(row), list | tuple) for row in rows):
        hint = 'write table([["model", "accuracy"], ["gru", 0.99]])'
        raise RaspError(f"table takes a list of rows, each a list, but got {describe(rows)}", hint=hint)
    if not isinstance(title, str) or not isinstance(note, str):
        raise RaspError("a table's title and note must be strings")
    cells = [[x if x is None or is_atom(x) else show(x) for x in map(plain, row)] for row in rows]
    return Table(title, cells, note)


def answer_text(answer: Any) -> str:
    if isinstance(answer, list):
        return show_input([round(x, 3) if isinstance(x, float) else x for x in answer])
    return f"{answer:.3g}" if isinstance(answer, float) else show(answer)


def fit_text(r2: float | None) -> str:
    return "" if r2 is None else f"{max(r2, -9.999):.3f}"
