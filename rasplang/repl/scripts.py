"""What running a file shows."""

from __future__ import annotations

from typing import Any

from rasplang.atoms import Tokens
from rasplang.errors import Caution
from rasplang.lang.functions import Function
from rasplang.lang.interpreter import Interpreter, Listener, library
from rasplang.repl import display
from rasplang.repl.output import complain, say
from rasplang.sops.handles import Handle


class Quiet(Listener):
    """Shows warnings alone."""

    def __init__(self) -> None:
        self.interpreter = Interpreter(self, library())

    def warned(self, caution: Caution) -> None:
        complain("warning", caution)


class Script(Quiet):
    """Shows what the program asks to see: expression statements and `print`."""

    def computed(self, name: str | None, value: Any) -> None:
        if name is not None:
            return
        if hasattr(value, "noun") and not isinstance(value, Handle | Function):
            if getattr(value, "value", None) is not None:  # a picture of an s-op
                say(f"\t =  {display.sequence(value.value)}")
            say(f"{value}\n")
        else:
            say(display.named("out", value, self.interpreter.settings))

    def ran(self, model: Any, tokens: Tokens, result: Any) -> None:
        say(display.applied(model, tokens, result, self.interpreter.settings))

    def asked_for_example(self, kind: str | None) -> None:
        for shown, tokens in self.interpreter.settings.example.items():
            if kind in (None, shown):
                say(f"\t{shown} example: {display.example_text(tokens)}")

    def printed(self, values: tuple[Any, ...]) -> None:
        say(" ".join(display.written(x) if isinstance(x, list | dict | int) else str(x) for x in values))
