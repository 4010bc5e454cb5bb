"""Values in the console's print formats, which are those of classic RASP."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from rasplang import limits
from rasplang.atoms import Atom, Tokens, brief, describe, is_atom, show
from rasplang.errors import RaspError
from rasplang.grids import pad, width
from rasplang.lang.functions import Function, signature_of
from rasplang.lang.interpreter import Settings
from rasplang.sops.handles import Handle, Selector, SOp
from rasplang.sops.worksheet import worksheet

_SHOWN_ITEMS = 2_000
_GRID_TOKENS = _SHOWN_ENTRIES = 200


def named(name: str, value: Any, settings: Settings | None) -> str:
    """What binding a name prints, or without a name, an entry of a list. Without `settings`, no example is shown."""
    if isinstance(value, Handle):
        kind = "s-op" if isinstance(value, SOp) else "selector"
        name = (value.name or "out") if name in ("", "out") else name
        heading = f"     {kind}: {name}"
        if settings is None or not settings.examples_on[kind]:
            return heading
        return f"{heading}\n \t Example:{_example(name, value, settings.example[kind], settings.full_display)}"
    if isinstance(value, Function):
        source = value.definition.span.source.name
        return f"     {Path(source).stem.strip('<>')} function: {value.signature}"
    if isinstance(value, list | dict):
        kind, entries = type(value).__name__, value.values() if isinstance(value, dict) else value
        if not name or all(map(is_atom, entries)):
            return f"     {kind}: {name}{' = ' * bool(name)}{written(value)}"
        keys = [f"\t {show(key)} : " for key in value] if isinstance(value, dict) else [""] * len(value)
        lines = [
            key + named("", entry, settings).replace("\n", "\n\t\t")
            for key, entry in zip(keys[:_SHOWN_ENTRIES], entries)
        ]
        lines += [f"... {len(value) - _SHOWN_ENTRIES:,} more"] * (len(value) > _SHOWN_ENTRIES)
        opening, closing = "[]" if isinstance(value, list) else "{}"
        return "\n\t\t".join([f"     {kind}: {name} =  {opening}", *lines]) + f"\n{closing:>16}"
    if is_atom(value) or value is None:
        text = show(value, 10 * _SHOWN_ITEMS) if isinstance(value, str) else written(value)
        return f"    value: {name}{' = ' * bool(name)} {text}"
    if hasattr(value, "__code__"):
        return f"     built-in function: {signature_of(value)}"
    name = name or getattr(value, "name", None) or ""
    return f"     {describe(value).split(' ', 1)[-1]}: {name}" + f"\n{value}" * (settings is not None)


def applied(model: Any, tokens: Tokens, result: Any, settings: Settings) -> str:
    """What running something on an input prints."""
    if isinstance(model, Selector):
        return f"\t = \n{grid(tokens, result)}"
    if not isinstance(result, list):
        return f"\t =  {result}"
    if settings.full_display and (rows := _full(tokens, result)):
        return f"\t = \n{rows}"
    return f"\t =  {sequence(result)}"


def sequence(values: Sequence[Atom]) -> str:
    if len(values) > 1 and all(value == values[0] for value in values):
        return f"[{brief(values[0])}]*{len(values)} ({_kind(values)})"
    more = [f"... {len(values) - _SHOWN_ITEMS:,} more"] * (len(values) > _SHOWN_ITEMS)
    return f"[{', '.join([*map(brief, values[:_SHOWN_ITEMS]), *more])}]" + f" ({_kind(values)})" * bool(values)


def grid(tokens: Tokens, table: Sequence[Sequence[bool]]) -> str:
    names = list(map(brief, tokens[:_GRID_TOKENS]))
    size = max(map(width, names), default=0)
    lines = [" " * (size + 3) + " ".join(pad(name, size) for name in names)]
    for name, row in zip(names, table):
        lines.append(f"{pad(name, size)} | " + " ".join(pad("1" * selected, size) for selected in row[:_GRID_TOKENS]))
    lines += [f"... the first {_GRID_TOKENS} of {len(tokens):,} tokens"] * (len(tokens) > _GRID_TOKENS)
    return "\n".join(f" \t\t\t {line}" for line in lines)


def written(value: Any) -> str:
    """A value inside a list or dict, cut off where it is very long or deep."""
    left = _SHOWN_ITEMS

    def text(part: Any, depth: int) -> str:
        nonlocal left
        left -= 1
        if not isinstance(part, list | dict):
            if isinstance(part, Handle | Function):
                return f"<{part.signature if isinstance(part, Function) else part.name or part.noun}>"
            return repr(part) if isinstance(part, str | None) else show(part, _SHOWN_ITEMS)
        items = []
        for item in part:
            if left < 0 or depth > limits.VALUE_DEPTH:
                items.append("...")
                break
            items.append(text(item, depth + 1) + (f": {text(part[item], depth + 1)}" if isinstance(part, dict) else ""))
        return ("[{}]" if isinstance(part, list) else "{{{}}}").format(", ".join(items))

    return text(value, 0)


def example_text(tokens: Tokens) -> str:
    return show(tokens, 200) if isinstance(tokens, str) else written(list(tokens))


def _example(name: str, handle: Handle, tokens: Tokens, full: bool) -> str:
    call = f"{name}({example_text(tokens)})"
    try:
        result = worksheet(tokens).run(handle)
    except RaspError as error:
        error.notes = ["it is defined all the same; `set example` changes the sample input"]
        return f" {call} has no value: {error}"
    if isinstance(handle, Selector):
        return f"\n{grid(tokens, result)}"
    if full and (rows := _full(tokens, result)):
        return f"\n{rows}"
    return f" {call} = {sequence(result)}" + " [skipped full display: identical values]" * full


def _full(tokens: Tokens, values: Sequence[Atom]) -> str | None:
    """Input over output, with the commoner bool left blank. None if all the outputs are equal."""
    if all(value == values[0] for value in values):
        return None
    rows = [list(map(brief, row[:_SHOWN_ITEMS])) for row in (tokens, values)]
    if _kind(values) == "bools":
        commoner = "T" if sum(map(bool, values)) * 2 > len(values) else "F"
        rows[1] = ["" if cell == commoner else cell for cell in rows[1]]
    size = max(width(cell) for row in rows for cell in row)
    lines = [" ".join(pad(cell, size) for cell in row) for row in rows]
    return f" \t\tinput:   {lines[0]} \t ({_kind(tokens)})\n \t\toutput:  {lines[1]} \t ({_kind(values)})"


def _kind(values: Sequence[Atom]) -> str:
    kinds = set(map(type, values))
    return "strings" if str in kinds else "bools" if kinds == {bool} else "floats" if float in kinds else "ints"
