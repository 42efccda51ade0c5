"""From uncertain truth values to a listener's choice: Cheung and Emerson's (2024) Equation 7."""

import functools
import math
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from jax.lax import stop_gradient
from jax.typing import ArrayLike

from rsajax.errors import UserError
from rsajax.rsa.logspace import marginalize, normalize
from rsajax.rsa.shapes import as_scores, require_length
from rsajax.truth.coupling import correlated
from rsajax.truth.joints import as_marginals, log_complement, outcomes

# The log of the steepest slope returned where the true one would overflow a float.
_MAX_LOG_SLOPE = 30.0
# Up to this many states, a table with an axis more is quicker than a sort or a loop.
_FEW_STATES = 16


@functools.partial(jax.jit, static_argnames="allow_all_false")
def choose(
    log_joint: ArrayLike, *, allow_all_false: bool = False, where: ArrayLike | None = None
) -> Array:
    """Draws an outcome from a joint, then picks evenly among its true states.

    Args:
        log_joint: `[..., 2**S]` log probabilities in the order of `outcomes`, normalized or not.
        allow_all_false: False is the paper's "applied" rule, which conditions on some state being
            true. True is its "pure" rule, which picks evenly among all states when none is.
        where: Bool `[..., S]`: the states that exist. The others are never picked.

    Returns:
        `[..., S]` log probabilities.
    """
    log_joint = jnp.atleast_1d(as_scores(log_joint))
    num_states = log_joint.shape[-1].bit_length() - 1
    if log_joint.shape[-1] != 2**num_states:
        raise UserError(
            f"A joint has 2**states entries, not {log_joint.shape[-1]}: make one with "
            "truth.independent, or give marginals to truth.listener."
        )
    present = _present(where, num_states)[..., None, :]
    candidates = present & outcomes(num_states)
    if allow_all_false:
        candidates = jnp.where(candidates.any(-1, keepdims=True), candidates, present)
    return normalize(marginalize(log_joint[..., None] + normalize(candidates), axis=-2))


def listener(
    log_truth: ArrayLike,
    *,
    correlation: str | ArrayLike = "independent",
    allow_all_false: bool = False,
    where: ArrayLike | None = None,
) -> Array:
    """`choose` of a joint, with gradients that survive ties and marginals of 0 or 1.

    Args:
        log_truth: `[..., S]` log marginals.
        correlation: "independent" or "max", which take any number of states because they never
            list the outcomes; or couplings `[..., S, S]` for `correlated`, which does.
        allow_all_false: False is the paper's "applied" rule and True its "pure" rule.
        where: Bool `[..., S]`: the states that exist. The others' scores are ignored.

    Returns:
        `[..., S]` log probabilities.

    >>> log_truth = jnp.log(jnp.array([0.8, 0.5]))
    >>> print(np.exp(listener(log_truth, correlation="max", allow_all_false=True)).round(2))
    [0.65 0.35]
    """
    log_truth = as_marginals(log_truth)
    present = _present(where, log_truth.shape[-1])
    log_truth = jnp.where(present, log_truth, -jnp.inf)
    if not isinstance(correlation, str):
        return _coupled_listener(log_truth, jnp.asarray(correlation), present, allow_all_false)
    if correlation not in ("independent", "max"):
        raise UserError(
            f'Unknown correlation "{correlation}": use "independent", "max" or an array of '
            "couplings."
        )
    return _closed_form_listener(log_truth, correlation, present, allow_all_false)


def _present(where: ArrayLike | None, num_states: int) -> Array:
    present = jnp.asarray(True if where is None else where, bool)
    present = require_length(present, num_states, name="where", per="state")
    return jnp.broadcast_to(present, (*present.shape[:-1], num_states))


@functools.partial(jax.jit, static_argnames=("correlation", "allow_all_false"))
def _closed_form_listener(
    log_truth: Array, correlation: str, present: Array, allow_all_false: bool
) -> Array:
    # A state is picked if it is true and then wins the draw among the true ones.
    is_max = correlation == "max"
    log_picked = log_truth + jnp.log((_max_share if is_max else _independent_share)(log_truth))
    if allow_all_false:
        # Under one threshold, all are false as soon as the likeliest is.
        must_fail = log_truth.max(-1, keepdims=True) if is_max else log_truth
        return _add_guesses(log_picked, must_fail, present)
    return normalize(log_picked)


def _independent_share(log_truth: Array) -> Array:
    """E[1 / number true | s is true] = ∫₀¹ ∏_{j≠s} (1 - x·t_j) dx, by Gauss-Legendre."""
    num_states = log_truth.shape[-1]
    # S/2 nodes are exact. Past 64 states, 4√S leave an error near exp(-64), far under rounding.
    num_nodes = math.ceil(min(num_states / 2, 4 * math.sqrt(num_states)))
    nodes, weights = (
        jnp.asarray(column[:, None], log_truth.dtype)
        for column in _gauss_legendre_on_unit_interval(num_nodes)
    )

    def terms(nodes: Array, weights: Array) -> Array:
        log_factors = jnp.log1p(-nodes * jnp.exp(log_truth)[..., None, :])
        return (weights * jnp.exp(log_factors.sum(-1, keepdims=True) - log_factors)).sum(-2)

    if num_states <= _FEW_STATES:
        return terms(nodes, weights)
    # A node at a time, in the gradient too, so that memory stays near the input's.
    add = jax.checkpoint(lambda total, node: (total + terms(*node), None))
    return jax.lax.scan(add, jnp.zeros_like(log_truth), (nodes, weights))[0]


def _gauss_legendre_on_unit_interval(num_nodes: int) -> tuple[np.ndarray, np.ndarray]:
    nodes, weights = np.polynomial.legendre.leggauss(num_nodes)
    return (nodes + 1) / 2, weights / 2


def _max_share(log_truth: Array) -> Array:
    """E[1 / number true | s is true] = 1/r - Σ_{k>r} (t_k / t_r) / (k·(k-1)), s being r-th highest.

    Tied states take the mean over their possible orders. That leaves the value as it is, and gives
    them equal gradients that pull them apart.
    """
    finite = jnp.maximum(log_truth, jnp.finfo(log_truth.dtype).min)
    num_states = finite.shape[-1]
    above, tied, lower, tie_gaps = (_by_pairs if num_states <= _FEW_STATES else _by_sorting)(finite)
    last_rank = above + tied
    harmonic = jnp.asarray(np.cumsum([0, *(1 / np.arange(1, num_states + 1))]), finite.dtype)
    mean_inverse_rank = (harmonic[last_rank] - harmonic[above]) / tied
    tie_slope = (1 / last_rank - mean_inverse_rank) / jnp.maximum(tied - 1, 1)
    return (1 / last_rank - lower + tie_slope * tie_gaps).astype(finite.dtype)


class _Ranks(NamedTuple):
    """Where each state stands among the others, `[..., S]` each."""

    above: Array  # how many are higher
    tied: Array  # how many are equal, itself included
    lower: Array  # the sum in `_max_share`, over those that are lower
    tie_gaps: Array  # the tied ones' scores less its own: 0, but with a gradient


def _lower_weight(above: Array, tied: Array) -> Array:
    return 1 / (jnp.maximum(above, 1) * (above + tied))


def _by_pairs(scores: Array) -> _Ranks:
    gap = scores[..., None, :] - scores[..., :, None]  # [..., s, other]
    above, tied = (gap > 0).sum(-1), (gap == 0).sum(-1)
    lower = jnp.exp(jnp.where(gap < 0, gap, -jnp.inf)) * _lower_weight(above, tied)[..., None, :]
    return _Ranks(above, tied, lower.sum(-1), jnp.where(gap == 0, gap, 0.0).sum(-1))


@functools.partial(jnp.vectorize, signature="(s)->(s),(s),(s),(s)")
def _by_sorting(scores: Array) -> _Ranks:
    rising, order = jax.lax.sort_key_val(scores, jnp.arange(len(scores)))
    below, upto = (jnp.searchsorted(rising, scores, side) for side in ("left", "right"))
    above, tied = len(scores) - upto, upto - below

    # Each running total is relative to its own last score, so that no ratio leaves a float's range.
    def join(low: tuple[Array, Array], high: tuple[Array, Array]) -> tuple[Array, Array]:
        return high[0], high[1] + low[1] * jnp.exp(low[0] - high[0])

    weights = _lower_weight(above, tied)[order].astype(scores.dtype)
    _, totals = jax.lax.associative_scan(join, (rising, weights))
    nearest = jnp.maximum(below - 1, 0)
    lower = totals[nearest] * jnp.exp(jnp.where(below > 0, rising[nearest] - scores, -jnp.inf))
    zero = scores - stop_gradient(scores)
    tie_gaps = jax.ops.segment_sum(zero, below, len(scores))[below] - tied * zero
    return _Ranks(above, tied, lower, tie_gaps)


def _add_guesses(log_picked: Array, must_fail: Array, present: Array) -> Array:
    """Shares P(all false) = ∏ (1 - exp(must_fail)) evenly among the states that exist."""
    log_failures = log_complement(must_fail)
    log_even = normalize(present).astype(log_picked.dtype)
    log_guess = log_failures.sum(-1, keepdims=True) + log_even
    total = marginalize(jnp.stack(jnp.broadcast_arrays(log_picked, log_guess)), axis=0)

    # One marginal of exactly 1 makes the product 0 but not its slope, which logs cannot carry.
    certain = log_failures == -jnp.inf
    zero = jnp.where(certain & (certain.sum(-1, keepdims=True) == 1), -must_fail, 0.0)
    log_rest = jnp.where(certain, 0.0, log_failures).sum(-1, keepdims=True) + log_even
    log_slope = jnp.where(total == -jnp.inf, -jnp.inf, log_rest - total)
    slope = stop_gradient(jnp.exp(jnp.minimum(log_slope, _MAX_LOG_SLOPE)))
    return total + slope * zero.sum(-1, keepdims=True)


@functools.partial(jax.jit, static_argnames="allow_all_false")
def _coupled_listener(
    log_truth: Array, coupling: Array, present: Array, allow_all_false: bool
) -> Array:
    log_joint = correlated(log_truth, coupling)
    log_picked = choose(log_joint, allow_all_false=allow_all_false, where=present)

    # Each state sums its outcomes in another order; do not let that rounding break a tie.
    value = stop_gradient(log_picked)
    rounding = 32 * jnp.finfo(value.dtype).eps * (1 - log_truth[..., None, :])
    tied = (log_truth[..., :, None] == log_truth[..., None, :]) & (
        jnp.abs(value[..., :, None] - value[..., None, :]) <= rounding
    )
    shared = jnp.where(tied, value[..., None, :], -jnp.inf).max(-1)
    return shared + jnp.where(value == -jnp.inf, 0.0, log_picked - value)
