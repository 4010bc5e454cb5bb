import re

import pytest
from hypothesis import given
from hypothesis import strategies as st
from made_up import SHORT, languages

import rasplang as rl

PATTERNS = st.recursive(
    st.sampled_from(["a", "b", ".", "[ab]", "[^a]", "[a-b]", "()"]),
    lambda inner: (
        st.builds("{}{}".format, inner, inner)
        | st.builds("{}|{}".format, inner, inner | st.just(""))
        | st.builds(
            "({}){}".format, inner, st.sampled_from(["*", "+", "?", "{2}", "{0,2}", "{2,}", "{,1}", "*?", "{0}"])
        )
    ),
    max_leaves=6,
)
ODD_SYMBOLS = [["(", "-", " "], ["]", "^", "\\"], ["the cat", "a|b", "it's"], ["S", "ε", "\n"], ["->", ";", '"']]


@given(PATTERNS)
def test_patterns_mean_what_they_do_in_python(pattern):
    assert rl.regex(pattern, "ab").batch(SHORT[:63]) == [bool(re.fullmatch(pattern, string)) for string in SHORT[:63]]


@given(st.sampled_from(["ab", *ODD_SYMBOLS]).flatmap(languages))
def test_each_form_reads_back(automaton):
    assert rl.equivalent(rl.regex(rl.to_regex(automaton), automaton.alphabet), automaton)
    assert rl.equivalent(rl.from_grammar(rl.to_grammar(automaton)), automaton)
    assert rl.equivalent(rl.to_wfsa(automaton), automaton)


def test_words_classes_and_anchors():
    sentence = rl.regex("the (cat|dog) very* [sat ran]", words=True)
    assert sentence.batch([["the", "cat", "very", "very", "ran"], ["the", "sat"]]) == [True, False]
    assert rl.regex(r"^\d+\.\d$").batch(["12.5", "12x5"]) == [True, False]
    assert rl.strings(rl.regex(r"\d|[]", "1a")) == ["1"]


def test_expressions_come_out_short():
    for pattern in "(01)*", "a+b?", "[abc]*", "[]", "()":
        assert rl.to_regex(rl.regex(pattern)) == pattern


@pytest.mark.parametrize(
    ("rules", "pattern"),
    [
        ("S -> a S | b T; T -> ε", "a*b"),
        ("S → abS | c |", "(ab)*c?"),
        (["<s> ::= a <s>", "   | T", "T -> 'T' | eps"], "a*T?"),
    ],
)
def test_grammars_as_people_write_them(rules, pattern):
    assert rl.equivalent(rl.from_grammar(rules), rl.regex(pattern))


def test_a_grammar_of_words():
    assert rl.strings(rl.from_grammar("S -> the N; N -> cat | big dog")) == [["the", "cat"], ["the", "big", "dog"]]


@pytest.mark.parametrize(
    ("read", "text", "message", "column"),
    [
        (rl.regex, "a(b", "never closed", 2),
        (rl.regex, "ab)", "closes nothing", 3),
        (rl.regex, "a**", "nothing here to repeat", 3),
        (rl.regex, "a{3,2}", "backwards", 2),
        (rl.regex, r"(a)\1", "not supported", 4),
        (rl.regex, "a[z-a]", "range", 3),
        (rl.regex, ".*", "no symbols", 1),
        (rl.regex, "(" * 5000, "deep", 202),
        (rl.from_grammar, "S -> a S b", "not right-linear", 8),
        (rl.from_grammar, "S -> a B", "`B` has no rule", 8),
        (rl.from_grammar, "S a", "no arrow", 1),
        (rl.from_grammar, "S -> a T T -> b", "exactly one name", 12),
    ],
)
def test_mistakes_point_into_the_text(read, text, message, column):
    with pytest.raises(rl.RaspError, match=message) as caught:
        read(text)
    assert caught.value.span.column == column
