"""Spectral learning: a WFSA from the low-rank structure of a function's Hankel matrix."""

from __future__ import annotations

from itertools import product
from typing import Any

import numpy as np

from rasplang import limits, progress
from rasplang.atoms import Atom, as_flag, as_int, as_positive, as_vocab, describe, show
from rasplang.automata.base import Automaton
from rasplang.automata.data import Samples, samples
from rasplang.automata.encoding import encode
from rasplang.automata.names import Names
from rasplang.automata.wfsa import WFSA
from rasplang.errors import RaspError
from rasplang.learning.contexts import fit_distribution
from rasplang.learning.factoring import METHODS, STARTS, Fit, Settings, from_blocks
from rasplang.learning.labelled import Table, fit_table
from rasplang.learning.measures import ternary_share
from rasplang.learning.queries import Oracle, fit_automaton, fit_queries
from rasplang.learning.trials import Trial, random_strings, short_strings
from rasplang.protocol import TOLERANCE, Model

_TABLE_LENGTH = 12
_TABLE_STRINGS = 10_000


def spectral(
    target: Any,
    rank: Any = None,
    method: str = "svd",
    vocab: Any = None,
    max_len: Any = None,
    tolerance: Any = None,
    prefixes: Any = None,
    suffixes: Any = None,
    start: str = "nndsvd",
    shuffle: bool = False,
    rescale: bool = True,
    seed: int = 0,
) -> WFSA:
    """Learn a WFSA from an automaton, an s-op (its last output; give `vocab`), a net, or samples.

    Samples without labels are draws from a distribution, and the WFSA gives probabilities. The result says how well it
    fits. `rank` is its number of states: by default, what the target needs; or, with `tolerance`, how many singular
    values reach that share of the largest. `max_len` bounds the strings that an s-op or a net is tested on.
    `prefixes` and `suffixes` fix the basis at that many of the commonest. `method` is "svd" or "nmf"; NMF begins at
    `start` (nndsvd, nndsvda, nndsvdar, svd or random) and may `shuffle` its coordinates. With rescale=False the states
    are left as the factors give them, not made readable.
    """
    settings = _settings(rank, method, tolerance, prefixes, suffixes, start, shuffle, rescale, seed)
    target, alphabet, max_len = _target(target, vocab, max_len)
    if isinstance(target, Samples) and target.labels is None:
        fit = fit_distribution(encode(target.strings, Names("a symbol", alphabet)), len(alphabet), settings)
        if len(set(map(tuple, target.strings[:1000]))) == len(target) > 20:
            fit.notes.append("no string repeats: if these are all the accepted strings, pass samples(strings, True)")
    elif isinstance(target, Samples) or settings.prefixes or settings.suffixes:
        fit = fit_table(_table(target, alphabet, max_len), settings)
    elif isinstance(target, Automaton) and alphabet == target.alphabet:
        fit = fit_automaton(target, settings)
    else:
        fit = fit_queries(Oracle(target, alphabet), max_len, settings)
    if settings.rank and len(fit.linear.final) < settings.rank:
        fit.notes.append(f"rank {settings.rank} was asked for, but the Hankel block has rank {len(fit.linear.final)}")
    return _wfsa(fit, alphabet, settings.method)


def basis_search(
    target: Any,
    rank: Any = None,
    vocab: Any = None,
    most: int = 10,
    tolerance: Any = None,
    rescale: bool = True,
    seed: int = 0,
) -> WFSA:
    """The most readable WFSA that NMF finds, over bases of 1 to `most` common prefixes and suffixes and every start.

    The lowest loss wins, and on a tie the highest `ternariness`. The target is an automaton, an s-op or a net, which is
    validated on strings longer than those it is learned from; or labelled samples. The result names its settings.
    """
    settings = _settings(rank, "nmf", tolerance, None, None, STARTS[0], False, rescale, seed)
    counts = range(1, as_int(most, "most", 1, 100) + 1)
    target, alphabet, max_len = _target(target, vocab, None)
    if isinstance(target, Samples) and target.labels is None:
        raise RaspError("the basis search needs labels", hint="samples(strings, True) marks all strings as accepted")
    table = _table(target, alphabet, max_len)
    if rank is None and tolerance is None:
        settings = settings._replace(rank=len(spectral(target, vocab=alphabet, seed=seed).states))
    trial = table.trial(seed, 1000) if isinstance(target, Samples) else _validation(target, alphabet, table, seed)
    bases: dict[Any, tuple[int, int]] = {}
    for pair in product(counts, counts):
        bases.setdefault(table.basis(table.longest, *pair), pair)
    best: Any = None
    with progress.bar("basis search") as report:
        for done, (basis, pair) in enumerate(bases.items()):
            if not np.isfinite(blocks := table.blocks(basis)).all():
                continue
            for start, shuffle in product(STARTS, (False, True)):
                linear = from_blocks(blocks, settings._replace(start=start, shuffle=shuffle))
                merit = (trial.loss(trial.errors(linear) > TOLERANCE), -ternary_share(linear))
                if best is None or merit < best[0]:
                    best = merit, linear, f'prefixes={pair[0]}, suffixes={pair[1]}, start="{start}", shuffle={shuffle}'
            if best[0][0] <= 1e-6 and -best[0][1] >= 0.99:
                break
            report(done / len(bases), f"loss {best[0][0]:.3f}, ternariness {-best[0][1]:.2f}")
    if best is None:
        raise RaspError(
            "the basis search needs a label for every short string", hint="spectral(samples) can do without"
        )
    notes = [trial.verdict(best[1], "validation strings"), f"ternariness {-best[0][1]:.4f} with {best[2]}"]
    return _wfsa(Fit(best[1], notes), alphabet, "nmf")


def _settings(*arguments: Any) -> Settings:
    given = Settings(*arguments)
    for role, value, known in ("method", given.method, METHODS), ("start", given.start, STARTS):
        if not isinstance(value, str) or value.lower() not in known:
            raise RaspError(f"{role} must be one of {show(known)}, but got {describe(value)}")
    if given.tolerance is not None and as_positive(given.tolerance, "tolerance") > 1:
        raise RaspError(f"tolerance is a share of the largest singular value, so at most 1, but got {given.tolerance}")
    return Settings(
        None if given.rank is None else as_int(given.rank, "rank", 1, limits.SPECTRAL_RANK),
        given.method.lower(),
        given.tolerance,
        None if given.prefixes is None else as_int(given.prefixes, "prefixes", 1, 100_000),
        None if given.suffixes is None else as_int(given.suffixes, "suffixes", 1, 100_000),
        given.start.lower(),
        as_flag(given.shuffle, "shuffle"),
        as_flag(given.rescale, "rescale"),
        as_int(given.seed, "seed", 0, 2**32 - 1),
    )


def _target(target: Any, vocab: Any, max_len: Any) -> tuple[Any, tuple[Atom, ...], int | None]:
    """The target as a model or as samples, its symbols, and the longest string that it may be asked about."""
    symbols = () if vocab is None else as_vocab(vocab)
    max_len = None if max_len is None else as_int(max_len, "max_len", 1, limits.MODEL_LENGTH)
    if isinstance(target, Model):
        if vocab is None and target.vocab is None:
            raise RaspError("an s-op takes any token, so spectral needs its vocabulary", hint='pass vocab="01"')
        symbols, max_len = symbols or target.vocab or (), min(filter(None, [max_len, target.max_len]), default=None)
    elif isinstance(target, Samples | list | tuple | dict | np.ndarray):
        target = target if isinstance(target, Samples) else samples(target)
        symbols += target.alphabet
        if not target:
            raise RaspError("there are no strings to learn from")
    else:
        hint = "read(path) gives the samples in a file" if isinstance(target, str) else None
        message = f"the target must be an automaton, an s-op, a net or samples, but got {describe(target)}"
        raise RaspError(message, hint=hint)
    if not 0 < len(alphabet := tuple(Names("a symbol", symbols).atoms)) <= limits.VOCABULARY:
        raise RaspError(f"the target must have from 1 to {limits.VOCABULARY:,} symbols, but has {len(alphabet):,}")
    return target, alphabet, max_len


def _table(target: Model | Samples, alphabet: tuple[Atom, ...], max_len: int | None) -> Table:
    """The labels; or a model's values on all short strings."""
    if isinstance(target, Samples):
        return Table.of(target, alphabet)
    count = max(_TABLE_STRINGS, min(2 * len(alphabet) ** 3, 50 * _TABLE_STRINGS))
    trial = Oracle(target, alphabet).trial(short_strings(len(alphabet), min(max_len or 99, _TABLE_LENGTH), count))
    return Table(dict(zip(trial.strings, trial.values.tolist())), len(alphabet), np.nan)


def _validation(target: Model, alphabet: tuple[Atom, ...], table: Table, seed: int) -> Trial:
    """Longer strings than the table has, and the short ones, which random strings would miss."""
    rng = np.random.default_rng(seed)
    lengths = np.minimum(rng.integers(table.longest + 1, table.longest + 7, 200), target.max_len or 99)
    short = short_strings(len(alphabet), table.longest, 300)
    return Oracle(target, alphabet).trial(short + random_strings(len(alphabet), lengths, rng))


def _wfsa(fit: Fit, alphabet: tuple[Atom, ...], method: str) -> WFSA:
    return WFSA(*fit.linear, alphabet, notes=[f"learned by {method.upper()}: {fit.notes[0]}", *fit.notes[1:]])
