"""What `compare` found, as data and as text."""

from __future__ import annotations

from dataclasses import dataclass
from shutil import get_terminal_size
from textwrap import shorten

from rasplang.analysis.agreement import Agreement
from rasplang.analysis.attention import HeadMatch
from rasplang.analysis.heads import HeadMatches
from rasplang.analysis.probes import StateProbe
from rasplang.analysis.state_map import StateMap
from rasplang.analysis.tables import Result, Table, answer_text, fit_text
from rasplang.atoms import Atom, percent, show, show_input
from rasplang.errors import printable
from rasplang.grids import heat_map, side_by_side

_SHOWN_SELECTORS = 4


@dataclass(frozen=True, repr=False)
class Report(Result):
    """`maps` has, for each selector, its table on `example` and each net's best head, with BOS at position 0."""

    noun = "a report"

    models: list[str]
    vocab: list[Atom]
    max_len: int
    agreement: list[Agreement]
    heads: list[HeadMatch]
    causes: list[HeadMatches]
    probes: list[StateProbe]
    state_maps: list[StateMap]
    example: list[Atom]
    maps: dict[str, dict[str, list[list[float]]]]

    def tables(self) -> list[Table]:
        found = [self._outputs(), *([self._attention()] if self.heads else [])]
        found += [causes.tables()[-1] for causes in self.causes]
        found += [self._states()] if self.probes else []
        return found + [table for state_map in self.state_maps for table in state_map.tables()]

    def __str__(self) -> str:
        sections, labels = [super().__str__()], ["^", *self.example]
        for selector, maps in list(self.maps.items())[:_SHOWN_SELECTORS]:
            blocks = [heat_map(title, weights, labels) for title, weights in maps.items()]
            title = printable(f"{selector} on {show_input(self.example)} (a row for each query; ^ is BOS)")
            sections.append(f"{title}\n{side_by_side(blocks, get_terminal_size((120, 24)).columns)}")
        return "\n\n".join(sections)

    def _outputs(self) -> Table:
        positions = self.agreement[0].positions is not None
        rows = [["models", "inputs", *["positions"] * positions, "shortest disagreement found"]]
        for pair in self.agreement:
            found = "none"
            if pair.disagreement is not None:
                found = f"{show_input(pair.disagreement)}: {' but '.join(map(answer_text, pair.answers))}"
            shares = map(percent, [pair.inputs, *[pair.positions] * positions])
            rows.append([f"{pair.left}, {pair.right}", *shares, found])
        count = max(pair.compared for pair in self.agreement)
        title = f"Agreement on {count:,} random inputs over {show(self.vocab, 40)} up to length {self.max_len}"
        return Table(title, rows)

    def _attention(self) -> Table:
        rows = [["selector", "model", "head", "on selector", "if uniform", "overlap", "on BOS"]]
        for match in self.heads:
            shares = map(percent, (match.on_selector, match.uniform, match.overlap, match.on_bos))
            rows.append(
                [shorten(match.selector, 44, placeholder=" ..."), match.model, f"L{match.layer}.H{match.head}", *shares]
            )
        return Table("Best head for each selector", rows)

    def _states(self) -> Table:
        rows = [["model", "automaton", "R²", "untrained", "right state", "untrained"]]
        for probe in self.probes:
            fits = map(fit_text, (probe.r2, probe.control_r2))
            rows.append([probe.model, probe.automaton, *fits, *map(percent, (probe.accuracy, probe.control_accuracy))])
        return Table("Hidden states mapped linearly to the automaton's, on unseen strings", rows)
