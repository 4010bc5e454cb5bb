"""Checks the compiler against the engine on seeded random programs.

To run it for an hour: python tests/compiler/fuzzing.py 3600
"""

import sys
import time
from collections import Counter
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent.parent))

from random_programs import Writer

import rasplang as rl
from rasplang.protocol import agree
from rasplang.sops.origins import Origins


def check_program(seed, lengths=(1, 2, 3, 5, 8, 8, 13, 32)):
    """Gives "refused", or the precision of a model that was right."""
    writer = Writer(seed, wild=seed % 4 == 0)
    text, max_len = writer.program(), writer.random.choice(lengths)
    sop = rl.loads(text)["r"]
    options = {"keep": writer.random.choice([None, True, False]), "causal": writer.random.choice([None, None, False])}
    context = f"seed {seed}, vocab {writer.vocab}, max_len {max_len}, {options}\n{text}"
    try:
        model = rl.compile(sop, writer.vocab, max_len, **options)
    except rl.RaspError as refusal:
        assert refusal.span and refusal.hint, context
        return "refused"
    inputs = writer.inputs(60, max_len)
    expected = sop.answers(inputs)
    for tokens, wanted, found in zip(inputs, expected, model.batch(inputs)):
        assert wanted is None or agree(wanted, found), f"{context}\n{tokens}: {found}, not {wanted}"
    for tokens in [tokens for tokens, wanted in zip(inputs, expected) if wanted is not None][:2]:
        check_variables(model, sop, tokens, writer.random, context)
    return str(model.unembedding.dtype)


def check_variables(model, sop, tokens, random, context):
    handles, stream = Origins(sop).handles, rl.residual(model, tokens)
    for variable in model.circuit.variables:
        assert agree(stream[variable.name], handles[variable.name](tokens)), f"{context}\n{tokens}: {variable.name}"
        if variable.encodings is not None and variable.values is not None:
            values = random.choices(variable.values, k=len(tokens))
            try:
                wanted = rl.overwrite(sop, tokens, variable.name, values)
            except rl.RaspError:
                continue
            found = rl.overwrite(model, tokens, variable.name, values)
            assert agree(wanted, found), f"{context}\n{tokens} with {variable.name} = {values}: {found}, not {wanted}"


def main(seconds, first_seed=0):
    import torch

    torch.set_num_threads(1)
    outcomes, started, seed = Counter(), time.monotonic(), first_seed
    while time.monotonic() - started < seconds and outcomes["failed"] < 20:
        before = time.monotonic()
        try:
            outcomes[check_program(seed)] += 1
        except Exception as error:
            outcomes["failed"] += 1
            print(f"seed {seed}: {type(error).__name__}: {error}\n", flush=True)
        if time.monotonic() - before > 10:
            print(f"seed {seed} took {time.monotonic() - before:.0f} s", flush=True)
        seed += 1
    print(f"seeds {first_seed} to {seed - 1}: {dict(outcomes)}")
    return outcomes["failed"] > 0


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
