"""The library against plain Python, and compiled."""

from collections import Counter
from itertools import accumulate
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import rasplang as rl

MODULES = sorted(path.stem for path in (Path(__file__).parents[2] / "stdlib").glob("*.rasp"))
LIBRARY = rl.loads("".join(f'load "{name}";' for name in ("histograms", "sorting", "running", "dyck", "addition")))
words = st.text("abc", min_size=1, max_size=12)
numbers = st.lists(st.integers(-3, 5), min_size=1, max_size=12)


def run(function, tokens, *arguments):
    return LIBRARY[function](rl.tokens_asis, *arguments)(tokens)


@given(words)
def test_histograms(word):
    counts = Counter(word)
    ranked = [letter for letter, _ in counts.most_common()]
    assert LIBRARY["hist"](word) == [counts[letter] for letter in word]
    assert LIBRARY["double_hist"](word) == [list(counts.values()).count(counts[letter]) for letter in word]
    assert LIBRARY["most_freq"](word) == list("".join(ranked).ljust(len(word), "_"))
    assert run("mode", word)[0] == ranked[0]
    assert run("count_distinct", word)[0] == len(counts)


@given(numbers)
def test_sorting(values):
    assert run("sort_descending", values, rl.tokens_int) == sorted(values, reverse=True)
    assert run("argsort", values) == sorted(range(len(values)), key=values.__getitem__)
    assert run("reversed", values) == values[::-1]
    assert [run(name, values)[0] for name in ("minimum", "maximum")] == [min(values), max(values)]
    assert run("is_sorted", values)[0] == (values == sorted(values))
    assert run("keep_where", values, rl.tokens_int > 0, 0) == sorted((max(x, 0) for x in values), key=lambda x: not x)


@given(numbers)
def test_running(values):
    assert run("running_sum", values) == list(accumulate(values))
    assert run("running_mean", values) == [total / count for count, total in enumerate(accumulate(values), 1)]
    assert run("running_max", values) == list(accumulate(values, max))
    assert run("running_min", values) == list(accumulate(values, min))
    assert run("running_count", values, 1) == list(accumulate(int(x == 1) for x in values))
    assert (
        run("latest", values, rl.tokens_int > 0, 0) == list(accumulate([0, *values], lambda a, b: max(b, 0) or a))[1:]
    )


def dyck_verdict(word):
    stack = []
    for letter in word:
        if letter in "([{":
            stack.append(letter)
        elif letter in ")]}" and (not stack or stack.pop() + letter not in ("()", "[]", "{}")):
            return "F"
    return "P" if stack else "T"


@given(st.lists(st.sampled_from(["(", ")", "{", "}", "[]", "()", "({", "})", "x"]), min_size=1, max_size=10))
def test_dyck(pieces):
    word = "".join(pieces)
    assert LIBRARY["dyck3"](word) == [dyck_verdict(word[: end + 1]) for end in range(len(word))]


def test_dyck_has_no_float_error_on_a_long_input():
    assert LIBRARY["dyck2"]("{(){}{(){}}()}({}({}()){}()){}{}")[-5:] == list("TPTPT")


@given(st.integers(0, 10**20), st.integers(0, 10**20))
def test_long_addition(a, b):
    assert int("".join(map(str, LIBRARY["add_decimal"](f"{a}+{b}")))) == a + b
    assert int("".join(map(str, LIBRARY["add_binary"](f"{a:b}+{b:b}"))), 2) == a + b


VOCABULARIES = {"dyck": "(){}[]", "addition": "0123456789+", "running": "01"}


@pytest.mark.parametrize("module", [name for name in MODULES if name != "classic"])
def test_every_sop_and_automaton_compiles_at_32(module):
    sources = [value for value in rl.loads(f'load "{module}";').values() if hasattr(value, "answers")]
    assert sources
    for source in sources:
        arch = "wfsa" if module == "pdfas" else None
        model = rl.compile(source, source.vocab or VOCABULARIES.get(module, "abcde"), 32, arch=arch)
        assert rl.verify(model, source, budget=2000).ok, source.name


CALLS = """running_histogram(tokens) is_new(tokens) count_distinct(tokens) mode(tokens) rank(tokens) argsort(tokens)
maximum(x) minimum(x) is_sorted(x) keep_where(x,x>1,0) running_sum(x) running_mean(x) running_count(x,1)
running_share(x,1) running_max(x) running_min(x) latest(x,x>1,-1) depth(["01"]) is_dyck(["01","23"]) count(x,1)
contains(x,1) max(x,indices) min(x,1) average(x) load_from_location(x,x) shift(x,2,0) mark_first_instance(x,1)
mark_last_instance(x,1) aggregate(select_from_first(x,1),indices) aggregate(select_from_last(x,1),indices) sort(x,-x)
aggregate(select_next_identical(x),indices) has_focus(select(x,x,>))"""


@pytest.mark.parametrize("call", CALLS.split())
def test_every_function_compiles_at_32(call):
    sop = rl.loads(f'load "histograms"; load "sorting"; load "running"; load "dyck"; x = tokens_int; r = {call};')["r"]
    assert rl.verify(rl.compile(sop, [0, 1, 2, 3], 32), sop, budget=2000).ok
