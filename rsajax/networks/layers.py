"""Small pieces that the networks share."""

import math
from typing import Any

import flax.linen as nn
import jax
import jax.numpy as jnp
from jax.typing import ArrayLike


def uniform_init(scale: float = 1.0) -> nn.initializers.Initializer:
    """Uniform within ±scale/√fan_in."""
    return nn.initializers.variance_scaling(scale**2 / 3, "fan_in", "uniform")


def dense(size: int, *, scale: float = 1.0, **options: Any) -> nn.Dense:
    return nn.Dense(size, kernel_init=uniform_init(scale), **options)


def project(
    module: nn.Module, embed: nn.Embed, layer: nn.Dense, tokens: jax.Array, rate: ArrayLike | None
) -> jax.Array:
    """Embeds the tokens, drops units and applies the layer: once a word, if that is less work."""
    if rate is None and len(tokens) > embed.num_embeddings:
        return layer(embed.embedding)[tokens]
    return layer(drop(module, embed(tokens), rate))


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
