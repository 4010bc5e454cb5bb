"""`compare`: did they learn the same thing?"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from rasplang.analysis.agreement import agreements
from rasplang.analysis.attention import HeadMatch, Tables, best_heads, selectors_of
from rasplang.analysis.probes import StateProbe, probe
from rasplang.analysis.report import Report
from rasplang.analysis.trials import Trials
from rasplang.atoms import Tokens, as_int, as_tokens
from rasplang.automata.base import Automaton
from rasplang.errors import RaspError
from rasplang.protocol import Model, as_model
from rasplang.sops.handles import SOp

_ATTENTION_INPUTS, _PROBE_INPUTS, _EXAMPLE_LENGTH = 300, 600, 8


def compare(
    *models: Any, vocab: Any = None, max_len: Any = None, input: Any = None, count: int = 2000, seed: int = 0
) -> Report:
    """Compare s-ops, automata, compiled and trained nets, in any mix, on about `count` random inputs.

    The report has how often each pair agrees and their shortest disagreement found; each selector's best head in each
    transformer, with heat maps on `input`; and how well hidden states map linearly to an automaton's states.
    Print it, draw it, or index it like a dict.
    """
    if len(models) == 1 and isinstance(models[0], list | tuple):
        models = tuple(models[0])
    checked = [as_model(model, "what is compared") for model in models]
    if len(checked) == 1 and checked[0].source is not None:
        checked.insert(0, checked[0].source)
    if len(checked) < 2:
        raise RaspError("compare needs at least two models", hint="write compare(program, net)")
    named, trials = _named(checked), Trials(checked, vocab, max_len, seed)
    agreement = agreements(named, trials, as_int(count, "count", 10, 10_000_000))

    transformers = {name: model for name, model in named.items() if hasattr(model, "attention")}
    selectors, inputs = selectors_of(checked) if transformers else {}, trials.random(_ATTENTION_INPUTS)
    heads = [match for name, net in transformers.items() for match in best_heads(selectors, name, net, inputs)]
    heads.sort(key=lambda match: list(selectors).index(match.selector))
    example = _example(trials, checked) if input is None else as_tokens(input)
    maps = _maps(selectors, transformers, heads, example) if example else {}
    probes = _probes(named, trials.random(_PROBE_INPUTS), seed)
    return Report(list(named), list(trials.vocab), trials.max_len, agreement, heads, probes, list(example), maps)


def _named(models: Sequence[Model]) -> dict[str, Model]:
    named: dict[str, Model] = {}
    for model in models:
        name = model.name or getattr(model, "kind", None) or "program"
        if model.name is None and hasattr(model, "record"):
            name = "ablated" if "ablated" in model.record else "trained" if model.record else "compiled"
        named[name if name not in named else f"{name} #{len(named) + 1}"] = model
    return named


def _example(trials: Trials, models: Sequence[Model]) -> Tokens:
    """A short input with many different tokens, on which the programs have a value."""
    candidates = trials.inputs.spell(trials.inputs.varied(min(_EXAMPLE_LENGTH, trials.max_len), 60))
    for sop in [x for model in models for x in (model, model.source) if isinstance(x, SOp)]:
        candidates = [x for x, row in zip(candidates, sop.answers(candidates)) if row is not None] or candidates
    return max(reversed(candidates), key=lambda tokens: min(len(set(tokens)), _EXAMPLE_LENGTH - 2))


def _maps(selectors: dict[str, Tables], nets: dict[str, Any], heads: list[HeadMatch], example: Tokens) -> Any:
    attention = {name: net.attention(example) for name, net in nets.items()}
    maps: dict[str, dict[str, Any]] = {}
    for match in heads:
        if match.selector not in maps:
            table = selectors[match.selector]([example])[0]
            maps[match.selector] = {} if table is None else {"selector": _evenly(table)}
        title = f"{match.model} L{match.layer}.H{match.head}"
        maps[match.selector][title] = attention[match.model][match.layer][match.head].tolist()
    return maps


def _evenly(table: Any) -> list[list[float]]:
    """A selector as attention weights, with an empty row and column for BOS."""
    return np.pad(table / np.maximum(table.sum(1, keepdims=True), 1), (1, 0)).tolist()


def _probes(named: dict[str, Model], inputs: list[Tokens], seed: int) -> list[StateProbe]:
    """Against each automaton among the models or behind them: every net, and against a DFA every WFSA too."""
    automata = {id(model): (name, model) for name, model in named.items() if isinstance(model, Automaton)}
    for source in [model.source for model in named.values() if isinstance(model.source, Automaton)]:
        automata.setdefault(id(source), (source.name or source.kind, source))
    found = [
        probe(name, model, label, automaton, inputs, seed)
        for label, automaton in automata.values()
        for name, model in named.items()
        if hasattr(model, "untrained") or (getattr(model, "kind", None), automaton.kind) == ("wfsa", "dfa")
    ]
    return [result for result in found if result is not None]
