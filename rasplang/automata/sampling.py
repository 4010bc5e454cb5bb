"""Listing, counting and drawing the strings of a language."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice
from typing import Any

import numpy as np

from rasplang import limits
from rasplang.atoms import Tokens, as_flag, as_int
from rasplang.automata.base import Reader, as_reader
from rasplang.automata.cfg import Grammar
from rasplang.automata.encoding import Array, Strings, choose, spelled
from rasplang.automata.predictors import draw_from, predictor_of
from rasplang.automata.walks import explore
from rasplang.automata.wfsa import WFSA
from rasplang.errors import RaspError

_TYPICAL_LENGTH = 48


def draw_strings(automaton: Reader, length: int, count: int, accepted: bool, rng: np.random.Generator) -> Array:
    """[count, length] symbol numbers, uniform among the accepted or the rejected strings; no rows if there are none."""
    if isinstance(automaton, Grammar) and (drawn := _from_grammar(automaton, length, count, accepted, rng)) is not None:
        return drawn
    return _drawer(automaton, length, accepted, rng)(length, count)


def _drawer(automaton: Reader, longest: int, accepted: bool, rng: np.random.Generator) -> Callable[[int, int], Array]:
    """One table serves every length up to `longest`."""
    table, wanted = _table(automaton, longest, accepted)
    _check_work((longest + 1) * len(table), "pairs of a state and a length")
    ways = [np.where(wanted, 0.0, -np.inf)]  # the log of how many strings of each length are wanted, from each state
    for _ in range(longest):
        ways.append(np.logaddexp.reduce(ways[-1][table], axis=1, initial=-np.inf))

    def draw(length: int, count: int) -> Array:
        strings = np.empty((count if ways[length][0] > -np.inf else 0, length), np.int64)
        states = np.zeros(len(strings), np.int64)
        for time in range(length if len(strings) else 0):
            odds = ways[length - time - 1][table[states]]
            strings[:, time] = symbols = choose(np.exp(odds - odds.max(axis=1, keepdims=True)), rng)
            states = table[states, symbols]
        return strings

    return draw


def sample(automaton: Any, length: Any = None, count: int = 10, accepted: bool = True, seed: int = 0) -> list[Tokens]:
    """`count` random strings of `length`, uniform among the accepted ones or, if not `accepted`, the rejected ones.

    Strings may repeat, and the list is empty if there are none. A WFSA without negative weights gives strings in
    proportion to their scores, and needs no `length` if its scores have a finite sum, as probabilities do. A language
    model takes none. A grammar's derivations are equally likely. Without a `length`, it or a counter machine gives
    mostly short strings.
    """
    count, accepted = as_int(count, "count", 0, limits.LIST_LENGTH), as_flag(accepted, "accepted")
    rng = np.random.default_rng(as_int(seed, "seed", 0))
    if hasattr(automaton, "predictions"):
        return _predicted(automaton, length is None and accepted, count, rng)
    automaton = as_reader(automaton, "what is sampled")
    if length is None and accepted and automaton.kind in ("grammar", "counter"):
        return typical_strings(automaton, count, None, seed)
    if length is not None:
        _check_work(count * as_int(length, "length", 0, 1_000_000), "symbols")
    if isinstance(automaton, WFSA) and accepted and not automaton.signed:
        return [spelled(row, automaton.alphabet) for row in _draw_paths(automaton, length, count, rng)]
    if length is None:
        raise RaspError(
            "sample needs a length here", hint="only a WFSA without negative weights chooses lengths itself"
        )
    return [spelled(row, automaton.alphabet) for row in draw_strings(automaton, length, count, accepted, rng).tolist()]


def typical_strings(reader: Reader, count: int, longest: int | None, seed: int) -> list[Tokens]:
    """Accepted strings, whose lengths thin out from the shortest to `longest`. None if there are none so short.

    By default `longest` leaves room for ten different lengths, where the language has them.
    """
    rng = np.random.default_rng(seed)
    for most in [longest] if longest else [_TYPICAL_LENGTH, 2 * _TYPICAL_LENGTH + 4, 3 * _TYPICAL_LENGTH]:
        _check_work(count * most // 4, "symbols")
        draw = (
            partial(reader.deriver.draw, rng=rng) if isinstance(reader, Grammar) else _drawer(reader, most, True, rng)
        )
        if len(lengths := np.array([size for size in range(most + 1) if len(draw(size, 1))])) >= 10:
            break
    if not len(lengths):
        return []
    odds = np.exp(-4 * (lengths - lengths[0]) / most)
    counts = rng.multinomial(count, odds / odds.sum()).tolist()
    rows = [row for pair in zip(lengths.tolist(), counts) for row in draw(*pair).tolist()]
    return [spelled(rows[at], reader.alphabet) for at in rng.permutation(len(rows))]


def _predicted(model: Any, plainly: bool, count: int, rng: np.random.Generator) -> list[Tokens]:
    if not plainly:
        raise RaspError(
            "a language model chooses its own lengths, and draws no rejected strings", hint="pass only count="
        )
    predictor, alphabet = predictor_of(model, "what is sampled")
    longest = min(limits.MODEL_LENGTH, limits.AUTOMATON_TRANSITIONS // max(count, 1))
    numbers, lengths, ended = draw_from(predictor, count, longest, rng)
    if not ended.all():
        message = f"{(~ended).sum():,} of the strings that this model draws do not end within {longest:,} symbols"
        raise RaspError(message, hint="train it for longer, or draw fewer")
    return [spelled(row[:length].tolist(), alphabet) for row, length in zip(numbers, lengths)]


def strings(automaton: Any, max_len: int = 10, accepted: bool = True, limit: int = 100_000) -> list[Tokens]:
    """The accepted strings of up to `max_len` symbols, or the rejected ones: shortest first, and at most `limit`."""
    automaton = as_reader(automaton, "what is enumerated")
    max_len, limit = as_int(max_len, "max_len", 0, 1_000_000), as_int(limit, "limit", 0, limits.LIST_LENGTH)
    found, size = [], 0
    for string in islice(_in_order(*_table(automaton, max_len, as_flag(accepted, "accepted")), max_len), limit):
        _check_work(size := size + len(string), "symbols")
        found.append(spelled(string, automaton.alphabet))
    return found


def count_strings(automaton: Any, length: int, accepted: bool = True) -> int:
    """How many strings of exactly `length` symbols are accepted, or rejected."""
    automaton, length = as_reader(automaton, "what is counted"), as_int(length, "length", 0, 100_000)
    table, wanted = _table(automaton, length, as_flag(accepted, "accepted"))
    _check_work(length * table.size, "steps")
    ways = wanted.astype(int).astype(object)
    for _ in range(length):
        ways = ways[table].sum(axis=1)
    return int(ways[0])


def _from_grammar(grammar: Grammar, length: int, count: int, accepted: bool, rng: np.random.Generator) -> Array | None:
    """Without a table of its stacks, which may be huge. None where rejected strings are too rare to come by chance."""
    if accepted:
        return grammar.deriver.draw(length, count, rng)
    rows = rng.integers(len(grammar.alphabet) or 1, size=(4 * count + 20, length))
    rows = rows[~grammar.answers_to(Strings(rows.reshape(-1), np.full(len(rows), length)))]
    return rows[:count] if len(rows) >= count and grammar.alphabet else None


def _table(automaton: Any, depth: int, accepted: bool) -> tuple[Array, Array]:
    """A complete table that is right to `depth`, and which of its states end a wanted string."""
    if automaton.kind not in ("dfa", "nfa"):
        table, scores = automaton.finite_form(automaton.alphabet, depth)
        return table, (np.array(scores) > 0.5) == accepted
    walk = automaton.walk(automaton.alphabet)
    states, table = explore(walk, depth)
    return table, np.array(list(map(walk.accepts, states))) == accepted


def _in_order(table: Array, wanted: Array, max_len: int) -> Iterator[list[int]]:
    rows, live = table.tolist(), [wanted]  # live[k]: the states from which some string of k symbols is wanted
    for length in range(max_len + 1):
        path: list[int] = []
        stack = [(0, 0, 0)] if live[length][0] else []
        while stack:
            state, symbol, depth = stack.pop()
            path[max(depth - 1, 0) :] = [symbol][:depth]
            if depth == length:
                yield path
            else:
                ahead = live[length - depth - 1]
                stack += [(to, on, depth + 1) for on, to in enumerate(rows[state]) if ahead[to]][::-1]
        if not live[-1].any():
            return
        _check_work(length * len(table), "pairs of a state and a length")
        live.append(np.asarray(live[-1][table].any(axis=1)))


def _draw_paths(wfsa: WFSA, length: int | None, count: int, rng: np.random.Generator) -> list[list[int]]:
    """Each step is weighted by all that can follow it, so no draw is wasted."""
    total, size = wfsa.matrices.sum(axis=0), len(wfsa.states)
    ahead = [wfsa.final]
    for _ in range(length or 0):
        ahead.append(ahead[-1] @ total / (ahead[-1].max() or 1))
    if length is None:
        if np.abs(np.linalg.eigvals(total)).max() >= 1 - 1e-9:
            raise RaspError("this WFSA's scores do not have a finite sum", hint="give a length")
        ahead = [np.maximum(np.linalg.solve(np.eye(size) - total.T, wfsa.final), 0)]
    if not wfsa.initial @ ahead[-1] > 0:
        return []
    states = choose(np.tile(wfsa.initial * ahead[-1], (count, 1)), rng)
    rows, paths, drawn = np.arange(count), [[] for _ in range(count)], 0  # type: ignore[var-annotated]
    while len(rows) and (length is None or len(ahead) > 1):
        _check_work(drawn := drawn + len(rows), "symbols")
        if length is not None:
            ahead.pop()
        moves = (wfsa.matrices.transpose(2, 0, 1) * ahead[-1]).reshape(size, -1)
        odds = np.hstack([moves, wfsa.final[:, None] * (length is None)])
        symbols, states = np.divmod(choose(odds[states], rng), size)
        going = symbols < len(wfsa.alphabet)
        rows, states = rows[going], states[going]
        for row, symbol in zip(rows.tolist(), symbols[going].tolist()):
            paths[row].append(symbol)
    return paths


def _check_work(amount: int, unit: str) -> None:
    if amount > limits.AUTOMATON_TRANSITIONS:
        message = f"this takes more than {limits.AUTOMATON_TRANSITIONS:,} {unit}, which is the limit"
        raise RaspError(message, hint="ask for fewer or shorter strings")
