"""Where names are looked up."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from rasplang import registry
from rasplang.errors import RaspError, did_you_mean
from rasplang.lang import operators

CORE: dict[str, Any] = {"True": True, "False": False, "None": None}
CORE |= {function.__name__: function for function in (operators.range, operators.zip, operators.len, operators.round)}
"""The names that the language has and Python does not need."""

_HINTS = {
    "true": "write True",
    "false": "write False",
    "out": "`out` is the last value computed, and there is none yet",
    "sum": "total(full_s, x) adds up an s-op",
    "mean": "average(x) is the mean over all positions",
    "abs": "write max(x, -x)",
    "int": "round(x) gives an int, and tokens_int reads the tokens as ints",
    "help": "`help` works in the REPL, on a line of its own",
}


class UnknownName(RaspError, KeyError):
    """Also a KeyError, so that a program works as a mapping."""


class Scope:
    """Beyond the outermost scope lie the built-ins."""

    __slots__ = ("names", "parent", "prefix")

    def __init__(self, parent: Scope | None, prefix: str = "") -> None:
        self.names: dict[str, Any] = {}
        self.parent = parent
        self.prefix = prefix  # for the names of s-ops that are bound here

    def lookup(self, name: str) -> Any:
        scope: Scope | None = self
        while scope is not None:
            if name in scope.names:
                return scope.names[name]
            scope = scope.parent
        if name in CORE:
            return CORE[name]
        if name in registry.BUILTINS:
            return registry.resolve(name)
        hint = (
            _HINTS.get(name) or did_you_mean(name, self.visible()) or f'define it first; a string is written "{name}"'
        )
        raise UnknownName(f"`{name}` is not defined", hint=hint)

    def binds(self, name: str) -> bool:
        return name in self.names or (self.parent is not None and self.parent.binds(name))

    def visible(self) -> Iterator[str]:
        yield from self.names
        yield from self.parent.visible() if self.parent else [*CORE, *registry.BUILTINS, "print"]

    def public(self) -> dict[str, Any]:
        return {name: value for name, value in self.names.items() if name != "out" and not name.startswith("_")}
