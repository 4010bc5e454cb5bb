"""The compiler against Tracr, in one run: python benchmarks/compiler.py TRACR_FOLDER --python ITS_PYTHON"""

from __future__ import annotations

import sys
from argparse import ArgumentParser
from functools import partial
from statistics import geometric_mean
from string import ascii_lowercase

import torch
from timing import YARDSTICKS, ask_peer, duration, fastest, ratio

import rasplang as rl
from rasplang.grids import table

LENGTHS = dict.fromkeys(["size", "frac_prevs", "hist", "reverse", "sorted", "detect_abc", "count_less_freq"], 64)
LENGTHS |= {"sort_freq": 32, "shuffle_dyck2": 32}
BATCHES = [1, 32]


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("folder", help="a checkout of google-deepmind/tracr")
    parser.add_argument("--python", default=sys.executable, help="a Python that has its dependencies")
    options, program = parser.parse_args(), rl.load(YARDSTICKS)
    torch.set_num_threads(1)
    rl.compile(rl.tokens, "a")
    rows = [["program", "parameters", "fewer", "layers", "Tracr's", "compile", "faster"]]
    rows[0] += [text for batch in BATCHES for text in (f"forward, {batch}", "faster")]
    factors = []
    for name, max_len in LENGTHS.items():
        vocab = "(){}" if "dyck" in name else ascii_lowercase
        theirs = ask_peer(options.python, options.folder, "tracr_models.py", [name, vocab, max_len, BATCHES])
        seconds, model = fastest(partial(rl.compile, program[name], vocab, max_len), 3)
        assert rl.verify(model).ok
        with torch.inference_mode():
            ids = [model.encode([(vocab * max_len)[:max_len]] * batch) for batch in BATCHES]
            times = [seconds, *(fastest(partial(model, batch), 20)[0] for batch in ids)]
        factors.append(
            [a / b for a, b in zip([theirs["parameters"], theirs["compile"], *theirs["forward"]], [model.size, *times])]
        )
        rows.append([name, f"{model.size:,}", ratio(factors[-1][0]), str(len(model.layers)), str(theirs["layers"])])
        rows[-1] += [text for time, factor in zip(times, factors[-1][1:]) for text in (duration(time), ratio(factor))]
    fewer, *faster = (ratio(geometric_mean(column)) for column in zip(*factors))
    print(table([*rows, ["geometric mean", "", fewer, "", "", *(text for x in faster for text in ("", x))]]))


if __name__ == "__main__":
    main()
