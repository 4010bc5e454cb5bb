import random
from itertools import product

import pytest

import rasplang as rl

LIBRARY = rl.loads('load "counters"; load "tomita";')


def made_up(seed):
    """Every step is a random function of the state, the symbol and the zeros."""
    rng, names, moves, accept = random.Random(seed), ["n", "m"][: 1 + seed % 2], [], []
    for state, zeros in product(range(2), product(["==", "!="], repeat=len(names))):
        when = [f"{name} {sign} 0" for name, sign in zip(names, zeros)]
        accept += [(state, when)] * (rng.random() < 0.5)
        for symbol in "ab":
            do = [name + rng.choice([" + 1", " - 1"] * 3 + [" = 0"]) for name in names if rng.random() < 0.8]
            moves += [(state, symbol, rng.randrange(2), when, do)] * (rng.random() < 0.95)
    return [*moves, (0, "c", 1, [], [f"{name} + 1" for name in names])], accept


def by_hand(moves, accept, string):
    state, counters = 0, {"n": 0, "m": 0}

    def holds(tests):
        return all((counters[test[0]] == 0) == ("==" in test) for test in tests)

    for symbol in string:
        if not (found := [move for move in moves if move[:2] == (state, symbol) and holds(move[3])]):
            return False
        state = found[0][2]
        for update in found[0][4]:
            counters[update[0]] = {"+": counters[update[0]] + 1, "-": counters[update[0]] - 1, "=": 0}[update[2]]
    return any(state == final and holds(tests) for final, tests in accept)


@pytest.mark.parametrize("seed", range(12))
def test_any_machine_runs_and_compiles_to_an_exact_lstm(seed):
    (moves, accept), rng = made_up(seed), random.Random(seed)
    machine = rl.CounterMachine(moves, 0, accept)
    strings = ["".join(rng.choices("abc", [5, 5, 0.2], k=rng.randrange(30))) for _ in range(150)]
    assert machine.batch(strings) == [by_hand(moves, accept, string) for string in strings]
    net = rl.compile(machine)
    assert net.arch == "lstm" and net.prefix_answers(strings) == machine.prefix_answers(strings)


def test_the_lstm_holds_the_counts_exactly_at_any_length(tmp_path):
    rl.write(rl.compile(LIBRARY["anbncn"]), tmp_path / "m.safetensors")
    net, n = rl.read(tmp_path / "m.safetensors"), 1500
    assert net.batch(["a" * n + "b" * n + "c" * k for k in (n - 1, n, n + 1)]) == [False, True, False]
    assert net.trajectories(["a" * n + "b"])[0][:, net.width].tolist() == [0, *range(n + 1)]


def test_a_dfa_compiles_to_an_lstm_and_a_machine_to_a_transformer():
    check = rl.verify(rl.compile(LIBRARY["tomita3"], arch="lstm"), max_len=9)
    assert check.ok and check.exhaustive
    assert rl.verify(rl.compile(LIBRARY["anbn"], arch="transformer", max_len=9), max_len=9).ok


def test_the_library_and_what_automata_can_do():
    assert rl.strings(LIBRARY["anbncn"], 7) == ["", "abc", "aabbcc"]
    assert rl.count_strings(LIBRARY["equal_counts"], 10) == 252
    assert rl.count_strings(LIBRARY["balanced"](""), 10) == 42
    assert rl.sample(LIBRARY["anbn"], 6, count=1) == ["aaabbb"]
    assert LIBRARY["anbn"](rl.tokens)("aabbx") == [False, False, False, True, False]


@pytest.mark.parametrize("suffix", ["rasp", "json"])
def test_files(tmp_path, suffix):
    moves = [("do", '"', "when", [], "n + 1, do = 0"), ("when", 1, "do", "n != 0 and do == 0", "n = n - 1")]
    machine = rl.CounterMachine(moves, "do", ["when", ("do", "n == 0")], name="odd")
    rl.write(machine, tmp_path / f"m.{suffix}")
    assert rl.read(tmp_path / f"m.{suffix}").to_dict() == machine.to_dict()


def test_the_new_words_are_still_names():
    program = rl.loads("counter = 1; when = counter + 1; do = [when for counter in range(2)]; dfa x { start when; }")
    assert program["do"] == [2, 2] and program["x"].states == ("when",)


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ('s -> s on "a" when n > 0 do n + 1;', "`n > 0` is not a test"),
        ('s -> s on "a" do n + 2;', "`n \\+ 2` is not an update"),
        ('s -> s on "a" do n + 1, n - 1;', "twice"),
        ('s -> s on "a" when deph == 0 do depth + 1;', "did you mean `depth`"),
        ('s -> s on "a" do n + 1; s -> t on "a" when n == 0;', "can both apply"),
        ("s -> s do n + 1;", "needs a symbol"),
        ('s -> s on "a": 2;', "has no weights"),
        ("start t;", "only one start"),
        ("start s when n == 0;", "has no `when`"),
        ('s -> s on "a" do a + 1, b + 1, c + 1, d + 1, e + 1, f + 1, g + 1;', "the limit is 6"),
    ],
)
def test_mistakes_have_a_cause_and_a_place(body, message):
    with pytest.raises(rl.RaspError, match=message) as caught:
        rl.loads(f"\ncounter c {{ start s; {body} }}")
    assert caught.value.span.line == 2


def test_other_automata_do_not_count():
    with pytest.raises(rl.RaspError, match="only a counter machine"):
        rl.loads('dfa d { start s; s -> s on "a" do n + 1; }')
    with pytest.raises(rl.RaspError, match="takes a counter machine"):
        rl.compile(rl.tokens, vocab="ab", arch="lstm")
