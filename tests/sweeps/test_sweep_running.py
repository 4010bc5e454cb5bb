"""Sweeps on real processes, and on a real Dask scheduler and workers on loopback."""

import csv
import json
import os
import signal
import subprocess
import sys
import time
from contextlib import ExitStack
from pathlib import Path

import psutil
import pytest
from distributed import Client

import rasplang as rl
from rasplang.cli import main

pytestmark = pytest.mark.usefixtures("in_a_temporary_folder")

GRID = {"vocab": "01", "max_len": 6, "arch": "gru", "width": 4, "steps": 10, "seed": [0, 1, 2, 3]}


def wait_until(happened):
    for _ in range(6000):
        if happened():
            return
        time.sleep(0.05)
    pytest.fail("it never happened")


def killer(folder):
    """A task that kills the worker of the third run to begin, once an earlier run has been kept."""
    home, folder, tickets = os.getpid(), Path(folder).absolute(), []
    folder.mkdir()

    def has_a_pair(text):
        if os.getpid() != home and not tickets:  # each run gets its own copy of `tickets`
            with (folder / "begun").open("ab", buffering=0) as file:
                file.write(b".")
                tickets.append(file.tell())
            if tickets == [3]:
                while not any(folder.glob("runs/*.json")):
                    time.sleep(0.01)
                os.kill(os.getpid(), signal.SIGKILL)
        return "11" in text

    return has_a_pair


@pytest.fixture
def cluster():
    """The scheduler's address, its process, and those of two workers."""
    with ExitStack() as stack:

        def start(kind, *options):
            loopback = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
            command = [sys.executable, "-m", f"distributed.cli.dask_{kind}", *loopback, *options]
            process = stack.enter_context(subprocess.Popen([*command, "--scheduler-file", "scheduler.json"]))
            stack.callback(process.kill)
            return process

        scheduler = start("scheduler", "--port", "0")
        workers = [start("worker", "--nthreads", "1", "--no-nanny", "--local-directory", ".") for _ in range(2)]
        wait_until(Path("scheduler.json").exists)
        with Client(scheduler_file="scheduler.json") as client:
            client.wait_for_workers(2, timeout=300)
            address = client.scheduler.address
        yield address, scheduler, workers


def test_a_killed_worker_costs_nothing_here_or_on_a_cluster(cluster):
    address, scheduler, workers = cluster
    here = rl.sweep(killer("here"), to="here", workers=1, **GRID)
    there = rl.sweep(killer("there"), to="there", scheduler=address, **GRID)
    assert Path("here/begun").read_text() == "....."
    assert {worker.poll() for worker in workers} == {None, -signal.SIGKILL}
    assert len(here.runs) == 4 and not here.failed and not there.failed
    for ours, theirs in zip(here.runs, there.runs, strict=True):
        assert ours | {"seconds": 0, "net": ""} == theirs | {"seconds": 0, "net": ""}

    home, pid = os.getpid(), scheduler.pid
    with pytest.raises(rl.RaspError, match="lost the Dask scheduler"):
        rl.sweep(lambda text: os.getpid() == home or os.kill(pid, signal.SIGKILL), scheduler=address, **GRID)


def test_an_interrupted_sweep_goes_on_where_it_stopped(capsys):
    Path("t.rasp").write_text('pair = regex("[01]*11[01]*");')
    command = "sweep t.rasp --arch gru --width 4,0 --max-len 6 --steps 30 --seed 0-11 --workers 1 -o out".split()  # noqa: SIM905
    with subprocess.Popen(
        [sys.executable, "-m", "rasplang", *command],
        stderr=subprocess.PIPE,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        wait_until(lambda: Path("out/sweep.csv").exists() or process.poll() is not None)
        children = psutil.Process(process.pid).children()
        assert children and not any(child.net_connections("inet") for child in children)
        os.killpg(process.pid, signal.SIGINT)  # as Ctrl-C does
        said = process.communicate()[1].decode()
    assert process.returncode == -signal.SIGINT and said.startswith("warning: interrupted") and said.count("\n") == 1
    kept = {path: path.read_bytes() for path in Path("out/runs").glob("*.json")}
    assert 0 < len(kept) < 12

    assert main([*command, "--json"]) == 1  # for the runs of width 0
    result = json.loads(capsys.readouterr().out)
    assert result["resumed"] == len(kept) and all(path.read_bytes() == data for path, data in kept.items())
    rows = list(csv.DictReader(Path("out/sweep.csv").read_text().splitlines()))
    assert [(row["width"], row["seed"]) for row in rows] == [(x, str(seed)) for x in "40" for seed in range(12)]
    assert all("width must be" in row["error"] for row in rows[12:])
    assert not any("interrupted" in rl.read(f"out/{row['net']}").record["stopped"] for row in rows[:12])
    best = result["best"]["pair"]
    assert best["validation_accuracy"] == max(float(row["validation_accuracy"]) for row in rows[:12])
    assert rl.read(best["net"]).record["accuracy"] == best["test_accuracy"]
    assert "validation accuracy" in Path("out/sweep.svg").read_text()


def test_a_run_that_always_kills_its_worker_is_given_up():
    class Deadly:
        def __call__(self, text):
            return True

        def __reduce__(self):
            return os._exit, (1,)

    with pytest.raises(rl.RaspError, match=r"every run failed.*its worker died 2 times"):
        rl.sweep(Deadly(), vocab="01")
