"""S-ops from Python: building them, batches, and long inputs."""

import operator
import pickle
import subprocess
import sys
import tracemalloc
from collections import Counter

import numpy as np
import pytest
from corpus import yardstick

import rasplang as rl


def test_python_builds_the_same_graph_as_the_language():
    flip = rl.select(rl.indices, rl.length - 1 - rl.indices, "==")
    assert rl.aggregate(flip, rl.tokens).node is yardstick("reverse").node
    assert rl.sort(rl.tokens, rl.tokens).node is yardstick("sorted").node
    built = rl.where((rl.indices > 1) & ~(rl.tokens == "a"), 2**rl.indices, round(rl.indices / 2) % 3)
    written = rl.loads('r = 2 ^ indices if indices > 1 and not (tokens == "a") else round(indices / 2) % 3;')
    assert built.node is written["r"].node
    assert (~flip | rl.select(rl.tokens, "a", operator.lt))("ab") == [[True, False], [False, True]]


def test_map_takes_any_function_and_calls_it_once_for_each_distinct_value():
    calls = []
    shout = rl.map(
        lambda token, odd: calls.append(token) or (token.upper() if odd else token), rl.tokens, rl.indices % 2
    )
    assert shout("abab" * 100)[:4] == ["a", "B", "a", "B"]
    assert sorted(calls) == ["a", "b"]


def test_errors_in_python_point_at_the_users_line():
    with pytest.raises(rl.RaspError, match=r"(?s)int\(\"x\"\) raised ValueError.*test_interface\.py.*rl\.map"):
        rl.map(int, rl.tokens)("1x")


@pytest.mark.parametrize(
    "misuse", [bool, list, lambda sop: sop(5), lambda sop: sop([[1]]), lambda sop: sop.batch("ab")]
)
def test_misuse_is_a_rasp_error(misuse):
    with pytest.raises(rl.RaspError):
        misuse(rl.tokens == "a")


def test_round_does_not_drop_its_digits_silently():
    with pytest.raises(rl.RaspError, match="round takes one argument"):
        round(rl.indices / 3, 1)


def test_abs_runs_and_compiles():
    distance = abs(rl.tokens_int - rl.average(rl.tokens_int))
    assert distance([0, 1, 5]) == [2, 1, 3]
    assert rl.verify(rl.compile(distance, [0, 1, 5], 5)).ok


def test_caret_points_to_pythons_power():
    with pytest.raises(rl.RaspError, match=r"write \*\* for a power"):
        2 ^ rl.indices


def test_sops_survive_pickling_with_their_names_at_any_depth():
    program = rl.loads("""
        load "gates";
        x = {"0": 1, "1": 2}[tokens] + (tokens in ["1"]) + XOR(tokens);
        for i in range(3000) { x = x + 1; }
    """)
    sop = rl.map(operator.neg, program["x"]).named("r")
    assert sop("011") == [-3001, -3004, -3003]
    code = "import pickle, sys; sop = pickle.load(sys.stdin.buffer); print(sop.name, sop('011'))"
    other = subprocess.run([sys.executable, "-c", code], input=pickle.dumps(sop), capture_output=True)
    assert other.stdout == b"r [-3001, -3004, -3003]\n", other.stderr
    assert pickle.loads(pickle.dumps(yardstick("sorted"))).node is yardstick("sorted").node


def test_results_are_plain_python_values():
    values = rl.loads("r = True if indices == 0 else (indices if indices == 1 else indices / 4);")["r"]("abc")
    assert [(value, type(value)) for value in values] == [(True, bool), (1, int), (0.5, float)]


def test_ragged_batch_is_not_padded():
    assert rl.length.batch(["ab", "", "abcd"]) == [[2, 2], [], [4, 4, 4, 4]]


def test_array_gives_an_array():
    numbers = np.random.default_rng(0).integers(50, size=(700, 30))
    assert np.array_equal(rl.sort(rl.tokens_int, rl.tokens_int).batch(numbers), np.sort(numbers, 1))
    letters = np.array([list("abc"), list("cca")])
    assert yardstick("reverse").batch(letters).tolist() == [list("cba"), list("acc")]


def test_long_input_needs_no_table():
    text = "".join(np.random.default_rng(0).choice(list("abcdefg"), 200_000))
    counts = Counter(text)
    tracemalloc.start()
    found = [yardstick(name)(text) for name in ("hist", "reverse", "sorted", "frac_prevs")]
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert found[:3] == [[counts[letter] for letter in text], list(text[::-1]), sorted(text)]
    assert found[3][-1] == counts["a"] / len(text)
    assert peak < 1000 * len(text)


def test_float_means_round_as_a_left_to_right_sum():
    values = [0.1, 0.2, 0.3, 1e16, -1e16, 0.7]
    later = rl.aggregate(rl.select(rl.indices, rl.indices, ">="), rl.tokens_float)
    expected = [float(np.cumsum(values[start:])[-1]) / (len(values) - start) for start in range(len(values))]
    assert later(values) == expected


def test_running_and_drawing_a_program_does_not_import_torch(tmp_path):
    (tmp_path / "p.rasp").write_text('load "gates"; load "sorting"; sorted("ba"); XOR("1"); draw(sorted); draw(OR);')
    code = "import sys, rasplang.cli as c; assert not c.main(['run', 'p.rasp']); sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], cwd=tmp_path, capture_output=True).returncode == 0
