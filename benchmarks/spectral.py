"""Spectral learning on the PAutomaC problems, beside scikit-splearn.

    python benchmarks/spectral.py FOLDER [--peer PYTHON] [--states 20]

FOLDER holds N.pautomac.train, N.pautomac.test, N.pautomac_solution.txt and N.pautomac_model.txt. PYTHON is the
interpreter of an environment that has scikit-splearn, which needs NumPy 1. Times are processor time, without reading.
"""

from __future__ import annotations

import argparse
import json
import re
import subprocess
import time
from pathlib import Path

import numpy as np

import rasplang as rl
from rasplang.grids import table

PEER = """
import json, sys, time
from splearn import Spectral
from splearn.datasets.base import load_data_sample
train, test, results = load_data_sample(sys.argv[1]).data, load_data_sample(sys.argv[2]).data, []
for version, size in ("classic", 7), ("factor", 3):
    learner = Spectral(rank=int(sys.argv[3]), lrows=size, lcolumns=size, version=version, mode_quiet=True)
    start = time.process_time()
    learner.fit(train)
    results.append([time.process_time() - start, [float(score) for score in learner.predict(test)]])
print(json.dumps(results))
"""


def excess(scores: list[float], truth: np.ndarray) -> str:
    """How far PAutomaC's score is above the best possible one. A negative score counts by its size."""
    sizes = np.abs(scores) + 1e-300
    return f"{np.exp((truth * np.log(truth * sizes.sum() / sizes)).sum()) - 1:.2%}"


def problem(stem: str, states: int, peer: str | None) -> list[str]:
    train, test = rl.read(f"{stem}.train"), rl.read(f"{stem}.test")
    truth = np.loadtxt(f"{stem}_solution.txt", skiprows=1)
    truth /= truth.sum()
    start = time.process_time()
    given = rl.spectral(train, rank=states)
    seconds = time.process_time() - start
    automatic = rl.spectral(train)
    row = [Path(stem).stem, str(states), excess(given.batch(test), truth), f"{seconds:.2f}"]
    row += [str(len(automatic.states)), excess(automatic.batch(test), truth)]
    if peer:
        command = [peer, "-c", PEER, f"{stem}.train", f"{stem}.test", str(states)]
        for taken, scores in json.loads(subprocess.run(command, check=True, capture_output=True).stdout):
            row += [excess(scores, truth), f"{taken / seconds:.1f}x"]
    return row


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--peer")
    parser.add_argument("--states", type=int, default=20, help="leave out problems whose target has more")
    arguments = parser.parse_args()
    rl.spectral(["ab", "ba"] * 500, rank=1)  # imports are not part of a fit
    rows = [["problem", "states", "excess", "seconds", "found rank", "its excess"]]
    rows[0] += ["peer's default", "slower", "peer's factors", "slower"] * bool(arguments.peer)
    for path in sorted(arguments.folder.glob("*.pautomac.train"), key=lambda path: (len(path.name), path.name)):
        stem = str(path).removesuffix(".train")
        states = len(set(re.findall(r"\((\d+)", Path(f"{stem}_model.txt").read_text())))
        if states <= arguments.states:
            rows.append(problem(stem, states, arguments.peer))
    print(table(rows))


if __name__ == "__main__":
    main()
