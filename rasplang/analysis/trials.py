"""Running several models on the same inputs, and finding where they differ."""

from __future__ import annotations

import math
from collections.abc import Callable, Collection, Iterator, Sequence
from typing import Any

from rasplang import limits
from rasplang.atoms import Atom, Tokens, as_int, as_vocab, show
from rasplang.errors import RaspError
from rasplang.inputs import Inputs
from rasplang.protocol import TOLERANCE, Model, agree, check_vocab
from rasplang.training.sampling import telling_inputs

DEFAULT_LENGTH = 24


class Trials:
    """The inputs that all the models take. Beside an automaton, an s-op's answer is its last output.

    Beside something that accepts or rejects, so does a language model.
    """

    def __init__(self, models: Sequence[Model], vocab: Any, max_len: Any, seed: Any) -> None:
        self.models = models
        self.whole = any(model.whole for model in models)
        self.shortest = 0 if all(model.whole and getattr(model, "reads_empty", True) for model in models) else 1
        self.vocab = _shared_vocab(models) if vocab is None else as_vocab(vocab)
        for model in models:
            check_vocab(model, self.vocab)
        limit = min((model.max_len for model in models if model.max_len is not None), default=None)
        own = [model.max_len for model in models if model.max_len and getattr(model, "arch", None) != "adapted"]
        usual = max(DEFAULT_LENGTH, *(getattr(model, "record", {}).get("max_len") or 0 for model in models))
        longest = min(*own or [usual], limit or 2**62) if max_len is None else max_len
        self.max_len = as_int(longest, "max_len", 1, limit or limits.CHECKED_LENGTH)
        self.inputs = Inputs(self.vocab, as_int(seed, "seed", 0))
        kinds = {getattr(model, "kind", None) for model in models}
        verdicts = "wfsa" not in kinds and kinds & {"dfa", "nfa", "counter", "grammar"}
        self._acceptors = {id(x): x.acceptor() for x in models if verdicts and hasattr(x, "acceptor")}

    def answers(self, model: Model, inputs: Sequence[Tokens]) -> list[Any]:
        answers = self._acceptors.get(id(model), model).answers(inputs)
        return [row and row[-1] for row in answers] if self.whole and not model.whole else answers

    def valued(self, model: Model, inputs: Sequence[Tokens]) -> tuple[list[Tokens], list[Any]]:
        """The inputs on which the model has a value, and those values."""
        pairs = [pair for pair in zip(inputs, self.answers(model, inputs)) if pair[1] is not None]
        if not pairs:
            model.batch(inputs[-1:])  # raises the reason why there is no value
            raise RaspError(f"{name_of(model)} has no value on any input that was tried")
        return [tokens for tokens, _ in pairs], [answer for _, answer in pairs]

    def complete(self, budget: int) -> tuple[int, Iterator[list[Tokens]]]:
        """The greatest length up to which all inputs fit the budget, and those inputs, shortest first."""
        longest = self.inputs.longest_complete(self.shortest, self.max_len, budget)
        return longest, (self.inputs.every(length) for length in range(self.shortest, longest + 1))

    def random(self, count: int, shortest: int = 1) -> list[Tokens]:
        """About `count` inputs of lengths from `shortest` up, in order of length."""
        lengths = range(min(shortest, self.max_len), self.max_len + 1)
        lengths = lengths[::-1][:: max(1, 4 * len(lengths) // count)][::-1]
        each = -(-count // len(lengths))
        targets = [model if model.source is None else model.source for model in self.models]
        arrays = [telling_inputs(targets, self.inputs, length, each) for length in lengths]
        return [tokens for rows in arrays for tokens in self.inputs.spell(self.inputs.random.permutation(rows)[:each])]

    def hard(self, count: int) -> list[Tokens]:
        """About `count` inputs at and near full length: random, constant, with one exception, sorted, in two runs."""
        arrays = [self.inputs.varied(self.max_len, count // 4 + 1)]
        for length in sorted({self.max_len // 2 + 1, max(1, self.max_len - 1), self.max_len}):
            arrays += self.inputs.hard(length, count // 12 + 1)
        return [tokens for numbers in arrays for tokens in self.inputs.spell(numbers)]

    def shrink(self, tokens: Tokens, differs: Callable[[list[Tokens]], list[bool]]) -> Tokens:
        """Cut pieces out of an input for as long as the models still differ on it."""
        size = len(tokens) // 2
        while size:
            cuts = [tokens[:at] + tokens[at + size :] for at in range(0, len(tokens) - size + 1, max(1, size // 2))]  # type: ignore[operator]
            cuts = [cut for cut in cuts[:64] if len(cut) >= self.shortest]
            shorter = [cut for cut, still in zip(cuts, differs(cuts)) if still]
            tokens, size = (shorter[0], min(size, len(shorter[0]))) if shorter else (tokens, size // 2)
        return tokens


def agreeing(*models: Any) -> Callable[[Any, Any], bool]:
    """The test for two answers. Probabilities of strings are all tiny, so they must agree relative to their size."""
    return _proportional if any(map(_is_distribution, models)) else agree


def _is_distribution(model: Any) -> bool:
    if getattr(model, "kind", None) != "wfsa":
        return hasattr(model, "predictions")
    sums = [model.initial.sum(), *(model.matrices.sum((0, 1)) + model.final)]
    return not model.signed and all(abs(total - 1) < 1e-6 for total in sums)


def _proportional(left: Any, right: Any) -> bool:
    if type(left) is not float or type(right) is not float:
        return agree(left, right)
    return math.isclose(left, right, rel_tol=TOLERANCE, abs_tol=0 if left and right else 1e-12)


def name_of(model: Any) -> str:
    if model.name is not None or not hasattr(model, "record"):
        return model.name or getattr(model, "kind", None) or "program"
    if getattr(model, "circuit", None) is not None:
        return "ablated" if "ablated" in model.record else "compiled"
    return "trained" if model.record and model.arch == "transformer" else model.arch


def unique(name: str, taken: Collection[str]) -> str:
    """A name that is taken gets the number of its place."""
    return f"{name} #{len(taken) + 1}" if name in taken else name


def named(models: Sequence[Model]) -> dict[str, Any]:
    found: dict[str, Model] = {}
    for model in models:
        found[unique(name_of(model), found)] = model
    return found


def _shared_vocab(models: Sequence[Model]) -> tuple[Atom, ...]:
    """An automaton takes any symbol, so automata alone pool theirs. A net takes only its own."""
    vocabs = [model.vocab for model in models if model.vocab is not None]
    strict = [model.vocab for model in models if model.vocab is not None and model.closed]
    if not any(vocabs):
        raise RaspError("these models name no tokens, so the inputs need a vocab", hint='pass vocab="abc"')
    if not strict:
        return tuple({str(token): token for vocab in reversed(vocabs) for token in vocab}.values())
    texts = [set(map(str, vocab)) for vocab in strict]
    shared = tuple(token for token in strict[0] if all(str(token) in known for known in texts))
    if not shared:
        shown = " and ".join(show(list(vocab), 30) for vocab in strict)
        raise RaspError(f"the vocabularies {shown} have no token in common", hint="make the nets with one vocab")
    return shared
