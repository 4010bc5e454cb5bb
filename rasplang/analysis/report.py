"""What `compare` found, as data and as text."""

from __future__ import annotations

from dataclasses import asdict, dataclass
from shutil import get_terminal_size
from textwrap import shorten
from typing import Any

from rasplang.analysis.agreement import Agreement
from rasplang.analysis.attention import HeadMatch
from rasplang.analysis.probes import StateProbe
from rasplang.atoms import Atom, show, show_input
from rasplang.errors import printable
from rasplang.grids import heat_map, side_by_side, table

_SHOWN_SELECTORS = 4


@dataclass(frozen=True)
class Report:
    """`maps` has, for each selector, its table on `example` and each net's best head, with BOS at position 0."""

    noun = "a report"

    models: list[str]
    vocab: list[Atom]
    max_len: int
    agreement: list[Agreement]
    heads: list[HeadMatch]
    probes: list[StateProbe]
    example: list[Atom]
    maps: dict[str, dict[str, list[list[float]]]]

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)

    def tables(self) -> str:
        """The text without the heat maps."""
        sections = [self._outputs(), self._attention() if self.heads else "", self._states() if self.probes else ""]
        return "\n\n".join(filter(None, sections))

    def __str__(self) -> str:
        sections, labels = [self.tables()], ["^", *self.example]
        for selector, maps in list(self.maps.items())[:_SHOWN_SELECTORS]:
            blocks = [heat_map(title, weights, labels) for title, weights in maps.items()]
            title = printable(f"{selector} on {show_input(self.example)} (a row for each query; ^ is BOS)")
            sections.append(f"{title}\n{side_by_side(blocks, get_terminal_size((120, 24)).columns)}")
        return "\n\n".join(sections)

    __repr__ = __str__

    def _outputs(self) -> str:
        positions = self.agreement[0].positions is not None
        rows = [["models", "inputs", *["positions"] * positions, "shortest disagreement found"]]
        for pair in self.agreement:
            found = "none"
            if pair.disagreement is not None:
                found = f"{show_input(pair.disagreement)}: {' but '.join(map(_answer, pair.answers))}"
            shares = map(_percent, [pair.inputs, *[pair.positions] * positions])
            rows.append([f"{pair.left}, {pair.right}", *shares, found])
        count = max(pair.compared for pair in self.agreement)
        title = f"Agreement on {count:,} random inputs over {show(self.vocab, 40)} up to length {self.max_len}"
        return f"{printable(title)}\n{table(rows)}"

    def _attention(self) -> str:
        rows = [["selector", "model", "head", "on selector", "if uniform", "overlap", "on BOS"]]
        for match in self.heads:
            shares = map(_percent, (match.on_selector, match.uniform, match.overlap, match.on_bos))
            rows.append(
                [shorten(match.selector, 44, placeholder=" ..."), match.model, f"L{match.layer}.H{match.head}", *shares]
            )
        return f"Best head for each selector\n{table(rows)}"

    def _states(self) -> str:
        rows = [["model", "automaton", "R²", "untrained", "right state", "untrained"]]
        for probe in self.probes:
            fits = ("" if r2 is None else f"{max(r2, -9.999):.3f}" for r2 in (probe.r2, probe.control_r2))
            rows.append([probe.model, probe.automaton, *fits, *map(_percent, (probe.accuracy, probe.control_accuracy))])
        return f"Hidden states mapped linearly to the automaton's, on unseen strings\n{table(rows)}"


def _percent(share: float | None) -> str:
    """100% means all."""
    if share is None:
        return ""
    return "100%" if share > 1 - 1e-6 else f"{min(share, 0.999):.1%}"


def _answer(answer: Any) -> str:
    if isinstance(answer, list):
        return show_input([round(x, 3) if isinstance(x, float) else x for x in answer])
    return f"{answer:.3g}" if isinstance(answer, float) else show(answer)
