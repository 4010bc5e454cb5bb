import math

import pytest
import torch

import rasplang as rl

LIBRARY = rl.loads('load "pdfas";')


def coin(a, b):
    return rl.from_matrices([1], {"a": [[a]], "b": [[b]]}, [1 - a - b])


@pytest.mark.parametrize(("name", "states"), [("uhl1", 9), ("uhl2", 5), ("uhl3", 4)])
def test_the_published_pdfas(name, states):
    found = rl.extract_pdfa(truth := LIBRARY[name], tolerance=0.05)
    assert len(found.states) == states and found.finished and rl.equivalent(found, truth)
    assert (rl.wer(found, truth, count=100), rl.ndcg(found, truth, count=100)) == (0, pytest.approx(1))


def test_from_a_trained_language_model(tmp_path):
    rl.write(rl.language_model(LIBRARY["uhl2"], max_len=20, steps=300), tmp_path / "m.safetensors")
    net = rl.read(tmp_path / "m.safetensors")
    odds = [rl.next_symbols(net, "abc"[:at])[symbol] for at, symbol in enumerate([*"abc", ""])]
    assert net("abc") == pytest.approx(math.prod(odds), 1e-4)
    assert rl.acceptor(net, 0.9 * min(odds))("abc") and not rl.acceptor(net, 1.1 * min(odds))("abc")
    found = rl.extract_pdfa(net)
    assert len(found.states) == 5 and rl.wer(found, net) == 0 < rl.wer(rl.ngram(net, 2, count=2000), net)
    assert rl.compile(found, arch="wfsa")("abc") == pytest.approx(found("abc"))


def test_a_users_own_language_model(tmp_path):
    head = torch.nn.Linear(4, 3)
    head.weight.data.zero_()
    head.bias.data = torch.tensor([0.1, 0.6, 0.3]).log()
    net = rl.language_model(rl.adapt(torch.nn.LSTM(2, 4), "ab", head=head, classes={"a": 1, "b": 2, "": 0}))
    assert rl.equivalent(rl.extract_pdfa(net), coin(0.6, 0.3), 1e-5)
    with pytest.raises(rl.RaspError, match="a module of your own"):
        rl.write(net, tmp_path / "m.safetensors")


def test_the_tolerance_merges_and_a_limit_is_reported():
    assert len(rl.extract_pdfa(LIBRARY["uhl3"], tolerance=0.2).states) == 1
    found = rl.extract_pdfa(LIBRARY["uhl1"], max_states=3)
    assert not found.finished and found.agreement < 1 and "unfinished" in str(found)


def test_a_function_as_the_target():
    def alternating(prefix):
        return {"ab"[len(prefix) % 2]: 0.9, "": 0.1}

    assert rl.extract_pdfa(alternating, vocab="ab").batch(["ab", "b"]) == pytest.approx([0.081, 0])


def test_scores_by_hand():
    assert rl.wer(coin(0.3, 0.6), coin(0.6, 0.3)) == 1
    discount = 1 / math.log2(3)
    assert rl.ndcg(coin(0.3, 0.6), coin(0.6, 0.3), k=2) == pytest.approx(
        (0.3 + 0.6 * discount) / (0.6 + 0.3 * discount)
    )
    assert rl.next_symbols(rl.ngram(["ab", "aab"], 2, smoothing=0), "a") == pytest.approx(
        {"a": 1 / 3, "b": 2 / 3, "": 0}
    )


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: rl.extract_pdfa(rl.regex("a*")), "a language model or a WFSA"),
        (lambda: rl.extract_pdfa(coin(0.5, 0.4), tolerance=5), "below 1"),
        (lambda: rl.extract_pdfa(rl.to_wfsa(rl.regex("[ab]*"))), "no probabilities"),
        (lambda: rl.extract_pdfa(lambda prefix: 3, vocab="ab"), "the function fails"),
        (lambda: rl.next_symbols(coin(0.5, 0.4), "x"), "unknown symbol"),
        (lambda: rl.language_model(["ab"], arch="cnn"), "arch"),
        (lambda: rl.language_model(rl.regex("[]")), "no accepted strings"),
    ],
)
def test_refusals(call, message):
    with pytest.raises(rl.RaspError, match=message):
        call()
