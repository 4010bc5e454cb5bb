import pytest

import rasplang as rl

FIBONACCI = (rl.tokens_int + rl.shift(rl.tokens_int, 1, 0)) % 10


def test_each_of_many_prompts_stops_by_itself():
    prompts = [[1, 1], [4, 4], [0], "12"]
    expected = [[2, 3, 5], [], [0, 0, 0, 0, 0], [3, 5]]
    assert rl.generate(FIBONACCI, prompts=prompts, stop=8, max_new=5) == expected
    assert [rl.generate(FIBONACCI, prompt, stop=8, max_new=5) for prompt in prompts] == expected


@pytest.mark.parametrize("given", [{}, {"prompt": "1", "prompts": ["1"]}, {"prompts": "12"}, {"prompts": ["1", ""]}])
def test_wrong_prompts_are_refused(given):
    with pytest.raises(rl.RaspError):
        rl.generate(FIBONACCI, **given)
