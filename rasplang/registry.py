"""Every public name and the module that defines it. The language and `import rasplang` both read this table."""

from __future__ import annotations

from importlib import import_module
from typing import Any


def _table(modules: dict[str, str]) -> dict[str, str]:
    return {name: module for module, names in modules.items() for name in names.split()}


BUILTINS = _table(
    {
        "sops.primitives": "tokens tokens_str tokens_int tokens_float tokens_bool tokens_asis indices length "
        "select aggregate selector_width total first last best indicator map",
        "protocol": "batch",
        "generation": "generate",
        "automata.base": "states",
        "automata.wfsa": "from_matrices",
        "automata.patterns": "regex",
        "automata.grammars": "from_grammar to_grammar",
        "automata.elimination": "to_regex",
        "automata.display": "to_table",
        "automata.convert": "determinize to_wfsa",
        "automata.minimal": "minimize",
        "automata.operations": "union intersection difference complement reverse concatenate star "
        "counterexample equivalent",
        "automata.semirings": "score scores",
        "automata.sampling": "sample strings count_strings",
        "automata.algebra": "monoid",
        "automata.data": "samples",
        "automata.cfg": "cfg",
        "automata.parsing": "parse",
        "automata.saturated": "saturate saturated_net",
        "compiler.pipeline": "compile",
        "compiler.inspection": "circuit residual overwrite ablate",
        "training.train": "train",
        "nets.parity": "parity_network",
        "learning.spectral": "spectral basis_search",
        "learning.measures": "perplexity ternariness explain_matrices",
        "learning.extraction": "extract faults",
        "learning.weighted": "extract_pdfa",
        "learning.induction": "extract_grammar",
        "learning.prediction": "next_symbols wer ndcg ngram",
        "training.language": "language_model",
        "nets.language": "acceptor",
        "analysis.counting": "first_failure counting_units",
        "analysis.hierarchy": "configurations hankel_rank",
        "analysis.verify": "verify",
        "analysis.compare": "compare",
        "analysis.accuracy": "accuracy history",
        "analysis.unrolling": "unroll attention",
        "analysis.state_map": "state_map",
        "analysis.state_graph": "state_graph",
        "analysis.heads": "match_heads",
        "analysis.layers": "probe",
        "analysis.tables": "table",
        "views.draw": "draw",
        "sweeps.sweep": "sweep",
        "storage": "read write",
    }
)
"""In the language and in Python. A function's docstring is its help in the REPL."""

PYTHON_ONLY = _table(
    {
        "errors": "RaspError",
        "lang.program": "load loads Program",
        "sops.handles": "SOp Selector",
        "sops.primitives": "where",
        "nets.lens": "to_transformer_lens",
        "nets.adapters": "adapt",
        "automata.dfa": "DFA",
        "automata.nfa": "NFA",
        "automata.wfsa": "WFSA",
        "automata.data": "Samples",
        "automata.cfg": "Grammar",
        "automata.counters": "CounterMachine",
    }
)


def resolve(name: str) -> Any:
    return getattr(import_module(f"rasplang.{BUILTINS.get(name) or PYTHON_ONLY[name]}"), name)
