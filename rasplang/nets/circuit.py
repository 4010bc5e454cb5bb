"""The ground truth of a compiled model: what each direction, head and unit is for."""

from __future__ import annotations

from dataclasses import asdict, dataclass
from typing import Any

from rasplang.atoms import Atom
from rasplang.grids import table
from rasplang.protocol import Shown

Combination = list[tuple[int, float]]
"""A linear function of the residual stream: directions and their coefficients."""


@dataclass(frozen=True)
class Coordinate:
    """One direction of the residual stream. It is written once, at `stage`, for the s-op `sop`."""

    index: int
    name: str
    sop: str | None
    line: int | None
    stage: int


@dataclass(frozen=True)
class Encoding:
    """One of the things that readers get from a variable: `numbers[i]` for its i-th value, or else the value itself.

    `read` gives it from `stage` on, and nothing but its readers sees the direction `own`.
    """

    read: Combination
    own: int
    stage: int
    numbers: list[float] | None


@dataclass(frozen=True)
class Variable:
    """A named s-op. From `stage` on, `read` gives its bool, int or float or, by `kind`, the code of its value."""

    name: str
    line: int | None
    stage: int
    read: Combination
    kind: str
    values: list[Atom] | None
    codes: list[float] | None
    bounds: tuple[float, float]
    encodings: list[Encoding] | None
    """None where it was folded into its readers, so that it cannot be overwritten."""


@dataclass(frozen=True)
class Component:
    """An embedding, a head, a block of MLP units or the read-out. Layers and heads count from 0.

    `needed` is False outside the output's circuit: such a part only makes a named s-op readable.
    """

    name: str
    kind: str
    layer: int | None
    head: int | None
    units: tuple[int, int] | None
    sop: str | None
    line: int | None
    computes: str
    selector: str | None
    writes: list[int]
    needed: bool


@dataclass(frozen=True)
class Edge:
    """`target` reads, as its query, key, value or input, directions that `source` writes."""

    source: str
    target: str
    role: str
    directions: list[int]


@dataclass(frozen=True, repr=False)
class Circuit(Shown):
    noun = "a circuit"

    variables: list[Variable]
    directions: list[Coordinate]
    components: list[Component]
    edges: list[Edge]
    failures: list[str]
    """Where the program itself may have no value. The model's answer means nothing on such an input."""
    error_bound: float

    def to_dict(self) -> dict[str, Any]:
        return {"format": 1, **asdict(self, dict_factory=_with_lists)}

    @classmethod
    def from_dict(cls, data: dict[str, Any]) -> Circuit:
        variables = [
            Variable(**entry | {"encodings": entry["encodings"] and [Encoding(**x) for x in entry["encodings"]]})
            for entry in data["variables"]
        ]
        directions = [Coordinate(**entry) for entry in data["directions"]]
        components = [Component(**entry) for entry in data["components"]]
        edges = [Edge(**entry) for entry in data["edges"]]
        return cls(variables, directions, components, edges, data["failures"], data["error_bound"])

    def __str__(self) -> str:
        rows: list[list[object]] = [["part", "size", "s-op", "line", "computes"]]
        for part in self.components:
            size = f"{part.units[1] - part.units[0]:,} units" if part.units else f"{len(part.writes)} directions"
            size = "" if part.kind == "readout" else size.removesuffix("s") if size.startswith("1 ") else size
            computes = part.computes if len(part.computes) <= 64 else part.computes[:61] + "..."
            rows.append(
                [part.name, size, part.sop or "", part.line or "", computes + " (only read)" * (not part.needed)]
            )
        return table(rows)


def stage_name(stage: int) -> str:
    return "embedding" if stage == 0 else f"layer {(stage - 1) // 2} {'attention' if stage % 2 else 'MLP'}"


def _with_lists(fields: list[tuple[str, Any]]) -> dict[str, Any]:
    """JSON and the language have lists, and no tuples."""

    def listed(value: Any) -> Any:
        return [listed(item) for item in value] if isinstance(value, tuple | list) else value

    return {name: listed(value) for name, value in fields}
