"""What a worker does with one run, in a local process or on a cluster."""

from __future__ import annotations

import pickle
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Lock
from typing import Any, NamedTuple

from rasplang import progress
from rasplang.errors import RaspError
from rasplang.version import __version__

SCORES = (
    "validation_accuracy",
    "validation_token_accuracy",
    "validation_loss",
    "test_accuracy",
    "parameters",
    "steps_taken",
    "restarts",
    "seconds",
)
_ONE_AT_A_TIME = Lock()  # torch's random generator belongs to the process, so threads would change each other's nets


class Outcome(NamedTuple):
    """A net's scores and its .safetensors file, or else the cause of a failure."""

    scores: dict[str, Any] | None = None
    net: bytes = b""
    error: str | None = None


def perform(options: dict[str, Any], data: bytes, version: str) -> Outcome:
    """One thread a run, so that its result does not depend on how many cores a worker has."""
    if version != __version__:
        return Outcome(error=f"the worker has rasplang {__version__}, and the sweep has {version}")
    try:
        import torch

        with _ONE_AT_A_TIME, progress.silenced():
            threads = torch.get_num_threads()
            torch.set_num_threads(1)
            try:
                return _trained(options | pickle.loads(data))
            finally:
                torch.set_num_threads(threads)
    except RaspError as error:
        return Outcome(error=error.message + f" ({error.hint})" * bool(error.hint))
    except Exception as error:  # such as memory running out: one run's failure must not end the others
        return Outcome(error=f"{type(error).__name__}: {error}")


def _trained(arguments: dict[str, Any]) -> Outcome:
    from rasplang.nets.storage import write_net
    from rasplang.training.train import train

    net = train(**arguments)
    record = net.record
    scores = [record["validation"][name] for name in ("accuracy", "token_accuracy", "loss")]
    scores += [record["accuracy"], net.size, record["steps"], record["restarts"], round(record["seconds"], 3)]
    with TemporaryDirectory() as folder:
        write_net(net, path := Path(folder, "net.safetensors"))
        return Outcome(dict(zip(SCORES, scores, strict=True)), path.read_bytes())
