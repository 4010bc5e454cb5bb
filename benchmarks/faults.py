"""Faults of a GRU that is perfect on its balanced-parentheses training set: found by L*, and by random sampling.

python benchmarks/faults.py [SEEDS]
"""

from __future__ import annotations

import random
import sys
import time
from collections.abc import Callable
from itertools import accumulate
from string import ascii_lowercase
from typing import Any

from timing import duration

import rasplang as rl
from rasplang.grids import table

SYMBOLS = "()" + ascii_lowercase
DEPTH, STRINGS, WANTED, SECONDS = 11, 20_000, 10, 20


def depth_of(string: str) -> int:
    return max(accumulate((symbol == "(") - (symbol == ")") for symbol in string), default=0)


def typical(rng: random.Random) -> str:
    """A balanced string with letters between its brackets. Half are then changed in a place or two."""
    symbols: list[str] = []
    at = 0
    for _ in range(rng.randint(0, 14)):
        at = at + 1 if symbols and rng.random() < 0.6 else rng.randint(0, len(symbols))
        symbols[at:at] = "()"
    for _ in range(rng.randint(0, rng.choice([4, 30]))):
        symbols.insert(rng.randint(0, len(symbols)), rng.choice(ascii_lowercase))
    for _ in range(rng.choice([0, 0, 1, 2])):
        at = rng.randint(0, len(symbols))
        symbols[at : at + rng.randint(0, 1)] = rng.choice(["(", ")", ""])
    return "".join(symbols)


def allowed(rng: random.Random) -> str:
    """A training string. A quarter are uniform."""
    while depth_of(string := uniform(rng) if rng.random() < 0.25 else typical(rng)) > DEPTH:
        pass
    return string


def uniform(rng: random.Random) -> str:
    return "".join(rng.choices(SYMBOLS, k=rng.randint(1, 50)))


def by_sampling(net: Any, language: Any, draw: Callable[[random.Random], str], count: int) -> list[str]:
    rng, found, start = random.Random(1), set[str](), time.process_time()
    while len(found) < count and time.process_time() - start < SECONDS:
        strings = [draw(rng) for _ in range(500)]
        found |= {x for x, ours, right in zip(strings, net.batch(strings), language.batch(strings)) if ours != right}
    return sorted(found, key=len)


def row(name: str, search: Callable[[int], list[str]]) -> list[object]:
    cells, found = [], [""]
    for count in (1, WANTED):
        if not found:
            return [name, *cells, "", ""]
        start, found = time.process_time(), search(count)
        cells.append(duration(time.process_time() - start) + f", found {len(found)}" * (len(found) < count))
    return [name, *cells, found[0] if found else ""]


def report(seed: int) -> str:
    language, rng = rl.loads('load "counters";')["balanced"](ascii_lowercase), random.Random(seed)
    strings = list(dict.fromkeys(allowed(rng) for _ in range(STRINGS)))
    net = rl.train(language, arch="gru", inputs=strings, width=32, seed=seed)
    for attempt in range(1, 11):  # `train` holds some strings out, and which ones depends on the seed
        if not (wrong := sum(ours != right for ours, right in zip(net.batch(strings), language.batch(strings)))):
            break
        net = rl.train(language, inputs=strings, resume=net, seed=100 * attempt + seed) if attempt < 10 else net
    rl.faults(net, count=1, seconds=1)  # imports
    rows = [
        row("faults", lambda count: rl.faults(net, count=count, seconds=SECONDS).strings),
        row("uniform strings", lambda count: by_sampling(net, language, uniform, count)),
        row("strings like the training set", lambda count: by_sampling(net, language, allowed, count)),
    ]
    heading = f"seed {seed}: wrong on {wrong} of its {len(strings):,} training strings"
    return heading + "\n" + table([["search", "first fault", f"{WANTED} faults", "shortest"], *rows])


if __name__ == "__main__":
    for seed in range(int(sys.argv[1]) if sys.argv[1:] else 3):
        print(report(seed), flush=True)
