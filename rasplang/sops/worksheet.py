"""Many s-ops on one input, each costing only what it adds to those before it. The REPL's examples are run so."""

from __future__ import annotations

from functools import lru_cache
from typing import Any

from rasplang.atoms import Tokens, identity, plain
from rasplang.errors import RaspError
from rasplang.graph.nodes import Node, in_order
from rasplang.sops.handles import Handle

_LONGEST = 1_000  # values on a longer input are not worth their memory


class Worksheet:
    def __init__(self, tokens: Tokens) -> None:
        from rasplang.engine.column import Pool

        self._tokens, self._pool = tokens, Pool()
        self._values: dict[Node, Any] = {}
        self._errors: dict[Node, RaspError] = {}

    def run(self, handle: Handle) -> Any:
        from rasplang.engine.run import Evaluator

        new = in_order([handle.node], lambda x: () if x in self._values or x in self._errors else x.children)
        try:
            for error in filter(None, map(self._errors.get, new)):
                raise error.with_traceback(None)
            if len(self._tokens) <= _LONGEST:
                found = Evaluator(handle.node, self._values, self._pool).lists([self._tokens], lenient=True)[0]
                if found is not None:
                    return plain(found)
            return handle.run(self._tokens)
        except RaspError as error:
            self._errors[handle.node] = error
            raise


def worksheet(tokens: Tokens) -> Worksheet:
    """The same one for as long as the input stays the same."""
    if isinstance(tokens, str):
        return _recent(tokens, None)
    return _recent(tuple(tokens), tuple(map(identity, tokens)))


@lru_cache(2)
def _recent(tokens: Tokens, kinds: object) -> Worksheet:
    return Worksheet(tokens)
