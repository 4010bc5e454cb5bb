import pytest
from random_programs import Writer

import rasplang as rl
from rasplang.sops.origins import Origins
from rasplang.sops.worksheet import Worksheet


def outcome(job, *arguments):
    try:
        return repr(job(*arguments))
    except rl.RaspError:
        return "no value"


@pytest.mark.parametrize("seed", range(60))
def test_values_carried_from_earlier_statements_change_nothing(seed):
    writer = Writer(seed, wild=seed % 2 == 0)
    handles = Origins(rl.loads(writer.program())["r"]).handles.values()
    for tokens in writer.inputs(3, 6):
        sheet = Worksheet(tokens)
        assert [outcome(sheet.run, x) for x in handles] == [outcome(x.run, tokens) for x in handles]
