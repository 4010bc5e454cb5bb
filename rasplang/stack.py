"""Room for deep recursion, and protection from it."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager

from rasplang import limits

_USUAL_ROOM = 1_000


def deep_stack() -> AbstractContextManager[None]:
    """Calls from Python to Python use no C stack, so only the interpreter's limit stands in the way."""
    return _limited(max(sys.getrecursionlimit(), 40 * limits.CALL_DEPTH))


@contextmanager
def shallow_stack() -> Iterator[None]:
    """For C code that recurses, as json and pickle do. Under `deep_stack` it would crash before it met the limit."""
    from traceback import walk_stack

    with _limited(sum(1 for _ in walk_stack(sys._getframe())) + _USUAL_ROOM):
        yield


@contextmanager
def _limited(limit: int) -> Iterator[None]:
    before = sys.getrecursionlimit()
    sys.setrecursionlimit(limit)
    try:
        yield
    finally:
        sys.setrecursionlimit(before)
