"""Measures of a listener, from log-probabilities [..., S] and the right state's index [...].

A target that is no state's index, such as -1, gives NaN.
"""

import functools

import jax
import jax.numpy as jnp
from jax.typing import ArrayLike


@jax.jit
def surprisal(log_probs: ArrayLike, target: ArrayLike = 0) -> jax.Array:
    """The negative log-probability of the target in each round, [...]."""
    log_probs = jnp.asarray(log_probs)
    is_target = jnp.arange(log_probs.shape[-1]) == jnp.asarray(target)[..., None]
    total = -jnp.sum(jnp.where(is_target, log_probs, 0), axis=-1)
    return jnp.where(_is_state(log_probs, target), total, jnp.nan)


@jax.jit
def credit(log_probs: ArrayLike, target: ArrayLike = 0) -> jax.Array:
    """Each round's share of a right answer, [...]: a k-way tie that has the target counts 1/k.

    >>> credit([[-1.0, -2.0, -3.0], [-1.0, -1.0, -3.0], [-2.0, -1.0, -3.0]]).tolist()
    [1.0, 0.5, 0.0]
    """
    log_probs = jnp.asarray(log_probs)
    best = log_probs.max(axis=-1, keepdims=True)
    ties = jnp.sum(log_probs == best, axis=-1)
    share = jnp.where(-surprisal(log_probs, target) == best[..., 0], 1 / ties, 0)
    return jnp.where(_is_state(log_probs, target), share, jnp.nan)


@jax.jit
def accuracy(log_probs: ArrayLike, target: ArrayLike = 0) -> jax.Array:
    """The mean `credit` over all rounds."""
    return credit(log_probs, target).mean()


@jax.jit
def perplexity(log_probs: ArrayLike, target: ArrayLike = 0) -> jax.Array:
    """exp of the mean `surprisal`: 1 is certain and right, S is a guess."""
    return jnp.exp(surprisal(log_probs, target).mean())


@functools.partial(jax.jit, static_argnames="bins")
def calibration_error(log_probs: ArrayLike, target: ArrayLike = 0, *, bins: int = 15) -> jax.Array:
    """Expected calibration error: the gap between confidence and accuracy, in equal-width bins."""
    confidence = jnp.exp(jnp.asarray(log_probs).max(axis=-1)).ravel()
    gaps = credit(log_probs, target).ravel() - confidence
    index = jnp.clip((confidence * bins).astype(int), 0, bins - 1)
    return jnp.abs(jnp.bincount(index, gaps, length=bins)).sum() / len(gaps)


def _is_state(log_probs: jax.Array, target: ArrayLike) -> jax.Array:
    target = jnp.asarray(target)
    return (target >= 0) & (target < log_probs.shape[-1]) & (target == target.astype(int))
