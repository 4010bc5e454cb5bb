"""Highlighting and completion for the prompt."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from glob import escape, glob
from inspect import signature
from pathlib import Path

from prompt_toolkit.completion import CompleteEvent, Completer, Completion
from prompt_toolkit.document import Document
from prompt_toolkit.formatted_text import StyleAndTextTuples
from prompt_toolkit.lexers import Lexer
from prompt_toolkit.styles import Style

from rasplang import registry
from rasplang.errors import RaspError, Source
from rasplang.lang.functions import Function
from rasplang.lang.interpreter import STDLIB, library
from rasplang.lang.parser import lex
from rasplang.lang.scopes import CORE, Scope
from rasplang.lang.words import COMMAND_WORDS, KEYWORDS, NEW_WORDS

STYLE = Style.from_dict(
    {
        "keyword": "ansimagenta",
        "builtin": "ansicyan",
        "string": "ansigreen",
        "number": "ansiyellow",
        "comment": "ansibrightblack",
        "rprompt": "ansibrightblack",
    }
)
_KEYWORDS = (*KEYWORDS, *COMMAND_WORDS, *NEW_WORDS, "help")
_CLASSES = {"STRING": "string", "INT": "number", "FLOAT": "number"}


class Highlighter(Lexer):
    """Colours what the language's own lexer finds."""

    def lex_document(self, document: Document) -> Callable[[int], StyleAndTextTuples]:
        return lambda number: list(self._pieces(document.lines[number]))

    def _pieces(self, line: str) -> Iterator[tuple[str, str]]:
        at = 0
        for word in lex(Source("", line))[:-1]:
            known = word.text in registry.BUILTINS or word.text in CORE or word.text in library().names
            kind = "keyword" if word.text in _KEYWORDS else "builtin" if known else _CLASSES.get(word.type, "name")
            yield from (("", line[at : word.span.start]), (f"class:{kind}", word.text))
            at = word.span.end
        yield {"#": "class:comment", '"': "class:string"}.get(line[at:].lstrip()[:1], ""), line[at:]


class Names(Completer):
    """Completes names, the keyword arguments of the call around the cursor, and the files of a `load`."""

    def __init__(self, scope: Scope) -> None:
        self.scope = scope

    def get_completions(self, document: Document, complete_event: CompleteEvent) -> Iterator[Completion]:
        line = document.current_line_before_cursor
        if loading := re.search(r'\bload\s*"([^"]*)$', line):
            typed, paths = loading[1], glob(escape(loading[1]) + "*")
            choices = [path.stem + '";' for path in STDLIB.glob("*.rasp") if path.stem != "classic"]
            choices += [path + "/" for path in paths if Path(path).is_dir()]
            choices += [path.removesuffix(".rasp") + '";' for path in paths if path.endswith(".rasp")]
        elif line.count('"') % 2:
            return
        else:
            typed = re.split(r"\W", line)[-1]
            choices = [*self._parameters(document.text_before_cursor), *sorted([*self.scope.visible(), *_KEYWORDS])]
        for choice in dict.fromkeys(choices):
            if choice.startswith(typed):
                yield Completion(choice, -len(typed))

    def _parameters(self, text: str) -> list[str]:
        words = [word.text for word in lex(Source("", text))]
        calls: list[str] = []
        for before, word in zip(["", *words], words):
            calls = [*calls, before] if word == "(" else calls[:-1] if word == ")" else calls
        try:
            callee = self.scope.lookup(calls[-1]) if calls else None
        except RaspError:
            return []
        if isinstance(callee, Function):
            return [f"{name}=" for name in callee.parameters]
        parameters = signature(callee).parameters.values() if hasattr(callee, "__code__") else ()  # type: ignore[arg-type]
        return [f"{parameter.name}=" for parameter in parameters if parameter.default is not parameter.empty]
