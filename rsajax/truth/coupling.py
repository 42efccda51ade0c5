"""Truth values that go together more as their states are more alike.

Emerson (2022) gives each state a marginal and each pair an odds ratio. The joint here is this
project's construction: a pairwise field, p(x) ∝ exp(Σ h_i·x_i + Σ_{i<j} J_ij·x_i·x_j), whose
single-state terms h are solved so that the marginals are the ones given.
"""

from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax import Array
from jax.lax import stop_gradient
from jax.typing import ArrayLike

from rsajax.errors import UserError
from rsajax.rsa.logspace import marginalize, normalize
from rsajax.truth.joints import as_marginals, log_complement, outcomes

_MAX_NEWTON_STEPS = 200
_MAX_COUPLING = 1e30  # Stands for infinity, which would make 0 * inf.


def similarity_coupling(
    points: ArrayLike, *, strength: ArrayLike = 1.0, length_scale: ArrayLike = 1.0
) -> Array:
    """Couples states by their distance d: strength · exp(-d² / (2 · length_scale²)).

    Args:
        points: `[..., S, D]`: a place for each state, such as its RGB.
        strength: The coupling of two states in one place: a number, or `[...]`.
        length_scale: The distance over which the coupling fades: a number, or `[...]`.

    Returns:
        `[..., S, S]` couplings, with 0 on the diagonal.
    """
    points = jnp.asarray(points)
    if points.ndim < 2:
        raise UserError(
            f"points has shape [..., states, dimensions], not {list(points.shape)}: for states "
            "on a line, pass points[:, None]."
        )
    points = points.astype(jnp.result_type(points, float))
    squared = jnp.square(points[..., :, None, :] - points[..., None, :, :]).sum(-1)
    # Padding may hold anything; a distance that overflowed would put NaN in the gradient.
    coupled = jnp.isfinite(squared) & ~jnp.eye(points.shape[-2], dtype=bool)
    strength, length_scale = (jnp.asarray(x)[..., None, None] for x in (strength, length_scale))
    kernel = jnp.exp(-0.5 * jnp.where(coupled, squared, 0.0) / length_scale**2)
    return jnp.where(coupled, strength * kernel, 0.0)


@jax.jit
def correlated(log_truth: ArrayLike, coupling: ArrayLike) -> Array:
    """The joint with the given marginals and pairwise couplings: `[..., 2**S]` log probabilities.

    Args:
        log_truth: `[..., S]` log marginals.
        coupling: Symmetric and nonnegative `[..., S, S]`, or one number for every pair: the log
            odds ratio of two truth values, given the rest. 0 gives `independent`, and large
            values tend to `max_correlated`. The diagonal is ignored.

    >>> log_joint = correlated(jnp.log(jnp.array([0.5, 0.5])), jnp.log(16.0))
    >>> print(jax.device_get(jnp.exp(log_joint)).round(2))
    [0.4 0.1 0.1 0.4]
    """
    log_truth, coupling = as_marginals(log_truth), jnp.asarray(coupling)
    num_states = log_truth.shape[-1]
    if coupling.ndim and coupling.shape[-2:] != (num_states, num_states):
        raise UserError(
            f"The coupling has shape {list(coupling.shape)} for {num_states} states: give "
            f"[..., {num_states}, {num_states}], or one number."
        )
    possible = log_truth != -jnp.inf
    log_base = _log_base(log_truth, coupling, possible)

    # A marginal of 1 has no finite log odds. Moving it by far less than rounding keeps its slope.
    nudge = jnp.finfo(log_truth.dtype).tiny ** 0.5
    log_truth = jnp.where(possible, log_truth, -1.0)
    log_truth = jnp.where(log_truth > -nudge, log_truth - nudge, log_truth)
    log_odds = log_truth - log_complement(log_truth)

    # Count each state from its likelier value, so that a small probability is never the
    # difference of two large ones.
    flipped = outcomes(num_states) != (log_odds > 0)[..., None, :]
    target = jnp.where(log_odds > 0, -log_odds, log_odds)
    fields = _solve_fields(log_base, flipped, target, possible)
    return normalize(_log_weights(log_base, flipped, fields))


def _log_base(log_truth: Array, coupling: Array, possible: Array) -> Array:
    """The pairwise terms `[..., 2**S]`, as a penalty on the outcomes that no one threshold gives.

    This differs from Σ J_ij·x_i·x_j only in single-state terms, and leaves those of a modest size
    however large the coupling is.
    """
    is_true = outcomes(log_truth.shape[-1])
    both_possible = possible[..., :, None] & possible[..., None, :]
    coupling = jnp.where(both_possible, jnp.minimum(coupling, _MAX_COUPLING), 0.0)
    coupling = (coupling + coupling.mT) / 2
    own, other = log_truth[..., :, None], log_truth[..., None, :]
    penalty = coupling * jnp.where(own == other, 0.5, own < other)
    true_and_false = is_true[:, :, None] & ~is_true[:, None, :]
    log_base = -jnp.einsum("...ij,oij->...o", penalty, true_and_false, precision="highest")
    return jnp.where((is_true & ~possible[..., None, :]).any(-1), -jnp.inf, log_base)


def _log_weights(log_base: Array, flipped: Array, fields: Array) -> Array:
    return log_base + jnp.where(flipped, fields[..., None, :], 0.0).sum(-1)


class _Search(NamedTuple):
    fields: Array  # [..., S]
    miss: Array  # [..., S]: in log odds, before the step that gave `fields`; 0 once solved
    caution: Array  # [...]: Levenberg's damping, for each unit of miss
    steps: int


def _solve_fields(log_base: Array, flipped: Array, target: Array, possible: Array) -> Array:
    """Finds the single-state terms `[..., S]` that give each state's flip its target log odds."""
    eps = jnp.finfo(log_base.dtype).eps
    sides = jnp.stack([flipped, ~flipped], axis=-3)
    tolerance = stop_gradient(16 * eps * (1 - target))

    def miss_and_slope(fields: Array) -> tuple[Array, Array]:
        log_weights = _log_weights(log_base, flipped, fields)
        by_side = jnp.where(sides, log_weights[..., None, :, None], -jnp.inf)  # [..., 2, 2**S, S]
        log_flipped, log_kept = jnp.unstack(marginalize(by_side, axis=-2), axis=-2)
        # d(log odds of i) / d(field j) = P(j flipped | i flipped) - P(j flipped | i kept)
        if_flipped, if_kept = jnp.unstack(
            jnp.exp(normalize(stop_gradient(by_side), axis=-2)), axis=-3
        )
        slope = jnp.matmul((if_flipped - if_kept).mT, flipped, precision="highest")
        return jnp.where(possible, log_flipped - log_kept - target, 0.0), slope

    def newton_step(miss: Array, slope: Array, damping: Array) -> Array:
        diagonal = (1 + 4 * eps + damping)[..., None, None]
        slope = jnp.where(jnp.eye(miss.shape[-1], dtype=bool), diagonal, slope)
        return -_eliminate(slope, miss)

    def improve(search: _Search) -> _Search:
        miss, slope = stop_gradient(miss_and_slope(search.fields))
        miss = jnp.where((jnp.abs(miss) > tolerance).any(-1, keepdims=True), miss, 0.0)
        # Under strong couplings a full step overshoots, and may do so back and forth for ever.
        overshot = (miss * search.miss).sum(-1) < 0
        caution = jnp.clip(search.caution * jnp.where(overshot, 3.0, 0.7), 1e-3, 10.0)
        step = newton_step(miss, slope, caution * jnp.minimum(jnp.abs(miss).max(-1), 1.0))
        return _Search(search.fields + step, miss, caution, search.steps + 1)

    zeros = jnp.zeros_like(log_base, shape=log_base.shape[:-1])
    first = stop_gradient(target) + zeros[..., None]
    fields = jax.lax.while_loop(
        lambda search: (search.steps == 0) | search.miss.any() & (search.steps < _MAX_NEWTON_STEPS),
        improve,
        _Search(first, jnp.zeros_like(first), zeros + 0.15, 0),
    ).fields
    # A step from the solution has length 0 and the solution's own (implicit) gradient.
    miss, slope = miss_and_slope(fields)
    return fields + newton_step(miss - stop_gradient(miss), slope, zeros)


def _eliminate(matrix: Array, vector: Array) -> Array:
    """Solves `[..., S, S]` for `[..., S]`. A damped covariance with scaled rows needs no pivoting.

    On a CPU, `jnp.linalg.solve` hands a large batch to the thread pool that it runs in and waits,
    so a call on every core at once never returns.
    """
    size = vector.shape[-1]

    def clear_column(index: Array, system: Array) -> Array:
        row = system[..., index, None, :] / system[..., index, index, None, None]
        is_pivot = (jnp.arange(size) == index)[:, None]
        return jnp.where(is_pivot, row, system - system[..., :, index, None] * row)

    system = jnp.concatenate([matrix, vector[..., None]], axis=-1)
    return jax.lax.fori_loop(0, size, clear_column, system)[..., -1]
