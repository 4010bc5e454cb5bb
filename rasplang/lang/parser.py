"""Text to syntax tree."""

from __future__ import annotations

import sys
from functools import cache
from typing import Any

from lark import Lark, UnexpectedCharacters, UnexpectedToken

from rasplang import limits
from rasplang.errors import RaspError, Source, Span
from rasplang.files import package_folder, read_text, user_folder
from rasplang.lang.syntax import Statement
from rasplang.lang.tree import TreeBuilder
from rasplang.lang.words import BRACKETS, Word, readings


@cache
def _lark() -> Lark:
    folder = user_folder("XDG_CACHE_HOME", "~/.cache")
    cached = str(folder / f"parser-{sys.implementation.cache_tag}.cache") if folder else False
    text = read_text(package_folder("grammar") / "rasp.lark")
    return Lark(text, parser="lalr", lexer="basic", transformer=TreeBuilder(), cache=cached)


def lex(source: Source) -> list[Word]:
    """The words of a text. The last is `$END`, or `UNKNOWN` for a character that begins no word."""
    words = []
    try:
        for token in _lark().parse_interactive(source.text).lexer_thread.lex(None):
            start: Any = token.start_pos
            words.append(Word(token.type, token.value, Span(source, start, start + len(token))))
    except UnexpectedCharacters as error:
        at: Any = error.pos_in_stream
        return [*words, Word("UNKNOWN", error.char, Span(source, at, at + 1))]
    end = words[-1].span.end if words else 0
    return [*words, Word("$END", "", Span(source, end, end))]


def parse(source: Source) -> list[Statement]:
    """The statements of a text, up to its end or an `exit`."""
    interactive = _lark().parse_interactive("")
    parser: Any = interactive.parser_state
    expected = parser.parse_conf.states
    words = lex(source)
    fed: list[Word] = []
    opened: list[Word] = []
    in_example = False
    for word, soft in readings(words):
        try:
            if in_example and not opened and _ends_line(fed[-1], word):
                in_example = False
                parser.feed_token(word._replace(type="_END_OF_LINE"))
            if soft and (word.type not in expected[parser.position] or (opened and word.text in ("exit", "quit"))):
                word = word._replace(type="NAME")
            statements = parser.feed_token(word, word.type == "$END")
            if word.type in ("EXIT", "QUIT"):
                return parser.feed_token(word._replace(type="$END"), True)
        except UnexpectedToken:
            from rasplang.lang.mistakes import explain

            raise explain(word, interactive.accepts(), fed, opened) from None
        in_example = in_example or (word.type == "EXAMPLE" and "SET" in (fed[-1].type, fed[-2:][0].type))
        fed.append(word)
        if word.text in BRACKETS:
            opened.append(word)
            if len(opened) > limits.BRACKET_DEPTH:
                message = f"brackets are nested more than {limits.BRACKET_DEPTH:,} deep"
                raise RaspError(message, span=word.span, hint="give the inner parts names")
        elif word.text in (")", "]", "}"):
            opened.pop()
    return statements


def _ends_line(previous: Word, word: Word) -> bool:
    gap = word.span.source.text[previous.span.end : word.span.start]
    return word.type in ("$END", "SEMICOLON") or ("\n" in gap and previous.type != "EXAMPLE")
