"""`compile`: from a program or an automaton to exact weights, or a refusal."""

from __future__ import annotations

from contextlib import suppress
from typing import Any

import numpy as np

from rasplang import limits
from rasplang.atoms import as_flag, as_int, as_vocab, describe, show
from rasplang.automata.base import Reader
from rasplang.automata.counters import CounterMachine
from rasplang.compiler.blueprint import Blueprint, Request
from rasplang.compiler.counting import to_lstm
from rasplang.compiler.emit import emit
from rasplang.compiler.inference import Inference
from rasplang.compiler.record import Recorder
from rasplang.compiler.recurrent import to_second_order, to_srnn
from rasplang.errors import RaspError, did_you_mean
from rasplang.nets.base import Interface, Net
from rasplang.sops.handles import Selector, SOp, python_caller
from rasplang.sops.origins import Origins
from rasplang.sops.primitives import tokens_asis
from rasplang.stack import deep_stack

RECURRENT = {"srnn": to_srnn, "wfsa": to_second_order, "lstm": to_lstm}
_SMALL, _TRIED_NAMES = 100_000, 10  # up to this size, the last names are tried one at a time


def compile(
    source: Any,
    vocab: Any = None,
    max_len: int = 32,
    causal: bool | None = None,
    keep: Any = None,
    arch: Any = None,
) -> Net:
    """Weights that give what an s-op or automaton gives on every input over `vocab` up to `max_len`, or a refusal.

    causal=True demands a decoder and False forbids one; by default a mask is used where it saves work.
    keep lists the named s-ops that must stay overwritable; True is all and False none. By default each does, unless
    that makes the model much larger. `arch` is "transformer" by default. An automaton also compiles to an "srnn",
    "wfsa" or "lstm", exact at any length; the last is the default for a counter machine.
    """
    if not isinstance(source, SOp | Reader):
        hint = "compile selector_width(sel) or aggregate(sel, x)" if isinstance(source, Selector) else None
        raise RaspError(f"compile takes an s-op or an automaton, but got {describe(source)}", hint=hint)
    if vocab is None and source.vocab is None:
        raise RaspError("compile needs the tokens that inputs are made of", hint='pass vocab="abc" or vocab=[1, 2, 3]')
    vocab = as_vocab(source.vocab if vocab is None else vocab)
    if arch is None:
        arch = "lstm" if isinstance(source, CounterMachine) else "transformer"
    if not isinstance(arch, str) or arch not in ("transformer", *RECURRENT):
        raise RaspError(f"cannot compile to {show(arch)}", hint='arch is "transformer", "srnn", "wfsa" or "lstm"')
    net = RECURRENT[arch](source, vocab) if arch in RECURRENT else _transformer(source, vocab, max_len, causal, keep)
    net.source = source
    return net


def _transformer(source: SOp | Reader, vocab: Any, max_len: Any, causal: Any, keep: Any) -> Net:
    max_len = as_int(max_len, "max_len", 1, limits.MODEL_LENGTH)
    causal = None if causal is None else as_flag(causal, "causal")
    place = source.span or python_caller("rasplang.compiler.")
    sop = source if isinstance(source, SOp) else source.run(tokens_asis).named(source.name or "automaton", place)
    request = Request(sop, Origins(sop), vocab, max_len, causal, source.run([]) if source.whole else None)
    with deep_stack(), np.errstate(all="ignore"):  # a bound that overflows is a refusal
        blueprint = _blueprint(request, keep)
        interface = Interface(vocab, max_len, blueprint.output.readout, source.whole)
        net = emit(blueprint.layout, blueprint.output, interface, blueprint.causal, blueprint.lowering.shop.dtype)
        net.circuit = Recorder(blueprint).circuit()
    return net


def _blueprint(request: Request, keep: Any) -> Blueprint:
    values, handles = Inference(request.vocab, request.max_len), request.origins.handles
    names = [name for name, handle in handles.items() if isinstance(handle, SOp)]
    output = [name for name in names if handles[name].node is request.sop.node]
    if keep is not None:
        return Blueprint(request, values, [*output, *_kept(keep, names)])
    best = folded = Blueprint(request, values, output)

    def affordable(kept: list[str]) -> Blueprint | None:
        with suppress(RaspError):
            blueprint = Blueprint(request, values, [*output, *kept])
            if blueprint.layout.depth <= folded.layout.depth + 1 and blueprint.size <= 3 * folded.size + 2000:
                return blueprint
        return None

    names = [name for name in names if "." not in name and name not in output]
    if names and (everything := affordable(names)):
        return everything
    kept: list[str] = []
    if len(names) > 1 and folded.size <= _SMALL:
        for name in [name for name in reversed(names) if "#" not in name][:_TRIED_NAMES]:
            if blueprint := affordable([*kept, name]):
                best, kept = blueprint, [*kept, name]
    return best


def _kept(keep: Any, names: list[str]) -> list[str]:
    if isinstance(keep, bool):
        return [name for name in names if keep and "." not in name]
    wanted = keep if isinstance(keep, list | tuple) else [keep]
    wanted = [entry.name if isinstance(entry, SOp) else entry for entry in wanted]
    for name in wanted:
        if not isinstance(name, str) or name not in names:
            hint = did_you_mean(str(name), names) or f"its named s-ops are {show(names, 100)}"
            raise RaspError(f"cannot keep {show(name)}: the program has no s-op of that name", hint=hint)
    return wanted
