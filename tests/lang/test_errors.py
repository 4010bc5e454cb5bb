"""Every mistake gets a place, a cause and a hint."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import rasplang as rl

MISTAKES = [
    # text, line:column, a piece of the message or the hint
    ('r = tokens + 1;\nr("hello");', "1:5", "tokens_int"),
    ('indices("hello") + 1;', "1:1", "run last"),
    ("def f(x):\n  return x;", "1:9", "braces"),
    ("def f(x) {\n  return x;\ny = 1;", "1:10", "never closed"),
    ("for i in [1] {\n  y = 1;\n", "1:14", "never closed"),
    ("x = 1\ny = 2;", "1:6", "missing `;`"),
    ("x = f(1) # note\n", "1:9", "missing `;`"),
    ("def f(x) { return x }", "1:20", "missing `;`"),
    ("def f(x) { y = x; }", "1:19", "must end with `return`"),
    ("def f(x) { for i in x { return i; } return x; }", "1:25", "`return` comes once"),
    ("x = (1 + 2;", "1:5", "never closed"),
    ("x = [1, 2;", "1:5", "never closed"),
    ("x = 1);", "1:6", "closes nothing"),
    ("x = indices * ;", "1:14", "expected a value"),
    ("x = 'a';", "1:5", "double quotes"),
    ("x = “a”;", "1:5", "word processor"),
    ('x = "a;', "1:5", "not closed"),
    ("x = 2 ** 3;", "1:7", "x ^ y"),
    ("x = 1; x += 1;", "1:10", "x = x + y"),
    ("x = [1, 2][0:1];", "1:13", "no slices"),
    ("x = [1, 2,];", "1:10", "comma"),
    ("x = (1, 2);", "1:7", "no tuples"),
    ("x = 1e3;", "1:5", "no exponent"),
    ("x = .5;", "1:5", "0.5"),
    ("x = a && b;", "1:7", "`and`"),
    ("if True { x = 1; }", "1:1", "no `if` statement"),
    ("x = 1 if True;", "1:14", "no `else`"),
    ("x = [i for i in [1] if i];", "1:25", "no filter"),
    ("x = 1 if y = 2 else 3;", "1:12", "=="),
    ("import numpy;", "1:1", "load"),
    ("else = 1;", "1:1", "keyword"),
    ("selector = 1;", "1:1", "reserved"),
    ("indices = 1;", "1:1", "reserved"),
    ("v = [1]; v[0] = 2;", "1:10", "only a name"),
    ('def f() { set example "a"\n return 1; }', "1:11", "console command"),
    ("x = lenght;", "1:5", "`length`"),
    ("x = true;", "1:5", "True"),
    ("x = 2(3);", "1:5", "cannot be called"),
    ("x = select(tokens, tokens);", "1:5", "select(keys, queries, comparison)"),
    ("x = select(tokens, tokens, 3);", "1:5", "comparison"),
    ("x = aggregate(tokens, full_s);", "1:5", "must be a selector"),
    ("x = aggregate(full_s, tokens, [1]);", "1:5", "default"),
    ("x = aggregate(full_s, tokens, defualt=1);", "1:5", "`default`"),
    ("x = full_s + 1;", "1:5", "and, or and not"),
    ("x = full_s and True;", "1:5", "must be a selector"),
    ("x = tokens[indices];", "1:5", "load_from_location"),
    ("x = shift(tokens, 1);", "1:5", "shift(seq, n, filler)"),
    ("\nx = sort(tokens, [1]);", "2:5", "index the list"),
    ('x = average(tokens);\nx("ab");', "1:5", "cannot average strings"),
    ('x = aggregate(full_s, tokens == "a");\nx("ab");', "1:5", "indicator"),
    ('x = 1 / indices if indices > 0 else 0;\nx("ab");', "1:5", "both branches"),
    ("x = 77 in [tokens];", "1:5", "cannot be compared"),
    ("x = [indices] == [tokens];", "1:5", "cannot be compared"),
    ("x = (-8) ^ 0.5;", "1:5", "not a real number"),
    ('set example ""', "1:13", "empty"),
    ('load "sortng";', "1:6", "`sorting`"),
    ('assert tokens == "a";', "1:8", "True or False"),
    ("def f(n) { return f(n + 1); }\nf(0);", "1:19", "calls deep"),
    ("x = range(10 ^ 12);", "1:5", "too long"),
    ("x = 9 ^ 9 ^ 9 ^ 9 ^ 9 ^ 9 ^ 9;", "1:5", "too large"),
    ('x = "ab" * 10 ^ 10;', "1:5", "too large"),
    ("x = " + "(" * 2000 + "1" + ")" * 2000 + ";", "1:1005", "nested"),
    ("v = [];\nfor i in range(5000) { v = [v]; }\nv == v;", "3:1", "deeply nested"),
]


@pytest.mark.parametrize(("text", "place", "says"), MISTAKES, ids=[text[:30] for text, _, _ in MISTAKES])
def test_mistake_is_explained(text, place, says):
    with pytest.raises(rl.RaspError) as caught:
        rl.loads(text)
    error = caught.value
    assert (error.span.place, says in f"{error.message} {error.hint}") == (f"<text>:{place}", True), str(error)
    assert error.hint


def test_error_shows_the_file_the_line_and_a_caret(tmp_path):
    (tmp_path / "p.rasp").write_text("a = 1;\nb = tokens + lenght;\n")
    with pytest.raises(rl.RaspError) as caught:
        rl.load(tmp_path / "p.rasp")
    assert str(caught.value) == (
        "`lenght` is not defined\n"
        f"  --> {tmp_path / 'p.rasp'}:2:14\n"
        "  2 | b = tokens + lenght;\n"
        "    |              ^^^^^^\n"
        "  hint: did you mean `length`?"
    )


def test_failure_on_an_input_names_the_sop_and_the_position():
    with pytest.raises(rl.RaspError) as caught:
        rl.loads("half = 6 / tokens_int;\nr = half + 1;")["r"].batch([[1, 2], [3, 0]])
    assert caught.value.notes == ["in `half`", "at position 1 of input 1, [3, 0]"]


def test_failed_assertion_shows_both_sides():
    with pytest.raises(rl.RaspError, match=r"(?s)assertion failed: why.*left side is \[0, 1\].*right side is \[1\]"):
        rl.loads('assert indices("ab") == [1], "why";')


def test_control_characters_in_a_message_are_spelled_out():
    with pytest.raises(rl.RaspError) as caught:
        rl.loads('x = {"a": 1}["\x1b[2J"];')
    assert "\x1b" not in str(caught.value)


@pytest.mark.parametrize(
    ("text", "count"),
    [
        *[(trap, 1) for trap in ("1 if 1 else 2 if 0 else 3", "1 or 0 and 0", "not 2 < 3", "-2 ^ 2", "7 % 4 * 2")],
        *[(trap, 1) for trap in ("2 ^ 3 ^ 2", "3 > 2 > 1", "0 or 1 in [1]", "1 in [1] if 1 else [2]", "not 1 in [1]")],
        *[
            (plain, 0)
            for plain in ("1 and 0 or 1", "(not 2) < 3", "-(2 ^ 2)", "2 * 7 % 4", "1 if 1 else (2 if 0 else 3)")
        ],
    ],
)
def test_warning_where_precedence_differs_from_pythons(text, count):
    assert len(rl.loads(f"def f() {{ return [{text}]; }}").warnings) == count


WORDS = """x y f tokens indices full_s select aggregate length sort range len zip round first total
0 1 2.5 "a" "" ( ) [ ] { } , ; ; ; : = == < + - * / % ^ // not and or in if else for def return load
set show example examples on s-op selector exit assert dfa nfa wfsa start accept -> # " ' @"""


@given(st.lists(st.sampled_from([*WORDS.split(), "\n"]), max_size=14))
@settings(max_examples=1500)
def test_any_text_runs_or_gets_a_located_error(words):
    try:
        program = rl.loads("x = [1]; y = tokens; def f(v) { return v; }\n" + " ".join(words))
    except rl.RaspError as error:
        assert error.span is not None and str(error)
    else:
        assert "f" in program
