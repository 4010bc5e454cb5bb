import json
import random
from collections import Counter
from itertools import product

import pytest

import rasplang as rl
from rasplang import limits

DYCK = rl.cfg("S -> ( S ) S | [ S ] S | eps")
SHORT = ["".join(letters) for size in range(7) for letters in product("ab", repeat=size)]


def made_up(seed):
    """With empty options, left recursion, circles of names and useless names, as they come."""
    rng, names = random.Random(seed), "SAB"
    parts = [*"ab", *"ab", *([name] for name in names)]
    return {x: [rng.choices(parts, k=rng.randint(0, 3)) for _ in range(rng.randint(1, 3))] for x in names}


def derived(rules, longest=6):
    found, before = {name: set() for name in rules}, None
    while before != (before := sum(map(len, found.values()))):
        for name, option in [(left, right) for left in rules for right in rules[left]]:
            strings = {""}
            for part in option:
                ends = found[part[0]] if isinstance(part, list) else {part}
                strings = {x + y for x in strings for y in ends if len(x + y) <= longest}
            found[name] |= strings
    return found["S"]


def check_tree(tree, rules, string):
    children = {}
    for node, parent in enumerate(tree.parents):
        children.setdefault(parent, []).append(node)
    assert "".join(label for node, label in enumerate(tree.labels) if node not in children) == string
    for node in children.keys() - {-1}:
        labels = [[tree.labels[x]] if x in children else tree.labels[x] for x in children[node]]
        assert ([] if labels == [""] else labels) in rules[tree.labels[node]]


def test_running_listing_parsing_and_drawing_agree_with_a_fixed_point():
    for seed in range(120):
        grammar, wanted = rl.Grammar(rules := made_up(seed), "ab"), derived(rules)
        assert grammar.batch(SHORT) == [string in wanted for string in SHORT], seed
        assert rl.strings(grammar, 6) == [string for string in SHORT if string in wanted], seed
        assert rl.count_strings(grammar, 5, accepted=False) == 32 - sum(len(x) == 5 for x in wanted), seed
        assert rl.cfg(rl.to_grammar(grammar)).batch(SHORT) == grammar.batch(SHORT), seed
        for size in (0, 1, 4):
            drawn = set(rl.sample(grammar, size, count=20))
            assert drawn <= wanted and bool(drawn) == any(len(x) == size for x in wanted), seed
        for string in sorted(wanted)[:8]:
            check_tree(rl.parse(grammar, string), rules, string)


def test_draws_are_uniform_where_each_string_has_one_derivation():
    counts = Counter(rl.sample(DYCK, 4, count=4000))
    assert len(counts) == rl.count_strings(DYCK, 4) == 8 and all(400 < count < 600 for count in counts.values())
    assert all(DYCK.batch(rl.sample(DYCK, 200))) and all(DYCK.batch(rl.sample(DYCK)))
    assert DYCK.batch(rl.sample(DYCK, 40, accepted=False)) == [False] * 10


def test_deep_nesting_runs_parses_and_prints():
    assert DYCK("(" * 3000 + ")" * 3000) and not DYCK("(" * 3000 + ")" * 2999 + "]") and not DYCK("(x)")
    assert str(rl.parse(DYCK, "(" * 3000 + ")" * 3000)).count("S[") == 6001


def test_notations():
    assert str(rl.parse(rl.cfg("S -> aSb | c"), "acb")) == "S[a S[c] b]"
    assert rl.cfg(["S -> the N V", "N -> cat | dog", "V -> sat | saw S"])(["the", "cat", "saw", "the", "dog", "sat"])
    assert rl.cfg("S -> 'S' S | '|'")("SS|")


def test_it_is_an_sop_and_compiles_up_to_a_length():
    assert DYCK(rl.tokens)("()[]]") == [False, True, False, True, False]
    check = rl.verify(rl.compile(rl.cfg("S -> a S b | eps"), max_len=10))
    assert check.ok and check.exhaustive


@pytest.mark.parametrize("suffix", ["cfg", "json"])
def test_files_keep_odd_symbols(tmp_path, suffix):
    grammar = rl.Grammar({"S": [["#", ["S"], "a b"], ["'", "ε", "S", "|"], []]})
    rl.write(grammar, tmp_path / f"g.{suffix}")
    assert rl.read(tmp_path / f"g.{suffix}").to_dict()["rules"] == grammar.to_dict()["rules"]


def test_the_order_of_json_keys_does_not_choose_the_start(tmp_path):
    (path := tmp_path / "g.json").write_text(json.dumps(rl.cfg("S -> a A; A -> b").to_dict(), sort_keys=True))
    assert rl.strings(rl.read(path)) == ["ab"]


def test_a_file_may_have_comments_and_its_errors_have_lines(tmp_path):
    (path := tmp_path / "g.cfg").write_bytes(b"\xef\xbb\xbf# brackets\r\nS -> ( S )\r\n\r\n   | x\r\n")
    assert rl.read(path)("((x))")
    path.write_text("# brackets\nS -> a T\n")
    with pytest.raises(rl.RaspError, match=r"(?s)`T` has no rule.*g.cfg:2"):
        rl.read(path)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: rl.parse(DYCK, "(]"), r'"\]" cannot come at position 1'),
        (lambda: rl.parse(DYCK, "(("), "ends too early"),
        (lambda: rl.parse(rl.regex("a"), "a"), "must be a grammar"),
        (lambda: rl.cfg("S -> aSb | a b"), "`aSb` has no rule"),
        (lambda: rl.Grammar({"S": [[["T"]]]}), "no name with a rule"),
        (lambda: rl.Grammar({"S": ["ab"]}), "must be a list"),
        (lambda: rl.cfg("S -> " + "a " * 6000), "the limit is 5,000"),
        (lambda: rl.minimize(DYCK), "infinitely many states"),
        (lambda: rl.write(DYCK, "g.dot"), "holds an automaton"),
    ],
)
def test_refusals(call, message):
    with pytest.raises(rl.RaspError, match=message):
        call()


def test_runaway_ambiguity_is_refused(monkeypatch):
    monkeypatch.setattr(limits, "PARSE_STEPS", 10_000)
    for call in (lambda grammar, string: grammar(string), rl.parse):
        with pytest.raises(rl.RaspError, match="less ambiguous"):
            call(rl.cfg("S -> S S | a"), "a" * 400)
