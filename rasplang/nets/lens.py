"""Transformers as TransformerLens models."""

from __future__ import annotations

import math
from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import pad

from rasplang import limits
from rasplang.atoms import describe
from rasplang.errors import RaspError
from rasplang.nets.transformer import Layer, Transformer


def to_transformer_lens(model: Any) -> Any:
    """A TransformerLens model with the same outputs for the same ids, which `model.encode` gives.

    Heads and units are padded with zeros to one shape. For inputs of different lengths, also pass
    `attention_mask=model.attention_mask(ids)`; a net without BOS always needs it. Outputs are those before any pooling.
    """
    if type(model) is not Transformer:
        raise RaspError(f"to_transformer_lens takes a compiled or trained transformer, but got {describe(model)}")
    try:
        from transformer_lens.config import TransformerBridgeConfig
        from transformer_lens.model_bridge import TransformerBridge
    except ImportError:
        raise RaspError("this needs TransformerLens 4", hint="pip install transformer-lens") from None

    shapes = [layer.shape for layer in model.layers]
    heads, units = max([1, *(x.heads for x in shapes)]), max([1, *(x.units for x in shapes)])
    width = max([1, *(max(x.key_width, x.value_width) for x in shapes)])
    if not model.normed:  # it divides scores by sqrt(width), which is exact for a power of four
        width = 4 ** math.ceil(math.log2(width) / 2)
    context = 1 + (model.max_len or limits.MODEL_LENGTH)
    config = TransformerBridgeConfig(
        d_model=model.width,
        d_head=width,
        n_heads=heads,
        n_layers=max(1, len(shapes)),
        n_ctx=context,
        d_vocab=1 + len(model.vocab),
        d_vocab_out=model.interface.readout.width,
        d_mlp=units,
        act_fn="relu",
        normalization_type="LN" if model.normed else None,
        attention_dir="causal" if model.causal else "bidirectional",
    )
    with torch.random.fork_rng([]):
        lens = TransformerBridge.boot_native(config, dtype=model.unembedding.dtype, device=model.unembedding.device)
    places = model.position_vectors(torch.arange(context, device=model.unembedding.device))
    weights: dict[str, Tensor] = {"embed.weight": model.token_embedding, "pos_embed.weight": places}
    weights |= {"unembed.weight": model.unembedding, **model.final_norm.state_dict(prefix="ln_final.")}
    for number, layer in enumerate(model.layers):
        weights |= {f"blocks.{number}.{name}": x for name, x in _padded(layer, heads, width, units).items()}
    blank = {name: torch.zeros_like(x) for name, x in lens.state_dict().items()}
    lens.load_state_dict(blank | {name: x.detach() for name, x in weights.items()})
    return lens.eval()


def _padded(layer: Layer, heads: int, width: int, units: int) -> dict[str, Tensor]:
    shape, stream = layer.shape, layer.expand.shape[1]

    def by_head(matrix: Tensor, used: int) -> Tensor:
        return pad(matrix.reshape(shape.heads, used, stream), (0, 0, 0, width - used, 0, heads - shape.heads)).flatten(
            0, 1
        )

    return {
        "attn.q.weight": by_head(layer.query * (layer.scale * width**0.5), shape.key_width),
        "attn.k.weight": by_head(layer.key, shape.key_width),
        "attn.v.weight": by_head(layer.value, shape.value_width),
        "attn.o.weight": by_head(layer.output.T, shape.value_width).T,
        "mlp.in.weight": pad(layer.expand, (0, 0, 0, units - shape.units)),
        "mlp.out.weight": pad(layer.contract, (0, units - shape.units)),
        **layer.attention_norm.state_dict(prefix="ln1."),
        **layer.mlp_norm.state_dict(prefix="ln2."),
    }
