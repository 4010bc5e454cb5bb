"""A user's transformer. Its attention is caught where torch computes it, so no library's layout need be known."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.functional import pad, scaled_dot_product_attention, softmax
from torch.overrides import TorchFunctionMode

from rasplang import limits
from rasplang.atoms import as_int
from rasplang.errors import RaspError
from rasplang.nets.adapted import Adapted, Labels, running
from rasplang.nets.attending import Attending
from rasplang.nets.base import BOS, Net, Tap
from rasplang.nets.summary import summary


class _Catch(TorchFunctionMode):
    """Passes each attention pattern [batch, head, size, size] through `change`, with the number of its layer."""

    def __init__(self, size: int, change: Callable[[int, Tensor], Tensor]) -> None:
        super().__init__()
        self.size, self.change, self.layers = size, change, 0

    def __torch_function__(self, function: Any, types: Any, arguments: Any = (), keywords: Any = None) -> Any:
        if function is scaled_dot_product_attention:
            return self._attend(*arguments, **keywords or {})
        result = function(*arguments, **keywords or {})
        return self._seen(result) if function in (softmax, torch.softmax, Tensor.softmax) else result

    def _seen(self, pattern: Tensor) -> Tensor:
        if pattern.ndim != 4 or pattern.shape[2:] != (self.size, self.size):
            return pattern
        self.layers += 1
        return self.change(self.layers - 1, pattern)

    def _attend(self, query: Tensor, key: Tensor, value: Tensor, *rest: Any, **keywords: Any) -> Tensor:
        """With the identity for values, torch's own function gives the pattern."""
        identity = torch.eye(key.shape[-2]).to(value).expand(*value.shape[:-1], -1)
        pattern = self._seen(scaled_dot_product_attention(query, key, identity, *rest, **keywords))
        return pattern @ value.repeat_interleave(query.shape[-3] // value.shape[-3], -3)


class AdaptedTransformer(Adapted, Attending):
    """Attention on `eos` counts as attention on BOS. Without `bos`, position 0 has zeros."""

    def __init__(self, model: Any, labels: Labels, before: list[int], after: list[int]) -> None:
        patterns: dict[int, Tensor] = {}
        ids = torch.tensor([before + (labels.ids * 3)[:3] + after], device=next(model.parameters()).device)
        with torch.no_grad(), _Catch(ids.shape[1], patterns.setdefault):
            logits = _logits(model, ids)
        if not patterns:
            hint = "it takes torch's RNN, GRU and LSTM, and Hugging Face and TransformerLens transformers"
            raise RaspError("adapt finds neither recurrence nor attention that it can read in this model", hint=hint)
        settings = getattr(model, "cfg", None) or getattr(model, "config", None)
        tokens = getattr(settings, "d_vocab", None) or getattr(settings, "vocab_size", None)
        if (
            not labels.classes
            and logits.ndim == 3
            and logits.shape[-1] == tokens
            and "Classif" not in type(model).__name__
        ):
            labels.classes, labels.columns = labels.vocab, labels.ids  # a language model
        room = getattr(settings, "n_ctx", None) or getattr(settings, "max_position_embeddings", None)
        for part in model.modules():  # RoBERTa's positions count from after its padding
            if isinstance(part, nn.Embedding) and part.num_embeddings == room != tokens and part.padding_idx:
                room -= part.padding_idx + 1
        max_len = room and min(room - len(before + after), limits.MODEL_LENGTH)
        Net.__init__(self, labels.interface(logits.shape[-1], max_len, logits.ndim == 2))
        self.model, self.labels, self._before, self._after = model, labels, before, after
        self.head_counts = [pattern.shape[1] for pattern in patterns.values()]
        self.causal, self.bos = not any(pattern.triu(1).any() for pattern in patterns.values()), bool(before + after)
        self.reads_empty = bool(before)
        self.by_prefix = self.causal and logits.ndim == 3
        self.width = self.hidden(self.encode([labels.vocab[:1]])).shape[-1]

    def forward(self, ids: Tensor, tap: Tap | None = None) -> Tensor:
        return self._each_length(ids, partial(self._outputs, tap=tap))

    def hidden(self, ids: Tensor, tap: Tap | None = None) -> Tensor:
        return self._each_length(ids, lambda rows: list(self.recorded(rows, "stream").values())[-1])

    def _each_length(self, ids: Tensor, job: Callable[[Tensor], Tensor]) -> Tensor:
        """The model never sees padding."""
        self.check_ids(ids)
        lengths, found = (ids != BOS).sum(1), None
        for length in lengths.unique().tolist():
            if not length and not self._before:
                raise RaspError("this model has no BOS, so it cannot read the empty input", hint="pass bos= to adapt")
            part = job(ids[lengths == length, : 1 + length])
            found = part.new_zeros(*ids.shape, part.shape[-1]) if found is None else found
            found[lengths == length, : 1 + length] = part
        return found  # type: ignore[return-value]

    def _outputs(self, ids: Tensor, tap: Tap | None) -> Tensor:
        own = torch.tensor(self.labels.ids, device=ids.device)[ids[:, 1:] - 1]
        for sides, marks in (((1, 0), self._before), ((0, 1), self._after)):
            own = pad(own, sides, value=marks[0]) if marks else own
        with ExitStack() as stack:
            if tap is not None:
                self._watch_stream(stack, tap)
                stack.enter_context(_Catch(own.shape[1], partial(self._tapped, tap)))
            logits = self.labels.chosen(_logits(self.model, own))
        return logits[:, None].expand(-1, ids.shape[1], -1) if logits.ndim == 2 else self._ours(logits, 1)

    def _ours(self, theirs: Tensor, axis: int) -> Tensor:
        """Along one axis: BOS or zeros, and then the tokens."""
        theirs = theirs.narrow(axis, 0, theirs.shape[axis] - len(self._after))
        return theirs if self._before else torch.cat([torch.zeros_like(theirs.narrow(axis, 0, 1)), theirs], axis)

    def _tapped(self, tap: Tap, layer: int, theirs: Tensor) -> Tensor:
        ours = self._ours(self._ours(theirs, 2), 3).to(torch.float32, copy=True)
        if self._after:
            ours[..., 0] += self._ours(theirs[..., -1], 2)
        changed = tap("attention", layer, ours)
        if changed is ours:
            return theirs
        first = 1 - len(self._before)
        rows = pad(changed[:, :, first:, first:], (0, len(self._after), 0, len(self._after)))
        if self._after and not self._before:
            rows[:, :, :-1, -1] = changed[:, :, 1:, 0]
        return rows.to(theirs).where(
            pad((changed != ours).any(3)[:, :, first:], (0, len(self._after)))[..., None], theirs
        )

    def _watch_stream(self, stack: ExitStack, tap: Tap) -> None:
        lists = (part for part in self.model.modules() if isinstance(part, nn.ModuleList))
        blocks = next((part for part in lists if len(part) == len(self.head_counts)), None)
        if blocks is None:
            raise RaspError("adapt finds no list of blocks, one for each attention layer, in this model")

        def see(stage: int, value: Any) -> None:
            tap("stream", stage, self._ours(value[0] if isinstance(value, tuple) else value, 1).float())

        def before(_: Any, arguments: Any, keywords: Any) -> None:
            see(0, arguments or keywords["hidden_states"])

        stack.enter_context(blocks[0].register_forward_pre_hook(before, with_kwargs=True))
        for number, block in enumerate(blocks, 1):
            stack.enter_context(block.register_forward_hook(lambda _, given, result, at=number: see(2 * at, result)))

    def __repr__(self) -> str:
        kind = "causal transformer" if self.causal else "transformer"
        return summary(self, f"adapted {kind}, {len(self.head_counts)} layers of {max(self.head_counts)} heads")


def _logits(model: nn.Module, ids: Tensor) -> Tensor:
    with running(model):
        result = model(ids)
    logits = getattr(result, "logits", result)
    if not isinstance(logits, Tensor) or logits.ndim not in (2, 3):
        hint = "load it with a head, such as AutoModelForCausalLM or AutoModelForTokenClassification"
        raise RaspError("this model gives no logits", hint=hint)
    return logits


def adapt_transformer(model: Any, labels: Labels, bos: Any, eos: Any) -> Net:
    marks = ([] if value is None else [as_int(value, name, 0)] for name, value in (("bos", bos), ("eos", eos)))
    return AdaptedTransformer(model, labels, *marks)
