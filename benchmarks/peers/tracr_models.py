"""Times Tracr on one of its own library's programs. Run from that project's folder."""

import json
import sys
import time

sys.path.insert(0, ".")
import jax
import numpy as np
from tracr.compiler import compiling, lib
from tracr.rasp import rasp

name, vocab, max_len, batches = json.loads(sys.argv[1])
program = {
    "size": lib.make_length,
    "frac_prevs": lambda: lib.make_frac_prevs(rasp.tokens == "a"),
    "hist": lib.make_hist,
    "reverse": lambda: lib.make_reverse(rasp.tokens),
    "sorted": lambda: lib.make_sort(rasp.tokens, rasp.tokens, max_seq_len=max_len, min_key=1),
    "sort_freq": lambda: lib.make_sort_freq(max_len),
    "detect_abc": lambda: lib.detect_pattern(rasp.tokens, "abc"),
    "count_less_freq": lambda: lib.make_count_less_freq(2),
    "shuffle_dyck2": lambda: lib.make_shuffle_dyck(["()", "{}"]),
}[name]()
if name == "sorted":  # its sort takes numbers
    vocab = range(1, len(vocab) + 1)

jax.numpy.zeros(1).block_until_ready()
start = time.process_time()
model = compiling.compile_rasp_to_model(program, set(vocab), max_len, compiler_bos="BOS")
reply = {"compile": time.process_time() - start, "layers": model.model_config.num_layers, "forward": []}
reply["parameters"] = sum(weights.size for weights in jax.tree_util.tree_leaves(model.params))

forward = jax.jit(lambda weights, ids: model.forward(weights, ids).unembedded_output)
weights = jax.device_put(model.params)
for batch in batches:
    ids, times = np.random.default_rng(0).integers(len(vocab), size=(batch, max_len + 1)), []
    for _ in range(6):  # the first includes tracing, and is never the least
        start = time.process_time()
        forward(weights, ids).block_until_ready()
        times.append(time.process_time() - start)
    reply["forward"].append(min(times))
print(json.dumps(reply))
