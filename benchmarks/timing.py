"""What the benchmarks share."""

from __future__ import annotations

import json
import subprocess
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

YARDSTICKS = Path(__file__).parents[1] / "tests" / "data" / "yardsticks.rasp"


def fastest(job: Callable[[], Any], runs: int) -> tuple[float, Any]:
    """The least processor time of a few runs, and the result."""
    times = []
    for _ in range(runs):
        start = time.process_time()
        result = job()
        times.append(time.process_time() - start)
    return min(times), result


def ask_peer(python: str, folder: str, script: str, request: Any) -> Any:
    """Run one of the scripts in peers/ with the peer's own Python, in its folder. They talk JSON."""
    command = [python, str(Path(__file__).resolve().parent / "peers" / script), json.dumps(request)]
    done = subprocess.run(command, cwd=folder, stdout=subprocess.PIPE, text=True, check=True)
    return json.loads(done.stdout.splitlines()[-1])


def duration(seconds: float) -> str:
    scale, unit = (1, "s") if seconds >= 1 else (1e3, "ms") if seconds >= 1e-3 else (1e6, "µs")
    return f"{seconds * scale:.3g} {unit}"


def ratio(factor: float) -> str:
    return f"{factor:,.0f}x" if factor >= 10 else f"{factor:.1f}x"
