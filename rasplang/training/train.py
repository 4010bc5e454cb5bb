"""`train`: fit a net to an s-op, an automaton or another net."""

from __future__ import annotations

from typing import Any

import torch

from rasplang import limits
from rasplang.atoms import as_flag, as_int, as_positive, as_vocab, describe, show
from rasplang.automata.dfa import DFA
from rasplang.errors import RaspError, did_you_mean
from rasplang.graph.layers import layers_of
from rasplang.nets.architectures import ARCHITECTURES
from rasplang.nets.base import Interface, Net, assemble, seeded
from rasplang.protocol import Model, as_model
from rasplang.sops.handles import SOp
from rasplang.training.data import Data
from rasplang.training.loop import Fit, Schedule
from rasplang.training.vocabulary import guess_vocab


def train(
    target: Any,
    arch: Any = None,
    vocab: Any = None,
    max_len: Any = None,
    layers: Any = None,
    heads: Any = None,
    width: Any = None,
    causal: Any = None,
    steps: int = 6000,
    batch_size: int = 64,
    rate: float = 0.01,
    seed: int = 0,
    device: str = "cpu",
) -> Net:
    """A net fitted to `target` on random inputs over `vocab`, up to `max_len`. Printing it shows how well it did.

    `arch` is "transformer" (the default for an s-op), "gru" (for an automaton), "srnn" or "wfsa". Training stops once
    held-out inputs are all right, starts again if it is stuck, and keeps the best net so far if you press Ctrl-C.
    """
    target = as_model(target, "what is trained on")
    arch = ("gru" if target.whole else "transformer") if arch is None else arch
    if not isinstance(arch, str) or arch.lower() not in ARCHITECTURES:
        hint = did_you_mean(str(arch), ARCHITECTURES) or f"arch is one of {show(list(ARCHITECTURES))}"
        raise RaspError(f"there is no architecture {show(arch)}", hint=hint)
    kind = ARCHITECTURES[arch.lower()]
    if vocab is None:
        vocab = guess_vocab(target.node) if isinstance(target, SOp) else target.vocab
    vocab = as_vocab(vocab)
    default_len = min(target.max_len or limits.MODEL_LENGTH, 16 if kind.arch == "transformer" else _long_enough(target))
    max_len = as_int(default_len if max_len is None else max_len, "max_len", 1, limits.TRAINED_LENGTH)
    schedule = Schedule(
        as_int(steps, "steps", 1),
        as_int(batch_size, "batch_size", 1, 65_536),
        as_positive(rate, "rate"),
        as_int(seed, "seed", 0),
    )
    if kind.arch == "transformer":
        shape = _transformer_shape(target, max(len(vocab), max_len), layers, heads, width, causal)
    elif (layers, heads, causal) != (None, None, None):
        raise RaspError(f"layers, heads and causal are a transformer's, not a {arch}'s", hint="set its `width`")
    else:
        wide_enough = min(128, max(16, 4 * len(getattr(target, "states", range(8)))))
        shape = {"width": as_int(wide_enough if width is None else width, "width", 1, limits.MODEL_WIDTH)}

    device = _device(device)
    beyond = kind.arch != "transformer" and target.whole and target.max_len is None
    data = Data(target, vocab, max_len, beyond, seed, device)
    interface = Interface(vocab, max_len if kind.arch == "transformer" else None, data.readout, target.whole)
    size = assemble(kind, interface, shape, None).size
    if size > limits.PARAMETERS:
        message = f"the net would have {size:,} parameters, and the limit is {limits.PARAMETERS:,}"
        raise RaspError(message, hint="use a smaller width, or fewer layers")
    title = f"training a {kind.arch}" + f" on {target.name}" * bool(target.name)
    net = Fit(lambda start: seeded(kind, interface, shape, start).to(device), data, schedule).run(title)
    net.source, net.record["max_len"] = target, max_len
    return net


def _long_enough(target: Model) -> int:
    """Long enough to reach every state of a DFA, and to go on from there."""
    if not isinstance(target, DFA):
        return 24
    reached, depth = {target.start_index}, 0
    while depth < 60 and (new := set(target.complete_table[list(reached)].flat) - reached):
        reached, depth = reached | new, depth + 1
    return max(24, 2 * depth + 4)


def _transformer_shape(target: Model, size: int, layers: Any, heads: Any, width: Any, causal: Any) -> dict[str, Any]:
    """By default, as many layers as the program has, from 2 to 4."""
    if layers is None:
        layers = min(max(2, layers_of(target.node)[target.node] if isinstance(target, SOp) else 3), 4)
    layers, heads = as_int(layers, "layers", 1, 100), as_int(2 if heads is None else heads, "heads", 1, 256)
    width = as_int(max(32 if size <= 16 else 64, 8 * heads) if width is None else width, "width", 2, limits.MODEL_WIDTH)
    head_width = max(1, width // heads)
    causal = target.whole if causal is None else as_flag(causal, "causal")
    if target.whole and not causal:
        raise RaspError("an automaton answers for each prefix, so its transformer is causal", hint="leave out causal=")
    return {
        "width": width,
        "layers": [[heads, head_width, head_width, 2 * width]] * layers,
        "causal": causal,
        "normed": True,
    }


def _device(name: Any) -> Any:
    try:
        return torch.zeros(1, device=name).cpu().to(name).device
    except (RuntimeError, AssertionError, TypeError, ImportError, NotImplementedError):
        raise RaspError(f"torch cannot use {describe(name)} as a device here", hint='leave it out for "cpu"') from None
