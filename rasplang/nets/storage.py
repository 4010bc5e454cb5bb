"""Nets in safetensors files. Everything but the weights is JSON in the file's metadata, under "rasplang"."""

from __future__ import annotations

import hashlib
import json
from dataclasses import asdict
from typing import Any

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save
from torch import Tensor

from rasplang.atoms import as_vocab
from rasplang.errors import RaspError
from rasplang.files import PathLike, as_path, write_bytes
from rasplang.nets.architectures import ARCHITECTURES
from rasplang.nets.base import Interface, Net, Readout, as_net, assemble
from rasplang.nets.circuit import Circuit

FORMAT = 1


def description(net: Net) -> dict[str, Any]:
    """All of a net but its weights."""
    circuit = getattr(net, "circuit", None)
    about = {"format": FORMAT, "arch": net.arch, "name": net.name, "shape": net.shape, "record": net.record}
    return about | asdict(net.interface) | {"circuit": circuit and circuit.to_dict()}


def write_net(value: object, path: PathLike) -> None:
    net = as_net(value, "a .safetensors file")
    if any(ARCHITECTURES.get(part.arch) is not type(part) for part in net.modules() if isinstance(part, Net)):
        raise RaspError("an adapted net holds a module of your own", hint="save that with the library that made it")
    weights = {name: tensor.cpu().contiguous().clone() for name, tensor in net.state_dict().items()}
    try:
        text = json.dumps(description(net))
    except ValueError:
        raise RaspError(f"cannot write {path}: one of the net's values is an int of over 4,300 digits") from None
    write_bytes(path, save(weights, {"rasplang": text, "sha256": _digest(text, weights)}))


def read_net(path: PathLike) -> Net:
    try:
        as_path(path).open("rb").close()
        with safe_open(as_path(path), "pt") as file:
            metadata = file.metadata() or {}
            if "rasplang" not in metadata:
                hint = "read opens the nets that write saves; load other weights with the library that made them"
                raise RaspError(f"{path} is a safetensors file, but not one of rasplang's", hint=hint)
            weights = {name: file.get_tensor(name).clone() for name in file.keys()}  # noqa: SIM118
        about = json.loads(metadata["rasplang"])
        if about["format"] > FORMAT:
            hint = "upgrade rasplang"
            raise RaspError(f"{path} has format {about['format']}, and this version reads up to {FORMAT}", hint=hint)
        if metadata["sha256"] != _digest(metadata["rasplang"], weights):
            raise ValueError("its checksum does not match")
        return _restore(about, weights)
    except OSError as error:
        raise RaspError(f"cannot read {path}: {error.strerror or error}") from None
    except (SafetensorError, ValueError, TypeError, LookupError, RuntimeError) as error:
        cause = str(error).split("\n")[0][:120]
        hint = "copy it again, or write the net anew"
        raise RaspError(f"{path} is damaged, or is not a safetensors file: {cause}", hint=hint) from None


def _restore(about: dict[str, Any], weights: dict[str, Tensor]) -> Net:
    if len(about["shape"].get("layers", ())) > len(weights):
        raise ValueError("it lists more layers than it holds")
    interface = Interface(as_vocab(about["vocab"]), about["max_len"], Readout(**about["readout"]), about["whole"])
    net: Any = assemble(ARCHITECTURES[about["arch"]], interface, about["shape"], weights)
    net.name, net.record = about["name"], about["record"]
    if about["circuit"] is not None:
        net.circuit = Circuit.from_dict(about["circuit"])
    return net


def _digest(text: str, weights: dict[str, Tensor]) -> str:
    digest = hashlib.sha256(text.encode())
    for name in sorted(weights):
        digest.update(name.encode())
        digest.update(weights[name].reshape(-1).view(torch.uint8).numpy().data)
    return digest.hexdigest()
