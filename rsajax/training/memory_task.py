"""What the color memory learns from the survey."""

from typing import Any, Self

import jax
import numpy as np
from flax import struct

from rsajax.config import Training
from rsajax.data.survey import Answers, Survey
from rsajax.data.tokens import PAD, Vocabulary
from rsajax.networks.color_memory import ColorMemory, Examples, Filled
from rsajax.referents.colors import Colors
from rsajax.training.steps import Params, Task

TRAINING = Training(epochs=10, learning_rate=1e-2, schedule="linear", batch_size=512)
_POOL, _SLOTS, _DEV = 153_600, 4096, 4096  # answers to train on, to keep, and to check with


class MemoryTask(Task):
    """Each step writes some answers to an empty memory, and reads it with the colors of others."""

    network: ColorMemory = struct.field(pytree_node=False)
    vocabulary: Vocabulary = struct.field(pytree_node=False)
    train: Examples
    dev: Examples

    @classmethod
    def of(cls, survey: Survey, features: str) -> Self:
        vocabulary = Vocabulary.build(survey.names * 2)  # twice, so that no word is too rare
        encoded = [vocabulary.encode(name)[1:] for name in survey.names]
        length = max(map(len, encoded))
        names = np.array([ids + (PAD,) * (length - len(ids)) for ids in encoded], np.int32)

        def sample(answers: Answers, count: int) -> Examples:
            chosen = np.random.default_rng(0).permutation(len(answers))[:count]
            rgb = answers.rgb[chosen]
            return Examples(Colors(features).features(rgb), rgb, names[answers.name[chosen]])  # type: ignore[arg-type]

        network = ColorMemory(len(vocabulary), length)
        return cls(network, vocabulary, sample(survey.train, _POOL), sample(survey.dev, _DEV))

    @property
    def steps(self) -> int:
        return len(self.train.rgb) // TRAINING.batch_size

    def init(self, key: jax.Array) -> Params:
        return self.network.init(key, self.train[: TRAINING.batch_size])["params"]

    def batches(self, key: jax.Array, epoch: jax.Array) -> list[jax.Array]:
        return [jax.random.randint(key, (self.steps, TRAINING.batch_size), 0, len(self.train.rgb))]

    def loss(self, params: Params, batch: jax.Array, key: jax.Array, dropout: Any) -> jax.Array:
        return self.network.loss(params, self.train[batch])

    def check(self, params: Params) -> tuple[jax.Array, jax.Array]:
        """The name's loss on dev; the best epoch rebuilds dev's colors most closely."""
        measures: Any = self.network.apply(
            {"params": params}, self.fill(params), self.dev, method="measure"
        )
        return measures["name_loss"], -measures["color_error"]

    def fill(self, params: Params) -> Filled:
        """The memory that agents share, filled with answers from the training split."""
        return self.network.apply({"params": params}, self.train[:_SLOTS], method="fill")  # type: ignore[return-value]
