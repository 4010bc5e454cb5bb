import json

import numpy as np
import pytest

import rasplang as rl

GATES = rl.loads('load "gates"; load "tomita";')
XOR, OR = GATES["XOR"], GATES["OR"]


@pytest.mark.parametrize(
    ("make", "target", "kind", "counted"),
    [
        (lambda: rl.spectral(XOR), XOR, "iso", []),
        (lambda: rl.train(XOR, arch="wfsa"), XOR, "iso", []),
        (lambda: rl.train(XOR, arch="gru"), XOR, "sub", []),
        (lambda: rl.train(OR, arch="mlp"), OR, "super", ["1"]),
        (lambda: rl.parity_network("rumelhart"), XOR, "super", ["1"]),
        (lambda: rl.parity_network("chiang"), XOR, "super", ["1"]),
    ],
)
def test_representation_classes(make, target, kind, counted):
    found = rl.state_map(make(), target)
    assert found.kind == kind and set(found.counted) >= set(counted) and bool(found.counted) == bool(counted)
    assert (found.continuations.share, found.continuations.witness) == (1, None)
    assert found.continuations.control is None or found.continuations.control < 0.7


def test_equal_output_now_is_weaker_than_equal_continuations():
    """It is OR, except that it forgets after 30 symbols: further than any prefix goes, but not their continuations."""
    forgetful = rl.minimize(rl.intersection(OR, rl.regex("[01]{0,30}")))
    found = rl.state_map(forgetful, OR, max_len=24)
    assert found.outputs.share == found.states.share == 1 and found.continuations.share < 0.9
    assert len(found.continuations.witness) > 30 and OR(found.continuations.witness)


def test_a_wrong_model_gets_a_short_witness():
    found = rl.state_map(rl.compile(OR, arch="srnn"), XOR)
    assert (found.kind, found.outputs.witness, found.states.witness) == ("none", "11", "11")
    assert '"11"' in str(found) and json.loads(json.dumps(found.to_dict()))["kind"] == found["kind"]


def test_states_that_only_a_long_suffix_tells_apart():
    far = rl.regex("0{8}")
    assert rl.state_map(rl.regex("0{9}"), far).states.share < 0.3 and rl.state_map(far, far).kind == "iso"


def test_unrolled_states_count_and_each_has_its_prefix_answer():
    for net in (rl.parity_network("rumelhart"), rl.parity_network("chiang")):
        way = rl.unroll(net, "01101")
        assert way.unrolled and way.answers == [False, False, True, False, False, True]
        assert [0, 0, 1, 2, 2, 3] in np.round(way.states, 5).T.tolist()


def test_cumulative_attention_sums_each_row_from_the_left():
    rows = rl.attention(rl.parity_network("chiang"), "010", cumulative=True).maps["layer 0"]["head 0"]
    assert rows == [pytest.approx([0.25, 0.5, 0.75, 1])] * 4


def test_a_wfsa_traces_its_automaton_inside_decision_regions():
    graph = rl.state_graph(rl.spectral(XOR), "0101")
    assert [vertex.times for vertex in graph.vertices] == [[0, 1, 4], [2, 3]]
    assert graph.edges == [(0, 0, 1), (0, 1, 2), (1, 1, 3), (1, 0, 4)]
    for vertex, region in zip(graph.vertices, graph.regions, strict=True):
        assert round(vertex.answer) == region["answer"] and vertex.at in region["points"]


def test_isolines_join_states_of_equal_output():
    graph = rl.state_graph(rl.compile(GATES["tomita4"], arch="srnn"), "0010001")
    assert graph.isolines and all(graph.vertices[a].answer == graph.vertices[b].answer for a, b in graph.isolines)


def test_counts_lie_under_the_automaton():
    graph = rl.state_graph(rl.parity_network("rumelhart"), "0101")
    counts, outputs = ([x for x in graph.vertices if x.level == level] for level in ("state", "output"))
    assert (len(counts), len(outputs), len(graph.links)) == (5, 2, 3)
    assert min(x.at[2] for x in outputs) >= max(x.at[2] for x in counts) + 0.5


def test_accuracy_by_length_finds_where_a_model_breaks():
    found = rl.accuracy(rl.intersection(OR, rl.regex("[01]{0,5}")), OR, max_len=8)
    assert [row["accuracy"] == 1 for row in found.by_length] == [True] * 5 + [False] * 3 and len(found.wrong) == 6


@pytest.mark.parametrize(
    ("call", "says"),
    [
        (lambda: rl.unroll(rl.tokens, "ab"), "a net or an automaton"),
        (lambda: rl.state_map(rl.parity_network("chiang")), "needs a reference"),
        (lambda: rl.state_map(XOR, rl.tokens), "needs a DFA"),
        (lambda: rl.state_graph(XOR, "0" * 999), "up to 200"),
        (lambda: rl.attention(XOR, "01"), "has no attention"),
        (lambda: rl.history(XOR), "that train made"),
        (lambda: rl.table([1, 2]), "list of rows"),
        (lambda: rl.unroll(XOR, "01")["sates"], "did you mean `states`"),
    ],
)
def test_bad_arguments(call, says):
    with pytest.raises(rl.RaspError, match=says):
        call()


def test_an_encoder_counts_the_deciding_symbol_even_where_it_is_absent():
    assert rl.state_map(rl.train(OR, arch="transformer", width=2)).counts[1]["r2"] > 0.999


def test_an_id_outside_the_vocabulary_is_named():
    net = rl.parity_network("chiang")
    with pytest.raises(rl.RaspError, match="ids go from 0 to 2"):
        net(net.encode(["01"]) + 5)
