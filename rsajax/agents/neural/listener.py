"""A trained literal listener, which hears any utterances in any rounds."""

import dataclasses
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from rsajax import rsa
from rsajax.agents.neural.perception import Perception, Scenes
from rsajax.agents.tables import by_size
from rsajax.agents.utterances import Utterances
from rsajax.compiling import in_float32, inference, on_accelerator, round_up
from rsajax.data import batches
from rsajax.data.batches import NONE, Array, Enlarge, Layout
from rsajax.data.rounds import Rounds
from rsajax.networks.encoders import Reader
from rsajax.networks.listener import Judgment, Listener

_COMMON = 8  # rounds that an utterance is heard in
_NUMBERS_A_QUERY = 2**21  # of features; an accelerator takes far more


class Query(NamedTuple):
    """B utterances, each to be heard in G rounds."""

    tokens: Array  # [R, ...]
    layout: Layout
    rounds: Array  # [B, G]

    def judge(self, network: Listener, params: Any, scenes: Scenes) -> Any:
        """The `Judgment` [B, G, S]."""
        return network.apply({"params": params}, self.tokens, self.layout, scenes[self.rounds])


@dataclasses.dataclass(frozen=True)
class NeuralListener:
    """L0. With the weights of several copies, it is their normalized geometric mean."""

    network: Listener
    reader: Reader
    perceive: Perception
    copies: tuple[Any, ...] = ()

    def __call__(self, utterances: Utterances, rounds: Rounds) -> np.ndarray:
        return self.judge(utterances, rounds).log_probs

    @in_float32
    def judge(self, utterances: Utterances, rounds: Rounds) -> Judgment:
        """[N, ..., S] for utterances [N, ...]. A missing one gets -inf."""
        size = rounds.present.shape[1]
        found, count = [np.full((2, 1, size), -np.inf, np.float32)], 1
        place = np.zeros(utterances.index.size + 1, np.int32)  # of each cell's answer in `found`
        cells = np.arange(utterances.index.size).reshape(len(rounds), -1)
        for rows, group in by_size(rounds):
            scenes, width = jax.device_put(self.perceive(group, round_up)), group.present.shape[1]
            own = np.append(cells[rows], NONE)  # so padding is written to the spare last cell
            # Nothing waits for a result until all the work is queued.
            queued = [
                (own[cell.ravel()], _judge(self.network, self.copies, query, scenes))
                for tier in _tiers(utterances[rows])
                for query, cell in self.queries(tier, scenes, enlarge=round_up)
            ]
            for cell, answers in queued:
                found.append(np.full((2, len(cell), size), -np.inf, np.float32))
                found[-1][..., :width] = np.asarray(answers).reshape(2, -1, width)
                place[cell], count = count + np.arange(len(cell)), count + len(cell)
        # One gather is several times as quick as scattering each query's rows.
        judged = np.concatenate(found, axis=1).take(place[:-1], axis=1)
        return Judgment(*judged.reshape(2, *utterances.index.shape, size))

    def queries(
        self, utterances: Utterances, scenes: Scenes, *, enlarge: Enlarge = int
    ) -> list[tuple[Query, np.ndarray]]:
        """Queries of one shape, each with the cells [B, G] of the flattened index that it answers.

        Rounds that share an utterance share its encoding, which is most of the work.
        """
        utterances = utterances.flat().compact()
        (cells,) = np.nonzero(utterances.index.ravel() != NONE)
        if not len(cells):
            return []
        text, sequence = self.reader.read(utterances.texts)
        repeats = len(cells) / len(text.length)
        budget = _NUMBERS_A_QUERY * (32 if on_accelerator() else 1) // self._cost(scenes)
        budget = max(budget, round_up(0))  # contexts in a query
        contexts = 1 if len(cells) < 256 else 4 if repeats < 32 else 64 if repeats < 256 else 256
        contexts = min(contexts, budget // round_up(0))
        sequences, members = batches.group(sequence[utterances.index.ravel()[cells]], contexts)
        members, text = np.where(members == NONE, NONE, cells[members]), text[sequences]
        size = min(self.reader.batch_size * (4 if on_accelerator() else 1), budget // contexts)
        columns = utterances.index.shape[1]
        return [
            (Query(text.rows(batch), batch.layout, (cell := batch.of(members)) // columns), cell)
            for batch in self.reader.pack(text.length, size, enlarge)
        ]

    def _cost(self, scenes: Scenes) -> int:
        """About how many numbers a context takes."""
        size, (_, parts, features) = scenes.referents.shape[1], scenes.features.values.shape
        compares = self.network.compares or getattr(self.network.head, "compares", False)
        pairs = 64 * size**2 if compares else 0
        return size * parts * max(features, 54) + pairs + self.network.semantics.cost(size)


def _tiers(utterances: Utterances) -> list[Utterances]:
    """The common utterances apart from the rare, which would waste most of a wide query."""
    index = utterances.index
    counts = np.bincount(index[index != NONE], minlength=len(utterances.texts) + 1)
    common = (counts >= _COMMON)[index]
    if common.sum() < max(256, 0.75 * counts.sum()):
        return [utterances]
    return [Utterances(utterances.texts, np.where(x, index, NONE)) for x in (common, ~common)]


@inference
def _judge(network: Listener, copies: tuple[Any, ...], query: Query, scenes: Scenes) -> jax.Array:
    each = (query.judge(network, params, scenes) for params in copies)
    scores, log_probs = jax.tree.map(lambda *arrays: jnp.stack(arrays).mean(axis=0), *each)
    return jnp.stack([scores, rsa.normalize(log_probs) if copies[1:] else log_probs])
