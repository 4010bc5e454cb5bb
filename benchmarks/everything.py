"""Every feature through Python, the command line and the REPL, at two sizes, with peak memory; and then each peer.

python benchmarks/everything.py [WORD ...] [--peer NAME "ARGUMENTS"] ...

Words choose features by name. A peer's NAME is that of a benchmark beside this file, and ARGUMENTS are that
benchmark's own, its folder first: --peer compiler "../tracr --python ../tracr/.venv/bin/python".
"""

from __future__ import annotations

import os
import shlex
import subprocess
import sys
import tempfile
from argparse import ArgumentParser
from pathlib import Path

from features import FEATURES, Job
from timing import duration

from rasplang.grids import table

HERE = Path(__file__).parent
PEERS = ("engine", "compiler", "automata_lib", "spectral", "extraction", "llarena", "training")
IN_PYTHON = """
import sys, time, rasplang as rl
source = open("job.rasp").read()
program, code = rl.loads(source), compile(sys.argv[1], "job", "eval")
names = {name: getattr(rl, name) for name in code.co_names if name in rl.__all__}
names |= {name: program[name] for name in code.co_names if name in program} | {"source": source}
for _ in range(2):
    start = time.process_time()
    eval(code, names)
    spent = time.process_time() - start
open("seconds", "w").write(str(spent))
"""


def run(arguments: list[str], folder: Path, typed: str = "") -> tuple[float, float]:
    """The processor time of a whole process, and its peak memory in MB."""
    (folder / "typed").write_text(typed)
    with (folder / "typed").open() as given:
        child = subprocess.Popen([sys.executable, *arguments], cwd=folder, stdin=given, stdout=subprocess.DEVNULL)
        _, status, used = os.wait4(child.pid, 0)
    if status:
        raise SystemExit(f"{arguments[-1][:200]} failed")
    return used.ru_utime + used.ru_stime, used.ru_maxrss / 1024


def measure(job: Job) -> list[tuple[float, float]]:
    """In Python, the second call alone. The command and the REPL are whole processes, with start-up and set-up."""
    with tempfile.TemporaryDirectory() as name:
        folder, script = Path(name), f"{job.setup}\nresult = {job.expression};\n"
        script = script.replace("result = print", "print")
        files = {"job.rasp": job.setup, "bare.rasp": job.setup.split(" xs = ")[0], "all.rasp": script}
        for file, content in (files | {"inputs.txt": job.inputs}).items():
            (folder / file).write_text(content)
        memory = run(["-c", IN_PYTHON, job.python or job.expression], folder)[1]
        python = float((folder / "seconds").read_text()), memory
        command = run(["-m", "rasplang", *(job.command or "run all.rasp").split()], folder)
        return [python, command, run(["-m", "rasplang"], folder, script)]


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("words", nargs="*")
    parser.add_argument("--peer", nargs=2, action="append", default=[], metavar=("NAME", "ARGUMENTS"))
    options = parser.parse_args()
    if unknown := {name for name, _ in options.peer} - set(PEERS):
        parser.error(f"{', '.join(unknown)}: a peer is one of {', '.join(PEERS)}")
    os.environ["OMP_NUM_THREADS"] = "1"
    rows: list[list[object]] = [["feature", "sizes", "Python", "command", "REPL", "peak MB", "growth", "of the job"]]
    for feature in [x for x in FEATURES if not options.words or any(word in x.name for word in options.words)]:
        small, large = (measure(feature.job(feature.size * factor)) for factor in (1, 10))
        times = [f"{duration(few[0])}, {duration(many[0])}" for few, many in zip(small, large)]
        peaks = ", ".join(f"{max(memory for _, memory in found):.0f}" for found in (small, large))
        sizes = f"{feature.size:,}, {10 * feature.size:,} {feature.unit}"
        rows.append([feature.name, sizes, *times, peaks, f"{large[0][0] / small[0][0]:.1f}x", f"{feature.growth}x"])
        print(*rows[-1], sep="  ", file=sys.stderr)
    print(table(rows))
    for name, arguments in options.peer:
        print(f"\n{name}", flush=True)
        subprocess.run([sys.executable, HERE / f"{name}.py", *shlex.split(arguments)], check=True)


if __name__ == "__main__":
    main()
