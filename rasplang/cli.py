"""The `rasp` command: its arguments, and its exit status. The verbs are in `rasplang.repl.verbs`."""

from __future__ import annotations

import gc
import os
import sys
from argparse import ArgumentParser, BooleanOptionalAction
from collections.abc import Sequence
from typing import Any

from rasplang import __version__
from rasplang.errors import RaspError
from rasplang.repl.output import complain

_MODEL = "a .rasp file, FILE.rasp:NAME, or a saved automaton or net"
_OPTIONS: dict[str, dict[str, Any]] = {
    "--sop": {"metavar": "NAME", "help": "the s-op, automaton or net to take from a .rasp file; by default its last"},
    "--input": {"metavar": "TEXT", "help": "one input, a token a character"},
    "--inputs": {"metavar": "FILE", "help": "a file of inputs, one a line; - for standard input"},
    "--vocab": {"metavar": "TEXT", "help": "the tokens, a character each"},
    "--words": {"action": "store_true", "help": "split inputs and the vocabulary at spaces"},
    "--max-len": {"type": int, "metavar": "N", "help": "the longest input"},
    "--causal": {"action": BooleanOptionalAction, "help": "demand, or forbid, a causal mask"},
    "--keep": {"action": "append", "metavar": "NAME", "help": "a named s-op that must stay overwritable"},
    "--arch": {"help": "transformer, gru, srnn or wfsa"},
    "--json": {"action": "store_true", "help": "print JSON"},
    "--rate": {"type": float, "help": "the learning rate"},
    "--device": {"help": "a torch device, such as cuda"},
    "--output": {"metavar": "FILE", "help": "where to write the result"},
}
_OPTIONS |= {f"--{name}": {"type": int, "metavar": "N"} for name in ("layers", "heads", "width", "steps", "seed")}
_VERBS = {
    "run": ("run a file, or one of its s-ops on inputs", "sop input inputs words json"),
    "compile": ("make exact weights", "sop vocab words max-len causal keep arch json output"),
    "train": ("fit a net", "sop vocab words max-len causal arch layers heads width steps rate seed device json output"),
    "verify": ("check a model against a reference", "sop vocab words max-len seed json"),
    "compare": ("compare programs, automata and nets", "sop vocab words max-len input seed json output"),
    "draw": ("write a picture as .svg, .png or .pdf", "sop input words output"),
    "test": ("run the assertions in .rasp files", ""),
}


def _parser() -> ArgumentParser:
    about = "Run RASP programs and automata, compile them to transformers, train nets on them, and compare."
    parser = ArgumentParser("rasp", description=about, epilog="With no verb: the REPL, which also runs piped input.")
    parser.add_argument("--version", action="version", version=f"rasplang {__version__}")
    verbs = parser.add_subparsers(dest="verb", metavar="VERB")
    for verb, (summary, options) in _VERBS.items():
        parsed = verbs.add_parser(verb, help=summary, description=summary.capitalize() + ".")
        if verb == "test":
            parsed.add_argument("files", nargs="+", metavar="PATH", help="a .rasp file, or a folder of them")
        else:
            parsed.add_argument("files", nargs="+" if verb in ("verify", "compare") else 1, metavar="FILE", help=_MODEL)
        for name in options.split():
            several: dict[str, Any] = {"action": "append"} if name == "sop" else {}
            parsed.add_argument(*["-o"] * (name == "output"), f"--{name}", **_OPTIONS[f"--{name}"] | several)
    return parser


def main(arguments: Sequence[str] | None = None) -> int:
    """Gives 0 on success, 1 after an error or a failed check, 2 for wrong usage and 130 if interrupted."""
    options = _parser().parse_args(arguments)
    for stream in (sys.stdout, sys.stderr):
        getattr(stream, "reconfigure", dict)(errors="backslashreplace")
    try:
        from rasplang.repl import verbs

        return getattr(verbs, options.verb or "console")(options) or 0
    except RaspError as error:
        complain("error", error)
        return 1
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or Python complains when it flushes at exit
        return 141
    except OSError as error:
        complain("error", f"cannot write the output: {error.strerror}")
        return 1


def command() -> int:
    """`main` for a whole process, which need not collect garbage while it imports or as it exits."""
    gc.set_threshold(200_000)
    status = main()
    gc.freeze()
    return status
