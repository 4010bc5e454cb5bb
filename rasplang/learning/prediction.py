"""Judging one next-symbol model against another, and the n-gram model to judge it beside."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np

from rasplang import limits
from rasplang.atoms import Atom, as_int, as_positive, as_tokens, describe, show
from rasplang.automata.data import Samples, samples
from rasplang.automata.encoding import Array, encode
from rasplang.automata.names import Names
from rasplang.automata.predictors import END, along, draw_from, predictor_of
from rasplang.automata.sampling import sample
from rasplang.automata.steppers import Stepper
from rasplang.automata.walks import Walk, explore
from rasplang.automata.wfsa import WFSA, check_weights
from rasplang.errors import RaspError

LONGEST = 50
"""Strings that are drawn for a test are cut here."""
_TIE = 1e-6


def next_symbols(model: Any, prefix: Any = "", vocab: Any = None) -> dict[Atom, float]:
    """The probability of each symbol after `prefix`, and under "" of the end, by a language model or a WFSA."""
    predictor, alphabet = predictor_of(model, "the model", vocab)
    strings = encode([tokens := as_tokens(prefix)], Names("a symbol", alphabet))
    if (strings.symbols == len(alphabet)).any():
        message = f"the prefix holds the unknown symbol {show(tokens[int(strings.symbols.argmax())])}"
        raise RaspError(message, hint=f"the symbols are {show(alphabet)}")
    return dict(zip([*alphabet, END], predictor.read(predictor.run(strings))[0].tolist()))


def wer(model: Any, target: Any, count: int = 1000, vocab: Any = None, seed: int = 0) -> float:
    """The word error rate: how often a model's likeliest next symbol, or the end, is not the target's. 0 is best.

    Both are language models or WFSAs of probabilities. The prefixes are those of `count` strings drawn from the target.
    """
    return error_rate(*_predictions(model, target, count, vocab, seed))


def ndcg(model: Any, target: Any, k: int = 5, count: int = 1000, vocab: Any = None, seed: int = 0) -> float:
    """How well a model ranks the `k` likeliest next symbols: their discounted probabilities by the target. 1 is best.

    Both are language models or WFSAs of probabilities. The prefixes are those of `count` strings drawn from the target.
    """
    found, wanted = _predictions(model, target, count, vocab, seed)
    discounts = 1 / np.log2(2 + np.arange(min(as_int(k, "k", 1), wanted.shape[1])))

    def gain(ranked: Array) -> Array:
        return np.take_along_axis(wanted, np.argsort(-ranked, 1, kind="stable")[:, : len(discounts)], 1) @ discounts

    return float((gain(found) / gain(wanted)).mean())


def error_rate(found: Array, wanted: Array) -> float:
    """Where the target has a tie, any of its likeliest symbols is right."""
    return float((wanted[np.arange(len(found)), found.argmax(1)] < wanted.max(1) - _TIE).mean())


def side_by_side(model: Stepper, target: Stepper, count: int, rng: np.random.Generator) -> tuple[Array, Array]:
    """Both distributions [prefix, symbol], on the prefixes of strings that are drawn from the target."""
    numbers, lengths, _ = draw_from(target, count, LONGEST, rng)
    inside = np.arange(1 + numbers.shape[1]) <= lengths[:, None]
    return along(model, numbers, lengths)[inside], along(target, numbers, lengths)[inside]


def _predictions(model: Any, target: Any, count: Any, vocab: Any, seed: Any) -> tuple[Array, Array]:
    vocab = getattr(target, "vocab", getattr(model, "vocab", None)) if vocab is None else vocab
    truth, alphabet = predictor_of(target, "the target", vocab)
    count = as_int(count, "count", 1, 2_000_000 // (len(alphabet) + 1))
    rng = np.random.default_rng(as_int(seed, "seed", 0))
    return side_by_side(predictor_of(model, "the model", alphabet)[0], truth, count, rng)


def ngram(target: Any, n: int = 3, count: int = 20_000, smoothing: float = 0.01, seed: int = 0) -> WFSA:
    """The WFSA that predicts each symbol from the n - 1 before it, fitted to strings or to `count` drawn from a model.

    A context that was never seen backs off to a shorter one. `smoothing` is added to the count of each next symbol.
    """
    n, smoothing = as_int(n, "n", 1, 100), 0.0 if smoothing == 0 else as_positive(smoothing, "smoothing")
    if hasattr(target, "vocab"):
        target = samples(sample(target, count=as_int(count, "count", 1), seed=seed), alphabet=target.vocab)
    if not isinstance(target, Samples | list | tuple) or not (data := samples(target)).alphabet:
        raise RaspError(f"ngram needs some strings, a language model or a WFSA, but got {describe(target)}")
    size = len(data.alphabet)
    symbols, lengths = encode(data.strings, Names("a symbol", data.alphabet))
    text, mark = "".join(map(chr, symbols.tolist())), chr(size)  # the mark begins and ends a string
    strings = Counter(mark + text[end - length : end] + mark for end, length in zip(lengths.cumsum(), lengths))
    grams: Counter[str] = Counter()
    for string, times in strings.items():
        for end in range(1, len(string)):
            grams[string[max(0, end + 1 - n) : end + 1]] += times
    counts: defaultdict[str, Array] = defaultdict(lambda: np.full(size + 1, smoothing))
    for gram, times in grams.items():
        for first in range(len(gram)):
            counts[gram[first:-1]][ord(gram[-1])] += times

    def known(context: str) -> str:
        return next(context[first:] for first in range(len(context) + 1) if context[first:] in counts)

    contexts, table = explore(Walk(known(mark), lambda state: [known(state + chr(x)) for x in range(size)], bool))
    if len(contexts) ** 2 * size > limits.WFSA_WEIGHTS:
        message = f"this {n}-gram model has {len(contexts):,} states, too many for {limits.WFSA_WEIGHTS:,} weights"
        raise RaspError(f"{message}, which is a WFSA's limit", hint="use a smaller n")
    odds = np.array([counts[context] / counts[context].sum() for context in contexts])
    return pdfa(table, odds, data.alphabet).noted([f"a {n}-gram model of {len(data):,} strings"])


def pdfa(table: Array, odds: Array, alphabet: Sequence[Atom]) -> WFSA:
    """From the targets [state, symbol] and each state's distribution, which ends with that of the end."""
    check_weights(len(table), len(alphabet))
    matrices = np.zeros((len(alphabet), len(table), len(table)))
    matrices[np.arange(len(alphabet)), table, np.arange(len(table))[:, None]] = odds[:, :-1]
    return WFSA(np.arange(len(table)) == 0, matrices, odds[:, -1], alphabet)
