"""Weighted automata over the real numbers."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from typing import Any, Self

import numpy as np

from rasplang import limits
from rasplang.atoms import Atom, Tokens, describe, show
from rasplang.automata.base import Automaton, check_size
from rasplang.automata.encoding import Array, Strings, encode
from rasplang.automata.finite import finite_form
from rasplang.automata.linear import Linear
from rasplang.automata.names import Names
from rasplang.automata.sketch import Sketch, as_alphabet
from rasplang.errors import RaspError

_CHUNK = 4_000_000  # floats in the state vectors that move together


class WFSA(Automaton):
    """WFSA([1, 0], {"0": [[1, 0], [0, 1]], "1": [[0, 1], [1, 0]]}, [0, 1]): a linear representation.

    Vectors are columns: the state starts as `initial`, a symbol multiplies it by its matrix, and the score is its dot
    product with `final`. `matrices` may also be an array [symbol, to, from], with `alphabet` to name the symbols.
    """

    kind, noun = "wfsa", "a WFSA"
    initial: Array
    final: Array
    matrices: Array

    def __init__(
        self,
        initial: Any,
        matrices: Any,
        final: Any,
        alphabet: Any = None,
        states: Any = None,
        name: str | None = None,
        notes: Sequence[str] = (),
    ) -> None:
        if isinstance(matrices, Mapping) and alphabet is None:
            alphabet, matrices = list(matrices), list(matrices.values())
        if alphabet is None or isinstance(matrices, Mapping) or not isinstance(matrices, list | tuple | np.ndarray):
            hint = 'write {"a": [[1, 0], [0, 1]], "b": [[0, 1], [1, 0]]}'
            raise RaspError("the matrices must be a dict by symbol, or a list with an alphabet beside it", hint=hint)
        start = as_weights(initial, "the initial vector", None)
        size, symbols = len(start), Sketch("wfsa", alphabet).symbols.atoms
        if not len(symbols) == len(as_alphabet(alphabet)) == len(matrices):
            raise RaspError(f"there are {len(matrices)} matrices for the {len(symbols)} symbols {show(symbols)}")
        names = range(size) if states is None else Names("a state", as_alphabet(states)).atoms
        if len(names) != size:
            raise RaspError(f"there are {len(names)} state names for vectors of {size} numbers")
        check_weights(size, len(symbols))
        stack = np.empty((len(symbols), size, size))
        for number, symbol in enumerate(symbols):
            stack[number] = as_weights(matrices[number], f"the matrix of {show(symbol)}", (size, size))
        end = as_weights(final, "the final vector", (size,))
        self._fix(names, symbols, initial=start, final=end, matrices=stack, name=name, notes=tuple(notes))

    def _from_sketch(self, sketch: Sketch) -> Self:
        size = len(sketch.states)
        check_weights(size, len(sketch.symbols))
        initial, final, matrices = np.zeros(size), np.zeros(size), np.zeros((len(sketch.symbols), size, size))
        initial[list(sketch.starts)] = list(sketch.starts.values())
        final[list(sketch.accepts)] = list(sketch.accepts.values())
        sources, symbols, targets = np.array(list(sketch.arcs), np.int64).reshape(-1, 3).T
        matrices[symbols, targets, sources] = list(sketch.arcs.values())
        return self._fix(sketch.states.atoms, sketch.symbols.atoms, initial=initial, final=final, matrices=matrices)

    def _describe(self, sketch: Sketch) -> None:
        sketch.starts = {state: weight for state, weight in enumerate(self.initial.tolist()) if weight} or {0: 0.0}
        sketch.accepts = {state: weight for state, weight in enumerate(self.final.tolist()) if weight}
        by_source = self.matrices.transpose(2, 0, 1)
        places = by_source.nonzero()
        sketch.arcs = dict(zip(zip(*(axis.tolist() for axis in places)), by_source[places].tolist()))

    def to_dict(self) -> dict[str, Any]:
        matrices = dict(zip(self.alphabet, self.matrices.tolist()))
        return super().to_dict() | {
            "initial": self.initial.tolist(),
            "matrices": matrices,
            "final": self.final.tolist(),
        }

    @property
    def linear(self) -> Linear:
        return Linear(self.initial, self.matrices, self.final)

    @property
    def signed(self) -> bool:
        """Whether any weight is negative."""
        return any((part < 0).any() for part in self.linear)

    @cached_property
    def padded(self) -> Array:
        """The matrices, and then one of zeros for any unknown symbol."""
        return np.concatenate([self.matrices, np.zeros((1, *self.matrices.shape[1:]))])

    def finite_form(self, symbols: Sequence[Atom], max_len: int) -> tuple[Array, list[Any]]:
        return finite_form(self.initial, self.padded[self.columns(symbols)], self.final, max_len)

    def step(self, vectors: Array, symbols: Array) -> Array:
        """Each row of `vectors` after its own symbol."""
        if len(vectors) == 1:
            return vectors @ self.padded[symbols[0]].T
        if len(self.initial) ** 2 * len(vectors) < 5_000 * len(self.padded) and len(self.initial) < 64:
            return np.einsum("bij,bj->bi", self.padded[symbols], vectors)
        moved = np.empty_like(vectors)
        for symbol in np.bincount(symbols).nonzero()[0].tolist():
            rows = (symbols == symbol).nonzero()[0]
            moved[rows] = vectors.take(rows, axis=0) @ self.padded[symbol].T
        return moved

    def scan(self, symbols: Array, lengths: Array, clipped: bool = False) -> Array:
        """The score at each position. If `clipped`, each state's weight is cut to its sign at every step."""
        scores = np.empty(len(symbols))

        def step(vectors: Array, places: Array) -> Array:
            vectors = self.step(vectors, symbols[places])
            scores[places] = (np.sign(vectors, out=vectors) if clipped else vectors) @ self.final
            return vectors

        sweep(Strings(symbols, lengths), self.initial, step, lambda vectors: vectors @ self.final)
        return scores

    def answers_to(self, strings: Strings) -> Array:
        return sweep(
            strings,
            self.initial,
            lambda vectors, places: self.step(vectors, strings.symbols[places]),
            lambda vectors: vectors @ self.final,
        )

    def trajectories(self, inputs: Sequence[Tokens]) -> list[Any]:
        strings = encode(inputs, self.symbols)
        reached = np.empty((len(strings.symbols), len(self.initial)))

        def step(vectors: Array, places: Array) -> Array:
            reached[places] = vectors = self.step(vectors, strings.symbols[places])
            return vectors

        sweep(strings, self.initial, step, lambda vectors: vectors @ self.final)
        return strings.with_starts(self.initial, reached)


def sweep(strings: Strings, start: Array, step: Callable[[Array, Array], Array], end: Callable[..., Array]) -> Array:
    """Run all strings in step, and give `end` of each one's last vector. `step` gets vectors and their positions."""
    results, firsts, size = np.empty(len(strings.lengths)), strings.firsts, max(1, _CHUNK // len(start))
    with np.errstate(all="ignore"):
        for first in range(0, len(results), size):
            order, steps = strings._replace(lengths=strings.lengths[first : first + size]).steps()
            vectors = np.tile(start, (len(order), 1))
            for places in steps:
                vectors[: len(places)] = step(vectors[: len(places)], places + firsts[first] if first else places)
            results[first + order] = end(vectors)
    return results


def check_weights(states: int, symbols: int) -> None:
    check_size(states * states * max(symbols, 1), limits.WFSA_WEIGHTS, "weights in its matrices")


def as_weights(value: Any, role: str, shape: tuple[int, ...] | None) -> Array:
    try:
        array = np.array(value.numpy(force=True) if hasattr(value, "numpy") else value)
    except (TypeError, ValueError, RaspError):
        raise RaspError(f"{role} must hold only numbers, in rows of one length") from None
    if array.dtype.kind not in "biuf" or not np.isfinite(array).all() or not array.ndim:
        raise RaspError(f"{role} must be a list of finite numbers, but got {describe(value)}")
    if array.shape != (shape or (max(array.size, 1),)):
        wanted = " x ".join(map(str, shape)) if shape else "one row of"
        raise RaspError(f"{role} must have {wanted} numbers, but has {' x '.join(map(str, array.shape))}")
    return array.astype(float) + 0.0  # and no negative zeros


def from_matrices(initial: Any, matrices: Any, final: Any) -> WFSA:
    """The WFSA with this initial vector, dict of matrices by symbol, and final vector.

    Vectors are columns: matrices[symbol][t][s] is the weight from state s to state t.
    from_matrices([1, 0], {"0": [[1, 0], [0, 1]], "1": [[0, 1], [1, 0]]}, [0, 1]) is parity.
    """
    return WFSA(initial, matrices, final)
