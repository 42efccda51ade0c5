"""What the listener learns: to pick the first referent of each round."""

from collections.abc import Mapping
from typing import Any, Self

import jax
import jax.numpy as jnp
import numpy as np
from flax import struct

from rsajax import metrics, rsa
from rsajax.agents import tables
from rsajax.agents.neural.listener import NeuralListener, Query
from rsajax.agents.neural.perception import Scenes
from rsajax.agents.utterances import Utterances
from rsajax.config import ListenerConfig
from rsajax.data import batches
from rsajax.data.batches import NONE, Array
from rsajax.data.rounds import Rounds
from rsajax.training import rounds_task
from rsajax.training.rounds_task import Lot, RoundsTask
from rsajax.training.steps import Params

_FEWEST_STEPS = 32


class ListenerTask(RoundsTask):
    """The best epoch is the most accurate on dev."""

    dev: list[tuple[Query, Array, Scenes]]  # for each size of round: stacked queries, their cells
    recursion: float = struct.field(pytree_node=False)
    recombination: float = struct.field(pytree_node=False)
    encoder_pace: float = struct.field(pytree_node=False)

    @classmethod
    def of(
        cls,
        listener: NeuralListener,
        config: ListenerConfig,
        train: Rounds,
        dev: Rounds,
        embeddings: Mapping[str, Any],
    ) -> Self:
        reader, heard = listener.reader, Utterances.of(train.utterances)
        text, sequence = reader.read(heard.texts)
        text = text[sequence[heard.index]]
        size = rounds_task.batch_size(config.batch_size, len(train), _FEWEST_STEPS)
        longest, sizes = reader.longest_usual(text, size), train.present.sum(axis=1)
        checks = []
        for _, group in tables.by_size(dev):
            scenes = listener.perceive(group)
            queries = listener.queries(Utterances.of(group.utterances), scenes)
            stacked, cells = batches.stack(queries)
            checks.append((stacked, cells, scenes))
        return cls(
            listener.network,
            size,
            text,
            listener.perceive(train),
            *rounds_task.plan(text, sizes, size, reader.pack_to_train, longest),
            dev=checks,
            given={"encoder": reader.first_weights or embeddings},
            recursion=config.recursion,
            recombination=config.recombination,
            encoder_pace=reader.pace,
        )

    @property
    def paces(self) -> Mapping[str, float]:
        return {"encoder": self.encoder_pace}

    def init(self, key: jax.Array) -> Params:
        return self.initialized(key, *self._inputs(self.first))

    def loss(self, params: Params, batch: Lot, key: jax.Array, dropout: Any) -> jax.Array:
        inputs, real = self._inputs(batch), batch.batch.example != NONE
        judgment: Any = self.network.apply(
            {"params": params}, *inputs, dropout=dropout, rngs={"dropout": key}
        )
        log_probs = judgment.log_probs
        losses = -log_probs[:, 0, 0]
        if self.recursion:
            # Training through RSA (McDowell and Goodman 2019), with the batch's other utterances
            # as samples of what the speaker might have said.
            shift = jnp.arange(self._alternatives)
            speaker = (jnp.arange(len(real))[:, None] - shift) % len(real)
            exists = real[speaker] & (shift < len(real))
            table = jnp.where(exists[..., None], log_probs[speaker, shift], -jnp.inf)
            losses = -rsa.recurse(table, alpha=self.recursion)[:, 0, 0]
        if self.recombination:
            losses -= self.recombination * log_probs[:, -1, 0]
        present = inputs[-1].mask[:, 0].any(axis=-1) & real[:, None]
        return self.mean(losses, real) + self.network.semantics.penalty(
            judgment.scores[:, 0], present
        )

    def check(self, params: Params) -> tuple[jax.Array, jax.Array]:
        def totals(queries: Query, cells: jax.Array, scenes: Scenes) -> jax.Array:
            log_probs = jax.lax.map(lambda q: q.judge(self.network, params, scenes)[1], queries)
            figures = metrics.surprisal(log_probs), metrics.credit(log_probs), jnp.ones(cells.shape)
            return jnp.stack([each.sum(where=cells != NONE) for each in figures])

        surprisal, credit, count = jnp.stack([totals(*each) for each in self.dev]).sum(axis=0)
        return surprisal / count, credit / count

    @property
    def _alternatives(self) -> int:
        """Of a round, in training through RSA. Each costs as much as its referents have parts."""
        return 32 if self.scenes.features.mask.shape[1] == 1 else 8

    def _inputs(self, lot: Lot) -> tuple:
        """Each utterance in its own round, then in those that the losses need."""
        batch, size = lot.batch, len(lot.batch.example)
        shift = np.arange(self._alternatives if self.recursion else 1)
        referents = self.referents(lot, batch.example[(np.arange(size)[:, None] + shift) % size])
        if self.recombination:
            mixed = jnp.roll(referents[:, :1], 1, axis=0).at[..., 0].set(referents[:, :1, 0])
            referents = jnp.concatenate([referents, mixed], axis=1)
        return self.text.rows(batch), batch.layout, self.scenes.of(referents)
