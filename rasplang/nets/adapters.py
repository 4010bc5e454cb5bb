"""`adapt`: a user's own torch model as a net."""

from __future__ import annotations

from typing import Any

from torch import nn

from rasplang.atoms import as_choice, describe
from rasplang.errors import RaspError
from rasplang.nets.adapted import Labels
from rasplang.nets.adapted_attention import adapt_transformer
from rasplang.nets.adapted_recurrent import adapt_recurrent
from rasplang.nets.base import Net


def adapt(
    model: Any,
    vocab: Any,
    head: Any = None,
    embedding: Any = None,
    initial: Any = None,
    classes: Any = None,
    output: Any = None,
    whole: Any = None,
    bos: Any = None,
    eos: Any = None,
) -> Net:
    """Your own RNN, GRU or LSTM, or a Hugging Face or TransformerLens transformer, as a net that every analysis takes.

    `vocab` lists the tokens in the order of the model's ids, or is a dict from each to its id. `classes` does the same
    for the outputs; two of them, or one logit, are False and True by default. `whole` says whether the answer is one
    for the whole input, or one a position. `output="linear"` says that outputs are no logits, and "number" that the
    one output is the answer.

    A bare recurrent module needs its `head`, and its `embedding` and `initial` state unless those are one-hot and zero.
    A transformer needs the ids `bos` and `eos` if it expects them around an input.
    """
    if isinstance(model, Net):
        return model
    if not isinstance(model, nn.Module):
        raise RaspError(f"adapt takes a torch module, but got {describe(model)}", hint="a function needs no adapter")
    output = None if output is None else as_choice(output, "output", ("softmax", "linear", "number"))
    labels = Labels(vocab, classes, output, whole)
    if any(isinstance(part, nn.RNNCellBase) for part in model.modules()):
        raise RaspError(
            "adapt takes no RNN cell", hint="copy its weights into a torch.nn.RNN, GRU or LSTM of one layer"
        )
    recurrent = any(isinstance(part, nn.RNNBase) for part in model.modules())
    given = {"bos": bos, "eos": eos} if recurrent else {"head": head, "embedding": embedding, "initial": initial}
    for name in (name for name, value in given.items() if value is not None):
        raise RaspError(f"{name}= does not apply to {'a recurrent net' if recurrent else 'a transformer'}")
    net = (
        adapt_recurrent(model, labels, head, embedding, initial)
        if recurrent
        else adapt_transformer(model, labels, bos, eos)
    )
    net.name = type(model).__name__
    return net
