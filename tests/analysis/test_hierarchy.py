import random
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest
import sympy
import torch

import rasplang as rl
from rasplang.analysis.hierarchy import exact_rank
from rasplang.nets.base import Interface, Readout, seeded
from rasplang.nets.recurrent import GRU, LSTM

LIBRARY = rl.loads('load "counters"; load "tomita"; load "pdfas";')
STEP = {"a": 1, "b": -1}
LEAD = rl.saturated_net("qrnn", "ab", [{"new": STEP}])
RECTIFIED = rl.saturated_net("lstm", "ab", [{"new": STEP, "input": {"h0": 10, "b": -2, "bias": 1}}])
BINARY = rl.from_matrices([0, 1], {"0": [[2, 0], [0, 1]], "1": [[2, 1], [0, 1]]}, [1, 0])
STRINGS = ["".join(random.Random(seed).choices("ab", k=seed % 12)) for seed in range(60)]


def test_nets_by_hand():
    assert LEAD.batch(["", "aab", "bbb", "ax"]) == [0, 1, -3, 0]
    assert RECTIFIED.batch(["aab", "bbba", "abbb"]) == [1, 1, 0]
    pairs = rl.saturated_net("qrnn", "ab", [{"input": {"a@1": 1, "b": 1, "bias": -1.5}, "new": {"bias": 1}}])
    assert pairs.batch(STRINGS) == [string.count("ab") for string in STRINGS]
    ahead = rl.saturated_net("lstm", "ab", [{"new": STEP}], accept={"c0": 1})
    assert ahead.batch(STRINGS) == [string.count("a") > string.count("b") for string in STRINGS]


@pytest.mark.parametrize("kind", [GRU, LSTM])
def test_saturating_is_the_limit_of_scaling(kind):
    net = seeded(kind, Interface("ab", None, Readout("classes", [False, True]), True), {"width": 4}, 0).double()
    saturated = rl.saturate(net)
    for weights in net.cell.parameters():
        weights.data *= 1e9
    assert np.allclose(np.vstack(saturated.trajectories(STRINGS)), np.vstack(net.trajectories(STRINGS)))
    assert saturated.batch(STRINGS) == net.batch(STRINGS)


@pytest.mark.parametrize("kind", [torch.nn.RNN, torch.nn.GRU, torch.nn.LSTM])
def test_a_users_net_saturates_with_its_biases_and_embedding(kind):
    torch.manual_seed(0)
    rnn = kind(3, 4)
    net = rl.adapt(rnn, {"a": 2, "b": 0}, head=torch.nn.Linear(4, 2), embedding=torch.nn.Embedding(3, 3))
    saturated = rl.saturate(net)
    for weights in rnn.parameters():
        weights.data *= 1e7
    assert np.allclose(np.vstack(saturated.trajectories(STRINGS)), np.vstack(net.trajectories(STRINGS)), atol=1e-5)
    assert saturated.batch(STRINGS) == net.batch(STRINGS)


def test_a_saturated_net_is_an_ordinary_value(tmp_path):
    rl.write(RECTIFIED, tmp_path / "r.json")
    assert rl.verify(rl.read(tmp_path / "r.json"), RECTIFIED, max_len=8).ok
    assert rl.verify(rl.compile(RECTIFIED, max_len=6)).ok
    assert rl.equivalent(rl.extract(rl.saturate(rl.compile(LIBRARY["tomita3"], arch="srnn"))), LIBRARY["tomita3"])


def test_growth_separates_the_classes():
    models = [rl.saturated_net("rnn", "ab", 5), rl.saturated_net("gru", "ab", 5), LEAD, LIBRARY["anbncn"], BINARY]
    report = rl.configurations(models, max_len=16)
    assert list(report.growth.values()) == [
        "constant",
        "constant",
        "polynomial, about n",
        "polynomial, about n^2",
        "exponential, about 2^n",
    ]
    assert list(report.counts.values())[2] == [2 * n + 1 for n in range(17)]
    assert rl.configurations(LIBRARY["tomita3"]).counts["tomita3"][-1] == 5


def test_rounding_makes_no_configurations():
    product = rl.from_matrices([1], {"a": [[0.3]], "b": [[0.7]]}, [1])
    assert rl.configurations(product, max_len=20).counts["WFSA"][-1] == 21 * 22 // 2


def test_ranks_separate_rational_from_counting():
    for n in (3, 20):
        sides = {"prefixes": ["a" * i for i in range(n + 1)], "suffixes": ["b" * j for j in range(n + 1)]}
        assert (rl.hankel_rank(LEAD, **sides), rl.hankel_rank(RECTIFIED, **sides)) == (2, n)
    assert rl.hankel_rank(BINARY, prefixes=["1" * n for n in range(90)]) == 2  # past a float's 53 bits
    assert rl.hankel_rank(LIBRARY["uhl1"], prefixes=(runs := ["a" * n for n in range(12)]), suffixes=runs) == 9
    assert rl.hankel_rank(LIBRARY["tomita5"]) == 4
    assert rl.hankel_rank(rl.length, vocab="ab") == rl.hankel_rank(len, vocab="ab") == 2


def test_the_example_holds():
    assert rl.load(Path(__file__).parents[2] / "examples" / "hierarchy.rasp").interpreter.assertions == 2


def test_exact_rank_is_sympys():
    rng = np.random.default_rng(0)
    for rank in range(7):
        whole = rng.integers(-2, 3, (8, rank)) @ rng.integers(-2, 3, (rank, 9))
        block = [[Fraction(int(cell), 1 + at) for at, cell in enumerate(row)] for row in whole]
        assert exact_rank(block) == sympy.Matrix(block).rank()
    assert exact_rank([[1, 1], [1, 2**31]]) == 2  # singular modulo the prime


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: rl.hankel_rank(lambda text: 2 ** (len(text) / 2), vocab="ab"), "simple fractions"),
        (lambda: rl.hankel_rank(LEAD, 30), "more than 1,100 strings"),
        (lambda: rl.configurations(rl.tokens, vocab="ab"), "no state"),
        (lambda: rl.saturate(LEAD), "RNN, GRU or LSTM"),
        (lambda: rl.saturated_net("lstm", "ab", [{"forgett": {}}]), "did you mean `forget`"),
        (lambda: rl.saturated_net("qrnn", "ab", [{"new": {"h0": 1}}]), 'cannot have "h0"'),
        (lambda: rl.saturated_net("gru", "ab", 1, output={"c0": 1}), 'cannot have "c0"'),
        (lambda: rl.saturated_net("gru", "ab", [3]), "must be a dict"),
    ],
)
def test_refusals(call, message):
    with pytest.raises(rl.RaspError, match=message):
        call()
