import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import rasplang as rl
from rasplang.protocol import Model

LIBRARY = rl.loads('load "gates"; load "tomita"; load "groups"; load "dyck";')
TOMITA_RANKS = {f"tomita{n}": rank for n, rank in enumerate([1, 2, 4, 3, 4, 3, 4], 1)}
PUBLISHED = {
    "XOR": ([1, 0], [[[1, 0], [0, 1]], [[0, 1], [1, 0]]], [0, 1], ["identity", "involution"]),
    "OR": ([1, 0], [[[1, 0], [0, 1]], [[0, 0], [1, 1]]], [0, 1], ["identity", "projection"]),
    "AND": ([1], [[[0]], [[1]]], [1], ["zero", "identity"]),
}


class Imitation(Model):
    """Stands for a trained net: it has a length limit, and slips on a few long strings."""

    whole, vocab, max_len = True, ("0", "1"), 16

    def __init__(self, language):
        self.language = language

    def answers(self, inputs):
        assert max(map(len, inputs)) <= self.max_len
        slips = [len(string) > 12 and int(string, 2) % 97 == 1 for string in inputs]
        return [right != slip for right, slip in zip(self.language.answers(inputs), slips)]


def random_process(seed, states=4, symbols=3):
    weights = np.random.default_rng(seed).dirichlet([0.1] * (states * symbols), states) * 0.85
    matrices = weights.reshape(states, symbols, states).transpose(1, 2, 0)
    return rl.WFSA(np.eye(states)[0], matrices, [0.15] * states, "abc")


@pytest.mark.parametrize("name", PUBLISHED)
def test_the_published_automata_come_out_exactly(name):
    initial, matrices, final, kinds = PUBLISHED[name]
    for target in LIBRARY[name], rl.samples(rl.strings(LIBRARY[name], 12), True, "01"):
        learned = rl.spectral(target)
        assert [part.tolist() for part in learned.linear] == [initial, matrices, final]
    assert list(rl.explain_matrices(learned).kinds.values()) == kinds
    assert rl.explain_matrices(learned).group == (name == "XOR")


@pytest.mark.parametrize("name", PUBLISHED)
def test_the_basis_search_finds_ternary_weights(name):
    learned = rl.basis_search(LIBRARY[name])
    assert rl.ternariness(learned) == 1
    assert rl.equivalent(learned, LIBRARY[name])
    assert len(learned.states) == len(PUBLISHED[name][0])


def test_the_published_recipe_for_or():
    data = rl.samples(rl.strings(LIBRARY["OR"], 12), True)
    learned = rl.spectral(data, method="nmf", prefixes=1, suffixes=8, start="svd", tolerance=0.1, rescale=False)
    assert (len(learned.states), rl.ternariness(learned)) == (2, pytest.approx(11 / 12))
    assert rl.equivalent(learned, LIBRARY["OR"])


@pytest.mark.parametrize("name", TOMITA_RANKS)
def test_tomita_languages_from_every_kind_of_target(name):
    language, rng = LIBRARY[name], np.random.default_rng(0)
    scattered = ["".join(rng.choice(["0", "1"], rng.integers(16))) for _ in range(3000)]
    for learned in (
        rl.spectral(language),
        rl.spectral(language, method="nmf"),
        rl.spectral(language(rl.tokens), vocab="01"),
        rl.spectral(rl.samples(scattered, language)),
    ):
        assert len(learned.states) == TOMITA_RANKS[name]
        assert rl.counterexample(learned, language) is None


@pytest.mark.parametrize("name", ["tomita3", "tomita5", "tomita7"])
def test_a_few_wrong_answers_do_no_harm(name):
    strings = rl.strings(rl.regex("[01]*"), 10)
    labels = np.array(LIBRARY[name].batch(strings)) ^ (np.random.default_rng(0).random(len(strings)) < 0.02)
    for target in rl.samples(strings, labels), Imitation(LIBRARY[name]):
        learned = rl.spectral(target)
        assert rl.equivalent(learned, LIBRARY[name])
        assert "wrong side of 0.5" in str(learned)


def test_an_s_op_with_numbers_and_no_value_on_the_empty_input():
    learned = rl.spectral(rl.count(rl.tokens, "a") ** 2 + 7, vocab="ab")
    assert len(learned.states) == 3
    assert learned.batch(["", "ab" * 100]) == pytest.approx([7, 10_007])


def test_a_large_group_from_queries():
    assert rl.equivalent(rl.spectral(LIBRARY["A5"](rl.tokens), vocab="ab"), LIBRARY["A5"])


def test_brackets_have_no_finite_rank():
    balanced = LIBRARY["dyck2"] == "T"
    with pytest.raises(rl.RaspError, match="still growing"):
        rl.spectral(balanced, vocab="(){}")
    assert "matches all" in str(rl.spectral(balanced, vocab="(){}", max_len=4))
    assert "an approximation" in str(rl.spectral(balanced, vocab="(){}", rank=3))


@settings(max_examples=30)
@given(st.integers(0, 10**6), st.integers(1, 8))
def test_a_random_wfsa_is_recovered(seed, size):
    rng = np.random.default_rng(seed)
    target = rl.WFSA(rng.normal(size=size), rng.normal(size=(2, size, size)) / 3, rng.normal(size=size), "ab")
    learned = rl.spectral(target)
    assert len(learned.states) == size
    assert rl.equivalent(learned, target)


@pytest.mark.parametrize(("seed", "options"), [(0, {}), (1, {"rank": 4}), (2, {"rank": 4, "method": "nmf"})])
def test_a_distribution_comes_near_the_ideal_perplexity(seed, options):
    process = random_process(seed)
    learned = rl.spectral(rl.sample(process, count=20_000, seed=seed), **options)
    test = sorted(set(rl.sample(process, count=1000, seed=99)))
    truth = process.batch(test)
    assert len(learned.states) == 4
    assert 1 <= rl.perplexity(learned, test, truth) / rl.perplexity(process, test, truth) < 1.003


def test_perplexity_of_a_fair_die():
    die = rl.WFSA([1], {"a": [[1 / 3]], "b": [[1 / 3]]}, [1 / 3])
    assert rl.perplexity(die, ["ab" * 1000, ""]) == pytest.approx(3)
    assert rl.perplexity(die, ["a", "b"], [1, 1]) == pytest.approx(2)


@pytest.mark.parametrize(
    ("matrix", "kind"),
    [
        ([[1.011, -0.355], [0.061, -1.011]], "involution"),
        ([[1.018, 0.142], [-0.128, -0.018]], "projection"),
        ([[0, -1], [1, -1]], "cycle"),
        ([[0, 0], [1, 0]], "nilpotent"),
        ([[1, 0], [1, 1]], "counter"),
        ([[0.003, 0], [0.001, 0.002]], "general"),
    ],
)
def test_matrices_are_read_in_any_basis(matrix, kind):
    assert rl.explain_matrices(rl.WFSA([1, 0], {"a": matrix}, [0, 1])).kinds == {"a": kind}


@pytest.mark.parametrize(
    ("call", "message"),
    [
        ("spectral(tokens)", "needs its vocabulary"),
        ('spectral(tokens, vocab="ab")', "gives the string"),
        ('spectral(1 / tokens_int, vocab="01")', "gives nothing"),
        ('spectral("data.train")', r"read\(path\)"),
        ("spectral([])", "no strings"),
        ('spectral(regex("a"), rank=0)', "rank must be"),
        ('spectral(regex("a"), method="pca")', "method must be"),
        ('spectral(0 - length, vocab="a", method="nmf")', "negative"),
        ('spectral({"aaaaaaaa": 1, "bbbbbbb": 0})', "too few short strings"),
        ('basis_search(["a"])', "needs labels"),
    ],
)
def test_bad_requests_are_explained(call, message):
    with pytest.raises(rl.RaspError, match=message):
        rl.loads(f"{call};")
