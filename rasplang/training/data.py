"""Labelled inputs, split so that what is tested was never trained on."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from rasplang.nets.base import Readout
from rasplang.training.labelling import Pool, label_array

_MOST_HELD_OUT, _MOST_FAMILIAR = 1_500, 500
_SMALLEST_SPLIT = 256  # shorter inputs, of which there are fewer, are all trained on
_SHARES = 12
_VALIDATED, _TESTED, _TRAINED, _BEYOND = 0, 1, 2, -1  # every share from 2 up trains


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
    """Up to `max_len`, a hash of each input decides its split, and a held-out input is not labelled as a prefix either.

    If `strict`, all of those train. The test inputs are then from 1.5 to 2 times `max_len` long, and those that
    validate are shorter and longer than that, with their prefixes. Otherwise longer inputs serve only to report
    accuracy by length.
    """

    def __init__(
        self, pool: Pool, readout: Readout, whole: bool, max_len: int, strict: bool, seed: int, device: Any
    ) -> None:
        self.readout, self.max_len = readout, max_len
        ids, scored, found = pool.ids, pool.scored, label_array(pool.answers, readout)
        lengths, positions = (ids > 0).sum(1), np.arange(ids.shape[1])
        last = positions == lengths[:, None]
        labels = np.zeros(ids.shape, found.dtype)
        labels[scored] = found
        self.spread = 1.0
        """The root mean square of numeric labels, which are learnt in units of it."""
        if not readout.classes:
            self.spread = float(np.sqrt(np.mean(labels[scored & (lengths <= max_len)[:, None]] ** 2))) or 1.0
            labels = (labels / self.spread).astype(np.float32)

        random = np.random.default_rng(seed)
        salt = random.integers(2**62, size=(2, max(ids.max(), len(positions)) + 1)).astype(np.uint64)
        hashes = (salt[0, ids] * salt[1, positions]).cumsum(1)
        shares = (hashes >> np.uint64(32)).astype(np.int64) % _SHARES  # of each prefix
        if strict:
            shares[:] = np.where((2 * positions > 3 * max_len) & (positions <= 2 * max_len), _TESTED, _VALIDATED)
            shares[:, : max_len + 1] = _TRAINED
        else:
            shares[:, float(ids.max()) ** positions.clip(max=8) < _SMALLEST_SPLIT] = _TRAINED
            shares[:, max_len + 1 :] = _BEYOND

        judged = scored & last if whole else scored
        distinct = random.permutation(np.unique(hashes[last], return_index=True)[1])
        distinct = distinct[judged[distinct].any(1)]
        share = shares[last][distinct]
        held_out = [distinct[share == kind][: _MOST_HELD_OUT * (1 + strict)] for kind in (_VALIDATED, _TESTED)]
        self.unseen = min(map(len, held_out)) >= 10
        """False if there are too few inputs to hold any out."""
        if not self.unseen:
            shares[:, : max_len + 1], held_out = _TRAINED, 2 * [distinct[lengths[distinct] <= max_len]]

        def split(rows: Any, counted: Any) -> Split:
            rows = rows[lengths[rows].argsort(kind="stable")]
            return Split(*(torch.from_numpy(x[rows]).to(device) for x in (ids, labels, counted, lengths)))

        taught = scored & ((shares if whole else shares[last][:, None]) >= _TRAINED)
        self.training = split(np.flatnonzero((shares[last] >= _TRAINED) & taught.any(1)), taught)
        self.validation = split(held_out[0], scored & (shares == _VALIDATED) if strict and self.unseen else judged)
        self.test = split(held_out[1], judged)
        self.familiar = None
        """Training inputs that must be right too before a run stops, those with the rarest labels first."""
        if whole and pool.certain:
            rows = distinct[(shares[last][distinct] >= _TRAINED) & taught[distinct].any(1)]
            kinds = labels[last][rows] if readout.classes else lengths[rows]
            self.familiar = split(rows[np.bincount(kinds)[kinds].argsort(kind="stable")][:_MOST_FAMILIAR], taught)
        others = distinct[~np.isin(lengths[distinct], lengths[held_out[1]])][: 2 * _MOST_HELD_OUT]
        self.by_length = split(np.concatenate([held_out[1], others]), judged)
        """The test inputs and, at each length that they lack, the others."""
