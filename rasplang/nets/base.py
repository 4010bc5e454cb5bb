"""What every net shares: its vocabulary, its decoding, and answering for batches of inputs."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from typing import Any, Literal, TypeVar

import numpy as np
import torch
from torch import Tensor, nn

from rasplang import limits
from rasplang.atoms import Atom, Tokens, as_inputs, describe, identity, show
from rasplang.errors import RaspError
from rasplang.protocol import Model

BOS = 0
"""The id at position 0. Tokens count from 1, in the order of the vocabulary. A later 0 is padding."""

Tap = Callable[[str, int, Tensor], Tensor]
"""Sees, and may replace, a tensor of the forward pass: its name, its layer or stage, and its value."""

N = TypeVar("N", bound="Net")
_CHUNK_CELLS = 1 << 21
_THREADED_WORK = 500_000_000


@dataclass(frozen=True)
class Readout:
    """How an output vector becomes an atom: the class with the highest output, or its one number, rounded or not.

    Outputs of the kind "classes" are logits, and "linear" ones aim at a one-hot vector. A "score" is one number f,
    which stands for the linear outputs (1 - f, f).
    """

    kind: Literal["classes", "linear", "score", "int", "float"]
    classes: Sequence[Atom] = ()

    @property
    def width(self) -> int:
        return len(self.classes) if self.kind in ("classes", "linear") else 1

    def beliefs(self, outputs: Tensor) -> Tensor:
        """A number for each class, which is 1 for the right one and 0 for the others in a perfect net."""
        if self.kind == "score":
            return torch.cat([1 - outputs, outputs], -1)
        return outputs.softmax(-1) if self.kind == "classes" else outputs

    def decode(self, outputs: Tensor) -> Any:
        """A NumPy array without the last dimension, whose `tolist` gives atoms."""
        if self.classes:
            outputs = self.beliefs(outputs) if self.kind == "score" else outputs
            return np.array(self.classes, object)[outputs.numpy(force=True).argmax(-1)]
        numbers = outputs[..., 0].double()
        return (numbers.nan_to_num().round().long() if self.kind == "int" else numbers).numpy(force=True)


@dataclass(frozen=True)
class Interface:
    """What a net reads and what it answers."""

    vocab: Sequence[Atom]
    max_len: int | None
    readout: Readout
    whole: bool = False


class Net(nn.Module, Model):
    """`forward` maps ids [batch, 1 + n] to outputs [batch, 1 + n, width], with BOS at position 0."""

    noun = "a net"
    closed = True
    arch: str
    by_prefix = True
    """Whether the output at a position depends on nothing after it."""
    unrolled = False
    """Whether its states are those of a prefix scan that stands in for a feed-forward pass."""
    unembedding: nn.Parameter
    vocab: tuple[Atom, ...]

    def __init__(self, interface: Interface, **shape: Any) -> None:
        super().__init__()
        self.interface = interface
        self.shape = shape
        """The arguments, beside the interface, that make a net like this one."""
        self.vocab, self.max_len, self.whole = tuple(interface.vocab), interface.max_len, interface.whole
        self.record: dict[str, Any] = {}
        """How it was trained, and how well it did."""
        self._ids = _Ids(self.vocab)

    def __getstate__(self) -> dict[str, Any]:
        return super().__getstate__() | {"source": None}

    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        """The forward pass for a tensor of ids; `run` for a string or a list of tokens."""
        if len(arguments) == 1 and not keywords and isinstance(arguments[0], str | list | tuple):
            return self.run(arguments[0])
        try:
            return super().__call__(*arguments, **keywords)
        except (IndexError, RuntimeError):
            ids = arguments[0] if arguments else None
            if isinstance(ids, Tensor) and ((ids < 0) | (ids > len(self.vocab))).any():
                raise RaspError(f"ids go from 0 to {len(self.vocab)}", hint="m.encode(inputs) gives them") from None
            raise

    def encode(self, inputs: Any) -> Tensor:
        """Ids [batch, 1 + longest] for a list of inputs: BOS, the tokens, and then padding."""
        inputs = as_inputs(inputs)
        lengths = np.array(list(map(len, inputs)), np.int64)
        longest = int(lengths.max(initial=0))
        self.check_length(longest)
        tokens = chain.from_iterable(row if type(row) is str else map(identity, row) for row in inputs)
        ids = np.full((len(inputs), 1 + longest), BOS)
        try:
            ids[:, 1:][np.arange(longest) < lengths[:, None]] = list(map(self._ids.__getitem__, tokens))
        except KeyError:
            for token in chain.from_iterable(inputs):
                self._ids.learn(token)
            return self.encode(inputs)
        return torch.from_numpy(ids).to(next(self.parameters()).device)

    def check_ids(self, ids: Tensor) -> None:
        if not isinstance(ids, Tensor) or ids.ndim != 2 or ids.is_floating_point():
            hint = 'write m(m.encode(["abc"])), or m.run("abc") for decoded values'
            raise RaspError(f"the forward pass takes ids [batch, position], but got {describe(ids)}", hint=hint)
        self.check_length(ids.shape[1] - 1)

    def check_length(self, length: int) -> None:
        if self.max_len is not None and length > self.max_len:
            raise RaspError(
                f"this input has {length:,} tokens, but the net takes at most {self.max_len:,}",
                hint=f"make it with max_len={length}",
            )

    def outputs(self, ids: Tensor, tap: Tap | None = None) -> Tensor:
        """The forward pass, arranged so that the answer for a whole input stands at its last position."""
        return self(ids, tap)

    def answers(self, inputs: Sequence[Tokens], tap: Tap | None = None) -> list[Any]:
        rows = self._by_position(inputs, lambda ids: self.interface.readout.decode(self.outputs(ids, tap)).tolist())
        return [row[-1] if self.whole else row[1:] for row in rows]

    def prefix_answers(self, inputs: Sequence[Tokens]) -> list[list[Any]]:
        if not self.by_prefix:
            return super().prefix_answers(inputs)
        return self._by_position(inputs, lambda ids: self.interface.readout.decode(self.outputs(ids)).tolist())

    def beliefs(self, inputs: Sequence[Tokens]) -> list[Any]:
        """For each input an array [1 + n, class] of probabilities, or of linear outputs."""
        return self._by_position(
            inputs, lambda ids: self.interface.readout.beliefs(self.outputs(ids)).numpy(force=True)
        )

    def batch(self, inputs: Any) -> Any:
        """The answers for a list of inputs of any lengths; an array for a two-dimensional array."""
        answers = super().batch(inputs)
        return np.array(answers) if getattr(inputs, "ndim", 0) == 2 else answers

    def trajectories(self, inputs: Sequence[Tokens]) -> list[Any]:
        return self._by_position(inputs, lambda ids: self.hidden(ids).numpy(force=True))

    def beliefs_on_the_way(self, inputs: Sequence[Tokens]) -> list[Any]:
        """The `beliefs` that go with each state of `trajectories`."""
        return self.beliefs(inputs)

    def beliefs_at(self, states: Any) -> Any:
        """The `beliefs` for an array of any state vectors; None if a state alone does not give the output."""
        if not hasattr(self, "read"):
            return None
        with torch.inference_mode():
            outputs = self.read(torch.tensor(states).to(next(self.parameters())))  # type: ignore[operator]
            return self.interface.readout.beliefs(outputs).numpy(force=True)

    def layer_vectors(self, inputs: Sequence[Tokens]) -> dict[str, Any]:
        """For inputs of one length, an array [input, 1 + n, width] for each layer, by its name."""
        return {"hidden": np.stack(self.trajectories(inputs))}

    def hidden(self, ids: Tensor, tap: Tap | None = None) -> Tensor:
        """The vectors [batch, 1 + n, width] that the outputs are read from."""
        raise NotImplementedError

    def scale_outputs(self, factor: float) -> None:
        self.unembedding.data *= factor

    def untrained(self, seed: int = 0) -> Net:
        """A net of the same shape with random weights, as a control."""
        return seeded(type(self), self.interface, self.shape, seed).eval()

    @cached_property
    def size(self) -> int:
        """How many weights it stores, zero or not."""
        return sum(weights.numel() for weights in self.parameters())

    def cells(self, length: int) -> int:
        """About the size of the largest tensor in the forward pass of one input."""
        return (length + 1) * max(max(weights.shape) for weights in self.parameters())

    @contextmanager
    def fitting_threads(self, positions: int) -> Iterator[None]:
        """One thread for a small pass. More gain it nothing, and on a busy machine make it many times slower."""
        threads = torch.get_num_threads()
        torch.set_num_threads(1 if self.size * positions < _THREADED_WORK else threads)
        try:
            yield
        finally:
            torch.set_num_threads(threads)

    def _by_position(self, inputs: Sequence[Tokens], job: Callable[[Tensor], Any]) -> list[Any]:
        results: list[Any] = [None] * len(inputs)
        for rows in self._chunks(inputs):
            ids = self.encode([inputs[row] for row in rows])
            with torch.inference_mode(), self.fitting_threads(ids.numel()):
                for row, result in zip(rows, job(ids)):
                    results[row] = result[: 1 + len(inputs[row])]
        return results

    def _chunks(self, inputs: Sequence[Tokens]) -> Iterator[list[int]]:
        """Inputs of about the same length go together, longest first."""
        waiting = sorted(range(len(inputs)), key=lambda row: len(inputs[row]))
        while waiting:
            count = max(1, _CHUNK_CELLS // self.cells(len(inputs[waiting[-1]])))
            yield waiting[-count:]
            del waiting[-count:]


class _Ids(dict[Any, int]):
    """Each token's id. A token outside the vocabulary may stand for one with the same text or value."""

    def __init__(self, vocab: Sequence[Atom] = ()) -> None:
        super().__init__({identity(token): number for number, token in enumerate(vocab, 1)})
        self.vocab = vocab

    def learn(self, token: Atom) -> None:
        if identity(token) in self:
            return
        alike = [known for known in self.vocab if str(known) == str(token)] or [x for x in self.vocab if x == token]
        if not alike:
            hint = f"its tokens are {show(list(self.vocab), 80)}"
            raise RaspError(f"the token {show(token)} is not in the net's vocabulary", hint=hint)
        self[identity(token)] = self[identity(alike[0])]


def assemble(kind: type[N], interface: Interface, shape: dict[str, Any], weights: dict[str, Tensor] | None) -> N:
    """A net with these weights, or with only their shapes. No memory or random number is spent on others."""
    with torch.device("meta"):
        net = kind(interface, **shape)
    if weights is not None:
        net.load_state_dict(weights, assign=True)
    return net.eval()


def check_weights(count: int, hint: str) -> None:
    if count > limits.PARAMETERS:
        raise RaspError(f"the net would have {count:,} parameters, and the limit is {limits.PARAMETERS:,}", hint=hint)


def seeded(kind: type[N], interface: Interface, shape: dict[str, Any], seed: int) -> N:
    """A net with random weights. torch's own generator is left as it was."""
    with torch.random.fork_rng([]):
        torch.default_generator.manual_seed(seed)
        return kind(interface, **shape)


def as_net(value: object, role: str) -> Net:
    if not isinstance(value, Net):
        raise RaspError(f"{role} needs a net, but got {describe(value)}", hint="compile or train gives one")
    return value


def random_weights(rows: int, columns: int, bound: float | None = None) -> nn.Parameter:
    """Uniform within `bound`, by default 1 / sqrt(columns)."""
    weights, bound = torch.empty(rows, columns), bound or max(columns, 1) ** -0.5
    return nn.Parameter(weights if weights.is_meta else weights.uniform_(-bound, bound))


def pooled(vectors: Tensor, pool: str) -> Tensor:
    """The running sum, maximum or product along positions. Padding comes last, so it changes nothing before it."""
    return vectors.cummax(1)[0] if pool == "max" else vectors.cumsum(1) if pool == "sum" else vectors.cumprod(1)


def no_tap(name: str, number: int, value: Tensor) -> Tensor:
    return value
