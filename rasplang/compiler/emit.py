"""Writes a layout into a transformer's weights."""

from __future__ import annotations

from typing import Any

import numpy as np
import torch

from rasplang.compiler import forms
from rasplang.compiler.forms import BOS, ONE, Embedding, Read
from rasplang.compiler.layout import Layout
from rasplang.compiler.readout import Output
from rasplang.engine.column import Array
from rasplang.nets.base import Interface, assemble
from rasplang.nets.transformer import LayerShape, Transformer


def emit(layout: Layout, output: Output, interface: Interface, causal: bool, dtype: Any) -> Transformer:
    shapes = layout.shapes()
    weights = _embeddings(layout, len(interface.vocab), interface.max_len or 0)
    for number, shape in enumerate(shapes):
        layer = _attention(layout, number, shape) | _mlp(layout, number, shape)
        weights |= {f"layers.{number}.{name}": matrix for name, matrix in layer.items()}
    weights["unembedding"] = output.weights @ [layout.vector(output.form), layout.vector(forms.constant(1))]
    weights["unembedding"][:, layout.index[BOS]] = output.at_bos
    tensors = {name: torch.from_numpy(np.ascontiguousarray(matrix, dtype)) for name, matrix in weights.items()}
    sizes = {"width": len(layout.directions), "layers": [list(x) for x in shapes], "causal": causal, "normed": False}
    return assemble(Transformer, interface, sizes, tensors)


def _embeddings(layout: Layout, vocabulary: int, max_len: int) -> dict[str, Array]:
    tokens, positions = (np.zeros((1 + rows, len(layout.directions))) for rows in (vocabulary, max_len))
    tokens[1:, layout.index[ONE]] = tokens[0, layout.index[BOS]] = 1
    for column, direction in enumerate(layout.directions):
        match direction.source:
            case Embedding(by_token, by_index):
                tokens[1:, column] += 0 if by_token is None else by_token
                positions[1:, column] += 0 if by_index is None else by_index
            case Read(_, value):  # BOS reads itself, and this cancels what it finds there
                tokens[0, column] -= value.terms.get(BOS, 0)
    return {"token_embedding": tokens, "position_embedding": positions}


def _attention(layout: Layout, number: int, shape: LayerShape) -> dict[str, Array]:
    width = len(layout.directions)
    query, key = (np.zeros((shape.heads * shape.key_width, width)) for _ in range(2))
    value, output = (np.zeros((shape.heads * shape.value_width, width)) for _ in range(2))
    for at, head in enumerate(layout.heads[number]):
        for row, term in enumerate(head.pattern.terms, at * shape.key_width):
            query[row], key[row] = map(layout.vector, term)
        for row, direction in enumerate(head.writes, at * shape.value_width):
            value[row], output[row, layout.index[direction]] = layout.vector(forms.inputs_of(direction.source)[0]), 1
    return {"query": query, "key": key, "value": value, "output": output.T}


def _mlp(layout: Layout, number: int, shape: LayerShape) -> dict[str, Array]:
    expand, contract = np.zeros((shape.units, len(layout.directions))), np.zeros((len(layout.directions), shape.units))
    first = 0
    for block in layout.blocks[number]:
        units = slice(first, first := first + len(block.weights))
        expand[units] = block.weights
        contract[[layout.index[direction] for direction in block.writes], units] = block.outputs
    return {"expand": expand, "contract": contract}
