"""What adapted nets share: the user's ids and classes, and running their module without changing it."""

from __future__ import annotations

import copy
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.functional import pad

from rasplang.atoms import Atom, as_flag, as_int, as_vocab
from rasplang.errors import RaspError
from rasplang.nets.base import Interface, Net, Readout


class Labels:
    """`ids` has the model's id for each token, and `columns` its output for each class."""

    def __init__(self, vocab: Any, classes: Any, output: str | None, whole: Any) -> None:
        self.vocab, self.ids = numbered(vocab, "vocab")
        self.classes, self.columns = ((), []) if classes is None else numbered(classes, "classes")
        self.output, self.whole = output, None if whole is None else as_flag(whole, "whole")

    def interface(self, width: int, max_len: int | None, whole: bool) -> Interface:
        """For a model with so many outputs. One output is the logit, or the score, of the second class."""
        if not self.classes:
            self.classes, self.columns = numbered([False, True] if width <= 2 else range(width), "classes")
        if max(self.columns) >= max(width, 2):
            raise RaspError(f"classes names output {max(self.columns)}, but the model has only {width}")
        if self.output == "number" and width != 1:
            raise RaspError(f'output="number" takes a model with one output, and this has {width}')
        kind: Any = "classes" if self.output != "linear" else "score" if width == 1 else "linear"
        readout = Readout("float") if self.output == "number" else Readout(kind, list(self.classes))
        return Interface(self.vocab, max_len, readout, whole if self.whole is None else self.whole)

    def chosen(self, outputs: Tensor) -> Tensor:
        if outputs.shape[-1] == 1:
            return outputs.float() if self.output in ("linear", "number") else pad(outputs, (1, 0)).float()
        return outputs[..., self.columns].float()


def numbered(value: Any, role: str) -> tuple[tuple[Atom, ...], list[int]]:
    atoms = as_vocab(list(value) if isinstance(value, Mapping) else value)
    if len(atoms) != len(value):
        raise RaspError(f"{role} names something twice")
    if isinstance(value, Mapping):
        return atoms, [as_int(number, f"an id in {role}", 0) for number in value.values()]
    return atoms, list(range(len(atoms)))


class Adapted(Net):
    arch = "adapted"

    def untrained(self, seed: int = 0) -> Net:
        """Its matrices are drawn anew, at the size that they had."""
        net, random = copy.deepcopy(self), torch.Generator().manual_seed(seed)
        for weights in net.parameters():
            if weights.ndim > 1 and weights.numel():
                size = min(float(weights.detach().float().square().mean().sqrt()), 1.0)
                weights.data = (size * torch.randn(weights.shape, generator=random)).to(weights)
        return net


@contextmanager
def running(module: nn.Module) -> Iterator[None]:
    """Without dropout, and with the module's own failures as ours."""
    training = [part for part in module.modules() if part.training]
    try:
        for part in training:
            part.training = False
        yield
    except (RuntimeError, ValueError, TypeError, IndexError, AssertionError) as error:
        cause = str(error).split("\n")[0][:200]
        raise RaspError(
            f"the adapted model fails: {cause}", hint="check vocab, and the parts given to adapt"
        ) from error
    finally:
        for part in training:
            part.training = True
