import pytest
import torch
from corpus import yardstick

import rasplang as rl
from rasplang.training.optimiser import Optimiser
from rasplang.training.task import Task

AUTOMATA = rl.loads('load "gates"; load "tomita";')


def test_transformer_learns_reverse():
    net = rl.train(yardstick("reverse"), vocab="abcde", max_len=8, layers=2, heads=1)
    assert net.record["unseen"] and net.record["token_accuracy"] > 0.995 and net.record["steps"] < 6000
    assert net.run("abcdeed") == list("deedcba")
    assert "unseen inputs right" in str(net)


@pytest.mark.parametrize("name", ["XOR", "AND", "tomita2", "tomita3"])
def test_gru_learns_a_dfa_and_is_tested_on_longer_strings(name):
    net = rl.train(AUTOMATA[name])
    assert net.arch == "gru" and net.record["accuracy"] > 0.99
    assert rl.verify(net, max_len=10).ok


def test_floats_are_learnt_by_regression():
    net = rl.train(rl.average(rl.tokens_int) * 100, vocab=[0, 1], max_len=6, steps=600)
    assert net.run([1, 0, 1, 1]) == pytest.approx([75] * 4, abs=5)


def test_vocabulary_is_guessed_from_the_program():
    sops = [yardstick("detect_abc"), rl.tokens_int + 1, rl.loads('r = {"x": 1, "yz": 2}[tokens];')["r"], rl.tokens]
    assert [rl.train(sop, max_len=2, steps=1).vocab for sop in sops] == [
        tuple("abcd"),
        tuple(range(10)),
        ("x", "yz"),
        tuple("abcd"),
    ]


def test_a_seed_fixes_the_result_and_leaves_torchs_own_alone():
    before = torch.get_rng_state()
    nets = [rl.train(AUTOMATA["OR"], steps=20, seed=seed) for seed in (1, 1, 2)]
    assert [torch.equal(nets[0].unembedding, net.unembedding) for net in nets[1:]] == [True, False]
    assert torch.equal(before, torch.get_rng_state())


@pytest.mark.parametrize(
    ("target", "arch"), [(rl.tokens, "gru"), (AUTOMATA["XOR"], "transformer"), (AUTOMATA["XOR"], "gru")]
)
def test_no_held_out_input_is_trained_on_even_as_a_prefix(target, arch):
    data, _ = Task(target, arch, ("0", "1"), 10, None, None, 0, "cpu").prepare({"causal": True})

    def labelled(split):
        ends = split.scored.nonzero().tolist() if target.whole else enumerate(split.lengths.tolist())
        rows = split.ids.tolist()
        return {tuple(rows[row][: end + 1]) for row, end in ends}

    training, validation, test = map(labelled, (data.training, data.validation, data.test))
    assert validation and test and not (training & validation or training & test or validation & test)


def test_tiny_input_space_is_reported_as_seen():
    assert "training inputs right" in str(rl.train(rl.tokens, vocab="ab", max_len=3, steps=50))


def test_interrupt_keeps_the_best_net_so_far(monkeypatch):
    step = Optimiser.step

    def interrupted(optimiser, *arguments):
        if optimiser._steps == 120:
            raise KeyboardInterrupt
        step(optimiser, *arguments)

    monkeypatch.setattr(Optimiser, "step", interrupted)
    net = rl.train(yardstick("hist"), vocab="abc", max_len=10)
    assert (net.record["steps"], net.record["stopped"][:11]) == (120, "interrupted")
    assert net.record["token_accuracy"] > 0.4


@pytest.mark.parametrize(
    ("target", "options", "says"),
    [
        ([1], {}, "must be an s-op"),
        (rl.tokens, {"arch": "transfomer"}, "did you mean `transformer`"),
        (rl.tokens, {"layers": 0}, "layers must be"),
        (rl.tokens, {"width": 9000, "max_len": 2}, "parameters"),
        (rl.tokens, {"device": "abacus"}, "device"),
        (AUTOMATA["OR"], {"heads": 2}, "does not apply"),
        (rl.tokens_int, {"vocab": "ab"}, "cannot read the token"),
    ],
)
def test_bad_arguments(target, options, says):
    with pytest.raises(rl.RaspError, match=says):
        rl.train(target, **options)
