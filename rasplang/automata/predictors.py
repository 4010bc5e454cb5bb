"""Next-symbol models as steppers, which read a distribution over the symbols and then the end; and draws from them."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from functools import cache
from typing import Any

import numpy as np

from rasplang.atoms import Atom, as_vocab, describe, plain, show, show_input
from rasplang.automata.encoding import Array, choose, spelled
from rasplang.automata.names import Names
from rasplang.automata.steppers import Stepper, net_stepper
from rasplang.automata.wfsa import WFSA
from rasplang.errors import RaspError
from rasplang.protocol import Model

END = ""
"""What stands for the end of a string among next symbols."""


def predictor_of(model: Any, role: str, vocab: Any = None) -> tuple[Stepper, tuple[Atom, ...]]:
    """With its symbols: `vocab`, or else the model's own. Symbols outside `vocab` count as impossible."""
    function = callable(model) and not isinstance(model, Model) and not hasattr(model, "state_dict")
    if not (function or isinstance(model, WFSA) or hasattr(model, "predictions")):
        hint = "language_model(strings) trains one, and language_model(net) takes a net that predicts next symbols"
        raise RaspError(f"{role} must be a language model or a WFSA, but got {describe(model)}", hint=hint)
    if function and vocab is None:
        raise RaspError("a function takes any token, so it needs a vocabulary", hint='pass vocab="ab"')
    alphabet = tuple(Names("a symbol", as_vocab(model.vocab if vocab is None else vocab)).atoms)
    if function:
        stepper = _of_function(model, alphabet)
    elif isinstance(model, WFSA):
        stepper = _of_wfsa(model, alphabet)
    else:
        columns = np.append(model.encode([list(alphabet)])[0, 1:].numpy(force=True) - 1, -1)
        stepper = net_stepper(model.inner, alphabet, lambda net, x: model.predictions(x)[:, columns])
    return stepper._replace(read=lambda states: _normalised(stepper.read(states))), alphabet


def draw_from(predictor: Stepper, count: int, longest: int, rng: np.random.Generator) -> tuple[Array, Array, Array]:
    """Symbol numbers [string, position]; the lengths; and whether each string has ended, or was cut at `longest`."""
    columns, lengths, ended = list[Array](), np.zeros(count, np.int64), np.zeros(count, bool)
    rows, states = np.arange(count), predictor.start.repeat(count, 0)
    while len(rows):
        odds = predictor.read(states)
        going = (symbols := choose(odds, rng)) < odds.shape[1] - 1
        ended[rows[~going]] = True
        if len(columns) == longest or not len(rows := rows[going]):
            break
        columns.append(np.zeros(count, np.int16 if odds.shape[1] < 2**15 else np.int32))
        columns[-1][rows], lengths[rows] = symbols[going], len(columns)
        states = predictor.step(states[going], symbols[going])
    return np.array(columns, np.int64).reshape(len(columns), count).T, lengths, ended


def along(predictor: Stepper, numbers: Array, lengths: Array) -> Array:
    """The distribution after each prefix, the empty one too: [string, 1 + position, symbol], and 0 past the end."""
    rows, states = np.arange(len(numbers)), predictor.start.repeat(len(numbers), 0)
    found = np.zeros((len(numbers), 1 + numbers.shape[1], predictor.read(predictor.start).shape[1]), np.float32)
    for time in range(1 + numbers.shape[1]):
        found[rows, time] = predictor.read(states)
        if not len(rows := rows[going := lengths[rows] > time]):
            break
        states = predictor.step(states[going], numbers[rows, time])
    return found


def _normalised(odds: Array) -> Array:
    """Negative numbers count as 0. After an impossible prefix, the end is certain."""
    odds = np.nan_to_num(odds.astype(float)).clip(0, 1e300)
    odds[~odds.any(1), -1] = 1
    return odds / odds.sum(1, keepdims=True)


def _of_wfsa(wfsa: WFSA, alphabet: Sequence[Atom]) -> Stepper:
    """A symbol's odds are the summed scores of all strings that go on with it."""
    columns = np.array(wfsa.columns(alphabet))
    matrices, size = wfsa.padded[columns], len(wfsa.final)
    if np.allclose(matrices.sum((0, 1)) + wfsa.final, 1) and wfsa.final.min() >= 0 and matrices.min() >= 0:
        ahead = np.ones(size)
    elif not wfsa.signed and np.abs(np.linalg.eigvals(matrices.sum(0))).max() >= 1 - 1e-9:
        hint = "in each state, the weights of its transitions and of accepting should sum to 1"
        raise RaspError("this WFSA's scores do not have a finite sum, so they are no probabilities", hint=hint)
    else:
        ahead = np.linalg.lstsq(np.eye(size) - matrices.sum(0).T, wfsa.final)[0]
    reading = np.vstack([ahead @ matrices, wfsa.final]).T

    def step(states: Array, symbols: Array) -> Array:
        moved = wfsa.step(states, columns[symbols])
        sizes = np.abs(moved).max(1) * np.where(moved @ ahead < 0, -1, 1)
        return moved / np.where(sizes, sizes, 1)[:, None]

    return Stepper(wfsa.initial[None], step, lambda states: states @ reading)


def _of_function(function: Callable[[Any], Any], alphabet: Sequence[Atom]) -> Stepper:
    """A state is the prefix itself, with chr(n) for symbol number n."""
    names = Names("a symbol", [*alphabet, END])

    @cache
    def odds(prefix: str) -> Array:
        tokens = spelled(list(map(ord, prefix)), alphabet)
        try:
            given = plain(function(tokens))
            if isinstance(given, Mapping):
                by_number = {names.find(symbol): odd for symbol, odd in given.items()}
                given = [by_number.get(number, 0) for number in range(len(names))]
            if (row := np.array(given, float)).shape == (len(names),) and (row >= 0).all():
                return row
            cause = f"it gives {show(given)}"
        except Exception as error:
            cause = error.message if isinstance(error, RaspError) else f"{type(error).__name__}: {error}"
        hint = 'it must give a dict from symbols, and "" for the end, to probabilities; or a list with the end last'
        raise RaspError(f"the function fails on {show_input(tokens)}: {cause}", hint=hint)

    return Stepper(
        np.array([""], object),
        lambda states, symbols: states + np.array(list(map(chr, symbols.tolist())), object),
        lambda states: np.array(list(map(odds, states))).reshape(-1, len(names)),
    )
