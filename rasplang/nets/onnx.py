"""Transformers as ONNX files."""

from __future__ import annotations

import copy
import json
import logging
import warnings
from importlib.util import find_spec

import torch

from rasplang.atoms import describe
from rasplang.errors import RaspError
from rasplang.files import PathLike, write_bytes
from rasplang.nets.storage import description
from rasplang.nets.transformer import Transformer


def write_onnx(model: object, path: PathLike) -> None:
    """The graph maps `ids` [batch, position] to `outputs`. Its metadata holds the vocabulary and the decoding."""
    if not isinstance(model, Transformer):
        hint = "any net can be written to .safetensors"
        raise RaspError(f"an .onnx file holds a transformer, but got {describe(model)}", hint=hint)
    if find_spec("onnxscript") is None:
        raise RaspError("writing ONNX needs onnx and onnxscript", hint="pip install onnx onnxscript")
    example = torch.zeros(2, 1 + (model.max_len or 8), dtype=torch.long)
    shapes = {"ids": {0: "batch", 1: "position"}}
    logging.disable(logging.WARNING)
    try:
        with warnings.catch_warnings(action="ignore"):
            program = torch.onnx.export(
                copy.deepcopy(model).cpu().eval(),
                (example,),
                input_names=["ids"],
                output_names=["outputs"],
                dynamic_shapes=shapes,
                verbose=False,
            )
    finally:
        logging.disable(logging.NOTSET)
    assert program is not None
    for node in program.model.graph:  # these hold stack traces, with the paths of this machine
        node.metadata_props.clear()
    program.model.metadata_props["rasplang"] = json.dumps(description(model))
    write_bytes(path, program.model_proto.SerializeToString())
