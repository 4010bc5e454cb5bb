"""`draw`: a picture of anything that has one."""

from __future__ import annotations

import re
from collections.abc import Callable
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any

from rasplang import limits
from rasplang.atoms import Tokens, as_tokens, describe, show
from rasplang.errors import RaspError, printable
from rasplang.files import as_path, write_bytes
from rasplang.sops.handles import Selector, SOp
from rasplang.views import graphs, programs

_KINDS = (".svg", ".png", ".pdf")
_FOLDER = "comp_flows"


class Picture:
    """A file that `draw` wrote. A notebook shows it inline. `value` is a drawn s-op's value, if it has one."""

    noun = "a picture"

    def __init__(self, path: Path, render: Callable[[str], bytes], value: Any) -> None:
        self.path, self._render, self.value = path, render, value

    def __fspath__(self) -> str:
        return str(self.path)

    def __repr__(self) -> str:
        return printable(f"drew {self.path}")

    def _repr_svg_(self) -> str:
        return self._render("svg").decode()


def draw(value: Any, input: Any = None, to: Any = None) -> Picture:
    """Write a picture to the file `to`, as .svg, .png or .pdf; by default an SVG under comp_flows/.

    An s-op: its layers and heads, with their values on `input`. A selector: its table. An automaton: its diagram.
    A compiled model: its circuit or, given an input, its residual stream. A trained one: its attention on `input`.
    A report: its tables and heat maps.
    """
    if to is None and (isinstance(input, Path) or (isinstance(input, str) and input.lower().endswith(_KINDS))):
        input, to = None, input
    tokens = None if input is None else as_tokens(input)
    if isinstance(value, SOp | Selector) and tokens is None:
        tokens = "hello"
    if tokens is not None and not 0 < len(tokens) <= limits.SELECTOR_TABLE_TOKENS:
        raise RaspError(f"draw takes an input of 1 to {limits.SELECTOR_TABLE_TOKENS:,} tokens, not {len(tokens):,}")
    path = as_path(_default_path(value, tokens) if to is None else to)
    if path.suffix.lower() not in _KINDS:
        raise RaspError(f"cannot draw to {show(path.name)}", hint="end the name in .svg, .png or .pdf")
    render = _renderer(value, tokens)
    write_bytes(path, render(path.suffix.lower()[1:]))
    return Picture(path, render, value.answers([tokens or ""])[0] if isinstance(value, SOp) else None)


def _default_path(value: Any, tokens: Tokens | None) -> Path:
    name = getattr(value, "name", None) or describe(value).split(" ", 1)[-1]
    stem = name + "_" * bool(tokens) + "".join(map(str, (tokens or "")[:30]))
    return Path(_FOLDER, re.sub(r"[^\w-]+", "_", stem)[:50] + ".svg")


def _renderer(value: Any, tokens: Any) -> Callable[[str], bytes]:
    """Kinds that live in heavy modules are told by their attributes, so that drawing an s-op imports none of them."""
    if isinstance(value, SOp):
        return partial(graphs.render, programs.program_dot(value, tokens))
    if hasattr(value, "picture"):  # "module.function" in views, which takes the value and the input
        module, function = value.picture.split(".")
        return getattr(import_module(f"rasplang.views.{module}"), function)(value, tokens)
    if hasattr(value, "alphabet") and hasattr(value, "states"):
        return partial(graphs.render, _diagram(value))
    circuit = getattr(value, "circuit", None)
    if hasattr(value, "components") or (circuit and tokens is None):
        return partial(graphs.render, programs.circuit_dot(circuit or value))

    from rasplang.views import figures

    if circuit:
        from rasplang.compiler.inspection import residual

        value = residual(value, tokens)
    if hasattr(value, "vectors") and value.tokens:
        return partial(figures.render, partial(figures.residual_stream, value))
    if hasattr(value, "maps"):
        return partial(figures.render, partial(figures.heat_maps, value.maps, ["BOS", *value.example], value.tables()))
    if isinstance(value, Selector):
        return partial(figures.render, partial(figures.heat_maps, {value.name or "": {"": value(tokens)}}, tokens))
    if hasattr(value, "attention"):
        tokens = tokens or (value.vocab * 8)[: min(8, value.max_len)]
        layers = enumerate(value.attention(tokens))
        maps = {f"layer {at}": {f"head {head}": x for head, x in enumerate(heads)} for at, heads in layers}
        return partial(figures.render, partial(figures.heat_maps, maps, ["BOS", *tokens]))
    hint = "draw takes an s-op, a selector, an automaton, a transformer, a circuit, a residual stream or a report"
    raise RaspError(f"cannot draw {describe(value)}", hint=hint)


def _diagram(automaton: Any) -> str:
    from rasplang.automata.formats.dot import to_dot

    if len(automaton.states) > limits.DRAWN_NODES:
        message = (
            f"this automaton has {len(automaton.states):,} states, and the limit is {limits.DRAWN_NODES:,} to draw"
        )
        raise RaspError(message, hint="minimize it, or write it to a .dot file")
    return to_dot(automaton)
