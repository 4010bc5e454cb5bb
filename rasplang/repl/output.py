"""Writing to the terminal. Colour is used only on one, and never under NO_COLOR."""

from __future__ import annotations

import os
import re
import sys
from typing import TextIO

from rasplang.errors import printable
from rasplang.grids import SHADES

_HEAT = dict(zip(SHADES[1:], (24, 31, 38, 51)))  # from the terminal's 256 colours
_LABELS = {"error": 31, "warning": 33}


def say(text: object) -> None:
    text = printable(str(text))
    if _coloured(sys.stdout):
        text = re.sub(f"([{SHADES[1:]}])\\1*", lambda run: f"\x1b[38;5;{_HEAT[run[1]]}m{run[0]}\x1b[0m", text)
    print(text, flush=True)


def complain(label: str, problem: object) -> None:
    """An `error` or a `warning`, on standard error."""
    label = f"\x1b[1;{_LABELS[label]}m{label}\x1b[0m" if _coloured(sys.stderr) else label
    print(f"{label}: {printable(str(problem))}", file=sys.stderr, flush=True)


def _coloured(stream: TextIO) -> bool:
    return stream.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"
