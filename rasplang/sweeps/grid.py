"""From tasks and lists of options to the runs of a sweep."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Mapping
from inspect import signature
from itertools import product
from math import prod
from pathlib import Path
from typing import Any, NamedTuple

import cloudpickle

from rasplang import limits
from rasplang.atoms import as_choice, as_vocab, describe, is_atom, plain
from rasplang.automata.data import Samples, samples
from rasplang.errors import RaspError, did_you_mean
from rasplang.files import as_path
from rasplang.nets.architectures import TRAINABLE
from rasplang.sops.handles import SOp
from rasplang.stack import shallow_stack
from rasplang.sweeps.identity import digest, fingerprint
from rasplang.training.shapes import TAKES
from rasplang.training.task import as_target
from rasplang.training.train import train

_OPTIONS = [name for name in list(signature(train).parameters)[1:] if name not in ("save", "resume")]
_NOT_PLAIN: dict[str, Any] = {"supervise": SOp, "inputs": (Samples, os.PathLike)}


class Run(NamedTuple):
    """One call of `train`. `name` stands for all that decides its result, and so names its files.

    `options` are plain data. `data` is a pickled dict of the target, and of the options that those only name.
    """

    name: str
    task: str
    options: dict[str, Any]
    data: bytes


def runs_of(tasks: Any, options: dict[str, Any]) -> list[Run]:
    named, axes = _named(tasks), _axes(options)
    if (count := len(named) * prod(map(len, axes.values()))) > limits.SWEEP_RUNS:
        raise RaspError(
            f"this grid has {count:,} runs, and the limit is {limits.SWEEP_RUNS:,}", hint="split it, or thin it"
        )
    runs = [run for task, given in named.items() for run in _runs(task, given, axes)]
    return list({run.name: run for run in runs}.values())


def _runs(task: str, target: Any, axes: dict[str, list[Any]]) -> Iterator[Run]:
    """Files are read here, since a worker may be on another machine. Runs with the same data share its bytes."""
    data: dict[Any, tuple[bytes, str]] = {}
    for point in _points(axes):
        own = {name: value for name, value in point.items() if not is_atom(value) and name != "vocab"}
        key = repr(point.get("vocab")), *map(id, own.values())
        if key not in data:
            data[key] = _data(task, target, point.get("vocab"), own)
        shown = point | {name: _shown(value) for name, value in own.items()}
        name = f"{re.sub(r'[^A-Za-z0-9_]+', '_', task)[:40]}-{digest(task, data[key][1], shown)[:16]}"
        yield Run(name, task, shown, data[key][0])


def _data(task: str, target: Any, vocab: Any, own: dict[str, Any]) -> tuple[bytes, str]:
    """The arguments of `train` that are not plain data, pickled, and their fingerprint."""
    model, vocab, inputs = as_target(target, vocab, own.get("inputs"))
    arguments = own | {"target": model} | ({"inputs": inputs} if "inputs" in own else {})
    marks = [fingerprint(value, vocab) for value in arguments.values()]
    try:
        with shallow_stack():
            return cloudpickle.dumps(arguments), digest(marks)
    except Exception as error:  # pickling runs the code of whatever a user's function refers to
        hint = "a function in a task must not refer to an open file, a lock or the like"
        raise RaspError(f"`{task}` cannot be sent to a worker: {error}", hint=hint) from error


def _shown(value: Any) -> str:
    if isinstance(value, SOp):
        return value.name or "an s-op"
    return os.fspath(value) if isinstance(value, os.PathLike) else f"{len(value):,} given"


def _named(tasks: Any) -> dict[str, Any]:
    if isinstance(tasks, Mapping):
        pairs = list(tasks.items())
    else:
        listed = tasks if isinstance(tasks, list | tuple) else [tasks]
        pairs = [(_name(task) or f"task{number}", task) for number, task in enumerate(listed, 1)]
    hint = 'give a list of tasks, or name them in a dict: {"first": a, "second": b}'
    if not pairs:
        raise RaspError("a sweep needs at least one task", hint=hint)
    named: dict[str, Any] = {}
    for name, task in pairs:
        if not isinstance(name, str) or not name.isprintable() or not name:
            raise RaspError(f"a task's name must be printable text, but got {describe(name)}", hint=hint)
        if named.setdefault(name, task) is not task:
            raise RaspError(f"two tasks are named `{name}`", hint=hint)
    return named


def _name(task: Any) -> str | None:
    if isinstance(task, str | os.PathLike):
        return Path(task).stem
    return getattr(task, "name", None) or getattr(task, "__name__", "").replace("<lambda>", "")


def _axes(options: dict[str, Any]) -> dict[str, list[Any]]:
    """The values of each option, in the order of `train`'s parameters but with the seed last."""
    for name in options.keys() - _OPTIONS:
        hint = did_you_mean(name, _OPTIONS) or f"it varies {', '.join(_OPTIONS)}"
        raise RaspError(f"sweep has no option `{name}`", hint=hint)
    axes = {name: _values(name, options[name]) for name in _OPTIONS if options.get(name) is not None}
    seeds = axes.pop("seed", [0])
    return axes | {"seed": seeds}


def _values(name: str, given: Any) -> list[Any]:
    given = plain(given)
    several = isinstance(given, list | tuple | range)
    if several and (
        not given or (given[limits.SWEEP_RUNS :] and (name not in ("vocab", "inputs") or type(given) is range))
    ):
        raise RaspError(f"{name} must have from 1 to {limits.SWEEP_RUNS:,} values")
    if name == "vocab":  # a list of tokens is one vocabulary
        several = several and any(isinstance(part, list | tuple | range) for part in given)
        return [list(as_vocab(vocab)) for vocab in (given if several else [given])]
    values = [plain(value) for value in (given if several else [given])]
    if name == "inputs":  # a list of strings is one set of inputs
        if several and any(isinstance(value, str | list | tuple) for value in values):
            return [samples(given)]
        values = [as_path(value) if isinstance(value, str) else value for value in values]
    for value in values:
        if not (value is None or is_atom(value) or isinstance(value, _NOT_PLAIN.get(name, ()))):
            raise RaspError(f"{name} takes a value or a list of values, but one is {describe(value)}")
    return [value and as_choice(value, name, TRAINABLE) for value in values] if name == "arch" else values


def _points(axes: dict[str, list[Any]]) -> Iterator[dict[str, Any]]:
    """An option that only some of the grid's architectures take is left out for the others."""
    takes = {arch: set(TAKES.get(arch, "").split()) for arch in axes.get("arch", ()) if arch}
    special = set().union(*takes.values())
    for values in product(*axes.values()):
        point = dict(zip(axes, values))
        unused = special - takes.get(point.get("arch"), special)
        yield {name: value for name, value in point.items() if value is not None and name not in unused}
