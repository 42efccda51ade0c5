"""Arithmetic on log probabilities that makes no NaN at probability zero, nor in its gradient."""

import functools

import jax
import jax.numpy as jnp
from jax import Array
from jax.typing import ArrayLike

from rsajax.rsa import sums
from rsajax.rsa.shapes import as_scores
from rsajax.rsa.sums import ORDINARY, Axes


def safe_log(probability: ArrayLike) -> Array:
    """Takes logs of probabilities, counts or booleans. At 0 it is -inf, with a gradient of 0.

    >>> safe_log([1, 0]).tolist()
    [0.0, -inf]
    """
    return sums.log(jnp.asarray(probability))


def normalize(log_scores: ArrayLike, *, axis: Axes = -1) -> Array:
    """Makes log scores sum to one over `axis`. With nothing to choose from, all stay -inf.

    >>> jnp.exp(normalize(safe_log([[2, 2], [0, 0]]))).tolist()
    [[0.5, 0.5], [0.0, 0.0]]
    """
    return _normalize(as_scores(log_scores), axis)


def marginalize(log_joint: ArrayLike, *, axis: Axes) -> Array:
    """Sums out `axis`: a log-sum-exp whose gradient is finite where every term is -inf.

    >>> jnp.exp(marginalize(safe_log([[0.5, 0], [0.5, 0]]), axis=0)).tolist()
    [1.0, 0.0]
    """
    return _marginalize(as_scores(log_joint), axis)


def weigh(weight: ArrayLike, log_scores: ArrayLike) -> Array:
    """weight · log_scores, for one part of a utility. `*` makes NaN of a false utterance.

    What is -inf stays so, with a gradient of 0, unless its weight is 0: that drops the part.

    >>> weigh(0.5, [-2.0, -jnp.inf]).tolist(), weigh(0.0, [2.0, -jnp.inf]).tolist()
    ([-1.0, -inf], [0.0, 0.0])
    """
    return sums.weigh(jnp.asarray(weight), as_scores(log_scores))


_normalize = jax.jit(ORDINARY.normalize, static_argnums=1)


@functools.partial(jax.jit, static_argnums=1)
def _marginalize(log_joint: Array, axis: Axes) -> Array:
    return jnp.squeeze(ORDINARY.marginalize(log_joint, axis), axis)
