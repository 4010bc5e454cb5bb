"""The training loop: early stopping, restarts, and keeping the best net so far."""

from __future__ import annotations

import copy
import math
import time
from collections.abc import Callable
from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch.nn.functional import cross_entropy, mse_loss

from rasplang import progress
from rasplang.nets.base import Net
from rasplang.training.data import Data, Split
from rasplang.training.optimiser import Optimiser

FLOAT_TOLERANCE = 0.02
"""A learnt float counts as right within this share of the labels' root mean square."""

_CHECK_EVERY, _WARM_UP = 50, 20
_PATIENCE = 6  # checks without progress before the rate is halved
_HALVINGS = 4  # and how often that happens before a start is given up
_CONFIDENT = 2e-3


class Schedule(NamedTuple):
    steps: int
    batch_size: int
    rate: float
    seed: int


class Score(NamedTuple):
    """The share of inputs that are right at every position, the share of positions, and the mean loss."""

    accuracy: float
    token_accuracy: float
    loss: float


class Fit:
    """Trains nets from `make(seed)` until one is right on the validation inputs, or the steps are used up."""

    def __init__(self, make: Callable[[int], Net], data: Data, schedule: Schedule) -> None:
        self.make, self.data, self.schedule = make, data, schedule
        self.steps = self.restarts = 0
        self.curve: list[dict[str, float]] = []
        self.best, self.best_score = make(schedule.seed), Score(0, 0, math.inf)
        self._random = torch.Generator().manual_seed(schedule.seed)

    def run(self, title: str) -> Net:
        with self.best.fitting_threads(self.schedule.batch_size * self.data.training.ids.shape[1]):
            return self._run(title)

    def _run(self, title: str) -> Net:
        started = time.perf_counter()
        try:
            with progress.bar(title) as report, torch.enable_grad():
                while (stopped := self._start(report)) is None:
                    self.restarts += 1
        except KeyboardInterrupt:
            stopped = "interrupted, so this is the best so far"
        net, data = self.best.eval(), self.data
        score = self.score(net, data.test)
        net.unembedding.data *= data.spread
        net.record = {"steps": self.steps, "restarts": self.restarts, "seconds": time.perf_counter() - started}
        net.record |= {"stopped": stopped, "seed": self.schedule.seed, "curve": self.curve}
        net.record |= {"accuracy": score.accuracy, "tested": len(data.test.ids), "unseen": data.unseen}
        if not net.whole:
            net.record["token_accuracy"] = score.token_accuracy
        if data.readout.kind == "float":
            net.record["tolerance"] = float(f"{FLOAT_TOLERANCE * data.spread:.2g}")
        return net

    def _start(self, report: Callable[[float, str], None]) -> str | None:
        """One start from random weights. Gives why training is over, or None if another start is worth trying."""
        net, schedule, pool = self.make(self.schedule.seed + self.restarts * 7919), self.schedule, self.data.training
        optimiser, weights = Optimiser(net), list(net.parameters())
        lowest, waited, halvings = math.inf, 0, 0
        for step in range(1, schedule.steps - self.steps + 1):
            batch = pool.take(torch.randint(len(pool.ids), (schedule.batch_size,), generator=self._random))
            gradients = torch.autograd.grad(self._loss(net(batch.ids), batch), weights, materialize_grads=True)
            optimiser.step(list(gradients), schedule.rate * min(1, step / _WARM_UP) / 2**halvings)
            self.steps += 1
            if step % _CHECK_EVERY and self.steps < schedule.steps:
                continue
            score = self._check(optimiser.average)
            report(
                self.steps / schedule.steps, f"step {self.steps:,}, {score.accuracy:.1%} right, loss {score.loss:.2g}"
            )
            if score.accuracy == 1 and (score.loss < _CONFIDENT or not net.whole):
                return "right on all validation inputs"
            lowest, waited = (score.loss, 0) if score.loss < 0.9 * lowest else (lowest, waited + 1)
            if waited == _PATIENCE * (1 if score.token_accuracy > 0.9 else 2):
                waited, halvings = 0, halvings + 1
            if halvings > _HALVINGS or (halvings > 1 and score.token_accuracy < 0.9):
                worth_it = self.best_score.token_accuracy < 0.98 and schedule.steps - self.steps > step / 2
                return None if worth_it else "no more progress"
        return "out of steps"

    def _check(self, net: Net) -> Score:
        score = self.score(net, self.data.validation)
        self.curve.append({"step": self.steps, **score._asdict()})
        if (score.token_accuracy, -score.loss) >= (self.best_score.token_accuracy, -self.best_score.loss):
            self.best, self.best_score = copy.deepcopy(net), score
        return score

    def _loss(self, outputs: Tensor, batch: Split, reduction: str = "mean") -> Tensor:
        loss: Any = cross_entropy if self.data.readout.classes else mse_loss
        outputs = outputs if self.data.readout.classes else outputs[..., 0]
        return loss(outputs[batch.scored], batch.labels[batch.scored], reduction=reduction)

    @torch.no_grad()
    def score(self, net: Net, split: Split) -> Score:
        right_inputs = right_tokens = loss = 0.0
        size = max(1, min(256, 2**22 // net.cells(split.ids.shape[1])))
        for first in range(0, len(split.ids), size):
            batch = split.take(slice(first, first + size))
            outputs = net(batch.ids)
            if self.data.readout.classes:
                right = outputs.argmax(-1) == batch.labels
            else:
                allowed = FLOAT_TOLERANCE if self.data.readout.kind == "float" else 0.5 / self.data.spread
                right = (outputs[..., 0] - batch.labels).abs() < allowed
            right_inputs += float((right | ~batch.scored).all(1).sum())
            right_tokens += float((right & batch.scored).sum())
            loss += float(self._loss(outputs, batch, "sum"))
        tokens = float(split.scored.sum())
        return Score(right_inputs / len(split.ids), right_tokens / tokens, loss / tokens)
