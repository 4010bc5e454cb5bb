"""What a sweep decides by itself: its runs, their names, the best one and the table."""

import csv
import json
import os
import subprocess
import sys
from threading import Lock

import pytest

import rasplang as rl
from rasplang.sweeps.folder import Folder
from rasplang.sweeps.grid import runs_of
from rasplang.sweeps.results import Sweep
from rasplang.sweeps.worker import SCORES, Outcome, perform

EVEN = rl.regex("(0|10*1)*")


def scored(validation=1.0, test=1.0, loss=0.1):
    scores = {"validation_accuracy": validation, "validation_loss": loss, "test_accuracy": test}
    return Outcome(dict.fromkeys(SCORES, 1) | scores, b"net")


def test_an_option_goes_only_to_the_architectures_that_take_it():
    runs = runs_of(EVEN, {"arch": ["GRU", "transformer"], "heads": [1, 2], "width": 8})
    assert [run.options for run in runs] == [
        {"arch": "gru", "width": 8, "seed": 0},
        {"arch": "transformer", "heads": 1, "width": 8, "seed": 0},
        {"arch": "transformer", "heads": 2, "width": 8, "seed": 0},
    ]


@pytest.mark.parametrize(("vocab", "count"), [("01", 1), (["0", "1"], 1), ([["0", "1"], "012"], 2)])
def test_a_list_of_tokens_is_one_vocabulary(vocab, count):
    assert len(runs_of(rl.tokens, {"vocab": vocab})) == count


def test_a_changed_task_is_a_new_run():
    language = rl.loads('def f(x) { return x + "b"; }  mapped = map(f, tokens);')["mapped"]
    tasks = [
        *(rl.tokens == x for x in "ab"),
        *(rl.indices + x for x in (1, 1.0, True, 10**5000)),
        *(rl.map(f, rl.tokens) for f in (lambda x: x, lambda x: x + x)),
        *(rl.regex(x) for x in ("ab*", "a*b")),
        *(rl.regex(x)(rl.tokens) for x in ("ab*", "a*b")),
        *(rl.samples({"ab": True, "b": x}) for x in (True, False)),
        *(rl.compile(rl.tokens == x, vocab="ab", max_len=2) for x in "ab"),
        lambda text: "aa" in text,
        lambda text: "ab" in text,
        language,
    ]
    assert len({runs_of({"task": task}, {"vocab": "ab"})[0].name for task in tasks}) == len(tasks)


def test_names_are_the_same_in_another_process():
    code = (
        "import rasplang as rl; from rasplang.sweeps.grid import runs_of;"
        """p = rl.loads('load "dyck"; x = (tokens in ["a", "b", "c"]) and regex("a|b*")(tokens);');"""
        "names = [run.name for run in runs_of([p['x'], p['dyck2'], rl.regex('ab|c')], {'seed': [0, 1]})]"
    )
    exec(code, here := {})
    command = [sys.executable, "-c", f"{code}; print(*names)"]
    there = subprocess.check_output(command, env=os.environ | {"PYTHONHASHSEED": "7"}, text=True)
    assert there.split() == here["names"]


def test_the_best_run_is_chosen_without_the_test_data(tmp_path):
    grid = runs_of({"even": EVEN}, {"seed": range(5)})
    outcomes = [scored(0.8, 1.0), scored(0.9, 1.0, float("nan")), scored(0.9, 0.9, 0.5), scored(0.9, 0.1, 0.2)]
    result = Sweep(grid, dict(zip([x.name for x in grid], [*outcomes, Outcome(error="no")])), Folder(tmp_path), 0)
    assert [row["best"] for row in result.runs] == [False, False, False, True, False]
    assert "seed=3, which has 10.0% on test" in str(result) and "seed=4 failed: no" in str(result)


def test_the_table_keeps_text_as_text(tmp_path):
    names = ["=1+1", "@x", "-a", "007", "1e5", "TRUE", "mar1", 'café, "x"', "../up", "plain"]
    grid, folder = runs_of(dict.fromkeys(names, EVEN), {"vocab": "01"}), Folder(tmp_path)
    result = Sweep(grid, {run.name: scored() for run in grid}, folder, 0)
    folder.write_table(result.runs)
    assert folder.table.read_bytes().startswith(b"\xef\xbb\xbf")
    rows = list(csv.DictReader(folder.table.read_text("utf-8-sig").splitlines()))
    assert [row["task"] for row in rows] == [name if name[0] in "cp" else f"'{name}" for name in names]
    assert json.loads(rows[0]["vocab"]) == ["0", "1"]
    assert all(row["net"].count("/") == 1 for row in rows)


def test_only_a_whole_record_counts_as_finished(tmp_path):
    (run,), folder = runs_of(EVEN, {}), Folder(tmp_path)
    folder.keep(run, scored())
    record = folder.net_of(run).with_suffix(".json")
    text = record.read_text()
    assert folder.scores_of(run) == scored().scores
    for damaged in ("", text[:40], "[]", text.replace("0.1", '"x"')):
        record.write_text(damaged)
        assert folder.scores_of(run) is None
    record.write_text(text.replace('"format": 1', '"format": 2'))
    with pytest.raises(rl.RaspError, match="format 2"):
        folder.scores_of(run)


def test_files_travel_with_their_run_and_count_by_their_content(tmp_path):
    names, path = [], tmp_path / "strings.txt"
    for last in (60, 61):
        rl.write([f"{number:b}" for number in range(last)], path)
        (run,) = runs_of(EVEN, {"inputs": str(path), "steps": 1})
        names.append(run.name)
    path.unlink()
    assert names[0] != names[1] and run.options["inputs"] == str(path)
    assert perform(run.options, run.data, rl.__version__).scores["steps_taken"] == 1
    assert [len(runs_of(EVEN, {"inputs": inputs})) for inputs in (["0", "1"], [100, 200])] == [1, 2]


def test_a_worker_of_another_version_refuses():
    (run,) = runs_of(EVEN, {})
    assert "the sweep has 0.0" in perform(run.options, run.data, "0.0").error


@pytest.mark.parametrize(
    ("tasks", "options", "says"),
    [
        ([], {}, "at least one task"),
        (3, {}, "the int 3"),
        ([rl.tokens.named("a"), rl.indices.named("a")], {}, "two tasks are named `a`"),
        (EVEN, {"seeds": [1]}, "did you mean `seed`"),
        (EVEN, {"arch": ["gru", "lstn"]}, "did you mean `lstm`"),
        (EVEN, {"width": []}, "from 1 to 10,000 values"),
        (EVEN, {"width": [[1]]}, "one is a list"),
        (EVEN, {"seed": range(10**30)}, "from 1 to 10,000 values"),
        (EVEN, {"seed": range(200), "width": range(1, 200)}, "39,800 runs"),
        (EVEN, {"scheduler": ""}, "must be an address"),
        (EVEN, {"scheduler": "tcp://127.0.0.1:1", "workers": 2}, "leave out one"),
        (EVEN, {"workers": 0}, "workers must be"),
        (lambda text, lock=Lock(): True, {"vocab": "01"}, "cannot be sent to a worker"),  # noqa: B008
    ],
)
def test_refusals_come_before_any_run(tmp_path, tasks, options, says):
    with pytest.raises(rl.RaspError, match=says):
        rl.sweep(tasks, to=tmp_path / "out", **options)
    assert not list(tmp_path.iterdir())
