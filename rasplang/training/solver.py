"""Levenberg-Marquardt, for nets of a few hundred weights at most.

It fits a few short strings to high precision, and then adds the training strings on which the net is worst, until it is
within `EXACT` of every label. That takes tens of steps where gradient descent takes thousands.
"""

from __future__ import annotations

import copy
import math
from typing import Any

import torch
from torch import Tensor, nn
from torch.func import functional_call
from torch.nn.functional import one_hot
from torch.nn.utils import parameters_to_vector, vector_to_parameters

from rasplang.nets.base import Net
from rasplang.training.data import Split
from rasplang.training.fit import Fit
from rasplang.training.scoring import marks

EXACT = 5e-4
MOST_WEIGHTS = 400

_FEW_WEIGHTS, _NUDGE = 100, 1e-7
_FIRST_STRINGS, _ADDED, _ROUNDS = 16, 4, 12
_MOST_STEPS, _WINDOW, _LEAST_FALL = 150, 10, 0.2  # a start is stuck if its log loss falls less than that in a window


def solve(fit: Fit, net: Net) -> str | None:
    precise: Any = _started(copy.deepcopy(net).double())
    precise.fused, pool = False, fit.data.training
    rows = _short_rows(pool, net)
    goal = 1e-2 if fit.data.readout.kind == "classes" else 1e-4
    for _ in range(_ROUNDS):
        loss, reached = _converge(fit, precise, _each_prefix_once(pool.take(rows)), goal)
        net.load_state_dict(precise.state_dict())
        error = fit.check(net, loss, familiar=False).error
        if not reached and error >= EXACT:
            break
        errors, worst = marks(net, pool, fit.data).error.topk(min(_ADDED, len(pool.ids)))
        if max(error, float(errors[0])) < EXACT:
            fit.best = copy.deepcopy(net)
            return f"within {EXACT:g} of all training and validation labels"
        if errors[0] < EXACT / 2:
            goal /= 10
        rows = torch.cat([rows, worst[errors >= EXACT / 2]])
    return None


@torch.no_grad()
def _started(net: Any) -> Net:
    """A narrow net is easily dead from the start: every ReLU off, or LayerNorm in two dimensions stuck at a sign."""
    if net.arch == "srnn":
        net.initial.abs_()
        net.cell.weight_ih_l0.abs_()
    if net.arch == "transformer" and net.width == 2:
        for weights in (net.token_embedding, *(x for layer in net.layers for x in (layer.output, layer.contract))):
            weights.mul_(0.003)
    return net


def _short_rows(pool: Split, net: Net) -> Tensor:
    """The pool is in order of length. Where prefixes have labels, strings of one length stand for all shorter ones."""
    if int(pool.scored.sum(1).max()) == 1:
        return torch.arange(min(max(_FIRST_STRINGS - 1, 1 + len(net.vocab)), len(pool.ids)), device=pool.ids.device)
    length = max(2, int(math.log(_FIRST_STRINGS + 0.5, max(2, len(net.vocab)))))
    return (pool.lengths <= length).nonzero()[-max(_FIRST_STRINGS, len(net.vocab) ** 2) :, 0]


def _each_prefix_once(batch: Split) -> Split:
    first: dict[tuple[int, ...], tuple[int, int]] = {}
    ids = batch.ids.tolist()
    for row, end in batch.scored.nonzero().tolist():
        first.setdefault(tuple(ids[row][: end + 1]), (row, end))
    scored = torch.zeros_like(batch.scored)
    scored[tuple(map(list, zip(*first.values())))] = True
    return batch._replace(scored=scored)


class _Residuals(nn.Module):
    """Numbers whose squares add up to twice the cross-entropy, or to the squared error."""

    def __init__(self, net: Net, batch: Split) -> None:
        super().__init__()
        self.net, self.ids, self.readout = net, batch.ids, net.interface.readout
        self.places, labels = batch.scored.flatten().nonzero()[:, 0], batch.labels[batch.scored]
        self.wanted = (
            labels[:, None] if self.readout.kind not in ("classes", "linear") else one_hot(labels, self.readout.width)
        )
        self.shapes = {name: weights.shape for name, weights in self.named_parameters()}

    def forward(self) -> Tensor:
        outputs = self.net.outputs(self.ids).flatten(0, 1).index_select(0, self.places)
        if self.readout.kind == "classes":
            return (1e-18 - 2 * (outputs.log_softmax(1) * self.wanted).sum(1)).sqrt()
        return (outputs - self.wanted).flatten()

    def at(self, place: Tensor) -> Tensor:
        parts = place.split([shape.numel() for shape in self.shapes.values()])
        return functional_call(
            self, {name: x.view(shape) for (name, shape), x in zip(self.shapes.items(), parts)}, tie_weights=False
        )

    def jacobian(self, place: Tensor, now: Tensor) -> Tensor:
        """With few weights, finite differences in one pass are faster than autograd, and need none of its imports."""
        if len(place) <= _FEW_WEIGHTS:
            return (torch.vmap(self.at)(place + _NUDGE * torch.eye(len(place)).to(place)) - now).T / _NUDGE
        with torch.enable_grad():
            place = place.detach().requires_grad_()
            return torch.autograd.grad(self.at(place), place, torch.eye(len(now)).to(now), is_grads_batched=True)[0]


@torch.no_grad()
def _converge(fit: Fit, net: Net, batch: Split, goal: float) -> tuple[float, bool]:
    """The mean loss, and whether every residual is within `goal`."""
    residuals, place, damping, logs = _Residuals(net, batch), parameters_to_vector(net.parameters()), 1.0, []
    now = residuals()
    while True:
        loss = float(now.square().mean().nan_to_num(1e30, 1e30))
        logs.append(math.log(loss + 1e-300))
        stuck = damping > 1e8 or (len(logs) > _WINDOW and logs[-1 - _WINDOW] - logs[-1] < _LEAST_FALL)
        if (reached := bool(now.abs().max() < goal)) or stuck or len(logs) > _MOST_STEPS or fit.steps >= fit.last_step:
            vector_to_parameters(place, net.parameters())
            return loss, reached
        fit.steps += 1
        left, sizes, right = torch.linalg.svd(residuals.jacobian(place, now).nan_to_num(0, 0, 0), full_matrices=False)
        along = sizes * (now @ left)
        while damping <= 1e8:
            moved = place - (along / (sizes**2 + damping)) @ right
            if (tried := residuals.at(moved)).square().mean() < loss:
                place, now, damping = moved, tried, damping / 5
                break
            damping *= 4
