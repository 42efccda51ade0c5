"""What a DNC learns of playing games, on top of a frozen literal listener."""

from typing import Any, NamedTuple, Self

import jax
import jax.numpy as jnp
import numpy as np

from rsajax import metrics, rsa
from rsajax.agents.blends import FLOOR
from rsajax.agents.neural.computer import Computer
from rsajax.agents.remembering import history
from rsajax.config import Training
from rsajax.data.batches import NONE, Array
from rsajax.data.rounds import ABSENT, Rounds
from rsajax.networks.game_computer import NAME_SIZE, SLOTS, GameComputer, Step, initial_state
from rsajax.training.steps import Params, Task

TRAINING = Training(epochs=12, learning_rate=3e-3, schedule="linear", batch_size=4)  # games
_MOST_GAMES, _MOST_SEATS = 256, 8000  # of a split, the longest games first
_TRUST = 0.5  # in L0; dev decides the last word


class Games(NamedTuple):
    """G games of up to T rounds. A longer one is cut into several."""

    keys: Array  # [G, T, KEY_SIZE]
    shown: Array  # int [G, T, S]: rows of `referents`, the target first, then ABSENT
    literal: Array  # [G, T, S]
    referents: Array  # [M, NAME_SIZE + F]

    @classmethod
    def of(cls, computer: Computer, rounds: Rounds, literal: np.ndarray) -> Self:
        order = history.afresh(rounds)
        rounds, literal = rounds[order], literal[order]
        games = history.games(rounds)
        games = [part for rows in games for part in np.array_split(rows, -(-len(rows) // SLOTS))]
        length = max(map(len, games))
        games = sorted(games, key=len, reverse=True)[: min(_MOST_GAMES, _MOST_SEATS // length)]
        seats = np.array([np.pad(x, (0, length - len(x)), constant_values=NONE) for x in games])
        turns, keys = history.Turns(rounds, literal), {NONE: computer.key("")}
        referents = np.zeros((len(rounds.catalog), computer.referents(turns[0]).shape[1]), "f")
        for row in seats[seats != NONE].tolist():
            keys[row] = computer.key(rounds.utterances[row])
            referents[rounds.referents[row, rounds.present[row]]] = computer.referents(turns[row])
        return cls(
            keys=np.array([[keys[row] for row in game] for game in seats.tolist()]),
            shown=np.where(seats[..., None] == NONE, ABSENT, rounds.referents[seats]),
            literal=np.maximum(literal[seats], FLOOR),
            referents=referents,
        )


class ComputerTask(Task):
    """Picking the target, with gradients through whole games."""

    train: Games
    dev: Games

    @property
    def steps(self) -> int:
        return max(1, len(self.train.keys) // TRAINING.batch_size)

    def init(self, key: jax.Array) -> Params:
        step = Step(self.train.keys[0, 0], self.train.keys[0, 0], self.train.referents[0])
        return GameComputer().init(key, initial_state(), step)["params"]

    def batches(self, key: jax.Array, epoch: jax.Array) -> list[jax.Array]:
        games = len(self.train.keys)
        order = jax.random.permutation(key, games)
        return [order[: games - games % self.steps].reshape(self.steps, -1)]

    def loss(self, params: Params, batch: jax.Array, key: jax.Array, dropout: Any) -> jax.Array:
        """L0 was trained on these rounds and leaves little to learn, so half the games lack it.

        Each game's referents get new codes, so that only the game can tell which is which.
        """
        keys, shown, literal = (part[batch] for part in self.train[:3])
        size = self.train.referents.shape[1]
        signs = jax.random.rademacher(key, (len(batch), 1, 1, size))
        referents = self.train.referents[shown] * jnp.where(np.arange(size) < NAME_SIZE, signs, 1)
        literal *= np.arange(len(batch))[:, None, None] % 2
        return _loss(params, keys, referents, shown != ABSENT, literal)

    def check(self, params: Params) -> tuple[jax.Array, jax.Array]:
        keys, shown, literal, referents = self.dev
        loss = _loss(params, keys, referents[shown], shown != ABSENT, literal)
        return loss, -loss


def _loss(params: Params, keys: Array, referents: Array, present: Array, literal: Array) -> Array:
    def before(x: jax.Array) -> jax.Array:
        return jnp.pad(x[:, :-1], [(0, 0), (1, 0), (0, 0)])

    steps = Step(keys, before(keys), before(referents[:, :, 0]))
    _, queries = jax.lax.scan(
        lambda state, step: GameComputer().apply({"params": params}, state, step),
        initial_state((len(keys),)),
        Step(*(part.swapaxes(0, 1) for part in steps)),
    )
    scores = _TRUST * literal + jnp.einsum("tgf,gtsf->gts", queries, referents)
    log_probs = rsa.normalize(jnp.where(present, scores, 50 * FLOOR))
    return metrics.surprisal(log_probs).mean(where=present[..., 0])
