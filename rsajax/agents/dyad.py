"""A listener and a speaker together, and the agents that reason over them."""

import dataclasses
from collections.abc import Mapping
from typing import Any

import jax
import numpy as np

from rsajax import rsa
from rsajax.agents import blends, partner
from rsajax.agents.listener import LiteralListener, consensus
from rsajax.agents.shapes import in_chunks, inference
from rsajax.agents.speaker import LiteralSpeaker, by_color, each_as_target
from rsajax.agents.utterances import NONE, Utterances
from rsajax.config import Config
from rsajax.data.rounds import Rounds

SPEAKER_ALPHA = 10.0
_TABLE_CELLS = 2**22  # rounds are taken in groups whose RSA tables hold about this many numbers


@dataclasses.dataclass(frozen=True)
class Dyad:
    """Its listeners return log-probabilities over each round's colors, [N, ..., S]."""

    config: Config
    listeners: tuple[LiteralListener, ...]
    speaker: LiteralSpeaker
    game_memory: Any = None  # the weights that `partner.hear` takes
    blend_weights: np.ndarray | None = None  # once they are fitted

    def literal(self, utterances: Utterances, rounds: Rounds) -> np.ndarray:
        """L0 of utterances [N, ...]."""
        return _agree([listener.hear(utterances, rounds).log_probs for listener in self.listeners])

    def inverted(self, rounds: Rounds) -> np.ndarray:
        """Monroe et al.'s L1, which inverts the literal speaker by Bayes' rule."""
        likelihoods = by_color(rounds, self.speaker.log_likelihood(each_as_target(rounds)))
        return np.asarray(rsa.normalize(likelihoods))

    def table(self, rounds: Rounds, heard: np.ndarray, rivals: Utterances) -> np.ndarray:
        """L0 of the heard utterance, [N, S], stacked on that of its rivals: [N, 1 + U, S]."""
        return np.concatenate([heard[:, None], self.literal(rivals, rounds)], axis=1)

    def pragmatic(
        self, rounds: Rounds, heard: np.ndarray, alternatives: Utterances, *, depth: int = 1
    ) -> np.ndarray:
        """L2, or a deeper listener, over the heard utterance and the alternatives, each once."""
        rivals = alternatives.without_repeats(rounds.utterances)
        cells = rivals.index.shape[1] * rounds.present.shape[1]
        size = max(1, _TABLE_CELLS // cells)
        tables = (
            self.table(rounds[part], heard[part], rivals[part])
            for part in (slice(start, start + size) for start in range(0, len(rounds), size))
        )
        return np.concatenate([reason(table, self.config.alpha, depth)[:, 0] for table in tables])

    def choose(self, rounds: Rounds, alternatives: Utterances, *, level: int) -> list[str]:
        """What the speaker at this level says of each target.

        Its cost is S0's surprisal, which keeps it to what people would say.
        """
        options = alternatives.without_repeats()
        round_, slot = np.nonzero(options.index != NONE)
        texts = np.array(options.texts, object)[options.index[round_, slot]]
        utility = np.full(options.index.shape, -np.inf, np.float32)
        utility[round_, slot] = self.speaker.log_likelihood(
            dataclasses.replace(rounds[round_], utterances=texts)
        )
        if level:
            listener = reason(self.literal(options, rounds), self.config.alpha, depth=level // 2)
            speaker = rsa.pragmatic_speaker(listener, alpha=SPEAKER_ALPHA, cost=-utility)
            utility = np.asarray(speaker)[..., 0]
        return options[np.arange(len(rounds)), utility.argmax(axis=1)].tolist()

    def predict(self, rounds: Rounds, alternatives: Utterances) -> dict[str, np.ndarray]:
        """`l0`, `l2`, the first listener's raw `scores`, and any `blend` with its ingredients."""
        heard = Utterances.of(rounds.utterances)
        judgments = [listener.hear(heard, rounds) for listener in self.listeners]
        members = [judgment.log_probs for judgment in judgments]
        literal = _agree(members)
        predictions = {
            "scores": judgments[0].scores,
            "l0": literal,
            "l2": self.pragmatic(rounds, literal, alternatives),
        }
        if self.config.blend:
            predictions |= {"l1": self.inverted(rounds), "members": np.stack(members)}
        if self.blend_weights is not None:
            blend = blends.blend(ingredients(predictions), self.blend_weights)
            predictions["blend"] = np.asarray(blend)
        return predictions

    def play(self, rounds: Rounds, heard: np.ndarray, said: Utterances) -> dict[str, np.ndarray]:
        """`joint`, which is L0 of what the speaker `said`, and any `game`, from L0 of people."""
        predictions = {"joint": self.literal(said, rounds)}
        if self.game_memory is not None:
            predictions["game"] = partner.hear(self.game_memory, rounds, heard)
        return predictions


def ingredients(predictions: Mapping[str, np.ndarray]) -> np.ndarray:
    """What the blend weighs, [K, N, S]: each kind of literal listener, then L1 and L2."""
    return np.stack([*predictions["members"], predictions["l1"], predictions["l2"]])


def reason(table: np.ndarray, alpha: float, depth: int = 1) -> np.ndarray:
    """The listener `depth` levels above L0 tables [N, U, S]."""
    most = max(1, 2**18 // table[0].size)
    return in_chunks(lambda chunk: _reason(depth, chunk, alpha), table, least=1, most=most)


@inference
def _reason(depth: int, table: jax.Array, alpha: float) -> jax.Array:
    return rsa.recurse(table, depth=depth, alpha=alpha)


def _agree(members: list[np.ndarray]) -> np.ndarray:
    return np.asarray(consensus(np.stack(members)))
