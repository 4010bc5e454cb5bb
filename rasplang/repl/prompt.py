"""The interactive console."""

from __future__ import annotations

import os
import sys
import webbrowser
from typing import Any

from prompt_toolkit import PromptSession
from prompt_toolkit.history import FileHistory, InMemoryHistory
from prompt_toolkit.key_binding import KeyBindings, KeyPressEvent
from prompt_toolkit.output import ColorDepth

from rasplang import __version__
from rasplang.files import user_folder
from rasplang.repl.console import Console, is_unfinished
from rasplang.repl.editing import STYLE, Highlighter, Names
from rasplang.repl.output import complain, say


class Terminal(Console):
    def computed(self, name: str | None, value: Any) -> None:
        super().computed(name, value)
        has_screen = sys.platform != "linux" or os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")
        if name is None and isinstance(value, os.PathLike) and has_screen:
            webbrowser.open(value.path.resolve().as_uri())  # type: ignore[attr-defined]

    def interact(self) -> None:
        say(f"rasplang {__version__}. Type `help` for help.\nrunning example is: hello")
        folder = user_folder("XDG_STATE_HOME", "~/.local/state")
        session: PromptSession[str] = PromptSession(
            ">> ",
            multiline=True,
            prompt_continuation=".. ",
            lexer=Highlighter(),
            completer=Names(self.interpreter.scope),
            complete_while_typing=False,
            history=FileHistory(folder / "history") if folder else InMemoryHistory(),
            key_bindings=self._keys(),
            style=STYLE,
            color_depth=ColorDepth.DEPTH_1_BIT if os.environ.get("NO_COLOR") else None,
        )
        while True:
            try:
                text = session.prompt()
            except KeyboardInterrupt:
                continue
            except EOFError:
                return
            try:
                if not self.enter(_closed(text)):
                    return
            except KeyboardInterrupt:
                say("\ncancelled; your definitions are kept")
            except Exception as error:  # a bug of ours must not cost the user their definitions
                complain("error", f"this is a bug in rasplang: {type(error).__name__}: {error}")

    def _keys(self) -> KeyBindings:
        keys = KeyBindings()

        @keys.add("enter")
        def enter(event: KeyPressEvent) -> None:
            """Run a complete statement, and go on to a new line in any other. A blank last line ends that too."""
            buffer = event.current_buffer
            text, line = buffer.text, buffer.document.current_line
            gave_up = not line.strip() and buffer.document.on_last_line and text.count("{") <= text.count("}")
            if buffer.complete_state and buffer.complete_state.current_completion:
                buffer.complete_state = None
            elif self.topic(text) is not None or gave_up or not is_unfinished(text):
                buffer.validate_and_handle()
            else:
                buffer.newline(copy_margin=False)

        keys.add("escape", "enter")(lambda event: event.current_buffer.newline())
        return keys


def _closed(text: str) -> str:
    """A statement that lacks only its `;` gets it."""
    closed = text.rstrip() + ("\n;" if "#" in text.rstrip().rpartition("\n")[2] else ";")
    return closed if is_unfinished(text) and not is_unfinished(closed) else text
