"""One run of training, whatever moves the weights: its checks, its best net so far, and its record."""

from __future__ import annotations

import copy
import math
import time
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import torch

from rasplang import progress
from rasplang.errors import RaspError
from rasplang.files import PathLike
from rasplang.nets.base import Net
from rasplang.nets.storage import write_net
from rasplang.training.data import Data
from rasplang.training.scoring import FLOAT_TOLERANCE, Marks, Score, marks

_SAVE_EVERY = 10.0  # seconds


class Schedule(NamedTuple):
    steps: int
    batch_size: int
    rate: float
    seed: int


class Start(NamedTuple):
    """`method` moves the net's weights. It gives why training is over, or None if another start is worth trying."""

    net: Net
    data: Data
    method: Callable[[Fit, Net], str | None]


class Fit:
    """Goes through starts until one ends the run. `earlier` is the record of a run that this one resumes."""

    data: Data
    best: Net

    def __init__(self, schedule: Schedule, save: PathLike | None, earlier: dict[str, Any]) -> None:
        self.schedule, self._save = schedule, save
        self.steps, self.restarts = earlier.get("steps", 0), earlier.get("restarts", 0)
        self.last_step = self.steps + schedule.steps
        self.curve: list[dict[str, float]] = list(earlier.get("curve", ()))
        self.best_score = Score(-1, -1, math.inf, math.inf)
        self._saved = time.perf_counter()
        self._began = self._saved - earlier.get("seconds", 0)

    def run(self, starts: Iterable[Start], title: str) -> Net:
        stopped = None
        try:
            with progress.bar(title) as self._report, torch.enable_grad():
                for number, (net, self.data, method) in enumerate(starts):
                    self.restarts += bool(number)
                    if not number:
                        self.best = copy.deepcopy(net)
                    with net.fitting_threads(self.schedule.batch_size * (self.data.max_len + 1)):
                        stopped = method(self, net)
                    if stopped or self.steps >= self.last_step:
                        break
        except RuntimeError as error:
            if not isinstance(error, torch.OutOfMemoryError) and "can't allocate memory" not in str(error):
                raise
            raise RaspError("there is not enough memory to train", hint="lower batch_size, max_len or width") from None
        except KeyboardInterrupt:
            if not hasattr(self, "best"):
                raise
            stopped = "interrupted, so this is the best so far"
        return self._result(stopped or "out of steps")

    def check(self, net: Net, training_loss: float, familiar: bool = True) -> Score:
        """Score a net on the validation inputs and some `familiar` ones, and keep a copy if it is the best."""
        splits = filter(None, [self.data.validation, self.data.familiar if familiar else None])
        score = Marks(*map(torch.cat, zip(*(marks(net, split, self.data) for split in splits)))).score()
        self.curve.append({"step": self.steps, "start": self.restarts, "training_loss": training_loss})
        self.curve[-1] |= score._asdict()
        status = f"step {self.steps:,}, {score.accuracy:.1%} right, loss {score.loss:.2g}"
        self._report(self.steps / self.last_step, status + f", restart {self.restarts}" * bool(self.restarts))
        if (score.token_accuracy, -score.loss) >= (self.best_score.token_accuracy, -self.best_score.loss):
            self.best, self.best_score = copy.deepcopy(net), score
        if self._save is not None and time.perf_counter() - self._saved > _SAVE_EVERY:
            self._result("not finished")
        return score

    def _result(self, stopped: str) -> Net:
        net, data = copy.deepcopy(self.best).eval(), self.data
        with net.fitting_threads(self.schedule.batch_size * (data.max_len + 1)):
            found = marks(net, data.by_length, data)
            known = data.familiar and marks(net, data.familiar, data)
        lengths = data.by_length.lengths
        score = _among(found, torch.isin(lengths, data.test.lengths))
        net.scale_outputs(data.spread)
        record = {"steps": self.steps, "restarts": self.restarts, "stopped": stopped, "seed": self.schedule.seed}
        record |= {"max_len": data.max_len, "curve": self.curve, "validation": self.best_score._asdict()}
        record |= {"accuracy": score.accuracy, "error": score.error * data.spread}
        record |= {"tested": len(data.test.ids), "unseen": data.unseen, "by_length": []}
        for length, count in zip(*(x.tolist() for x in lengths.unique(return_counts=True))):
            there = _among(found, lengths == length)
            shares = {"accuracy": there.accuracy, "token_accuracy": there.token_accuracy}
            record["by_length"].append({"length": length, "tested": count, **shares})
        if known:
            record["wrong_in_training"] = int((known.right < known.scored).sum())
        if data.readout.classes:
            labels = data.test.labels[data.test.scored]
            record["commonest"] = int(labels.bincount().max()) / len(labels)
        if not net.whole:
            record["token_accuracy"] = score.token_accuracy
        if data.readout.kind == "float":
            record["tolerance"] = float(f"{FLOAT_TOLERANCE * data.spread:.2g}")
        net.record = record | {"seconds": time.perf_counter() - self._began}
        if self._save is not None:
            write_net(net, self._save)
            self._saved = time.perf_counter()
        return net


def _among(found: Marks, rows: Any) -> Score:
    return Marks(*(column[rows] for column in found)).score()
