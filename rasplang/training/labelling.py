"""Inputs and their labels as arrays, from a model or from samples."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import chain, permutations
from typing import Any, NamedTuple

import numpy as np

from rasplang import limits
from rasplang.atoms import Atom, Tokens, show, show_input
from rasplang.errors import RaspError
from rasplang.inputs import Inputs
from rasplang.nets.base import Readout
from rasplang.protocol import Model
from rasplang.training.sampling import telling_inputs

_MOST_CLASSES = 2_000
_MOST_INT_CLASSES = 300


class Pool(NamedTuple):
    """`ids` and `scored` are [input, 1 + position], with BOS first. `answers` has one for each scored place."""

    ids: Any
    scored: Any
    answers: list[Atom]
    certain: bool = True
    """False if the labels may be noisy."""


def from_model(target: Model, inputs: Inputs, counts: list[int], prefixes: bool, rare: bool) -> Pool:
    """About `counts[n - 1]` random and hard inputs of each length n. With `prefixes`, those have labels too.

    `rare` adds accepted strings and near misses. With two states, those are the inputs of three runs at most.
    """
    longest = len(counts)
    arrays = [np.zeros((1, 0), np.int64)] * target.whole
    arrays += [telling_inputs([target] * rare, inputs, *size) for size in enumerate(counts, 1)]
    if not rare and len(inputs.vocab) <= 3 and longest <= 64:
        arrays[1:] = [np.vstack([rows, _one_exception(len(inputs.vocab), rows.shape[1])]) for rows in arrays[1:]]
        if prefixes and len(inputs.vocab) == 2:  # a net of ReLUs can be right but for a few of these, or their prefixes
            first, second = np.triu_indices(longest, 1)
            middle = (np.arange(longest) >= first[:, None]) & (np.arange(longest) < second[:, None])
            arrays[-1] = np.vstack([arrays[-1], middle, ~middle])
    if not rare:  # where accepted strings may be rare, their repeats give them weight
        arrays[1:] = [np.array(list({row.tobytes(): row for row in numbers}.values())) for numbers in arrays[1:]]
    spelled = [tokens for numbers in arrays for tokens in inputs.spell(numbers)]
    ids = np.vstack([np.pad(numbers + 1, ((0, 0), (1, longest - numbers.shape[1]))) for numbers in arrays])
    return _labelled(target, spelled, ids, prefixes)


def from_inputs(target: Model, given: Sequence[Tokens], vocab: Sequence[Atom], prefixes: bool) -> Pool:
    """The user's own inputs, labelled by the target."""
    ids = _ids(given, vocab)
    spelled = [row[: len(tokens)] for row, tokens in zip(Inputs(vocab).spell(ids[:, 1:] - 1), given)]
    return _labelled(target, spelled, ids, prefixes)


def _labelled(target: Model, spelled: list[Tokens], ids: Any, prefixes: bool) -> Pool:
    lengths, positions = (ids > 0).sum(1)[:, None], np.arange(ids.shape[1])
    if not target.whole:
        rows = target.answers(spelled)
        scored = (ids > 0) & np.array([row is not None for row in rows])[:, None]
        answers = list(chain.from_iterable(filter(None, rows)))
    else:
        scored = positions <= lengths if prefixes else positions == lengths
        answers = list(chain.from_iterable(target.prefix_answers(spelled))) if prefixes else target.answers(spelled)
        if None in answers:
            scored[scored] = [answer is not None for answer in answers]
            answers = [answer for answer in answers if answer is not None]
    if not answers:
        target.batch(spelled[-1:])  # raises the reason why there is no value
        raise RaspError("the target has no value on any input")
    return Pool(ids, scored, answers)


def _one_exception(symbols: int, length: int) -> Any:
    pairs = permutations(range(symbols), 2) if symbols > 1 else [(0, 0)]
    return np.vstack([np.where(np.eye(length, dtype=bool), other, usual) for usual, other in pairs])


def from_samples(given: Sequence[Tokens], labels: Sequence[Any] | None, vocab: Sequence[Atom]) -> Pool:
    """Strings with an unknown label are left out. Labels that are all whole numbers are ints."""
    known = [(string, label) for string, label in zip(given, labels or ()) if label is not None]
    if not known:
        raise RaspError("these samples have no labels to train on", hint="samples(strings, labels) gives them some")
    ids, labels = _ids([string for string, _ in known], vocab), [label for _, label in known]
    if all(type(label) is float and label.is_integer() for label in labels):
        labels = list(map(int, labels))
    return Pool(ids, np.arange(ids.shape[1]) == (ids > 0).sum(1)[:, None], labels, False)


def _ids(given: Sequence[Tokens], vocab: Sequence[Atom]) -> Any:
    number, longest = {str(token): at for at, token in enumerate(vocab, 1)}, max(map(len, given))
    if len(given) * longest > limits.TRAINED_TOKENS:
        message = (
            f"{len(given):,} inputs of up to {longest:,} tokens pass the limit of {limits.TRAINED_TOKENS:,} to train on"
        )
        raise RaspError(message, hint="use fewer, or leave out the longest")
    ids = np.zeros((len(given), 1 + longest), np.int64)
    for row, string in zip(ids, given):
        try:
            row[1 : 1 + len(string)] = [number[str(token)] for token in string]
        except KeyError as missing:
            message = f"the input {show_input(string)} has the token {show(missing.args[0])}, which vocab lacks"
            raise RaspError(message, hint="leave out vocab=") from None
    return ids


def readout_for(answers: list[Any]) -> Readout:
    """Strings, bools and small sets of ints are classes. Other numbers are learnt by regression."""
    distinct, kinds = sorted(set(answers), key=lambda answer: (type(answer) is str, answer)), set(map(type, answers))
    if kinds == {bool}:
        return Readout("classes", [False, True])
    if str not in kinds and (float in kinds or len(distinct) > _MOST_INT_CLASSES):
        if not all(abs(answer) < 1e30 for answer in distinct):
            raise RaspError("the target gives numbers too large to learn", hint="train with a smaller max_len")
        return Readout("float" if float in kinds else "int")
    if len(distinct) > _MOST_CLASSES:
        message = f"the target gives {len(distinct):,} different strings, and the limit is {_MOST_CLASSES:,}"
        raise RaspError(message, hint="train with a smaller vocab or max_len")
    return Readout("classes", distinct)


def label_array(answers: list[Any], readout: Readout) -> Any:
    """Class numbers, or the numbers themselves."""
    number = {answer: at for at, answer in enumerate(readout.classes)}
    try:
        return np.array(list(map(number.__getitem__, answers))) if number else np.array(answers, np.float64)
    except (KeyError, ValueError):
        odd = next(answer for answer in answers if answer not in number and (number or type(answer) is str))
        raise RaspError(f"the target gives {show(odd)}, which the net has no output for", hint="train anew") from None
