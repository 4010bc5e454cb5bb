"""Random automata for properties, and the same automata in automata-lib, which is the oracle."""

from itertools import product

from automata.fa.nfa import NFA as OracleNFA
from hypothesis import strategies as st

import rasplang as rl

SYMBOLS = "ab"
SHORT = ["".join(letters) for size in range(7) for letters in product(SYMBOLS, repeat=size)]


@st.composite
def dfas(draw, symbols=SYMBOLS, most=6):
    """Partial ones too."""
    states = range(draw(st.integers(1, most)))
    moves = {state: draw(st.dictionaries(st.sampled_from(symbols), st.sampled_from(states))) for state in states}
    return rl.DFA(moves, 0, draw(st.sets(st.sampled_from(states))), symbols)


@st.composite
def nfas(draw, symbols=SYMBOLS):
    states = st.integers(0, draw(st.integers(0, 4)))
    arcs = draw(st.lists(st.tuples(states, st.sampled_from([*symbols, ""]), states), min_size=1, max_size=12))
    known = st.sampled_from([state for arc in arcs for state in arc[::2]])
    return rl.NFA(arcs, draw(st.sets(known, min_size=1, max_size=2)), draw(st.sets(known)), symbols)


@st.composite
def wfsas(draw, symbols=SYMBOLS, weights=(0, 0, 1, -1, 0.5, 2)):
    size = draw(st.integers(1, 3))
    vectors = st.lists(st.sampled_from(weights), min_size=size, max_size=size)
    matrices = {symbol: draw(st.lists(vectors, min_size=size, max_size=size)) for symbol in symbols}
    return rl.WFSA(draw(vectors), matrices, draw(vectors))


def languages(symbols=SYMBOLS):
    return dfas(symbols) | nfas(symbols)


def oracle(automaton):
    parts = automaton.to_dict()
    moves = {state: {} for state in parts["states"]} | {"start": {"": set(parts["start"])}}
    for source, symbol, target in parts["transitions"]:
        moves[source].setdefault(symbol, set()).add(target)
    return OracleNFA(
        states=set(moves),
        input_symbols=set(parts["alphabet"]),
        transitions=moves,
        initial_state="start",
        final_states=set(parts["accept"]),
    )


def verdicts(automaton, strings=SHORT):
    return list(map(oracle(automaton).accepts_input, strings))
