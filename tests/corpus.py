"""The classic test cases and the nine yardstick programs."""

import json
from contextlib import chdir
from pathlib import Path

import rasplang as rl

DATA = Path(__file__).parent / "data"
ROWS = [json.loads(line) for line in (DATA / "classic.jsonl").read_text(encoding="utf-8").splitlines()]
YARDSTICKS = [
    *("size", "frac_prevs", "hist", "reverse", "sorted", "sort_freq"),
    *("detect_abc", "count_less_freq", "shuffle_dyck2"),
]


def load_row(row, folder):
    for name, text in row.get("files", {}).items():
        path = folder / f"{name}.rasp"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8")
    with chdir(folder):
        return rl.loads(row["source"])[row["name"]]


def yardstick(name):
    return rl.load(DATA / "yardsticks.rasp")[name]
