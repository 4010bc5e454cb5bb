import copy
import math
import re
from itertools import product

import numpy as np
import pytest
from hypothesis import given
from made_up import SHORT, dfas, languages, nfas, verdicts, wfsas

import rasplang as rl

PARITY = rl.loads('load "gates";')["XOR"]
ONES = rl.WFSA([1, 0], {"0": [[1, 0], [0, 1]], "1": [[1, 0], [1, 1]]}, [0, 1])


def paths(wfsa, string):
    """The weight of every path, by brute force."""
    for states in product(range(len(wfsa.states)), repeat=len(string) + 1):
        steps = [wfsa.matrices[wfsa.symbol_number(a), t, s] for a, s, t in zip(string, states, states[1:])]
        yield wfsa.initial[states[0]] * math.prod(steps) * wfsa.final[states[-1]]


@given(languages())
def test_every_way_of_running_agrees_with_the_oracle(automaton):
    expected = verdicts(automaton)
    assert automaton.batch(SHORT) == expected
    assert automaton.batch([list(string) for string in SHORT]) == expected
    assert [automaton(string) for string in SHORT[:15]] == expected[:15]
    assert automaton.batch(np.array([list(string) for string in SHORT[63:]])).tolist() == expected[63:]
    prefixes = [[expected[SHORT.index(string[:end])] for end in range(len(string) + 1)] for string in SHORT]
    assert automaton.prefix_answers(SHORT) == prefixes
    assert automaton(rl.tokens).batch(SHORT) == [row[1:] for row in prefixes]


@given(wfsas())
def test_a_score_is_the_sum_over_paths(wfsa):
    expected = [sum(paths(wfsa, string)) for string in SHORT[:15]]
    assert wfsa.batch(SHORT)[:15] == pytest.approx(expected)
    assert [wfsa(string) for string in SHORT[:15]] == pytest.approx(expected)
    assert [row[-1] @ wfsa.final for row in wfsa.trajectories(SHORT[:15])] == pytest.approx(expected)
    assert [row[-1] for row in wfsa(rl.tokens).batch(SHORT[1:15])] == pytest.approx(expected[1:])


@given(wfsas(weights=(0, 0.25, 1, 3)))
def test_semirings_combine_the_paths_in_their_own_way(wfsa):
    weights = [list(paths(wfsa, string)) for string in SHORT[:15]]
    assert rl.scores(wfsa, SHORT, "boolean")[:15] == list(map(any, weights))
    assert np.exp(rl.scores(wfsa, SHORT, "log")[:15]) == pytest.approx(list(map(sum, weights)))
    assert np.exp(rl.scores(wfsa, SHORT, "tropical")[:15]) == pytest.approx(list(map(max, weights)))


def test_logs_do_not_underflow():
    lopsided = rl.WFSA([1, 1], {"a": [[1, 0], [0, 0.01]]}, [0, 1])
    signed = rl.WFSA([1], {"a": [[-0.01]]}, [1])
    for wfsa in lopsided, signed:
        assert wfsa("a" * 1000) == 0
        assert rl.score(wfsa, "a" * 1000, "log") == pytest.approx(1000 * math.log(0.01))
    with pytest.raises(rl.RaspError, match="negative"):
        rl.score(signed, "a", "log")


def test_symbols_match_by_value_or_text_and_others_reject():
    assert PARITY([0, 1]) is PARITY("01") is PARITY(np.array([1, 0])) is True
    assert rl.DFA([(0, 7, 1)], 0, 1).batch(["7", [7], [7.0], "8"]) == [True, True, True, False]
    assert PARITY.batch(np.array([[0, 1], [1, 2]])).tolist() == [True, False]
    assert PARITY.batch(["1", "1é", "1\0", ""] * 100) == PARITY.batch(["1", "1é", "x", ""] * 100)
    assert ONES("1x1") == 0
    assert PARITY.batch([]) == ONES.batch([]) == []


def test_one_long_string_among_short_ones():
    assert PARITY.batch(["1"] * 100 + ["1" * 100_001, "11"]) == [True] * 101 + [False]


def test_an_nfa_runs_without_its_huge_dfa():
    nfa = rl.regex("[ab]*a[ab]{24}")
    strings = ["".join(np.random.default_rng(seed).choice(["a", "b"], 40)) for seed in range(20)] + [""]
    assert nfa.kind == "nfa"
    expected = [bool(re.fullmatch("[ab]*a[ab]{24}", string)) for string in strings]
    assert nfa.batch(strings) == list(map(nfa, strings)) == expected


def test_states_mix_with_rasp():
    program = rl.loads(
        'load "gates"; load "tomita"; x = states(XOR, "1" if tokens == "a" else "0"); y = states(tomita4);'
    )
    assert program["x"]("abba") == ["odd", "odd", "odd", "even"]
    assert program["y"]("00100011") == [1, 2, 0, 1, 2, -1, -1, -1]
    assert rl.states(PARITY)("1x") == ["odd", "dead"]
    assert rl.states(rl.NFA({"p": {"a": ["p", "q"]}}, "p", "q"))("ab") == ["{p,q}", "{}"]


def test_trajectories_have_a_dead_column_only_if_it_is_reached():
    assert PARITY.trajectories(["1"])[0].tolist() == [[1, 0], [0, 1]]
    assert rl.regex("ab").trajectories(["b"])[0].tolist() == [[1, 0, 0, 0], [0, 0, 0, 1]]
    assert rl.NFA({0: {"": 1}, 1: {"a": 1}}, 0, 1).trajectories(["a"])[0].tolist() == [[1, 1], [0, 1]]


@given(dfas() | nfas() | wfsas())
def test_the_finite_form_gives_what_the_scan_does(automaton):
    table, outputs = automaton.finite_form("bxa", 4)
    for string in product(range(3), repeat=4):
        state = 0
        reached = [outputs[state := table[state, symbol]] for symbol in string]
        numbers = np.array([automaton.symbol_number("bxa"[symbol]) for symbol in string])
        assert reached == pytest.approx(automaton.scan(numbers, np.array([4])).tolist(), abs=1e-4)


def test_noise_is_merged_only_while_it_stays_small():
    noisy = rl.WFSA([1, 0], {"1": [[1e-9, 1], [1, 0]]}, [0, 1])
    assert len(noisy.finite_form("1", 64)[1]) == 2
    drifting = rl.WFSA([1], {"1": [[1 + 9e-6]]}, [1])
    assert drifting.finite_form("1", 64)[1][-1] == pytest.approx(drifting("1" * 64), abs=1e-9)
    assert len(ONES.finite_form("01", 32)[1]) == 33
    with pytest.raises(rl.RaspError, match="more than 2,000 different state vectors"):
        rl.WFSA([1, 0], {"0": [[1, 0], [0, 2]], "1": [[1, 0], [1, 2]]}, [0, 1]).finite_form("01", 32)


def test_automata_are_immutable():
    with pytest.raises(AttributeError):
        PARITY.states = ()
    with pytest.raises(ValueError, match="read-only"):
        ONES.matrices[0, 0, 0] = 2
    assert copy.deepcopy(PARITY)("1")


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: rl.DFA([(0, "a", 0), (0, "a", 1)], 0, []), "two targets"),
        (lambda: rl.DFA({0: "a"}, 0, []), "transitions must be"),
        (lambda: rl.DFA([(0, "a", 0)], 0, [], alphabet="b"), "not in the alphabet"),
        (lambda: rl.NFA([(0, "a", 0)], [], []), "no start"),
        (lambda: rl.WFSA([1, 0], {"a": [[1]]}, [0, 1]), "must have 2 x 2 numbers"),
        (lambda: rl.WFSA([1], {"a": [[math.nan]]}, [1]), "finite numbers"),
        (lambda: rl.WFSA([1], {"a": [[1], []]}, [1]), "rows of one length"),
        (lambda: rl.WFSA([], {}, []), "initial vector"),
        (lambda: rl.states(ONES), "weighted mix"),
        (lambda: rl.score(ONES, "1", "tropic"), "did you mean `tropical`"),
        (lambda: PARITY(3), "an input must be"),
    ],
)
def test_bad_arguments_are_explained(make, message):
    with pytest.raises(rl.RaspError, match=message):
        make()
