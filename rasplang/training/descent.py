"""Gradient descent on small batches, with early stopping. It serves any net."""

from __future__ import annotations

import math
from typing import Any

import torch

from rasplang.nets.base import Net
from rasplang.training.fit import Fit
from rasplang.training.optimiser import Optimiser
from rasplang.training.scoring import losses
from rasplang.training.supervision import Supervision

_CHECK_EVERY, _WARM_UP = 50, 20
_PATIENCE = 6  # checks without progress before the rate is halved; more in a run of over 6,000 steps
_HALVINGS = 4  # and how often that happens before a start is given up
_CONFIDENT = 2e-3
_FOLLOWS = 0.02  # a supervised run goes on until its attention's loss is below this


def descend(fit: Fit, net: Net, supervision: Supervision | None = None) -> str | None:
    schedule, pool = fit.schedule, fit.data.training
    random = torch.Generator().manual_seed((schedule.seed + fit.steps) % 2**62)
    optimiser, weights = Optimiser(net), list(net.parameters())
    lowest, waited, halvings = math.inf, 0, 0
    if net.record:  # it is resumed, and may be better now than after the first steps
        fit.check(net, net.record.get("validation", {}).get("loss", 0.0))
    recent: list[Any] = []
    for step in range(1, fit.last_step - fit.steps + 1):
        batch = pool.take(torch.randint(len(pool.ids), (schedule.batch_size,), generator=random))
        outputs, astray = supervision.run(net, batch) if supervision else (net.outputs(batch.ids), torch.zeros(()))
        loss = losses(outputs[batch.scored], batch.labels[batch.scored], fit.data).mean()
        gradients = torch.autograd.grad(loss + astray, weights, materialize_grads=True)
        optimiser.step(list(gradients), schedule.rate * min(1, step / _WARM_UP) / 2**halvings)
        recent.append((loss.detach(), astray.detach()))
        fit.steps += 1
        if step % _CHECK_EVERY and fit.steps < fit.last_step:
            continue
        training_loss, attention_loss = (float(torch.stack(x).nan_to_num(1e30, 1e30).mean()) for x in zip(*recent))
        score, recent = fit.check(optimiser.average, training_loss), []
        if score.accuracy == 1 and (score.loss < _CONFIDENT or not net.whole) and attention_loss < _FOLLOWS:
            return "right on all validation inputs"
        lowest, waited = (now, 0) if (now := score.loss + attention_loss) < 0.9 * lowest else (lowest, waited + 1)
        if waited == max(_PATIENCE, schedule.steps // 1000) * (1 if score.token_accuracy > 0.9 else 2):
            waited, halvings = 0, halvings + 1
        if halvings > _HALVINGS or (halvings > 1 and score.token_accuracy < 0.9):
            worth_it = fit.best_score.token_accuracy < 0.98 and fit.last_step - fit.steps > step / 2
            return None if worth_it else "no more progress"
    return "out of steps"
