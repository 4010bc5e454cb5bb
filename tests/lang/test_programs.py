from pathlib import Path

import pytest

import rasplang as rl

PROGRAMS = sorted((Path(__file__).parent.parent / "programs").glob("*.rasp"))


@pytest.mark.parametrize("path", PROGRAMS, ids=lambda path: path.stem)
def test_assertions_hold(path):
    assert rl.load(path).interpreter.assertions >= 3


def write(path, text):
    path.parent.mkdir(exist_ok=True)
    path.write_text(text)
    return path


def test_load_looks_in_the_working_directory_then_beside_the_file_then_in_the_library(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    main = write(tmp_path / "project/main.rasp", 'load "sorting";')
    assert "sort_freq" in rl.load(main)
    write(tmp_path / "project/sorting.rasp", 'where = "beside";')
    assert dict(rl.load(main)) == {"where": "beside"}
    write(tmp_path / "sorting.rasp", 'where = "here"; _hidden = 1;')
    assert dict(rl.load(main)) == {"where": "here"}


def test_file_named_like_a_library_module_can_load_that_module(tmp_path):
    assert "dyck2" in rl.load(write(tmp_path / "dyck.rasp", 'load "dyck";'))


def test_load_cycle_is_reported(tmp_path):
    write(tmp_path / "b.rasp", 'load "a";')
    with pytest.raises(rl.RaspError, match=r"a\.rasp -> b\.rasp -> a\.rasp"):
        rl.load(write(tmp_path / "a.rasp", 'load "b";'))


def test_loaded_file_does_not_see_the_loader(tmp_path):
    write(tmp_path / "b.rasp", "y = x;")
    with pytest.raises(rl.RaspError, match=r"(?s)`x` is not defined.*b\.rasp:1:5.*loaded at .*a\.rasp:2"):
        rl.load(write(tmp_path / "a.rasp", 'x = 1;\nload "b";'))


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("mark", ["", "\ufeff"])
def test_line_ends_and_a_byte_order_mark_change_nothing(tmp_path, newline, mark):
    text = mark + newline.join(["# é", 'set example "ab"', 'r = tokens + "é"; # note', "n = 2;"])
    (tmp_path / "p.rasp").write_bytes(text.encode())
    for program in (rl.load(tmp_path / "p.rasp"), rl.loads(text)):
        assert (program["r"]("a"), program["n"]) == (["aé"], 2)


def test_unreadable_files_are_named(tmp_path):
    (tmp_path / "p.rasp").write_bytes("x = 1;".encode("utf-16"))
    for name, cause in [("p.rasp", "not UTF-8"), ("none.rasp", "No such file"), (".", "directory")]:
        with pytest.raises(rl.RaspError, match=cause):
            rl.load(tmp_path / name)


def test_loading_prints_nothing(capfd):
    rl.loads('tokens("a"); print(1); show example\n x = not 1 < 2;')
    assert capfd.readouterr() == ("", "")


def test_names_are_stable():
    program = rl.loads("a = indices + 1; b = a;")
    assert (program["a"].name, program["b"].name, program.get("c")) == ("a", "b", None)


def test_long_chains_and_deep_graphs():
    program = rl.loads(
        "r = " + " + ".join(["indices"] * 20_000) + "; x = indices; for i in range(20000) { x = x + 1; }"
    )
    assert (program["r"]("ab"), program["x"]("ab")) == ([0, 20_000], [20_000, 20_001])


@pytest.mark.parametrize("name", ["h.svg", "h.html"])
def test_draw_to_a_file_uses_the_example(name, in_a_temporary_folder):
    picture = rl.loads(f'set example "xyz"\npicture = draw(tokens == "y", "{name}");')["picture"]
    assert picture.value == [False, True, False]
