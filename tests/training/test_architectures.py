import numpy as np
import pytest
import torch
from corpus import yardstick

import rasplang as rl
from rasplang.training import fit

GATES = rl.loads('load "gates";')
LONG = [usual * length for length in range(19, 25) for usual in "01"]
LONG += [
    a * at + b + a * (length - at - 1) for length in range(19, 25) for at in range(length) for a, b in ("01", "10")
]
LONG += ["".join(np.random.default_rng(row).choice(["0", "1"], 19 + row % 6)) for row in range(300)]
RECURRENT = [{"arch": "wfsa"}] + [
    {"arch": a, "output": o} for a in ("srnn", "gru", "lstm") for o in ("softmax", "linear")
]
FEED_FORWARD = ["mlp", "cnn", "transformer"]
CELLS = [(task, options) for task in ("XOR", "OR", "AND") for options in RECURRENT]
CELLS += [(task, {"arch": arch}) for task in ("OR", "AND") for arch in FEED_FORWARD]
CELLS += [("XOR", {"arch": arch, "pool": "product"}) for arch in ("mlp", "transformer")]


@pytest.mark.parametrize(("task", "options"), CELLS, ids=str)
def test_each_published_cell_generalises(task, options):
    net = rl.train(GATES[task], **options)
    assert net.record["max_len"] == 12 and net.batch(LONG) == GATES[task].batch(LONG)


@pytest.mark.parametrize("arch", FEED_FORWARD)
def test_xor_fails_without_recurrence_and_the_net_says_so(arch):
    net = rl.train(GATES["XOR"], arch=arch, pool="max" if arch == "cnn" else "sum", steps=100)
    assert net.record["stopped"] == "out of steps" and rl.accuracy(net, min_len=19).accuracy < 0.8


@pytest.mark.parametrize("kind", ["rumelhart", "chiang"])
def test_hand_built_parity(kind):
    net = rl.parity_network(kind)
    assert rl.verify(net, GATES["XOR"], max_len=11).ok and net.batch(LONG) == GATES["XOR"].batch(LONG)


def test_restarts_are_counted_and_told():
    net = rl.train(GATES["XOR"], arch="wfsa", width=1, steps=150)
    assert net.record["restarts"] > 0 and "restart" in str(net)


def test_accuracy_beyond_the_trained_lengths_is_reported():
    net = rl.train(rl.tokens == "a", vocab="ab", max_len=6, positions="sinusoid", steps=50)
    assert [row["length"] for row in rl.history(net).by_length] == list(range(1, 13))
    assert "right by length: 1-6 100%, 7-9 100%, 10-12 100%" in str(net)


def test_functions_are_targets_for_whole_inputs_or_positions():
    assert rl.train(lambda text: text.count("b") % 2 == 0, vocab="ab").run("ab" * 20)
    assert rl.train(str.upper, vocab="ab", max_len=4, steps=50).run("abba") == list("ABBA")


def test_a_sample_file_is_a_target(tmp_path):
    strings = [f"{number:b}"[1:] for number in range(1, 2**11)]
    rl.write(rl.samples(strings, [text.endswith("10") for text in strings]), tmp_path / "s.csv")
    net = rl.train(tmp_path / "s.csv", steps=300)
    assert net.record["unseen"] and net.batch(["0110", "0101"]) == [True, False]
    assert rl.accuracy(net, tmp_path / "s.csv").tested == len(strings)
    assert rl.accuracy(net, rl.samples({"0110": True, "0101": True})).wrong == "0101"


def test_only_the_given_inputs_are_trained_on():
    net = rl.train(rl.tokens, inputs=["ab", "ba", "abb"], steps=50)
    assert (net.vocab, net.max_len, net.record["tested"]) == (("a", "b"), 3, 3)


def test_a_saved_run_resumes_where_it_was(tmp_path):
    path, sop = tmp_path / "m.safetensors", yardstick("reverse")
    first = rl.train(sop, vocab="abc", max_len=8, steps=50, seed=3, save=path)
    later = rl.train(sop, resume=path, steps=100)
    assert (
        later.record["steps"] > 50
        and later.record["seed"] == 3
        and later.record["curve"][0] == first.record["curve"][0]
    )
    assert later.record["curve"][1]["loss"] == pytest.approx(first.record["curve"][0]["loss"])
    assert later.record["token_accuracy"] > first.record["token_accuracy"]
    assert torch.equal(rl.read(path).unembedding, first.unembedding)


def test_regression_resumes_at_its_own_scale():
    sop = rl.average(rl.tokens_int) * 100
    first = rl.train(sop, vocab=[0, 1], max_len=6, steps=50)
    assert (
        rl.train(sop, resume=first, steps=1).record["validation"]["loss"] <= first.record["validation"]["loss"] * 1.01
    )


def test_a_run_that_dies_leaves_a_file_to_resume(tmp_path, monkeypatch):
    check = fit.Fit.check

    def dying(run, *arguments):
        check(run, *arguments)
        raise SystemExit

    with monkeypatch.context() as patch, pytest.raises(SystemExit):
        patch.setattr(fit, "_SAVE_EVERY", 0)
        patch.setattr(fit.Fit, "check", dying)
        rl.train(rl.tokens, vocab="ab", max_len=4, save=tmp_path / "m.safetensors")
    assert rl.read(tmp_path / "m.safetensors").record["stopped"] == "not finished"


def test_supervision_puts_each_selector_in_its_head():
    options = {"vocab": "abcd", "max_len": 8, "layers": 2, "heads": 1, "steps": 400}
    free, led = (rl.match_heads(rl.train(yardstick("reverse"), supervise=x, **options)).matches for x in (False, True))
    assert [match.heads for match in led] == [[(0, 0)], [(1, 0)]]
    assert min(match.overlap for match in led) > 0.95 > free[0].overlap


@pytest.mark.parametrize(
    "options", [*RECURRENT[:1], *RECURRENT[-2:], *({"arch": arch} for arch in FEED_FORWARD)], ids=str
)
def test_each_architecture_comes_back_from_its_file(options, tmp_path):
    net = rl.train(GATES["OR"], steps=6, **options)
    rl.write(net, tmp_path / "m.safetensors")
    again = rl.read(tmp_path / "m.safetensors")
    assert str(again) == str(net) and (again.beliefs(["0110"])[0] == net.beliefs(["0110"])[0]).all()


@pytest.mark.parametrize(
    ("target", "options", "says"),
    [
        (GATES["OR"], {"pool": "max"}, "does not apply"),
        (GATES["OR"], {"arch": "mlp", "pool": "mean"}, "pool must be one of"),
        (GATES["OR"], {"arch": "transformer", "supervise": True}, "cannot supervise"),
        (GATES["OR"], {"save": "net.pt"}, "safetensors"),
        (rl.tokens, {"pool": "sum"}, "one answer for a whole input"),
        (rl.tokens, {"supervise": True}, "has a selector"),
        (yardstick("reverse"), {"supervise": True, "layers": 1}, "layers=2"),
        (rl.tokens, {"resume": rl.compile(rl.tokens, "ab", 2)}, "that train made"),
        (rl.samples(["a", "b"]), {}, "no labels"),
        (len, {}, "needs vocab"),
        (lambda text: 1 / 0, {"vocab": "ab"}, "ZeroDivisionError"),
    ],
)
def test_bad_arguments(target, options, says):
    with pytest.raises(rl.RaspError, match=says):
        rl.train(target, **options)


def test_a_finite_language_is_learnt_though_every_longer_string_is_rejected():
    net = rl.train(rl.regex("abcab|ccba"))
    assert net.batch(["abcab", "ccba", "abca"]) == [True, True, False] and "commonest answer alone" in str(net)


def test_a_net_that_misses_its_training_inputs_says_so():
    assert "still wrong on at least" in str(rl.train(rl.regex("abcab|ccba"), steps=5))


def test_a_wfsa_learns_a_wfsa():
    counting = rl.from_matrices([1, 0], {"a": [[1, 0], [1, 1]], "b": [[1, 0], [0, 1]]}, [0, 1])
    assert rl.train(counting, arch="wfsa").run("ab" * 30) == pytest.approx(30, abs=0.1)


def test_the_shortest_max_len():
    assert rl.train(GATES["OR"], max_len=1).batch(["", "0", "1"]) == [False, False, True]


def test_a_vocabulary_that_the_target_cannot_read_is_refused():
    for call in (
        lambda: rl.train(GATES["OR"], vocab="ab"),
        lambda: rl.accuracy(rl.parity_network("chiang"), rl.regex("a")),
    ):
        with pytest.raises(rl.RaspError, match="has none of those"):
            call()
