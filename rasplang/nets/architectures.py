"""Every kind of net, by the name that `arch=` and files use."""

from __future__ import annotations

from rasplang.nets.base import Net
from rasplang.nets.language import LanguageModel
from rasplang.nets.parity import Chiang, Rumelhart
from rasplang.nets.pooling import CNN, MLP
from rasplang.nets.recurrent import GRU, LSTM, SecondOrderRNN, SimpleRNN
from rasplang.nets.transformer import Transformer

_TRAINED: list[type[Net]] = [Transformer, GRU, LSTM, SimpleRNN, SecondOrderRNN, MLP, CNN]

TRAINABLE = {kind.arch: kind for kind in _TRAINED}
ARCHITECTURES = TRAINABLE | {kind.arch: kind for kind in (Chiang, Rumelhart, LanguageModel)}
