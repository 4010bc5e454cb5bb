import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import rasplang as rl

LIBRARY = rl.loads('load "gates"; load "tomita"; load "regular"; load "groups";')


def random_dfa(seed, states):
    random = np.random.default_rng(seed)
    moves = [(state, symbol, int(random.integers(states))) for state in range(states) for symbol in "ab"]
    kept = [move for move in moves if move[0] == 0 or random.random() < 0.9]
    return rl.DFA(kept, 0, [move[0] for move in kept if random.random() < 0.3])


def attention_layers(model):
    return sum(layer.shape.heads > 0 for layer in model.layers)


@pytest.mark.parametrize("number", range(1, 8))
def test_tomita_at_64(number):
    model = rl.compile(LIBRARY[f"tomita{number}"], max_len=64)
    assert len(model.layers) <= 6
    assert rl.verify(model, budget=4000).ok


@given(st.integers(0, 1000), st.integers(1, 9), st.integers(1, 11))
@settings(max_examples=40)
def test_any_dfa_is_exact_as_each_kind_of_net(seed, states, max_len):
    dfa = random_dfa(seed, states)
    model = rl.compile(dfa, max_len=max_len)
    assert attention_layers(model) <= max(1, np.ceil(np.log2(max_len)))
    result = rl.verify(model)
    assert result.ok and result.exhaustive
    for arch in ("srnn", "wfsa"):
        assert rl.verify(rl.compile(dfa, arch=arch), max_len=40, budget=500).ok


@pytest.mark.parametrize(("name", "layers"), [("XOR", 1), ("mod5", 1), ("latch", 1), ("AND", 1), ("tomita5", 2)])
def test_counting_and_resetting_take_a_depth_independent_of_length(name, layers):
    assert [len(rl.compile(LIBRARY[name], max_len=max_len).layers) for max_len in (8, 64, 256)] == [layers] * 3


def test_nfa():
    nfa = rl.loads('nfa n { start a; accept c; a -> a on "0", "1"; a -> b on "1"; b -> c on "0", "1"; c -> a; }')["n"]
    assert rl.verify(rl.compile(nfa, max_len=10)).exhaustive
    assert rl.verify(rl.compile(nfa, arch="srnn"), max_len=12).ok


def test_answer_is_a_bool_even_for_the_empty_input():
    model = rl.compile(LIBRARY["AND"], max_len=4)
    assert repr(model.batch(["", "11", "10"])) == "[True, True, False]"


def test_recurrent_net_is_exact_at_any_length():
    model = rl.compile(LIBRARY["XOR"], arch="srnn")
    assert model.batch(["1" * 20_001, "10" * 10_000]) == [True, False]


def test_wfsa_compiles_if_it_has_few_state_vectors():
    assert rl.verify(rl.compile(rl.spectral(LIBRARY["tomita4"]), max_len=12)).ok
    binary = rl.WFSA([1, 0], {"0": [[1, 0], [0, 2]], "1": [[1, 0], [1, 2]]}, [0, 1])
    with pytest.raises(rl.RaspError, match="different state vectors"):
        rl.compile(binary, max_len=32)
    assert rl.compile(binary, arch="wfsa").run("1" * 50) == 2**50 - 1


def test_automata_mix_with_rasp():
    sop = rl.loads("""
        load "gates"; load "tomita"; load "sorting";
        state = states(tomita4, reversed(tokens));
        r = selector_width(select(state, state, ==)) + XOR(indicator(tomita7(tokens)));
    """)["r"]
    assert rl.verify(rl.compile(sop, "01", 9)).exhaustive


def test_an_automaton_has_its_line_in_summaries_and_refusals():
    program = rl.loads(
        '\ndfa ones { start s; accept s; s -> s on "1"; }\nwfsa twos { start s; accept s; s -> s on "1": 2, "0": 3; }'
    )
    assert {part.line for part in rl.compile(program["ones"], vocab="01").circuit.components} >= {2}
    with pytest.raises(rl.RaspError) as caught:
        rl.compile(program["twos"], max_len=100)
    assert caught.value.span.line == 3
