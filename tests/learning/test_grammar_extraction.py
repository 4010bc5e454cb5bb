import re

import pytest

import rasplang as rl

LIBRARY = rl.loads('load "grammars"; load "counters"; load "tomita";')
LANGUAGES = {f"L{n}": LIBRARY["published"][n] for n in (1, 2, 3, 4, 5, 6, 12, 15)}
LANGUAGES |= {f"dyck{n}": LIBRARY["dyck_grammar"](["()", "[]", "{}"][:n]) for n in (1, 2, 3)}
LANGUAGES |= {"equal_counts": LIBRARY["equal_counts"]}


@pytest.mark.parametrize("name", LANGUAGES)
def test_an_exact_teacher_gives_the_language(name):
    found = rl.extract_grammar(language := LANGUAGES[name])
    assert found.finished and found.agreement == 1 and rl.strings(found, 8) == rl.strings(language, 8)
    assert all(found.batch(rl.sample(language, 60, count=30))) and all(language.batch(rl.sample(found, 60, count=30)))


def test_the_rules_are_reported():
    found = rl.extract_grammar(LANGUAGES["L1"])
    assert rl.to_grammar(found) == "S -> ε | a S b"
    grafts = [(rule["pattern"], rule["host"], rule["kind"], rule["start"]) for rule in found.patterns]
    assert grafts == [("a · b", "·", "serial", True), ("a · b", "a · b", "serial", False)]
    assert {rule["kind"] for rule in rl.extract_grammar(LANGUAGES["dyck1"]).patterns} == {"circular"}


def test_a_slip_at_one_place_is_outvoted():
    def slipping(text):
        return text == "aacbb" or (bool(re.fullmatch("a*b*", text)) and text.count("a") == text.count("b"))

    found = rl.extract_grammar(slipping, vocab="abc", max_states=40)
    assert rl.to_grammar(found) == "S -> ε | a S b"
    assert found.agreement < 1 and 'differs on "aacbb"' in str(found) and " 0 outvoted" not in str(found)


def test_a_regular_target_and_an_empty_one():
    found = rl.extract_grammar(LIBRARY["tomita5"])
    assert rl.equivalent(rl.from_grammar(rl.to_grammar(found)), LIBRARY["tomita5"])
    assert rl.strings(rl.extract_grammar(lambda text: False, vocab="ab")) == []


@pytest.mark.parametrize("limit", [{"max_states": 4}, {"seconds": 1e-9}])
def test_a_limit_is_reported(limit):
    found = rl.extract_grammar(LANGUAGES["dyck2"], **limit)
    assert not found.finished and found.agreement < 1 and "unfinished" in str(found)
