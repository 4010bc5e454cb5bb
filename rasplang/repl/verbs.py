"""The command line's verbs: thin calls to the functions that Python and the language use."""

from __future__ import annotations

import sys
from argparse import Namespace
from itertools import chain
from pathlib import Path
from typing import Any

from rasplang.atoms import counted
from rasplang.errors import RaspError
from rasplang.files import PICTURES, check_writable, read_lines, strict_json
from rasplang.registry import resolve
from rasplang.repl.arguments import VERBS
from rasplang.repl.output import complain, say
from rasplang.repl.scripts import Quiet, Script
from rasplang.repl.targets import holds_data, split_name, targets

_NETS = ".safetensors .onnx"
_AUTOMATA = ".dot .gv .att .jff .rasp .json"


def console(options: Namespace) -> int:
    if sys.stdin.isatty():
        from rasplang.repl.prompt import Terminal

        Terminal().interact()
        return 0
    from rasplang.repl.console import Console

    piped = Console()
    piped.feed(chain.from_iterable(read_lines("-")))
    return int(piped.failed)


def run(options: Namespace) -> None:
    if options.input is None and options.inputs is None:
        path, name = split_name(options.files[0])
        if name or holds_data(path):
            hint = "to run a model, add --input TEXT or --inputs FILE"
            raise RaspError(f"{options.files[0]} is not a program, so it needs an input", hint=hint)
        Script().interpreter.run_file(path)
        return
    from rasplang.repl.answers import Answers

    answers = Answers(dict(targets(options.files, options.sop)), options)
    answers.to_text(options.input) if options.inputs is None else answers.to_file(options.inputs)


def compile(options: Namespace) -> None:
    net = _call(options, _NETS)
    _finish(net, getattr(net, "circuit", None) or net.record, options)


def train(options: Namespace) -> None:
    if options.supervisor is not None:
        options.supervise = targets([options.supervisor], None)[0][1]
    net = _call(options, _NETS)
    _finish(net, net.record, options)


def sweep(options: Namespace) -> int:
    found = targets(options.files, options.sop)
    if len(tasks := dict(found)) < len(found):
        raise RaspError("two of the tasks have the same name", hint="rename one, or leave it out")
    try:
        result = resolve("sweep")(tasks, **_keywords(options))
    except KeyboardInterrupt:
        complain("warning", "interrupted; the finished runs are kept, and the same command goes on from them")
        raise
    say(strict_json(result) if options.json else result)
    return int(bool(result.failed))


def extract(options: Namespace) -> None:
    automaton = _call(options, _AUTOMATA)
    _finish(automaton, automaton, options)


def verify(options: Namespace) -> int:
    result = _call(options, most=2)
    say(strict_json(result) if options.json else result)
    return int(not result.ok)


def compare(options: Namespace) -> None:
    report = _call(options, " ".join([".json", *PICTURES]), most=100)
    _finish(report, report, options)


def draw(options: Namespace) -> None:
    say(_call(options))


def test(options: Namespace) -> int:
    paths = [
        x for path in map(Path, options.files) for x in (sorted(path.rglob("*.rasp")) if path.is_dir() else [path])
    ]
    if not paths:
        raise RaspError(f"there is no .rasp file in {', '.join(options.files)}")
    failed = 0
    for path in paths:
        interpreter, problem = Quiet().interpreter, None
        try:
            interpreter.run_file(path)
        except RaspError as error:
            failed, problem = failed + 1, str(error)
        count = interpreter.assertions
        if options.json:
            say(strict_json({"file": str(path), "ok": not problem, "assertions": count, "error": problem}))
        elif problem:
            say(f"FAILED  {path}")
            complain("error", problem)
        else:
            say(f"ok      {path}: {counted(count, 'assertion')}")
    if not options.json:
        say(f"{len(paths) - failed} passed, {failed} failed")
    return int(failed > 0)


def _keywords(options: Namespace) -> dict[str, Any]:
    given = {name: value for name in VERBS[options.verb].passed.split() if (value := vars(options)[name]) is not None}
    tokens = str.split if options.words else list
    for name in given.keys() & {"vocab", "input", "examples"}:
        if isinstance(given[name], list):
            given[name] = list(map(tokens, given[name]))
        elif options.words:
            given[name] = given[name].split()
    return given


def _call(options: Namespace, extensions: str = "", most: int = 1) -> Any:
    """The function of the verb's name. A result that could not be saved is refused before the work for it."""
    if extensions and options.to is not None:
        if Path(options.to).suffix.lower() not in extensions.split():
            hint = f"end the name in one of {extensions}"
            raise RaspError(f"{options.verb} cannot write its result to {options.to}", hint=hint)
        check_writable(options.to)
    models = [value for _, value in targets(options.files, options.sop)]
    if len(models) > most:
        raise RaspError(f"{options.verb} takes {counted(most, 'model')} at most, but got {len(models)}")
    return resolve(options.verb)(*models, **_keywords(options))


def _finish(result: Any, data: Any, options: Namespace) -> None:
    """Show a result and save it. Neither a closed pipe nor a full disk loses both."""
    try:
        say(strict_json(data) if options.json else result)
    finally:
        if options.to is not None and Path(options.to).suffix.lower() in PICTURES:
            resolve("draw")(result, to=options.to)
        elif options.to is not None:
            resolve("write")(result, options.to)
