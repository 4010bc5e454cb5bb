from xml.etree import ElementTree

import pytest
from corpus import yardstick

import rasplang as rl

ODD = ["<b>", '"', "a|b", "\\N", "$x$", "&amp;", "]]>"]
MODEL = rl.compile(yardstick("count_less_freq"), ODD, 8)
PICTURES = {
    "s-op": lambda: (yardstick("sorted"), ODD),
    "selector": lambda: (rl.select(rl.tokens, rl.tokens, "<"), ODD),
    "automaton": lambda: (rl.DFA([(at, symbol, at + 1) for at, symbol in enumerate(ODD)], 0, [len(ODD)]),),
    "residual stream": lambda: (MODEL, ODD),
    "trained": lambda: (MODEL.untrained(), ODD),
    "report": lambda: (rl.compare(MODEL, input=ODD),),
}


def texts(picture):
    return [
        "".join(node.itertext()).strip() for node in ElementTree.parse(picture).iter("{http://www.w3.org/2000/svg}text")
    ]


@pytest.fixture(autouse=True)
def no_system_graphviz(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", "")


@pytest.mark.parametrize("kind", PICTURES)
def test_users_text_stays_text(kind):
    assert set(ODD) <= set(texts(rl.draw(*PICTURES[kind]())))


@pytest.mark.parametrize("kind", ["s-op", "automaton", "report"])
@pytest.mark.parametrize(("name", "start"), [("p.PNG", b"\x89PNG"), ("p.pdf", b"%PDF")])
def test_png_and_pdf(kind, name, start):
    assert rl.draw(*PICTURES[kind](), to=name).path.read_bytes().startswith(start)


def test_sop_shows_layers_heads_and_values():
    picture = rl.draw(yardstick("reverse"), "xyz")
    shown = texts(picture)
    assert str(picture.path) == "comp_flows/reverse_xyz.svg"
    assert {"layer 0", "layer 1", "length"} <= set(shown) and "layer 2" not in shown
    assert "=zyx" in "".join(shown)


def test_circuit_shows_each_part():
    assert {"L0.H0: hist, line 5", "key"} <= set(texts(rl.draw(MODEL)))


@pytest.mark.parametrize("sop", [rl.tokens, rl.indices, rl.map(abs, 7), rl.tokens_int + 1])
def test_trivial_and_failing_programs_draw(sop):
    assert "input" in texts(rl.draw(sop))


def test_shared_subexpressions_draw_at_once():
    sop = rl.indices
    for _ in range(60):
        sop = sop + sop
    assert "0" in texts(rl.draw(sop))


def test_default_name_cannot_leave_the_folder():
    assert rl.draw(rl.tokens.named("../../x"), "/../y").path.parent.name == "comp_flows"


@pytest.mark.parametrize(("arguments", "says"), [((3,), "cannot draw the int"), ((rl.tokens, "a", "p.gif"), r"\.svg")])
def test_bad_arguments(arguments, says):
    with pytest.raises(rl.RaspError, match=says):
        rl.draw(*arguments)
