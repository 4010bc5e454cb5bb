"""`train` against a plain PyTorch recipe on the same data, in one run: python benchmarks/training.py"""

from __future__ import annotations

import time

import torch
from timing import YARDSTICKS, duration, ratio
from torch import nn

import rasplang as rl
from rasplang.grids import table
from rasplang.training.task import Task

VOCAB, MAX_LEN, SEEDS, GIVE_UP = tuple("abcdefghij"), 16, range(3), 60
TASKS = {"reverse": (2, 0.999), "hist": (1, 0.99)}  # layers, and the share of positions to get right


def plain(sop: rl.SOp, layers: int, goal: float, seed: int) -> float:
    """nn.TransformerEncoder of width 64 with one head, and Adam at 0.003."""
    data, _ = Task(sop, "transformer", VOCAB, MAX_LEN, None, None, seed, "cpu").prepare({"positions": "learnt"})
    torch.manual_seed(seed)
    layer = nn.TransformerEncoderLayer(64, 1, 128, dropout=0, batch_first=True, norm_first=True)
    encoder = nn.TransformerEncoder(layer, layers, nn.LayerNorm(64), enable_nested_tensor=False)
    tokens, places, head = (
        nn.Embedding(1 + len(VOCAB), 64),
        nn.Embedding(1 + MAX_LEN, 64),
        nn.Linear(64, data.readout.width),
    )
    optimiser = torch.optim.Adam(nn.ModuleList([encoder, tokens, places, head]).parameters(), 0.003)

    def logits(batch):
        at = torch.arange(batch.ids.shape[1])
        return head(encoder(tokens(batch.ids) + places(at), src_key_padding_mask=at > batch.lengths[:, None]))

    start, held_out = time.process_time(), data.validation
    while time.process_time() - start < GIVE_UP:
        for _ in range(50):
            batch = data.training.take(torch.randint(len(data.training.ids), (64,)))
            optimiser.zero_grad()
            nn.functional.cross_entropy(logits(batch)[batch.scored], batch.labels[batch.scored]).backward()
            optimiser.step()
        with torch.no_grad():
            if (logits(held_out).argmax(-1) == held_out.labels)[held_out.scored].float().mean() >= goal:
                break
    return time.process_time() - start


def ours(sop: rl.SOp, layers: int, goal: float, seed: int) -> float:
    """The part of one default run that came before the goal was reached."""
    record = rl.train(sop, vocab=VOCAB, max_len=MAX_LEN, layers=layers, heads=1, seed=seed).record
    step = next((point["step"] for point in record["curve"] if point["token_accuracy"] >= goal), float("inf"))
    return record["seconds"] * step / record["steps"]


def main() -> None:
    torch.set_num_threads(1)
    program, rows = rl.load(YARDSTICKS), [["task", "seed", "rasplang", "plain PyTorch", "faster"]]
    for name, settings in TASKS.items():
        for seed in SEEDS:
            mine, theirs = (recipe(program[name], *settings, seed) for recipe in (ours, plain))
            over = "over " * (theirs >= GIVE_UP)
            rows.append(
                [
                    f"{name} to {settings[1]:.1%}",
                    seed,
                    duration(mine),
                    over + duration(theirs),
                    over + ratio(theirs / mine),
                ]
            )
    print(table(rows))


if __name__ == "__main__":
    main()
