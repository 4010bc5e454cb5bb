"""The command as a process: pipes, signals, exit statuses, JSON and colour."""

import json
import os
import pty
import signal
import subprocess
import sys
from pathlib import Path
from subprocess import PIPE

import pytest

from rasplang import limits
from rasplang.cli import main

RASP = [sys.executable, "-m", "rasplang"]
PROGRAM = """reverse = aggregate(select(indices, length - 1 - indices, ==), tokens);
number = tokens_float;
mixed = [True, 1, 1.0][indices];
before = select(indices, indices, <);
hist = selector_width(select(tokens, tokens, ==));
"""


@pytest.fixture(autouse=True)
def program(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("PYTHONUNBUFFERED", raising=False)
    Path("p.rasp").write_text(PROGRAM)


@pytest.mark.parametrize(
    ("options", "shown"),
    [
        ("--sop hist --sop reverse --input aab", "[2, 2, 1]\t[b, a, a]\n"),
        ("--sop hist --sop reverse --input ab --json", '{"hist": [1, 1], "reverse": ["b", "a"]}\n'),
        ("--sop mixed --input abc", "[T, 1, 1.0]\n"),
        ("--sop before --input ab --json", "[[false, false], [true, false]]\n"),
    ],
)
def test_answers(capsys, options, shown):
    assert main(["run", "p.rasp", *options.split()]) == 0
    assert capsys.readouterr() == (shown, "")


def test_json_is_strict(capsys):
    main(["run", "p.rasp:number", "--words", "--input", "nan inf -inf 0.1", "--json"])
    assert json.loads(capsys.readouterr().out, parse_constant=pytest.fail) == ["NaN", "Infinity", "-Infinity", 0.1]


def test_test_prints_a_json_object_a_file(capsys):
    Path("q.rasp").write_text("assert True;\nassert 1 == 2;")
    assert main(["test", "p.rasp", "q.rasp", "--json"]) == 1
    good, bad = map(json.loads, capsys.readouterr().out.splitlines())
    assert good == {"file": "p.rasp", "ok": True, "assertions": 0, "error": None}
    assert (bad["ok"], bad["assertions"]) == (False, 1) and "q.rasp:2:8" in bad["error"]


@pytest.mark.parametrize(
    "command",
    [
        "run p.rasp --sop hist",
        "run p.rasp --input a --inputs b",
        "run - --inputs -",
        "run",
        "walk",
        "sweep p.rasp --seed 1,x",
        "sweep p.rasp --seed 0-99999999999",
    ],
)
def test_wrong_usage_is_status_2(capsys, command):
    with pytest.raises(SystemExit, match="2"):
        main(command.split())
    out, err = capsys.readouterr()
    assert not out and err.startswith("usage: rasp")


@pytest.mark.parametrize(
    ("command", "says"),
    [
        ("run m.safetensors", "needs an input"),
        ("run p.rasp:hist", "needs an input"),
        ("run p.rasp:hist --sop reverse --input a", "--sop reverse has no program"),
        ("train p.rasp -o net.txt", ".safetensors"),
        ("train p.rasp -o p.rasp/net.safetensors", "p.rasp is not a folder"),
        ("compile p.rasp --sop hist --sop reverse", "1 model at most"),
    ],
)
def test_refusals_come_before_any_work(capsys, command, says):
    assert main(command.split()) == 1
    out, err = capsys.readouterr()
    assert not out and says in err


def test_the_failing_line_is_found_deep_in_a_file(capsys):
    Path("in.txt").write_text("1\n" * 70_000 + "x\n1\n")
    assert main(["run", "p.rasp:number", "--inputs", "in.txt"]) == 1
    out, err = capsys.readouterr()
    assert out == "[1.0]\n" * 70_000 and "line 70001 of in.txt" in err


def test_an_endless_line_is_refused(capsys, monkeypatch):
    monkeypatch.setattr(limits, "STRING_LENGTH", 100_000)
    Path("in.txt").write_text("a\n" + "b" * 200_000)
    assert main(["run", "p.rasp", "--inputs", "in.txt"]) == 1
    assert "line 2 of in.txt is too long" in capsys.readouterr().err


@pytest.mark.parametrize(("sent", "status"), [(signal.SIGINT, -signal.SIGINT), (signal.SIGTERM, 143)])
def test_a_pipe_gets_each_answer_at_once_and_a_signal_ends_it_quietly(sent, status):
    with subprocess.Popen(
        [*RASP, "run", "p.rasp", "--inputs", "-"],
        stdin=PIPE,
        stdout=PIPE,
        stderr=PIPE,
        bufsize=0,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        for line, answer in [(b"aab\n", b"[2, 2, 1]\n"), (b"x\r\n", b"[1]\n")]:
            process.stdin.write(line)
            assert process.stdout.readline() == answer
        process.send_signal(sent)
        assert (process.wait(), process.stderr.read()) == (status, b"")


def test_a_reader_that_leaves_ends_it_quietly():
    Path("in.txt").write_text("abc\n" * 100_000)
    with subprocess.Popen([*RASP, "run", "p.rasp", "--inputs", "in.txt"], stdout=PIPE, stderr=PIPE) as process:
        assert process.stdout.readline() == b"[1, 1, 1]\n"
        process.stdout.close()
        assert (process.wait(), process.stderr.read()) == (141, b"")


@pytest.mark.skipif(sys.platform != "linux", reason="uses /dev/full")
@pytest.mark.parametrize(
    ("tail", "status", "says"),
    [
        ("run p.rasp --input a >/dev/full", 1, "error: cannot write the output: No space left on device\n"),
        ("--help >/dev/full", 1, "error: cannot write the output: No space left on device\n"),
        ("run none.rasp 2>/dev/full", 1, ""),
        ("run p.rasp --input a >&- <&-", 0, ""),
    ],
)
def test_full_and_closed_streams(tail, status, says):
    done = subprocess.run(["sh", "-c", f'"$@" {tail}', "sh", *RASP], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (status, says)


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_memory_does_not_grow_with_the_inputs():
    def peak_kilobytes(lines):
        Path("in.txt").write_text("the quick brown fox\n" * lines)
        code = "import sys, rasplang.cli as c; c.main(); sys.stderr.write(open('/proc/self/status').read())"
        command = [sys.executable, "-c", code, "run", "p.rasp:reverse", "--inputs", "in.txt"]
        done = subprocess.run(command, stdout=subprocess.DEVNULL, stderr=PIPE, text=True, check=True)
        return int(done.stderr.split("VmHWM:")[1].split()[0])

    assert peak_kilobytes(200_000) < peak_kilobytes(20_000) + 3_000


@pytest.mark.parametrize(("no_color", "coloured"), [("", True), ("1", False)])
def test_colour_needs_a_terminal_and_obeys_no_color(no_color, coloured):
    screen, terminal = pty.openpty()
    environment = os.environ | {"NO_COLOR": no_color, "TERM": "xterm"}
    subprocess.run([*RASP, "run", "none.rasp"], stderr=terminal, env=environment)
    shown = os.read(screen, 1000)
    os.close(screen), os.close(terminal)
    assert b"cannot read" in shown and (b"\x1b[" in shown) == coloured


def test_running_a_program_imports_nothing_heavy():
    Path("q.rasp").write_text('load "p"; hist("aab");')
    code = "import sys, rasplang.cli as c; c.main(['run', 'q.rasp']); print(*sys.modules)"
    loaded = set(subprocess.check_output([sys.executable, "-c", code], text=True).split())
    assert "numpy" in loaded
    assert not loaded & {"torch", "scipy", "matplotlib", "rich", "prompt_toolkit", "json", "rasplang.automata"}


def test_extract(capsys):
    Path("ends.rasp").write_text('ends = tokens == "b";')
    assert main(["extract", "ends.rasp", "--vocab", "ab", "--example", "aab", "--json", "-o", "ends.dot"]) == 0
    assert json.loads(capsys.readouterr().out)["kind"] == "dfa"
    Path("in.txt").write_text("aab\nba\n")
    main(["run", "ends.dot", "--inputs", "in.txt"])
    assert capsys.readouterr().out == "True\nFalse\n"
