"""Room for deep recursion."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from contextlib import contextmanager

from rasplang import limits


@contextmanager
def deep_stack() -> Iterator[None]:
    """Calls from Python to Python use no C stack, so only the interpreter's limit stands in the way."""
    limit = sys.getrecursionlimit()
    sys.setrecursionlimit(max(limit, 40 * limits.CALL_DEPTH))
    try:
        yield
    finally:
        sys.setrecursionlimit(limit)
