"""What the memory of a game learns, on top of a frozen literal listener."""

from typing import Any

import jax
import jax.numpy as jnp

from rsajax import metrics
from rsajax.config import Training
from rsajax.networks.game_memory import GameMemory, Turns
from rsajax.training.steps import Params, Task

TRAINING = Training(epochs=4, learning_rate=1e-2, schedule="linear", batch_size=400)


class GameTask(Task):
    """Picking the target, in batches of whole games. The best epoch has the lowest loss on dev."""

    train: Turns
    dev: Turns

    @property
    def steps(self) -> int:
        lanes, length = self.train.position.shape
        return min(lanes, -(-lanes * length // TRAINING.batch_size))

    def init(self, key: jax.Array) -> Params:
        return GameMemory().init(key, Turns(*(part[:1] for part in self.train)))["params"]

    def batches(self, key: jax.Array, epoch: jax.Array) -> list[jax.Array]:
        lanes = len(self.train.position)
        order = jax.random.permutation(key, lanes)
        return [order[: lanes - lanes % self.steps].reshape(self.steps, -1)]

    def loss(self, params: Params, batch: jax.Array, key: jax.Array, dropout: Any) -> jax.Array:
        return _loss(params, Turns(*(part[batch] for part in self.train)))

    def check(self, params: Params) -> tuple[jax.Array, jax.Array]:
        loss = _loss(params, self.dev)
        return loss, -loss


def _loss(params: Params, turns: Turns) -> jax.Array:
    log_probs: Any = GameMemory().apply({"params": params}, turns)
    # No read can mend a round in which L0 rules the target out.
    possible = jnp.isfinite(turns.literal[..., 0])
    return metrics.surprisal(log_probs).mean(where=(turns.position >= 0) & possible)
