import pytest
import torch
from corpus import yardstick

import rasplang as rl

NEIGHBOURS = rl.loads("""
left = select(indices, indices - 1, ==);  right = select(indices, indices + 1, ==);
before = aggregate(left, tokens_int);  after = aggregate(right, tokens_int);
apart = before + after;
together = total(left or right, tokens_int);
""")


@pytest.mark.parametrize("name", ["reverse", "hist", "sorted"])
def test_a_compiled_model_has_the_selectors_that_it_answers_from(name):
    found = rl.match_heads(rl.compile(yardstick(name), "abcd", 8))
    last = found.matches[-1]
    assert found.accuracy == last.with_selector == 1 and last.overlap > 0.999
    assert max(last.with_uniform, last.ablated, last.uniform_overlap, last.untrained_overlap) < 0.8


def test_a_selector_may_be_spread_over_heads():
    model = rl.compile(NEIGHBOURS["apart"], [1, 2], 8)
    (match,) = rl.match_heads(model, NEIGHBOURS["together"]).matches
    assert sorted(match.heads) == [(0, 0), (0, 1)] and match.overlap > 0.999


def test_no_head_serves_two_selectors():
    found = rl.match_heads(rl.compile(NEIGHBOURS["before"], [1, 2], 8), NEIGHBOURS["apart"])
    assert ([match.selector for match in found.matches], found.unmatched) == (["left"], ["right"])


def test_a_head_that_only_looks_right_is_shown_to_be_no_cause():
    model = rl.compile(NEIGHBOURS["apart"], [1, 2], 8)
    (layer, head), *_ = rl.match_heads(model).matches[1].heads
    with torch.no_grad():
        model.layers[layer].output.unflatten(1, (2, -1))[:, head] = 0
    used, idle = rl.match_heads(model).matches
    accuracy = rl.match_heads(model).accuracy
    assert idle.overlap > 0.999 and idle.ablated == accuracy > used.ablated


def test_each_sop_is_read_from_the_layer_that_makes_it():
    program = rl.loads("opposite = length - 1 - indices; flipped = aggregate(select(indices, opposite, ==), tokens);")
    opposite, flipped = rl.probe(rl.compile(program["flipped"], "abcdef", 10)).sops
    assert opposite.scores[0] < 0.4 and opposite.scores[1] == flipped.scores[-1] == 1
    assert max(flipped.scores[1], flipped.controls[-1], flipped.commonest) < 0.6


def test_reals_are_probed_by_regression():
    (found,) = rl.probe(rl.compile(rl.average(rl.tokens_int), [0, 1], 8)).sops
    assert found.measure == "r2" and found.scores[-1] > 0.9 > found.scores[0]


@pytest.mark.parametrize(
    ("call", "says"),
    [
        (lambda: rl.match_heads(rl.tokens), "takes a transformer"),
        (lambda: rl.match_heads(rl.compile(rl.tokens, "ab", 3)), "has selectors"),
        (lambda: rl.probe(rl.compile(rl.regex("a*"), max_len=3)), "needs s-ops"),
    ],
)
def test_bad_arguments(call, says):
    with pytest.raises(rl.RaspError, match=says):
        call()
