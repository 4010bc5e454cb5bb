"""Angluin's L*: hypotheses from the table, and the search for a string that refutes each."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

from rasplang import limits, progress
from rasplang.atoms import as_int
from rasplang.automata.cfg import Grammar
from rasplang.automata.counters import CounterMachine
from rasplang.automata.operations import counterexample
from rasplang.automata.predictors import draw_from, predictor_of
from rasplang.automata.sampling import typical_strings
from rasplang.automata.steppers import is_recurrent
from rasplang.automata.walks import BlowUp
from rasplang.learning.abstraction import Abstraction
from rasplang.learning.conformance import Tests
from rasplang.learning.observations import Hypothesis, Table
from rasplang.learning.teachers import Stop, Teacher
from rasplang.learning.trials import decoded, encoded, shortlex

FRESH = 1_000
_SHORT, _OWN, _DETOURS = 500, 1_000, 2_000


class Learner:
    """`hypotheses` lists those that were put to the test, and `counterexamples` what refuted them."""

    def __init__(self, teacher: Teacher, examples: Any, max_states: Any, seed: Any, abstract: bool = True) -> None:
        self.teacher, target = teacher, teacher.target
        self.table = Table(teacher, as_int(max_states, "max_states", 1, limits.EXTRACTED_STATES))
        self.tests = Tests(teacher, as_int(seed, "seed", 0))
        self.examples = [] if examples is None else teacher.strings(examples)
        self.examples += self._own_examples(seed)
        self.hypotheses: list[Hypothesis] = []
        self.counterexamples: list[str] = []
        self.stopped: str | None = None
        """Why it ended early, if it did."""
        self.tested = 0
        """How many fresh strings the last hypothesis passed."""
        self.exact = getattr(target, "kind", None) in ("dfa", "nfa") and teacher.alphabet == target.vocab
        self.exact &= not teacher.bounded and teacher.accepted is None
        vectors = abstract and (is_recurrent(target) or getattr(target, "kind", None) == "saturated")
        self.abstraction = Abstraction(self.table, teacher.stepper) if teacher.stepper and vectors else None
        self.report: Callable[[float, str], None] = lambda done, status: None
        short = self.tests.short(0 if self.exact else _SHORT)
        self._old, self._complete = sorted({*self.examples, *short}, key=shortlex), len(short[-1])
        self._encoded = encoded(self._old)
        self._verdicts: Any = None

    def _own_examples(self, seed: int) -> list[str]:
        """Strings that the target itself comes up with, if it can."""
        teacher, target = self.teacher, self.teacher.target
        if hasattr(target, "predictions"):
            predictor = predictor_of(target, "the target", teacher.alphabet)[0]
            numbers, lengths, ended = draw_from(predictor, _OWN, teacher.length, self.tests.random)
            return decoded(numbers[ended], lengths[ended])
        if isinstance(target, Grammar | CounterMachine) and teacher.alphabet == target.vocab:
            with suppress(BlowUp):
                return teacher.strings(typical_strings(target, _OWN, min(teacher.length, 100), seed))
        return []

    @contextmanager
    def within_limits(self, title: str) -> Iterator[None]:
        """Ends quietly at a limit or at Ctrl-C."""
        try:
            with progress.bar(title) as self.report:
                yield
        except Stop as stop:
            self.stopped = str(stop)
        except KeyboardInterrupt:
            self.stopped = "an interrupt"
        self.teacher.clock.lift()

    def rounds(self, first: Callable[[Hypothesis], str | None] = lambda hypothesis: None) -> Iterator[Hypothesis]:
        """Each hypothesis that explains all that is known and that `first` cannot refute. The last has passed."""
        while True:
            hypothesis = self.hypothesis()
            found = self.table.contradiction(hypothesis) or hypothesis.refuted(self.teacher, self.counterexamples)
            if not (found := found or first(hypothesis)):
                self.hypotheses.append(hypothesis)
                yield hypothesis
                if not (found := self._counterexample(hypothesis)):
                    return
                self.counterexamples.append(found)
            self.table.refine(hypothesis, found)

    def hypothesis(self) -> Hypothesis:
        clock, hypothesis = self.teacher.clock, self.table.hypothesis()
        clock.check()
        self.report(clock.elapsed / clock.seconds, f"{len(hypothesis):,} states, {self.teacher.queries:,} queries")
        return hypothesis

    def _counterexample(self, hypothesis: Hypothesis) -> str | None:
        """The cheapest searches come first."""
        teacher, tests = self.teacher, self.tests
        if self.exact:
            found = counterexample(hypothesis.dfa, teacher.target)
            if found is not None and len(found) > teacher.limit:
                raise Stop(f"the limit of {teacher.limit:,} symbols in a string")
            return teacher.strings([found])[0] if found else None
        teacher.reach(4 * (depth := max(map(len, hypothesis.access))))
        if self._verdicts is None:
            self._verdicts = teacher(self._old)
        wrong = (hypothesis.dfa.answers_to(self._encoded) != self._verdicts).nonzero()[0]
        old = [self._old[at] for at in wrong[:1]]
        if old and len(old[0]) <= self._complete + 1:
            return old[0]
        if self.abstraction:
            new = [self.abstraction.counterexample(hypothesis) or ""]
        else:
            new = tests.nestings(hypothesis, _SHORT) + tests.detours(hypothesis, self.table.suffixes, _SHORT)
        if shortest := hypothesis.refuted(teacher, old + new):
            return shortest
        if not self.abstraction:
            more = tests.detours(hypothesis, self.table.suffixes, _DETOURS + 2 * hypothesis.table.size)
            more += tests.runs(_SHORT)
            if shortest := hypothesis.refuted(teacher, more + tests.short(_DETOURS)):
                return shortest
        self.tested = len(fresh := tests.fresh(hypothesis, FRESH + 2 * hypothesis.table.size))
        if not (fault := hypothesis.refuted(teacher, fresh)) and teacher.outgrown(depth):
            raise Stop(f"the limit of {teacher.length} symbols in a test")
        return fault
