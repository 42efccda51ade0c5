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
    return -_form(features - mu[..., None, :], sigma)


@jax.custom_jvp
def _form(offsets: jax.Array, sigma: jax.Array) -> jax.Array:
    return jnp.einsum("...f,...f", offsets @ sigma, offsets, precision="highest")


@_form.defjvp
def _form_jvp(primals: tuple, tangents: tuple) -> tuple[jax.Array, jax.Array]:
    """The usual derivative, with Σ never transposed: XLA's CPU backend is slow to do that."""
    (offsets, sigma), (d_offsets, d_sigma) = primals, tangents
    left, right = offsets @ sigma, (sigma @ offsets.mT).mT
    tangent = jnp.sum((left + right) * d_offsets + offsets @ d_sigma * offsets, axis=-1)
    return jnp.sum(left * offsets, axis=-1), tangent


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
    # no gather, whose gradient would be a slow scatter.
    square = jnp.concatenate([entries, entries[..., : size - 1 : -1]], axis=-1)
    weights = np.triu(2 - np.eye(size, dtype=np.float32))
    return square.reshape(*entries.shape[:-1], size, size) * weights
