"""Runs in a checkout of JoseLlarena/ais: for each cell, the training time until its thresholded loss is first zero.

Each cell has its published settings and its selected seed. Making the data and checking the loss are not timed.
"""

import json
import sys
import time
from functools import partial
from unittest.mock import MagicMock

import torch

sys.path.insert(0, ".")
sys.modules["ais.viz.display"] = sys.modules["ais.viz.drawing"] = MagicMock(R="red", B="blue")  # nothing is drawn

from ais import boolean_data, sgd, training  # noqa: E402

sgd.train_express = partial(sgd.train_express, device="cpu")

from ais.exps import cnn_exps, mlp_exps, rnn_exps, transformer_exps, wfsa_exps  # noqa: E402


class Done(Exception):
    pass


def timed(model, batches, held_out, epochs, loss, optimiser, thresholded, *unused):
    spent = 0.0
    for epoch in range(1, epochs + 1):
        start = time.process_time()
        training.epoch_step(model.train(), batches, optimiser, loss)
        spent += time.process_time() - start
        if epoch % 5 == 0 and not training.epoch_step(model.eval(), held_out, optimiser, thresholded)[1]:
            raise Done(spent, True)
    raise Done(spent, False)


def cell(name, arch, output):
    task = getattr(boolean_data, name)
    if arch == "wfsa":
        return wfsa_exps.learn_sgd_wfsa(task, **wfsa_exps.SETUP_TO_HYPS[task, "sgd"])
    if arch == "transformer":
        return transformer_exps.train_transformer(task, "bert", **transformer_exps.SETUP_TO_HYPS[task])
    if module := {"mlp": mlp_exps, "cnn": cnn_exps}.get(arch):
        return getattr(module, f"train_{arch}")(task, **module.SETUP_TO_HYPS[task])
    output = "lin" if output == "linear" else "softmax"
    return getattr(rnn_exps, f"train_{arch}")(task, output, **rnn_exps.SETUP_TO_HYPS[task, f"{output}-{arch}"])


torch.set_num_threads(1)
sgd.train, results = timed, []
for request in json.loads(sys.argv[1]):
    try:
        cell(*request)
    except Done as done:
        results.append(done.args)
        print(request, done.args, file=sys.stderr, flush=True)
print(json.dumps(results))
