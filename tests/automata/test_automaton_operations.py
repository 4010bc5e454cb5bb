from collections import Counter

import numpy as np
import pytest
from automata.fa.dfa import DFA as OracleDFA
from hypothesis import given
from hypothesis import strategies as st
from made_up import SHORT, dfas, languages, oracle, verdicts, wfsas

import rasplang as rl
from rasplang import limits
from rasplang.automata import minimal


@given(languages())
def test_minimal_dfas_are_as_small_as_the_oracles(automaton):
    smallest = rl.minimize(automaton)
    assert smallest.batch(SHORT) == rl.determinize(automaton).batch(SHORT) == verdicts(automaton)
    assert len(smallest.states) == len(OracleDFA.from_nfa(oracle(automaton)).to_partial().states)


@given(dfas(most=25))
def test_hopcroft_finds_the_partition_that_moore_does(dfa):
    table = dfa.complete_table
    blocks = minimal._hopcroft(table.T, dfa.accepting.astype(int)).tolist()
    expected = minimal.partition(table, dfa.accepting).tolist()
    assert len(set(blocks)) == len(set(expected)) == len(set(zip(blocks, expected)))


def test_minimising_long_chains_and_partial_dfas():
    assert len(rl.minimize(rl.DFA([(i, "a", (i + 1) % 3000) for i in range(3000)], 0, [0, 1500])).states) == 1500
    partial = rl.DFA([(0, "a", 1), (1, "b", 2), (2, "c", 3), (3, "b", 4)], 0, [2, 4])
    assert rl.strings(rl.minimize(partial)) == ["ab", "abcb"]


@given(languages(), languages())
def test_boolean_operations(a, b):
    pairs = list(zip(verdicts(a), verdicts(b)))
    assert rl.union(a, b).batch(SHORT) == [x or y for x, y in pairs]
    assert rl.intersection(a, b).batch(SHORT) == [x and y for x, y in pairs]
    assert rl.difference(a, b).batch(SHORT) == [x and not y for x, y in pairs]
    assert rl.complement(a).batch(SHORT) == [not x for x, _ in pairs]
    assert rl.reverse(a).batch([string[::-1] for string in SHORT]) == [x for x, _ in pairs]
    assert rl.concatenate(a, b).batch(SHORT[:31]) == list(map((oracle(a) + oracle(b)).accepts_input, SHORT[:31]))
    assert rl.star(a).batch(SHORT[:31]) == list(map(oracle(a).kleene_star().accepts_input, SHORT[:31]))


@given(languages(), languages())
def test_counterexamples_are_shortest(a, b):
    found = rl.counterexample(a, b)
    assert (found is None) == (oracle(a) == oracle(b)) == rl.equivalent(rl.to_wfsa(a), b)
    differing = [string for string, x, y in zip(SHORT, verdicts(a), verdicts(b)) if x != y]
    if differing:
        assert "".join(found) == differing[0]
        assert len(rl.counterexample(rl.to_wfsa(a), b)) == len(found)


def test_alphabets_are_joined():
    assert rl.counterexample(rl.regex("a*"), rl.regex("[ab]*")) == ["b"]
    assert rl.equivalent(rl.DFA([(0, 1, 0)], 0, 0), rl.regex("1*"))
    assert rl.strings(rl.complement(rl.regex("a*"), "b"), 1) == ["b"]


@given(wfsas(), wfsas())
def test_weighted_operations(a, b):
    x, y = np.array(a.batch(SHORT)), np.array(b.batch(SHORT))
    for made, expected in [(rl.union, x + y), (rl.intersection, x * y), (rl.difference, x - y)]:
        assert made(a, b).batch(SHORT) == pytest.approx(expected)
    assert rl.complement(a).batch(SHORT) == pytest.approx(1 - x)
    assert rl.reverse(a).batch([string[::-1] for string in SHORT]) == pytest.approx(x)
    differing = [len(string) for string, left, right in zip(SHORT, x, y) if left != right]
    found = rl.counterexample(a, b)
    assert len(found) == differing[0] if differing else found is None


@given(wfsas())
def test_a_wfsa_shrinks_to_its_hankel_rank(wfsa):
    hankel = [wfsa.batch([prefix + suffix for suffix in SHORT[:15]]) for prefix in SHORT[:15]]
    smallest = rl.minimize(rl.union(wfsa, wfsa))
    assert len(smallest.states) == max(1, np.linalg.matrix_rank(hankel))
    assert smallest.batch(SHORT) == pytest.approx(2 * np.array(wfsa.batch(SHORT)), abs=1e-7)
    assert rl.equivalent(smallest, rl.union(wfsa, wfsa))


def test_tiny_scores_are_not_taken_for_zero():
    chain = np.eye(30, k=-1) / 10
    a, b = (rl.WFSA(np.eye(30)[0], {"a": chain}, np.eye(30)[-1] * weight) for weight in (1, 2))
    assert rl.counterexample(a, b) == ["a"] * 29
    assert rl.minimize(rl.union(a, a))("a" * 29) == pytest.approx(b("a" * 29), abs=0, rel=1e-9)


@given(languages(), st.booleans())
def test_listing_counting_and_drawing(automaton, accepted):
    wanted = [string for string, verdict in zip(SHORT, verdicts(automaton)) if verdict == accepted]
    assert rl.strings(automaton, 6, accepted) == wanted
    of_three = {string for string in wanted if len(string) == 3}
    assert rl.count_strings(automaton, 3, accepted) == len(of_three)
    assert set(rl.sample(automaton, 3, 200, accepted)) == of_three


def test_draws_are_uniform_even_where_strings_are_rare():
    counts = Counter(rl.sample(rl.regex("a[ab][ab]|bbb"), 3, 5000))
    assert len(counts) == 5
    assert all(900 < count < 1100 for count in counts.values())
    assert rl.sample(rl.regex("a*|b[ab]*c"), 3000, 1, seed=1) != rl.sample(rl.regex("a*|b[ab]*c"), 3000, 1, seed=2)
    assert rl.sample(rl.regex("a*", "ab"), 3000, 1) == ["a" * 3000]
    assert rl.count_strings(rl.regex("[ab]*"), 200) == 2**200


def test_a_probabilistic_wfsa_is_drawn_by_its_scores():
    coin = rl.WFSA([1], {"a": [[0.5]], "b": [[0.25]]}, [0.25])
    counts = Counter(rl.sample(coin, count=20_000))
    assert [counts[string] / 20_000 for string in SHORT[:7]] == pytest.approx(coin.batch(SHORT[:7]), abs=0.01)
    assert rl.sample(coin, 1, 9000).count("a") == pytest.approx(6000, abs=200)


def test_blow_up_is_refused(monkeypatch):
    nfa = rl.regex("[ab]*a[ab]{24}")
    monkeypatch.setattr(limits, "AUTOMATON_STATES", 1000)
    for operation in rl.determinize, rl.minimize, rl.complement:
        with pytest.raises(rl.RaspError, match=r"blows up.*limit is 1,000"):
            operation(nfa)


@pytest.mark.parametrize(
    ("name", "size", "facts"),
    [
        ("XOR", 2, "group commutative solvable"),
        ("OR", 2, "star_free commutative solvable"),
        ("tomita2", 6, "star_free solvable"),
        ("S3", 6, "group solvable"),
        ("A5", 60, "group"),
        ("dihedral", 120, "group solvable"),
        ("all_maps", 3125, ""),
    ],
)
def test_monoids(name, size, facts):
    program = rl.loads("""
        load "gates"; load "tomita"; load "groups";
        dfa dihedral { start 0; accept 0;
            for i in range(60) { (i) -> ((i + 1) % 60) on "r"; (i) -> (-i % 60) on "f"; } }
        dfa all_maps { start 0; accept 0; for i in range(5) {
            (i) -> ((i + 1) % 5) on "r"; (i) -> ([1, 0, 2, 3, 4][i]) on "s"; (i) -> (max(i, 1)) on "m"; } }
    """)
    report = rl.monoid(program[name]).to_dict()
    assert report["size"] == size
    assert {fact for fact, holds in report.items() if holds is True} == set(facts.split())


def test_a_monoid_names_what_is_counted():
    assert 'counts "ab" modulo 2' in str(rl.monoid(rl.regex("(abab)*")))
    assert rl.loads('x = monoid(regex("(ab)*"))["star_free"];')["x"] is True
