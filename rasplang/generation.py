"""Token-by-token generation."""

from __future__ import annotations

from typing import Any

from rasplang import limits
from rasplang.atoms import Atom, as_atom, as_inputs, as_int, as_tokens
from rasplang.errors import RaspError
from rasplang.protocol import Model, as_model


def generate(sop: Any, prompt: Any = None, stop: Any = "", max_new: int = 100, prompts: Any = None) -> list[Any]:
    """Feed the last output back in, until it is `stop` or there are `max_new` new tokens.

    `sop` is an s-op, or a net made from one. Gives the new tokens, without `stop`. With a list of `prompts` in place
    of one `prompt`, it gives such a list for each, and is much faster than a loop.
    """
    model = as_model(sop, "what generates")
    stop = None if stop is None else as_atom(stop, "stop")
    max_new = as_int(max_new, "max_new", 0, limits.LIST_LENGTH)
    if (prompt is None) == (prompts is None):
        raise RaspError("generate takes one of prompt and prompts", hint='write generate(sop, "abc")')
    if model.whole:
        raise RaspError("generate needs an output at each position", hint="give it an s-op, or a net made from one")
    given = [as_tokens(prompt)] if prompts is None else as_inputs(prompts)
    if not all(given):
        raise RaspError("the prompt is empty, so there is no last output", hint="start it with a token of your own")
    texts = [list(tokens) for tokens in given]
    going = texts
    for done in range(max_new):
        if not going:
            break
        going = _step(model, going, stop, done)
    new = [text[len(tokens) :] for text, tokens in zip(texts, given)]
    return new[0] if prompts is None else new


def _step(model: Model, texts: list[list[Atom]], stop: Atom | None, done: int) -> list[list[Atom]]:
    """Add a token to each text, and give those that have not stopped."""
    if done and model.max_len is not None and max(map(len, texts)) > model.max_len:
        raise RaspError(
            f"generation ran past max_len {model.max_len} after {done} new tokens",
            hint=f"pass max_new={done}, or make the net with a larger max_len",
        )
    going = []
    for text, outputs in zip(texts, model.batch(texts)):
        if outputs[-1] != stop:
            text.append(outputs[-1])
            going.append(text)
    return going
