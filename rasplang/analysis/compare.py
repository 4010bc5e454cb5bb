"""`compare`: did they learn the same thing?"""

from __future__ import annotations

from collections.abc import Sequence
from itertools import product
from typing import Any

from rasplang.analysis.agreement import agreements
from rasplang.analysis.attention import HeadMatch, best_heads, selectors_of
from rasplang.analysis.heads import HeadMatches, matched
from rasplang.analysis.probes import StateProbe, state_probe
from rasplang.analysis.report import Report
from rasplang.analysis.state_map import StateMap, mapped
from rasplang.analysis.trials import Trials, named
from rasplang.atoms import Tokens, as_int, as_tokens
from rasplang.automata.base import Automaton
from rasplang.errors import RaspError
from rasplang.protocol import Model, as_model
from rasplang.sops.attention import Wanted
from rasplang.sops.handles import SOp

_ATTENTION_INPUTS, _PROBE_INPUTS, _EXAMPLE_LENGTH = 300, 600, 8


def compare(
    *models: Any, vocab: Any = None, max_len: Any = None, input: Any = None, count: int = 2000, seed: int = 0
) -> Report:
    """Compare s-ops, automata, compiled and trained nets, in any mix, on about `count` random inputs.

    The report has how often each pair agrees and their shortest disagreement found; each selector's best head in each
    transformer, with heat maps on `input`; and how well hidden states map linearly to an automaton's states. For
    trained nets it adds what `match_heads` and `state_map` find. Print it, draw it, or index it like a dict.
    """
    if len(models) == 1 and isinstance(models[0], list | tuple):
        models = tuple(models[0])
    known = next((x.vocab for x in models if isinstance(x, Model) and x.vocab), None) if vocab is None else vocab
    checked = [as_model(model, "what is compared", known) for model in models]
    if len(checked) == 1 and checked[0].source is not None:
        checked.insert(0, checked[0].source)
    if len(checked) < 2:
        raise RaspError("compare needs at least two models", hint="write compare(program, net)")
    names, trials = named(checked), Trials(checked, vocab, max_len, seed)
    agreement = agreements(names, trials, as_int(count, "count", 10, 10_000_000))

    transformers = {name: model for name, model in names.items() if hasattr(model, "attention")}
    selectors, inputs = selectors_of(checked) if transformers else {}, trials.random(_ATTENTION_INPUTS)
    heads = [match for name, net in transformers.items() for match in best_heads(selectors, name, net, inputs)]
    heads.sort(key=lambda match: list(selectors).index(match.selector))
    example = _example(trials, checked) if input is None else as_tokens(input)
    maps = _maps(selectors, transformers, heads, example) if example else {}
    probes, state_maps = _states(names, trials, seed)
    found = agreement, heads, _causes(transformers, checked, trials), probes, state_maps
    return Report(list(names), list(trials.vocab), trials.max_len, *found, list(example), maps)


def _example(trials: Trials, models: Sequence[Model]) -> Tokens:
    """A short input with many different tokens, on which the programs have a value."""
    candidates = trials.inputs.spell(trials.inputs.varied(min(_EXAMPLE_LENGTH, trials.max_len), 60))
    for sop in [x for model in models for x in (model, model.source) if isinstance(x, SOp)]:
        candidates = [x for x, row in zip(candidates, sop.answers(candidates)) if row is not None] or candidates
    return max(reversed(candidates), key=lambda tokens: min(len(set(tokens)), _EXAMPLE_LENGTH - 2))


def _maps(selectors: dict[str, Wanted], nets: dict[str, Any], heads: list[HeadMatch], example: Tokens) -> Any:
    """A selector of every key has nothing to show beside the others."""
    attention = {name: net.attention(example) for name, net in nets.items()}
    maps: dict[str, dict[str, Any]] = {}
    for match in [match for match in heads if match.uniform < 1] or heads:
        row = maps.setdefault(
            match.selector, {"selector": selectors[match.selector].pattern([example], False)[0].tolist()}
        )
        row[f"{match.model} L{match.layer}.H{match.head}"] = attention[match.model][match.layer][match.head].tolist()
    return maps


def _causes(nets: dict[str, Any], models: Sequence[Model], trials: Trials) -> list[HeadMatches]:
    """For each net that was not compiled, against the program that it was trained on, or else the first one."""
    found = []
    for name, net in nets.items():
        sops = [x for model in (net, *models) for x in (model, model.source) if isinstance(x, SOp)]
        if getattr(net, "circuit", None) is None and sops and (selectors := selectors_of(sops[:1])):
            found.append(matched(name, net, sops[0], selectors, trials, _ATTENTION_INPUTS))
    return found


def _states(names: dict[str, Any], trials: Trials, seed: int) -> tuple[list[StateProbe], list[StateMap]]:
    """Against each automaton among the models or behind them: every net, and against a DFA every WFSA too."""
    automata = {id(model): (name, model) for name, model in names.items() if isinstance(model, Automaton)}
    for source in [model.source for model in names.values() if isinstance(model.source, Automaton)]:
        automata.setdefault(id(source), (source.name or source.kind, source))
    inputs, probes, maps = trials.random(_PROBE_INPUTS), [], []
    for (label, automaton), (name, model) in product(automata.values(), names.items()):
        if not (hasattr(model, "untrained") or (getattr(model, "kind", None), automaton.kind) == ("wfsa", "dfa")):
            continue
        if (probe := state_probe(name, model, label, automaton, inputs, seed)) is not None:
            probes.append(probe)
            accepts = not hasattr(model, "interface") or set(model.interface.readout.classes) == {False, True}
            if automaton.kind == "dfa" and accepts and getattr(model, "circuit", None) is None:
                maps.append(mapped(name, model, label, automaton, trials, _PROBE_INPUTS))
    return probes, list(filter(None, maps))
