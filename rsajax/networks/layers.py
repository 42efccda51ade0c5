"""Small pieces that the networks share."""

import math
from collections.abc import Callable
from typing import Any

import flax.linen as nn
import jax
import jax.numpy as jnp
from jax.typing import ArrayLike

from rsajax import signatures
from rsajax.referents import Features

MOST_ATTRIBUTES = 256  # more features than this are taken for an embedding
_NUMBERS_AT_ONCE = 2**23  # of the features that are gathered for tokens


def uniform_init(scale: float = 1.0) -> nn.initializers.Initializer:
    """Uniform within ±scale/√fan_in."""
    return nn.initializers.variance_scaling(scale**2 / 3, "fan_in", "uniform")


def dense(size: int, *, scale: float = 1.0, **options: Any) -> nn.Dense:
    return nn.Dense(size, kernel_init=uniform_init(scale), **options)


def pooled(referents: Features) -> jax.Array:
    """The mean of each referent's parts: [..., P, F] to [..., F]."""
    values, mask = referents
    if values.shape[-2] == 1:
        return values[..., 0, :]
    return (values * mask[..., None]).sum(axis=-2) / mask.sum(axis=-1, keepdims=True).clip(1)


def relevance(module: nn.Module, shape: tuple[int, ...]) -> jax.Array:
    """Positive weights on features, shared by all words. They start at 1, and learn quickly."""
    return jnp.exp(5 * module.param("relevance", nn.initializers.zeros, shape))


def by_token(
    look: Callable[..., jax.Array], referents: Features, owner: jax.Array, *rows: jax.Array
) -> jax.Array:
    """`look(its utterance's referents, *its rows)` for each of R tokens, in bounded memory."""

    def one(token: tuple[jax.Array, ...]) -> jax.Array:
        return look(Features(*(each[token[0]] for each in referents)), *token[1:])

    at_once = max(1, _NUMBERS_AT_ONCE // math.prod(referents.values.shape[1:]))
    return jax.lax.map(one, (owner, *rows), batch_size=at_once)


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


def dropout_for(module: nn.Module, rate: ArrayLike | None) -> dict[str, ArrayLike | None]:
    """The rate as a keyword, for a module that asks for it."""
    return {"dropout": rate} if "dropout" in signatures.parameters(module.__call__) else {}
