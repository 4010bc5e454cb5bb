import pytest

import rasplang as rl


def test_loops_lists_and_expressions():
    program = rl.loads("""
        i = "mine"; n = 3;
        dfa m { accept 0; start 0; for i in range(n) { (i) -> ((i + 1) % n) on "1"; (i) -> (i) on ["x", "the"]; } }
    """)
    assert program["m"].batch(["111", "11", ["the", 1, 1, "x", 1]]) == [True, False, True]
    assert (program["m"].name, program["m"].states, program["i"]) == ("m", (0, 1, 2), "mine")


def test_empty_moves_and_several_starts():
    nfa = rl.loads('nfa n { start a, d; accept c; a -> b; b -> c on "", "x"; d -> c on "y"; }')["n"]
    assert rl.strings(nfa) == ["", "x", "y"]


def test_a_weight_belongs_to_its_state_or_to_the_symbols_since_the_last():
    wfsa = rl.loads('wfsa w { start a, b: 2; accept b: 0.5; a -> b on "x", "y": 3, "z": -1, "w"; }')["w"]
    assert wfsa.initial.tolist() == [1, 2]
    assert wfsa.batch(["", "x", "y", "z", "w"]) == [1, 1.5, 1.5, -0.5, 0.5]


def test_a_small_automaton_shows_its_table():
    lines = str(rl.loads('dfa d { start p; accept q; p -> q on "a"; q -> q on "b"; }')["d"]).splitlines()
    assert lines[0] == 'DFA d: 2 states over ["a", "b"]'
    assert [line.split() for line in lines[3:]] == [["->", "p", "q", "-"], ["*", "q", "-", "q"]]


@pytest.mark.parametrize(
    ("text", "message", "place"),
    [
        ('dfa d { start a; a -> a on "x"; a -> b on "y", "x"; }', "two targets", '"x"'),
        ('dfa d { a -> a on "x"; }', "no start", "dfa d"),
        ("dfa d { start a, b; }", "only one start", "b"),
        ('dfa d { start a; a -> a on "x": 2; }', "has no weights", '"x"'),
        ('nfa d { start even; accept evn; even -> even on "x"; }', "did you mean `even`", "evn"),
        ("dfa d { start a; a -> b; }", "needs a symbol", "a -> b"),
        ('dfa d { start a; a -> a on "y"; alphabet "x"; }', "not in the alphabet", '"y"'),
        ("dfa d { start a; a -> a on x; }", "in quotes", "x"),
        ('wfsa d { start a: "heavy"; }', "finite number", '"heavy"'),
        ("dfa d { start a; a -> a on tokens; }", "a symbol must be", "tokens"),
        ('dfa d { start a; a -> ([1]) on "x"; }', "a state must be", "([1])"),
        ('dfa d { start 0; for i in range(2) { i -> 0 on "x"; } }', r"write \(i\)", "i"),
        ("dfa d { start 0; for i in 3 { } }", "a loop needs a list", "3"),
    ],
)
def test_mistakes_are_located(text, message, place):
    with pytest.raises(rl.RaspError, match=message) as caught:
        rl.loads(text)
    assert caught.value.span.text == place
