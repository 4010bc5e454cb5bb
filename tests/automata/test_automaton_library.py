import re
from functools import reduce
from itertools import accumulate, groupby, product
from pathlib import Path

import pytest

import rasplang as rl

LIBRARY = rl.loads('load "gates"; load "tomita"; load "regular"; load "groups";')


def tomita3(string):
    odd_runs = "".join(symbol for symbol, run in groupby(string) if len(list(run)) % 2)
    return "10" not in odd_runs


def nested(string, depth):
    if max(accumulate(1 if symbol in "([" else -1 for symbol in string), default=0) > depth:
        return False
    return not reduce(lambda rest, _: rest.replace("()", "").replace("[]", ""), string, string)


def restores(string, **moves):
    start = list(range(len(moves["a"])))
    return reduce(lambda order, symbol: [order[place] for place in moves[symbol]], string, start) == start


MEANINGS = {
    "XOR": lambda s: s.count("1") % 2,
    "OR": lambda s: "1" in s,
    "AND": lambda s: "0" not in s,
    "tomita1": re.compile("1*").fullmatch,
    "tomita2": re.compile("(10)*").fullmatch,
    "tomita3": tomita3,
    "tomita4": lambda s: "000" not in s,
    "tomita5": lambda s: s.count("0") % 2 == s.count("1") % 2 == 0,
    "tomita6": lambda s: s.count("0") % 3 == s.count("1") % 3,
    "tomita7": re.compile("0*1*0*1*").fullmatch,
    "flip_flop": re.compile("(w0(i[01]|r0)*|w1(i[01]|r1)*)*").fullmatch,
    "latch": re.compile(".*1i*").fullmatch,
    "mod3": lambda s: s.count("1") % 3 == 0,
    "mod5": lambda s: s.count("1") % 5 == 0,
    "dyck1_depth3": lambda s: nested(s, 3),
    "dyck2_depth2": lambda s: nested(s, 2),
    "first_last": lambda s: s[:1] == s[-1:],
    "S3": lambda s: restores(s, a=[1, 0, 2], b=[1, 2, 0]),
    "A5": lambda s: restores(s, a=[1, 2, 0, 3, 4], b=[1, 2, 3, 4, 0]),
}


@pytest.mark.parametrize("name", MEANINGS)
def test_each_automaton_is_its_language(name):
    automaton = LIBRARY[name]
    sizes = range(11 if len(automaton.alphabet) == 2 else 7)
    strings = ["".join(letters) for size in sizes for letters in product(automaton.alphabet, repeat=size)]
    assert automaton.batch(strings) == [bool(MEANINGS[name](string)) for string in strings]
    assert automaton.name == name


def test_published_sizes():
    assert [len(rl.strings(LIBRARY[f"tomita{n}"], 10)) for n in range(1, 8)] == [11, 6, 652, 1103, 683, 683, 561]
    assert [len(rl.minimize(LIBRARY[name]).states) for name in ("first_last", "S3", "A5")] == [9, 6, 60]


def test_reber():
    assert rl.equivalent(LIBRARY["reber"], rl.regex("B(TS*X(XT*VP)*(S|XT*VV)|PT*V(PXT*V)*(V|PS))E"))


@pytest.mark.parametrize("name", ["automata", "spectral"])
def test_the_examples_hold(name):
    assert rl.load(Path(__file__).parents[2] / "examples" / f"{name}.rasp").interpreter.assertions >= 2
