"""`language_model`: fit a recurrent net to predict each next symbol, and the end."""

from __future__ import annotations

import copy
import math
import time
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import one_hot

from rasplang import limits, progress
from rasplang.atoms import Atom, as_int, as_positive, as_vocab, describe, show
from rasplang.automata.base import Reader
from rasplang.automata.data import Samples, samples
from rasplang.automata.encoding import encode
from rasplang.automata.names import Names
from rasplang.automata.predictors import END, along, draw_from, predictor_of
from rasplang.automata.sampling import typical_strings
from rasplang.automata.steppers import is_recurrent
from rasplang.automata.wfsa import WFSA
from rasplang.errors import RaspError
from rasplang.nets.architectures import ARCHITECTURES
from rasplang.nets.base import Net, assemble, check_weights, seeded
from rasplang.nets.language import LanguageModel, around, predicting
from rasplang.training.optimiser import Optimiser

_CELLS = ("lstm", "gru", "srnn")
_DRAWN, _DRAWN_LENGTH = 6_000, 48
_MOST_HELD_OUT, _FEWEST_TO_SPLIT = 1_000, 500
_CHECK_EVERY, _WARM_UP, _PATIENCE, _HALVINGS = 50, 20, 4, 3
_MOST_CELLS = 100_000_000
_LONGEST_MEMORY = 6.0  # the log of about 400 symbols


class Texts(NamedTuple):
    """`ids` is [string, 1 + position], with BOS first. Without `odds`, each position's label is what comes next."""

    ids: Tensor
    lengths: Tensor
    ended: Tensor
    odds: Tensor | None

    def take(self, rows: Any) -> Texts:
        width = 1 + int(self.lengths[rows].max())
        odds = None if self.odds is None else self.odds[rows, :width]
        return Texts(self.ids[rows, :width], self.lengths[rows], self.ended[rows], odds)

    def surprise(self, net: Net) -> tuple[Tensor, Tensor]:
        """The summed cross-entropy, and over how many positions."""
        logs, odds = net(self.ids).log_softmax(-1), self.odds
        if odds is None:
            odds = one_hot((self.ids.roll(-1, 1) - 1) % logs.shape[-1], logs.shape[-1])  # padding comes out as the end
            odds = odds * (torch.arange(logs.shape[1]) < (self.lengths + self.ended)[:, None])[..., None]
        return -(odds * logs).sum(), odds.sum()


def language_model(
    target: Any,
    arch: str = "lstm",
    width: int = 32,
    vocab: Any = None,
    max_len: Any = None,
    steps: int = 3000,
    batch_size: int = 64,
    rate: float = 0.01,
    seed: int = 0,
) -> LanguageModel:
    """An "lstm", "gru" or "srnn" fitted to predict the next symbol. It answers a string with its probability.

    The target is a list of strings or samples; a WFSA of probabilities; or an automaton, grammar or counter machine,
    whose strings are drawn. Strings are cut at `max_len`. Training ends when it stops gaining, or on Ctrl-C. A
    recurrent net that already has an output for each symbol, and a last one for the end, is taken as it is.
    """
    if isinstance(target, Net):
        return _wrapped(target)
    if not isinstance(arch, str) or arch.lower() not in _CELLS:
        raise RaspError(f"a language model's arch is one of {show(_CELLS)}, but got {describe(arch)}")
    kind, shape = ARCHITECTURES[arch.lower()], {"width": as_int(width, "width", 1, limits.MODEL_WIDTH)}
    steps, batch_size = as_int(steps, "steps", 1), as_int(batch_size, "batch_size", 1, 65_536)
    rate, seed = as_positive(rate, "rate"), as_int(seed, "seed", 0)
    max_len = None if max_len is None else as_int(max_len, "max_len", 1, limits.TRAINED_LENGTH)
    alphabet, texts = _texts(target, vocab, max_len, seed)
    check_weights(assemble(kind, predicting(alphabet), shape, None).size, "use a smaller width")
    start = seeded(kind, predicting(alphabet), shape, seed)
    if kind.arch != "srnn":  # the second gate keeps the memory: some units begin with a long one, as counting needs
        gates = start.get_parameter("cell.weight_ih_l0").data
        gates[width : 2 * width] += torch.linspace(0, _LONGEST_MEMORY, width)[:, None]
    with start.fitting_threads(batch_size * texts.ids.shape[1]), torch.enable_grad():
        best, record = _fit(start, texts, steps, batch_size, rate, seed)
    net = around(best)
    net.record, net.source = record, target if isinstance(target, Reader) else None
    return net


def _wrapped(net: Any) -> LanguageModel:
    if isinstance(net, LanguageModel):
        return net
    wanted, readout = [*net.vocab, END], net.interface.readout
    if (
        not is_recurrent(net)
        or readout.kind != "classes"
        or list(readout.classes) not in (wanted, [*range(len(wanted))])
    ):
        hint = (
            f"its head needs a logit for each symbol in order, and then the end: adapt it with classes={show(wanted)}"
        )
        raise RaspError("this net is not a recurrent one that predicts the next symbol", hint=hint)
    return around(net)


def _texts(target: Any, vocab: Any, max_len: int | None, seed: int) -> tuple[tuple[Atom, ...], Texts]:
    odds = None
    if isinstance(target, WFSA):
        predictor, alphabet = predictor_of(target, "the target", vocab)
        count = min(_DRAWN, _MOST_CELLS // ((max_len or _DRAWN_LENGTH) * (len(alphabet) + 1)))
        numbers, lengths, ended = draw_from(predictor, count, max_len or _DRAWN_LENGTH, np.random.default_rng(seed))
        odds = torch.from_numpy(along(predictor, numbers, lengths))
    else:
        data = _samples(target, max_len, seed)
        alphabet = tuple(Names("a symbol", [*(() if vocab is None else as_vocab(vocab)), *data.alphabet]).atoms)
        longest = max_len or limits.TRAINED_LENGTH
        symbols, lengths = encode([string[:longest] for string in data], Names("a symbol", alphabet))
        ended = np.array([len(string) <= longest for string in data])
        if len(data) * lengths.max() > _MOST_CELLS:
            message = f"{len(data):,} strings of up to {lengths.max():,} symbols are over the limit of {_MOST_CELLS:,}"
            raise RaspError(message, hint="pass a smaller max_len")
        numbers = np.zeros((len(data), lengths.max()), np.int64)
        numbers[np.arange(numbers.shape[1]) < lengths[:, None]] = symbols
    if not 0 < len(alphabet) <= limits.VOCABULARY or END in alphabet:
        raise RaspError(f'a language model needs 1 to {limits.VOCABULARY:,} symbols, and "" stands for the end')
    ids = np.pad((numbers + 1) * (np.arange(numbers.shape[1]) < lengths[:, None]), ((0, 0), (1, 0)))
    return alphabet, Texts(torch.from_numpy(ids), torch.from_numpy(lengths), torch.from_numpy(ended), odds)


def _samples(target: Any, max_len: int | None, seed: int) -> Samples:
    if isinstance(target, Reader):
        data = samples(typical_strings(target, _DRAWN, max_len, seed), alphabet=target.alphabet)
    elif isinstance(target, Samples | list | tuple | dict):
        data = samples(target)
    else:
        hint = "read(path) gives the samples in a file" if isinstance(target, str) else None
        message = f"a language model learns from strings, an automaton or a grammar, but got {describe(target)}"
        raise RaspError(message, hint=hint)
    if data.labels is not None:
        data = samples([string for string, label in zip(data, data.labels) if label], alphabet=data.alphabet)
    if not data:
        raise RaspError("there are no accepted strings to learn from", hint="a larger max_len may reach some")
    return data


def _fit(net: Net, texts: Texts, steps: int, batch_size: int, rate: float, seed: int) -> tuple[Net, dict[str, Any]]:
    """The rate is halved whenever the held-out loss stalls."""
    random, started = torch.Generator().manual_seed(seed), time.perf_counter()
    rows = torch.randperm(len(texts.ids), generator=random)
    held = min(_MOST_HELD_OUT, len(rows) // 10) * (len(rows) >= _FEWEST_TO_SPLIT)
    pool, judged = rows[held:], rows[: held or len(rows)]
    judges = [texts.take(some) for some in judged[texts.lengths[judged].argsort()].split(250)]

    @torch.no_grad()
    def loss_of(candidate: Net) -> float:
        sums = torch.tensor([judge.surprise(candidate) for judge in judges]).sum(0)
        return float(sums[0] / sums[1])

    optimiser, weights, curve = Optimiser(net), list(net.parameters()), []
    best, lowest, stopped = copy.deepcopy(net), loss_of(net), "out of steps"
    step = waited = halvings = 0
    try:
        with progress.bar(f"training a {net.arch} language model") as report:
            for step in range(1, steps + 1):
                surprise, count = texts.take(pool[torch.randint(len(pool), (batch_size,), generator=random)]).surprise(
                    net
                )
                gradients = torch.autograd.grad(surprise / count, weights, materialize_grads=True)
                optimiser.step(list(gradients), rate * min(1, step / _WARM_UP) / 2**halvings)
                if step % _CHECK_EVERY and step < steps:
                    continue
                loss = loss_of(optimiser.average)
                curve.append({"step": step, "loss": loss})
                report(step / steps, f"step {step:,}, perplexity {math.exp(min(loss, 99)):.4f}")
                waited = 0 if loss < lowest - 1e-4 else waited + 1
                if loss < lowest:
                    best, lowest = copy.deepcopy(optimiser.average), loss
                if waited == _PATIENCE:
                    waited, halvings = 0, halvings + 1
                if halvings > _HALVINGS:
                    stopped = "no more progress"
                    break
    except KeyboardInterrupt:
        stopped = "interrupted, so this is the best so far"
    record = {"steps": step, "seconds": time.perf_counter() - started, "stopped": stopped, "seed": seed, "curve": curve}
    return best, record | {"perplexity": math.exp(lowest), "tested": len(judged), "unseen": bool(held)}
