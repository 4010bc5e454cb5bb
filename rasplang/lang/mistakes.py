"""Syntax errors in the user's terms: what went wrong, and what to write instead."""

from __future__ import annotations

from rasplang.errors import RaspError, Span
from rasplang.lang.words import BRACKETS, KEYWORDS, Word


class Unfinished(RaspError):
    """The text ends inside a statement, so more text could complete it."""


_CHARACTERS = {
    "'`": 'strings take double quotes: "a"',
    "“”‘’„": 'this quote was curled by a word processor: write "',
    "&": "write `and`",
    "|": "write `or`",
    "!~": "write `not`",
    ".": "a number has digits on both sides of its point, as in 0.5; and values have no attributes: write f(x)",
    "−–—": "write the plain minus sign -",
    "≤≥≠": "write <=, >= or !=",
    "?": "write `a if condition else b`",
}
_PAIRS = {
    ("*", "*"): "a power is written x ^ y",
    ("/", "*"): "a comment begins with #",
    ("=", "<"): "write <=",
    ("=", ">"): "write >=",
    ("==", "="): "write ==",
}
_FOREIGN = {
    "import": 'write: load "name";',
    "from": 'write: load "name";',
    "lambda": "define a function: def f(x) { return x; }",
    "while": "loop over a list: for i in range(10) { ... }",
    "elif": "write: a if p else (b if q else c)",
    "function": "write: def f(x) { return x; }",
    "let": "write: x = 1;",
    "var": "write: x = 1;",
    "set": 'write: set example "hello"',
    "show": "write: show example",
    "examples": "write: examples on, or: examples off",
}
_COMMANDS = (("set", "example"), ("show", "example"), ("examples", "on"), ("examples", "off"), ("full", "seq"))
_WANTED = {"NAME": "a name", "STRING": "a string", "IN": "`in`", "ELSE": "`else`", "LPAR": "`(`", "LBRACE": "`{`"}
_WANTED |= {"RPAR": "`)`", "RSQB": "`]`", "RBRACE": "`}`", "COMMA": "`,`", "COLON": "`:`", "SEMICOLON": "`;`"}
_WANTED |= {"ON": "`on`", "OFF": "`off`", "EXAMPLE": "`example`", "DISPLAY": "`display`", "_ARROW": "`->`"}


def explain(word: Word, expected: set[str], before: list[Word], opened: list[Word]) -> RaspError:
    """The error for `word`, which cannot follow the words `before` it. `opened` are the brackets still open."""
    previous = before[-1] if before else Word("SEMICOLON", ";", word.span)
    message, span, hint = (
        _stray_character(word)
        or _habit(word, previous, expected, before, opened)
        or _missing(word, previous, expected, opened)
        or (f"expected {_wanted(expected)}, but found `{word.text}`", word.span, _general_hint(word, expected))
    )
    return (Unfinished if word.type == "$END" else RaspError)(message, span=span, hint=hint)


Explanation = tuple[str, Span, str] | None


def _stray_character(word: Word) -> Explanation:
    if word.type != "UNKNOWN":
        return None
    if word.text == '"':
        return "this string is not closed on its line", word.span, 'end it with "; strings have no escapes'
    hints = [hint for characters, hint in _CHARACTERS.items() if word.text in characters]
    hint = hints[0] if hints else "outside strings and comments, names are ASCII letters, digits and _"
    shown = f"`{word.text}`" if word.text.isprintable() else f"U+{ord(word.text):04X}"
    return f"unexpected character {shown}", word.span, hint


def _habit(word: Word, previous: Word, expected: set[str], before: list[Word], opened: list[Word]) -> Explanation:
    """Ways of writing that other languages allow."""
    text, inside, found = word.text, opened[-1].text if opened else "", f"unexpected `{word.text}`"
    if (previous.text, text) in _PAIRS:
        return f"there is no `{previous.text}{text}`", previous.span.to(word.span), _PAIRS[previous.text, text]
    if text == "=" and previous.text in ("+", "-", "*", "/"):
        return f"there is no `{previous.text}=`", previous.span.to(word.span), f"write x = x {previous.text} y;"
    if text == ":" and inside == "[":
        return "there are no slices", word.span, "use a comprehension: [v[i] for i in range(1, 3)]"
    if text == ":" and "LBRACE" in expected:
        return "a body goes in braces, not after `:`", word.span, "write: def f(x) { return x; }  or: for x in v { }"
    if text in BRACKETS.values() and previous.text == ",":
        return "a comma cannot come last", previous.span, "remove it"
    if (text in ("=", ",") and previous.text in KEYWORDS) or (text in KEYWORDS and _is_assigned(word)):
        keyword = word if text in KEYWORDS else previous
        return f"`{keyword.text}` is a keyword, so it cannot be a name", keyword.span, "choose another name"
    if previous.text in (";", "{", "}") and "DEF" in expected:
        if text in ("if", "else"):
            return "there is no `if` statement", word.span, "write: x = a if condition else b;"
        if text == "return":
            return "`return` comes once, as the last statement of a function", word.span, "bind the value to a name"
        if text == "//":
            return found, word.span, "a comment begins with #"
    if inside == "{" and (previous.text, text) in _COMMANDS:
        return "a console command cannot stand inside a block", previous.span, "move it to the top level"
    if previous.type == "NAME" and previous.text in _FOREIGN and word.span.line == previous.span.line:
        return f"`{previous.text}` cannot be used like this", previous.span, _FOREIGN[previous.text]
    if previous.type in ("INT", "FLOAT") and word.type == "NAME" and previous.span.end == word.span.start:
        hint = "numbers have no exponent, and a product needs its sign: write 10 ^ -3 or 2 * x"
        return f"`{previous.text}{text}` is not a number", previous.span.to(word.span), hint
    if text == "=" and previous.type != "SEMICOLON" and not _starts_line(previous, before[-2:][0]):
        return found, word.span, "to compare, write ==; a statement assigns once"
    return None


def _missing(word: Word, previous: Word, expected: set[str], opened: list[Word]) -> Explanation:
    after = Span(previous.span.source, previous.span.end, previous.span.end + 1)
    stops = word.type in ("$END", "SEMICOLON") or word.text in BRACKETS.values() or _starts_line(word, previous)
    closing = BRACKETS[opened[-1].text] if opened else ""
    if word.text == "}" and "RETURN" in expected and closing == "}" and previous.text in ("{", "}", ";"):
        return "a function must end with `return`", word.span, "add `return value;` before this `}`"
    if word.text in BRACKETS.values() and not opened:
        return f"this `{word.text}` closes nothing", word.span, "remove it, or add the opening bracket"
    if "ELSE" in expected and "SEMICOLON" not in expected:
        return "this `if` has no `else`", after, "write `a if condition else b`; comprehensions have no filter"
    if "INT" in expected and "DEF" not in expected and "FOR" not in expected and stops:
        return f"expected a value after `{previous.text}`", after, "finish the expression"
    if closing in (")", "]") and stops and word.text != closing:
        return f"this `{opened[-1].text}` is never closed", opened[-1].span, f"add the missing `{closing}`"
    if "SEMICOLON" in expected and previous.text not in (";", "{") and stops:
        return "missing `;` at the end of this statement", after, "every statement ends with `;`"
    if closing == "}" and (word.type == "$END" or expected <= {"RBRACE", "SEMICOLON"}):
        return "this `{` is never closed", opened[-1].span, "add the missing `}`; `return` comes last in a function"
    if word.type == "$END":
        return f"the text ends here, but {_wanted(expected)} must follow", after, "finish the statement"
    return None


def _general_hint(word: Word, expected: set[str]) -> str:
    if word.text == "," and "RPAR" in expected:
        return "there are no tuples: write a list, [a, b]"
    if "PLUS" in expected and "INT" not in expected:
        return "an operator, a comma or a `;` is missing before it"
    return "see `help` for the form of each statement"


def _wanted(expected: set[str]) -> str:
    if "DEF" in expected:
        return "a statement"
    if "INT" in expected:
        return "a value"
    if "PLUS" in expected:
        return "an operator or the end of the expression"
    return " or ".join(text for kind, text in _WANTED.items() if kind in expected) or "something else"


def _starts_line(word: Word, previous: Word) -> bool:
    return "\n" in word.span.source.text[previous.span.end : word.span.start]


def _is_assigned(word: Word) -> bool:
    rest = word.span.source.text[word.span.end : word.span.end + 80].lstrip()
    return rest.startswith("=") and not rest.startswith("==")
