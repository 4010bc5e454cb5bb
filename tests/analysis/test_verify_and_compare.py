import json

import pytest
from corpus import yardstick

import rasplang as rl

PARITY = rl.loads("""
    load "gates";
    by_count = selector_width(select(tokens, "1", ==) and select(indices, indices, <=)) % 2 == 1;
""")


def test_verify_is_exhaustive_where_it_can_be_and_says_so():
    small, large = (rl.verify(rl.compile(yardstick("hist"), "abc", max_len)) for max_len in (5, 30))
    assert (small.ok, small.exhaustive, small.checked, small.counterexample) == (True, True, 363, None)
    assert (large.ok, large.exhaustive) == (True, False)
    assert "(exhaustive)" in str(small) and "not exhaustive" in str(large)


@pytest.mark.parametrize(
    "fault",
    [
        "length == 40",
        'count(tokens, "q") == 39',
        "is_sorted(tokens) and length > 30",
        "length > 35 and hist == 1 and hist[1] == length - 1",
    ],
)
def test_verify_tries_the_hard_inputs(fault):
    wrong = rl.loads(f'load "sorting"; load "histograms"; r = "?" if {fault} else tokens;')["r"]
    result = rl.verify(wrong, rl.tokens, vocab="abcdefghijklmnopqrstuvwxyz", max_len=40)
    assert not result and wrong(result.counterexample) == result.found != result.expected


def test_verify_gives_a_shortest_counterexample():
    assert rl.verify(rl.compile(PARITY["OR"], max_len=6), PARITY["XOR"]).counterexample == "11"


def test_verify_does_not_pass_on_nothing():
    with pytest.raises(rl.RaspError, match="cannot apply"):
        rl.verify(rl.tokens, rl.tokens + 1, vocab="ab")


def test_agreement_and_shortest_disagreement():
    report = rl.compare(PARITY["by_count"], PARITY["XOR"], PARITY["OR"], rl.spectral(PARITY["XOR"]))
    pairs = {(pair.left, pair.right): pair for pair in report.agreement}
    assert (pairs["by_count", "XOR"].inputs, pairs["by_count", "wfsa"].disagreement) == (1, None)
    differing = pairs["by_count", "OR"]
    assert 0.3 < differing.inputs < 0.8
    assert (differing.disagreement, differing.answers, differing.shortest) == ("11", [False, True], True)
    assert '"11": False but True' in str(report)


def test_automata_are_compared_beyond_the_sampled_lengths():
    assert len(rl.compare(rl.regex("a*"), rl.regex("a{0,60}")).agreement[0].disagreement) == 61


def test_heads_are_matched_beside_uniform_attention():
    sop = yardstick("reverse")
    compiled, trained = rl.compile(sop, "abcde", 8), rl.train(sop, vocab="abcde", max_len=8, layers=2, heads=1)
    blind = trained.untrained()
    report = rl.compare(compiled, trained, blind)
    built, learnt, control = [match for match in report.heads if "length" in match.selector]
    assert (built.layer, built.on_selector, built.overlap) == (1, pytest.approx(1), pytest.approx(1))
    assert built.uniform == pytest.approx(2 / 9, abs=0.02)  # one key in each row, over lengths 1 to 8
    assert learnt.on_selector > 2 * built.uniform > control.on_selector
    assert "██" in str(report)
    assert json.loads(json.dumps(report.to_dict()))["heads"][0]["model"] == "compiled"


def test_compiled_model_from_a_file_still_has_its_selectors(tmp_path):
    rl.write(rl.compile(yardstick("hist"), "ab", 6), tmp_path / "m.safetensors")
    (match, _) = rl.compare(rl.read(tmp_path / "m.safetensors"), rl.read(tmp_path / "m.safetensors")).heads
    assert (match.selector, match.on_selector) == ("select(tokens, tokens, ==)", pytest.approx(1))


def test_hidden_states_are_probed_beside_an_untrained_net():
    (probe,) = rl.compare(PARITY["XOR"], rl.train(PARITY["XOR"])).probes
    assert probe.r2 > 0.9 and probe.accuracy > 0.99
    assert probe.control_r2 < 0.3 and probe.control_accuracy < 0.7


def test_report_can_be_indexed_in_the_language():
    assert rl.loads('r = compare(tokens, tokens + "", vocab="ab")["agreement"][0]["inputs"];')["r"] == 1


@pytest.mark.parametrize(
    ("models", "says"),
    [
        (lambda: [rl.tokens], "at least two"),
        (lambda: [rl.tokens, rl.indices], "need a vocab"),
        (lambda: [rl.tokens, "abc"], "must be an s-op"),
        (lambda: [rl.compile(rl.tokens, vocab, 2) for vocab in ("ab", "cd")], "no token in common"),
    ],
)
def test_bad_arguments(models, says):
    with pytest.raises(rl.RaspError, match=says):
        rl.compare(*models())
