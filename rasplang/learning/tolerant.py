"""L* for a target with a few wrong labels.

A wrong label in the table becomes a state, or a whole path of them. So each hypothesis is tidied: states are merged,
and labelled by majority, unless they explain enough test strings to be worth their place. And the table grows by the
suffix of the transition that the most counterexamples blame, where wrong labels blame transitions at random.
"""

from __future__ import annotations

from collections import Counter

import numpy as np

from rasplang.automata.encoding import Array
from rasplang.automata.walks import Walk, explore
from rasplang.learning.lstar import Learner
from rasplang.learning.observations import Hypothesis
from rasplang.learning.trials import encoded, shortlex

_PATIENCE = 6  # rounds without a better automaton, once one is within the allowance
_NEIGHBOURS = 4
_VOTERS = 60
_MOST_TESTS = 12_000


class Evidence:
    """Test strings with the target's verdicts. Those of the user's examples are worth a path of states."""

    def __init__(self, learner: Learner, allowance: float) -> None:
        self.learner, self.allowance = learner, allowance
        self.strings: list[str] = []
        self.trusted = set(learner.examples)
        self.add([*learner.examples, *learner.tests.short(500)])

    def add(self, strings: list[str]) -> None:
        teacher = self.learner.teacher
        fitting = [string for string in strings if len(string) <= teacher.limit and (string or teacher.has_empty)]
        strings = list(dict.fromkeys(self.strings + fitting))
        strings = strings if len(strings) <= _MOST_TESTS else strings[: _MOST_TESTS // 2] + strings[-_MOST_TESTS // 2 :]
        self.verdicts, self.strings, self.encoded = teacher(strings), strings, encoded(strings)
        self.price = max(2.0, self.allowance * len(strings) / 25)
        """How many strings a state must explain."""
        self.weights = np.array([self.price * len(string) + 1 if string in self.trusted else 1 for string in strings])

    def mistakes(self, hypothesis: Hypothesis) -> Array:
        return hypothesis.dfa.answers_to(self.encoded) != self.verdicts

    def cost(self, hypothesis: Hypothesis) -> float:
        return self.weights @ self.mistakes(hypothesis) + self.price * len(hypothesis)

    def fitted(self, table: Array, start: int) -> tuple[float, Hypothesis]:
        """What the table reaches from `start`, with each state labelled by majority; and its cost."""
        self.learner.teacher.clock.check()
        table, alphabet = explore(Walk(start, table.tolist().__getitem__, bool))[1], self.learner.teacher.alphabet
        ends = Hypothesis(table, np.zeros(len(table), bool), alphabet).dfa.ends(self.encoded)
        counts = np.bincount(2 * ends + self.verdicts, self.weights, minlength=2 * len(table)).reshape(-1, 2)
        return counts.min(1).sum() + self.price * len(table), Hypothesis(table, counts[:, 1] > counts[:, 0], alphabet)

    def tidied(self, hypothesis: Hypothesis) -> Hypothesis:
        """Send all that leads to a state to a similar one instead, for as long as that lowers the cost."""
        cost, best = self.fitted(hypothesis.table, 0)
        probes = [*self.learner.table.suffixes, *self.learner.tests.short(60)]
        state, improved = len(best), False
        while state or improved:
            if not state:
                state, improved = len(best), False
            state -= 1
            signs = np.array(list(map(best.verdicts, probes)))
            nearest = np.argsort((signs != signs[:, state, None]).sum(0), kind="stable")
            others = nearest[nearest != state][:_NEIGHBOURS].tolist()
            merged = [self.fitted(np.where(best.table == state, to, best.table), 0 if state else to) for to in others]
            if merged and (lowest := min(merged, key=lambda pair: pair[0]))[0] < cost:
                (cost, best), improved = lowest, True
                state = min(state, len(best))
        return best


def learn_with_errors(learner: Learner, allowance: float) -> None:
    """Leaves each better automaton at the end of the learner's hypotheses."""
    evidence, tests, table, waited = Evidence(learner, allowance), learner.tests, learner.table, 0.0
    while True:
        hypothesis = learner.hypothesis()
        evidence.add(tests.fresh(hypothesis, 600) + tests.detours(hypothesis, table.suffixes, 400))
        tidy = evidence.tidied(hypothesis)
        evidence.add(tests.fresh(tidy, 600) + tests.nestings(tidy, 100))
        if not learner.hypotheses or evidence.cost(tidy) < evidence.cost(learner.hypotheses[-1]):
            learner.hypotheses.append(tidy)
            waited = 0
        mistakes, own = evidence.mistakes(learner.hypotheses[-1]), evidence.mistakes(hypothesis)
        rough = own.mean() > allowance  # then most of its own counterexamples are real
        waited += 0.25 if rough else 1
        allowed = mistakes.mean() <= allowance and not (evidence.weights[mistakes] > 1).any()
        if allowed and (waited >= _PATIENCE or not mistakes.any() or not own.any()):
            return
        if not own.any():
            learner.hypotheses.append(hypothesis)
            return
        wrong = (own & mistakes if (own & mistakes).any() and not rough else own).nonzero()[0]
        voters = [evidence.strings[at] for at in tests.random.permutation(wrong)]
        if len(learner.counterexamples) % 2:  # where accepted strings are rare, only short ones stand out from noise
            voters = sorted(voters, key=len)[:3]
        voters = [string for string in voters if string in evidence.trusted] or voters[:_VOTERS]
        blamed = table.blame(hypothesis, voters)
        votes = Counter((state, rest[0]) for state, rest in blamed)
        _, rest = min(blamed, key=lambda x: (-votes[x[0], x[1][0]], shortlex(x[1])), default=(0, ""))
        learner.counterexamples.append(min(voters, key=shortlex))
        table.add(rest[1:])
