"""A progress bar for long work. It shows only on a terminal, on standard error, and leaves nothing behind."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from rasplang.errors import printable

_SILENT = ContextVar("silent", default=False)


@contextmanager
def silenced() -> Iterator[None]:
    token = _SILENT.set(True)
    try:
        yield
    finally:
        _SILENT.reset(token)


@contextmanager
def bar(title: str) -> Iterator[Callable[[float, str], None]]:
    """Gives a function to call with the share that is done and a few words of status."""
    if _SILENT.get() or not sys.stderr.isatty():
        yield lambda done, status: None
        return
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn

    columns = TextColumn("{task.description}", markup=False), BarColumn(24), TimeElapsedColumn()
    status_column = TextColumn("{task.fields[status]}", markup=False)
    with silenced(), Progress(*columns, status_column, console=Console(stderr=True), transient=True) as progress:
        task = progress.add_task(printable(title), total=1.0, status="")
        yield lambda done, status: progress.update(task, completed=done, status=status)
