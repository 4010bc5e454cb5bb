import json

import pytest
from corpus import yardstick

import rasplang as rl

PROGRAM = """previous = shift(tokens, 1, "_");
repeats = previous == tokens;
so_far = select(indices, indices, <=);
share = aggregate(so_far, indicator(repeats));
r = round(share * (indices + 1)) % 3;
"""


@pytest.fixture(scope="module")
def sop():
    return rl.loads(PROGRAM)["r"]


def test_printing_lists_each_part_with_its_sop_and_line():
    lines = [line.split() for line in str(rl.compile(yardstick("count_less_freq"), "abc", 8)).splitlines()]
    parts = {line[0]: line[3:5] for line in lines if line[0].startswith("L")}
    assert parts["L0.H0"] == ["hist", "5"] and parts["L1.H0"] == ["count_less_freq", "10"]
    assert lines[-3][-2:] == ["parameters,", "float32"]


@pytest.mark.parametrize("keep", [None, True, False])
def test_every_named_sop_is_read_back(sop, keep):
    stream = rl.residual(rl.compile(sop, "ab", 8, keep=keep), "aabbb")
    assert stream["previous"] == list("_aabb")
    assert stream["repeats"] == [False, True, False, True, True]
    assert stream["share"] == pytest.approx([0, 1 / 2, 1 / 3, 2 / 4, 3 / 5], abs=1e-3)
    assert stream["r"] == [0, 1, 1, 2, 0]
    assert stream.ready["previous"] < stream.ready["repeats"] < stream.ready["share"]


@pytest.mark.parametrize(
    ("name", "values", "edited"),
    [
        ("previous", "a", 'previous = "a" if indices >= 0 else "_";'),
        ("repeats", [True, True, False, False, True], "repeats = indices in [0, 1, 4];"),
        ("share", [1, 0.5, 0, 0.75, 0.2], "share = [1, 0.5, 0, 0.75, 0.2][indices];"),
    ],
)
def test_overwriting_in_the_model_is_editing_the_program(sop, name, values, edited):
    lines = [edited if line.startswith(name) else line for line in PROGRAM.splitlines()]
    expected = rl.loads("\n".join(lines))["r"]("aabbb")
    assert expected != sop("aabbb")
    assert rl.overwrite(rl.compile(sop, "ab", 8, keep=True), "aabbb", name, values) == expected
    assert rl.overwrite(sop, "aabbb", name, values) == expected


def test_overwriting_follows_the_name_and_not_an_equal_computation():
    sop = rl.loads("a = indices + 1; r = a * 10 + (indices + 1);")["r"]
    assert rl.overwrite(rl.compile(sop, "x", 4), "xx", "a", 4) == rl.overwrite(sop, "xx", "a", 4) == [41, 42]


def test_what_cannot_be_overwritten_is_refused(sop):
    kept, folded = (rl.compile(sop, "ab", 8, keep=keep) for keep in (True, False))
    for arguments, says in [
        ((folded, "ab", "share", 0), 'keep=\\["share"\\]'),
        ((kept, "ab", "previous", "z"), "cannot hold"),
        ((kept, "ab", "previos", "a"), "did you mean `previous`"),
        ((kept, "ab", "repeats", [True]), "1 new values for 2 tokens"),
    ]:
        with pytest.raises(rl.RaspError, match=says):
            rl.overwrite(*arguments)


def test_ablation_matters_exactly_inside_the_circuit(sop):
    model = rl.compile(sop, "ab", 8, keep=False)
    parts = [part for part in rl.circuit(model).components if part.layer is not None]
    assert {part.needed for part in parts} == {True, False}
    for part in parts:
        assert rl.verify(rl.ablate(model, part.name), sop).ok == (not part.needed), part.name
    assert rl.verify(model, sop).ok


def test_circuit_is_json_whose_edges_are_the_weights(tmp_path):
    model = rl.compile(yardstick("sort_freq"), "abc", 6)
    rl.write(rl.circuit(model), tmp_path / "c.json")
    circuit = json.loads((tmp_path / "c.json").read_text())
    assert len({direction["name"] for direction in circuit["directions"]}) == model.width
    assert {variable["name"] for variable in circuit["variables"]} >= {"hist", "sort_freq"}
    for part in [part for part in circuit["components"] if part["kind"] == "head"]:
        layer = model.layers[part["layer"]]
        for role in ("query", "key", "value"):
            weights = getattr(layer, role).unflatten(0, (layer.shape.heads, -1))[part["head"]]
            edges = [edge for edge in circuit["edges"] if (edge["target"], edge["role"]) == (part["name"], role)]
            assert sorted(x for edge in edges for x in edge["directions"]) == weights.any(0).nonzero()[:, 0].tolist()


def test_a_string_overwrites_by_position():
    flip = "flip = select(indices, length - 1 - indices, ==);"
    sop = rl.loads(flip + 'backwards = aggregate(flip, tokens); marked = backwards == "a";')["marked"]
    for model in (sop, rl.compile(sop, vocab="abc", max_len=4)):
        assert rl.overwrite(model, "bbbb", "backwards", "abca") == [True, False, False, True]
