"""From the lexer's tokens to the words that the parser is fed.

Only the classic keywords of expressions and blocks are keywords everywhere. The others count as such only where a
statement could not mean anything else, so that classic programs may use `dfa` or `assert` as names.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from rasplang.errors import Span

KEYWORDS = ("if", "else", "not", "and", "or", "in", "for", "def", "return")
COMMAND_WORDS = ("load", "set", "show", "example", "examples", "selector", "on", "off", "exit", "quit")
NEW_WORDS = ("dfa", "nfa", "wfsa", "counter", "when", "do", "assert")
RESERVED = frozenset(
    [*KEYWORDS, *COMMAND_WORDS, "True", "False", "indices", "out", "range", "zip", "len", "round", "indicator", "draw"]
    + [f"tokens_{kind}" for kind in ("str", "int", "float", "bool", "asis")]
)
"""Words that cannot be bound."""

BRACKETS = {"(": ")", "[": "]", "{": "}"}
_SOFT = frozenset([*COMMAND_WORDS, *NEW_WORDS, "full", "seq", "display"])
_EXPRESSION_STARTS = frozenset(["NAME", "INT", "FLOAT", "STRING", "LPAR", "LSQB", "LBRACE", "MINUS", "PLUS", "NOT"])
_COMMAND_STARTS = {
    "set": ("example", "selector", "s"),
    "show": ("example", "selector", "s"),
    "selector": ("example", "examples"),
    "examples": ("on", "off"),
    "full": ("seq",),
}


class Word(NamedTuple):
    type: str
    text: str
    span: Span


def readings(words: list[Word]) -> Iterator[tuple[Word, bool]]:
    """Each word, and whether it is a name unless the parser expects the keyword there."""
    skip = 0
    for at, word in enumerate(words):
        if skip:
            skip -= 1
        elif word.text == "s" and _texts(words, at, 4) in (("s", "-", "op", "example"), ("s", "-", "op", "examples")):
            skip = 2
            yield Word("S_OP", "s-op", word.span.to(words[at + 2].span)), False
        elif word.text not in _SOFT:
            yield word, False
        elif _may_be_keyword(words, at):
            skip = 2 * (word.text in ("exit", "quit") and _texts(words, at + 1, 2) == ("(", ")"))
            yield word, True
        else:
            yield word._replace(type="NAME"), False


def _texts(words: list[Word], at: int, count: int) -> tuple[str, ...]:
    return tuple(word.text for word in words[at : at + count])


def _may_be_keyword(words: list[Word], at: int) -> bool:
    text, following = words[at].text, words[min(at + 1, len(words) - 1)]
    is_name = following.type == "NAME" or following.text in _SOFT
    if text in _COMMAND_STARTS:
        return following.text in _COMMAND_STARTS[text]
    if text in ("dfa", "nfa", "wfsa", "counter"):
        return is_name
    if text == "assert":
        return (is_name or following.type in _EXPRESSION_STARTS) and not _is_whole_call(words, at + 1)
    return following.text != "="


def _is_whole_call(words: list[Word], at: int) -> bool:
    """Whether the rest of the statement is one pair of round brackets."""
    depth = 0
    for end in range(at, len(words) - 1):
        depth += (words[end].text == "(") - (words[end].text == ")")
        if depth == 0 or words[end].text == ";":
            return end > at and words[end + 1].text == ";"
    return False
