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
from rasplang.files import PICTURES, as_path, names_picture, write_bytes
from rasplang.registry import resolve
from rasplang.sops.handles import Selector, SOp
from rasplang.views import graphs, programs

_FOLDER, _MOST_VALUES = "comp_flows", 500


class Picture:
    """A file that `draw` wrote. A notebook shows it inline. `value` is a drawn s-op's value, if it has one."""

    noun = "a picture"

    def __init__(self, path: Path, render: Callable[[str], bytes], value: Any) -> None:
        self.path, self._render, self.value = path, render, value

    def __fspath__(self) -> str:
        return str(self.path)

    def __repr__(self) -> str:
        return printable(f"drew {self.path}")

    def _repr_mimebundle_(self, include: Any = None, exclude: Any = None) -> dict[str, str]:
        if self.path.suffix.lower() != ".html":
            return {"text/plain": repr(self), "image/svg+xml": self._render("svg").decode()}
        framed = import_module("rasplang.views.notebook").framed
        return {"text/plain": repr(self), "text/html": framed(self._render("html").decode(), 700)}


def draw(value: Any, input: Any = None, to: Any = None) -> Picture:
    """Write a picture to the file `to`, as .svg, .png, .pdf or .html; by default an SVG under comp_flows/.

    An s-op: its layers and heads, with their values on `input`. A selector: its table. An automaton: its diagram.
    A compiled model: its circuit or, given an input, its residual stream. A trained transformer: its attention.
    Any other net: its state graph. A result of `compare`, `history`, `attention` and so on: its tables or plots.
    A list of results shares one figure. An .html page takes a list of anything, with strings as headings.
    """
    if to is None and names_picture(input):
        input, to = None, input
    tokens = None if input is None else as_tokens(input)
    if isinstance(value, SOp | Selector) and tokens is None:
        tokens = "hello"
    if tokens is not None and not 0 < len(tokens) <= limits.SELECTOR_TABLE_TOKENS:
        raise RaspError(f"draw takes an input of 1 to {limits.SELECTOR_TABLE_TOKENS:,} tokens, not {len(tokens):,}")
    path = as_path(_default_path(value, tokens) if to is None else to)
    if path.suffix.lower() not in PICTURES:
        raise RaspError(f"cannot draw to {show(path.name)}", hint="end the name in .svg, .png, .pdf or .html")
    values = [_pictured(x, tokens) for x in (value if isinstance(value, list | tuple) else [value])]
    if not 0 < len(values) <= _MOST_VALUES:
        raise RaspError(f"draw takes a list of 1 to {_MOST_VALUES} things, not {len(values):,}")
    if path.suffix.lower() == ".html":
        page = import_module("rasplang.views.pages").page(values, partial(renderer, tokens=tokens)).encode()
        render: Callable[[str], bytes] = lambda kind: page  # noqa: E731
    else:
        render = renderer(values[0], tokens) if len(values) == 1 else _together(values)
    try:
        data = render(path.suffix.lower()[1:])
    except OSError as error:  # Graphviz works through temporary files
        raise RaspError(f"cannot draw {path}: {error.strerror or error}") from None
    write_bytes(path, data)
    return Picture(path, render, value.answers([tokens or ""])[0] if isinstance(value, SOp) else None)


def _pictured(value: Any, tokens: Any) -> Any:
    """A net that was not compiled is drawn as what an analysis makes of it."""
    if not hasattr(value, "interface") or hasattr(value, "picture") or getattr(value, "circuit", None):
        return value
    if hasattr(value, "attention"):
        return resolve("attention")(value, tokens or (value.vocab * 8)[: min(8, value.max_len or 8)])
    return resolve("state_graph")(value, tokens)


def _together(values: list[Any]) -> Callable[[str], bytes]:
    for value in values:
        if not hasattr(value, "tables") or isinstance(value, Selector):
            raise RaspError(f"{describe(value)} cannot share a figure", hint="an .html page takes any mix")
    return import_module("rasplang.views.panels").renderer(values)


def _default_path(value: Any, tokens: Tokens | None) -> Path:
    name = getattr(value, "name", None) or describe(value).split(" ", 1)[-1]
    stem = name + "_" * bool(tokens) + "".join(map(str, (tokens or "")[:30]))
    return Path(_FOLDER, re.sub(r"[^\w-]+", "_", stem)[:50] + ".svg")


def renderer(value: Any, tokens: Any = None) -> Callable[[str], bytes]:
    """Kinds that live in heavy modules are told by their attributes, so that drawing an s-op imports none of them."""
    if isinstance(value, SOp):
        return partial(graphs.render, programs.program_dot(value, tokens or "hello"))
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
    if isinstance(value, Selector):
        from rasplang.views.panels import heat_maps, rendering

        return rendering(heat_maps({value.name or "": {"": value(tokens or "hello")}}, tokens or "hello"))
    hint = "draw takes an s-op, a selector, an automaton, a net, a circuit, or what an analysis gives"
    raise RaspError(f"cannot draw {describe(value)}", hint=hint)


def _diagram(automaton: Any) -> str:
    from rasplang.automata.formats.dot import to_dot

    if len(automaton.states) > limits.DRAWN_NODES:
        message = (
            f"this automaton has {len(automaton.states):,} states, and the limit is {limits.DRAWN_NODES:,} to draw"
        )
        raise RaspError(message, hint="minimize it, or write it to a .dot file")
    return to_dot(automaton)
