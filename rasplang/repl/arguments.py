"""The verbs and options of the `rasp` command."""

from __future__ import annotations

import re
from argparse import ArgumentParser, ArgumentTypeError, BooleanOptionalAction, Namespace
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from rasplang import __version__


def _whole(meaning: str) -> dict[str, Any]:
    return {"type": int, "metavar": "N", "help": meaning}


_OPTIONS: dict[str, dict[str, Any]] = {
    "sop": {"action": "append", "metavar": "NAME", "help": "what to take from a .rasp file; by default its last model"},
    "input": {"metavar": "TEXT", "help": "one input, a token a character"},
    "inputs": {"metavar": "FILE", "help": "a file of inputs, one a line; - for standard input"},
    "vocab": {"metavar": "TEXT", "help": "the tokens, a character each"},
    "words": {"action": "store_true", "help": "split inputs and the vocabulary at spaces"},
    "max_len": _whole("the longest input"),
    "causal": {"action": BooleanOptionalAction, "help": "demand, or forbid, a causal mask"},
    "keep": {"action": "append", "metavar": "NAME", "help": "a named s-op that must stay overwritable"},
    "arch": {"metavar": "NAME", "help": "the kind of net, such as transformer or gru"},
    "layers": _whole("the number of layers"),
    "heads": _whole("the attention heads in a layer"),
    "width": _whole("the size of the hidden state"),
    "pool": {"metavar": "NAME", "help": "how positions become one answer: sum, max, product or cls"},
    "positions": {"metavar": "NAME", "help": "a transformer's position embedding: learnt, sinusoid or none"},
    "bos": {"action": BooleanOptionalAction, "help": "give a transformer a first token of its own, or none"},
    "output": {"metavar": "NAME", "help": "the last layer: softmax or linear"},
    "supervise": {"action": BooleanOptionalAction, "help": "pull the heads towards the s-op's own selectors"},
    "supervisor": {
        "metavar": "FILE",
        "help": "pull the heads towards the selectors of another s-op, as FILE.rasp:NAME",
    },
    "save": {"metavar": "FILE", "help": "a .safetensors file to keep up to date while training"},
    "resume": {"metavar": "FILE", "help": "a saved net to go on from"},
    "steps": _whole("the most steps of training"),
    "batch_size": _whole("the inputs in a step"),
    "rate": {"type": float, "metavar": "X", "help": "the learning rate"},
    "seed": _whole("the seed of every random choice"),
    "device": {"metavar": "NAME", "help": "a torch device, such as cuda"},
    "errors": {"type": float, "metavar": "SHARE", "help": "the share of wrong labels to put up with, such as 0.02"},
    "seconds": {"type": float, "metavar": "X", "help": "when to stop with the best result so far"},
    "max_states": _whole("the most states"),
    "examples": {"action": "append", "metavar": "TEXT", "help": "an accepted string, where those are long and rare"},
    "accept": {"action": "append", "metavar": "TEXT", "help": "an answer that accepts, if the answers are not bools"},
    "workers": _whole("local processes; by default one a core"),
    "scheduler": {"metavar": "ADDRESS", "help": "run on the Dask cluster with this scheduler, as tcp://HOST:PORT"},
    "json": {"action": "store_true", "help": "print JSON"},
    "to": {"metavar": "PATH", "help": "where to write the result"},
}
_TRAINING_INPUTS = {
    "type": lambda text: int(text) if re.fullmatch("[0-9]{1,18}", text) else Path(text),
    "metavar": "N|FILE",
    "help": "how many inputs to draw, or a file of samples whose strings to use",
}
_FLAGS = {"to": ["-o", "--output"], "output": ["--readout"], "examples": ["--example"]}
_SHAPE = "arch layers heads width causal pool positions bos output"
_TRAINING = f"vocab max_len {_SHAPE} supervise inputs steps batch_size rate seed device"


class Verb(NamedTuple):
    """`passed` are the options that go to the function of the same name; `own` are those that the verb reads."""

    summary: str
    files: int | str
    passed: str
    own: str


VERBS = {
    "run": Verb("run a file, or its s-ops on inputs", 1, "", "sop input inputs words json"),
    "compile": Verb("make exact weights", 1, "vocab max_len causal keep arch", "sop words json to"),
    "train": Verb("fit a net", 1, f"{_TRAINING} save resume", "supervisor sop words json to"),
    "sweep": Verb("train a grid of nets", "+", f"{_TRAINING} workers scheduler to", "sop words json"),
    "extract": Verb(
        "learn the DFA that a model behaves like",
        1,
        "vocab max_len errors seconds max_states examples accept seed",
        "sop words json to",
    ),
    "verify": Verb("check a model against a reference", "+", "vocab max_len seed", "sop words json"),
    "compare": Verb("compare programs, automata and nets", "+", "vocab max_len input seed", "sop words json to"),
    "draw": Verb("write a picture as .svg, .png, .pdf or .html", 1, "input to", "sop words"),
    "test": Verb("run the assertions in .rasp files", "+", "", "json"),
}
_LONGEST_RANGE = 100_000


def parse_arguments(arguments: Sequence[str]) -> Namespace:
    """Exits after --help and --version, and with status 2 on wrong usage."""
    about = "Run RASP programs and automata, compile them to transformers, train nets on them, and compare."
    parser = ArgumentParser("rasp", description=about, epilog="With no verb: the REPL, which also runs piped input.")
    parser.add_argument("--version", action="version", version=f"rasplang {__version__}")
    verbs = parser.add_subparsers(dest="verb", metavar="VERB")
    named = [verb for verb in arguments[:1] if verb in VERBS]
    for verb in named or VERBS:  # building only the one that is asked for shortens the start
        summary = VERBS[verb].summary
        _add_options(verbs.add_parser(verb, help=summary, description=f"{summary[0].upper()}{summary[1:]}."), verb)
    options = parser.parse_args(arguments)
    if options.verb == "run" and (problem := _wrong_run(options)):
        verbs.choices["run"].error(problem)
    return options


def _add_options(parser: ArgumentParser, verb: str) -> None:
    if verb == "test":
        parser.add_argument("files", nargs="+", metavar="PATH", help="a .rasp file, or a folder of them")
    else:
        meaning = "a .rasp file, FILE.rasp:NAME, or a saved automaton, net or set of samples"
        parser.add_argument("files", nargs=VERBS[verb].files, metavar="FILE", help=meaning)
    if verb == "sweep":
        parser.epilog = "Options of training take several values: --arch gru,lstm --rate 0.01,0.001 --seed 0-4."
    for name in f"{VERBS[verb].passed} {VERBS[verb].own}".split():
        settings = _TRAINING_INPUTS if name == "inputs" and verb != "run" else _OPTIONS[name]
        if verb == "sweep" and name in _TRAINING.split():
            settings = settings | _as_axis(name, settings)
        parser.add_argument(*_FLAGS.get(name, ["--" + name.replace("_", "-")]), dest=name, **settings)


def _as_axis(name: str, settings: dict[str, Any]) -> dict[str, Any]:
    """The same option with several values. A comma may be a token, so vocabularies repeat the option instead."""
    if name == "vocab":
        return {"action": "append"}
    if settings.get("action") is BooleanOptionalAction:
        return {"action": "extend", "type": partial(_values, _yes_or_no), "metavar": "yes,no"}
    kind = settings.get("type", str)
    return {"action": "extend", "type": partial(_values, kind), "metavar": f"{settings['metavar']},..."}


def _values(kind: Any, text: str) -> list[Any]:
    values: list[Any] = []
    for part in map(str.strip, text.split(",")):
        try:
            ends = kind is int and re.fullmatch(r"(\d+)-(\d+)", part)
            if ends and not 0 <= int(ends[2]) - int(ends[1]) < _LONGEST_RANGE:
                raise ArgumentTypeError(f"the range {part} must rise, by less than {_LONGEST_RANGE:,}")
            values += range(int(ends[1]), int(ends[2]) + 1) if ends else [kind(part)]
        except (ValueError, KeyError):
            raise ArgumentTypeError(f"invalid value: {part!r}") from None
    return values


def _yes_or_no(text: str) -> bool:
    return {"yes": True, "no": False, "true": True, "false": False}[text.lower()]


def _wrong_run(options: Namespace) -> str | None:
    if options.input is not None and options.inputs is not None:
        return "give --input or --inputs, not both"
    if options.inputs == "-" and options.files == ["-"]:
        return "the program and the inputs cannot both come from standard input"
    if options.input is None and options.inputs is None and (options.sop or options.json or options.words):
        return "--sop, --words and --json need an input: add --input TEXT or --inputs FILE"
    return None
