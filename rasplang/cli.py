"""The `rasp` command as a process: its streams, its signals and its exit status."""

from __future__ import annotations

import gc
import os
import signal
import sys
from collections.abc import Sequence
from typing import NoReturn

from rasplang.errors import RaspError
from rasplang.repl.arguments import parse_arguments
from rasplang.repl.output import complain, discard


def main(arguments: Sequence[str] | None = None) -> int:
    """Gives 0 on success, 1 after an error or a failed check, and 130 if interrupted. Wrong usage exits with 2."""
    for stream in (sys.stdout, sys.stderr):
        getattr(stream, "reconfigure", dict)(errors="backslashreplace")
    try:
        try:
            options = parse_arguments(sys.argv[1:] if arguments is None else arguments)
        finally:
            sys.stdout.flush()
        from rasplang.repl import verbs

        return getattr(verbs, options.verb or "console")(options) or 0
    except RaspError as error:
        complain("error", error)
    except MemoryError:
        complain("error", "there is not enough memory")
    except KeyboardInterrupt:
        return 130
    except OSError as error:
        discard(sys.stdout)
        if isinstance(error, BrokenPipeError):
            return 141
        complain("error", f"cannot write the output: {error.strerror}")
    return 1


def command() -> int:
    """`main` for a whole process, which need not collect garbage while it imports or as it exits."""
    gc.set_threshold(200_000)
    # By default OpenBLAS's idle threads spin for a while after NumPy loads, which makes the start a third slower.
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "4")
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:  # the caller closed it
            setattr(sys, name, open(os.devnull, mode))  # noqa: SIM115
    signal.signal(signal.SIGTERM, _terminate)
    status = main()
    gc.freeze()
    if status == 130 and os.name == "posix":
        # Python cleans up and then dies of the signal itself, which is what stops a shell's loop.
        sys.excepthook = lambda *failure: None
        raise KeyboardInterrupt
    return status


def _terminate(number: int, frame: object) -> NoReturn:
    """Unwind, so that no half-written file or worker process is left behind."""
    sys.exit(128 + number)
