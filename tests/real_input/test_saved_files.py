"""Files as people save them, and writes that are cut short."""

import os
import resource
import subprocess
import sys
from pathlib import Path

import pytest

import rasplang as rl
from rasplang import files
from rasplang.cli import main

pytestmark = pytest.mark.usefixtures("in_a_temporary_folder")

SAVED = {
    "windows": lambda text: text.replace("\n", "\r\n"),
    "old mac": lambda text: text.replace("\n", "\r"),
    "byte-order mark": lambda text: "\ufeff" + text,
    "no final newline": str.rstrip,
    "blank lines after": lambda text: text + "\n\n",
}


@pytest.mark.parametrize("extension", ["dot", "att", "jff", "rasp", "json", "csv", "tsv", "txt", "train"])
def test_line_ends_and_marks_change_nothing(extension):
    strings = rl.samples(["éa", "b", "a日"], None if extension == "txt" else [True, False, True])
    path = Path(f"file.{extension}")
    rl.write(strings if extension in ("csv", "tsv", "txt", "train") else rl.regex("(aé)*日"), path)
    text, expected = path.read_text(encoding="utf-8"), rl.read(path).to_dict()
    for name, saved in SAVED.items():
        path.write_bytes(saved(text).encode())
        assert rl.read(path).to_dict() == expected, name


@pytest.mark.parametrize("size", [1, 2, 3, 5])
def test_it_does_not_matter_where_a_pipe_cuts_the_text(size, monkeypatch):
    monkeypatch.setattr(files, "_PIECE_BYTES", size)
    Path("in.txt").write_bytes("\ufeffé日\r\n\r\nab\rc\n\u2028d".encode())
    assert [line for lines in files.read_lines("in.txt") for line in lines] == ["é日", "", "ab", "c", "\u2028d"]


@pytest.mark.parametrize(("encoding", "line"), [("cp1252", 2), ("utf-16", 1), ("utf-16-le", 1)])
def test_another_encoding_is_named_as_the_cause(encoding, line):
    Path("p.rasp").write_bytes('x = 1;\r\ny = "é";\r\n'.encode(encoding))
    with pytest.raises(rl.RaspError, match=r"p\.rasp is not UTF-8 text") as caught:
        rl.load("p.rasp")
    assert f"line {line}" in str(caught.value)


@pytest.mark.parametrize(
    ("pasted", "says"),
    [
        ("x = tokens == “a”;", "quote"),
        ("x = tokens == ‘a’;", "quote"),
        ("x = length − 1;", "-"),
        ("x = select(indices, indices, ≤);", "<="),
        ("café = 1;", "ASCII"),
    ],
)
def test_text_pasted_from_a_paper_is_explained(pasted, says):
    with pytest.raises(rl.RaspError) as caught:
        rl.loads(f"# ﬁrst\n{pasted}")
    assert caught.value.span.line == 2 and says in f"{caught.value.message} {caught.value.hint}"


def test_what_an_editor_hides_in_inputs_gets_one_warning(capsys):
    Path("p.rasp").write_text("n = length;")
    Path("in.txt").write_text("é\na \nb \ne\u0301\n", encoding="utf-8")
    assert main(["run", "p.rasp", "--inputs", "in.txt"]) == 0
    out, err = capsys.readouterr()
    assert out == "[1]\n" + "[2, 2]\n" * 3 and err.count("warning") == 2
    assert "line 2 of in.txt ends in white space" in err and "line 4 of in.txt has an accent" in err


@pytest.mark.parametrize("statement", ['write(range(9000), "old.json");', 'write(regex("a{300}"), "old.dot");'])
def test_a_write_that_runs_out_of_room_leaves_the_old_file(statement):
    old = Path(statement.split('"')[-2])
    old.write_text("old")
    done = subprocess.run(
        [sys.executable, "-B", "-m", "rasplang", "run", "-"],
        input=statement,
        capture_output=True,
        text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000)),
        env=os.environ | {"XDG_CACHE_HOME": os.devnull},
    )
    assert done.returncode == 1 and done.stderr.startswith(f"error: cannot write {old}"), done.stderr
    assert list(Path().iterdir()) == [old] and old.read_text() == "old"


@pytest.mark.parametrize("step", ["fsync", "replace"])
def test_ctrl_c_during_a_write_leaves_the_old_file(step, monkeypatch):
    def interrupt(*arguments):
        raise KeyboardInterrupt

    (old := Path("old.dot")).write_text("old")
    monkeypatch.setattr(os, step, interrupt)
    with pytest.raises(KeyboardInterrupt):
        rl.write(rl.regex("a*"), old)
    assert list(Path().iterdir()) == [old] and old.read_text() == "old"


def test_a_named_pipe_is_written_to_and_not_replaced():
    os.mkfifo("pipe.json")
    with open(os.open("pipe.json", os.O_RDONLY | os.O_NONBLOCK), "rb") as reader:
        rl.write([1, 2], "pipe.json")
        assert reader.read() == b"[1, 2]\n" and Path("pipe.json").is_fifo()
