"""Using a compiled model's ground truth: reading its variables, overwriting them, and ablating its parts."""

from __future__ import annotations

import copy
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor

from rasplang.atoms import Atom, Tokens, as_atom, as_tokens, brief, describe, show
from rasplang.errors import RaspError, did_you_mean
from rasplang.grids import table
from rasplang.nets.circuit import Circuit, Combination, Variable, stage_name
from rasplang.nets.transformer import Transformer
from rasplang.sops import primitives
from rasplang.sops.handles import SOp
from rasplang.sops.origins import Origins


@dataclass(frozen=True)
class Residual:
    """The residual stream on one input. `vectors` is [stage, position, direction], with BOS at position 0."""

    noun = "a residual stream"

    tokens: list[Atom]
    stages: list[str]
    directions: list[str]
    vectors: Any
    variables: dict[str, list[Atom]]
    ready: dict[str, int]
    """The stage from which each variable can be read."""

    def __getitem__(self, name: str) -> list[Atom]:
        return self.variables[_known(name, self.variables, "named s-op")]

    def to_dict(self) -> dict[str, Any]:
        return asdict(self) | {"vectors": self.vectors.tolist()}

    def __str__(self) -> str:
        rows: list[list[object]] = [["after", "s-op", *self.tokens]]
        for name in sorted(self.variables, key=self.ready.__getitem__):
            rows.append([self.stages[self.ready[name]], name, *map(brief, self.variables[name])])
        return table(rows)

    __repr__ = __str__


def circuit(model: Any) -> Circuit:
    """What each direction, head and block of units of a compiled model computes, and the edges between them.

    write(circuit(model), "circuit.json") saves it.
    """
    if not isinstance(model, Transformer) or model.circuit is None:
        raise RaspError(
            f"only a compiled transformer has a circuit, but got {describe(model)}", hint="compile gives one"
        )
    return model.circuit


def residual(model: Any, tokens: Any, name: Any = None) -> Any:
    """Each named s-op of a compiled model, read from its residual stream on an input; or only the one called `name`."""
    truth, tokens = circuit(model), as_tokens(tokens)
    stages = model.recorded(model.encode([tokens]), "stream")
    vectors = torch.cat(list(stages.values())).double().numpy(force=True)
    stream = Residual(
        list(tokens),
        list(map(stage_name, stages)),
        [direction.name for direction in truth.directions],
        vectors,
        {variable.name: _decode(variable, vectors[variable.stage, 1:]) for variable in truth.variables},
        {variable.name: variable.stage for variable in truth.variables},
    )
    return stream if name is None else stream[_name(name)]


def overwrite(model: Any, tokens: Any, name: Any, values: Any) -> Any:
    """Run a compiled model or an s-op on an input, with the named s-op set to `values`: an atom, or one a position.

    The two give the same result. A model takes the values that the s-op can have on some input. A string as long as
    the input has one character for each position, as the input does; write ["word"] * 4 for a word at all of them.
    """
    tokens, name = as_tokens(tokens), _name(name)
    values = values.run(tokens) if isinstance(values, SOp) else values
    if isinstance(values, str) and len(values) == len(tokens) > 1:
        values = list(values)
    listed = isinstance(values, list | tuple) or getattr(values, "ndim", 0) == 1
    values = list(as_tokens(values)) if listed else [as_atom(values, "the new value")] * len(tokens)
    if len(values) != len(tokens):
        raise RaspError(
            f"there are {len(values)} new values for {len(tokens)} tokens", hint="give one for each position"
        )
    if isinstance(model, SOp):
        return _overwrite_program(model, tokens, name, values)
    variables = {variable.name: variable for variable in circuit(model).variables}
    variable = variables[_known(name, variables, "named s-op")]
    if variable.encodings is None:
        raise RaspError(f"`{name}` was folded into its readers", hint=f'compile with keep=["{name}"] to overwrite it')
    places = [_place(variable, value) for value in values]

    def tap(kind: str, stage: int, stream: Tensor) -> Tensor:
        for encoding in variable.encodings or ():
            if kind == "stream" and stage == encoding.stage:
                numbers = values if encoding.numbers is None else [encoding.numbers[place] for place in places]
                stream = stream.clone()
                stream[0, 1:, encoding.own] = 0
                rest = _read(encoding.read, stream[0, 1:].double().numpy(force=True))
                own = (np.array(numbers, np.float64) - rest) / dict(encoding.read)[encoding.own]
                stream[0, 1:, encoding.own] = torch.from_numpy(own).to(stream)
        return stream

    return model.answers([tokens], tap)[0]


def ablate(model: Any, parts: Any) -> Transformer:
    """A copy of a transformer in which some parts write nothing: heads such as "L0.H1", or blocks such as "L0.M0".

    print(model) lists a compiled model's parts. In a trained one, "L0.M0" is the whole MLP of layer 0.
    """
    if not isinstance(model, Transformer):
        raise RaspError(f"ablate needs a transformer, but got {describe(model)}", hint="compile or train gives one")
    ablated = copy.deepcopy(model)
    columns: dict[str, Tensor] = {}
    for number, layer in enumerate(ablated.layers):
        width = layer.shape.value_width
        columns |= {
            f"L{number}.H{at}": layer.output[:, at * width : (at + 1) * width] for at in range(layer.shape.heads)
        }
        blocks = (
            [x.units for x in model.circuit.components if x.layer == number and x.units]
            if model.circuit
            else [(0, None)]
        )
        columns |= {f"L{number}.M{at}": layer.contract[:, slice(*units)] for at, units in enumerate(blocks)}
    names = [getattr(part, "name", part) for part in (parts if isinstance(parts, list | tuple) else [parts])]
    for name in names:
        columns[_known(name, columns, "head or block")].data.zero_()
    ablated.name, ablated.source = None, model.source
    ablated.record = {"ablated": [*model.record.get("ablated", []), *names]}
    return ablated


def _overwrite_program(sop: SOp, tokens: Tokens, name: str, values: list[Atom]) -> Any:
    origins = Origins(sop)
    _known(name, [key for key, handle in origins.handles.items() if isinstance(handle, SOp)], "named s-op")
    given = primitives.map(values.__getitem__, primitives.indices)
    return sop.rebuilt(lambda old, new: given if origins.name_of(old) == name else new).run(tokens)


def _name(name: Any) -> Any:
    return name.name if isinstance(name, SOp) else name


def _known(name: Any, known: Iterable[str], what: str) -> str:
    if not isinstance(name, str) or name not in known:
        hint = did_you_mean(str(name), known) or f"there are {show(list(known), 120)}"
        raise RaspError(f"there is no {what} {show(name)} here", hint=hint)
    return name


def _read(combination: Combination, vectors: Any) -> Any:
    return vectors[:, [direction for direction, _ in combination]] @ np.array([weight for _, weight in combination])


def _decode(variable: Variable, vectors: Any) -> list[Any]:
    numbers = np.nan_to_num(_read(variable.read, vectors))
    if variable.codes is not None and variable.values is not None:
        return [variable.values[at] for at in np.abs(numbers[:, None] - variable.codes).argmin(1)]
    return numbers.tolist() if variable.kind == "float" else numbers.round().astype(variable.kind).tolist()


def _place(variable: Variable, value: Atom) -> int:
    """Where a value stands among the variable's; -1 if the variable takes any number in its bounds."""
    low, high = variable.bounds
    if variable.values is None:
        if not isinstance(value, str) and low <= value <= high and (variable.kind == "float" or value % 1 == 0):
            return -1
    elif value in variable.values:
        return variable.values.index(value)
    possible = f"run from {low:g} to {high:g}" if variable.values is None else f"are {show(variable.values, 80)}"
    raise RaspError(f"the model cannot hold {show(value)} in `{variable.name}`", hint=f"its values {possible}")
