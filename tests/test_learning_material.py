"""The tutorial's exercises can be solved and are not solved yet, and the reference is current."""

import re
import runpy
from pathlib import Path

import pytest

import rasplang as rl
from rasplang.cli import main

ROOT = Path(__file__).parents[1]
TUTORIAL = ROOT / "examples" / "tutorial"
EXERCISES = sorted(path.name for path in (TUTORIAL / "exercises").glob("*.rasp"))


@pytest.mark.parametrize("name", EXERCISES)
def test_the_blank_fails_the_check_that_its_solution_passes(name, capsys):
    blank, solution = TUTORIAL / "exercises" / name, TUTORIAL / "solutions" / name
    assert blank.read_text().splitlines()[-2:] == solution.read_text().splitlines()[-2:]
    assert main(["test", str(solution)]) == 0
    assert main(["test", str(blank)]) == 1
    assert "note: in check_" in capsys.readouterr().err


def test_the_tutorial_sets_every_exercise():
    text = (ROOT / "docs" / "tutorial.md").read_text(encoding="utf-8")
    assert [f"{name}.rasp" for name in re.findall(r"`(\d_\w+)`", text)] == EXERCISES


def test_the_reference_is_current():
    script = runpy.run_path(str(ROOT / "scripts" / "reference.py"))
    text = script["page"]()
    assert all(f"\n### {name}\n" in text for name in rl.__all__)
    assert script["PAGE"].read_text(encoding="utf-8") == text, "run: python scripts/reference.py"
