"""The console without its keyboard: it takes text, shows every result, and goes on after errors."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from rasplang.errors import RaspError, Source
from rasplang.lang.mistakes import Unfinished
from rasplang.lang.parser import lex, parse
from rasplang.lang.words import BRACKETS, COMMAND_WORDS
from rasplang.repl import display
from rasplang.repl.help import help_text, topic_of
from rasplang.repl.output import complain, say
from rasplang.repl.scripts import Script


class Console(Script):
    def __init__(self) -> None:
        super().__init__()
        self.failed = False
        self.origin, self.line = "<console>", 1

    def computed(self, name: str | None, value: Any) -> None:
        if name is None:
            super().computed(name, value)
        else:
            say(display.named(name, value, self.interpreter.settings))

    def loaded(self, names: dict[str, Any]) -> None:
        for name, value in names.items():
            say(display.named(name, value, None))

    def goes_on_after(self, error: RaspError) -> bool:
        complain("error", error)
        self.failed = True
        return True

    def topic(self, text: str) -> str | None:
        """What a line asks for help on, if it does."""
        return None if self.interpreter.scope.binds("help") else topic_of(text)

    def enter(self, text: str) -> bool:
        """Run what was typed. Gives False to leave."""
        source = Source(self.origin, text, self.line)
        self.line += text.count("\n") + 1
        try:
            if (topic := self.topic(text)) is None:
                return self.interpreter.run(source)
            say(help_text(topic, self.interpreter.scope))
        except RaspError as error:
            self.goes_on_after(error)
        return True

    def feed(self, lines: Iterable[str]) -> None:
        """Run piped input, each statement as soon as it is complete."""
        pending: list[str] = []
        opened: list[str] = []
        for line in lines:
            pending.append(line.rstrip("\n"))
            words = [word.text for word in lex(Source("", line)) if word.type != "$END"]
            broken = _track(opened, words)
            may_end = not opened and (words[-1:] in ([";"], ["}"]) or not set(words).isdisjoint(COMMAND_WORDS))
            alone = len(pending) == 1 and (not words or self.topic(line) is not None)
            if broken or alone or (may_end and not is_unfinished("\n".join(pending))):
                if not self._enter_lines(pending):
                    return
                pending, opened = [], []
        if pending:
            self._enter_lines(pending)

    def _enter_lines(self, lines: list[str]) -> bool:
        """A statement that lacks its `;` does not take the next one with it."""
        text = "\n".join(lines)
        try:
            parse(Source("", text))
        except RaspError as error:
            if error.span and error.message.startswith("missing `;`") and not set("{}") & set(text[: error.span.start]):
                cut = error.span.line
                return self.enter("\n".join(lines[:cut])) and (not lines[cut:] or self._enter_lines(lines[cut:]))
        return self.enter(text)


def is_unfinished(text: str) -> bool:
    """Whether more lines could complete a text."""
    try:
        parse(Source("", text))
    except RaspError as error:
        return isinstance(error, Unfinished)
    return False


def _track(opened: list[str], words: list[str]) -> bool:
    """Keep the stack of open brackets. Gives True where no later line could mend the text."""
    for word in words:
        if word in BRACKETS:
            opened.append(word)
        elif word in BRACKETS.values():
            if not opened or BRACKETS[opened.pop()] != word:
                return True
        elif (word == ";" and opened[-1:] in (["("], ["["])) or word == '"':
            return True
    return False
