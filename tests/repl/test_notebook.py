"""The magic, in a real IPython shell."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from IPython.core.interactiveshell import InteractiveShell
from IPython.utils.capture import capture_output
from traitlets.config import Config

import rasplang as rl


@pytest.fixture
def shell(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path))
    monkeypatch.setitem(sys.modules, "__main__", sys.modules["__main__"])  # the shell replaces it
    shell = InteractiveShell.instance(config=Config(HistoryManager={"enabled": False}), colors="nocolor")
    shell.run_cell("%load_ext rasplang").raise_error()
    yield shell
    InteractiveShell.clear_instance()


def test_cells_share_names_and_trade_values_with_python(shell, capsys):
    shell.run_cell("%%rasp\n# counts\nhist = selector_width(select(tokens, tokens, ==));\n")
    assert 'hist("hello") = [1, 1, 2, 2, 1]' in capsys.readouterr().out
    shell.run_cell("words = ('the', 'cat', 'the')")
    shell.run_cell("%%rasp words\ncounts = hist(words);")
    capsys.readouterr()
    shell.run_cell('counts = %rasp counts\nmine = %rasp {"words": hist + 1}["words"]').raise_error()
    assert shell.user_ns["counts"] == [2, 1, 2] and shell.user_ns["mine"]("aa") == [3, 3]
    assert "hist" not in shell.user_ns and not capsys.readouterr().out


def test_an_error_stops_the_cell_and_has_no_traceback(shell, capsys):
    result = shell.run_cell("%%rasp\na = 1;\nb = nothing;\nprint(777);")
    shown = capsys.readouterr().out
    assert isinstance(result.error_in_exec, rl.RaspError)
    assert "<cell>:3:5" in shown and "Traceback" not in shown and "777" not in shown
    assert shell.run_line_magic("rasp", "a") == 1
    assert "no Python variable `x`" in str(shell.run_cell("%%rasp x = 1;\ny = 2;").error_in_exec)


def test_pictures_and_automata_show_inline(shell):
    with capture_output() as captured:
        shell.run_cell('%%rasp\ndraw(tokens == "l");\nregex("ab*");').raise_error()
    assert ["<svg" in str(output.data) for output in captured.outputs] == [True, True]


def test_the_manuals_cells_run(shell):
    page = (Path(__file__).parents[2] / "docs" / "python.md").read_text(encoding="utf-8")
    for cell in re.findall(r"```ipython\n(.*?)```", page, re.DOTALL):
        shell.run_cell(cell).raise_error()
    assert isinstance(shell.user_ns["hist"], rl.SOp)


def test_the_ipython_command(tmp_path):
    (tmp_path / "cells.ipy").write_text('%load_ext rasplang\nx = %rasp (indices * 2)("abc")\nprint(x)\n')
    environment = os.environ | {"IPYTHONDIR": str(tmp_path)}
    shown = subprocess.check_output([sys.executable, "-m", "IPython", tmp_path / "cells.ipy"], env=environment)
    assert shown.endswith(b"[0, 2, 4]\n")
