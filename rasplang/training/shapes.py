"""From `train`'s options and a target's traits to the shape of a net."""

from __future__ import annotations

from typing import Any, NamedTuple

from rasplang import limits
from rasplang.atoms import as_choice, as_flag, as_int
from rasplang.errors import RaspError
from rasplang.graph.layers import layers_of
from rasplang.sops.handles import SOp
from rasplang.training.supervision import Supervision
from rasplang.training.traits import Traits

Shape = dict[str, Any]

_POOLS = ("sum", "max", "product")
TAKES = {
    "transformer": "layers heads causal pool positions bos supervise",
    "mlp": "pool",
    "cnn": "pool",
}
_NARROW = {"gru": 2, "lstm": 2, "srnn": 4, "mlp": 4, "cnn": 4, "transformer": 4}


class Request(NamedTuple):
    """`options` has those that the user gave. `size` is the larger of the vocabulary and the longest input."""

    arch: str
    target: Any
    whole: bool
    traits: Traits
    size: int
    options: dict[str, Any]
    supervision: Supervision | None

    def get(self, name: str, default: int, low: int, high: int) -> int:
        return as_int(self.options.get(name, default), name, low, high)


def shapes(request: Request) -> tuple[Shape | None, Shape]:
    """A narrow shape to try first, where one should do, and the shape to fall back on."""
    arch, traits, options = request.arch, request.traits, request.options
    for name in options.keys() - {"width", *TAKES.get(arch, "").split()}:
        owners = " or ".join(f'"{owner}"' for owner, names in TAKES.items() if name in names.split())
        raise RaspError(f'{name}= does not apply to arch="{arch}"', hint=f"it goes with arch={owners}")
    simple = request.whole and traits.two_states
    if arch == "transformer":
        return _transformer(request, simple and (traits.by_set or options.get("pool") == "product"))
    rest: Shape = {}
    if arch in ("mlp", "cnn"):
        pool = as_choice(options.get("pool", "sum" if arch == "mlp" else "max"), "pool", _POOLS)
        rest, simple = {"pool": pool, "window": 1 + (arch == "cnn")}, simple and (traits.by_set or pool == "product")
    states = traits.states or len(getattr(request.target, "states", range(8)))
    wide = {"width": request.get("width", min(128, max(16, 4 * states)), 1, limits.MODEL_WIDTH), **rest}
    weighted = arch == getattr(request.target, "kind", None) == "wfsa"
    if "width" in options:
        return wide if traits.states or weighted else None, wide
    if weighted:
        return {"width": len(request.target.states)}, wide
    if arch == "wfsa" and traits.states:
        return {"width": traits.states + (traits.states > 2)}, wide
    return {"width": _NARROW[arch], **rest} if simple else None, wide


def _transformer(request: Request, simple: bool) -> tuple[Shape | None, Shape]:
    """By default it has as many layers as the program, from 2 to 4. For whole inputs it takes any length."""
    options, target, whole = request.options, request.target, request.whole
    encoder = not whole or simple or "pool" in options or not hasattr(target, "answers")
    causal = as_flag(options.get("causal", not encoder), "causal")
    if "pool" in options and (causal or not whole):
        hint = "leave out causal=" if whole else "an s-op answers at each position, so leave out pool="
        raise RaspError("pool= is for an encoder that gives one answer for a whole input", hint=hint)
    pool = as_choice(options.get("pool", "cls"), "pool", ("cls", *_POOLS)) if whole and not causal else None
    usual = "learnt" if not whole else "none" if request.traits.unordered and not causal else "sinusoid"
    positions = as_choice(options.get("positions", usual), "positions", ("learnt", "sinusoid", "none"))
    bos = as_flag(options.get("bos", True), "bos")
    if not bos and (causal or whole):
        raise RaspError("bos=False is for an encoder that answers at each position", hint="leave it out")
    needs = (request.supervision.layers, request.supervision.heads) if request.supervision else (1, 1)

    def shape(layers: int, heads: int, width: int | None) -> Shape:
        layers, heads = request.get("layers", max(layers, needs[0]), 1, 100), request.get("heads", heads, 1, 256)
        if layers < needs[0] or heads < needs[1]:
            message = f"supervising this program takes layers={needs[0]} and heads={needs[1]} at least"
            raise RaspError(message, hint="raise them, or leave them out")
        width = request.get("width", width or max(32 if request.size <= 16 else 64, 8 * heads), 2, limits.MODEL_WIDTH)
        layer = [heads, max(1, width // heads), max(1, width // heads), 2 * width]
        found = {"width": width, "layers": [layer] * layers, "causal": causal, "normed": True}
        return found | {"positions": positions, "pool": pool, "bos": bos}

    depth = layers_of(target.node)[target.node] if isinstance(target, SOp) else 2 if pool else 3
    narrow = shape(1, 1, _NARROW["transformer"]) if simple and not request.supervision else None
    return narrow, shape(min(max(2, depth), 4), max(2, needs[1]), None)
