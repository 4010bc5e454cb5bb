"""Score an interpretability method against a model whose circuit is known: python examples/ground_truth.py"""

from itertools import product

import rasplang as rl

so_far = rl.select(rl.indices, rl.indices, "<=").named("so_far")
previous = rl.shift(rl.tokens, 1, "_").named("previous")
follows_same = (rl.select(previous, rl.tokens, "==") & so_far).named("follows_same")
induction = rl.aggregate(rl.last(follows_same), rl.tokens, default="_").named("induction")

model = rl.compile(induction, vocab="abc", max_len=8, causal=True, keep=True)
print(model, rl.verify(model), sep="\n", end="\n\n")

print(rl.residual(model, "abcab"), end="\n\n")

# An intervention inside the model is the same intervention in the program.
patch = ("abcab", "previous", ["_", "b", "a", "c", "c"])
assert rl.overwrite(model, *patch) == rl.overwrite(induction, *patch) != model("abcab")
print("with `previous` overwritten:", rl.overwrite(model, *patch), end="\n\n")

# The method under test: knock each part out, and count the answers that change.
circuit = rl.circuit(model)
inputs = list(product("abc", repeat=5))
answers = model.batch(inputs)
for part in circuit.components:
    if part.layer is not None:
        changed = sum(a != b for a, b in zip(answers, rl.ablate(model, part.name).batch(inputs)))
        print(f"{part.name} ({part.sop}): {changed} of {len(inputs)} answers change; in the circuit: {part.needed}")

print()
for edge in circuit.edges:
    print(f"{edge.source} -> {edge.target} ({edge.role}):", [circuit.directions[at].name for at in edge.directions])
