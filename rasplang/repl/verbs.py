"""The command line's verbs: thin calls to the functions that Python and the language use."""

from __future__ import annotations

import json
import sys
from argparse import Namespace
from collections.abc import Iterable
from itertools import islice
from pathlib import Path
from typing import Any

from rasplang.atoms import Tokens, brief, describe
from rasplang.errors import RaspError, printable
from rasplang.files import opened
from rasplang.protocol import Model
from rasplang.registry import resolve
from rasplang.repl import display
from rasplang.repl.output import complain, say
from rasplang.repl.scripts import Quiet, Script
from rasplang.sops.handles import Selector

_LINES_AT_ONCE = 4096


def console(options: Namespace) -> int:
    if sys.stdin.isatty():
        from rasplang.repl.prompt import Terminal

        Terminal().interact()
        return 0
    from rasplang.repl.console import Console

    piped = Console()
    with opened("-") as lines:
        piped.feed(lines)
    return int(piped.failed)


def run(options: Namespace) -> None:
    if options.input is not None and options.inputs is not None:
        raise RaspError("give --input or --inputs, not both")
    if options.input is not None:
        _answer(_models(options)[0], [options.input], options, 0)
    elif options.inputs is not None:
        model, done = _models(options)[0], 0
        with opened(options.inputs) as file:
            while lines := [line.removesuffix("\n") for line in islice(file, _LINES_AT_ONCE)]:
                _answer(model, lines, options, done + 1)
                done += len(lines)
    elif options.sop or options.json:
        raise RaspError("--sop and --json need an input", hint="add --input TEXT or --inputs FILE")
    else:
        Script().interpreter.run_file(options.files[0])


def compile(options: Namespace) -> None:
    net = _call("compile", options, "vocab max_len causal keep arch")
    _finish(net, getattr(net, "circuit", None), options, "write")


def train(options: Namespace) -> None:
    net = _call("train", options, "vocab max_len causal arch layers heads width steps rate seed device")
    _finish(net, net.record, options, "write")


def verify(options: Namespace) -> int:
    result = _call("verify", options, "vocab max_len seed", most=2)
    _finish(result, result, options, "write")
    return int(not result.ok)


def compare(options: Namespace) -> None:
    report = _call("compare", options, "vocab max_len input seed", most=100)
    _finish(report, report, options, "write" if str(options.output).lower().endswith(".json") else "draw")


def draw(options: Namespace) -> None:
    options.to = options.output
    say(_call("draw", options, "input to"))


def test(options: Namespace) -> int:
    paths = [
        x for path in map(Path, options.files) for x in (sorted(path.rglob("*.rasp")) if path.is_dir() else [path])
    ]
    if not paths:
        raise RaspError(f"there is no .rasp file in {', '.join(options.files)}")
    failed = 0
    for path in paths:
        interpreter = Quiet().interpreter
        try:
            interpreter.run_file(path)
            say(f"ok      {path}: {interpreter.assertions} assertion{'s' * (interpreter.assertions != 1)}")
        except RaspError as error:
            failed += 1
            say(f"FAILED  {path}")
            complain("error", error)
    say(f"{len(paths) - failed} passed, {failed} failed")
    return int(failed > 0)


def _models(options: Namespace) -> list[Any]:
    models = []
    for file in options.files:
        path, _, name = file.rpartition(":") if ".rasp:" in file.lower() else (file, "", "")
        if Path(path).suffix.lower() not in (".rasp", ""):
            models.append(resolve("read")(path))
            if isinstance(models[-1], Model) and models[-1].name is None:
                models[-1].name = Path(path).stem
            continue
        interpreter = Quiet().interpreter
        interpreter.run_file(path)
        runnable = [key for key, value in interpreter.scope.public().items() if isinstance(value, Model)]
        if not (names := [name] if name else options.sop or runnable[-1:]):
            raise RaspError(f"{path} defines no s-op, automaton or net", hint="bind one to a name: r = tokens;")
        models += map(interpreter.scope.lookup, names)
    return models


def _tokens(text: str, options: Namespace) -> Tokens:
    return text.split() if options.words else text


def _call(function: str, options: Namespace, names: str, most: int = 1) -> Any:
    given = {name: getattr(options, name) for name in names.split() if getattr(options, name) is not None}
    given |= {name: _tokens(given[name], options) for name in ("vocab", "input") if name in given}
    models = _models(options)
    if len(models) > most:
        raise RaspError(f"{function} takes {most} model{'s' * (most > 1)} at most, but got {len(models)}")
    return resolve(function)(*models, **given)


def _finish(result: Any, data: Any, options: Namespace, saver: str) -> None:
    """Show a result and then save it, so that a failure to save loses as little as it can."""
    say(json.dumps(data, default=lambda value: value.to_dict()) if options.json else result)
    if getattr(options, "output", None):
        resolve("draw")(result, to=options.output) if saver == "draw" else resolve("write")(result, options.output)


def _answer(model: Any, lines: list[str], options: Namespace, first_line: int) -> None:
    """Print an answer for each line. Those before a line that fails are printed too."""
    if not isinstance(model, Model | Selector):
        raise RaspError(f"{describe(model)} cannot be run on an input", hint="--sop takes an s-op, automaton or net")
    inputs = [_tokens(line, options) for line in lines]
    try:
        _print(model, inputs, model.batch(inputs), options)
    except RaspError:
        for number, tokens in enumerate(inputs, first_line):
            try:
                _print(model, [tokens], [model.run(tokens)], options)
            except RaspError as error:
                error.notes += [f"on line {number} of {options.inputs}"] * bool(first_line)
                raise


def _print(model: Any, inputs: list[Tokens], answers: Iterable[Any], options: Namespace) -> None:
    if options.json:
        lines = map(json.dumps, answers)
    elif isinstance(model, Selector):
        lines = map(display.grid, inputs, answers)
    else:
        lines = map(str, answers) if model.whole else (f"[{', '.join(map(brief, row))}]" for row in answers)  # type: ignore[assignment]
    try:
        print(printable("\n".join(lines)), flush=True)
    except ValueError:
        raise RaspError(
            "an answer is an int of over 4,300 digits, which JSON cannot hold", hint="leave out --json"
        ) from None
