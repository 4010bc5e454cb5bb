"""A model's states and steps on one input, placed in three dimensions (Llarena 2024)."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import pairwise, product
from typing import Any

import numpy as np

from rasplang.analysis.probes import state_vectors
from rasplang.analysis.tables import Result, Table, answer_text
from rasplang.analysis.trials import name_of
from rasplang.analysis.unrolling import answer_for, beliefs_along, beliefs_at, with_states
from rasplang.atoms import Atom, as_positive, as_tokens, brief, percent, show_input
from rasplang.errors import RaspError
from rasplang.inputs import Inputs

_LONGEST, _POINTS, _GRID, _BETWEEN = 200, 1_200, 37, 7
_VARIANCE, _SAME_OUTPUT, _LIFT = 0.999, 0.1, 0.5


@dataclass(frozen=True)
class Vertex:
    """`level` is "state", or "output" for the upper level of an unrolled net. `times` are when the input is there."""

    at: list[float]
    answer: Any
    level: str
    times: list[int]


@dataclass(frozen=True, repr=False)
class StateGraph(Result):
    """Coordinates are from -1 to 1. Vertices without times are those of other inputs of the same length.

    An edge is (from, to, time). `links` join an unrolled state to its output, and `isolines` states between which the
    output does not change. `regions` has, for each answer, the grid points that give it with confidence.
    """

    noun = "a state graph"

    model: str
    tokens: list[Atom]
    dimensions: int
    variance: float
    vertices: list[Vertex]
    edges: list[tuple[int, int, int]]
    links: list[tuple[int, int]]
    isolines: list[tuple[int, int]]
    regions: list[dict[str, Any]]

    def tables(self) -> list[Table]:
        rows: list[list[Any]] = [["level", "times", "x", "y", "z", "answer"]]
        for vertex in sorted((x for x in self.vertices if x.times), key=lambda x: (x.level != "state", x.times)):
            rows.append(
                [vertex.level, " ".join(map(str, vertex.times)), *map(brief, vertex.at), answer_text(vertex.answer)]
            )
        return [Table(self.title, rows, self.note)]

    @property
    def title(self) -> str:
        return f"{self.model} on {show_input(self.tokens)}"

    @property
    def note(self) -> str:
        return f"{self.dimensions}-D" + f", {percent(self.variance)} of variance shown" * (self.dimensions > 3)


def state_graph(model: Any, input: Any = None, radius: float = 0.01, name: Any = None) -> StateGraph:
    """The graph of a net's or an automaton's states on `input`, to draw in three dimensions.

    It has an edge for each step, decision regions for states of up to two dimensions, and isolines above that. An
    unrolled net has two levels: its counts, and its outputs above them. States within `radius` of each other, as a
    share of their spread, are one vertex. `name` stands for the model in the title.
    """
    model, radius = with_states(model, "state_graph"), as_positive(radius, "radius")
    tokens = as_tokens((model.vocab * 4)[: min(4, model.max_len or 4)] if input is None else input)
    if len(tokens) > _LONGEST:
        raise RaspError(f"a state graph takes an input of up to {_LONGEST} tokens, not {len(tokens):,}")
    others, most, steps = Inputs(model.vocab), _POINTS // (1 + len(tokens)), 1 + len(tokens)
    complete = len(model.vocab) ** len(tokens) <= most
    inputs = [tokens, *(others.every(len(tokens)) if complete else others.spell(others.varied(len(tokens), most)))]
    states = state_vectors(model, inputs)
    states = states[:, : states.shape[1] // getattr(model, "vectors", 1)]  # an LSTM's output is read from h alone
    beliefs = np.nan_to_num(np.concatenate(beliefs_along(model, inputs)))
    points, variance = _projected(states, getattr(model, "unrolled", False))
    low, spread = points.min(0), np.ptp(points, axis=0)

    def placed(raw: Any) -> Any:
        return _scaled(raw, low, spread)

    leader = _leaders(points, radius)
    firsts, number = np.unique(leader, return_inverse=True)
    places, owners = placed(points[firsts]), [number]
    links, isolines, regions = [], [], []
    if getattr(model, "unrolled", False):
        shown = beliefs if beliefs.shape[1] <= 2 else _projected(beliefs)[0][:, :2]
        tops, above = np.unique(_leaders(shown, max(radius, 0.05)), return_inverse=True)
        upper = _scaled(shown[tops], shown.min(0), np.ptp(shown, axis=0))
        places = _two_levels(places, upper, number, above)
        owners.append(above + len(firsts))
        links, firsts = sorted(set(zip(number[:steps].tolist(), owners[1][:steps].tolist()))), np.r_[firsts, tops]
    elif states.shape[1] <= 2:
        regions = _regions(model, low, spread, placed)
    else:
        isolines = _isolines(model, states[firsts], sorted(set(number[:steps].tolist()))[:30])

    vertices = []
    for at, (place, first) in enumerate(zip(places.round(4).tolist(), firsts)):
        level = int(at > number.max())
        times = np.flatnonzero(owners[level][:steps] == at).tolist()
        vertices.append(Vertex(place, answer_for(model, beliefs[first]), ("state", "output")[level], times))
    edges = [(*pair, time) for path in owners for time, pair in enumerate(pairwise(path[:steps].tolist()), 1)]
    return StateGraph(
        name_of(model) if name is None else str(name),
        list(tokens),
        states.shape[1],
        variance,
        vertices,
        edges,
        links,
        isolines,
        regions,
    )


def _projected(states: Any, always: bool = False) -> tuple[Any, float]:
    """Above three dimensions, the principal components that hold 99.9% of the variance, and three at most.

    Counts get them `always`, which lays them along the x axis.
    """
    if states.shape[1] <= 3 and not always:
        return states, 1.0
    left, sizes, _ = np.linalg.svd(states - states.mean(0), full_matrices=False)
    held = np.cumsum(sizes**2 + 1e-300) / np.sum(sizes**2 + 1e-300)
    kept = min(3, 1 + int(np.searchsorted(held, _VARIANCE)))
    signs = np.where(left[0, :kept] > 0, -1, 1)  # the start comes first
    return left[:, :kept] * sizes[:kept] * signs, float(held[kept - 1])


def _scaled(points: Any, low: Any, spread: Any) -> Any:
    """Each axis from -1 to 1, and 0 where it is constant or missing."""
    varies = spread > 1e-3 * spread.max()
    scaled = np.where(varies, 2 * (points - low) / np.where(varies, spread, 1) - 1, 0)
    return np.pad(scaled, ((0, 0), (0, 3 - points.shape[1])))


def _leaders(points: Any, radius: float) -> Any:
    """For each point, the first member of its single-linkage cluster."""
    from scipy.sparse.csgraph import connected_components
    from scipy.spatial.distance import cdist

    _, cluster = connected_components(cdist(points, points) <= radius * np.ptp(points, axis=0).max(), directed=False)
    return np.unique(cluster, return_index=True)[1][cluster]


def _two_levels(lower: Any, upper: Any, below: Any, above: Any) -> Any:
    """The upper level is turned to match the lower one (Kabsch), and lifted over it."""
    flat, top = lower[below, :2], upper[above, :2]
    left, _, right = np.linalg.svd((flat - flat.mean(0)).T @ (top - top.mean(0)))
    turned = upper[:, :2] @ (left @ np.diag([1, np.linalg.det(left @ right)]) @ right).T
    height = np.full((len(upper), 1), lower[:, 2].max() + _LIFT * max(1, 2 * np.ptp(lower[:, 2])))
    both = np.vstack([lower, np.hstack([turned / max(1, np.abs(turned).max()), height])])
    both[:, 2] = -1 + 1.75 * (both[:, 2] - both[:, 2].min()) / np.ptp(both[:, 2])
    return both


def _regions(model: Any, low: Any, spread: Any, placed: Any) -> list[dict[str, Any]]:
    grid = np.unique(low + spread * np.array(list(product(np.linspace(0, 1, _GRID), repeat=len(low)))), axis=0)
    beliefs = beliefs_at(model, grid)
    if beliefs is None or beliefs.shape[1] < 2:
        return []
    near = 2**0.5 * (0.1 if "wfsa" in (getattr(model, "kind", None), getattr(model, "arch", None)) else 0.05)
    inside = [(corner, np.linalg.norm(beliefs - corner, axis=1) <= near) for corner in np.eye(beliefs.shape[1])]
    return [
        {"answer": answer_for(model, corner), "points": placed(grid[rows]).round(3).tolist()}
        for corner, rows in inside
        if rows.any()
    ]


def _isolines(model: Any, states: Any, visited: list[int]) -> list[tuple[int, int]]:
    """A state joins the first group whose founder it reaches by a straight line of equal output."""
    founders: list[int] = []
    lines = []
    for state in visited if beliefs_at(model, states[:1]) is not None else ():
        for founder in founders:
            between = beliefs_at(model, np.linspace(states[founder], states[state], _BETWEEN))
            if np.ptp(between, axis=0).max() <= _SAME_OUTPUT * np.abs(between).max():
                lines.append((founder, state))
                break
        else:
            founders.append(state)
    return lines
