"""Programs as Python sees them."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any

from rasplang import progress
from rasplang.atoms import describe
from rasplang.errors import Caution, RaspError, Source
from rasplang.files import PathLike, clean_text
from rasplang.lang.interpreter import Interpreter, Listener, library


class Program(Mapping[str, Any], Listener):
    """The names that a program defines. `warnings` lists where its precedence differs from Python's."""

    def __init__(self) -> None:
        self.warnings: list[Caution] = []
        self.interpreter = Interpreter(self, library())

    def warned(self, caution: Caution) -> None:
        self.warnings.append(caution)

    def __getitem__(self, name: str) -> Any:
        return self.interpreter.scope.lookup(str(name))

    def __contains__(self, name: object) -> bool:
        return name in self.interpreter.scope.names

    def __iter__(self) -> Iterator[str]:
        return iter(self.interpreter.scope.public())

    def __len__(self) -> int:
        return len(self.interpreter.scope.public())

    def __repr__(self) -> str:
        return f"<Program with {', '.join(self) or 'no names'}>"


def load(path: PathLike) -> Program:
    """Run a .rasp file, printing nothing, and give its names."""
    program = Program()
    with progress.silenced():
        program.interpreter.run_file(path)
    return program


def loads(text: str) -> Program:
    """Run a program's text, printing nothing, and give its names."""
    if not isinstance(text, str):
        raise RaspError(f"loads takes a program's text, but got {describe(text)}", hint="rl.load(path) reads a file")
    program = Program()
    with progress.silenced():
        program.interpreter.run(Source("<text>", clean_text(text)))
    return program


def classic_library() -> dict[str, Any]:
    return library().public()
