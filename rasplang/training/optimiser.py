"""Muon for the hidden matrices and Adam for the rest, with a running average of the weights.

torch has both, but its Muon works in bfloat16, which doubles a step's time on a CPU, and making any of its optimisers
imports its compiler, which takes longer than most of these nets take to train.
"""

from __future__ import annotations

import copy

import torch
from torch import Tensor

from rasplang.nets.base import Net

_MOMENTUM, _SQUARES = 0.9, 0.98
_NEWTON_SCHULZ = (3.4445, -4.775, 2.0315)
_AVERAGED_STEPS = 50


class Optimiser:
    """`average` is the net to judge and to keep: averaging does what a slow decay of the rate would."""

    def __init__(self, net: Net) -> None:
        self.average = copy.deepcopy(net)
        named = list(net.named_parameters())
        self._weights, self._averages = [weights for _, weights in named], list(self.average.parameters())
        self._momenta = [torch.zeros_like(weights) for weights in self._weights]
        self._matrices: dict[tuple[int, ...], list[int]] = {}
        self._others: list[int] = []
        for at, (name, weights) in enumerate(named):
            hidden = name.startswith(("layers.", "cell.weight_hh")) and weights.ndim == 2
            (self._matrices.setdefault(tuple(sorted(weights.shape)), []) if hidden else self._others).append(at)
        self._squares = [torch.zeros_like(self._weights[at]) for at in self._others]
        self._steps = 0

    @torch.no_grad()
    def step(self, gradients: list[Tensor], rate: float) -> None:
        """`gradients` are in the order of the net's parameters, and are clipped to norm 1."""
        self._steps += 1
        size = float(torch.stack(torch._foreach_norm(gradients)).norm())
        if not size < torch.inf:
            return
        torch._foreach_mul_(gradients, 1 / max(size, 1))
        torch._foreach_lerp_(self._momenta, gradients, 1 - _MOMENTUM)
        self._adam([gradients[at] for at in self._others], rate)
        for group in self._matrices.values():
            updates = [gradients[at].lerp(self._momenta[at], _MOMENTUM) for at in group]
            for at, update in zip(group, _orthogonalised(updates)):
                self._weights[at].sub_(update, alpha=2 * rate * max(1, update.shape[0] / update.shape[1]) ** 0.5)
        torch._foreach_lerp_(self._averages, self._weights, max(1 / _AVERAGED_STEPS, 3 / (self._steps + 2)))  # type: ignore[arg-type]

    def _adam(self, gradients: list[Tensor], rate: float) -> None:
        torch._foreach_lerp_(self._squares, torch._foreach_mul(gradients, gradients), 1 - _SQUARES)
        sizes = torch._foreach_sqrt(self._squares)
        torch._foreach_add_(sizes, 1e-9)
        unbiased = rate * (1 - _SQUARES**self._steps) ** 0.5 / (1 - _MOMENTUM**self._steps)
        weights, momenta = ([tensors[at] for at in self._others] for tensors in (self._weights, self._momenta))
        torch._foreach_addcdiv_(weights, momenta, sizes, -unbiased)


def _orthogonalised(matrices: list[Tensor]) -> list[Tensor]:
    """Each matrix with its singular values brought near 1. They have one shape, but for transposition."""
    tall = [matrix.shape[0] > matrix.shape[1] for matrix in matrices]
    stack = torch.stack([matrix.T if flip else matrix for matrix, flip in zip(matrices, tall)])
    stack /= stack.norm(dim=(1, 2), keepdim=True) + 1e-12
    linear, cubic, quintic = _NEWTON_SCHULZ
    for _ in range(5):
        gram = stack @ stack.mT
        stack = torch.baddbmm(stack, torch.baddbmm(gram, gram, gram, beta=cubic, alpha=quintic), stack, beta=linear)
    return [matrix.T if flip else matrix for matrix, flip in zip(stack, tall)]
