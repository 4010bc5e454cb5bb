"""The two reproductions run to their end, cut down to a few steps where they train for long."""

from pathlib import Path

import rasplang as rl

EXAMPLES = Path(__file__).parents[1] / "examples"


def run(name, old, new):
    text = (EXAMPLES / name).read_text(encoding="utf-8")
    assert text.count(old) == 1
    return rl.loads(text.replace(old, new))


def test_llarena(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rows = run("llarena2024.rasp", "steps=3000", "steps=60")["results"].rows[1:]
    assert len(rows) == 32 and all(row[2] == 1 for row in rows)
    assert Path("llarena2024/report.html").read_text(encoding="utf-8").count("<canvas") == 32


def test_weiss(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rows = run("weiss2021.rasp", "[24, 48, 20000, 1500, 0.01]", "[8, 16, 400, 5, 0.01]")["results"].rows[1:]
    assert [row[1:3] for row in rows[:3]] == [[2, 1], [1, 1], [1, 2]] and all(0 < row[3] <= 100 for row in rows)
