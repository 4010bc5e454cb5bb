"""From the files and names on a command line to the values that they stand for."""

from __future__ import annotations

import os
from pathlib import Path
from typing import Any

from rasplang.errors import RaspError
from rasplang.protocol import Model
from rasplang.registry import resolve
from rasplang.repl.scripts import Quiet

_DATA = ".safetensors .onnx .json .dot .gv .att .jff .cfg .csv .tsv .train .test .dat .pautomac .spice .abbadingo"


def split_name(file: str) -> tuple[str, str]:
    """The path and the name in FILE.rasp:NAME. The name is empty if there is none."""
    path, _, name = file.rpartition(":")
    return (path, name) if path.lower().endswith(".rasp") and not os.path.exists(file) else (file, "")


def holds_data(path: str) -> bool:
    """Whether the extension rules out a program, as .txt does not."""
    return Path(path).suffix.lower() in _DATA.split()


def targets(files: list[str], names: list[str] | None) -> list[tuple[str, Any]]:
    """Each value with its name. `names` pick from every program that is not given as FILE.rasp:NAME."""
    found, names_used = [], False
    for path, name in map(split_name, files):
        if Path(path).suffix.lower() not in (".rasp", ""):
            value = resolve("read")(path)
            if isinstance(value, Model) and value.name is None:
                value.name = Path(path).stem
            found.append((Path(path).stem, value))
            continue
        interpreter = Quiet().interpreter
        interpreter.run_file(path)
        runnable = [key for key, value in interpreter.scope.public().items() if isinstance(value, Model)]
        if not (picked := [name] if name else names or runnable[-1:]):
            raise RaspError(f"{path} defines no s-op, automaton or net", hint="bind one to a name: r = tokens;")
        found += [(key, interpreter.scope.lookup(key)) for key in picked]
        names_used = names_used or not name
    if names and not names_used:
        hint = "it picks from a .rasp file that is given without :NAME"
        raise RaspError(f"--sop {names[0]} has no program to pick from", hint=hint)
    return found
