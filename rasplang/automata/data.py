"""Strings to learn from."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import chain
from typing import Any

from rasplang.atoms import Atom, Tokens, as_inputs, counted, describe, plain, show, show_input
from rasplang.automata.names import Names, natural
from rasplang.automata.sketch import Sketch, as_weight
from rasplang.errors import RaspError, printable
from rasplang.protocol import Model


class Samples(Sequence[Tokens]):
    """A list of strings, with a label for each or none. A label is a bool, a number, or None where it is unknown."""

    noun = "a set of samples"

    def __init__(self, strings: list[Tokens], labels: list[Any] | None = None, alphabet: Sequence[Atom] = ()) -> None:
        self.strings = strings
        self.labels = labels
        seen = sorted(set(chain.from_iterable(strings)), key=natural)
        self.alphabet = tuple(Names("a symbol", [*alphabet, *seen]).atoms)

    def __len__(self) -> int:
        return len(self.strings)

    def __getitem__(self, index: Any) -> Any:
        return self.strings[index]

    def __iter__(self) -> Iterator[Tokens]:
        return iter(self.strings)

    def to_dict(self) -> dict[str, Any]:
        return {"kind": "samples", "alphabet": list(self.alphabet), "strings": self.strings, "labels": self.labels}

    def __repr__(self) -> str:
        return f"<{self._title()}>"

    def __str__(self) -> str:
        lines = [f"  {show_input(string)}" for string in self.strings[:5]]
        if self.labels is not None:
            lines = [f"{line}: {label}" for line, label in zip(lines, self.labels)]
        return printable("\n".join([self._title(), *lines, *["  ..."] * (len(self) > 5)]))

    def _title(self) -> str:
        kind = "string" if self.labels is None else "labelled string"
        longest = max(map(len, self.strings), default=0)
        return printable(f"{counted(len(self), kind)} of up to {counted(longest, 'symbol')} over {show(self.alphabet)}")


def samples(strings: Any, labels: Any = None, alphabet: Any = None) -> Samples:
    """Strings to learn from or to write to a file: a list of them, or a dict from each to its label.

    `labels` is a list of bools or numbers, an automaton that gives them, or True for "these are all the accepted
    strings up to their length". Without labels, the strings count as draws from a distribution.
    """
    if isinstance(strings, dict) and labels is None:
        strings, labels = list(strings), list(strings.values())
    if isinstance(strings, Samples):
        alphabet = strings.alphabet if alphabet is None else alphabet
        labels = strings.labels if labels is None else labels
    rows: list[Tokens] = [row if isinstance(row, str) else list(row) for row in as_inputs(strings)]
    if isinstance(labels, Model) and labels.whole:
        labels = labels.answers(rows)
    labels = [labels] * len(rows) if isinstance(labels, bool) else plain(labels)
    if labels is not None:
        if not isinstance(labels, list | tuple) or len(labels) != len(rows):
            given = f"{len(labels):,}" if isinstance(labels, list | tuple) else describe(labels)
            raise RaspError(f"there must be a label for each of the {len(rows):,} strings, but got {given}")
        labels = list(map(_as_label, labels))
    return Samples(rows, labels, Sketch(None, alphabet).symbols.atoms)


def _as_label(value: Any) -> Any:
    if (label := plain(value)) is None or isinstance(label, bool):
        return label
    try:
        return as_weight(label)
    except RaspError:
        raise RaspError(f"a label must be True, False or a number, but got {describe(value)}") from None
