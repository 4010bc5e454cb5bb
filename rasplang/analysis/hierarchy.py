"""Two measures that place a model in the hierarchy of Merrill et al. (2020): its space, and its Hankel rank."""

from __future__ import annotations

import math
from dataclasses import asdict, dataclass
from fractions import Fraction
from itertools import accumulate, islice
from typing import Any

import numpy as np

from rasplang import grids, limits
from rasplang.analysis.trials import unique
from rasplang.atoms import Atom, Tokens, as_inputs, as_int, describe, show_input
from rasplang.automata.convert import determinize
from rasplang.automata.encoding import Array
from rasplang.automata.steppers import stepper_of
from rasplang.automata.unbounded import levels
from rasplang.automata.walks import BlowUp
from rasplang.automata.wfsa import WFSA
from rasplang.errors import RaspError
from rasplang.learning.teachers import as_target
from rasplang.learning.trials import short_strings, speller
from rasplang.protocol import Model, Shown

_USUAL_SIDE, _MOST_STRINGS = 130, 1_100
_PRIME = 2**31 - 1


@dataclass(frozen=True, repr=False)
class Growth(Shown):
    """For each model, `counts[n]` is how many configurations the strings of up to n symbols reach."""

    noun = "a table of configurations"
    picture = "counting.growth"

    counts: dict[str, list[int]]
    growth: dict[str, str]

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)

    def __str__(self) -> str:
        longest = max(map(len, self.counts.values())) - 1
        lengths = sorted({longest, *(2**power for power in range(longest.bit_length()))})
        rows = [
            [name, *(f"{counts[n]:,}" if n < len(counts) else "more" for n in lengths), self.growth[name]]
            for name, counts in self.counts.items()
        ]
        return grids.table([["configurations up to length", *lengths, "growth"], *rows])


def configurations(*models: Any, max_len: int = 32, vocab: Any = None) -> Growth:
    """How many different states each model reaches on the strings of up to each length, and how that grows.

    It takes automata, counter machines, grammars and saturated nets; an unsaturated net's floats seldom repeat. Only
    "constant" is proved: any other growth is read off the counts, which end at `max_len` or at 200,000.
    """
    max_len, counts = as_int(max_len, "max_len", 1, limits.MODEL_LENGTH), dict[str, list[int]]()
    models = tuple(models[0]) if len(models) == 1 and isinstance(models[0], list | tuple) else models
    growth: dict[str, str] = {}
    for value in models or [None]:
        model, alphabet = as_target(value, vocab)
        stepper = stepper_of(determinize(model) if getattr(model, "kind", None) == "nfa" else model, alphabet)
        if stepper is None:
            hint = "it takes automata, counter machines, grammars, and recurrent or saturated nets"
            raise RaspError(f"{describe(model)} has no state that it carries from symbol to symbol", hint=hint)
        new, name = [1], model.name or describe(model).split(" ", 1)[1]
        inexact = isinstance(model, WFSA) and any((weights % 1).any() for weights in model.linear)
        try:
            with np.errstate(all="ignore"):
                for states, _ in islice(levels(stepper, len(alphabet), rounded=inexact), max_len):
                    new.append(len(states))
        except BlowUp:
            pass
        new += [0] * (max_len + 1 - len(new)) * (not new[-1])
        name = unique(name, counts)
        counts[name] = list(accumulate(new))
        growth[name] = "constant" if getattr(model, "kind", None) in ("dfa", "nfa") else _growth(counts[name])
    return Growth(counts, growth)


def _growth(counts: list[int]) -> str:
    """From the new configurations at a quarter, half and all of the length: a power gains as much on both doublings."""
    if len(counts) > 1 and counts[-1] == counts[-2]:
        return "constant"
    if (quarter := (len(counts) - 1) // 4) < 2:
        return "too few lengths to tell"
    new = [(counts[n] - counts[n - 2]) / 2 for n in (quarter, 2 * quarter, 4 * quarter)]
    early, late = math.log2(new[1] / new[0]), math.log2(new[2] / new[1])
    if late > 1.6 * early > 0 and late > 1.5:
        return f"exponential, about {2 ** (late / 2 / quarter):.2g}^n"
    if late < -0.5:
        return "slowing, so perhaps constant"
    return "polynomial, about n" + f"^{round(late) + 1}" * (round(late) > 0)


def hankel_rank(target: Any, max_len: Any = None, prefixes: Any = None, suffixes: Any = None, vocab: Any = None) -> int:
    """The rank of the block of answers on each prefix before each suffix, in exact arithmetic. A bool counts as 0 or 1.

    Each side is all strings of up to `max_len` symbols, unless it is given. No WFSA with fewer states computes the
    target; one exists if the rank stays bounded. An s-op's answer is its last output, and it skips the empty prefix.
    """
    model, alphabet = as_target(target, vocab)
    longest = (model.max_len or 2 * _USUAL_SIDE) // 2 if max_len is None else as_int(max_len, "max_len", 0, 1_000)
    if max_len is not None and sum(len(alphabet) ** size for size in range(longest + 1)) > _MOST_STRINGS:
        message = f"there are more than {_MOST_STRINGS:,} strings of up to {longest} symbols, which is the limit a side"
        raise RaspError(message, hint='use a smaller max_len, or name them: prefixes=["a" * i for i in range(20)]')
    short = short_strings(len(alphabet), longest, _USUAL_SIDE if max_len is None else _MOST_STRINGS)
    rows, columns = (list(map(speller(alphabet), short)) if x is None else as_inputs(x) for x in (prefixes, suffixes))
    rows = [row for row in rows if row or model.whole]
    if max(len(rows), len(columns)) > _MOST_STRINGS:
        raise RaspError(
            f"there are {max(len(rows), len(columns)):,} strings a side, and the limit is {_MOST_STRINGS:,}"
        )
    if not rows or not columns:
        return 0
    block = _weighted(model, rows, columns) if isinstance(model, WFSA) else _asked(model, rows, columns)
    return exact_rank(block)


def exact_rank(block: list[list[Any]]) -> int:
    """Of ints and fractions. A full rank modulo a prime is a proof; otherwise Bareiss' elimination decides."""
    scales = [math.lcm(*(cell.denominator for cell in row)) for row in block]
    rows = {tuple(int(cell * scale) for cell in row): None for row, scale in zip(block, scales) if any(row)}
    matrix = np.array([column for column in dict.fromkeys(zip(*rows)) if any(column)], object)
    if not matrix.size:
        return 0
    rank = _eliminated((matrix % _PRIME).astype(np.int64), _PRIME)
    if rank == min(matrix.shape):
        return rank
    if rank * matrix.size > limits.EXACT_RANK_SIDE**3:
        message = f"the rank is at least {rank:,}, and the block is too large to prove that it is no more"
        raise RaspError(message, hint=f"use at most {limits.EXACT_RANK_SIDE} prefixes and suffixes")
    return _eliminated(matrix, None)


def _eliminated(matrix: Array, modulus: int | None) -> int:
    rank, divisor = 0, 1
    while len(places := np.argwhere(matrix != 0)):
        row, column = places[0]
        pivot, rank = matrix[row, column], rank + 1
        matrix = np.delete(pivot * matrix[row + 1 :] - np.outer(matrix[row + 1 :, column], matrix[row]), column, 1)
        matrix, divisor = matrix % modulus if modulus else matrix // divisor, pivot
    return rank


def _weighted(wfsa: WFSA, rows: list[Tokens], columns: list[Tokens]) -> list[list[Any]]:
    """Scores in floats are rounded, so they are worked out anew, with the weights scaled to whole numbers."""
    if len(wfsa.states) ** 2 * sum(map(len, rows + columns)) > limits.EXACT_RANK_SIDE**3:
        raise RaspError(
            "this WFSA is too large for exact arithmetic", hint="minimize(wfsa) has as many states as its rank"
        )

    def whole(weights: Array) -> Array:
        exact = [Fraction(repr(weight)) for weight in weights.reshape(-1).tolist()]
        scale = math.lcm(*(weight.denominator for weight in exact))
        return np.array([int(weight * scale) for weight in exact], object).reshape(weights.shape)

    def after(vector: Array, matrices: Array, symbols: Any) -> Array:
        for symbol in wfsa.columns(symbols):
            vector = matrices[symbol] @ vector
        return vector

    initial, matrices, final = whole(wfsa.initial), whole(wfsa.padded), whole(wfsa.final)
    forwards = np.array([after(initial, matrices, row) for row in rows])
    return (forwards @ np.array([after(final, matrices.transpose(0, 2, 1), x[::-1]) for x in columns]).T).tolist()


def _asked(model: Model, rows: list[Tokens], columns: list[Tokens]) -> list[list[Any]]:
    texts = all(isinstance(x, str) for x in rows + columns)
    inputs: list[Any] = [row + x if texts else [*row, *x] for row in rows for x in columns]  # type: ignore[operator]
    answers = model.batch(inputs)
    answers = answers if model.whole else [answer[-1] for answer in answers]
    exact = {answer: _exact(answer, tokens) for answer, tokens in dict(zip(answers[::-1], inputs[::-1])).items()}
    return [[exact[x] for x in answers[at : at + len(columns)]] for at in range(0, len(answers), len(columns))]


def _exact(answer: Atom | None, tokens: Tokens) -> Any:
    if isinstance(answer, int):
        return int(answer)
    if isinstance(answer, float) and abs(answer) < 2**53:
        simple = Fraction(answer).limit_denominator(10_000)
        if abs(simple - answer) <= 1e-13 * abs(answer):
            return simple
    hint = "rounding would make any rank full; use saturate(net), a bool such as sop > 0, or spectral for a near rank"
    message = f"an exact rank needs bools, ints or simple fractions, but {show_input(tokens)} gives {describe(answer)}"
    raise RaspError(message, hint=hint)
