"""A speaker's look at the referents before each word."""

import flax.linen as nn
import jax
import jax.numpy as jnp

from rsajax.networks.layers import MOST_ATTRIBUTES, by_token, dense, relevance
from rsajax.referents import Features

_RANK = 64  # of what it sees of an embedding


class Glance(nn.Module):
    """The state picks a part of each referent, as "top left" does, and takes in what is there.

    It sees the target's part, and how that differs from the distractors' mean.
    """

    width: int

    def setup(self) -> None:
        self.narrow = dense(_RANK)

    def sight(self, referents: Features) -> Features:
        """What to keep at hand, [B, S, P, F]."""
        values, mask = referents
        return Features(self.narrow(values) if values.shape[-1] > MOST_ATTRIBUTES else values, mask)

    @nn.compact
    def __call__(self, hidden: jax.Array, sight: Features, owner: jax.Array) -> jax.Array:
        """New states [R, H], where `owner` [R] is each one's row of `sight`."""
        size = sight.values.shape[-1]
        queries = dense(size, name="where")(hidden) * relevance(self, (size,))
        seen = dense(self.width, name="seen")(by_token(_look, sight, owner, queries))
        return hidden + seen * (1 + dense(self.width, name="gain")(hidden))


def _look(referents: Features, query: jax.Array) -> jax.Array:
    values, mask = referents
    attention = nn.softmax(jnp.where(mask, values @ query, -1e9))
    parts, rivals = jnp.einsum("sp,spf->sf", attention, values), mask[1:].any(axis=-1)
    others = (parts[1:] * rivals[:, None]).sum(axis=0) / rivals.sum().clip(1)
    return jnp.concatenate([parts[0], parts[0] - others])
