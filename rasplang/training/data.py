"""Labelled inputs from any target, split so that what is tested was never trained on."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from rasplang.atoms import Atom
from rasplang.errors import RaspError
from rasplang.inputs import Inputs
from rasplang.nets.base import Readout
from rasplang.protocol import Model
from rasplang.training.sampling import telling_inputs

_TOKENS = 400_000  # in the whole pool
_MOST_HELD_OUT = 1_500
_MOST_CLASSES = 2_000
_MOST_INT_CLASSES = 300
_SMALLEST_SPLIT = 256  # shorter inputs, of which there are fewer, are all trained on
_SHARES, _TRAINED = 12, 2  # share 0 validates, share 1 tests, and the others train


class Split(NamedTuple):
    """`ids` and `labels` are [input, 1 + position], with BOS first, and `scored` says which labels count."""

    ids: Tensor
    labels: Tensor
    scored: Tensor
    lengths: Tensor

    def take(self, rows: Any) -> Split:
        lengths = self.lengths[rows]
        width = 1 + int(lengths.max())
        return Split(self.ids[rows, :width], self.labels[rows, :width], self.scored[rows, :width], lengths)


class Data:
    """A hash of each input decides its split. An automaton labels every prefix, except those that are held out.

    With `beyond`, for a net that takes any length, the held-out inputs are longer ones, up to twice `max_len`.
    """

    def __init__(
        self, target: Model, vocab: Sequence[Atom], max_len: int, beyond: bool, seed: int, device: Any
    ) -> None:
        inputs, longest = Inputs(vocab, seed), max_len * (1 + beyond)
        count = min(max(16, 2 * _TOKENS // (max_len * (max_len + 1)) // (8 if target.whole else 1)), 10_000)
        counts = [count] * max_len + [_MOST_HELD_OUT // max_len + 1] * (longest - max_len)
        arrays = [telling_inputs([target], inputs, *size) for size in enumerate(counts, 1)]
        spelled = [tokens for numbers in arrays for tokens in inputs.spell(numbers)]
        answers = target.prefix_answers(spelled) if target.whole else target.answers(spelled)
        valued = np.array([row is not None for row in answers])
        if not valued.any():
            target.batch(spelled[:1])  # raises the reason why there is no value
        ids = np.vstack([np.pad(numbers + 1, ((0, 0), (1, longest - numbers.shape[1]))) for numbers in arrays])[valued]
        lengths, positions = (ids > 0).sum(1), np.arange(longest + 1)
        scored, last = (
            (positions <= lengths[:, None]) & (positions >= (not target.whole)),
            positions == lengths[:, None],
        )

        self.readout, found = _labels([label for row in answers if row is not None for label in row])
        labels = np.zeros(ids.shape, found.dtype)
        labels[scored] = found
        self.spread = 1.0
        """The root mean square of numeric labels, which are learnt in units of it."""
        if not self.readout.classes:
            self.spread = float(np.sqrt(np.mean(found**2))) or 1.0
            labels = (labels / self.spread).astype(np.float32)

        salt = inputs.random.integers(2**62, size=(2, max(len(vocab), longest) + 1)).astype(np.uint64)
        hashes = (salt[0, ids] * salt[1, positions]).cumsum(1)
        shares = (hashes >> np.uint64(32)).astype(np.int64) % (2 if beyond else _SHARES)  # of each prefix
        shares[:, positions <= max_len if beyond else float(len(vocab)) ** positions.clip(max=8) < _SMALLEST_SPLIT] = (
            _TRAINED
        )
        distinct = inputs.random.permutation(np.unique(hashes[last], return_index=True)[1])
        held_out = [distinct[shares[last][distinct] == share] for share in (0, 1)]
        self.unseen = min(map(len, held_out)) >= 10
        """False if there are too few inputs to hold any out."""
        if not self.unseen:
            shares[:], held_out = _TRAINED, [distinct, distinct]

        def split(rows: Any, counted: Any) -> Split:
            return Split(*(torch.from_numpy(x[rows]).to(device) for x in (ids, labels, counted, lengths)))

        self.training = split(shares[last] >= _TRAINED, scored & (shares >= _TRAINED) if target.whole else scored)
        judged = last if target.whole else scored
        self.validation, self.test = (split(np.sort(rows[:_MOST_HELD_OUT]), judged) for rows in held_out)


def _labels(answers: list[Any]) -> tuple[Readout, Any]:
    """Strings, bools and small sets of ints are classes. Other numbers are learnt by regression."""
    distinct = sorted(set(answers), key=lambda answer: (type(answer) is str, answer))
    kinds = set(map(type, distinct))
    if str not in kinds and (float in set(map(type, answers)) or len(distinct) > _MOST_INT_CLASSES):
        if not all(abs(answer) < 1e30 for answer in distinct):
            raise RaspError("the target gives numbers too large to learn", hint="train with a smaller max_len")
        return Readout("float" if float in set(map(type, answers)) else "int"), np.array(answers, np.float64)
    if len(distinct) > _MOST_CLASSES:
        message = f"the target gives {len(distinct):,} different strings, and the limit is {_MOST_CLASSES:,}"
        raise RaspError(message, hint="train with a smaller vocab or max_len")
    number = {answer: at for at, answer in enumerate(distinct)}
    return Readout("classes", distinct), np.array(list(map(number.__getitem__, answers)))
