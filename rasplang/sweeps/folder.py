"""A sweep's folder: a net and a record for each finished run, and the table."""

from __future__ import annotations

import csv
import json
import re
from io import StringIO
from pathlib import Path
from typing import Any

from rasplang.errors import RaspError
from rasplang.files import as_path, check_writable, read_text, write_bytes
from rasplang.sweeps.grid import Run
from rasplang.sweeps.worker import SCORES, Outcome

FORMAT = 1
_MONTHS = "jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec"
_NOT_KEPT_AS_TEXT = re.compile(rf"[\W\d]|(true|false)$|({_MONTHS})[a-z]*[-/., ]*\d", re.IGNORECASE)


class Folder:
    def __init__(self, path: Any) -> None:
        self.path = as_path(path)
        self.table, self.plot = self.path / "sweep.csv", self.path / "sweep.svg"
        for file in (self.table, self.plot, self.path / "runs" / "any"):
            check_writable(file)

    def net_of(self, run: Run) -> Path:
        return self.path / "runs" / f"{run.name}.safetensors"

    def scores_of(self, run: Run) -> dict[str, Any] | None:
        """Those of a finished run. One whose files are missing or damaged is not finished."""
        path = self.net_of(run).with_suffix(".json")
        try:
            record = json.loads(read_text(path))
            if record["format"] <= FORMAT:
                scores = {name: record["scores"][name] + 0 for name in SCORES}
                return scores if self.net_of(run).is_file() else None
        except (RaspError, ValueError, LookupError, TypeError, RecursionError):
            return None
        message = f"{path} has format {record['format']}, and this version reads up to {FORMAT}"
        raise RaspError(message, hint="upgrade rasplang, or sweep into another folder")

    def keep(self, run: Run, outcome: Outcome) -> None:
        """The record comes last, since it is what marks a run as finished."""
        record = {"format": FORMAT, "task": run.task, "options": run.options, "scores": outcome.scores}
        write_bytes(self.net_of(run), outcome.net)
        write_bytes(self.net_of(run).with_suffix(".json"), f"{json.dumps(record)}\n".encode())

    def write_table(self, rows: list[dict[str, Any]]) -> None:
        """Spreadsheets need a byte-order mark to read accents, and other readers are better off without one."""
        rows = [row | {"net": row["net"] and Path(row["net"]).relative_to(self.path).as_posix()} for row in rows]
        text = StringIO()
        csv.writer(text, lineterminator="\n").writerows([list(rows[0]), *([*map(_cell, x.values())] for x in rows)])
        table = text.getvalue()
        write_bytes(self.table, table.encode("utf-8" if table.isascii() else "utf-8-sig", "backslashreplace"))


def _cell(value: Any) -> Any:
    """An apostrophe keeps text from being taken for a formula, a number, a date or a bool."""
    if isinstance(value, list):
        return json.dumps(value, ensure_ascii=False)
    return f"'{value}" if isinstance(value, str) and _NOT_KEPT_AS_TEXT.match(value) else value
