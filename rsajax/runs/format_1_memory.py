"""The weights of format 1's memory of a game, as a `Memory`. They fit no other keys or slots."""

import dataclasses
import zlib
from collections.abc import Mapping
from typing import Any

import jax
import numpy as np

from rsajax.agents.remembering.history import Turn
from rsajax.agents.remembering.partner import Partner
from rsajax.data.tokens import Vocabulary
from rsajax.networks import addressing

_SLOTS, _WORDS = 50, 8


def partner(vocabulary: Vocabulary, params: Mapping[str, Any]) -> Partner:
    return Partner(_Memory(vocabulary, params), fitted_weights=np.array([1.0, 0.0, 1.0]))


@dataclasses.dataclass(frozen=True)
class _Memory:
    vocabulary: Vocabulary
    params: Mapping[str, Any]
    usual_weights = (1.0,)

    def empty(self) -> _Notes:
        keys = np.zeros((_SLOTS, len(self.key(""))), np.float32)
        return _Notes(self, keys, np.zeros((_SLOTS, 2 * self.params["gains"].shape[1]), np.float32))

    def key(self, text: str) -> np.ndarray:
        table = self.params["Embed_0"]["embedding"]
        tokens = list(dict.fromkeys(self.vocabulary.tokenize(text)))[:_WORDS]
        rows = [1 + zlib.crc32(x.encode(errors="replace")) % (len(table) - 1) for x in tokens]
        return table[rows].sum(axis=0)


@dataclasses.dataclass
class _Notes:
    memory: _Memory
    keys: np.ndarray
    values: np.ndarray

    def read(self, turn: Turn) -> np.ndarray:
        gains, strengths = self.memory.params["gains"], self.memory.params["log_strengths"]
        keys, key = jax.device_put((self.keys, self.memory.key(turn.text)[None]))
        weights = np.asarray(addressing.content_weights(keys, key, 1 + np.exp(strengths)))
        pull = np.sum(gains * (weights @ self.values).reshape(gains.shape), axis=0)
        return (turn.features @ pull)[None]

    def write(self, turn: Turn) -> None:
        target, expected = turn.features[0], np.exp(turn.literal) @ turn.features
        self.keys = np.vstack([self.keys[1:], self.memory.key(turn.text)])
        self.values = np.vstack([self.values[1:], np.concatenate([target, target - expected])])
