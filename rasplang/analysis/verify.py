"""`verify`: does a model give what its reference gives?"""

from __future__ import annotations

from dataclasses import asdict, dataclass
from itertools import chain
from typing import Any

from rasplang import progress
from rasplang.analysis.trials import Trials, agreeing
from rasplang.atoms import Tokens, as_int, show, show_input
from rasplang.errors import printable
from rasplang.protocol import as_model, reference_of

_WORK = 4e9  # multiplications in the default budget's forward passes, roughly


@dataclass(frozen=True)
class Verification:
    """`checked` counts the inputs that were compared, and `skipped` those on which the reference has no value."""

    noun = "a verification"

    ok: bool
    checked: int
    skipped: int
    exhaustive: bool
    complete_to: int
    """Every input up to this length was tried."""
    max_len: int
    counterexample: Tokens | None = None
    expected: Any = None
    found: Any = None

    def __bool__(self) -> bool:
        return self.ok

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)

    def __str__(self) -> str:
        if self.counterexample is not None:
            answers = f"expected {show(self.expected, 100)}\nfound    {show(self.found, 100)}"
            return printable(f"differs on {show_input(self.counterexample)}\n{answers}")
        if self.exhaustive:
            text = f"agrees on all {self.checked:,} inputs up to length {self.max_len} (exhaustive)"
        else:
            complete = f"all up to length {self.complete_to}, and " * (self.complete_to > 0)
            text = f"agrees on {self.checked:,} inputs (not exhaustive): {complete}random and hard ones"
            text += f" up to length {self.max_len}"
        return text + f"; the reference has no value on {self.skipped:,} more" * bool(self.skipped)

    __repr__ = __str__


def verify(
    model: Any, reference: Any = None, vocab: Any = None, max_len: Any = None, budget: Any = None, seed: int = 0
) -> Verification:
    """Check that `model` answers as `reference` does, by default the s-op or automaton that it was made from.

    It tries every input if there are at most `budget`; by default 140,000, and fewer for a large net. Otherwise it
    tries all short ones, random ones, and the hard ones: full length, constant, one exception, sorted, two runs.
    """
    model = as_model(model, "what is verified")
    reference = reference_of(model, reference, "verify")
    trials, agree = Trials([model, reference], vocab, max_len, seed), agreeing(model, reference)
    most_sampled = 2000 if budget is None else 2**62
    if budget is None:
        work = max(getattr(x, "size", 0) + 20 * trials.max_len for x in (model, reference)) * trials.max_len
        budget = int(min(max(_WORK / work * 10, 2000), 140_000))
    complete_to, batches = trials.complete(as_int(budget, "budget", 1))
    if complete_to < trials.max_len:
        share = max(min(budget // 20, most_sampled), 24)
        complete_to, batches = trials.complete(share)
        batches = chain(batches, [trials.random(share, complete_to + 1), trials.hard(share)])

    def outcomes(inputs: list[Tokens]) -> list[tuple[Any, Any]]:
        return list(zip(trials.answers(reference, inputs), trials.answers(model, inputs)))

    def differs(pairs: list[tuple[Any, Any]]) -> list[bool]:
        return [expected is not None and not agree(expected, found) for expected, found in pairs]

    checked = skipped = 0
    with progress.bar("verifying") as report:
        for inputs in batches:
            pairs = outcomes(inputs)
            skipped += (missing := sum(expected is None for expected, _ in pairs))
            checked += len(inputs) - missing
            wrong = [tokens for tokens, bad in zip(inputs, differs(pairs)) if bad]
            if wrong:
                tokens = trials.shrink(min(wrong, key=len), lambda cuts: differs(outcomes(cuts)))
                complete_to = min(complete_to, len(inputs[0]))
                sizes = checked, skipped, complete_to == trials.max_len, complete_to, trials.max_len
                return Verification(False, *sizes, tokens, *outcomes([tokens])[0])
            report(len(inputs[-1]) / trials.max_len, f"{checked:,} inputs")
    if not checked:
        reference.batch(inputs[:1])  # raises the reason why there is no value
    return Verification(True, checked, skipped, complete_to == trials.max_len, complete_to, trials.max_len)
