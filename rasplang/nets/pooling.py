"""Feed-forward nets that pool over positions. The pool runs from the left, so each prefix has a state."""

from __future__ import annotations

from torch import Tensor
from torch.nn.functional import embedding, linear, pad

from rasplang.nets.base import Interface, Net, Tap, pooled, random_weights
from rasplang.nets.summary import summary


class Pooling(Net):
    """BOS has features too, which stand for the initial state. There are no biases.

    A product is taken after the read-out, where factors have a sign. A net that answers at each position also reads
    that position's own features.
    """

    unrolled = True

    def __init__(self, interface: Interface, width: int, pool: str, window: int = 1) -> None:
        super().__init__(interface, width=width, pool=pool, window=window)
        self.width, self.pool, self.window = width, pool, window
        self.kernel = random_weights(1 + len(self.vocab), window * width, 1.0)
        self.unembedding = random_weights(interface.readout.width, width)
        self.local = None if self.whole else random_weights(interface.readout.width, width)

    def forward(self, ids: Tensor, tap: Tap | None = None) -> Tensor:
        outputs = self.read(self.hidden(ids))
        return outputs if self.local is None else outputs + linear(self.features(ids), self.local)

    def features(self, ids: Tensor) -> Tensor:
        """A convolution over each token and those before it, with zeros before BOS."""
        parts = embedding(ids, self.kernel).chunk(self.window, -1)
        return sum((pad(x, (0, 0, lag, 0))[:, : ids.shape[1]] for lag, x in enumerate(parts) if lag), parts[0])

    def hidden(self, ids: Tensor, tap: Tap | None = None) -> Tensor:
        self.check_ids(ids)
        features = self.features(ids)
        return pooled(linear(features, self.unembedding) if self.pool == "product" else features, self.pool)

    def read(self, states: Tensor) -> Tensor:
        return states if self.pool == "product" else linear(states, self.unembedding)

    def scale_outputs(self, factor: float) -> None:
        super().scale_outputs(factor)
        if self.local is not None:
            self.local.data *= factor

    def __repr__(self) -> str:
        window = f", window {self.window}" * (self.window > 1)
        return summary(self, f"{self.arch.upper()}, width {self.width}{window}, {self.pool} pooling")


class MLP(Pooling):
    """The features of a token are relu(W x)."""

    arch = "mlp"

    def features(self, ids: Tensor) -> Tensor:
        return super().features(ids).relu()


class CNN(Pooling):
    """The features at t are K0 x[t] + K1 x[t - 1], with no activation."""

    arch = "cnn"
