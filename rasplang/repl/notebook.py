"""The console as a magic of IPython and Jupyter."""

from __future__ import annotations

from typing import Any

from IPython.core.magic import no_var_expand
from IPython.display import display

from rasplang.atoms import plain
from rasplang.errors import RaspError, Source, did_you_mean
from rasplang.files import clean_text
from rasplang.repl.console import Console
from rasplang.repl.scripts import Quiet
from rasplang.sops.handles import Handle


class CellError(RaspError):
    """IPython shows its message in place of a traceback."""

    def _render_traceback_(self) -> list[str]:
        return f"error: {self}".split("\n")


class Notebook(Console):
    """All cells share their names. A cell stops at its first error, and so does running all cells."""

    def join(self, shell: Any) -> None:
        @no_var_expand
        def rasp(line: str, cell: str | None = None) -> Any:
            """`%%rasp` runs a cell of RASP, and `%%rasp a b` first copies in the Python variables a and b.

            `value = %rasp EXPRESSION` brings a value out to Python.
            """
            try:
                if cell is None:
                    return self._value_of(line)
                self._copy_in(line.replace(",", " ").split(), shell.user_ns)
                self._run_cell(clean_text(cell))
            except RaspError as error:
                shown = CellError(error.message, span=error.span, hint=error.hint)
                shown.notes = error.notes
                raise shown from None

        shell.register_magic_function(rasp, "line_cell", "rasp")

    def computed(self, name: str | None, value: Any) -> None:
        if name is None and hasattr(value, "_repr_mimebundle_") and not isinstance(value, Handle):
            display(value)
        else:
            super().computed(name, value)

    def goes_on_after(self, error: RaspError) -> bool:
        raise error

    def _copy_in(self, names: list[str], variables: dict[str, Any]) -> None:
        for name in names:
            if name not in variables:
                hint = did_you_mean(name, variables) or "the code goes on the lines below %%rasp"
                raise RaspError(f"there is no Python variable `{name}` to copy in", hint=hint)
            value = plain(variables[name])
            self.interpreter.scope.names[name] = list(value) if isinstance(value, tuple | range) else value

    def _run_cell(self, text: str) -> None:
        self.origin, self.line = "<cell>", 2  # below the magic's own line
        self.enter(text)

    def _value_of(self, expression: str) -> Any:
        self.interpreter.listener = Quiet()
        try:
            self.interpreter.run(Source("<line>", f"{expression}\n;"))
        finally:
            self.interpreter.listener = self
        return self.interpreter.scope.names.get("out")
