"""How well states fit an utterance, given the parameters of its meaning."""

import chex
import jax
import jax.numpy as jnp
import numpy as np
from jax.typing import ArrayLike


def quadratic(features: ArrayLike, mu: ArrayLike, sigma: ArrayLike) -> jax.Array:
    """The score -(f - μ)ᵀ Σ (f - μ) of each state (Cheung and Emerson 2024, Equation 5).

    Σ is unconstrained, so scores can be positive.

    Args:
        features: [..., S, F]
        mu: [..., F]
        sigma: [..., F, F]

    Returns:
        [..., S]

    >>> quadratic([[1.0, 2.0], [3.0, 0.0]], [1.0, 0.0], jnp.eye(2)).tolist()
    [-4.0, -4.0]
    """
    features, mu, sigma = (1.0 * jnp.asarray(array) for array in (features, mu, sigma))
    size = features.shape[-1]
    chex.assert_shape(mu, (..., size))
    chex.assert_shape(sigma, (..., size, size))
    offsets = features - mu[..., None, :]
    return -jnp.sum(offsets @ sigma * offsets, axis=-1)


def triangle_size(size: int) -> int:
    """How many entries a `size` by `size` matrix has on and above its diagonal."""
    return size * (size + 1) // 2


def from_triangle(entries: ArrayLike, size: int) -> jax.Array:
    """A Σ for `quadratic` from the free entries of a symmetric matrix, [..., F(F+1)/2].

    The score depends only on Σ + Σᵀ, so each entry off the diagonal stands once, doubled.

    >>> from_triangle([1.0, 2.0, 3.0], 2).tolist()
    [[1.0, 4.0], [0.0, 3.0]]
    """
    entries = jnp.asarray(entries)
    chex.assert_shape(entries, (..., triangle_size(size)))
    # Read forward and then backward, the entries fall on the upper triangle once each. That takes
    # no gather, whose gradient would be a slow scatter. XLA fuses padding, but no concatenation.
    backward, batch = entries[..., : size - 1 : -1], [(0, 0)] * (entries.ndim - 1)
    square = jnp.pad(entries, [*batch, (0, backward.shape[-1])])
    square += jnp.pad(backward, [*batch, (entries.shape[-1], 0)])
    weights = np.triu(2 - np.eye(size, dtype=np.float32))
    return square.reshape(*entries.shape[:-1], size, size) * weights


def identity_triangle(size: int) -> np.ndarray:
    """The free entries of the identity matrix.

    >>> identity_triangle(2).tolist()
    [1.0, 0.0, 1.0]
    """
    places, count = np.arange(size) * (size + 1), triangle_size(size)  # in `from_triangle`'s square
    return np.isin(np.arange(count), np.minimum(places, 2 * count - 1 - places)).astype(np.float32)


def quadratic_of_triangle(features: ArrayLike, mu: ArrayLike, entries: ArrayLike) -> jax.Array:
    """`quadratic` with the Σ of `from_triangle(entries, F)`, and a faster gradient.

    >>> quadratic_of_triangle([[1.0, 2.0], [3.0, 0.0]], [1.0, 0.0], [1.0, 0.0, 1.0]).tolist()
    [-4.0, -4.0]
    """
    return _score(*(1.0 * jnp.asarray(array) for array in (features, mu, entries)))


@jax.custom_jvp
def _score(features: jax.Array, mu: jax.Array, entries: jax.Array) -> jax.Array:
    return quadratic(features, mu, from_triangle(entries, features.shape[-1]))


@_score.defjvp
def _score_jvp(primals: tuple, tangents: tuple) -> tuple[jax.Array, jax.Array]:
    """μ's part takes one product for all the states, and so no transposed Σ, which is slow."""
    (features, mu, entries), (d_features, d_mu, d_entries) = primals, tangents
    size, d_mu = features.shape[-1], d_mu[..., None, :]
    offsets, sigma = features - mu[..., None, :], from_triangle(entries, size)
    product = offsets @ sigma
    d_product = d_features @ sigma - d_mu @ sigma + offsets @ from_triangle(d_entries, size)
    slope = product * (d_features - d_mu) + d_product * offsets
    return -jnp.sum(product * offsets, axis=-1), -jnp.sum(slope, axis=-1)
