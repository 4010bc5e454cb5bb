"""Every kind of net, by the name that `arch=` and files use."""

from __future__ import annotations

from rasplang.nets.base import Net
from rasplang.nets.recurrent import GRU, LSTM, SecondOrderRNN, SimpleRNN
from rasplang.nets.transformer import Transformer

ARCHITECTURES: dict[str, type[Net]] = {kind.arch: kind for kind in (Transformer, GRU, LSTM, SimpleRNN, SecondOrderRNN)}
