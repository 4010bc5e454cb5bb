"""Reading and writing automata, samples, nets and reports, in the format that a file's extension names."""

from __future__ import annotations

import json
import os
from collections.abc import Callable
from functools import partial
from importlib import import_module
from typing import Any

from rasplang import limits
from rasplang.atoms import describe, plain, show
from rasplang.automata.base import Automaton, Reader
from rasplang.automata.cfg import Grammar
from rasplang.automata.counters import CounterMachine
from rasplang.automata.data import Samples, samples
from rasplang.automata.formats import att, counted, dot, jflap, native, tabular
from rasplang.automata.formats.common import VERSION, check_version, line_span, read_stamp
from rasplang.errors import RaspError, Source, did_you_mean
from rasplang.files import as_path, read_text, write_bytes
from rasplang.lang import program, words
from rasplang.stack import shallow_stack

_EXTENSIONS = {"gv": "dot", "jff": "jflap", "spice": "pautomac", "test": "train", "dat": "train"}
_OPTIONS = {"name": ("rasp",), "weights": ("att",), "separator": ("csv", "tsv", "lines", "txt")}
_HELD: dict[str, tuple[Any, str]] = {
    "rasp": (Automaton | CounterMachine, "an automaton or a counter machine"),
    "cfg": (Grammar, "a grammar"),
}
_NOT_NAMES = frozenset([*words.RESERVED, *words.NEW_WORDS, "full", "seq", "display", "None"])


@shallow_stack()
def read(path: Any, format: Any = None, name: Any = None, weights: Any = None, separator: Any = None) -> Any:
    """The automaton, samples, net or data in a file. Its extension gives the format, unless `format` does.

    Automata: .dot, .att, .jff, .rasp (`name` picks one of several). For .att, weights="costs" reads negative logs.
    Samples: .train or .test (PAutomaC, SPiCe, Abbadingo), .csv, .tsv, .txt (a string a line). Their symbols are
    characters, or words if there are spaces; `separator` says otherwise, and "" means characters.
    Nets: .safetensors. Grammars: .cfg. Counter machines: .rasp. Any of these but a net, and plain data: .json.
    """
    kind = _format(path, format, [*_READERS, "rasp", "safetensors"])
    given = {"name": name, "weights": weights, "separator": separator}
    options = {option: value for option, value in given.items() if value is not None}
    for option in options:
        if kind not in _OPTIONS[option]:
            raise RaspError(f"`{option}` does not apply to the format {kind}", hint=f"it is for {_OPTIONS[option][0]}")
    if kind == "safetensors":
        return import_module("rasplang.nets.storage").read_net(path)
    if os.path.isfile(as_path(path)) and as_path(path).stat().st_size > limits.DATA_FILE_BYTES:
        raise RaspError(f"{path} is too large: the limit is {limits.DATA_FILE_BYTES:,} bytes")
    source = Source(os.fspath(path), read_text(path))
    try:
        if not source.text.strip():
            raise RaspError("it is empty")
        value = _read_program(source, name) if kind == "rasp" else _READERS[kind](source, **options)
    except RaspError as error:
        if error.span is None:
            error.message = f"cannot read {path}: {error.message}"
        raise
    if isinstance(value, Samples) and not value:
        raise RaspError(f"there are no strings in {path}")
    return value


@shallow_stack()
def write(value: Any, path: Any, format: Any = None) -> None:
    """Save a value in the format that the file's extension names, or that `format` does.

    Automata: .dot, .att, .jff, .rasp. Samples or a list of strings: .train (PAutomaC, or Abbadingo if labelled), .csv,
    .tsv, .txt. Nets: .safetensors; transformers also .onnx. Grammars: .cfg. Counter machines: .rasp. Any of these but
    a net, and reports, lists and dicts: .json.
    """
    kind = _format(path, format, [*_AUTOMATON_WRITERS, *_SAMPLE_WRITERS, "json", "safetensors", "onnx"])
    if kind == "safetensors":
        return import_module("rasplang.nets.storage").write_net(value, path)
    if kind == "onnx":
        return import_module("rasplang.nets.onnx").write_onnx(value, path)
    if kind == "json":
        text = _write_json(value)
    elif kind in _AUTOMATON_WRITERS and isinstance(value, _HELD.get(kind, (Automaton,))[0]):
        text = _AUTOMATON_WRITERS[kind](value)
    elif kind in _SAMPLE_WRITERS and isinstance(value, Samples | list):
        text = _SAMPLE_WRITERS[kind](samples(value))
    else:
        holds = _HELD.get(kind, [None, "an automaton" if kind in _AUTOMATON_WRITERS else "samples"])[1]
        hint = "a net goes in .safetensors, an automaton in .dot or .rasp, samples in .csv, and any but a net in .json"
        raise RaspError(f"the format {kind} holds {holds}, but got {describe(value)}", hint=hint)
    try:
        write_bytes(path, text.encode())
    except UnicodeEncodeError:
        raise RaspError(f"cannot write {path}: a symbol is not valid Unicode", hint="use .json") from None


def _format(path: Any, given: Any, known: list[str]) -> str:
    if not isinstance(given, str | None):
        raise RaspError(f'format must be a string such as "dot", but got {describe(given)}')
    suffix = as_path(path).suffix
    text = (given or suffix).lower().lstrip(".")
    if (kind := _EXTENSIONS.get(text, text)) in known:
        return kind
    problem = f"there is no format {show(text)} for this" if text else "it has no extension"
    hint = "draw(value, path) makes pictures" if text in ("svg", "png", "pdf") else did_you_mean(text, known)
    raise RaspError(f"cannot tell the format of {path}: {problem}", hint=hint or f"format= takes {', '.join(known)}")


def _read_program(source: Source, name: Any) -> Reader:
    read_stamp(source)
    found = {key: value for key, value in program.load(source.name).items() if isinstance(value, Reader)}
    if name is None and len(set(found.values())) == 1:
        return next(iter(found.values()))
    if isinstance(name, str) and name in found:
        return found[name]
    if not found:
        raise RaspError("it defines no automaton", hint="`load` runs a program and gives all of its names")
    problem = "it defines several automata" if name is None else f"it defines no automaton {show(name)}"
    raise RaspError(problem, hint=f"name= takes {', '.join(found)}")


def _read_text_samples(source: Source, separator: str | None = None) -> Samples:
    if separator is None and counted.looks_counted(source):
        return counted.read_counted(source)
    return tabular.read_lines(source, separator)


def _read_json(source: Source) -> Any:
    try:
        data = json.loads(source.text)
    except json.JSONDecodeError as error:
        raise RaspError(f"this is not JSON: {error.msg}", span=line_span(source, error.lineno - 1)) from None
    except (ValueError, RecursionError):
        raise RaspError("it holds a number that is too long, or is nested too deeply") from None
    if not isinstance(data, dict) or data.get("kind") not in (*native.READERS, "samples"):
        return data
    check_version(data.get("format", VERSION))
    if data["kind"] == "samples":
        return samples(data.get("strings"), data.get("labels"), data.get("alphabet"))
    return native.from_dict(data)


def _write_json(value: Any) -> str:
    def data(part: Any) -> Any:
        if isinstance(part, Reader | Samples):
            return {"format": VERSION, **part.to_dict()}
        if hasattr(part, "to_dict"):
            return part.to_dict()
        if plain(part) is not part:
            return plain(part)
        hint = "a net goes in .safetensors; run an s-op on an input, and write the result"
        raise RaspError(f"JSON cannot hold {describe(part)}", hint=hint)

    try:
        return json.dumps(value, default=data) + "\n"
    except (TypeError, ValueError, RecursionError) as error:
        raise RaspError(f"JSON cannot hold this value: {error}") from None


_READERS: dict[str, Callable[..., Any]] = {
    "dot": dot.read_dot,
    "att": att.read_att,
    "jflap": jflap.read_jflap,
    "train": counted.read_counted,
    "pautomac": partial(counted.read_counted, labelled=False),
    "abbadingo": partial(counted.read_counted, labelled=True),
    "csv": tabular.read_csv,
    "tsv": tabular.read_csv,
    "lines": tabular.read_lines,
    "txt": _read_text_samples,
    "json": _read_json,
    "cfg": native.read_rules,
}
_AUTOMATON_WRITERS: dict[str, Callable[[Any], str]] = {
    "dot": dot.write_dot,
    "att": att.write_att,
    "jflap": jflap.write_jflap,
    "rasp": partial(native.write_block, reserved=_NOT_NAMES),
    "cfg": native.write_rules,
}
_SAMPLE_WRITERS: dict[str, Callable[[Samples], str]] = {
    "train": counted.write_counted,
    "pautomac": partial(counted.write_counted, labelled=False),
    "abbadingo": partial(counted.write_counted, labelled=True),
    "csv": tabular.write_csv,
    "tsv": partial(tabular.write_csv, delimiter="\t"),
    "lines": tabular.write_lines,
    "txt": tabular.write_lines,
}
