import io

import pytest
from prompt_toolkit.application import create_app_session
from prompt_toolkit.document import Document
from prompt_toolkit.input import create_pipe_input
from prompt_toolkit.output import DummyOutput

from rasplang import registry
from rasplang.files import user_folder
from rasplang.repl.console import Console
from rasplang.repl.editing import Highlighter, Names
from rasplang.repl.prompt import Terminal


@pytest.fixture
def piped(capsys):
    def run(text):
        Console().feed(io.StringIO(text))
        return capsys.readouterr()

    return run


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ('x = tokens == "l";', '     s-op: x\n \t Example: x("hello") = [F, F, T, T, F] (bools)\n'),
        ("length;", '     s-op: length\n \t Example: length("hello") = [5]*5 (ints)\n'),
        ('(indices / 3)("abc");', "\t =  [0.0, 0.333, 0.667] (floats)\n"),
        ('select(indices, indices, <)("ab");', "\t = \n \t\t\t     a b\n \t\t\t a |    \n \t\t\t b | 1  \n"),
        ('a, b = "a", 7;', '    value: a =  "a"\n    value: b =  7\n'),
        ('[1, "a"]; d = {"a": 1};', "     list: out = [1, 'a']\n     dict: d = {'a': 1}\n"),
        ("def f(a, b) {\n  return a;\n}", "     console function: f(a, b)\n"),
        ('set s-op example [1, "b"]\nshow example', "\ts-op example: [1, 'b']\n\tselector example: \"hello\"\n"),
        ("examples off\nx = tokens;", "     s-op: x\n"),
        (
            'full seq display on\n(indices > 1)("abc");',
            "\t = \n \t\tinput:   a b c \t (strings)\n \t\toutput:      T \t (bools)\n",
        ),
        ("for i in [1, 2] { x = i; print(x, [x]); }", "1 [1]\n2 [2]\n"),
        ("x = 1; quit()\nx = 2;", "    value: x =  1\n"),
    ],
)
def test_print_formats(piped, text, shown):
    assert piped(text) == (shown, "")


def test_load_lists_names_without_examples(piped):
    shown = piped('load "addition";').out
    assert shown == "     addition function: long_addition(base)\n     s-op: add_binary\n     s-op: add_decimal\n"


def test_it_goes_on_after_each_kind_of_error(piped):
    out, err = piped("a = nothing; b = 1;\nc = 2\nd = 3;\ne = (4;\nf = [5,\n")
    assert out == "    value: b =  1\n    value: d =  3\n"
    assert [line.strip() for line in err.splitlines() if "-->" in line] == [
        f"--> <console>:{place}" for place in ("1:5", "2:6", "4:5", "5:8")
    ]


def test_sop_that_fails_on_the_example_is_defined_and_explained(piped):
    out = piped('x = tokens_int;\nx("12");').out
    assert "has no value" in out and "<console>:1" in out and out.endswith("[1, 2] (ints)\n")


def test_tokens_cannot_drive_the_terminal(piped):
    assert "\x1b" not in piped('tokens("\x1b[2J"); print("\x1b");').out


def test_every_built_in_has_help(piped):
    for name in [*registry.BUILTINS, "sort", "full_s", "range", "dfa", "dyck"]:
        out, err = piped(f"help {name}")
        assert len(out.split()) >= 4 and "None\n" not in out and not err, name
    assert "selector_width" in piped("help").out


def test_completion():
    console = Console()
    console.enter("select_mine = 1;")

    def choices(text):
        return [choice.text for choice in Names(console.interpreter.scope).get_completions(Document(text), None)]

    assert choices("x = select_m") == ["select_mine"]
    assert choices("compile(sort(a, b), max") == ["max_len=", "max"]
    assert choices('load "dy') == ['dyck";']


def test_highlighting_keeps_the_text():
    line = 'def f(x) { return select(x, "#", ==) * 2; } # note'
    pieces = Highlighter().lex_document(Document(line))(0)
    assert "".join(text for _, text in pieces) == line
    assert {("class:keyword", "def"), ("class:builtin", "select"), ("class:string", '"#"')} <= set(pieces)
    assert pieces[-1] == ("class:comment", " # note")


def type_keys(keys, terminal=None):
    with create_pipe_input() as pipe, create_app_session(pipe, DummyOutput()):
        pipe.send_text(keys + "\x04")
        (terminal or Terminal()).interact()


def test_multi_line_editing_cancelling_and_history(capsys):
    type_keys("def f(x) {\r\rreturn x + 1;\r}\rlost = 1\x03y = f(1)\r\r")
    assert capsys.readouterr().out.splitlines()[2:] == ["     console function: f(x)", "    value: y =  2"]
    assert "+return x + 1;" in (user_folder("XDG_STATE_HOME", "") / "history").read_text()


def test_interrupted_work_keeps_the_definitions(capsys):
    def interrupt():
        raise KeyboardInterrupt

    terminal = Terminal()
    terminal.interpreter.scope.names["work"] = interrupt
    type_keys("x = 1;\rdef f() { return work(); }\rx = f();\rx;\r", terminal)
    assert capsys.readouterr().out.endswith("cancelled; your definitions are kept\n    value: out =  1\n")
