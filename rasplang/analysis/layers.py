"""Which layer of a net holds which named s-op of a program."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from rasplang.analysis.attention import by_length
from rasplang.analysis.probes import discriminant_fit, linear_fit
from rasplang.analysis.tables import Result, Table, fit_text
from rasplang.analysis.trials import Trials, name_of
from rasplang.atoms import Tokens, as_int, describe, percent
from rasplang.errors import RaspError
from rasplang.graph.layers import layers_of
from rasplang.protocol import reference_of
from rasplang.sops.handles import SOp
from rasplang.sops.origins import Origins

_MOST_SOPS, _MOST_CLASSES, _CELLS = 40, 200, 20_000_000


@dataclass(frozen=True)
class Probed:
    """`scores` has one for each layer, and `controls` the same for an untrained net. `layer` is the program's own.

    The `measure` is "accuracy", beside which `commonest` is that of always guessing one value, or "r2" for reals.
    """

    sop: str
    layer: int
    measure: str
    commonest: float | None
    scores: list[float]
    controls: list[float]


@dataclass(frozen=True, repr=False)
class Probes(Result):
    noun = "a set of probes"

    model: str
    tested: int
    layers: list[str]
    sops: list[Probed]

    def tables(self) -> list[Table]:
        rows: list[list[Any]] = [["s-op", "due after", *self.layers, "guessing"]]
        for x in self.sops:
            text = percent if x.measure == "accuracy" else fit_text
            scores = [f"{text(score)} ({text(control)})" for score, control in zip(x.scores, x.controls)]
            due = f"layer {x.layer - 1}" if x.layer else "embedding"
            rows.append([x.sop + " (R²)" * (x.measure == "r2"), due, *scores, percent(x.commonest)])
        title = f"S-ops read linearly from {self.model}, at {self.tested:,} positions of unseen inputs"
        return [Table(title, rows, "in brackets: the same for an untrained net")]


def probe(net: Any, program: Any = None, max_len: Any = None, count: int = 1000, seed: int = 0) -> Probes:
    """How well each named s-op of `program` can be read, linearly, from each layer of a net.

    `program` is by default the s-op that the net was made from; a list of s-ops probes for just those. A probe is
    fitted on half of the inputs and scored on the others, beside one on an untrained net.
    """
    if not hasattr(net, "layer_vectors"):
        raise RaspError(f"probe takes a net, but got {describe(net)}", hint="compile or train gives one")
    listed = isinstance(program, list | tuple)
    programs: Any = program if listed else [reference_of(net, program, "probe")]
    if not programs or not all(isinstance(sop, SOp) for sop in programs):
        raise RaspError("probe needs s-ops to look for", hint="for an automaton, use state_map, or states(automaton)")
    sops: dict[str, Any] = {}
    for sop in programs:
        inner = {} if listed else Origins(sop).handles
        sops |= {
            name: x for name, x in inner.items() if isinstance(x, SOp) and "." not in name and x.node is not sop.node
        }
        sops[sop.name if sop.name and sop.name not in sops else f"output {len(sops) + 1}" if listed else "output"] = sop
    trials = Trials([net, *programs], None, max_len, seed)
    inputs = list({tuple(x): x for x in trials.random(as_int(count, "count", 10, 100_000))}.values())
    for sop in programs:
        inputs = trials.valued(sop, inputs)[0]
    size = sum(map(len, inputs)) * net.width * (1 + len(getattr(net, "head_counts", ())))
    batches = by_length(inputs[:: 1 + size // _CELLS], 0)
    inputs = [tokens for batch in batches for tokens in batch]
    if len(inputs) < 8:
        raise RaspError("there are too few different inputs to probe on", hint="use a larger max_len")
    order = np.repeat(trials.inputs.random.permutation(len(inputs)), list(map(len, inputs))).argsort(kind="stable")
    own, blind = (_vectors(model, batches, order) for model in (net, net.untrained(seed)))
    found = [_probed(name, sop, inputs, order, own, blind) for name, sop in list(sops.items())[-_MOST_SOPS:]]
    found = sorted(found, key=lambda x: x.layer)
    return Probes(name_of(net), len(order) - len(order) // 2, list(own), found)


def _vectors(net: Any, batches: list[list[Tokens]], order: Any) -> dict[str, Any]:
    layers = [net.layer_vectors(batch) for batch in batches]
    flat = {name: np.concatenate([np.concatenate(x[name][:, 1:]) for x in layers]) for name in layers[0]}
    return {name: np.nan_to_num(vectors[order].astype(np.float64)) for name, vectors in flat.items()}


def _probed(name: str, sop: SOp, inputs: list[Tokens], order: Any, own: Any, blind: Any) -> Probed:
    rows = sop.answers(inputs)
    known = np.array([row is not None for tokens, row in zip(inputs, rows) for _ in tokens])[order]
    values = np.array([x for tokens, row in zip(inputs, rows) for x in row or [0] * len(tokens)], object)[order][known]
    kinds, layer = set(map(type, values)), layers_of(sop.node)[sop.node]
    if len(values) < 8:
        raise RaspError(f"`{name}` has a value on too few inputs to probe for", hint="pass a list of other s-ops")
    if str not in kinds and (float in kinds or len(set(values)) > _MOST_CLASSES):
        reals = np.nan_to_num(values.clip(-1e100, 1e100).astype(float))[:, None]
        fits = ([linear_fit(x[known], reals)[0] for x in vectors.values()] for vectors in (own, blind))
        return Probed(name, layer, "r2", None, *fits)
    classes = np.unique(values.astype(str), return_inverse=True)[1]
    commonest = float(np.mean(classes[len(classes) // 2 :] == np.bincount(classes[: len(classes) // 2]).argmax()))
    fits = ([discriminant_fit(x[known], classes) for x in vectors.values()] for vectors in (own, blind))
    return Probed(name, layer, "accuracy", commonest, *fits)
