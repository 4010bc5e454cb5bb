"""Options, sizes and refusals."""

import math
import tracemalloc
from string import ascii_lowercase

import pytest
from corpus import yardstick

import rasplang as rl

# Tracr's parameters and layers, for 26 letters
TRACR = {
    "size": (64, 74_467, 1),
    "frac_prevs": (64, 60_153, 2),
    "hist": (64, 74_467, 1),
    "reverse": (64, 15_656_501, 4),
    "sorted": (64, 55_628_661, 3),
    "sort_freq": (32, 39_569_154, 5),
    "detect_abc": (64, 185_139, 3),
    "count_less_freq": (64, 260_087, 2),
    "shuffle_dyck2": (32, 17_891_192, 8),
}


def test_models_are_far_smaller_than_tracrs_and_no_deeper():
    ratios = []
    for name, (max_len, parameters, layers) in TRACR.items():
        model = rl.compile(yardstick(name), "(){}" if "dyck" in name else ascii_lowercase, max_len)
        ratios.append(parameters / sum(weights.numel() for weights in model.state_dict().values()))
        assert len(model.layers) <= layers, name
    assert min(ratios) > 2
    assert math.prod(ratios) ** (1 / len(ratios)) > 50


def test_causal_model_sees_no_later_token_and_generates():
    sop = rl.loads("r = (shift(tokens_int, 1, 0) + total(select(indices, indices, <=), tokens_int)) % 5;")["r"]
    model = rl.compile(sop, range(5), 12, causal=True)
    assert all(
        (layer == layer * [[key <= query for key in range(4)] for query in range(4)]).all()
        for layer in model.attention([1, 2, 3])
    )
    assert rl.generate(model, [1, 2], max_new=10) == rl.generate(sop, [1, 2], max_new=10)
    with pytest.raises(rl.RaspError, match="ran past max_len 12"):
        rl.generate(model, [1, 2], max_new=20)


@pytest.mark.parametrize(
    "text",
    [
        "tokens[0]",
        "load_from_location(tokens_int, indices // 2)",
        "load_from_location(tokens_int, indices - tokens_int)",
        'load "running"; load_from_location(tokens_int, latest(indices, tokens_int > 1, 0))',
        'load "running"; load_from_location(tokens_int, running_count(tokens_int, 1) - 1)',
        'load "dyck"; dyck_prefixes(["01", "23"])',
    ],
)
def test_programs_that_never_look_ahead_compile_causally(text):
    sop = rl.loads(f"{text}; r = out;")["r"]
    model = rl.compile(sop, range(4), 10, causal=True)
    assert model.causal and rl.verify(model, budget=2000).ok


def test_square_of_a_real_needs_no_table():
    sop = rl.loads('load "running"; r = (running_mean(running_mean(tokens_float)) - 1) ^ 2;')["r"]
    assert rl.verify(rl.compile(sop, [0, 1, 3], 6)).ok


def test_mask_can_be_forbidden():
    models = [rl.compile(yardstick("frac_prevs"), "ab", 8, causal=causal) for causal in (None, False)]
    assert [model.causal for model in models] == [True, False]
    assert all(map(rl.verify, models))


REFUSALS = [
    (
        "flip = select(indices, length - 1 - indices, ==);\nr = aggregate(flip, tokens);",
        {"causal": True},
        "`flip`.*later",
        1,
    ),
    ("a = indices;\nr = a + length;", {"causal": True}, "`length`.*later", 2),
    ("a = 1;\nr = tokens + 1;", {}, "no value on any input.*cannot apply", 2),
    ("m = average(1 / (indices + 1 + tokens_int));\nr = m > 0.25;", {}, "`r`.*over 200,000", 2),
    ("m = average(1 / (indices + 1 + tokens_int));\nr = m ^ 0.5;", {}, "`r`.*cannot be listed", 2),
    ("m = total(full_s, tokens_int * 10 ^ indices);\nr = m + 1;", {"max_len": 64}, "`m`.*53 bits", 1),
    ('r = tokens;\nfor i in range(1, 30) {\n r = r + shift(tokens, i, "");\n}', {}, "`r#.*table over.*400,000", 3),
    ("m = average(tokens_int * indices);\nr = selector_width(select(m, m * 2, <));", {"max_len": 40}, "limit is", 2),
]


@pytest.mark.parametrize(("text", "options", "says", "line"), REFUSALS)
def test_refusal_names_the_sop_its_line_and_a_way_out(text, options, says, line):
    sop = rl.loads(text)["r"]
    tracemalloc.start()
    with pytest.raises(rl.RaspError, match=f"cannot compile .*{says}") as caught:
        rl.compile(sop, [0, 1, 2, 3], **{"max_len": 32} | options)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert caught.value.span.line == line and caught.value.hint
    assert peak < 300e6


@pytest.mark.parametrize(
    ("arguments", "says"),
    [
        ((rl.tokens,), "needs the tokens"),
        ((rl.full_s, "ab"), "got a selector"),
        ((rl.tokens, ""), "vocab must be"),
        ((rl.tokens, "ab", 0), "max_len must be"),
        ((rl.tokens, "ab", 10**9), "max_len must be"),
        ((rl.tokens, "ab", 4, "yes"), "causal must be"),
        ((rl.tokens, "ab", 4, None, ["x"]), "no s-op of that name"),
        ((rl.tokens, "ab", 4, None, None, "gru"), "cannot compile to"),
        ((rl.tokens, "ab", 4, None, None, "srnn"), "takes a DFA"),
    ],
)
def test_bad_arguments(arguments, says):
    with pytest.raises(rl.RaspError, match=says):
        rl.compile(*arguments)


def test_inputs_outside_the_contract_are_refused():
    model = rl.compile(rl.tokens_int + 1, [0, 1], 3)
    assert model.run("01") == model([0, 1]) == [1, 2]
    for tokens, says in [([2], "not in the net's vocabulary"), ([0] * 4, "at most 3")]:
        with pytest.raises(rl.RaspError, match=says):
            model.run(tokens)


def test_summary_says_where_the_program_itself_can_fail():
    model = rl.compile(rl.loads("d = tokens_int - 1;\nr = 6 / d;")["r"], [0, 1, 3], 4)
    assert "may have no value at `r` (line 2): division by zero" in str(model)
    result = rl.verify(model)
    assert (result.ok, result.checked, result.skipped) == (True, 30, 90)
