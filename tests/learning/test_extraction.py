import random
import zlib
from pathlib import Path

import numpy as np
import pytest
import torch

import rasplang as rl
from rasplang.automata.steppers import stepper_of
from rasplang.learning.trials import encoded
from rasplang.nets.base import Interface, Readout, seeded
from rasplang.nets.recurrent import GRU, LSTM, SimpleRNN

LIBRARY = rl.loads('load "tomita"; load "regular"; load "counters"; load "gates";')
LANGUAGES = [*LIBRARY["tomita"].values(), LIBRARY["first_last"]]


def random_dfa(states, seed):
    rng = random.Random(seed)
    moves = {state: {"a": (state + 1) % states, "b": rng.randrange(states)} for state in range(states)}
    return rl.DFA(moves, 0, [state for state in moves if rng.random() < 0.5])


@pytest.mark.parametrize("language", LANGUAGES, ids=lambda language: language.name)
def test_each_kind_of_teacher(language):
    exact = rl.extract(language)
    assert exact.proved and len(exact.states) == len(rl.minimize(language).states)
    for target in (language, rl.compile(language, arch="srnn"), lambda text: language(text)):
        found = rl.extract(target, vocab=language.alphabet)
        assert rl.equivalent(found, language) and found.finished
        assert found.proved == (target is language) == ("not a proof" not in str(found))


def test_large_automata():
    dfa = random_dfa(200, 0)
    assert rl.equivalent(rl.extract(dfa), dfa) and rl.equivalent(rl.extract(dfa.run, vocab="ab"), dfa)


def test_the_circle_closes():
    check = rl.load(Path(__file__).parents[2] / "examples" / "circle.rasp")["check"]
    assert check.ok and check.exhaustive


def test_sops_and_transformers():
    sop = rl.loads('x = count(tokens, "1") % 3;')["x"]
    assert rl.equivalent(rl.extract(sop, vocab="01", accept=0), LIBRARY["mod3"])
    assert rl.equivalent(rl.extract(rl.compile(LIBRARY["tomita7"], max_len=10)), LIBRARY["tomita7"])
    words = rl.extract(lambda tokens: tokens[-1:] == ["cat"], vocab=["the", "cat"])
    assert words.batch([["the", "cat"], ["cat", "the"]]) == [True, False]


@pytest.mark.parametrize("layers", [1, 2])
def test_a_users_own_gru(layers):
    """Its first unit latches the last symbol."""
    gru, head = torch.nn.GRU(2, 1, layers), torch.nn.Linear(1, 1)
    for name, weights in [*gru.named_parameters(), *head.named_parameters()]:
        weights.data.fill_(3.0 * (name == "weight" or "weight_ih" in name))
    gru.weight_ih_l0.data = torch.tensor([[0.0, 0], [-9, -9], [-3, 3]])
    if layers > 1:
        gru.weight_ih_l1.data[1], gru.bias_ih_l1.data[1] = 0, -9
    assert rl.equivalent(rl.extract(rl.adapt(gru, "ab", head=head)), rl.regex("[ab]*b"))


@pytest.mark.parametrize("kind", [SimpleRNN, GRU, LSTM])
def test_stepping_in_numpy_is_the_nets_own(kind):
    net = seeded(kind, Interface("abc", None, Readout("classes", [False, True]), True), {"width": 5}, 0)
    reached = stepper_of(net, "ca").run(encoded(["", "\0\1", "\0\1\1", "\1"]))
    assert np.allclose(reached, [path[-1] for path in net.trajectories(["", "ca", "caa", "a"])], atol=1e-6)


def test_each_string_is_asked_once():
    asked = []
    rl.extract(lambda text: asked.append(text) or "000" not in text, vocab="01")
    assert len(asked) - len(set(asked)) <= 4  # its kind of answer is tried first


@pytest.mark.parametrize("limit", [{"max_states": 9}, {"seconds": 1e-9}])
def test_a_limit_gives_the_best_so_far_and_says_so(limit, tmp_path):
    rl.write(rl.extract(LIBRARY["anbn"], **limit), tmp_path / "found.json")
    found = rl.read(tmp_path / "found.json")
    assert not found.finished and not found.proved and len(found.states) <= 9 and found.tested > 100
    assert all(words in str(found) for words in ("unfinished", "fresh strings", "differs from its target"))


def test_an_interrupt_gives_the_best_so_far():
    calls = iter(range(10**9))

    def target(text):
        if next(calls) == 3000:
            raise KeyboardInterrupt
        return text.count("a") == text.count("b")

    assert "an interrupt" in str(rl.extract(target, vocab="ab"))


@pytest.mark.parametrize("name", ["tomita3", "tomita5"])
def test_an_allowance_keeps_wrong_labels_from_becoming_states(name):
    def noisy(text):
        return LIBRARY[name](text) != (zlib.crc32(text.encode()) % 100 == 1)

    assert not rl.extract(noisy, vocab="01", max_states=50).finished
    found = rl.extract(noisy, vocab="01", errors=0.02)
    assert rl.equivalent(found, LIBRARY[name]) and 0.97 < found.agreement < 1


def test_examples_lead_to_rare_strings():
    def secret(text):
        return text == "abcabcbbacca"

    assert "pass examples=" in str(rl.extract(secret, vocab="abc"))
    assert rl.strings(rl.extract(secret, vocab="abc", examples=["abcabcbbacca"]), 20) == ["abcabcbbacca"]


def test_faults_reach_what_random_strings_miss():
    shallow = rl.compile(LIBRARY["bounded_dyck"](["()"], 14), arch="srnn")
    found = rl.faults(shallow, LIBRARY["balanced"](""), count=1)
    assert (found.strings, found.labels) == (["(" * 15 + ")" * 15], [True])
    assert len(rl.faults(rl.compile(LIBRARY["tomita3"], arch="srnn"))) == 0


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: rl.extract(rl.tokens == "a"), "needs a vocabulary"),
        (lambda: rl.extract(rl.tokens, vocab="ab"), "accept="),
        (lambda: rl.extract(lambda text: 1 // (7 - len(text)) > 0, vocab="ab"), "ZeroDivisionError"),
        (lambda: rl.extract(LIBRARY["XOR"], errors=2), "a share"),
        (lambda: rl.extract(LIBRARY["XOR"], examples=["2"]), "unknown symbol"),
        (lambda: rl.extract(bool, vocab=range(2000)), "the limit is 1,000"),
        (lambda: rl.faults(LIBRARY["XOR"]), "needs a reference"),
    ],
)
def test_refusals(call, message):
    with pytest.raises(rl.RaspError, match=message):
        call()
