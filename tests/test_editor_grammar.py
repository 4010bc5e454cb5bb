"""The TextMate grammar, through the TextMate tokenizer of the editor babi, against the language's own lexer."""

import json
from pathlib import Path

import pytest
from babi.highlight import Grammars, highlight_line

from rasplang.errors import Source
from rasplang.lang.parser import lex
from rasplang.lang.words import COMMAND_WORDS, KEYWORDS, NEW_WORDS

ROOT = Path(__file__).parents[1]
EXTENSION = ROOT / "editors" / "vscode"
COMPILER = Grammars(str(EXTENSION)).compiler_for_scope("source.rasp")
SAMPLE = """load "a#b";  set s-op example "x"  # "note
dfa start { start start; for i in [1] { (i) -> start on "}"; } accept 1; }
counter c { a -> a on "x" when n == 0 do n + 1; }
start = dfa if when else iffy2 // 1.5;  nfa n {}  wfsa w {}
def f(x) { assert x; return g(tokens); } y = "open
z = 1;
"""


def scopes(text):
    """The innermost scope of each character."""
    state, found = COMPILER.root_state, []
    for number, line in enumerate(text.splitlines(keepends=True)):
        state, regions = highlight_line(COMPILER, state, line, number == 0)
        found += [region.scope[-1] for region in regions for _ in range(region.start, region.end)]
    assert state == COMPILER.root_state, "a block was left open"
    return found


@pytest.mark.parametrize("folder", ["stdlib", "examples", "tests/programs"])
def test_it_agrees_with_the_lexer(folder):
    for path in (ROOT / folder).rglob("*.rasp"):
        text = path.read_text(encoding="utf-8")
        found = scopes(text)
        for word in lex(Source(path.name, text))[:-1]:
            (scope,) = set(found[word.span.start : word.span.end])
            assert scope.startswith("string") == (word.type == "STRING"), word
            assert scope.startswith("constant.numeric") == (word.type in ("INT", "FLOAT")), word
            assert not scope.startswith(("comment", "invalid")), word
            assert word.text not in KEYWORDS or scope.startswith(("keyword", "storage")), word


def test_every_keyword_is_known():
    for word in (*KEYWORDS, *COMMAND_WORDS):
        assert scopes(f"{word}\n")[0].startswith("keyword"), word
    found = scopes(SAMPLE)
    for word in NEW_WORDS:
        assert found[SAMPLE.index(f"{word} ")].startswith(("keyword", "storage")), word


@pytest.mark.parametrize(
    ("piece", "scope"),
    [
        ("#b", "string"),
        ('"note', "comment"),
        ("s-op", "keyword"),
        ("start {", "entity.name.type"),
        ("start start", "keyword"),
        ("start; for", "variable.other"),
        ("accept", "keyword"),
        ("start =", "variable.other"),
        ("dfa if", "variable.other"),
        ("when else", "variable.other"),
        ("2 //", "variable.other"),
        ("f(x)", "entity.name.function"),
        ("g(", "support.function"),
        ("tokens", "variable.language"),
        ("open", "invalid"),
        ("z =", "variable.other"),
    ],
)
def test_a_word_is_coloured_by_its_place(piece, scope):
    assert scopes(SAMPLE)[SAMPLE.index(piece)].startswith(scope)


def test_the_extension_names_its_files():
    contributes = json.loads((EXTENSION / "package.json").read_text())["contributes"]
    (language,), (grammar,) = contributes["languages"], contributes["grammars"]
    assert json.loads((EXTENSION / grammar["path"]).read_bytes())["scopeName"] == grammar["scopeName"]
    assert json.loads((EXTENSION / language["configuration"]).read_text())["comments"] == {"lineComment": "#"}
