"""`extract_grammar`: pattern rules from L*'s sequence of hypotheses (Yellin and Weiss 2021).

On a context-free target L* never ends: each hypothesis is the one before with some patterns grafted on. Each place
where a graft is seen gives it a vote. A net's slips differ from place to place, so they get few.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from rasplang.atoms import as_int, counted, percent, show_input
from rasplang.automata.cfg import Grammar
from rasplang.learning.fragments import Graft, Instance, Pattern, decompose, is_start
from rasplang.learning.lstar import Learner
from rasplang.learning.observations import Hypothesis
from rasplang.learning.rules import pattern_text, to_cfg
from rasplang.learning.teachers import Clock, Stop, Teacher
from rasplang.learning.trials import decoded, encoded, shortlex

_GROWTH = 1.5  # of the hypothesis, between two grammars
_GOOD_ENOUGH = 0.95  # for a net, whose verdicts on long strings fit no grammar
_MOST_GRAFTS = 120
_WITNESSES = 400


class _Guess(NamedTuple):
    grammar: Grammar
    grafts: dict[Graft, int]
    """With their votes."""
    outvoted: int


def extract_grammar(
    target: Any,
    votes: int = 2,
    vocab: Any = None,
    max_len: Any = None,
    seconds: float = 60,
    max_states: int = 2000,
    examples: Any = None,
    accept: Any = None,
    seed: int = 0,
) -> Grammar:
    """A context-free grammar for what a language model, or anything that `extract` takes, accepts.

    L* gives ever larger DFAs, and the patterns that are grafted on at `votes` places or more become the rules. Printing
    the result says how often it agrees on fresh strings, which is no proof. After `seconds`, at `max_states` or on
    Ctrl-C it is the best so far, and says so. Give some accepted `examples` if such strings are long and rare.
    """
    clock, votes = Clock(seconds), as_int(votes, "votes", 1)
    teacher = Teacher(target, vocab, max_len, accept, clock)
    learner = Learner(teacher, examples, max_states, seed, abstract=False)
    election, guesses, size = _Election(learner, votes), list[_Guess](), 0.0
    enough = _GOOD_ENOUGH if hasattr(teacher.target, "record") else 1
    with learner.within_limits("extracting a grammar"):
        for hypothesis in learner.rounds(election.overreach):
            election.count(hypothesis)
            if len(hypothesis) >= size * _GROWTH:
                size = len(hypothesis)
                guesses.append(guess := election.guess())
                settled = len(guesses) > 1 and guesses[-2].grammar.rules == guess.grammar.rules
                if settled and election.judged(guess.grammar)[0] >= enough:
                    guesses = [guess]
                    break
        else:
            guesses.append(election.guess())
            guesses.append(_Guess(_right_linear(learner.hypotheses[-1]), {}, 0))
    if learner.stopped:
        clock.seconds = 1.2 * clock.elapsed + 1
        guesses += election.last_guess(bool(guesses))
        clock.lift()
    best = max(guesses, key=lambda x: (round(election.judged(x.grammar)[0], 2), -len(x.grammar.rules)))
    agreement, tested, wrong = election.judged(best.grammar)
    notes = [
        f"unfinished: L* was stopped by {learner.stopped}, and this is the best grammar so far"
        if learner.stopped
        else "extracted by L* and pattern rules, which is not a proof"
        if best.grafts
        else "L* came to an end, so this is the grammar of a DFA, which is not a proof that the target is regular",
        f"agrees on {percent(agreement)} of {tested:,} test strings that either of the two accepts, "
        f"drawn up to {teacher.length} symbols"
        + "".join(f"; it differs on {show_input(teacher.tokens(string))}" for string in wrong),
        f"{counted(len(best.grafts), 'graft')} kept and {best.outvoted:,} outvoted, from "
        f"{counted(len(learner.hypotheses), 'DFA')} of up to {max(map(len, learner.hypotheses), default=1):,} states "
        f"in {clock.elapsed:.2f} s",
    ]
    patterns = [_described(graft, count, teacher) for graft, count in best.grafts.items()]
    return best.grammar.noted(
        notes, finished=not learner.stopped, agreement=agreement, tested=tested, patterns=patterns
    )


class _Election:
    def __init__(self, learner: Learner, votes: int) -> None:
        self.learner, self.teacher, self.votes = learner, learner.teacher, votes
        self.start: Pattern | None = None
        self.seen: set[Instance] = set()

    def overreach(self, hypothesis: Hypothesis) -> str | None:
        """A string that only the hypothesis accepts. One without any is a part of the target's infinite automaton."""
        tests, part = self.learner.tests, self.learner.table.trimmed(hypothesis)
        return part.refuted(self.teacher, tests.tours(part) + tests.loops(part))

    def count(self, hypothesis: Hypothesis) -> None:
        if 0 in (part := self.learner.table.trimmed(hypothesis)).endings:
            self.start, instances = decompose(part)
            self.seen.update(instances)

    def guess(self) -> _Guess:
        """The start is seen at only one place, so a graft on it counts the votes of its pattern anywhere."""
        if self.start is None:
            return _Guess(Grammar({"S": []}, self.teacher.alphabet), {}, 0)
        own, anywhere = Counter(x.graft for x in self.seen), Counter(x.graft.pattern for x in self.seen)
        votes = {x: anywhere[x.pattern] if is_start(x.host) else own[x] for x in own}
        elected = sorted((x for x in votes if votes[x] >= self.votes), key=lambda x: (-votes[x], x))
        kept = self._needed(self._sound(self._reachable(elected)[:_MOST_GRAFTS]))
        return _Guess(self._grammar(kept), {graft: votes[graft] for graft in kept}, len(votes) - len(elected))

    def last_guess(self, optional: bool) -> list[_Guess]:
        try:
            return [self.guess()]
        except Stop:
            self.start = None
            return [] if optional else [self.guess()]

    def judged(self, grammar: Grammar) -> tuple[float, int, list[str]]:
        """Of the test strings that either accepts: the share that both do, their count, and the shortest fault.

        They are the grammar's strings, their near misses, and the target's.
        """
        learner, random = self.learner, self.learner.tests.random
        own, letters = self._drawn(grammar, 600, self.teacher.length), self.teacher.letters
        places = (random.random(len(own)) * list(map(len, own))).astype(int).tolist()
        swaps = random.integers(len(letters) + 1, size=len(own)).tolist()
        missed = [x[:at] + "".join(letters[swap : swap + 1]) + x[at + 1 :] for x, at, swap in zip(own, places, swaps)]
        theirs = learner.examples + learner.counterexamples + learner.tests.short(300)
        theirs += [x for last in learner.hypotheses[-1:] for x in decoded(*learner.tests.accepted(last, 600))]
        strings = self._askable(own + missed + theirs)
        verdicts = self.teacher(strings), grammar.answers_to(encoded(strings))
        wrong, count = np.not_equal(*verdicts).nonzero()[0], int(np.logical_or(*verdicts).sum())
        return 1 - len(wrong) / max(count, 1), count, [strings[at] for at in wrong[:1]]

    def _grammar(self, grafts: Sequence[Graft]) -> Grammar:
        self.teacher.clock.check()
        return to_cfg(self.start or (), grafts, self.teacher.alphabet)

    def _reachable(self, grafts: list[Graft]) -> list[Graft]:
        """Each after one that brings its host, and otherwise in the order given."""
        hosts, found, left = {self.start}, [], list(grafts)
        while graft := next((x for x in left if x.host in hosts), None):
            hosts.add(graft.pattern)
            found.append(graft)
            left.remove(graft)
        return found

    def _sound(self, grafts: list[Graft]) -> list[Graft]:
        """Without those whose new strings the target mostly rejects, as when a slip is repeated."""
        kept: list[Graft] = []
        before = self._grammar(kept)
        for graft in grafts:
            after = self._grammar([*kept, graft])
            strings = self._askable(self._drawn(after, 100, self._short(after)))
            new = [x for x, old in zip(strings, before.answers_to(encoded(strings))) if not old]
            if not new or self.teacher(new).mean() >= 0.8:
                kept, before = [*kept, graft], after
        return self._reachable(kept)

    def _needed(self, grafts: list[Graft]) -> list[Graft]:
        """Without those that add nothing, such as a pattern that was first seen in part. The least voted go first."""
        whole, last = self._grammar(grafts), self.learner.hypotheses[-1]
        strings = sorted(
            {*self._drawn(whole, _WITNESSES, self._short(whole)), *self.learner.tests.tours(last)}, key=len
        )
        witnesses = encoded(strings)
        witnesses = witnesses.chosen(whole.answers_to(witnesses))
        few = witnesses.chosen(np.arange(len(witnesses.lengths)) < 60)
        for graft in grafts[::-1]:
            if graft in grafts:
                grammar = self._grammar(rest := self._reachable([x for x in grafts if x != graft]))
                grafts = rest if grammar.answers_to(few).all() and grammar.answers_to(witnesses).all() else grafts
        return grafts

    def _short(self, grammar: Grammar) -> int:
        return min(self.teacher.limit, max(12, 4 * max(len(option) for _, option in grammar.rules)))

    def _drawn(self, grammar: Grammar, count: int, longest: int) -> list[str]:
        arrays = [
            grammar.deriver.draw(size, count // longest + 1, self.learner.tests.random)
            for size in range(1, longest + 1)
        ]
        return [string for rows in arrays for string in decoded(rows, np.full(len(rows), rows.shape[1]))]

    def _askable(self, strings: list[str]) -> list[str]:
        return sorted(
            {x for x in strings if (not self.teacher.has_empty) <= len(x) <= self.teacher.limit}, key=shortlex
        )


def _right_linear(hypothesis: Hypothesis) -> Grammar:
    """Where L* ends, the language is regular."""
    live, alphabet = sorted(hypothesis.endings), hypothesis.dfa.alphabet
    rules: dict[str, list[Any]] = {"S0": []}
    for state in live:
        options = [
            [alphabet[on], [f"S{to}"]] for on, to in enumerate(hypothesis.rows[state]) if to in hypothesis.endings
        ]
        rules[f"S{state}"] = options + [[]] * bool(hypothesis.accepting[state])
    return Grammar(rules, alphabet)


def _described(graft: Graft, votes: int, teacher: Teacher) -> dict[str, Any]:
    host, pattern = (pattern_text(x, teacher.alphabet) for x in (graft.host, graft.pattern))
    about = {"pattern": pattern, "host": host, "start": is_start(graft.host), "entry": graft.entry, "exit": graft.exit}
    return about | {"kind": "circular" if graft.entry == graft.exit else "serial", "votes": votes}
