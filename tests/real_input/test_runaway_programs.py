"""Programs that would never end, or would fill the memory, run under a cap on both."""

import re
import resource
import subprocess
import sys

import pytest

import rasplang as rl

CASES = {
    "def f(x) { return f(x + 1); } f(tokens_int);": "10,000 calls deep",
    "def f(x) { return [f(y) for y in [x]]; } f(1);": "10,000 calls deep",
    'def f(x) { return map(f, tokens)("abc"); } f(1);': "map inside a map",
    "range(10 ^ 30);": "range is too long",
    "9 ^ (9 ^ 9);": "int would be too large",
    "2.0 ^ 100000;": "too large for a float",
    "_x = 2; for i in range(100) { _x = _x * _x; }": "int would be too large",
    '"a" * 10 ^ 12;': "string would be too large",
    "[1] * 10 ^ 12;": "list would be too large",
    '"%999999999999d" % 1;': "string would be too large",
    '(tokens * 10 ^ 9)("abc");': "string would be too large",
    '(tokens_int ^ (10 ^ 9))("23");': "int would be too large",
    '(tokens * (indices * 1000))("a" * 10000);': "would take over 500,000,000 bytes",
    'select(indices, indices, <)("a" * 1000000);': "at most 5,000 tokens",
    'generate(tokens, "a", max_new=10 ^ 12);': "max_new must be",
    "(" * 2000 + "1" + ")" * 2000 + ";": "nested more than 1,000 deep",
    'load "a";': "a.rasp -> b.rasp -> a.rasp",
    'regex("((a{1000}){1000}){1000}");': "automaton is too large",
    'read("/dev/zero", format="csv");': "not UTF-8 text",
    'compile(tokens, vocab="ab", max_len=10 ^ 9);': "max_len must be",
    "compile(sort(tokens, tokens), vocab=range(40000), max_len=2048);": "40,000 values with 40,000",
    "train(tokens, width=10000, layers=100);": "parameters, and the limit is",
}


def capped():
    resource.setrlimit(resource.RLIMIT_DATA, (3 << 30, 3 << 30))
    resource.setrlimit(resource.RLIMIT_CPU, (120, 120))


def test_each_is_refused_at_its_place_and_the_repl_goes_on(tmp_path):
    (tmp_path / "a.rasp").write_text('load "b";')
    (tmp_path / "b.rasp").write_text('load "a";')
    text = "\n".join([*CASES, "7 ^ 9000;"])
    command = [sys.executable, "-m", "rasplang"]
    done = subprocess.run(command, input=text, capture_output=True, text=True, cwd=tmp_path, preexec_fn=capped)
    assert done.returncode == 1 and done.stdout.endswith("<25,267 bits>\n"), done.stderr
    errors = re.split(r"(?m)^error: ", done.stderr)[1:]
    for line, (error, says) in enumerate(zip(errors, CASES.values(), strict=True), 1):
        assert says in error and f"<console>:{line}:" in error, error


def test_maps_may_nest_a_little_also_after_a_refusal():
    def nested(depth):
        return rl.map(lambda token: nested(depth - 1)([token])[0], rl.tokens) if depth else rl.tokens

    with pytest.raises(rl.RaspError, match="more than 20 deep"):
        nested(21).answers(["ab"])
    assert nested(20)("ab") == ["a", "b"]


def test_a_task_too_deep_to_send_is_refused_in_a_program_too(tmp_path):
    deep = "x = [1]; for i in range(100000) { x = [x]; }"
    with pytest.raises(rl.RaspError, match="cannot be sent"):
        rl.loads(f'{deep} def f(t) {{ return t; }} sweep(map(f, tokens), to="{tmp_path}");')
