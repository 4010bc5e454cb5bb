"""Each feature as a job of any size: a program that sets it up, and the expression that is timed."""

from __future__ import annotations

import random
from collections.abc import Callable
from typing import NamedTuple


class Job(NamedTuple):
    """The expression is both RASP and Python, unless `python` is given. Without a `command`, both run as a file."""

    setup: str
    expression: str
    python: str = ""
    command: str = ""
    inputs: str = ""


class Feature(NamedTuple):
    """`growth` is how much more work the job is at ten times the size."""

    name: str
    unit: str
    size: int
    job: Callable[[int], Job]
    growth: int = 10


SORTING, GATES = 'load "sorting";', 'load "gates";'
TANGLED = """x = indices * 37 % 101;  y = indices * 53 % 89;
r = selector_width(select(x, y, <) and select(y, x, <) or select(x + y, indices % 97, >));"""
NEXT = 'r = aggregate(last(select(shift(tokens, 1, ""), tokens, ==) and select(indices, indices, <=)), tokens, "a");'


def text(length: int, seed: int = 0) -> str:
    return "".join(random.Random(seed).choices("etaoinshrdlu", k=length))


def texts(count: int, longest: int) -> list[str]:
    return [text(1 + int(longest * random.Random(seed).random() ** 3), seed) for seed in range(count)]


def listed(strings: list[str]) -> str:
    return "[" + ", ".join(f'"{string}"' for string in strings) + "]"


def long_program(lines: int) -> str:
    steps = (f'v{n + 1} = (v{n} + {n % 7}) % 11 if tokens != "{text(1, n)}" else v{n // 2};' for n in range(lines))
    return "\n".join(["v0 = indices;", *steps, f"r = v{lines};"])


def random_dfa(states: int) -> str:
    pick = random.Random(states).randrange
    arcs = (f'q{n} -> q{(n + 1) % states} on "a"; q{n} -> q{pick(states)} on "b";' for n in range(states))
    accepted = ", ".join(f"q{n}" for n in range(states) if not n or pick(2))
    return f"dfa r {{ start q0; accept {accepted};\n" + "\n".join(arcs) + "}"


def batch(setup: str, strings: list[str]) -> Job:
    setup, command = f"{setup} xs = {listed(strings)};", "run bare.rasp --sop r --inputs inputs.txt"
    return Job(setup, "len(batch(r, xs))", "", command, "\n".join(strings))


def on_a_net(expression: str) -> Callable[[int], Job]:
    setup = SORTING + 'net = train(sorted, vocab="abcdef", max_len=12, steps=1);'
    return lambda n: Job(setup, expression.format(n))


FEATURES = [
    Feature("start", "lines", 1, lambda n: Job("r = tokens;" * n, 'r("a")'), 1),
    Feature("one long input", "tokens", 30_000, lambda n: Job(f'{SORTING} x = "{text(n)}";', "len(sort_freq(x))")),
    Feature("ragged batch", "inputs", 2_000, lambda n: batch(SORTING + "r = sort_freq;", texts(n, 200))),
    Feature(
        "selector with no structure", "tokens", 500, lambda n: Job(f'{TANGLED} x = "{text(n)}";', "len(r(x))"), 100
    ),
    Feature(
        "generate", "prompts", 100, lambda n: Job(f"{NEXT} xs = {listed(texts(n, 30))};", "generate(r, xs, max_new=30)")
    ),
    Feature("long file", "lines", 500, lambda n: Job(long_program(n), 'r("hello")', 'loads(source)["r"]("hello")')),
    Feature("print", "tokens", 30_000, lambda n: Job(f'x = "{text(n)}";', "print(indices(x))")),
    Feature("draw a program", "lines", 10, lambda n: Job(long_program(n), 'draw(r, "hello", to="p.svg")')),
    Feature(
        "draw an automaton",
        "states",
        10,
        lambda n: Job(random_dfa(n), 'draw(r, to="p.svg")', command="draw job.rasp -o p.svg"),
    ),
    Feature("accept", "strings", 3_000, lambda n: batch('r = regex("[a-z]*e[a-z]{3}");', texts(n, 200))),
    Feature("minimize", "states", 1_000, lambda n: Job(random_dfa(n), "minimize(r)")),
    Feature("write and read", "states", 1_000, lambda n: Job(random_dfa(n), '[write(r, "a.dot"), read("a.dot")]')),
    Feature(
        "spectral",
        "samples",
        2_000,
        lambda n: Job(f"{GATES} xs = samples({listed(texts(n, 12))});", "spectral(xs, rank=5)"),
    ),
    Feature("extract", "states", 20, lambda n: Job(random_dfa(n), "extract(r)", command="extract job.rasp"), 100),
    Feature(
        "compile",
        "max_len",
        10,
        lambda n: Job(
            SORTING,
            f'compile(sorted, "abcdefgh", {n})',
            command=f"compile job.rasp --sop sorted --vocab abcdefgh --max-len {n}",
        ),
        100,
    ),
    Feature(
        "verify",
        "inputs",
        2_000,
        lambda n: Job(SORTING + 'm = compile(sorted, "abcdefgh", 12);', f"verify(m, budget={20 * n})"),
    ),
    Feature(
        "train",
        "steps",
        20,
        lambda n: Job(SORTING, f"train(sort_freq, steps={n})", command=f"train job.rasp --sop sort_freq --steps {n}"),
    ),
    Feature("compare", "inputs", 1_000, on_a_net("compare(net, count={})")),
    Feature("match heads", "inputs", 100, on_a_net("match_heads(net, count={})")),
    Feature("probe", "inputs", 500, on_a_net("probe(net, count={})")),
    Feature("state map", "inputs", 200, lambda n: Job(GATES + "net = train(OR);", f"state_map(net, count={n})")),
    Feature(
        "HTML report",
        "graphs",
        5,
        lambda n: Job(GATES + "g = state_graph(spectral(XOR));", f'draw([g] * {n}, to="p.html")'),
    ),
]
