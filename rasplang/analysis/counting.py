"""Does a net count? How far it gets on a^n b^n, and which of its units rise and fall with the input."""

from __future__ import annotations

from dataclasses import asdict, dataclass, replace
from itertools import groupby, pairwise
from typing import Any

import numpy as np

from rasplang import grids, limits, progress
from rasplang.atoms import Atom, as_int, as_tokens, brief, describe, show
from rasplang.automata.encoding import Array
from rasplang.errors import RaspError, printable
from rasplang.learning.teachers import Clock, Teacher
from rasplang.protocol import Shown, as_model

_MISSES = (-1, 1, -2, 2)
_AT_ONCE = 64
_STRAIGHT, _LEAST_STEP = 0.98, 0.05
_MOST_BLOCKS = 10


@dataclass(frozen=True, repr=False)
class Failure(Shown):
    """`n` is the first at which the model is wrong, on runs of these `counts`; None if it is right up to `tested`."""

    noun = "a first failure"

    n: int | None
    tested: int
    symbols: list[Atom]
    counts: list[int]
    accepted: bool | None
    rejected: int | None
    """The first n at which it rejects the string of the language itself."""

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)

    def __str__(self) -> str:
        if self.n is None:
            return f"no failure up to n = {self.tested:,}"
        verb = "accepts" if self.accepted else "rejects"
        first = f"first fails at n = {self.n:,}: it {verb} {powers(self.symbols, self.counts)}"
        later = f"; it accepts the right strings up to n = {self.rejected - 1 if self.rejected else self.tested:,}"
        return printable(first + later * bool(self.accepted))


@dataclass(frozen=True, repr=False)
class Counting(Shown):
    """`values` is [1 + position, unit]. Each of `units` counts: `steps` has what each symbol adds to it."""

    noun = "a report on counting"
    picture = "counting.units"

    title: str
    vector: str
    runs: list[tuple[Atom, int]]
    values: list[list[float]]
    units: list[int]
    steps: list[dict[Atom, float]]
    fits: list[float]

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)

    def __str__(self) -> str:
        found = f"{len(self.units) or 'none'} of {len(self.values[0]):,} units count"
        heading = printable(f"{self.title}: {found}{'s' * (len(self.units) == 1)} on {powers(*zip(*self.runs))}")
        rows = [
            [f"{self.vector}{unit}", *(f"{round(step, 2) + 0.0:+.2f}" for step in steps.values()), f"{fit:.4f}"]
            for unit, steps, fit in zip(self.units, self.steps, self.fits)
        ]
        titles = ["unit", *(f"on {symbol}" for steps in self.steps[:1] for symbol in steps), "R^2"]
        return "\n".join([heading, *[grids.table([titles, *rows])] * bool(rows)])


def powers(symbols: Any, counts: Any) -> str:
    words = [brief(symbol) + f"^{count}" * (count != 1) for symbol, count in zip(symbols, counts) if count]
    return " ".join(words[:8]) + " ..." * (len(words) > 8)


def first_failure(model: Any, symbols: Any = None, up_to: int = 1000) -> Failure:
    """The first n at which a model rejects a^n b^n, or accepts it with one run longer or shorter by 1 or 2.

    `symbols` are those of the runs, such as "abc" for a^n b^n c^n; by default the model's own. A language model accepts
    as `acceptor` does. A model with a longest input is tried as far as that allows.
    """
    symbols = list(as_tokens(as_model(model, "the model", "a").vocab or "" if symbols is None else symbols))
    if not 2 <= len(symbols) <= _MOST_BLOCKS or any(left == right for left, right in pairwise(symbols)):
        message = (
            f"first_failure needs 2 to {_MOST_BLOCKS} symbols, each unlike the one before, but got {show(symbols)}"
        )
        raise RaspError(message, hint='pass symbols="ab"')
    teacher, up_to = Teacher(model, symbols, None, None, Clock(1e9)), as_int(up_to, "up_to", 1, limits.COUNTED_RUN)
    letters, size = teacher.strings([symbols])[0], len(symbols)
    up_to = min(up_to, (teacher.target.max_len - 2) // size) if teacher.target.max_len else up_to
    changes = [0 * np.arange(size), *(miss * row for miss in _MISSES for row in np.eye(size, dtype=int))]
    found = Failure(None, max(up_to, 0), symbols, [], None, None)
    with progress.bar("counting") as report:
        for first in range(1, up_to + 1, _AT_ONCE):
            lengths, tried = range(first, min(first + _AT_ONCE, up_to + 1)), changes[: 1 if found.n else None]
            cases = [(n, (n + change).tolist()) for n in lengths for change in tried if (n + change).min() >= 0]
            verdicts = teacher(["".join(map(str.__mul__, letters, counts)) for _, counts in cases]).tolist()
            for (n, counts), verdict in zip(cases, verdicts):
                if verdict != (len(set(counts)) == 1):
                    found = found if found.n else replace(found, n=n, counts=counts, accepted=verdict)
                    if not verdict:
                        return replace(found, rejected=n)
            teacher.known.clear()
            report(first / up_to, f"n = {first:,}")
    return found


def counting_units(net: Any, input: Any = None) -> Counting:
    """The units of a recurrent net that count along an input; draw it to see every unit. In an LSTM they are the cells.

    A unit counts if each symbol adds a fixed amount to it (R^2 of 0.98), and some symbol adds at least 0.05. By default
    the input is a^1000 b^1000 over two symbols, and has runs of 100 over more.
    """
    model = as_model(net, "the net")
    tokens = as_tokens(input) if input is not None else _usual_input(model.vocab or ())
    as_int(len(tokens), "the input's length", 20, limits.CHECKED_LENGTH)
    paths = None if getattr(model, "max_len", None) else model.trajectories([tokens])
    if paths is None:
        raise RaspError(f"counting_units takes a recurrent net, but got {describe(net)}", hint='train one: arch="lstm"')
    inner, values = getattr(model, "inner", model), np.nan_to_num(paths[0].astype(float), posinf=1e100, neginf=-1e100)
    arch = getattr(inner, "arch", None) or model.kind  # type: ignore[attr-defined]
    rnn: Any = getattr(inner, "cell", None)
    if getattr(rnn, "mode", None) == "LSTM":
        cells = rnn.num_layers * rnn.hidden_size
    else:
        cells = values.shape[1] // 2 * (arch in ("lstm", "qrnn"))
    values = values[:, -cells:]
    runs = [(symbol, len(list(run))) for symbol, run in groupby(tokens)]
    symbols = list(dict.fromkeys(tokens))
    steps, fits = _fitted(values[1:], np.array([symbols.index(token) for token in tokens]), runs)
    units = ((fits >= _STRAIGHT) & (np.abs(steps).max(0) >= _LEAST_STEP)).nonzero()[0].tolist()
    title = " ".join(filter(None, [arch.upper() if hasattr(inner, "arch") else arch, model.name]))
    found = [dict(zip(symbols, steps[:, unit].tolist())) for unit in units]
    return Counting(title, "c" if cells else "h", runs, values.tolist(), units, found, fits[units].tolist())


def _usual_input(vocab: tuple[Atom, ...]) -> list[Atom]:
    return [symbol for symbol in vocab[:_MOST_BLOCKS] for _ in range(1000 if len(vocab) <= 2 else 100)]


def _fitted(values: Array, symbols: Array, runs: list[tuple[Atom, int]]) -> tuple[Array, Array]:
    """Each unit as a line in the symbols' counts: [symbol, unit], and R^2. It may jump near the ends of long runs."""
    counts = (symbols[:, None] == np.arange(symbols.max() + 1)).cumsum(0).astype(float)
    lengths = [length for _, length in runs] if len(runs) <= _MOST_BLOCKS else [len(symbols)]
    cuts = np.cumsum(lengths)[:-1]
    middles = [
        [part[len(part) // 20 : len(part) - len(part) // 20] for part in np.split(x, cuts)] for x in (counts, values)
    ]
    counts, values = (np.vstack([part - part.mean(0) for part in parts]) for parts in middles)
    steps = np.linalg.lstsq(counts, values)[0]
    return steps, 1 - (((values - counts @ steps) ** 2).sum(0) + 1e-12) / ((values**2).sum(0) + 1e-12)
