"""A head that judges each referent beside the others, as "the darker blue" asks."""

from typing import ClassVar

import flax.linen as nn
import jax
import jax.numpy as jnp

from rsajax.networks.encoders import Encoded
from rsajax.networks.layers import dense, pooled
from rsajax.referents import Features

_PAIR = 32  # numbers for each pair of referents


class Relational(nn.Module):
    """The utterance gates each referent's embedding, and then compares them.

    A referent's rectified differences from the others are averaged twice: evenly, which finds an
    odd one out, and by the others' relevance, so that "the darker blue" may ignore a black.
    """

    width: int

    compares: ClassVar[bool] = True

    @nn.compact
    def __call__(self, utterance: Encoded, referents: Features) -> jax.Array:
        width, present = self.width, referents.mask.any(axis=-1)
        meaning = dense(3 * width, name="meaning")(utterance.summary)[:, None, None]
        gain, shift, readout = jnp.split(meaning, 3, axis=-1)
        seen = nn.relu(dense(width, scale=2, name="seen")(pooled(referents)))
        seen = dense(width, scale=2, name="embedded")(seen)
        judged = nn.relu(seen * (1 + gain) + shift)

        marks = dense(2 * _PAIR + 1, name="marks")(judged)
        own, other, relevance = jnp.split(marks, [_PAIR, 2 * _PAIR], axis=-1)
        pairs = nn.relu(own[..., :, None, :] - (own + other)[..., None, :, :])
        rivals = present[..., None, :] & ~jnp.eye(present.shape[-1], dtype=bool)
        even = rivals / rivals.sum(axis=-1, keepdims=True).clip(1)
        keen = nn.softmax(jnp.where(rivals, 4 * relevance[..., None, :, 0], -1e9)) * rivals
        standing = [(pairs * weights[..., None]).sum(axis=-2) for weights in (even, keen)]

        placed = nn.relu(judged + dense(width, name="placed")(jnp.concatenate(standing, axis=-1)))
        return jnp.sum(placed * readout, axis=-1) / 2
