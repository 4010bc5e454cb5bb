"""Reading text and writing files, with errors that name the file."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from io import StringIO
from pathlib import Path
from typing import TextIO

from rasplang.atoms import describe
from rasplang.errors import RaspError

PathLike = str | os.PathLike[str]


def as_path(path: object) -> Path:
    if not isinstance(path, str | os.PathLike) or "\0" in os.fspath(path) or not os.fspath(path):
        raise RaspError(f"expected a file name, got {describe(path)}")
    return Path(os.path.expanduser(path))


@contextmanager
def opened(path: PathLike) -> Iterator[TextIO]:
    """Open UTF-8 text, with any line ends and with or without a byte-order mark. "-" is standard input."""
    try:
        with open(0 if path == "-" else as_path(path), encoding="utf-8-sig", closefd=path != "-") as file:
            yield file
    except UnicodeDecodeError:
        raise RaspError(f"{path} is not UTF-8 text", hint="save it with the encoding UTF-8") from None
    except BrokenPipeError:
        raise
    except OSError as error:
        raise RaspError(f"cannot read {path}: {error.strerror}") from None


def read_text(path: PathLike) -> str:
    with opened(path) as file:
        return file.read()


def clean_text(text: str) -> str:
    """Text as `read_text` would have given it."""
    return StringIO(text.removeprefix("\ufeff"), newline=None).read()


def write_bytes(path: PathLike, data: bytes) -> None:
    """Replace the file in one step: a failure or an interrupt leaves the old one whole."""
    target = Path(os.path.realpath(as_path(path)))
    partial = target.parent / f".{os.urandom(6).hex()}.partial"
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        try:
            with partial.open("xb") as file:
                if target.is_file():
                    partial.chmod(target.stat().st_mode)
                file.write(data)
                file.flush()
                os.fsync(file.fileno())
            partial.replace(target)
        finally:
            partial.unlink(missing_ok=True)
    except OSError as error:
        raise RaspError(f"cannot write {path}: {error.strerror}") from None


def package_folder(name: str) -> Path:
    """Where `grammar` or `stdlib` is: beside the package in a checkout, and inside it once installed."""
    return Path(import_module(f"rasplang.{name}").__path__[0])


def user_folder(variable: str, default: str) -> Path | None:
    """This user's private folder for rasplang under an XDG base directory, or None if it cannot be made."""
    folder = Path(os.environ.get(variable) or os.path.expanduser(default)) / "rasplang"
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        mine = not hasattr(os, "getuid") or folder.stat().st_uid == os.getuid()
    except OSError:
        return None
    return folder if mine and os.access(folder, os.W_OK) else None
