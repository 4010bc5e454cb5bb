"""What tells one run from another, the same in every process, so that a sweep never reuses a stale result."""

from __future__ import annotations

import hashlib
from collections.abc import Sequence
from typing import Any

from rasplang.atoms import Atom, Tokens
from rasplang.graph.nodes import Node, in_order
from rasplang.graph.scalar import Op
from rasplang.inputs import Inputs
from rasplang.nets.base import Net
from rasplang.protocol import Model
from rasplang.sops.handles import SOp
from rasplang.version import __version__

_PROBED_LENGTH = 24
_PROBES_A_LENGTH = 40


def digest(*data: Any) -> str:
    return hashlib.sha256(ascii((__version__, data)).encode()).hexdigest()


def fingerprint(target: Any, vocab: Sequence[Atom]) -> str:
    """A digest of a target's definition. Code cannot be read, so a function counts by its answers on fixed inputs."""
    if isinstance(target, Net):
        weights = [hashlib.sha256(x.numpy(force=True).tobytes()).hexdigest() for x in target.state_dict().values()]
        return digest(target.arch, target.interface, target.shape, weights)
    if isinstance(target, SOp):
        places = {node: at for at, node in enumerate(in_order([target.node]))}
        opaque = any(isinstance(field, Op) and field.name == "custom" for node in places for field in node.fields)
        graph = [(type(node).__name__, _plain(node.fields, places)) for node in places]
        return digest(graph, opaque and _answers(target, vocab))
    return digest(target.to_dict() if hasattr(target, "to_dict") else _answers(target, vocab))


def _plain(field: Any, places: dict[Node, int]) -> Any:
    if isinstance(field, tuple):
        return [_plain(part, places) for part in field]
    if isinstance(field, Node):
        return {"node": places[field]}
    if isinstance(field, Op):
        table = sorted(map(ascii, field.table)) if isinstance(field.table, frozenset) else field.table
        return field.name, field.form, table
    if type(field) is int:
        return {"int": hex(field)}  # which, unlike decimal, has no limit of size
    return field.to_dict() if hasattr(field, "to_dict") else field


def _answers(target: Model, vocab: Sequence[Atom]) -> list[Any]:
    inputs = Inputs(vocab)
    longest = min(target.max_len or _PROBED_LENGTH, _PROBED_LENGTH)
    probes: list[Tokens] = [[token] for token in vocab]
    varied = [inputs.spell(inputs.varied(length, _PROBES_A_LENGTH)) for length in range(2, longest + 1)]
    return [target.answers(batch) for batch in (probes, *varied)]
