"""The engine against the original RASP, in one run: python benchmarks/engine.py RASP_FOLDER --python ITS_PYTHON"""

from __future__ import annotations

import random
import resource
import subprocess
import sys
import tempfile
import time
from argparse import ArgumentParser, Namespace
from functools import partial
from pathlib import Path
from statistics import median
from string import ascii_lowercase

from timing import YARDSTICKS, ask_peer, duration, fastest, ratio

import rasplang as rl
from rasplang.grids import table

NAMES = ["hist", "reverse", "sorted"]
RANDOM = random.Random(0)


def letters(length: int) -> str:
    return "".join(RANDOM.choices(ascii_lowercase, k=length))


def row(task: str, ours: float, theirs: float) -> list[str]:
    return [task, duration(ours), duration(theirs), ratio(theirs / ours)]


def side_by_side(options: Namespace, file: Path, names: list[str], inputs: list) -> tuple[rl.Program, dict, dict]:
    """Our program, the peer's reply, and for each s-op our median time on inputs that are each run once."""
    theirs = ask_peer(
        options.python, options.folder, "original.py", {"file": str(file), "names": names, "inputs": inputs}
    )
    theirs["our load"], program = fastest(partial(rl.load, file), 1)
    ours = {}
    for name in names:
        times, outputs = zip(*(fastest(partial(program[name], tokens), 1) for tokens in inputs))
        assert list(outputs) == theirs["outputs"][name], name
        ours[name] = median(times)
    return program, theirs, ours


def short_inputs(options: Namespace) -> list[list[str]]:
    program, theirs, ours = side_by_side(options, YARDSTICKS, NAMES, [letters(100) for _ in range(15)])
    batch, rows = [letters(100) for _ in range(10_000)], []
    for name in NAMES:
        each = fastest(partial(program[name].batch, batch), 3)[0] / len(batch)
        rows.append(row(f"{name}, one input of 100 tokens", ours[name], median(theirs["times"][name])))
        rows.append(row(f"{name}, each of 10,000 through batch", each, median(theirs["times"][name])))
    return rows


def wide_program(options: Namespace) -> list[list[str]]:
    file, name, words = Path(options.wide[0]).resolve(), options.wide[1], options.wide[2].split()
    inputs = [words[:end] for end in range(max(1, len(words) - 6), len(words) + 1)]
    _, theirs, ours = side_by_side(options, file, [name], inputs)
    lines = len(file.read_text().splitlines())
    loading = row(f"load {lines:,} lines", theirs["our load"], theirs["load"])
    return [loading, row(f"run them on {len(words)} words", ours[name], median(theirs["times"][name]))]


def start_up(options: Namespace) -> list[str]:
    """Wall time of a whole process that evaluates one s-op."""
    text, times = 'selector_width(select(tokens, tokens, ==))("hello");\n', [[], []]
    with tempfile.NamedTemporaryFile("w", suffix=".rasp") as file:
        print(text, file=file, flush=True)
        commands = [sys.executable, "-m", "rasplang", "run", file.name], [options.python, "-m", "RASP_support"]
        for _ in range(15):
            for command, seconds in zip(commands, times):
                start = time.perf_counter()
                subprocess.run(
                    command, input=text + "exit\n", text=True, cwd=options.folder, capture_output=True, check=True
                )
                seconds.append(time.perf_counter() - start)
    return row("start, run one s-op, exit", *map(min, times))


def long_inputs() -> str:
    program, rows = rl.load(YARDSTICKS), [["tokens", *NAMES]]
    for length in (10_000, 100_000, 1_000_000):
        rows.append([f"{length:,}", *(duration(fastest(partial(program[x], letters(length)), 2)[0]) for x in NAMES)])
    return (
        f"{table(rows)}\npeak memory of this process: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024} MB"
    )


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("folder", help="a checkout of tech-srl/RASP")
    parser.add_argument("--python", default=sys.executable, help="a Python that has its dependencies")
    parser.add_argument("--wide", nargs=3, metavar=("FILE", "SOP", "WORDS"), help="a large program to time as well")
    options = parser.parse_args()
    rows = [*short_inputs(options), *(wide_program(options) if options.wide else ()), start_up(options)]
    print(table([["task", "rasplang", "original", "faster"], *rows]), long_inputs(), sep="\n\n")


if __name__ == "__main__":
    main()
