"""A user's torch.nn.RNN, GRU or LSTM, run one symbol at a time."""

from __future__ import annotations

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.functional import one_hot

from rasplang.errors import RaspError
from rasplang.nets.adapted import Adapted, Labels, running
from rasplang.nets.base import Net, Tap
from rasplang.nets.recurrent import Recurrent
from rasplang.nets.summary import summary

_BY_HAND = "pass the parts yourself: adapt(model.gru, vocab, embedding=model.embed, head=model.out)"


class AdaptedRecurrent(Adapted, Recurrent):
    """A state is each layer's h, the last layer's first, and then each layer's c."""

    _run = Recurrent._stepwise

    def __init__(self, rnn: Any, labels: Labels, head: Any, embedding: Any, initial: Any) -> None:
        like, width = rnn.weight_ih_l0, rnn.proj_size or rnn.hidden_size
        with running(nn.ModuleList(x for x in [head] if isinstance(x, nn.Module))), torch.no_grad():
            tried = head(30 * torch.randn(64, width, generator=torch.Generator().manual_seed(0)).to(like)).view(64, -1)
        if labels.output is None and ((tried >= 0) & (tried <= 1)).all():  # it ends in a sigmoid or a softmax
            labels.output = "linear"
        Net.__init__(self, labels.interface(tried.shape[1], None, True))
        self.cell, self.head, self.embedding, self.labels, self.width = rnn, head, embedding, labels, width
        self._sizes = [width, *[rnn.hidden_size] * isinstance(rnn, nn.LSTM)]
        self._given = initial

    def start(self, count: int) -> Tensor:
        like, layers = self.cell.weight_ih_l0, self.cell.num_layers
        if self._given is None:
            return like.new_zeros(count, layers * sum(self._sizes))
        parts = self._given if isinstance(self._given, tuple | list) else [self._given]
        with running(self):
            shaped = [x.to(like).reshape(layers, 1, size) for x, size in zip(parts, self._sizes, strict=True)]
        return self._packed(shaped).expand(count, -1)

    def step(self, states: Tensor, ids: Tensor) -> Tensor:
        return self._through(states, ids[:, None])[1]

    def read(self, states: Tensor) -> Tensor:
        with running(self):
            outputs = self.head(states[..., : self.width].reshape(-1, self.width))
        return self.labels.chosen(outputs.reshape(*states.shape[:-1], -1))

    def forward(self, ids: Tensor, tap: Tap | None = None) -> Tensor:
        self.check_ids(ids)
        first = self.start(len(ids))
        later = [self._through(first, ids[:, 1:])[0]] if ids.shape[1] > 1 else []
        return self.read(torch.cat([first[:, None, : self.width], *later], 1))

    def _through(self, states: Tensor, ids: Tensor) -> tuple[Tensor, Tensor]:
        """The last layer's h after each symbol, and the whole state at the end."""
        rnn, own = self.cell, torch.tensor(self.labels.ids, device=ids.device)[ids - 1]
        halves = states.split([rnn.num_layers * size for size in self._sizes], 1)
        parts = tuple(x.unflatten(1, (rnn.num_layers, -1)).transpose(0, 1).flip(0).contiguous() for x in halves)
        with running(self):
            given = one_hot(own, rnn.input_size).to(states) if self.embedding is None else self.embedding(own)
            order = (0, 1, 2) if rnn.batch_first else (1, 0, 2)
            outputs, last = rnn(given.permute(order), parts if len(parts) == 2 else parts[0])
        return outputs.permute(order), self._packed(last if len(parts) == 2 else [last])

    def _packed(self, parts: Any) -> Tensor:
        return torch.cat([x.flip(0).transpose(0, 1).flatten(1) for x in parts], 1)

    def __repr__(self) -> str:
        return summary(self, f"adapted {self.cell}")


def adapt_recurrent(model: Any, labels: Labels, head: Any, embedding: Any, initial: Any) -> Net:
    """Parts that are not given are looked for in the model, and then the whole must answer as the model does."""
    rnn, guessed = _only(model, nn.RNNBase), head is None
    if rnn.bidirectional:
        raise RaspError(
            "a bidirectional net has no state after a prefix", hint="compare and train take it as a function"
        )
    if guessed and model is rnn:
        raise RaspError("a bare recurrent module needs its read-out", hint="pass head=, such as your torch.nn.Linear")
    if embedding is None and any(isinstance(part, nn.Embedding) for part in model.modules()):
        embedding = _only(model, nn.Embedding)
    net = AdaptedRecurrent(rnn, labels, _only(model, nn.Linear) if guessed else head, embedding, initial)
    ids = torch.randint(1, 1 + len(labels.ids), (5, 8), generator=torch.Generator().manual_seed(0))
    ids = ids.to(rnn.weight_ih_l0.device)
    with torch.no_grad():
        tops = net._through(net.start(5), ids)[0]
        if guessed and not _same(model, net, torch.tensor(labels.ids, device=ids.device)[ids - 1], net.head(tops)):
            raise RaspError("adapt cannot tell how this model's parts make its output", hint=_BY_HAND)
    return net


def _only(model: nn.Module, kind: Any) -> Any:
    found = [part for part in model.modules() if isinstance(part, kind)]
    if len(found) != 1:
        raise RaspError(f"adapt finds {len(found)} modules of the kind {kind.__name__} in this model", hint=_BY_HAND)
    return found[0]


def _same(model: nn.Module, net: AdaptedRecurrent, ids: Tensor, logits: Tensor) -> bool:
    """Whether the model gives these logits [batch, position, class] or their probabilities, last or throughout."""
    given = ids if net.embedding is not None else one_hot(ids, net.cell.input_size).to(logits)
    forms = [logits, logits.sigmoid(), *[logits.softmax(-1), logits.log_softmax(-1)] * (logits.shape[-1] > 1)]
    for flip in (False, True):
        try:
            with running(model):
                theirs = model(given.transpose(0, 1) if flip else given)
        except RaspError:
            continue
        theirs = theirs[0] if isinstance(theirs, tuple) else theirs
        for ours in [x for form in forms for x in (form[:, -1], form.transpose(0, 1) if flip else form)]:
            alike = isinstance(theirs, Tensor) and theirs.numel() == ours.numel()
            if alike and torch.allclose(theirs.flatten(), ours.flatten(), atol=1e-4):
                return True
    return False
