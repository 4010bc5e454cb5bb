"""L* against AALpy and lstar_extraction, on the same nets in one run.

python benchmarks/extraction.py LSTAR_FOLDER [AALPY_FOLDER]

The first is a checkout of tech-srl/lstar_extraction. AALpy must be installed, or else lie in the second.
"""

from __future__ import annotations

import contextlib
import io
import random
import sys
import time
from collections.abc import Callable
from typing import Any
from unittest.mock import MagicMock

import numpy as np
import torch
from timing import duration, fastest, ratio

import rasplang as rl
from rasplang.grids import table

RUNS = 5


class Stepped:
    """A net as both peers want it: a symbol at a time, and whole words through torch's own loop."""

    def __init__(self, net: Any) -> None:
        self.net, self.alphabet = net, "".join(net.vocab)
        self.ids = {symbol: torch.tensor([number]) for number, symbol in enumerate(net.vocab, 1)}
        self.numbers = {symbol: number for number, symbol in enumerate(net.vocab, 1)}

    def verdict(self, state: Any) -> bool:
        return bool(self.net.interface.readout.classes[int(self.net.read(state).argmax())])

    def get_first_RState(self) -> tuple[list[float], bool]:
        return self.net.start(1)[0].tolist(), self.verdict(self.net.start(1))

    def get_next_RState(self, vector: list[float], symbol: str) -> tuple[list[float], bool]:
        state = self.net.step(torch.tensor([vector]), self.ids[symbol])
        return state[0].tolist(), self.verdict(state)

    def classify_word(self, word: str) -> bool:
        return self.verdict(self.net.hidden(torch.tensor([[0, *map(self.numbers.get, word)]]))[:, -1])


def by_lstar_extraction(net: Any, language: Any) -> Any:
    from Extraction import extract

    examples = [rl.strings(language, accepted=verdict, limit=1)[0] for verdict in (True, False)]
    with contextlib.redirect_stdout(io.StringIO()):
        found = extract(Stepped(net), time_limit=5, starting_examples=examples)
    return rl.DFA(found.delta, found.q0, list(found.F))


def by_aalpy(learner: str, alphabet: list[Any], system: Any, truth: Any = None) -> Any:
    """With its random W-method at the default settings, or with its perfect oracle."""
    from aalpy import learning_algs, oracles

    random.seed(0)
    oracle = oracles.RandomWMethodEqOracle(alphabet, system)
    if truth is not None:
        oracle = oracles.PerfectKnowledgeEqOracle(alphabet, system, truth)
    return getattr(learning_algs, learner)(alphabet, system, oracle, "dfa", print_level=0)


def from_aalpy(found: Any) -> Any:
    moves = {x.state_id: {symbol: to.state_id for symbol, to in x.transitions.items()} for x in found.states}
    return rl.DFA(moves, found.initial_state.state_id, [x.state_id for x in found.states if x.is_accepting])


def net_system(net: Any) -> Any:
    from aalpy.base import SUL

    class System(SUL):
        stepped = Stepped(net)

        def pre(self) -> None:
            self.state = net.start(1)

        def post(self) -> None:
            pass

        def step(self, symbol: Any) -> bool:
            if symbol is not None:
                self.state = net.step(self.state, self.stepped.ids[symbol])
            return self.stepped.verdict(self.state)

    return System()


def cell(job: Callable[[], Any], language: Any, ours: float, convert: Any = lambda found: found) -> str:
    seconds, found = fastest(job, RUNS)
    return f"{duration(seconds)}, {ratio(seconds / ours)}" + ", wrong" * (not rl.equivalent(convert(found), language))


def row(name: str, language: Any, ours: Callable[[], Any], system: Any, truth: Any = None) -> tuple[list[str], float]:
    seconds, found = fastest(ours, RUNS)
    cells = [name, duration(seconds) + ", wrong" * (not rl.equivalent(found, language))]
    for learner in ("run_Lstar", "run_KV"):
        job = lambda learner=learner: by_aalpy(learner, list(language.alphabet), system(), truth)  # noqa: E731
        cells.append(cell(job, language, seconds, from_aalpy))
    return cells, seconds


def on_net(language: Any) -> list[str]:
    net = rl.train(language, arch="gru")
    with torch.inference_mode():
        cells, seconds = row(f"GRU, {language.name}", language, lambda: rl.extract(net), lambda: net_system(net))
        return [*cells, cell(lambda: by_lstar_extraction(net, language), language, seconds)]


def on_dfa(states: int) -> list[list[str]]:
    from aalpy.automata import Dfa
    from aalpy.SULs import AutomatonSUL

    rng = np.random.default_rng(0)
    targets = rng.integers(states, size=(states, 4))
    targets[:, 0] = np.roll(np.arange(states), -1)  # so that every state is reached
    moves = {state: dict(zip("abcd", row)) for state, row in enumerate(targets.tolist())}
    accepting = rng.integers(2, size=states).astype(bool).tolist()
    dfa = rl.DFA(moves, 0, [state for state in moves if accepting[state]])
    theirs = Dfa.from_state_setup({f"s{x}": (accepting[x], {k: f"s{to}" for k, to in moves[x].items()}) for x in moves})

    def function(text: str) -> bool:
        state = 0
        for symbol in text:
            state = moves[state][symbol]
        return accepting[state]

    name, system = f"DFA of {len(rl.minimize(dfa).states)} states", lambda: AutomatonSUL(theirs)
    return [
        row(f"{name}, exact oracle", dfa, lambda: rl.extract(dfa), system, theirs.copy())[0],
        row(f"{name}, black box", dfa, lambda: rl.extract(function, vocab="abcd"), system)[0],
    ]


def main() -> None:
    if len(sys.argv) < 2:
        raise SystemExit(__doc__)
    sys.path += sys.argv[1:]
    time.clock = time.process_time  # lstar_extraction is older than Python 3.8, and draws each hypothesis
    sys.modules |= {name: MagicMock() for name in ("graphviz", "IPython", "IPython.display")}
    import DFA

    DFA.DFA.draw_nicely = lambda *arguments, **options: None
    library = rl.loads('load "tomita"; load "regular";')
    rows = [on_net(language) for language in [*library["tomita"].values(), library["first_last"]]]
    print(table([["target", "ours", "AALpy L*", "AALpy KV", "lstar_extraction"], *rows, *on_dfa(200)]))


if __name__ == "__main__":
    main()
