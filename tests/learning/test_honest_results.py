import pytest

import rasplang as rl


def test_accept_is_part_of_what_is_extracted():
    found = rl.extract(rl.regex("a*b"), accept=False)
    assert rl.equivalent(found, rl.complement(rl.regex("a*b"))) and not found.proved
    with pytest.raises(rl.RaspError, match="never"):
        rl.extract(rl.regex("a*b"), accept="yes")


def test_counting_past_the_first_tests_is_found():
    assert len(rl.extract(lambda text: text.count("a") % 30 != 29, vocab="ab").states) == 30
    assert not rl.extract(lambda text: text.count("a") > text.count("b"), vocab="ab").finished


def test_long_delimiters_nest():
    assert rl.extract_grammar(rl.cfg("S -> b e g i n S e n d | x"))("begin" * 30 + "x" + "end" * 30)


def test_small_probabilities_are_not_all_equal():
    even = rl.from_matrices([1], {"a": [[0.45]], "b": [[0.45]]}, [0.1])
    late = rl.extract_pdfa(
        lambda p: {"a": 0.45, "b": 0.45, "": 0.1} if len(p) < 12 else {"a": 0.05, "b": 0.85, "": 0.1}, vocab="ab"
    )
    assert not rl.verify(even, late).ok and rl.compare(even, late).agreement[0].inputs < 0.6
    assert rl.verify(rl.spectral(even), even).ok and rl.verify(rl.compile(even, arch="wfsa")).ok


def test_a_language_model_beside_a_dfa_accepts_or_rejects():
    language = rl.regex("(ab)*")
    assert rl.compare(rl.language_model(language, width=4, steps=300), language).agreement[0].inputs == 1


def test_a_dfa_has_constant_space_however_it_starts():
    assert list(rl.configurations(rl.regex("(a|b)*a(a|b){9}"), max_len=8).growth.values()) == ["constant"]
