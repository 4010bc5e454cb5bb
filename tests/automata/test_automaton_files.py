import json
import math
from itertools import pairwise

import pygraphviz
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from made_up import languages, wfsas

import rasplang as rl
from rasplang.automata.formats.dot import to_dot

AWKWARD = [['"', "|", " "], ["<", "a, b", "\\"], ["&amp;", "ε", "-->"], ["a/1", "\\N", "é 字"], ["0", "1", "#"]]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("files")


@pytest.fixture
def read(tmp_path):
    def read(name, text, /, **options):
        (tmp_path / name).write_bytes(text.encode())
        return rl.read(tmp_path / name, **options)

    return read


@pytest.mark.parametrize("extension", ["dot", "att", "jff", "rasp", "JSON"])
@settings(max_examples=40)
@given(st.sampled_from(AWKWARD).flatmap(lambda symbols: languages(symbols) | wfsas(symbols, (0, 1, -0.1, 1e-20))))
def test_automata_read_back(folder, extension, automaton):
    path = folder / f"a.{extension}"
    if (extension, automaton.kind) == ("jff", "wfsa"):
        with pytest.raises(rl.RaspError, match="no weights"):
            rl.write(automaton, path)
        return
    rl.write(automaton, path)
    back = rl.read(path)
    assert rl.equivalent(back, automaton)
    if extension != "att":
        assert (back.kind, back.alphabet) == (automaton.kind, automaton.alphabet)


@pytest.mark.parametrize("extension", ["dot", "jff", "rasp", "json"])
def test_state_names_read_back(tmp_path, extension):
    names = ["start", "on", "if", 'say "hi"', "<b>&", "a\\", "two\nlines"]
    rl.write(rl.DFA([(a, "x", b) for a, b in pairwise(names)], "start", "if", name="for"), tmp_path / f"a.{extension}")
    assert list(rl.read(tmp_path / f"a.{extension}").states) == names


def test_a_diagram_keeps_text_as_text():
    graph = pygraphviz.AGraph(
        string=to_dot(rl.DFA([("<q>", symbol, '"') for symbol in ('"', "&lt;", "\\N")], "<q>", []))
    )
    picture = graph.draw(format="svg", prog="dot").decode()
    assert "&lt;q&gt;" in picture
    assert "&quot;, \\N, &amp;lt;" in picture


@pytest.mark.parametrize(
    ("name", "text"),
    [
        (
            "aalpy.dot",
            'digraph "x" {\ns0 [label=s0];\ns1 [label=s1, shape=doublecircle];\ns0 -> s1  [label=0];\n'
            "s1 -> s1  [label=0];\ns1 -> s1  [label=1];\n"
            '__start0 [label="", shape=none];\n__start0 -> s0  [label=""];\n}',
        ),
        (
            "learnlib.DOT",
            '\ufeffdigraph g {\r\n\ts0 [shape="circle" label="0"];\r\n\ts1 [shape="doublecircle" label="1"];\r\n'
            '\ts0 -> s1 [label="0"];\r\n\ts1 -> s1 [label="0"];\r\n\ts1 -> s1 [label="1"];\r\n'
            '__start0 [label="" shape="none" width="0" height="0"];\r\n__start0 -> s0;\r\n}',
        ),
        (
            "typed.gv",
            "digraph { node [shape=doublecircle]; c; node [shape=point]; qi; node [shape=circle];"
            'qi -> a; a -> b [label="ε"]; b -> c [label=0]; c -> c [label="0, 1"] }',
        ),
        ("acceptor.att", "5 1 0\n\n1 1 0\n1 1 1\n1"),
        ("hfst.att", "0\t2\t@0@\t@0@\t0.0\n2\t1\t0\t0\t0.0\n1\t1\t0\t0\t0.0\n1\t1\t1\t1\t0.0\n1\t0.0\n"),
        (
            "jflap.jff",
            '<?xml version="1.0" encoding="UTF-8"?><!--Created with JFLAP--><structure><type>fa</type><automaton>'
            '<state id="0" name="q0"><initial/></state><state id="1" name="q1"><final/></state><state id="2"/>'
            "<transition><from>0</from><to>2</to><read/></transition>"
            "<transition><from>2</from><to>1</to><read>0</read></transition>"
            "<transition><from>1</from><to>1</to><read>01</read></transition>"
            "<transition><from>1</from><to>1</to><read>[0-1]</read></transition></automaton></structure>",
        ),
    ],
)
def test_other_tools_files(read, name, text):
    automaton = read(name, text)
    assert automaton.alphabet == ("0", "1")
    assert rl.equivalent(automaton, rl.regex("0[01]*"))


def test_att_weights_and_costs(read):
    assert read("a.att", "0 1 a 0.5\n1 4")("a") == 2
    assert read("a.att", "0 1 a a 0.5\n1", weights="costs")("a") == pytest.approx(math.exp(-0.5))
    assert read("a.att", "0 1 a 0.5\n1", weights="real")("a") == 0.5


def test_one_automaton_of_a_program(read):
    assert read("p.rasp", 'load "gates";', name="OR")("11")


@pytest.mark.parametrize(
    ("name", "text", "strings", "labels"),
    [
        ("1.pautomac.train", "3 2\n2 0 1\n0\n1 1 \r\n", ["01", "", "1"], None),
        ("spice.txt", "2 2\n2 0 1\n0\n", ["01", ""], None),
        ("abbadingo.dat", "3 2\n1 2 0 1\n0 0\n-1 1 1\n", ["01", "", "1"], [True, False, None]),
        ("lines.txt", "\ufeff01\r\n\r\nε\r\n1 \r\n", ["01", "", "1"], None),
        ("words.txt", "the cat\nsat\n", [["the", "cat"], ["sat"]], None),
        ("plain.csv", "01,1\n,0\n", ["01", ""], [True, False]),
        ("sheet.CSV", "My data;;\n;;\nid;Label;String\n1;TRUE;01\n\n2;no;1\n", ["01", "1"], [True, False]),
        ("decimal.csv", "ab;0,5\nb;2\n", ["ab", "b"], [0.5, 2]),
        ("tabs.tsv", "w\tf(w)\nab\t0.5\n", ["ab"], [0.5]),
        ("column.csv", "string\n007\n", ["007"], None),
    ],
)
def test_samples_as_people_keep_them(read, name, text, strings, labels):
    data = read(name, text)
    assert (list(map(list, data)), data.labels) == (list(map(list, strings)), labels)


@pytest.mark.parametrize("extension", ["csv", "tsv", "txt", "json", "train"])
@settings(max_examples=60)
@given(
    st.sampled_from([*AWKWARD, "012", "=,;", "[]", ["string", "x"]]).flatmap(
        lambda symbols: st.lists(st.lists(st.sampled_from(symbols), max_size=3), min_size=1, max_size=4)
    ),
    st.booleans(),
)
def test_samples_read_back_or_are_refused(folder, extension, strings, labelled):
    data = rl.samples(strings, [at % 2 == 0 for at in range(len(strings))] if labelled and extension != "txt" else None)
    try:
        rl.write(data, folder / f"s.{extension}")
        back = rl.read(folder / f"s.{extension}")
    except rl.RaspError as error:
        assert extension == "train"
        assert "cannot hold the symbol" in error.message or "may or may not begin with labels" in error.message
    else:
        assert (list(map(list, back)), back.labels) == (strings, data.labels)


def test_a_spreadsheet_gets_no_formula(tmp_path):
    rl.write(["=1+1"], tmp_path / "s.csv")
    assert (tmp_path / "s.csv").read_text().splitlines()[1].startswith('"[')


def test_reports_are_written_as_json(tmp_path):
    rl.write({"monoid": rl.monoid(rl.regex("(aa)*"))}, tmp_path / "new" / "report.json")
    assert json.loads((tmp_path / "new" / "report.json").read_text())["monoid"]["group"] is True


@pytest.mark.parametrize(
    ("name", "text", "message", "line"),
    [
        ("a.dot", "digraph {\na -> ;\n}", "syntax error", 2),
        ("a.dot", 'digraph { a -> b [label="x"] }', "no arrow points at a start", None),
        ("a.dot", 'digraph { __start0 -> a; a -> a [label="x / y"] }', "no acceptor", None),
        ("a.dot", "// rasplang format 2\ndigraph {}", "format 2", 1),
        ("a.dot", "states: a, b", "not DOT", 1),
        ("a.att", "0 1 a\nfinal", "whole number", 2),
        ("a.att", "0 1 a a\n0 1 a b", "transducer", 2),
        ("a.att", "0 1 a 0.5\n1", "weights or costs", 2),
        ("a.jff", "<structure>\n<type>fa</typo>", "not XML", 2),
        ("a.jff", "<structure><type>pda</type></structure>", "only finite automata", None),
        ("a.rasp", 'load "gates";', "several automata", None),
        ("a.json", '{"kind": "dfa"}', "has no 'alphabet'", None),
        ("a.train", "2 2\n1 0\n3 0 1", "length does not match", 3),
        ("a.train", "3 2\n2 0 0\n", "promises 3 strings", 1),
        ("a.csv", "string,label\nab,maybe", "a label must be", 2),
        ("a.csv", "string,label\nab,0,5", "3 cells", 2),
        ("a.csv", "", "it is empty", None),
        ("a.csv", "string,label\n,-\nab,1\nb,0", "another kind", 2),
        ("a.csv", "string,label", "no strings", None),
        ("a.csv", "string,label\nab,1\nb,", "a label must be", 3),
        ("a.csv", "string,label\nab,1\nTotal,1", "looks like a total", 3),
        ("a.txt", "ab\nba\nabb\nb b", "characters or words", None),
        ("a.dto", "", "no format", None),
    ],
)
def test_bad_files_are_explained(read, capfd, name, text, message, line):
    with pytest.raises(rl.RaspError, match=message) as caught:
        read(name, text)
    assert name in str(caught.value)
    assert (caught.value.span and caught.value.span.line) == line
    assert not capfd.readouterr().err
