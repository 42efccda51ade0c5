"""The 2**S ways that S truth values can come out, and the paper's two joints over them."""

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from jax.typing import ArrayLike

from rsajax.errors import UserError
from rsajax.rsa.logspace import safe_log
from rsajax.rsa.shapes import as_scores

MAX_ENUMERATED_STATES = 16


def outcomes(num_states: int) -> np.ndarray:
    """Lists the outcomes in the order of every joint: bool `[2**S, S]`, counting up in binary.

    >>> outcomes(2).astype(int).tolist()
    [[0, 0], [0, 1], [1, 0], [1, 1]]
    """
    if not 1 <= num_states <= MAX_ENUMERATED_STATES:
        raise UserError(
            f"Truth values are enumerated for 1 to {MAX_ENUMERATED_STATES} states, not "
            f'{num_states}; truth.listener takes any number with correlation="independent" '
            'or "max".'
        )
    return (np.arange(2**num_states)[:, None] >> np.arange(num_states)[::-1]) % 2 == 1


@jax.jit
def independent(log_truth: ArrayLike) -> Array:
    """The joint of independent truth values: `[..., S]` to `[..., 2**S]` log probabilities.

    >>> print(np.exp(independent(jnp.log(jnp.array([0.8, 0.5])))).round(2))
    [0.1 0.1 0.4 0.4]
    """
    log_truth = as_marginals(log_truth)[..., None, :]
    return jnp.where(outcomes(log_truth.shape[-1]), log_truth, log_complement(log_truth)).sum(-1)


@jax.jit
def max_correlated(log_truth: ArrayLike) -> Array:
    """The joint under one uniform threshold, true of each state whose marginal is above it.

    >>> print(np.exp(max_correlated(jnp.log(jnp.array([0.8, 0.5])))).round(2))
    [0.2 0.  0.3 0.5]
    """
    log_truth = as_marginals(log_truth)[..., None, :]
    is_true = outcomes(log_truth.shape[-1])
    # The threshold must fall under every true state's marginal and over every false one's.
    upper = jnp.where(is_true, log_truth, 0.0).min(-1)
    lower = jnp.where(is_true, -jnp.inf, log_truth).max(-1)
    finite_upper = jnp.where(upper == -jnp.inf, 0.0, upper)
    return upper + log_complement(jnp.where(lower < upper, lower - finite_upper, 0.0))


def as_marginals(log_truth: ArrayLike) -> Array:
    """Returns `[..., S]` log probabilities: scores capped at 0, with their full gradient at 0."""
    log_truth = as_scores(log_truth, "log_truth")
    if log_truth.ndim == 0 or log_truth.shape[-1] == 0:
        raise UserError("log_truth has no states: give it the shape [..., states].")
    return jnp.where(log_truth > 0, 0.0, log_truth)


def log_complement(log_probability: Array) -> Array:
    """Returns log(1 - p)."""
    return safe_log(-jnp.expm1(log_probability))
