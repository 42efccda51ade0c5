"""A trained literal listener, which hears any utterances in any rounds."""

import dataclasses
import itertools
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from rsajax import rsa
from rsajax.agents.perception import Perception
from rsajax.agents.readers import Reader
from rsajax.agents.shapes import inference, on_accelerator, round_up
from rsajax.agents.utterances import NONE, Utterances
from rsajax.config import ListenerConfig
from rsajax.data import batches
from rsajax.data.batches import Array, Layout
from rsajax.data.rounds import Rounds
from rsajax.networks.listener import Judgment, Listener


class Query(NamedTuple):
    """B utterances, each to be heard in G rounds."""

    tokens: Array  # [R, ...]
    layout: Layout
    rounds: Array  # [B, G]

    def judge(self, network: Listener, params: Any, features: Array, present: Array) -> Any:
        """The `Judgment` [B, G, S], given all the rounds' colors."""
        colors = features[self.rounds], present[self.rounds]
        return network.apply({"params": params}, self.tokens, self.layout, *colors)


@dataclasses.dataclass(frozen=True)
class LiteralListener:
    """L0. With the weights of several copies, it is their normalized geometric mean."""

    config: ListenerConfig
    reader: Reader
    perceive: Perception
    copies: tuple[Any, ...] = ()

    @property
    def network(self) -> Listener:
        return Listener(self.config, self.reader.encoder(self.config))

    def hear(self, utterances: Utterances, rounds: Rounds) -> Judgment:
        """Judges utterances [N, ...] in their rounds, [N, ..., S]. A missing one gets -inf."""
        network, colors = self.network, rounds.present.shape[1]
        padded = np.arange(round_up(len(rounds))).clip(max=len(rounds) - 1)
        view = jax.device_put((self.perceive(rounds.colors[padded]), rounds.present[padded]))
        # Nothing waits for a result until all the work is queued.
        queued = [
            (cell, _judge(network, self.copies, query, *view))
            for query, cell in self.queries(utterances, colors, enlarge=round_up)
        ]
        cells = np.concatenate([[NONE], *(cell.ravel() for cell, _ in queued)])
        missing = np.full((2, 1, colors), -np.inf, np.float32)
        judged = np.hstack(
            [missing, *(np.asarray(part).reshape(2, -1, colors) for _, part in queued)]
        )
        source = np.zeros(utterances.index.size + 1, np.intp)  # the last is for NONE
        source[cells] = np.arange(len(cells))
        return Judgment(*judged.take(source[:-1].reshape(utterances.index.shape), axis=1))

    def queries(
        self, utterances: Utterances, colors: int, *, enlarge: Callable[[int], int] = int
    ) -> Iterator[tuple[Query, np.ndarray]]:
        """Queries of one shape, each with the cells [B, G] of the flattened index that it answers.

        Rounds that share an utterance share its encoding, which is most of the work.
        """
        (cells,) = np.nonzero(utterances.index.ravel() != NONE)
        if not len(cells):
            return
        said = utterances.index.ravel()[cells]
        used = np.bincount(said) > 0
        text, sequence = self.reader.read(list(itertools.compress(utterances.texts, used)))
        repeats = len(cells) / len(text.length)
        budget = (2**20 if on_accelerator() else 36864) // self._cost(colors)  # contexts in a query
        budget = max(budget, round_up(0))
        contexts = 1 if len(cells) < 256 else 4 if repeats < 32 else 64 if repeats < 256 else 256
        contexts = min(contexts, budget // round_up(0))
        sequences, members = batches.group(sequence[used.cumsum()[said] - 1], contexts)
        members = np.where(members == NONE, NONE, cells[members])
        text = text[sequences]

        size = min(self.reader.batch_size * (4 if on_accelerator() else 1), budget // contexts)
        lanes = 8 if contexts == 1 else max(8, size // 8)
        for batch in batches.pack(text.length, size=size, lanes=lanes, enlarge=enlarge):
            cell = np.where(batch.example[:, None] == NONE, NONE, members[batch.example])
            yield Query(text.rows(batch), batch.layout, cell // utterances.index[0].size), cell

    def _cost(self, colors: int) -> int:
        """The memory that a context takes, in units of one color's features."""
        pairs = colors**2 if self.config.comparison else colors
        return pairs + (colors * 2**colors // 32 if self.config.correlation == "similarity" else 0)


def consensus(log_probs: Array) -> jax.Array:
    """The normalized geometric mean of distributions [K, ..., S]."""
    return log_probs[0] if len(log_probs) == 1 else rsa.normalize(jnp.mean(log_probs, axis=0))


@inference
def _judge(network: Listener, copies: tuple[Any, ...], query: Query, *view: jax.Array) -> jax.Array:
    each = (query.judge(network, params, *view) for params in copies)
    scores, log_probs = jax.tree.map(lambda *arrays: jnp.stack(arrays), *each)
    return jnp.stack([scores.mean(axis=0), consensus(log_probs)])
