"""Whether a model's states and transitions map onto an automaton's, in numbers."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import zip_longest
from typing import Any

import numpy as np

from rasplang.analysis.continuations import MOST_SUFFIXES, Exam
from rasplang.analysis.probes import linear_fit, prefix_rows, state_vectors
from rasplang.analysis.tables import Result, Table, fit_text
from rasplang.analysis.trials import Trials, name_of
from rasplang.analysis.unrolling import with_states
from rasplang.atoms import Atom, Tokens, as_int, describe, percent, show, show_input
from rasplang.automata.convert import determinize
from rasplang.automata.minimal import minimize
from rasplang.errors import RaspError
from rasplang.protocol import reference_of

_CELLS, _MOST_PREFIXES = 4_000_000, 6_000
_MOST_STATES = 500
_MAPS, _COUNTS = 0.99, 0.99  # the share of states, and the R², from which the answer is yes
_RADIUS, _MOST_POINTS = 0.01, 100
_KINDS = {
    "iso": "iso-representational: one point for each state",
    "sub": "sub-representational: a region of points for each state",
    "super": "super-representational: the states lie above a running sum or maximum",
    "none": "it does not represent the automaton",
}


@dataclass(frozen=True)
class Check:
    """A share, the same for an untrained net of that shape, and a short string on which the check fails."""

    share: float
    control: float | None
    witness: Tokens | None


@dataclass(frozen=True, repr=False)
class StateMap(Result):
    """A model's state maps to the automaton state that answers as it does on suffixes that tell all states apart.

    Shares are of prefixes, each automaton state counting alike. `outputs`: the answer is right now. `states`: the state
    maps to the right one. `transitions`: so does the state after each symbol. `continuations`: long random
    suffixes get the right answer too. `points` counts distinct states, up to 100. `counts` has the R² of
    a linear map from the state to each symbol's count, and its control.
    """

    noun = "a state map"

    model: str
    automaton: str
    tested: int
    outputs: Check
    states: Check
    transitions: Check
    continuations: Check
    points: int
    automaton_states: int
    kind: str
    counts: list[dict[str, Any]]
    counted: list[Atom]

    def tables(self) -> list[Table]:
        rows: list[list[Any]] = [["", "share", "untrained", "witness"]]
        checks = self.outputs, self.states, self.transitions, self.continuations
        for title, check in zip(("same output now", "states map", "transitions map", "long continuations"), checks):
            witness = "" if check.witness is None else show_input(check.witness)
            rows.append([title, percent(check.share), percent(check.control), witness])
        rows += [
            [f"R² of the count of {show(x['symbol'])}", *map(fit_text, (x["r2"], x["control"]))] for x in self.counts
        ]
        points = f"{'over ' * (self.points > _MOST_POINTS)}{min(self.points, _MOST_POINTS)}"
        note = f"{_KINDS[self.kind]} ({points} points for {self.automaton_states} states)"
        note += f"; it counts {', '.join(map(show, self.counted))}" * bool(self.counted)
        return [Table(f"{self.model} against {self.automaton}, on {self.tested:,} prefixes", rows, note)]


def state_map(model: Any, automaton: Any = None, max_len: Any = None, count: int = 600, seed: int = 0) -> StateMap:
    """Do a net's states and transitions map onto those of an automaton, by default the one that it was trained on?

    Each share stands beside an untrained net's, with a witness string where it is not 100%. The result also says
    whether the net is iso-, sub- or super-representational, and whether its states count. `model` may be a WFSA.
    """
    model = with_states(model, "state_map")
    reference = reference_of(model, automaton, "state_map")
    if getattr(reference, "kind", None) not in ("dfa", "nfa"):
        raise RaspError(
            f"state_map needs a DFA or an NFA, but got {describe(reference)}", hint="extract(net) finds one"
        )
    trials, count = Trials([model, reference], None, max_len, seed), as_int(count, "count", 10, 100_000)
    if (found := mapped(name_of(model), model, name_of(reference), reference, trials, count)) is None:
        hint = f"it takes up to {_MOST_STATES} states, told apart by up to {MOST_SUFFIXES} suffixes that fit in max_len"
        raise RaspError("state_map cannot tell this automaton's states apart in this net", hint=hint)
    return found


def mapped(name: str, model: Any, label: str, automaton: Any, trials: Trials, count: int) -> StateMap | None:
    dfa: Any = minimize(determinize(automaton))
    inputs = [*(tokens for batch in trials.complete(64)[1] for tokens in batch), *trials.random(count)]
    size = sum(map(len, inputs))
    inputs = inputs[:: 1 + max(size * getattr(model, "width", 1) // _CELLS, size // 20_000)]
    rows, prefixes = prefix_rows(inputs, not trials.shortest, trials.inputs.random, _MOST_PREFIXES)
    if (
        len(dfa.states) > _MOST_STATES
        or len(rows) < 8
        or not (exam := Exam(dfa, trials, prefixes, model.max_len)).tried
    ):
        return None
    counts = np.array([[prefix.count(x) for x in trials.vocab[:8]] for prefix in prefixes], float)
    begun = np.array(list(map(bool, prefixes)))

    def measured(net: Any) -> tuple[Any, list[tuple[float, Any]], list[float]]:
        vectors = state_vectors(net, inputs)[rows]
        return vectors, exam.shares(net), [linear_fit(vectors[begun], column[begun, None])[0] for column in counts.T]

    vectors, shares, fits = measured(model)
    _, blind, blind_fits = measured(model.untrained()) if hasattr(model, "untrained") else (None, [], [])
    checks: tuple[Check, Check, Check, Check] = tuple(  # type: ignore[assignment]
        Check(share, blind[at][0] if blind else None, witness) for at, (share, witness) in enumerate(shares)
    )
    points, reached = _points(vectors), len(set(map(exam.state, prefixes)))
    kind = "iso" if points == reached else "super" if getattr(model, "unrolled", False) else "sub"
    kind = kind if min(checks[1].share, checks[2].share) >= _MAPS else "none"
    columns = zip_longest(trials.vocab[: len(fits)], fits, blind_fits)
    scores = [{"symbol": symbol, "r2": r2, "control": control} for symbol, r2, control in columns]
    counted = [symbol for symbol, r2 in zip(trials.vocab, fits) if r2 >= _COUNTS]
    return StateMap(name, label, len(exam.tried), *checks, points, reached, kind, scores, counted)


def _points(vectors: Any) -> int:
    """How many balls, of 1% of the whole spread, it takes to hold them."""
    radius, points = _RADIUS * np.linalg.norm(np.ptp(vectors, axis=0)), 0
    while len(vectors) and points <= _MOST_POINTS:
        vectors, points = vectors[np.linalg.norm(vectors - vectors[0], axis=1) > radius], points + 1
    return points
