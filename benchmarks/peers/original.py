"""Times the original RASP: loading a file, and one of its s-ops on each input. Run from that project's folder."""

import json
import sys
import time

sys.path.insert(0, ".")
from RASP_support.REPL import REPL

request, console = json.loads(sys.argv[1]), REPL()
start = time.process_time()
console.run_given_line(f'load "{request["file"].removesuffix(".rasp")}";')
reply = {"load": time.process_time() - start, "times": {}, "outputs": {}}
for name in request["names"]:
    sop = console.env.get_variable(name)
    for tokens in request["inputs"]:
        start = time.process_time()
        output = sop.call(tokens).get_vals()
        reply["times"].setdefault(name, []).append(time.process_time() - start)
        reply["outputs"].setdefault(name, []).append(list(output))
print(json.dumps(reply))
