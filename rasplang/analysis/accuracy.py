"""How right a model is at each length, and how a net's training went."""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from rasplang.analysis.agreement import sameness
from rasplang.analysis.tables import Result, Table
from rasplang.analysis.trials import DEFAULT_LENGTH, Trials, name_of
from rasplang.atoms import Tokens, as_int, counted, describe, percent, show_input
from rasplang.automata.data import Samples
from rasplang.errors import RaspError
from rasplang.protocol import Model, as_model, reference_of
from rasplang.registry import resolve

_SHOWN_LENGTHS = 16


@dataclass(frozen=True, repr=False)
class Accuracy(Result):
    """Shares of inputs that are right at every position, and of positions. `wrong` is the shortest wrong input.

    For a net that classifies whole inputs, `error` is the furthest that its belief in a right answer is from 1.
    """

    noun = "an accuracy"

    model: str
    accuracy: float
    token_accuracy: float
    tested: int
    error: float | None
    wrong: Tokens | None
    by_length: list[dict[str, Any]]

    def tables(self) -> list[Table]:
        note = f"in all: {percent(self.accuracy)} of {self.tested:,} inputs"
        note += f", {percent(self.token_accuracy)} of positions" * (self.token_accuracy != self.accuracy)
        note += "" if self.error is None else f"; outputs within {self.error:.1g} of the labels"
        note += "" if self.wrong is None else f"; wrong on {show_input(self.wrong)}"
        return [Table(f"Accuracy of {self.model} by length", _by_length(self.by_length), note)]


def accuracy(
    model: Any,
    reference: Any = None,
    max_len: Any = None,
    min_len: int = 1,
    vocab: Any = None,
    count: int = 2000,
    seed: int = 0,
) -> Accuracy:
    """How often `model` answers as `reference` does, by default what it was made from, at each length.

    The inputs are about `count` random ones from `min_len` to `max_len`, with constant and one-exception ones among
    them. By default `max_len` is twice the length that a net was trained on, if it takes inputs so long. A reference
    may also be labelled samples, or their file, and those are then the inputs.
    """
    model = as_model(model, "what is scored", vocab)
    reference = resolve("read")(reference) if isinstance(reference, str | os.PathLike) else reference
    if isinstance(reference, Samples):
        others, (inputs, expected) = (), _labelled(reference)
        found = model.answers(inputs) if model.whole else [row[-1] if row else None for row in model.answers(inputs)]
    else:
        trials, inputs, expected = _drawn(model, reference, max_len, min_len, vocab, count, seed)
        others, found = trials.models, trials.answers(model, inputs)
    right, positions = marks(model, found, expected, *others).T
    lengths = np.array(list(map(len, inputs)))

    def shares(rows: Any) -> dict[str, Any]:
        tokens = float(right[rows].sum() / positions[rows].sum())
        return {
            "accuracy": float((right == positions)[rows].mean()),
            "token_accuracy": tokens,
            "tested": int(rows.sum()),
        }

    wrong = next((inputs[row] for row in np.flatnonzero(right < positions)), None)
    by_length = [{"length": length, **shares(lengths == length)} for length in np.unique(lengths).tolist()]
    error = _error(model, inputs, expected)
    return Accuracy(name_of(model), **shares(lengths >= 0), error=error, wrong=wrong, by_length=by_length)


def _labelled(samples: Samples) -> tuple[list[Tokens], list[Any]]:
    known = sorted(
        (pair for pair in zip(samples, samples.labels or ()) if pair[1] is not None), key=lambda x: len(x[0])
    )
    if not known:
        raise RaspError("these samples have no labels to score on", hint="samples(strings, labels) gives them some")
    return [tokens for tokens, _ in known], [label for _, label in known]


def _drawn(model: Model, reference: Any, max_len: Any, min_len: Any, vocab: Any, count: Any, seed: Any) -> Any:
    """The trials, distinct inputs in order of length, and the reference's answers."""
    reference = reference_of(model, reference, "accuracy")
    if max_len is None and model.max_len is None and reference.max_len is None:
        max_len = max(2 * getattr(model, "record", {}).get("max_len", 0), DEFAULT_LENGTH, as_int(min_len, "min_len", 1))
    trials = Trials([model, reference], vocab, max_len, seed)
    inputs = trials.random(as_int(count, "count", 1, 10_000_000), as_int(min_len, "min_len", 1, trials.max_len))
    for length in sorted(set(map(len, inputs))):
        inputs += [tokens for rows in trials.inputs.hard(length, 6) for tokens in trials.inputs.spell(rows)]
    return trials, *trials.valued(reference, sorted({tuple(x): x for x in inputs}.values(), key=len))


def marks(model: Model, found: Sequence[Any], expected: Sequence[Any], *others: Model) -> Any:
    """An array [input, 2]: how many positions are right, and how many there are."""
    same = sameness(model, *others)
    rows = ((a or (), b) if isinstance(b, list) else ([a], [b]) for a, b in zip(found, expected))
    return np.array([(sum(x is not None and same(x, y) for x, y in zip(a, b)), len(b)) for a, b in rows])


def _error(net: Any, inputs: list[Tokens], expected: list[Any]) -> float | None:
    if not (hasattr(net, "interface") and net.whole and (classes := net.interface.readout.classes)):
        return None
    labels = np.array([[label == kind for kind in classes] for label in expected])
    return float(np.nan_to_num(np.abs([rows[-1] for rows in net.beliefs(inputs)] - 1.0 * labels), nan=1.0).max())


@dataclass(frozen=True, repr=False)
class History(Result):
    """`curve` has the training loss and the validation scores at each check; `start` counts the restarts before it."""

    noun = "a training history"

    model: str
    steps: int
    restarts: int
    seconds: float
    stopped: str
    max_len: int
    accuracy: float
    token_accuracy: float
    error: float | None
    curve: list[dict[str, float]]
    by_length: list[dict[str, Any]]

    def tables(self) -> list[Table]:
        work = f"{counted(self.steps, 'step')}, {counted(self.restarts, 'restart')}"
        title = f"{self.model}: {work}, {self.seconds:.1f} s; {self.stopped}"
        rows: list[list[Any]] = [["step", "training loss", "validation loss", "inputs right", "positions right"]]
        for point in self.curve[::-1][:: 1 + len(self.curve) // 12][::-1]:
            shares = percent(point["accuracy"]), percent(point["token_accuracy"])
            rows.append([point["step"], point.get("training_loss"), point["loss"], *shares])
        lengths = Table(f"Accuracy by length, trained up to {self.max_len}", _by_length(self.by_length))
        return [Table(title, rows), *[lengths] * bool(self.by_length)]


def history(net: Any) -> History:
    """How a net's training went: losses and accuracy by step, and accuracy by length. Draw it for the curves."""
    record = getattr(net, "record", {})
    if "curve" not in record or "accuracy" not in record:
        raise RaspError(f"history takes a net that train made, and this is {describe(net)} with no record of that")
    known: dict[str, Any] = {"token_accuracy": record["accuracy"], "error": None, "by_length": []} | record
    return History(name_of(net), *(known[name] for name in History.__match_args__[1:]))


def _by_length(rows: list[dict[str, Any]]) -> list[list[Any]]:
    size, positions = 1 + (len(rows) - 1) // _SHOWN_LENGTHS, any(x["accuracy"] != x["token_accuracy"] for x in rows)
    found: list[list[Any]] = [["length", "tested", "inputs right", *["positions right"] * positions]]
    for group in (rows[first : first + size] for first in range(0, len(rows), size or 1)):
        counts = [row["tested"] for row in group]
        keys = ["accuracy", *["token_accuracy"] * positions]
        shares = [percent(float(np.average([row[key] for row in group], weights=counts))) for key in keys]
        found.append(["-".join(dict.fromkeys(str(group[at]["length"]) for at in (0, -1))), sum(counts), *shares])
    return found
