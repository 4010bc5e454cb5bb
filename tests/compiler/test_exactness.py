"""The compiler against the engine."""

from string import ascii_lowercase

import pytest
import torch
from corpus import ROWS, YARDSTICKS, load_row, yardstick
from fuzzing import check_program
from hypothesis import example, given, settings
from hypothesis import strategies as st

import rasplang as rl
from rasplang.protocol import agree


@given(st.integers(0, 2**32))
@settings(max_examples=500)
@example(63)  # a reader in which all of a kept s-op cancels
@example(61014)
@example(4092)  # a constant beyond float32
def test_random_programs_are_exact_or_refused(seed):
    assert check_program(seed, lengths=(1, 2, 3, 5, 8, 8, 13, 13)) in ("torch.float32", "torch.float64", "refused")


def test_few_random_programs_are_refused():
    assert [check_program(seed, lengths=(8,)) for seed in range(1, 200, 2)].count("refused") <= 5


@pytest.mark.parametrize("max_len", [8, 32])
@pytest.mark.parametrize("row", [row for row in ROWS if "vocab" in row], ids=lambda row: row["id"])
def test_corpus(row, max_len, tmp_path):
    sop = load_row(row, tmp_path)
    model = rl.compile(sop, row["vocab"], max_len)
    assert all(
        agree(model.run(case["input"]), case["output"]) for case in row["cases"] if len(case["input"]) <= max_len
    )
    assert rl.verify(model, sop, budget=1000).ok


@pytest.mark.parametrize("max_len", [32, 128])
@pytest.mark.parametrize("name", YARDSTICKS)
def test_yardsticks(name, max_len):
    model = rl.compile(yardstick(name), "(){}" if "dyck" in name else ascii_lowercase, max_len)
    assert rl.verify(model, budget=1000).ok


def test_shuffle_dyck_on_balanced_inputs_of_full_length():
    sop, inputs = yardstick("shuffle_dyck2"), ["({" * 32 + ")}" * 32, "()" * 64, "(" * 64 + ")" * 63 + "}"]
    assert rl.compile(sop, "(){}", 128).batch(inputs) == [[True] * 128, [True] * 128, [False] * 128]


@pytest.mark.parametrize("name", ["size", "hist", "reverse"])
def test_length_512_in_float32(name):
    model = rl.compile(yardstick(name), ascii_lowercase, 512)
    assert model.unembedding.dtype == torch.float32
    assert rl.verify(model, budget=1000).ok


FRACTION = 'frac = aggregate(select(indices, indices, <=), indicator(tokens == "a"));'
FAULTS_OF_PEERS = [
    ("r = selector_width(select(tokens, tokens, ==));", "ab", "a" * 10, [10] * 10),
    ("r = selector_width(select(tokens, tokens, ==));", "ab", "a" * 32, [32] * 32),
    ('load "sorting"; r = reverse;', ascii_lowercase, "jdxcvkprdl", list("ldrpkvcxdj")),
    (FRACTION + "r = frac > 0.5;", "ab", "aaba", [True] * 4),
    (FRACTION + "r = 1 - frac;", "ab", "aaba", [0, 0, 1 / 3, 1 / 4]),
    ("r = average(tokens_int);", [1, 2, 3], [1, 2, 3], [2, 2, 2]),
    ("r = tokens_int - 2;", [1, 2, 3], [1, 2, 3], [-1, 0, 1]),
    (
        "s = select(indices, tokens_int, ==); r = aggregate(s, aggregate(s, indices));",
        range(5),
        [1, 2, 3, 4],
        [2, 3, 0, 0],
    ),
    ("r = tokens;", "ab", "ba", ["b", "a"]),
    ("r = indices;", "ab", "ba", [0, 1]),
    ("r = indices * 0 + 7;", "ab", "ba", [7, 7]),
    ("r = indices; for i in range(60) { r = r + r; }", "ab", "bab", [0, 2**60, 2**61]),
    ("r = indices + length; for i in range(60) { r = (r + r) / 2 + 0 * indices; }", "ab", "ba", [2, 3]),
    ('r = tokens == "aa";', ["aa", "a", "b"], ["aa", "b"], [True, False]),
    ('load "dyck"; r = dyck2;', "(){}", "{(){}{(){}}()}({}({}()){}()){}{}", list("P" * 13 + "T" + "P" * 13 + "TPTPT")),
]


@pytest.mark.parametrize(("text", "vocab", "tokens", "expected"), FAULTS_OF_PEERS)
def test_fault_of_a_peer(text, vocab, tokens, expected):
    assert agree(rl.compile(rl.loads(text)["r"], vocab, 32).run(tokens), expected)


def test_padding_is_not_attended_to():
    assert rl.compile(rl.length, "abcd", 8).batch(["ab", "abcd", ""]) == [[2, 2], [4, 4, 4, 4], []]


@pytest.mark.parametrize(
    "text",
    [
        "average(x) * aggregate(select(indices, indices, <=), x)",
        "max(average(average(x) / (indices + 1)), 0.3)",
        "total(select(x, x, <) or select(indices, indices, >), x / 3)",
        "aggregate(best(select(x, x, <) or select(indices, indices - 1, ==), -x), indices, -1)",
        "selector_width(not last(select(x, x, ==)) and select(indices, 3, !=))",
        'aggregate(select(x, 9, <) and select(x[0], 1, ==), x, "none")',
        "total(select(indices, indices, <=), x - 1) < 0",
        "map(round, x / 2) + 2 ^ 70",
    ],
)
def test_rarer_constructions(text):
    sop = rl.loads(f"x = tokens_int; r = {text};")["r"]
    assert rl.verify(rl.compile(sop, [0, 1, 2, 5], 24), budget=2000).ok


def test_python_functions_compile():
    previous = rl.shift(rl.tokens, 1, "")
    sop = rl.map(lambda a, b, at: (a + b).upper() if at % 2 else b, previous, rl.tokens, rl.indices)
    assert rl.verify(rl.compile(sop, "abc", 6)).exhaustive


def test_answers_come_from_the_weights():
    model = rl.compile(yardstick("reverse"), "abc", 8)
    outputs = model(model.encode(["abc", "cab"]))
    assert outputs.shape == (2, 4, 3)
    assert outputs[:, 1:].argmax(-1).tolist() == [[2, 1, 0], [1, 0, 2]]
    model.layers[1].output.data.zero_()
    assert model.run("abc") != list("cba")


def test_attention_is_the_selector():
    layers = rl.compile(yardstick("reverse"), "abc", 8).attention("abc")
    assert [layer.shape for layer in layers] == [(1, 4, 4)] * 2
    assert layers[1][0].tolist() == [[1, 0, 0, 0], [0, 0, 0, 1], [0, 0, 1, 0], [0, 1, 0, 0]]
