"""Time to zero loss against Llarena's recipe, in one run: python benchmarks/llarena.py AIS [--python PY]

AIS is a checkout of JoseLlarena/ais, and PY a Python that has torch and more-itertools.
"""

from __future__ import annotations

import sys
import time
from argparse import ArgumentParser
from statistics import geometric_mean, mean

import torch
from timing import ask_peer, duration, ratio

import rasplang as rl
from rasplang.grids import table

SEEDS = range(5)
MODELS = [("wfsa", "linear")] + [(arch, output) for output in ("softmax", "linear") for arch in ("srnn", "gru", "lstm")]
CELLS = [(task, *model) for model in MODELS for task in ("XOR", "OR", "AND")]
CELLS += [(task, arch, "softmax") for arch in ("mlp", "cnn", "transformer") for task in ("OR", "AND")]


def ours(target: rl.DFA, arch: str, output: str) -> tuple[float, int]:
    """The mean time of the whole default call, data and restarts included; and how many seeds miss zero loss."""
    times, missed = [], 0
    for seed in SEEDS:
        start = time.process_time()
        net = rl.train(target, arch=arch, output=output, seed=seed)
        times.append(time.process_time() - start)
        missed += rl.accuracy(net, min_len=19, max_len=24).error > 1e-3
    return mean(times), missed


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("folder")
    parser.add_argument("--python", default=sys.executable)
    options = parser.parse_args()
    torch.set_num_threads(1)
    gates = rl.loads('load "gates";')
    rl.train(gates["OR"])
    rows, pairs = [["task", "arch", "output", "rasplang", "seeds missed", "Llarena", "faster"]], []
    for cell, (theirs, reached) in zip(CELLS, ask_peer(options.python, options.folder, "llarena.py", CELLS)):
        mine, missed = ours(gates[cell[0]], *cell[1:])
        over = "over " * (not reached)
        rows.append([*cell, duration(mine), missed, over + duration(theirs), over + ratio(theirs / mine)])
        pairs.append((mine, theirs))
    print(table(rows))
    total = sum(theirs for _, theirs in pairs) / sum(mine for mine, _ in pairs)
    print(f"geometric mean {ratio(geometric_mean(theirs / mine for mine, theirs in pairs))}; in all {ratio(total)}")


if __name__ == "__main__":
    main()
