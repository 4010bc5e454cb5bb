"""Which state of a DFA a model is in after a prefix, judged by how it answers on what may follow."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import chain
from typing import Any

import numpy as np

from rasplang.analysis.trials import Trials
from rasplang.atoms import Atom, Tokens, is_characters
from rasplang.errors import RaspError

MOST_SUFFIXES = 60

_TRIED, _SYMBOLS, _SHORT_SUFFIXES, _LONG_SUFFIXES = 120, 3, 7, 10


class Exam:
    """The strings that a model is asked about. `tried` has prefixes that reach each state, the shortest among them."""

    def __init__(self, dfa: Any, trials: Trials, prefixes: list[tuple[Atom, ...]], max_len: int | None) -> None:
        self.dfa, self.trials, self.room = dfa, trials, max_len or 2**62
        self.table = dict(zip(trials.vocab, dfa.complete_table[:, dfa.columns(trials.vocab)].T))
        self.suffixes, verdicts = self._telling_suffixes()
        self.state_with = {row.tobytes(): state for state, row in reversed(list(enumerate(verdicts)))}
        self.like = [self.state_with[row.tobytes()] for row in verdicts]
        reaching: dict[int, list[Any]] = {}
        for prefix in prefixes if len(self.suffixes) <= MOST_SUFFIXES else ():
            if len(prefix) + 1 + len(self.suffixes[-1]) <= self.room:
                reaching.setdefault(self.state(prefix), []).append(prefix)
        each = max(1, _TRIED // (3 * len(reaching) or 1))
        chosen = (x for group in reaching.values() for x in sorted(group, key=len)[:each] + group[: 2 * each])
        self.tried = list(dict.fromkeys(chosen))
        self.symbols = [trials.inputs.random.permutation(len(trials.vocab))[:_SYMBOLS] for _ in self.tried]
        self.endings = list(map(tuple, trials.random(_LONG_SUFFIXES)))

    def state(self, tokens: Sequence[Atom]) -> int:
        state = self.dfa.start_index
        for token in tokens:
            state = self.table[token][state]
        return self.like[state]

    def _telling_suffixes(self) -> tuple[list[tuple[Atom, ...]], Any]:
        """The shortest few, and each longer one that splits states further; with each state's verdicts on them."""
        found: list[Any] = [((), self.dfa.accepting)]
        classes = found[0][1].astype(np.int64)
        for suffix, verdicts in found:
            for symbol, column in self.table.items():
                finer = np.unique(2 * classes + verdicts[column], return_inverse=True)[1]
                if finer.max() > classes.max() or len(found) < _SHORT_SUFFIXES:
                    found.append(((symbol, *suffix), verdicts[column]))
                    classes = finer
        return [suffix for suffix, _ in found], np.stack([verdicts for _, verdicts in found], 1)

    def shares(self, net: Any) -> list[tuple[float, Tokens | None]]:
        """For outputs, states, transitions and continuations: the share that is right, and a shortest witness."""
        vocab, tried = self.trials.vocab, self.tried
        steps = [[(*prefix, vocab[at]) for at in symbols] for prefix, symbols in zip(tried, self.symbols)]
        starts = list(dict.fromkeys(chain(tried, *steps)))
        short = {x: [x + suffix for suffix in self.suffixes] for x in starts}
        long = [[(x + ending)[: self.room] for ending in self.endings] for x in tried]
        asked = list(dict.fromkeys(chain(*short.values(), *long)))
        answers = self.trials.answers(net, asked)
        if any(isinstance(answer, str) for answer in answers):
            raise RaspError("this net answers with strings, and an automaton accepts or rejects")
        said = dict(zip(asked, np.array(answers, float) > 0.5))
        wrong = {x for x, verdict in zip(asked, self.dfa.answers(asked)) if said[x] != verdict}
        image = {x: self.state_with.get(np.array([said[y] for y in short[x]]).tobytes()) for x in starts}

        def astray(step: tuple[Atom, ...]) -> bool:
            return any(image[x] != self.state(x) for x in (step[:-1], step))

        faults = [[wrong & {x} for x in tried], [wrong.intersection(short[x]) for x in tried]]
        faults += [[set(filter(astray, row)) for row in steps]]
        faults += [[wrong.intersection(short[x] + row) for x, row in zip(tried, long)]]
        states = np.array(list(map(self.state, tried)))
        return [_share(column, states) for column in faults]


def _share(faults: list[set[Any]], states: Any) -> tuple[float, Tokens | None]:
    good = np.array([not found for found in faults])
    share = float(np.mean([good[states == state].mean() for state in np.unique(states)]))
    witness = min(chain(*faults), key=lambda tokens: (len(tokens), str(tokens)), default=None)
    return share, None if witness is None else _typed(witness)


def _typed(tokens: Sequence[Atom]) -> Tokens:
    return "".join(map(str, tokens)) if is_characters(tokens) else list(tokens)
