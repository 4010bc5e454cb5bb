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
    try:
        print(f"{label}: {printable(str(problem))}", file=sys.stderr, flush=True)
    except OSError:  # there is nowhere left to say so, and the exit status still tells
        discard(sys.stderr)


def discard(stream: TextIO) -> None:
    """Give up on a stream that cannot be written, or Python would fail on it again as it exits."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def _coloured(stream: TextIO) -> bool:
    return stream.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"
