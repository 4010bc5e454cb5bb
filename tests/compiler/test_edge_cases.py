import pytest

import rasplang as rl


@pytest.mark.parametrize("narrowed", ["last(same)", "first(same)", "best(same, -indices * indices + 3 * indices)"])
def test_a_choice_among_later_keys_is_not_masked_though_only_earlier_ones_count(narrowed):
    text = f"same = select(tokens, tokens, ==); r = selector_width({narrowed} and select(indices, indices, <=));"
    sop = rl.loads(text)["r"]
    assert rl.verify(rl.compile(sop, "ab", 6)).ok
    with pytest.raises(rl.RaspError, match=r"`same`.*later positions"):
        rl.compile(sop, "ab", 6, causal=True)


def test_a_huge_factor_overflows_no_weight():
    sop = rl.loads("mean = average(indices); r = mean * 10.0 ^ 300 - indices > 0.1;")["r"]
    assert rl.verify(rl.compile(sop, "ab", 13, keep=True)).ok
