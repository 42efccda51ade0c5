"""Small pieces that the networks share."""

import math
from typing import Any

import flax.linen as nn
import jax
import jax.numpy as jnp
from jax.typing import ArrayLike

from rsajax.data.batches import Layout
from rsajax.data.tokens import END


def uniform_init(scale: float = 1.0) -> nn.initializers.Initializer:
    """Uniform within ±scale/√fan_in."""
    return nn.initializers.variance_scaling(scale**2 / 3, "fan_in", "uniform")


def dense(size: int, *, scale: float = 1.0, **options: Any) -> nn.Dense:
    return nn.Dense(size, kernel_init=uniform_init(scale), **options)


def project(
    module: nn.Module,
    embed: nn.Embed,
    layer: nn.Dense,
    tokens: jax.Array,
    layout: Layout,
    rate: ArrayLike | None,
) -> tuple[jax.Array, ...]:
    """Embeds the tokens, drops units and applies the layer, giving the parts of `layout.split`.

    That is done once a word, so a word loses the same units wherever it stands in the batch. START
    and END lose none, since that noise would be the same for every utterance.
    """
    words, index = jnp.arange(embed.num_embeddings), tokens
    if layout.words < len(words):
        # This is jnp.unique without its sort, which is slow to compile and to run.
        index = jnp.zeros_like(words).at[tokens].set(1).cumsum()[tokens] - 1
        words = jnp.zeros(layout.words, jnp.int32).at[index].set(tokens)
    vectors = embed(words)
    projected = layer(jnp.where(words[:, None] <= END, vectors, drop(module, vectors, rate)))
    return tuple(projected[part] for part in layout.split(index))


def drop(module: nn.Module, x: jax.Array, rate: ArrayLike | None) -> jax.Array:
    """Dropout at a rate that may be traced, rounded to 1/256; None turns it off.

    Random bits are dear on a CPU, so each 32 of them serve four units.
    """
    if rate is None:
        return x
    words = jax.random.bits(module.make_rng("dropout"), (math.ceil(x.size / 4),), jnp.uint32)
    draws = jax.lax.bitcast_convert_type(words, jnp.uint8).ravel()[: x.size].reshape(x.shape)
    dropped = jnp.minimum(jnp.round(jnp.asarray(rate) * 256), 255)
    return jnp.where(draws >= dropped, x * (256 / (256 - dropped)), 0)
