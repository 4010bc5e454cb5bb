"""`train`: fit a net to any target."""

from __future__ import annotations

import copy
import os
from collections.abc import Iterator
from functools import partial
from itertools import count
from typing import Any

import torch

from rasplang.atoms import as_choice, as_int, as_positive, describe
from rasplang.errors import RaspError
from rasplang.files import as_path
from rasplang.nets.architectures import TRAINABLE
from rasplang.nets.base import Net, as_net, check_weights, seeded
from rasplang.nets.storage import read_net
from rasplang.protocol import Model
from rasplang.sops.handles import SOp
from rasplang.training.descent import descend
from rasplang.training.fit import Fit, Schedule, Start
from rasplang.training.shapes import Request, Shape, shapes
from rasplang.training.solver import MOST_WEIGHTS, solve
from rasplang.training.supervision import Supervision
from rasplang.training.task import Task, as_target

_NARROW_STARTS = 60


def train(
    target: Any,
    arch: Any = None,
    vocab: Any = None,
    max_len: Any = None,
    layers: Any = None,
    heads: Any = None,
    width: Any = None,
    causal: Any = None,
    pool: Any = None,
    positions: Any = None,
    bos: Any = None,
    output: Any = None,
    supervise: Any = None,
    inputs: Any = None,
    steps: int = 6000,
    batch_size: int = 64,
    rate: float = 0.01,
    seed: Any = None,
    device: str = "cpu",
    save: Any = None,
    resume: Any = None,
) -> Net:
    """A net fitted to `target` on inputs over `vocab`, up to `max_len`. Printing it shows how well it did.

    The target is an s-op, an automaton, a net, labelled samples or their file, or a function of one input. `arch` is
    "transformer" (the default for an s-op), "gru" (for the rest), "lstm", "srnn", "wfsa", "mlp" or "cnn". `pool` is
    "sum", "max" or "product", or "cls" in a transformer; `positions` is "learnt", "sinusoid" or "none"; `output` is
    "softmax" or "linear". `supervise=True`, or an s-op, pulls heads towards the program's selectors. `inputs` is how
    many inputs to draw, or your own list or file of them.

    Training stops once held-out inputs are all right, starts again if it is stuck, and keeps the best net so far if you
    press Ctrl-C. `save` names a .safetensors file that is kept up to date, and `resume` a net or file to go on from.
    """
    options = {"layers": layers, "heads": heads, "width": width, "causal": causal, "pool": pool}
    options |= {"positions": positions, "bos": bos, "supervise": None if supervise is False else supervise}
    options = {name: value for name, value in options.items() if value is not None}
    if save is not None and as_path(save).suffix.lower() != ".safetensors":
        raise RaspError(f"cannot save a net as {as_path(save).name}", hint="end the name in .safetensors")
    earlier = _earlier(resume, options | {"arch": arch, "output": output, "vocab": vocab})
    record = earlier.record if earlier else {}
    seed = as_int(record.get("seed", 0) if seed is None else seed, "seed", 0)
    batch_size = as_int(batch_size, "batch_size", 1, 65_536)
    schedule = Schedule(as_int(steps, "steps", 1), batch_size, as_positive(rate, "rate"), seed)

    drawn = inputs if isinstance(inputs, int) else None
    target, vocab, given = as_target(target, earlier.vocab if earlier else vocab, inputs if drawn is None else None)
    usual = earlier.arch if earlier else "gru" if getattr(target, "whole", True) else "transformer"
    arch = as_choice(usual if arch is None else arch, "arch", TRAINABLE)
    max_len = (record.get("max_len") or earlier.max_len) if earlier and max_len is None else max_len
    task = Task(target, arch, vocab, max_len, output, given or drawn, seed, _device(device))
    supervision = _supervision(target, supervise, task)
    size = max(len(vocab), task.max_len)
    request = Request(arch, target, task.whole, task.traits, size, options, supervision)
    if earlier and supervision:  # for its check that there are enough heads
        shapes(request._replace(options=options | {"layers": len(earlier.layers), "heads": min(earlier.head_counts)}))  # type: ignore[arg-type]

    fit = Fit(schedule, save, record)
    starts = _starts(fit, task, *((None, earlier.shape) if earlier else shapes(request)), supervision, earlier)
    name = getattr(target, "name", None)
    net = fit.run(starts, f"training {arch}" + f" on {name}" * bool(name))
    net.source = target if isinstance(target, Model) else None
    return net


def _starts(
    fit: Fit, task: Task, narrow: Shape | None, wide: Shape, supervision: Supervision | None, earlier: Net | None
) -> Iterator[Start]:
    kind, seeds = TRAINABLE[task.arch], (x % 2**62 for x in count(task.seed * 1_000_003, 7919))
    if narrow is not None and task.fewest_weights(narrow) <= MOST_WEIGHTS:
        data, interface = task.prepare(narrow, narrow=True)
        for _ in range(_NARROW_STARTS if data.readout.classes or task.arch == "wfsa" else 0):
            if fit.steps > fit.last_step / 3:
                break
            yield Start(seeded(kind, interface, narrow, next(seeds)).to(task.device), data, solve)
    check_weights(task.fewest_weights(wide), "use a smaller width, or fewer layers")
    data, interface = task.prepare(wide, interface=earlier.interface if earlier else None)
    method = partial(descend, supervision=supervision)
    if earlier:
        net = copy.deepcopy(earlier).to(task.device, torch.float32)
        net.scale_outputs(1 / data.spread)
        yield Start(net, data, method)
    for seed in seeds:
        yield Start(seeded(kind, interface, wide, seed).to(task.device), data, method)


def _earlier(resume: Any, options: dict[str, Any]) -> Net | None:
    if resume is None:
        return None
    net = read_net(resume) if isinstance(resume, str | os.PathLike) else as_net(resume, "resume=")
    if TRAINABLE.get(net.arch) is not type(net) or "steps" not in net.record:
        raise RaspError("resume= takes a net that train made", hint="leave it out to start from random weights")
    layers, linear = net.shape.get("layers", ()), net.interface.readout.kind != "classes"
    own = net.shape | {"arch": net.arch, "layers": len(layers), "heads": layers[0][0] if layers else None}
    own |= {"output": "linear" if linear else "softmax", "vocab": list(net.vocab)}
    for name, value in options.items():
        value = list(value) if name == "vocab" and isinstance(value, str | tuple | range) else value
        if value is not None and name != "supervise" and value != own.get(name):
            message = f"the resumed net has {name}={own.get(name)}, and that cannot change"
            raise RaspError(message, hint=f"leave out {name}=, or resume=")
    return net


def _supervision(target: Any, supervise: Any, task: Task) -> Supervision | None:
    if supervise is None or supervise is False:
        return None
    program = target if supervise is True else supervise
    if not isinstance(program, SOp) or task.arch != "transformer":
        hint = 'write supervise=True for an s-op\'s own selectors, or supervise=program, with arch="transformer"'
        raise RaspError(f"cannot supervise {task.arch} with the selectors of {describe(program)}", hint=hint)
    return Supervision(program, task.vocab)


def _device(name: Any) -> Any:
    try:
        return torch.zeros(1, device=name).cpu().to(name).device
    except (RuntimeError, AssertionError, TypeError, ImportError, NotImplementedError):
        raise RaspError(f"torch cannot use {describe(name)} as a device here", hint='leave it out for "cpu"') from None
