"""An automaton's run, rewritten as RASP, so that one compiler serves both."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from rasplang.atoms import Atom
from rasplang.compiler.ranges import PICK
from rasplang.compiler.refusal import Refusal
from rasplang.compiler.tables import table_op
from rasplang.engine.column import Array
from rasplang.errors import RaspError
from rasplang.graph import scalar
from rasplang.graph.nodes import INDICES, Aggregate, Best, Both, Const, Node, Scan, Select, Width, apply
from rasplang.graph.scalar import Op

_SO_FAR = Select(INDICES, INDICES, scalar.LESS_EQUAL)
_MOST_ELEMENTS = 300
_MOST_STATES = 128


def unrolled(scan: Scan, symbols: Sequence[Atom], max_len: int) -> Node:
    """An s-op with the same values, given every symbol that the automaton may read."""
    try:
        table, outputs = scan.machine.finite_form(symbols, max_len)
    except RaspError as error:
        raise Refusal(error.message, error.hint or "compile a DFA", scan) from None
    run = _Run(scan.symbols, symbols, table.T, max_len)
    state = run.by_resets() or run.by_counts() or run.by_monoid() or run.by_state_maps()
    return _looked_up("state", state, list(outputs))


def _looked_up(name: str, index: Node, results: list[Any]) -> Node:
    return apply(table_op(name, range(len(results)), results), index)


def _product(table: Array) -> Op:
    rows = table.tolist()
    return Op("then", lambda earlier, later: rows[earlier][later], "then({}, {})")


class _Run:
    """Ways to compute the state after each prefix. `maps[i]` takes each state to its next on the i-th symbol."""

    def __init__(self, node: Node, symbols: Sequence[Atom], maps: Array, max_len: int) -> None:
        self.node, self.symbols, self.maps, self.max_len = node, symbols, maps, max_len
        self.stay = np.arange(maps.shape[1])
        self.moves = [move for move in np.unique(maps, axis=0) if (move != self.stay).any()]
        self.distances = [2**step for step in range(math.ceil(math.log2(max_len)))]

    def of_symbol(self, name: str, results: Any) -> Node:
        return apply(table_op(name, self.symbols, np.asarray(results).tolist()), self.node)

    def seen(self, chosen: Array) -> Node:
        return Both(Select(self.of_symbol("moves", chosen), Const(True), scalar.EQUAL), _SO_FAR)

    def by_resets(self) -> Node | None:
        """Every symbol does nothing or leads to one state, so the latest of the latter decides."""
        if any((move != move[0]).any() for move in self.moves):
            return None
        latest = Best(self.seen((self.maps != self.stay).any(1)), INDICES)
        return Aggregate(latest, self.of_symbol("target", self.maps[:, 0]), 0)

    def by_counts(self) -> Node | None:
        """The symbols commute, so the state follows from their counts. A state stands for any word that reaches it."""
        if any((one[other] != other[one]).any() for one in self.moves for other in self.moves):
            return None
        parts = []
        for move in self.moves:
            reached = [0]
            for _ in range(self.max_len):
                reached.append(int(move[reached[-1]]))
            parts.append(_looked_up("repeat", Width(self.seen((self.maps == move).all(1))), reached))
        if len(parts) > 1:
            if len(self.stay) > _MOST_ELEMENTS:
                return None
            words = {int(word[0]): word for word in self._monoid(len(self.stay)) or ()}
            then = _product(np.column_stack([words.get(state, self.stay) for state in range(len(self.stay))]))
            while len(parts) > 1:
                parts = [*parts[2:], apply(then, *parts[:2])]
        return parts[0]

    def by_monoid(self) -> Node | None:
        """A prefix scan over numbered state maps, where there are few enough of them."""
        elements = self._monoid(min(_MOST_ELEMENTS, max(64, int(2 * len(self.stay) ** 1.5))))
        if elements is None:
            return None
        number = {element.tobytes(): at for at, element in enumerate(elements)}
        then = _product(np.array([[number[later[earlier].tobytes()] for later in elements] for earlier in elements]))
        window = self.of_symbol("step", [number[np.array(move, np.int64).tobytes()] for move in self.maps])
        for distance in self.distances:
            window = apply(then, _shifted(window, distance, 0), window)
        return _looked_up("reach", window, [int(element[0]) for element in elements])

    def by_state_maps(self) -> Node:
        """A prefix scan with one s-op for each state: where the window that ends here takes that state."""
        if len(self.stay) > _MOST_STATES:
            reason = f"a scan over {len(self.stay):,} states is too large; the limit is {_MOST_STATES}"
            raise Refusal(reason, 'minimize it first, or compile with arch="srnn"')
        window = [self.of_symbol("step", targets) for targets in self.maps.T]
        for distance in self.distances:
            window = [apply(PICK, _shifted(target, distance, state), *window) for state, target in enumerate(window)]
        return window[0]

    def _monoid(self, most: int) -> list[Array] | None:
        """The state maps of all words, the empty one first; None if there are more than `most`."""
        elements, seen = [self.stay], {self.stay.tobytes()}
        for element in elements:
            for move in self.moves:
                longer = move[element].astype(np.int64)
                if longer.tobytes() not in seen:
                    seen.add(longer.tobytes())
                    elements.append(longer)
            if len(elements) > most:
                return None
        return elements


def _shifted(node: Node, distance: int, filler: int) -> Node:
    return Aggregate(Select(INDICES, apply(scalar.SUBTRACT, INDICES, distance), scalar.EQUAL), node, filler)
