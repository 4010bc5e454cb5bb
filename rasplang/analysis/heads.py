"""Heads matched to selectors one to one, and whether the answers depend on that attention."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial
from textwrap import shorten
from typing import Any

import numpy as np

from rasplang.analysis.accuracy import marks
from rasplang.analysis.attention import Rows, by_length, overlap, selectors_of
from rasplang.analysis.tables import Result, Table
from rasplang.analysis.trials import Trials, name_of
from rasplang.atoms import Tokens, as_int, describe, percent
from rasplang.errors import RaspError
from rasplang.protocol import Model, reference_of
from rasplang.sops.attention import Wanted
from rasplang.sops.handles import SOp

_GAIN, _OTHERS = 0.05, 3  # the overlap that one more head must add; how many other heads are ablated, one at a time

Head = tuple[int, int]


@dataclass(frozen=True)
class Match:
    """`heads` has the (layer, head) of the selector's own head, and of any that share its work.

    `overlap` is 1 if their attention, BOS aside, is the selector's; its controls are even attention, and the best head
    of an untrained net. The rest are shares of positions right, with the selector in the heads' place, with even
    attention there, with those heads ablated, and with one other head ablated.
    """

    selector: str
    heads: list[Head]
    overlap: float
    uniform_overlap: float
    untrained_overlap: float
    with_selector: float
    with_uniform: float
    ablated: float
    other_ablated: float | None


@dataclass(frozen=True, repr=False)
class HeadMatches(Result):
    """`unmatched` has the selectors for which no head is left."""

    noun = "a matching of heads"

    model: str
    accuracy: float
    matches: list[Match]
    unmatched: list[str]

    def tables(self) -> list[Table]:
        looks: list[list[Any]] = [["selector", "heads", "overlap", "if uniform", "untrained"]]
        causes: list[list[Any]] = [["selector", "heads", "selector there", "uniform there", "ablated", "other ablated"]]
        for x in self.matches:
            label = shorten(x.selector, 44, placeholder=" ...")
            heads = " + ".join(f"L{layer}.H{head}" for layer, head in x.heads)
            looks.append([label, heads, *map(percent, (x.overlap, x.uniform_overlap, x.untrained_overlap))])
            causes.append([label, heads, *map(percent, (x.with_selector, x.with_uniform, x.ablated, x.other_ablated))])
        note = f"no head is left for: {', '.join(self.unmatched)}" * bool(self.unmatched)
        title = f"Positions that {self.model} gets right with heads changed ({percent(self.accuracy)} as it is)"
        return [Table(f"Heads of {self.model}, one to one with selectors", looks, note), Table(title, causes)]


def match_heads(net: Any, program: Any = None, max_len: Any = None, count: int = 400, seed: int = 0) -> HeadMatches:
    """Match a transformer's heads to the selectors of `program`, by default the s-op that it was made from.

    Then test cause: the accuracy with each selector in place of its head, and with that head ablated. Every score
    stands beside its control. A selector may be spread over several heads of a layer.
    """
    if not hasattr(net, "patterns"):
        raise RaspError(
            f"match_heads takes a transformer, but got {describe(net)} without attention",
            hint="state_map takes any net",
        )
    program = reference_of(net, program, "match_heads")
    if not isinstance(program, SOp) or not (selectors := selectors_of([program])):
        raise RaspError(f"match_heads needs an s-op that has selectors, and this is {describe(program)} without any")
    trials = Trials([net, program], None, max_len, seed)
    return matched(name_of(net), net, program, selectors, trials, as_int(count, "count", 10, 100_000))


def matched(
    name: str, net: Any, reference: Model, selectors: dict[str, Wanted], trials: Trials, count: int
) -> HeadMatches:
    batches = by_length(trials.valued(reference, trials.random(count))[0], sum(net.head_counts))
    expected = [answer for batch in batches for answer in trials.answers(reference, batch)]

    def right(heads: list[Head], pattern: Callable[[int, list[Tokens]], Any]) -> float:
        found: list[Any] = []
        for batch in batches:
            answers = net.patched_answers(batch, {head: pattern(at, batch) for at, head in enumerate(heads)})
            found += [row[-1] for row in answers] if trials.whole and not net.whole else answers
        return float(np.divide(*marks(net, found, expected).sum(0)))

    def even(at: int, batch: list[Tokens]) -> Any:
        return _weights(np.ones((1, 1 + len(batch[0]), 1 + len(batch[0]))), 1.0, net)

    @cache
    def ablated(*heads: Head) -> float:
        return right(list(heads), lambda at, batch: 0.0)

    if not any(net.head_counts):
        return HeadMatches(name, ablated(), [], list(selectors))
    rows, blind = Rows(net, batches), Rows(net.untrained(), batches)
    tables = {label: found for label, wanted in selectors.items() if (found := rows.selected(wanted)).any()}
    groups, matches = _assigned(rows, tables), []
    for label, group in groups.items():
        selected, heads = tables[label], [rows.heads[at] for at in group]
        own = partial(_selector, selectors[label], [_bos_weight(rows, at, selected) for at in group], net)
        others = [ablated(head) for head in [x for x in rows.heads if x not in heads][:_OTHERS]]
        looks = (overlap(x, selected).max() for x in (rows.weights[group].sum(0), 1.0 * rows.visible, blind.weights))
        shared, uniform, untrained = map(float, looks)
        causes = right(heads, own), right(heads, even), ablated(*heads)
        matches.append(
            Match(label, heads, shared, uniform, untrained, *causes, sum(others) / len(others) if others else None)
        )
    return HeadMatches(name, ablated(), matches, [label for label in selectors if label not in groups])


def _assigned(rows: Rows, tables: dict[str, Any]) -> dict[str, list[int]]:
    """The matching with the most overlap beyond that of even attention. Then heads left over may join one."""
    from scipy.optimize import linear_sum_assignment

    gains = [overlap(rows.weights, selected) - overlap(1.0 * rows.visible, selected) for selected in tables.values()]
    pairs = zip(*linear_sum_assignment(np.reshape(gains, (len(tables), len(rows.heads))), maximize=True))
    groups = {list(tables)[selector]: [int(head)] for selector, head in pairs}
    free = [at for at in range(len(rows.heads)) if [at] not in groups.values()]
    for label, group in groups.items():
        while beside := [at for at in free if rows.heads[at][0] == rows.heads[group[0]][0]]:
            together = rows.weights[group].sum(0)
            joined = overlap(together + rows.weights[beside], tables[label])
            if joined.max() < overlap(together, tables[label]) + _GAIN:
                break
            group.append(beside[int(joined.argmax())])
            free.remove(group[-1])
    return groups


def _bos_weight(rows: Rows, head: int, selected: Any) -> float:
    """How many selected keys BOS usually weighs as much as. It is the one number that the selector takes over."""
    live = selected.any(-1)
    ratios = rows.on_bos[head, live] * selected[live].sum(-1) / np.maximum(rows.weights[head, live].sum(-1), 1e-30)
    return float(np.median(ratios))


def _selector(wanted: Wanted, bos_weights: list[float], net: Any, at: int, batch: list[Tokens]) -> Any:
    selected = wanted.selected(batch)
    weights = _weights(selected.astype(np.float64), max(bos_weights[at], 1e-30), net)
    weights[:, 0] = np.nan  # a program says nothing of where BOS attends
    return weights


def _weights(selected: Any, bos_weight: float, net: Any) -> Any:
    selected[..., 0] = bos_weight * net.bos
    selected = np.tril(selected) if net.causal else selected
    return selected / np.maximum(selected.sum(-1, keepdims=True), 1e-300)
