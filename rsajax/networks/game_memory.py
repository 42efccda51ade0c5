"""Common ground that a pair builds as it plays: a DNC's memory of the game's earlier rounds.

A slot holds an utterance's encoding, as the key, beside what its round revealed: the target's
features, and how far the literal listener's expectation was from them.
"""

from typing import Any, NamedTuple

import flax.linen as nn
import jax
import jax.numpy as jnp
import numpy as np

from rsajax import rsa
from rsajax.networks import addressing

SLOTS = 50  # in a longer game, each round overwrites the oldest
WORD_IDS = 4096
# One head reads rounds with the very same words, and the other those with some in common.
_FIRST_STRENGTHS = (12.0, 5.0)


class Turns(NamedTuple):
    """L lanes of T rounds, in which whole games lie end to end."""

    position: Any  # int [L, T]: a round's place in its game, from 0, or -1 for padding
    words: Any  # int [L, T, W]: below WORD_IDS, and 0 for padding
    features: Any  # [L, T, S, F], with the target first
    literal: Any  # [L, T, S]: L0's log-probabilities


class GameMemory(nn.Module):
    """Moves a literal listener's scores by what it reads. An empty memory moves nothing."""

    key_size: int = 32

    @nn.compact
    def __call__(self, turns: Turns) -> jax.Array:
        """Log-probabilities [L, T, S]."""
        embed = nn.Embed(WORD_IDS, self.key_size, embedding_init=nn.initializers.normal(1))
        keys = embed(turns.words).sum(axis=-2, where=turns.words[..., None] > 0)
        target = turns.features[..., 0, :]
        expected = jnp.sum(jnp.exp(turns.literal)[..., None] * turns.features, axis=-2)
        values = jnp.concatenate([target, target - expected], axis=-1)

        log_strengths = self.param("log_strengths", lambda _: jnp.log(np.array(_FIRST_STRENGTHS)))
        play = jax.vmap(_play, in_axes=(0, 0, 0, None))
        reads = play(turns.position, keys, values, 1 + jnp.exp(log_strengths))
        reads = reads.reshape(*target.shape[:-1], -1, target.shape[-1])
        gains = self.param("gains", nn.initializers.zeros, reads.shape[-2:])
        pull = jnp.sum(gains * reads, axis=-2, keepdims=True)
        return rsa.normalize(turns.literal + jnp.sum(pull * turns.features, axis=-1))


def _play(position: jax.Array, keys: jax.Array, values: jax.Array, strengths: jax.Array) -> Any:
    """The reads [T, R, V] of a lane. A round reads and only then writes, so it cannot leak."""

    def turn(memory: tuple, current: tuple) -> tuple:
        place, key, value = current
        stored_keys, stored_values = (jnp.where(place > 0, part, 0) for part in memory)
        queries = jnp.tile(key, (len(strengths), 1))
        weights = addressing.content_weights(stored_keys, queries, strengths)
        slot = jax.nn.one_hot(place % SLOTS, SLOTS)[None]
        written = tuple(
            addressing.write(part, slot, jnp.ones_like(row[None]), row[None])
            for part, row in ((stored_keys, key), (stored_values, value))
        )
        return written, addressing.read(stored_values, weights)

    empty = tuple(jnp.zeros((SLOTS, rows.shape[-1])) for rows in (keys, values))
    return jax.lax.scan(turn, empty, (position, keys, values))[1]
