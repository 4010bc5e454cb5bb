"""Good files, damaged at random from fixed seeds. Each must give a value or a RaspError, and print nothing.

FUZZ_ROUNDS=5000 makes a longer hunt.
"""

import os
import random
import re
from contextlib import suppress
from pathlib import Path

import pytest

import rasplang as rl
from rasplang.errors import Source
from rasplang.lang.parser import parse
from rasplang.protocol import Model

ROOT = Path(__file__).parents[2]
ROUNDS = int(os.environ.get("FUZZ_ROUNDS", "150"))
PIECES = [
    *"\"'\\,;:=#<>()[]{}|&*-+./ \t\n\r\0",
    *["", "0", "-1", "1.5", "99999999999999999999", "9" * 5000, "1e999", "nan", "inf"],
    *"²٣εé“\ufeff",
    *["null", "true", "[]", "{}", '""', "[[]]", "->", "<eps>", "&#0;", "\\ud800", "\u2028", "\x85"],
]
PROGRAM = """load "gates";
def twice(x) { return x + x; }
s = select(indices, length - 1, <=) and not select(tokens, "a", ==);
x, y = aggregate(s, indices / 2, default=0), {k: [1, "b"][k] for k in range(2)};
for i, c in zip([1, 2], "ab") { z = twice(x) if tokens in [c] else total(last(s), i) % 2; }
dfa d { start p; accept q; p -> q on "a", "b"; for i in [1] { q -> (i) on "a"; } }
wfsa w { start p: 0.5; accept p; p -> p on "a": 2; }
counter n { start p; accept p when k == 0; p -> p on "a" do k + 1; }
set example "ab"
assert d("a"), "why"; z("abc"); w(tokens)("aa"); n("a");
"""
AUTOMATA = """dfa d { start p; accept q; p -> q on "a", "é"; q -> p on "b"; }
wfsa w { start p; accept q: 2; p -> q on "a": 0.5; }
"""


def damaged(text, seed):
    """A few words dropped, doubled, swapped or replaced; sometimes cut short, or with a byte changed."""
    rng, words = random.Random(seed), re.findall(r"\w+|\W", text)
    for _ in range(rng.choice([1, 1, 1, 2, 4])):
        at, piece = rng.randrange(len(words)), rng.choice(rng.choice([PIECES, words]))
        words[at] = rng.choice(["", piece, piece, words[at] + piece, words[at] * 2])
    data = bytearray("".join(words).encode())
    if data and rng.random() < 0.1:
        data[rng.randrange(len(data))] = rng.randrange(256)
    return data[: rng.randrange(len(data) + 1)] if rng.random() < 0.1 else data


def survives(path, reader):
    """How many of the damaged files were read, and how many refused."""
    text, refused = path.read_text(encoding="utf-8"), 0
    reader(path)
    for seed in range(ROUNDS):
        path.write_bytes(data := damaged(text, seed))
        try:
            reader(path)
        except rl.RaspError as error:
            refused += bool(str(error))
        except Exception as error:
            error.add_note(f"seed {seed}: {bytes(data[:600])}")
            raise
    return ROUNDS - refused, refused


def read_and_use(path):
    value = rl.read(path)
    str(value)
    if isinstance(value, Model):
        with suppress(rl.RaspError):
            value.batch(["", "a", "ab"])


@pytest.mark.parametrize(
    ("kind", "extension"),
    [
        *(("dfa", extension) for extension in ("dot", "att", "jff", "rasp", "json")),
        *(("wfsa", extension) for extension in ("dot", "att", "rasp", "json")),
        *(("labelled", extension) for extension in ("csv", "tsv", "train", "json")),
        *(("strings", extension) for extension in ("txt", "pautomac")),
        *(("grammar", extension) for extension in ("cfg", "json")),
        ("counter", "json"),
    ],
)
def test_readers(kind, extension, tmp_path, capfd):
    program, strings = rl.loads(PROGRAM + AUTOMATA), ["01", "", "110", "1"]
    values = {"dfa": program["d"], "wfsa": program["w"], "counter": program["n"], "grammar": rl.cfg("S -> a S b | c")}
    values |= {"labelled": rl.samples(strings, [True, False, True, None]), "strings": strings}
    rl.write(values[kind], path := tmp_path / f"file.{extension}")
    assert all(survives(path, read_and_use))
    assert capfd.readouterr() == ("", "")


def test_programs(tmp_path):
    (path := tmp_path / "file.rasp").write_text(PROGRAM)
    assert all(survives(path, rl.load))


def test_a_syntax_error_always_has_its_place():
    texts = [path.read_text(encoding="utf-8") for path in sorted((ROOT / "stdlib").glob("*.rasp"))]
    places = []
    for seed in range(ROUNDS):
        try:
            parse(Source("x", damaged(texts[seed % len(texts)], seed).decode(errors="replace")))
        except rl.RaspError as error:
            places.append(f"--> {error.span.place}" in str(error))
    assert places and all(places)


def test_a_damaged_net_is_refused_or_unchanged(tmp_path):
    net, path = rl.compile(rl.shift(rl.tokens, 1, "_"), vocab="ab", max_len=3), tmp_path / "net.safetensors"
    rl.write(net, path)
    good, refused = path.read_bytes(), 0
    for seed in range(ROUNDS):
        rng, data = random.Random(seed), bytearray(good)
        at = rng.randrange(rng.choice([8, len(data), len(data)]))
        data[at : rng.choice([at, at + 1, at + 1, len(data)])] = rng.randbytes(rng.choice([0, 1, 1]))
        path.write_bytes(data)
        try:
            assert rl.read(path).batch(["ab", "bba"]) == [["_", "a"], ["_", "b", "b"]]
        except rl.RaspError as error:
            refused += path.name in str(error)
    assert refused > ROUNDS / 2
