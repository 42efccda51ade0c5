"""A listener who remembers the earlier rounds of each game."""

import dataclasses
import zlib
from typing import Any

import jax
import numpy as np

from rsajax.agents.neural.perception import Perception
from rsajax.agents.utterances import Utterances
from rsajax.compiling import in_chunks, inference
from rsajax.data.batches import NONE, distinct
from rsajax.data.rounds import Rounds
from rsajax.data.tokens import Vocabulary
from rsajax.networks.game_memory import WORD_IDS, GameMemory, Turns
from rsajax.networks.layers import pooled

_KEY_WORDS = 8


@dataclasses.dataclass(frozen=True)
class Partner:
    vocabulary: Vocabulary
    params: Any = None

    def hear(self, rounds: Rounds, literal: np.ndarray) -> np.ndarray:
        """L0's log-probabilities [N, S], each round's moved by the earlier rounds of its game."""
        turns, seats = self.seated(rounds, literal)
        heard = in_chunks(
            lambda *lanes: _hear(GameMemory(), self.params, lanes), *turns, least=1, most=16
        )
        log_probs = np.empty_like(literal)
        log_probs[seats[seats != NONE]] = heard[seats != NONE]
        return log_probs

    def seated(self, rounds: Rounds, literal: np.ndarray) -> tuple[Turns, np.ndarray]:
        """The rounds in lanes as long as the longest game, and the round in each seat, [L, T]."""
        _, game = distinct(rounds.game)
        sizes = np.bincount(game)
        length, taken, starts = int(sizes.max()), 0, []
        for size in sizes.tolist():
            if taken % length + size > length:
                taken += -taken % length
            starts.append(taken)
            taken += size
        places = np.concatenate([np.arange(size) for size in sizes])
        seats, position = np.full((2, -(-taken // length), length), NONE, np.int32)
        cells = np.repeat(starts, sizes) + places
        seats.flat[cells], position.flat[cells] = np.argsort(game, kind="stable"), places
        heard = Utterances.of(rounds.utterances)
        words = np.array([self._word_ids(text) for text in heard.texts], np.int32)[heard.index]
        features = np.asarray(pooled(Perception("fourier")(rounds)[seats]), np.float32)
        return Turns(position, words[seats], features, literal[seats]), seats

    def _word_ids(self, text: str) -> list[int]:
        """Hashes of the first few distinct tokens, so that a pair's own coinages count too."""
        tokens = list(dict.fromkeys(self.vocabulary.tokenize(text)))[:_KEY_WORDS]
        ids = [1 + zlib.crc32(token.encode(errors="replace")) % (WORD_IDS - 1) for token in tokens]
        return ids + [0] * (_KEY_WORDS - len(ids))


@inference
def _hear(network: GameMemory, params: Any, lanes: tuple[jax.Array, ...]) -> Any:
    return network.apply({"params": params}, Turns(*lanes))
