import re
from xml.etree import ElementTree

import pytest

import rasplang as rl

LIBRARY = rl.loads('load "counters";')


def test_the_first_failure_is_the_first():
    assert rl.first_failure(rl.compile(LIBRARY["anbncn"]), up_to=70).n is None
    bounded = rl.first_failure(rl.regex("|ab|aabb|aaabbb|aaaabbbb"))
    assert (bounded.n, bounded.counts, bounded.accepted) == (5, [5, 5], False)

    def sloppy(text):
        return bool(re.fullmatch("a*b*", text)) and 0 <= text.count("b") - text.count("a") <= (len(text) > 200)

    wanted = "first fails at n = 100: it accepts a^100 b^101; it accepts the right strings up to n = 200"
    assert str(rl.first_failure(sloppy, "ab", 200)) == wanted
    assert rl.first_failure(rl.compile(LIBRARY["anbn"], arch="transformer", max_len=10)).tested == 4


def test_the_counting_units_of_a_compiled_lstm_are_its_counters():
    report = rl.counting_units(rl.compile(LIBRARY["anbncn"]))
    assert report.units == [0, 1]
    assert [list(steps.values()) for steps in report.steps] == [
        pytest.approx([1, -1, 0], abs=0.01),
        pytest.approx([0, 1, -1], abs=0.01),
    ]
    assert rl.counting_units(rl.compile(rl.regex("a*b*"), arch="lstm")).units == []


def test_a_trained_lstm_counts_beyond_its_training():
    net = rl.language_model(LIBRARY["anbn"], width=10, max_len=30, steps=500)
    assert rl.counting_units(net, "a" * 30 + "b" * 30).units
    assert rl.first_failure(net).n > 15
    assert rl.to_grammar(rl.extract_grammar(net)) == "S -> ε | a S b"


def test_refusals():
    with pytest.raises(rl.RaspError, match="2 to 10 symbols"):
        rl.first_failure(LIBRARY["anbn"], "aa")
    with pytest.raises(rl.RaspError, match="takes a recurrent net"):
        rl.counting_units(rl.compile(rl.tokens, vocab="ab"))


def test_pictures_keep_users_text_as_text(tmp_path):
    odd = '<b>"$x$&'
    machine = rl.CounterMachine([(odd, odd, odd, [], "n + 1"), (odd, "b", odd)], odd, [(odd, "n == 0")], name=odd)
    grammar = rl.Grammar({"S": [[odd, ["S"]], []]})
    saturated = rl.saturated_net("lstm", [odd, "b"], [{"new": {odd: 1}}])
    values = [machine, grammar, saturated, rl.counting_units(machine), rl.configurations(machine)]
    for value, tokens in [*((value, None) for value in values), *((value, [odd, odd]) for value in values[:3])]:
        rl.draw(value, tokens, to=tmp_path / "picture.svg")
        assert odd in "".join(ElementTree.parse(tmp_path / "picture.svg").getroot().itertext())
