"""Arithmetic on log probabilities that makes no NaN at probability zero, nor in its gradient."""

import functools
from collections.abc import Callable

import jax
import jax.numpy as jnp
from jax import Array
from jax.typing import ArrayLike

Axes = int | tuple[int, ...]

# XLA reduces a short axis slowly on CPU. Up to this length, combining slices is quicker.
_SHORT_AXIS = 4


def as_scores(values: ArrayLike) -> Array:
    """Returns floating-point log scores. Booleans are truth values: 0 if true, -inf if false."""
    values = jnp.asarray(values)
    if values.dtype == bool:
        values = jnp.where(values, 0.0, -jnp.inf)
    return values.astype(jnp.result_type(values, float))


def safe_log(probability: ArrayLike) -> Array:
    """Takes logs of probabilities, counts or booleans. At 0 it is -inf, with a gradient of 0.

    >>> safe_log([1, 0]).tolist()
    [0.0, -inf]
    """
    probability = jnp.asarray(probability)
    zero = probability == 0
    return jnp.where(zero, -jnp.inf, jnp.log(jnp.where(zero, 1.0, probability)))


@functools.partial(jax.jit, static_argnames="axis")
def normalize(log_scores: ArrayLike, *, axis: Axes = -1) -> Array:
    """Makes log scores sum to one over `axis`. With nothing to choose from, all stay -inf.

    >>> jnp.exp(normalize(safe_log([[2, 2], [0, 0]]))).tolist()
    [[0.5, 0.5], [0.0, 0.0]]
    """
    shifted, _, total = _shift_and_sum(as_scores(log_scores), axis)
    return shifted - jnp.log(jnp.where(total == 0, 1.0, total))


@functools.partial(jax.jit, static_argnames="axis")
def marginalize(log_joint: ArrayLike, *, axis: Axes) -> Array:
    """Sums out `axis`: a log-sum-exp whose gradient is finite where every term is -inf.

    >>> jnp.exp(marginalize(safe_log([[0.5, 0], [0.5, 0]]), axis=0)).tolist()
    [1.0, 0.0]
    """
    _, peak, total = _shift_and_sum(as_scores(log_joint), axis)
    return jnp.squeeze(peak + safe_log(total), axis)


def shift_of(peak: Array) -> Array:
    """Returns what to take from scores whose maximum is `peak`, so that their exps fit a float."""
    return jax.lax.stop_gradient(jnp.where(peak == -jnp.inf, 0.0, peak))


def _shift_and_sum(scores: Array, axis: Axes) -> tuple[Array, Array, Array]:
    peak = shift_of(_reduce(jnp.maximum, jnp.max, jax.lax.stop_gradient(scores), axis))
    shifted = scores - peak
    return shifted, peak, _reduce(jnp.add, jnp.sum, jnp.exp(shifted), axis)


def _reduce(
    combine: Callable[[Array, Array], Array], reduce: Callable[..., Array], x: Array, axis: Axes
) -> Array:
    if isinstance(axis, int) and 0 < x.shape[axis] <= _SHORT_AXIS:
        return functools.reduce(combine, jnp.split(x, x.shape[axis], axis))
    return reduce(x, axis, keepdims=True)
