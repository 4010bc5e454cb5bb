"""Token-by-token generation."""

from __future__ import annotations

from typing import Any

from rasplang.atoms import Atom, as_atom, as_int, as_tokens
from rasplang.errors import RaspError
from rasplang.protocol import as_model


def generate(sop: Any, prompt: Any, stop: Any = "", max_new: int = 100) -> list[Atom]:
    """Feed the last output back in, until it is `stop` or there are `max_new` new tokens.

    `sop` is an s-op, or a net made from one. Gives the new tokens, without `stop`.
    """
    model, tokens = as_model(sop, "what generates"), list(as_tokens(prompt))
    stop = None if stop is None else as_atom(stop, "stop")
    if model.whole:
        raise RaspError("generate needs an output at each position", hint="give it an s-op, or a net made from one")
    if not tokens:
        raise RaspError("the prompt is empty, so there is no last output", hint="start it with a token of your own")
    given = len(tokens)
    for _ in range(as_int(max_new, "max_new", 0)):
        if model.max_len is not None and given <= model.max_len < len(tokens):
            raise RaspError(
                f"generation ran past max_len {model.max_len} after {len(tokens) - given} new tokens",
                hint=f"pass max_new={len(tokens) - given}, or make the net with a larger max_len",
            )
        token = model.run(tokens)[-1]
        if token == stop:
            break
        tokens.append(token)
    return tokens[given:]
