"""Residual directions, linear forms over them, and bounds on what rounding does to both.

Every direction but `BOS` is zero at the BOS position once it is written. There are no biases: `ONE` stands in.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np

from rasplang import limits
from rasplang.compiler.refusal import SMALLER, Imprecise, Refusal
from rasplang.engine.column import Array
from rasplang.graph.nodes import Node

DOUBLE = 2.0**-53
_DIRECTION_COST, _STAGE_COST = 8, 24  # in MLP units


class Embedding(NamedTuple):
    """A column of the embeddings: a number for each token or for each index, or neither."""

    by_token: Array | None = None
    by_index: Array | None = None


class Pattern(NamedTuple):
    """A head's scores: the sum of query times key over `terms`. `spread` bounds the weights' relative error."""

    terms: tuple[tuple[Form, Form], ...]
    spread: float
    selector: Node


class Read(NamedTuple):
    """What a head copies: the mean of `value` under a pattern."""

    pattern: Pattern
    value: Form


class Units(NamedTuple):
    """ReLU units: `weights` [unit, input] on the forms `inputs`, and each unit's weight in the sum."""

    inputs: Sequence[Form]
    weights: Array
    outputs: Array


Source = Embedding | Read | Units


class Direction:
    """It holds at most `size`, within `error` of the ideal. If that is 0, it is a multiple of `grain`."""

    __slots__ = ("ancestry", "error", "grain", "node", "role", "size", "source", "stage")

    def __init__(self, source: Source, size: float, error: float, grain: float) -> None:
        self.source, self.size, self.error, self.grain = source, size + error, error, grain
        self.node: Node | None = None
        self.role = ""
        self.ancestry = 0  # a bit for each direction that it needs, itself included
        self.stage = 0
        if not isinstance(source, Embedding):
            ready = max(form.stage for form in inputs_of(source))
            self.stage = ready + 1 + (ready % 2 == isinstance(source, Read))


def inputs_of(source: Source) -> Sequence[Form]:
    if isinstance(source, Read):
        return [source.value, *(form for term in source.pattern.terms for form in term)]
    return source.inputs if isinstance(source, Units) else ()


ONE, BOS = Direction(Embedding(), 1, 0, 1), Direction(Embedding(), 0, 0, 1)


class Form:
    """A sum of directions that is within `slack` of a value from `low` to `high`, but for their own errors."""

    __slots__ = ("high", "low", "slack", "terms")

    def __init__(self, terms: dict[Direction, float], low: float, high: float, slack: float = 0.0) -> None:
        self.terms, self.low, self.high, self.slack = terms, low, high, slack

    def __add__(self, other: Form | float) -> Form:
        return add([self, other if isinstance(other, Form) else constant(other)])

    def __sub__(self, other: Form | float) -> Form:
        return self + other * -1.0

    def __mul__(self, factor: float) -> Form:
        if factor == 0:
            return constant(0)
        terms = {direction: weight * factor for direction, weight in self.terms.items()}
        if not all(map(math.isfinite, terms.values())):
            raise Refusal("its numbers pass the range of a float", "scale them down")
        exact = all(abs(terms[x]) < _grain(self.terms[x]) * _grain(factor) / DOUBLE for x in terms)
        low, high = sorted((self.low * factor, self.high * factor))
        return Form(terms, low, high, abs(factor) * (self.slack + (0 if exact else DOUBLE * self.size)))

    def within(self, low: float, high: float, slack: float = 0.0) -> Form:
        return Form(self.terms, low, high, self.slack + slack)

    @property
    def stage(self) -> int:
        return max([direction.stage for direction in self.terms], default=0)

    @property
    def reach(self) -> float:
        return max(-self.low, self.high)

    @property
    def size(self) -> float:
        """A bound on every partial sum."""
        return sum([abs(weight) * direction.size for direction, weight in self.terms.items()])

    @property
    def noise(self) -> float:
        """Its error before the rounding of the sum itself."""
        return self.slack + sum([abs(weight) * direction.error for direction, weight in self.terms.items()])

    @property
    def grain(self) -> float:
        """A power of two that divides every term; 0 if it has noise."""
        grains = [_grain(weight) * direction.grain for direction, weight in self.terms.items()]
        return 0.0 if self.noise else min(grains, default=1.0)


def constant(value: float) -> Form:
    return Form({ONE: float(value)} if value else {}, value, value)


def add(forms: Iterable[Form]) -> Form:
    total = Form({}, 0.0, 0.0)
    for form in forms:
        for direction, weight in form.terms.items():
            before = total.terms.pop(direction, 0.0)
            if before + weight:
                total.terms[direction] = before + weight
                total.slack += abs(math.fsum((before, weight, -(before + weight)))) * direction.size
        total.low, total.high, total.slack = total.low + form.low, total.high + form.high, total.slack + form.slack
    return total


def _grain(number: float) -> float:
    numerator, denominator = float(number).as_integer_ratio()
    return (numerator & -numerator) / denominator


def grain_of(numbers: Array) -> float:
    """The largest power of two that divides them all."""
    mantissas, exponents = np.frexp(numbers[numbers != 0])
    whole = np.ldexp(mantissas, 53).astype(np.int64)
    return float(np.ldexp((whole & -whole).astype(np.float64), exponents - 53).min(initial=2.0**60))


def power_above(number: Any) -> Any:
    """The least power of two that is not below a positive number."""
    return np.exp2(np.ceil(np.log2(number)))


class Workshop:
    """Makes directions for one precision. Those that nothing ends up reading are dropped later."""

    def __init__(self, dtype: type[np.floating[Any]]) -> None:
        self.dtype = dtype
        self.roundoff = float(np.finfo(dtype).eps) / 2
        self.largest = self.roundoff**-3
        """Sizes stay between this and its inverse, so that no product overflows or underflows."""
        self.node: Node | None = None
        """The s-op that is being built, and what of it."""
        self.role = ""
        self._costs: list[int] = []
        self._units = 0

    def direction(self, source: Source, low: float, high: float, error: float, grain: float = 0.0) -> Form:
        if not 1 / self.largest < (size := max(-low, high, error) or 1) < self.largest:
            raise Imprecise(f"it needs numbers of size {size:.3g}", "scale them nearer to 1")
        if isinstance(source, Units) and (size := max(form.size for form in source.inputs)) > self.largest:
            raise Imprecise(f"it needs numbers of size {size:.3g}", "scale them nearer to 1")
        if error > 0.2 and self.dtype is not np.float64:  # more bits are cheaper than a layer to shed the noise
            raise Imprecise(f"rounding errors could move its value by {error:.2g}", SMALLER)
        direction = Direction(source, max(-low, high), error, grain)
        direction.node, direction.role = self.node, self.role
        direction.ancestry = _ancestry(inputs_of(source)) | 1 << len(self._costs)
        units = len(source.outputs) if isinstance(source, Units) else 0
        self._costs.append(_DIRECTION_COST + units)
        self._units += units
        if self._units > limits.PARAMETERS // 10 or len(self._costs) > 4 * limits.MODEL_WIDTH:
            built = f"{self._units:,} MLP units and {len(self._costs):,} directions"
            raise Refusal(f"it passes {built}, which is beyond {limits.PARAMETERS:,} parameters", SMALLER)
        return Form({direction: 1.0}, low, high)

    def embedding(self, numbers: Array, by_token: bool) -> Form:
        numbers = np.where(np.isnan(numbers), np.nanmin(numbers), numbers)
        with np.errstate(over="ignore"):
            error = float(np.abs(numbers.astype(self.dtype) - numbers).max())
        source = Embedding(by_token=numbers) if by_token else Embedding(by_index=numbers)
        return self.direction(source, float(numbers.min()), float(numbers.max()), error, grain_of(numbers))

    def exact(self, size: float, grain: float) -> bool:
        """Whether multiples of `grain` add up without rounding while their sizes sum to `size`."""
        return size * self.roundoff < grain

    def error(self, form: Form) -> float:
        """How far a matrix product that reads the form can be from its ideal value, in any order of summation."""
        size = form.size
        if size > self.largest:
            return math.inf
        return 0.0 if self.exact(size, form.grain) else form.noise + (len(form.terms) + 1) * self.roundoff * size

    def tolerable(self, error: float, least: float, size: float) -> bool:
        """Whether an error is worth a saving, when the `least` one is on offer too."""
        return error <= max(8 * least, self.roundoff ** (2 / 3) * max(1.0, size))

    def cheapest(self, options: Iterable[Callable[[], Form | None]]) -> Form:
        """Build each option that applies, and take the one that costs least in units, directions and depth."""
        forms, refusals = [], []
        for option in options:
            try:
                forms.append(option())
            except Refusal as refusal:
                refusals.append(refusal)
        built = [form for form in forms if form is not None]
        if not built:
            refusals.append(Refusal(f"it needs a table of over {limits.TABLE_ROWS:,} rows", SMALLER))
            raise next((refusal for refusal in refusals if isinstance(refusal, Imprecise)), refusals[0])
        least = min(map(self.error, built))
        built = [form for form in built if self.tolerable(self.error(form), least, form.reach)]
        shared = -1
        for form in built:
            shared &= _ancestry([form])
        return min(built, key=lambda form: self._cost(_ancestry([form]) & ~shared) + _STAGE_COST * form.stage)

    def _cost(self, ancestry: int) -> int:
        return sum(cost for cost, bit in zip(self._costs, reversed(bin(ancestry))) if bit == "1")


def _ancestry(forms: Iterable[Form]) -> int:
    ancestry = 0
    for form in forms:
        for direction in form.terms:
            ancestry |= direction.ancestry
    return ancestry
