"""What is to be learnt: a target, its vocabulary and lengths, and the data that a net of some shape gets from it."""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from rasplang import limits
from rasplang.atoms import Atom, as_choice, as_int, as_vocab
from rasplang.automata.data import Samples, samples
from rasplang.errors import RaspError
from rasplang.inputs import Inputs
from rasplang.nets.architectures import TRAINABLE
from rasplang.nets.base import Interface, Readout, assemble
from rasplang.protocol import Model, as_model, check_vocab
from rasplang.registry import resolve
from rasplang.sops.handles import SOp
from rasplang.training.data import Data
from rasplang.training.labelling import from_inputs, from_model, from_samples, readout_for
from rasplang.training.shapes import Shape
from rasplang.training.traits import traits_of
from rasplang.training.vocabulary import guess_vocab

_TOKENS = 400_000  # in the whole pool, by default
_NARROW_COUNT = 30  # inputs of each length that a narrow net needs


def as_target(value: Any, vocab: Any, inputs: Any) -> tuple[Model | Samples, tuple[Atom, ...], Samples | None]:
    """The target, its vocabulary, and the inputs to train on if they are given."""
    value, inputs = (resolve("read")(x) if isinstance(x, str | os.PathLike) else x for x in (value, inputs))
    if isinstance(value, dict | Samples):
        if inputs is not None:
            raise RaspError("samples bring their own inputs", hint="leave out inputs=")
        value = inputs = samples(value)
    given = None if inputs is None else samples(inputs)
    if given is not None and not any(given):
        raise RaspError("there are no inputs to train on")
    if given is not None and vocab is None:
        vocab = getattr(value, "vocab", None) or given.alphabet
    model = value if isinstance(value, Samples) else as_model(value, "what is trained on", vocab)
    if vocab is None:
        vocab = guess_vocab(model.node) if isinstance(model, SOp) else model.vocab  # type: ignore[union-attr]
    if isinstance(model, Model):
        check_vocab(model, as_vocab(vocab))
    return model, as_vocab(vocab), given


class Task:
    """`inputs` is the samples to train on, or about how many inputs to draw, or None."""

    def __init__(
        self,
        target: Model | Samples,
        arch: str,
        vocab: Sequence[Atom],
        max_len: Any,
        output: Any,
        inputs: Any,
        seed: int,
        device: Any,
    ) -> None:
        self.target, self.arch, self.vocab, self.seed, self.device = target, arch, vocab, seed, device
        self.whole = isinstance(target, Samples) or target.whole
        self.traits, self._given = traits_of(target, vocab), inputs if isinstance(inputs, Samples) else None
        max_len = self._usual_length() if max_len is None else max_len
        self.max_len = as_int(max_len, "max_len", 1, limits.TRAINED_LENGTH)
        usual = "linear" if arch == "wfsa" else "softmax"
        self._linear = as_choice(usual if output is None else output, "output", ("softmax", "linear")) == "linear"
        if inputs is None or self._given:
            self._each = min(
                max(16, 2 * _TOKENS // (self.max_len * (self.max_len + 1)) // (1 + 7 * self.whole)), 10_000
            )
        else:
            self._each = 1 + as_int(inputs, "inputs", 1, limits.TRAINED_TOKENS // self.max_len) // self.max_len

    def fewest_weights(self, shape: Shape) -> int:
        """Those of a net with two classes."""
        interface = Interface(self.vocab, self.max_len, Readout("classes", [False, True]), self.whole)
        return assemble(TRAINABLE[self.arch], interface, shape, None).size

    def prepare(self, shape: Shape, narrow: bool = False, interface: Interface | None = None) -> tuple[Data, Interface]:
        """A net without learnt positions also gets longer inputs, up to 2.5 times `max_len`, but none to train on."""
        target: Any = self.target
        max_len, learnt = self.max_len, shape.get("positions") == "learnt"
        strict = False
        if interface is not None and (interface.whole != self.whole or max_len > (interface.max_len or max_len)):
            raise RaspError("the resumed net was made for another kind of target, or for shorter inputs")
        prefixes = self.arch != "transformer" or bool(shape.get("causal"))
        if given := self._given:
            if min(map(len, given)) > max_len:
                raise RaspError(f"no input is as short as max_len={max_len}", hint="leave it out")
            rows = [at for at, tokens in enumerate(given) if len(tokens) <= max_len or not learnt]
            strings, labels = [given[at] for at in rows], given.labels and [given.labels[at] for at in rows]
            if isinstance(target, Samples):
                pool = from_samples(strings, labels, self.vocab)
            else:
                pool = from_inputs(target, strings, self.vocab, prefixes)
        else:
            strict = self.whole and not learnt and target.max_len is None and (narrow or self.arch != "transformer")
            longest = max_len if learnt else max(max_len, min(target.max_len or 2**62, (4 + strict) * max_len // 2))
            counts = [min(self._each, _NARROW_COUNT) if narrow else self._each] * max_len
            counts += [_NARROW_COUNT if narrow else 500 // max_len + 1] * (longest - max_len)
            pool = from_model(target, Inputs(self.vocab, self.seed), counts, prefixes, not self.traits.two_states)
        readout = interface.readout if interface else self._readout(readout_for(pool.answers))
        if not readout.classes and shape.get("pool") == "product":
            raise RaspError("product pooling learns classes, and this target gives numbers", hint='use pool="sum"')
        interface = interface or Interface(self.vocab, max_len if learnt else None, readout, self.whole)
        return Data(pool, readout, self.whole, max_len, strict, self.seed, self.device), interface

    def _readout(self, plain: Readout) -> Readout:
        """A WFSA that accepts or rejects has one output, its score."""
        if not (self._linear and plain.classes):
            return plain
        return replace(plain, kind="score" if self.arch == "wfsa" and len(plain.classes) == 2 else "linear")

    def _usual_length(self) -> int:
        """For a DFA, long enough to reach every state and to go on from there."""
        if self._given:
            return min(max(map(len, self._given)), limits.TRAINED_LENGTH)
        usual = 12 if self.traits.two_states else max(24, 2 * (self.traits.depth or 0) + 4)
        return min(getattr(self.target, "max_len", None) or usual, usual, 16 if self.arch == "transformer" else usual)
