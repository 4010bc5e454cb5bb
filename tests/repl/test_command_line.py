import json
import subprocess
import sys
from inspect import signature
from pathlib import Path

import pytest

import rasplang as rl
from rasplang.cli import main
from rasplang.repl.arguments import VERBS

PROGRAM = """load "gates";
reverse = aggregate(select(indices, length - 1 - indices, ==), tokens);
half = tokens_int / 2;
reverse("ab");
hist = selector_width(select(tokens, tokens, ==));
"""


@pytest.fixture
def rasp(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    Path("p.rasp").write_text(PROGRAM)

    def run(command):
        return main(command.split("|") if "|" in command else command.split()), *capsys.readouterr()

    return run


@pytest.mark.parametrize(
    ("command", "shown"),
    [
        ("run p.rasp", "\t =  [b, a] (strings)\n"),
        ("run p.rasp --sop reverse --input hello", "[o, l, l, e, h]\n"),
        ("run p.rasp --input aab --json", "[2, 2, 1]\n"),
        ("run p.rasp:XOR --input 010", "True\n"),
        ("run|p.rasp|--sop|reverse|--words|--input|the cat|--json", '["cat", "the"]\n'),
    ],
)
def test_run(rasp, command, shown):
    assert rasp(command) == (0, shown, "")


def test_run_on_a_file_of_inputs(rasp):
    Path("in.txt").write_bytes(b"\xef\xbb\xbf12\r\n\r\n4\r\nx\r\n6")
    status, out, err = rasp("run p.rasp --sop half --inputs in.txt --json")
    assert (status, out) == (1, "[0.5, 1.0]\n[]\n[2.0]\n")
    assert "p.rasp:3" in err and "line 4 of in.txt" in err


def test_compile_train_verify_compare_and_draw(rasp):
    assert "L1.H0" in rasp("compile p.rasp --sop reverse --vocab abc --max-len 6 -o m.safetensors")[1]
    assert rasp("run m.safetensors --input abc")[1] == "[c, b, a]\n"
    assert "exhaustive" in rasp("verify m.safetensors p.rasp:reverse")[1]
    assert rasp("verify m.safetensors p.rasp:hist")[0] == 1
    record = json.loads(rasp("train p.rasp --sop reverse --vocab abc --max-len 6 --steps 9 --json -o t.safetensors")[1])
    assert record["steps"] == 9
    report = json.loads(rasp("compare m.safetensors t.safetensors --json -o r.svg")[1])
    assert report["models"] == ["m", "t"] and report["heads"]
    assert rasp("draw p.rasp --sop XOR -o a.pdf")[0] == 0
    assert Path("a.pdf").stat().st_size and Path("r.svg").stat().st_size


def test_test_runs_every_file(rasp):
    Path("a.rasp").write_text("assert 1 == 2;")
    Path("b.rasp").write_text("assert 1 == 1; assert True;")
    status, out, err = rasp("test .")
    assert (status, out.splitlines()[-1]) == (1, "2 passed, 1 failed")
    assert "b.rasp: 2 assertions" in out and "a.rasp:1:8" in err


@pytest.mark.parametrize(
    ("command", "says"),
    [
        ("run none.rasp", "No such file"),
        ("run p.rasp --sop revers --input a", "did you mean `reverse`"),
        ("run p.rasp --sop max --input a", "cannot be run"),
        ("compile p.rasp --sop reverse --vocab ab --causal", "p.rasp:2"),
        ("draw p.rasp -o p.rasp/x.svg", "cannot write"),
    ],
)
def test_errors_have_a_status_and_no_traceback(rasp, command, says):
    status, out, err = rasp(command)
    assert (status, out, err[:6]) == (1, "", "error:") and says in err


def test_a_file_stops_at_its_first_error(rasp):
    Path("bad.rasp").write_text("print(1);\nx = y;\nprint(2);")
    assert rasp("run bad.rasp")[:2] == (1, "1\n")


def test_piped_input_runs_and_exits():
    done = subprocess.run(
        [sys.executable, "-m", "rasplang"], input=b"\xef\xbb\xbfx = y;\r\n1 + 1;\r\n", capture_output=True
    )
    assert (done.returncode, done.stdout) == (1, b"    value: out =  2\n")
    assert b"`y` is not defined" in done.stderr


def test_demo(capsys):
    assert main(["run", str(Path(__file__).parents[2] / "examples" / "demo.rasp")]) == 0
    shown = capsys.readouterr().out
    assert "compiled L1.H0" in shown and "by_count, gru" in shown and "gru, weighted" in shown


def test_train_takes_every_argument_of_the_function():
    assert set(VERBS["train"].passed.split()) == set(signature(rl.train).parameters) - {"target"}


def test_train_on_a_file_of_samples_and_go_on(rasp):
    Path("d.csv").write_text("string,label\n" + "".join(f"{n:b},{n % 2}\n" for n in range(200)))
    first = "train d.csv --arch cnn --pool sum --readout linear --steps 3 --save n.safetensors --json"
    assert json.loads(rasp(first)[1])["steps"] == 3
    assert json.loads(rasp("train d.csv --resume n.safetensors --steps 2 --json")[1])["steps"] == 5
    net = rl.read("n.safetensors")
    assert (net.shape["pool"], net.interface.readout.kind) == ("sum", "linear")


def test_train_under_a_program_and_draw_a_page(rasp):
    train = "train p.rasp:hist --vocab ab --max-len 4 --steps 2 --supervise"
    assert "cannot supervise gru" in rasp(f"{train} --arch gru")[2]
    assert rasp(f"{train} --positions sinusoid -o n.safetensors")[0] == 0
    assert rasp("draw n.safetensors --input abb -o n.html")[0] == 0
    assert "image/svg" in Path("n.html").read_text(encoding="utf-8")
