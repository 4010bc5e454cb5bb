"""One input's way through a model: its states, and its attention."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from rasplang import limits
from rasplang.analysis.tables import Result, Table, answer_text
from rasplang.analysis.trials import name_of, named
from rasplang.atoms import Atom, Tokens, as_flag, as_tokens, brief, describe, show_input
from rasplang.errors import RaspError
from rasplang.protocol import Model, as_model
from rasplang.sops.attention import wanted_by
from rasplang.sops.handles import SOp

_SHOWN_COLUMNS, _SHOWN_STEPS, _SHOWN_TABLES = 8, 200, 16


@dataclass(frozen=True, repr=False)
class Trajectory(Result):
    """The state and the answer before any token, and after each. `beliefs` has a number for each class."""

    noun = "a trajectory"

    model: str
    tokens: list[Atom]
    unrolled: bool
    states: list[list[float]]
    beliefs: list[list[float]]
    answers: list[Any]

    def tables(self) -> list[Table]:
        width = len(self.states[0])
        rows: list[list[Any]] = [["time", "token", *[f"x{at}" for at in range(min(width, _SHOWN_COLUMNS))], "answer"]]
        for time, (token, state, answer) in enumerate(
            zip(["", *self.tokens[:_SHOWN_STEPS]], self.states, self.answers)
        ):
            rows.append([time, brief(token), *map(brief, state[:_SHOWN_COLUMNS]), answer_text(answer)])
        title = f"{'Unrolled states' if self.unrolled else 'States'} of {self.model} on {show_input(self.tokens)}"
        cuts = [f"{_SHOWN_COLUMNS} of {width:,} dimensions"] * (width > _SHOWN_COLUMNS)
        cuts += [f"{_SHOWN_STEPS} of {len(self.tokens):,} tokens"] * (len(self.tokens) > _SHOWN_STEPS)
        return [Table(title, rows, f"shown: the first {' and '.join(cuts)}" * bool(cuts))]


def unroll(model: Any, input: Any) -> Trajectory:
    """The state of a net or an automaton after each token of `input`, and the answer that goes with it.

    A recurrent net has hidden states. An MLP, a CNN or an encoder is unrolled: its first operation across positions is
    replaced by the running version. Any other transformer gives its last residual stream.
    """
    model, tokens = with_states(model, "unroll"), as_tokens(input)
    states, beliefs = model.trajectories([tokens])[0], beliefs_along(model, [tokens])[0]
    answers = [answer_for(model, row) for row in beliefs]
    unrolled = getattr(model, "unrolled", False)
    return Trajectory(name_of(model), list(tokens), unrolled, (states * 1.0).tolist(), beliefs.tolist(), answers)


def with_states(value: Any, role: str) -> Any:
    model = as_model(value, f"what {role} takes")
    if type(model).trajectories is Model.trajectories:
        raise RaspError(f"{role} takes a net or an automaton, but got {describe(value)}", hint="compile or train it")
    return model


def beliefs_along(model: Any, inputs: Sequence[Tokens]) -> list[Any]:
    """For each input an array [1 + n, class]. An automaton's score f stands for (1 - f, f)."""
    if hasattr(model, "beliefs_on_the_way"):
        return model.beliefs_on_the_way(inputs)
    return [_pairs(np.array(row, float)) for row in model.prefix_answers(inputs)]


def beliefs_at(model: Any, states: Any) -> Any:
    """For an array of any state vectors; None if a state alone does not give the output."""
    if hasattr(model, "beliefs_at"):
        return model.beliefs_at(states)
    return _pairs(states @ model.final) if getattr(model, "kind", None) == "wfsa" else None


def answer_for(model: Any, beliefs: Any) -> Any:
    if hasattr(model, "interface"):
        classes = model.interface.readout.classes
        return classes[int(beliefs.argmax())] if classes else float(beliefs[0])
    return float(beliefs[1]) if model.kind == "wfsa" else bool(beliefs[1])


def _pairs(scores: Any) -> Any:
    return np.stack([1 - scores, scores], -1)


@dataclass(frozen=True, repr=False)
class Attention(Result):
    """`maps` has rows of arrays [query, key], by title, with BOS at position 0."""

    noun = "a set of attention tables"

    tokens: list[Atom]
    cumulative: bool
    maps: dict[str, dict[str, list[list[float]]]]

    def tables(self) -> list[Table]:
        labels, found = ["BOS", *map(brief, self.tokens[:40])], []
        for row, maps in self.maps.items():
            for name, weights in maps.items():
                cells = [[label, *(f"{x:.2f}" for x in line[: len(labels)])] for label, line in zip(labels, weights)]
                found.append(Table(f"{row}, {name}" + ", cumulative" * self.cumulative, [["", *labels], *cells]))
        more = len(found) - _SHOWN_TABLES
        return found[:_SHOWN_TABLES] + [Table(f"... and {more:,} more heads: draw it, or index it", [])] * (more > 0)


def attention(models: Any, input: Any, cumulative: bool = False) -> Attention:
    """The attention of each head on `input`, a row for each query. With `cumulative`, rows are summed from the left.

    Give a list to see several transformers side by side. An s-op among them stands for what its selectors ask for.
    """
    tokens, cumulative = as_tokens(input), as_flag(cumulative, "cumulative")
    if not 0 < len(tokens) <= limits.MODEL_LENGTH:
        raise RaspError(f"attention takes an input of 1 to {limits.MODEL_LENGTH:,} tokens, not {len(tokens):,}")
    listed = models if isinstance(models, list | tuple) else [models]
    maps: dict[str, dict[str, Any]] = {}
    for name, model in named([as_model(model, "what attends") for model in listed]).items():
        if isinstance(model, SOp):
            model.run(tokens)
            heads = [(wanted.layer, wanted.label, wanted.pattern([tokens])[0]) for wanted in wanted_by(model)]
        elif hasattr(model, "attention"):
            layers = enumerate(model.attention(tokens))
            heads = [(at, f"head {head}", weights) for at, layer in layers for head, weights in enumerate(layer)]
        else:
            raise RaspError(
                f"{name} has no attention", hint="attention takes transformers and s-ops; unroll shows states"
            )
        for layer, label, weights in heads:
            title = f"{name} {label}" if len(listed) > 1 else label
            maps.setdefault(f"layer {layer}", {})[title] = (weights.cumsum(1) if cumulative else weights).tolist()
    if not maps:
        raise RaspError("there is no head to show", hint="this model computes each position from that position alone")
    return Attention(list(tokens), cumulative, dict(sorted(maps.items(), key=lambda row: int(row[0].split()[1]))))
