import pytest
from corpus import ROWS, load_row

import rasplang as rl


@pytest.mark.parametrize("row", [row for row in ROWS if not row.get("error")], ids=lambda row: row["id"])
def test_program_gives_the_classic_values(row, tmp_path):
    sop = load_row(row, tmp_path)
    for case in row["cases"]:
        if case.get("error"):
            with pytest.raises(rl.RaspError):
                sop(case["input"])
        else:
            assert sop(case["input"]) == case["output"]
    cases = [case for case in row["cases"] if not case.get("error")]
    assert sop.batch([case["input"] for case in cases]) == [case["output"] for case in cases]


@pytest.mark.parametrize("row", [row for row in ROWS if row.get("error")], ids=lambda row: row["id"])
def test_program_is_rejected_with_a_place_and_a_hint(row, tmp_path):
    with pytest.raises(rl.RaspError) as caught:
        load_row(row, tmp_path)
    assert caught.value.span is not None
    assert caught.value.hint
