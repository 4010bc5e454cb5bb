"""Reading text and writing files, with errors that name the file."""

from __future__ import annotations

import os
from codecs import getincrementaldecoder
from collections.abc import Iterator
from importlib import import_module
from io import IncrementalNewlineDecoder, StringIO
from pathlib import Path
from typing import Any

from rasplang import limits
from rasplang.atoms import describe
from rasplang.errors import RaspError

PathLike = str | os.PathLike[str]
PICTURES = (".svg", ".png", ".pdf", ".html")
_PIECE_BYTES = 65_536


def as_path(path: object) -> Path:
    if not isinstance(path, str | os.PathLike) or "\0" in os.fspath(path) or not os.fspath(path):
        raise RaspError(f"expected a file name, got {describe(path)}")
    try:
        os.fsencode(path)
    except UnicodeEncodeError:
        raise RaspError(f"{describe(path)} cannot be a file name") from None
    return Path(os.path.expanduser(path))


def names_picture(value: object) -> bool:
    """Whether `draw` takes its second argument for the file to write, and not for an input."""
    return isinstance(value, Path) or (isinstance(value, str) and value.lower().endswith(PICTURES))


def read_text(path: PathLike) -> str:
    """UTF-8 text, with any line ends and with or without a byte-order mark. "-" is standard input."""
    pieces, size = [], 0
    for piece in _pieces(path):
        pieces.append(piece)
        if (size := size + len(piece)) > limits.DATA_FILE_BYTES:
            raise RaspError(f"{path} is too large: the limit is {limits.DATA_FILE_BYTES:,} bytes")
    return "".join(pieces)


def read_lines(path: PathLike) -> Iterator[list[str]]:
    """The lines of `read_text`, in batches of bounded size. A pipe's lines come as soon as they are written."""
    begun: list[str] = []
    done = size = 0
    for piece in _pieces(path):
        first, *others = piece.split("\n")
        begun.append(first)
        if (size := size + len(first)) > limits.STRING_LENGTH:
            raise RaspError(f"line {done + 1} of {path} is too long: the limit is {limits.STRING_LENGTH:,} characters")
        if others:
            yield ["".join(begun), *others[:-1]]
            begun, size, done = others[-1:], len(others[-1]), done + len(others)
    if size:
        yield ["".join(begun)]


def _pieces(path: PathLike) -> Iterator[str]:
    """A text file would wait for a whole buffer or give one line at a time; this gives whatever has arrived."""
    decoder = IncrementalNewlineDecoder(getincrementaldecoder("utf-8-sig")(), translate=True)
    line = 1
    try:
        with open(0 if path == "-" else as_path(path), "rb", buffering=0, closefd=path != "-") as file:
            while True:
                data = os.read(file.fileno(), _PIECE_BYTES)
                text, zero, _ = data.partition(b"\0")
                piece = decoder.decode(text, final=bool(zero) or not data)
                if zero:  # as in UTF-16 without a byte-order mark
                    raise _not_text(path, line + piece.count("\n"))
                line += piece.count("\n")
                yield piece
                if not data:
                    return
    except UnicodeDecodeError as error:
        raise _not_text(path, line + len((error.object[: error.start] + b".").splitlines()) - 1) from None
    except OSError as error:
        raise RaspError(f"cannot read {path}: {error.strerror}") from None


def _not_text(path: PathLike, line: int) -> RaspError:
    return RaspError(f"{path} is not UTF-8 text, at line {line}", hint="save it with the encoding UTF-8")


def clean_text(text: str) -> str:
    """Text as `read_text` would have given it."""
    return StringIO(text.removeprefix("\ufeff"), newline=None).read()


def check_writable(path: PathLike) -> None:
    """Refuse a file that `write_bytes` could not write, before the work that would fill it."""
    target = Path(os.path.realpath(as_path(path)))
    nearest = next(place for place in (target, *target.parents) if os.path.exists(place))
    if os.path.isdir(nearest) == (nearest == target):
        raise RaspError(f"cannot write {path}: {'it is' if nearest == target else f'{nearest} is not'} a folder")
    if not os.access(nearest, os.W_OK):
        raise RaspError(f"cannot write {path}: Permission denied")


def write_bytes(path: PathLike, data: bytes) -> None:
    """Replace the file in one step: a failure or an interrupt leaves the old one whole."""
    given = as_path(path)
    target = Path(os.path.realpath(given))
    partial = target.parent / f".{os.urandom(6).hex()}.partial"
    try:
        if given.is_char_device() or given.is_fifo():  # such as /dev/stdout, which must not be replaced
            given.write_bytes(data)
            return
        check_writable(path)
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


def strict_json(value: Any) -> str:
    """JSON has no NaN or infinity, so they become the strings "NaN", "Infinity" and "-Infinity"."""
    import json

    def fields(part: Any) -> Any:
        return part.to_dict() if hasattr(part, "to_dict") else part.tolist()

    try:
        text = json.dumps(value, default=fields)
    except ValueError:
        raise RaspError("JSON cannot hold an int of over 4,300 digits") from None
    return json.dumps(json.loads(text, parse_constant=str)) if "NaN" in text or "Infinity" in text else text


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
