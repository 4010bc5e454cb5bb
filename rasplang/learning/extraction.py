"""`extract` and `faults`: the DFA that a model behaves like, and the strings on which the model goes wrong."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any

import numpy as np

from rasplang.atoms import as_int, counted, percent, show_input
from rasplang.automata.data import Samples
from rasplang.automata.dfa import DFA
from rasplang.automata.minimal import minimal_dfa
from rasplang.learning.lstar import FRESH, Learner
from rasplang.learning.observations import Hypothesis
from rasplang.learning.teachers import Clock, Stop, Teacher, as_share
from rasplang.learning.tolerant import learn_with_errors
from rasplang.learning.trials import encoded, shortlex
from rasplang.protocol import reference_of

_CANDIDATES, _SEARCHED_STATES = 200, 1_000


def extract(
    target: Any,
    vocab: Any = None,
    max_len: Any = None,
    errors: float = 0.0,
    seconds: float = 30,
    max_states: int = 1000,
    examples: Any = None,
    accept: Any = None,
    seed: int = 0,
) -> DFA:
    """The DFA that a net, an s-op (its last output), an automaton or a function behaves like, learned by L*.

    Printing it says how it was tested, and how often it agrees on fresh strings. After `seconds`, at `max_states` or on
    Ctrl-C it is the best so far, and says so. `errors` is a share of wrong labels to put up with, such as 0.02.
    `max_len` bounds the strings that are asked about; for a trained net that is not recurrent, it is by default that of
    its training. Give some accepted `examples` if such strings are long and rare.
    `accept` names the answers that accept, if they are not bools; a score accepts above 0.5.
    """
    allowance, clock = as_share(errors, "errors", 0.25), Clock(seconds)
    learner = Learner(teacher := Teacher(target, vocab, max_len, accept, clock), examples, max_states, seed)
    with learner.within_limits("extracting"):
        if allowance:
            learn_with_errors(learner, allowance)
        else:
            list(learner.rounds())
    best = _best(learner) if learner.stopped or not learner.hypotheses else learner.hypotheses[-1]
    proved, tested, agreement = learner.exact and not (learner.stopped or allowance), learner.tested, 1.0
    fault = None
    if learner.stopped or allowance:
        fresh = learner.tests.fresh(best, 2 * FRESH)
        tested, agreement = len(fresh), float((teacher(fresh) == best.accepts(fresh)).mean())
        fault = best.refuted(teacher, [*learner.examples, *learner.counterexamples, *fresh])
    notes = [_verdict(learner, proved, allowance)]
    if not proved:
        notes.append(_agreement_note(learner, agreement, tested))
    if fault:
        notes.append(f"it differs from its target on {show_input(teacher.tokens(fault))}")
    work = counted(len(learner.counterexamples), "counterexample")
    notes.append(f"{work} and {teacher.queries:,} queries in {clock.elapsed:.2f} s")
    dfa = best.minimal() if teacher.has_empty else _with_best_start(best)
    if not proved and not learner.tests.tours(best):
        notes.append("it met no accepted string that is not empty: if there are some, pass examples=")
    return dfa.noted(
        notes,
        finished=not learner.stopped,
        proved=proved,
        agreement=agreement,
        tested=tested,
        queries=teacher.queries,
        counterexamples=list(map(teacher.tokens, learner.counterexamples)),
        sizes=[len(hypothesis.endings) or 1 for hypothesis in learner.hypotheses],
    )


def faults(
    model: Any,
    reference: Any = None,
    count: int = 10,
    vocab: Any = None,
    max_len: Any = None,
    seconds: float = 30,
    examples: Any = None,
    seed: int = 0,
) -> Samples:
    """Up to `count` strings on which a model's verdict is not that of `reference`, with the right labels.

    L* extracts a DFA from the model, and each string that it finds telling is shown to the reference: by default what
    the model was made from. That reaches faults that random strings miss. Finding none in `seconds` is no proof.
    """
    clock, count = Clock(seconds), as_int(count, "count", 1)
    teacher = Teacher(model, vocab, max_len, None, clock)
    truth = Teacher(reference_of(teacher.target, reference, "faults"), teacher.alphabet, teacher.limit, None, clock)
    learner, found, seen = Learner(teacher, examples, _SEARCHED_STATES, seed), dict[str, bool](), set[str]()
    longest, shortest = min(teacher.limit, truth.limit), not (teacher.has_empty and truth.has_empty)
    with learner.within_limits("looking for faults"):
        for strings in _telling(learner, lambda: Learner(truth, examples, _SEARCHED_STATES, seed)):
            seen.update(new := [string for string in set(strings) - seen if shortest <= len(string) <= longest])
            right = truth(new)
            found.update((new[at], bool(right[at])) for at in (teacher(new) != right).nonzero()[0])
            if len(found) >= count:
                break
    strings = sorted(found, key=shortlex)[:count]
    return Samples(list(map(teacher.tokens, strings)), [found[string] for string in strings], teacher.alphabet)


def _telling(learner: Learner, reference: Callable[[], Learner]) -> Iterator[list[str]]:
    """The strings that L* tells a model's states apart by; and then, as it may be the wrong DFA, the reference's.

    Where a model goes astray, its states multiply until they reach the limit, so the last table is the richest.
    """
    for make in (lambda: learner), reference:
        each = make()
        with suppress(Stop):
            for hypothesis in each.rounds():
                cells = [prefix + suffix for prefix in each.table.prefixes for suffix in each.table.suffixes]
                yield [*each.counterexamples, *each.tests.tours(hypothesis), *cells]
                if len(hypothesis) > _SEARCHED_STATES // 10 and each is not learner:
                    break
        each.teacher.clock.check()
        yield from each.table.cells()
        for last in each.hypotheses[-1:]:
            yield [*each.tests.short(FRESH), *each.tests.fresh(last, FRESH)]


def _agreement_note(learner: Learner, share: float, tested: int) -> str:
    strings = "strings that it has seen before," if learner.tests.exhausted else "fresh strings"
    return f"agrees on {percent(share)} of {tested:,} {strings} of up to {learner.teacher.length} symbols"


def _best(learner: Learner) -> Hypothesis:
    """The hypothesis that agrees most often, and of those the latest."""
    teacher = learner.teacher
    constant = [Hypothesis(np.zeros((1, len(teacher.letters)), int), np.array([x]), teacher.alphabet) for x in (1, 0)]
    small = [x for x in learner.hypotheses if len(x.endings) <= learner.table.max_states][-_CANDIDATES:]
    candidates = [*reversed(small), *constant]
    strings = [*learner.examples, *learner.counterexamples, *learner.tests.fresh(candidates[0], FRESH)]
    verdicts, symbols = teacher(strings), encoded(strings)
    return max(candidates, key=lambda hypothesis: (hypothesis.dfa.answers_to(symbols) == verdicts).sum())


def _with_best_start(hypothesis: Hypothesis) -> DFA:
    """An s-op has no verdict on the empty input, so that one is whichever takes fewer states."""
    table, alphabet = np.vstack([hypothesis.table, hypothesis.table[0]]), hypothesis.dfa.alphabet
    both = [minimal_dfa(table, np.append(hypothesis.accepting, x), alphabet, len(hypothesis)) for x in (False, True)]
    return min(both, key=lambda dfa: len(dfa.states))


def _verdict(learner: Learner, proved: bool, allowance: float) -> str:
    if learner.stopped:
        return f"unfinished: L* was stopped by {learner.stopped}, and this is the best automaton so far"
    if proved:
        return "extracted by L*, and proved equal to its target"
    if allowance:
        return f"extracted by L* with an allowance of {allowance:.3g} for wrong labels"
    how = "conformance tests"
    if learner.abstraction:
        how = f"an abstraction of {counted(learner.abstraction.cells, 'cell')}"
    return f"extracted by L*: {how} and sampling found no counterexample, which is not a proof"
