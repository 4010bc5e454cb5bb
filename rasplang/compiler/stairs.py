"""Functions of one scalar in one MLP layer: as steps, which shed the input's noise, or as ramps, which are cheaper."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from rasplang.compiler.forms import DOUBLE, Form, Units, Workshop, add, constant, grain_of, power_above
from rasplang.compiler.refusal import SMALLER, Imprecise
from rasplang.engine.column import Array


class Probe(NamedTuple):
    """A form, and the level at which it stands in each case.

    If it is `dense`, it may also stand between neighbouring levels that have the same result. If `relative` is given,
    its error is that share of its level.
    """

    form: Form
    levels: Array
    dense: bool = False
    relative: float | None = None


class _Cases(NamedTuple):
    """Ascending levels, with the noise, a bound on the form's partial sums, and the wanted row at each."""

    form: Form
    levels: Array
    noise: Array
    sizes: Array
    rows: Array

    def mirrored(self) -> _Cases:
        return _Cases(self.form * -1.0, -self.levels[::-1], self.noise[::-1], self.sizes[::-1], self.rows[::-1])

    def size_from(self, at: Array) -> Array:
        """The largest size at these levels or above, where a unit that starts there is active."""
        return np.maximum.accumulate(self.sizes[::-1])[::-1][at]


class _Plan(NamedTuple):
    units: Units
    error: float
    grain: float
    offset: float


def as_line(probe: Probe, numbers: Array) -> Form | None:
    """A function that is linear in the probe needs no units."""
    known = ~np.isnan(numbers)
    levels, wanted = probe.levels[known], numbers[known]
    first, last = levels.argmin(), levels.argmax()
    if probe.dense or levels[last] - levels[first] <= 4 * probe.form.noise:
        return None
    slope = float((wanted[last] - wanted[first]) / (levels[last] - levels[first]))
    offset = float(wanted[first] - slope * levels[first])
    miss = float(np.abs(slope * levels + offset - wanted).max())
    if not miss <= 1e-14 * np.abs(wanted).max():
        return None
    return (probe.form * slope + offset).within(float(wanted.min()), float(wanted.max()), miss)


def tabulate(shop: Workshop, probe: Probe, numbers: Array) -> Form:
    """A form that holds `numbers[i]` where the probe is at `levels[i]`. NaN marks a case that does not matter."""
    if (line := as_line(probe, numbers)) is not None:
        return line
    cases, slack = _sorted_cases(probe, numbers[:, None])
    wanted = cases.rows[:, 0]
    low, high = float(wanted.min()), float(wanted.max())
    if low == high:
        return constant(low).within(low, high, slack)
    plans = [_steps(shop, side, [constant(1)]) for side in (cases, cases.mirrored())]
    if not probe.dense:
        plans += [_ramps(shop, side) for side in (cases, cases.mirrored())]
    return _cheapest(shop, plans, low, high).within(low, high, slack)


def switch(shop: Workshop, probe: Probe, rows: Array, basis: Sequence[Form], low: float, high: float) -> Form:
    """A form that holds `rows[i] @ basis` where the probe is at `levels[i]`: a product, a ternary or a choice."""
    cases, slack = _sorted_cases(probe, rows)
    if (cases.rows == cases.rows[0]).all():
        return add(form * weight for form, weight in zip(basis, cases.rows[0].tolist())).within(low, high)
    plans = [_steps(shop, side, basis) for side in (cases, cases.mirrored())]
    return _cheapest(shop, plans, low, high).within(low, high, slack * sum(form.reach for form in basis))


def _cheapest(shop: Workshop, plans: list[_Plan], low: float, high: float) -> Form:
    least = min(plan.error for plan in plans)
    plans = [plan for plan in plans if shop.tolerable(plan.error, least, max(-low, high))] or plans
    plan = min(plans, key=lambda plan: (len(plan.units.outputs), plan.error, abs(plan.offset)))
    return shop.direction(plan.units, low - plan.offset, high - plan.offset, plan.error, plan.grain) + plan.offset


def _sorted_cases(probe: Probe, rows: Array) -> tuple[_Cases, float]:
    """Levels that noise could confuse become one, if their rows differ by rounding alone. Gives that slack too."""
    order = np.flatnonzero(~np.isnan(rows).any(1))
    order = order[probe.levels[order].argsort(kind="stable")]
    levels, rows = probe.levels[order], rows[order]
    sizes = np.full(len(order), probe.form.size) if probe.relative is None else np.abs(levels)
    noise = np.full(len(order), probe.form.noise) if probe.relative is None else sizes * probe.relative
    cases = _Cases(probe.form, levels, noise, sizes, rows)
    gaps = np.diff(levels)
    tight = gaps <= 1.25 * (noise[:-1] + noise[1:]) + 8 * DOUBLE * sizes[1:]
    if not tight.any():
        return cases, 0.0
    first = np.maximum.accumulate(np.where(np.append(False, tight), 0, np.arange(len(levels))))
    differences = np.abs(rows - rows[first]).max(1)
    clash = differences > 1e-12 * np.abs(rows).max()
    if clash.any():
        at = int(clash.argmax())
        if gaps[at - 1] <= 64 * DOUBLE * sizes[at]:
            reason = "its result turns on how floats round, between two cases that are equal on paper"
            raise Imprecise(reason, "compare whole numbers: total(sel, x) in place of a mean, or round first")
        reason = f"it must tell apart values {gaps[at - 1]:.2g} apart that are known only to {noise[at]:.2g}"
        raise Imprecise(reason, f"{SMALLER}, or round the values first")
    if probe.dense:
        return cases._replace(rows=rows[first]), float(differences.max())
    starts = np.unique(first)
    widened = np.maximum.reduceat(noise + (levels - levels[first]), starts)
    return _Cases(probe.form, levels[starts], widened, sizes[starts], rows[starts]), float(differences.max())


def _steps(shop: Workshop, cases: _Cases, basis: Sequence[Form]) -> _Plan:
    """relu(z + y) - relu(z) is y where z is high enough and 0 where it is low enough. Each step adds such a y."""
    changes = np.diff(cases.rows, axis=0)
    at = np.flatnonzero(changes.any(1))
    changes, base = changes[at], cases.rows[0]
    heights = changes[np.arange(len(at)), np.abs(changes).argmax(1)]
    changes = changes / heights[:, None]
    noise, sizes = np.array([form.noise for form in basis]), np.array([form.size for form in basis])
    ends = np.array([[form.low for form in basis] - noise, [form.high for form in basis] + noise])[:, None] * changes
    on, off = np.maximum(0, -ends.min(0).sum(1)), np.maximum(0, ends.max(0).sum(1))

    below = np.maximum.accumulate(cases.levels + cases.noise)[at]
    above = np.minimum.accumulate((cases.levels - cases.noise)[::-1])[::-1][at + 1]
    if (above <= below).any():
        raise Imprecise("it must tell apart values that are closer than their rounding errors", SMALLER)
    if cases.noise.any():
        below, above = below + (above - below) / 16, above - (above - below) / 16
    slopes = power_above(np.maximum(on + off, 2.0**-60) / (above - below))
    gates = np.column_stack([slopes, on - slopes * above])
    weights = np.vstack([np.hstack([gates, changes]), np.hstack([gates, 0 * changes])])
    outputs = np.concatenate([heights, -heights])
    partial = np.tile(slopes * (cases.size_from(at) + np.abs(above)) + on + np.abs(changes) @ sizes, 2)
    active = np.tile(slopes * (cases.levels[-1] + cases.noise[-1] - above) + on + off, 2)

    offset = 0.0
    if len(basis) == 1 and basis[0].low == basis[0].high:
        offset = float(base[0] * basis[0].low)
    elif base.any():  # the first case's value passes through as relu(y) - relu(-y)
        weights = np.vstack([weights, np.append([0, 0], base), np.append([0, 0], -base)])
        outputs = np.append(outputs, [1, -1])
        partial, active = (np.append(bound, [np.abs(base) @ sizes] * 2) for bound in (partial, active))
    units = Units([cases.form, constant(1), *basis], weights, outputs)
    return _plan(shop, units, partial, active, float((np.abs(cases.rows) @ noise).max()), offset)


def _ramps(shop: Workshop, cases: _Cases) -> _Plan:
    """The straight lines between the cases: one unit wherever the slope changes."""
    levels, wanted = cases.levels, cases.rows[:, 0]
    gaps = np.diff(levels)
    slopes = np.diff(wanted) / gaps
    bends = np.diff(slopes, prepend=0)
    bends[np.abs(bends) <= 1e-13 * np.abs(slopes)] = 0
    at = bends.nonzero()[0]
    miss = np.abs(wanted[0] + (bends.cumsum() * gaps).cumsum() - wanted[1:]).max()
    steepest = np.maximum(np.abs(np.append(slopes, slopes[-1])), np.abs(np.append(0, slopes)))
    units = Units([cases.form, constant(1)], np.column_stack([np.ones(len(at)), -levels[at]]), bends[at])
    partial, active = cases.size_from(at) + np.abs(levels[at]), levels[-1] + cases.noise[-1] - levels[at]
    return _plan(shop, units, partial, active, float((steepest * cases.noise).max() + miss), float(wanted[0]))


def _plan(shop: Workshop, units: Units, partial: Array, active: Array, error: float, offset: float) -> _Plan:
    """Add the rounding. `partial` bounds the terms of each unit's input, and `active` its activation."""
    grain = min(grain_of(weights) * form.grain for form, weights in zip(units.inputs, units.weights.T) if weights.any())
    outputs = np.abs(units.outputs)
    out_grain = grain * grain_of(units.outputs)
    if not error and shop.exact(partial.max(), grain) and shop.exact(float(outputs @ active), out_grain):
        return _Plan(units, 0.0, out_grain, offset)
    terms = (units.weights != 0) @ [len(form.terms) for form in units.inputs]
    rounding = outputs @ ((terms + 3) * partial) + (len(outputs) + 2) * (outputs @ active)
    return _Plan(units, error + 1.01 * shop.roundoff * float(rounding), 0.0, offset)


def rectified(shop: Workshop, form: Form) -> Form:
    """max(0, form), which has no jump and so needs no gap."""
    units = Units([form], np.ones((1, 1)), np.ones(1))
    return shop.direction(units, max(0.0, form.low), max(0.0, form.high), shop.error(form), form.grain)


def squared(shop: Workshop, form: Form, tolerance: float) -> Form:
    """The square of a real number, by chords that are within `tolerance` of it."""
    count = int(min((form.high - form.low) / (2 * tolerance**0.5), 1e5)) + 2
    levels = np.linspace(form.low, form.high + (form.low == form.high), count)
    cases = _Cases(form, levels, np.full(count, form.noise), np.full(count, form.size), levels[:, None] ** 2)
    plan = _ramps(shop, cases)
    chord = (levels[1] - levels[0]) ** 2 / 4 + 2 * form.reach * form.noise
    return _cheapest(shop, [plan._replace(error=plan.error + chord)], 0.0, form.reach**2)
