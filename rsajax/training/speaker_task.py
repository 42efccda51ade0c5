"""What the speaker learns: to predict people's words."""

from collections.abc import Mapping
from typing import Any, Self

import jax
import numpy as np
import optax

from rsajax.agents.neural.perception import Scenes
from rsajax.agents.neural.speaker import NeuralSpeaker, Script
from rsajax.agents.utterances import Utterances
from rsajax.data import batches
from rsajax.data.batches import NONE, Text
from rsajax.data.rounds import Rounds
from rsajax.networks import shortlist
from rsajax.networks.lstm import packing
from rsajax.training import rounds_task
from rsajax.training.rounds_task import Lot, RoundsTask
from rsajax.training.steps import Params

_FEWEST_STEPS = 100


class SpeakerTask(RoundsTask):
    """The best epoch has the lowest loss a token on dev."""

    dev: tuple[Script, Scenes]  # the scripts are stacked

    @classmethod
    def of(
        cls, speaker: NeuralSpeaker, train: Rounds, dev: Rounds, embeddings: Mapping[str, Any]
    ) -> Self:
        heard, network = Utterances.of(train.utterances), speaker.network
        text = speaker.read(heard.texts)[heard.index]
        size = rounds_task.batch_size(network.config.batch_size, len(train), _FEWEST_STEPS)
        longest, sizes = packing.longest_usual(text, size), train.present.sum(axis=1)
        scripts, _ = batches.stack(speaker.scripts(Utterances.of(dev.utterances)))
        return cls(
            network,
            size,
            text,
            speaker.contexts(train),
            *rounds_task.plan(text, sizes, size, packing.pack_to_train, longest),
            dev=(scripts, speaker.contexts(dev)),
            given={
                **embeddings,
                "output": {"bias": _log_frequencies(text, network.vocabulary_size)},
            },
        )

    def init(self, key: jax.Array) -> Params:
        return self.initialized(key, *self._inputs(self.first))

    def loss(self, params: Params, batch: Lot, key: jax.Array, dropout: Any) -> jax.Array:
        layout, (noise, key) = batch.batch.layout, jax.random.split(key)
        words, log_weights, places = shortlist.draw(
            key,
            self.text.rows(batch.batch, ahead=1),
            distinct=layout.words,
            vocabulary_size=self.network.vocabulary_size,
        )
        options = {"among": words, "dropout": dropout, "rngs": {"dropout": noise}}
        logits: Any = self.network.apply({"params": params}, *self._inputs(batch), **options)
        losses = optax.softmax_cross_entropy_with_integer_labels(logits + log_weights, places)
        return self.mean(losses, layout.position != NONE)

    def check(self, params: Params) -> tuple[jax.Array, jax.Array]:
        scripts, scenes = self.dev
        losses = jax.lax.map(lambda each: each.surprisals(self.network, params, scenes), scripts)
        loss = losses.mean(where=scripts.layout.position != NONE)
        return loss, -loss

    def _inputs(self, lot: Lot) -> tuple:
        referents = self.scenes.of(self.referents(lot, lot.batch.example))
        return self.text.rows(lot.batch), lot.batch.layout, referents


def _log_frequencies(text: Text, vocabulary_size: int) -> np.ndarray:
    """Where the output's bias starts. At Adam's pace it would take many epochs to get there."""
    following = np.repeat(text.start + 1, text.length) + batches.count_within(text.length)
    counts = np.bincount(text.flat[following], minlength=vocabulary_size) + 0.1
    return np.log(counts / counts.sum()).astype(np.float32)
