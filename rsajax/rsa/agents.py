"""One step of reasoning each: Equations 1 to 3 of Cheung and Emerson (2024)."""

import jax
import jax.numpy as jnp
from jax import Array
from jax.typing import ArrayLike

from rsajax.rsa.logspace import as_scores, normalize
from rsajax.rsa.shapes import as_table, require_length


def literal_listener(log_meaning: ArrayLike, *, log_prior: ArrayLike | None = None) -> Array:
    """L(s | u) ∝ meaning(u, s) · prior(s).

    Args:
        log_meaning: `[..., U, S]` log truth values, or any real scores.
        log_prior: `[..., S]`, normalized or not. Uniform if omitted.

    Returns:
        `[..., U, S]` log probabilities that sum to one over states.

    >>> jnp.exp(literal_listener([[True, True], [False, True]])).tolist()
    [[0.5, 0.5], [0.0, 1.0]]
    """
    return normalize(with_prior(as_table(log_meaning), log_prior), axis=-1)


def pragmatic_listener(log_speaker: ArrayLike, *, log_prior: ArrayLike | None = None) -> Array:
    """L(s | u) ∝ S(u | s) · prior(s): Bayes' rule, with the speaker in the meaning's place.

    Args:
        log_speaker: `[..., U, S]` log probabilities of utterances given states.
        log_prior: `[..., S]`, normalized or not. Uniform if omitted.

    Returns:
        `[..., U, S]` log probabilities that sum to one over states.
    """
    return literal_listener(log_speaker, log_prior=log_prior)


def literal_speaker(log_meaning: ArrayLike, *, cost: ArrayLike | None = None) -> Array:
    """S(u | s) ∝ meaning(u, s) · exp(-cost(u)): says true things, with no thought of a listener.

    Pass the result to `recurse` in place of a meaning for a chain that starts from a speaker.
    """
    return pragmatic_speaker(log_meaning, cost=cost)


def pragmatic_speaker(
    log_listener: ArrayLike, *, alpha: ArrayLike = 1.0, cost: ArrayLike | None = None
) -> Array:
    """S(u | s) ∝ exp(alpha · log L(s | u) - cost(u)).

    Args:
        log_listener: `[..., U, S]` log probabilities, or any utilities. An utterance at -inf is
            never said, whatever `alpha` is.
        alpha: Rationality: a number, or `[...]` with one for each game. It does not scale `cost`.
        cost: `[..., U]`. Zero if omitted; `inf` rules an utterance out.

    Returns:
        `[..., U, S]` log probabilities that sum to one over utterances.
    """
    utility = _scale(as_table(log_listener), jnp.asarray(alpha))
    if cost is not None:
        cost = require_length(jnp.asarray(cost), utility.shape[-2], name="cost", per="utterance")
        utility = utility - cost[..., :, None]
    return normalize(utility, axis=-2)


def with_prior(table: Array, log_prior: ArrayLike | None) -> Array:
    """Weights each state's column of a table by its prior."""
    if log_prior is None:
        return table
    log_prior = require_length(as_scores(log_prior), table.shape[-1], name="log_prior", per="state")
    return table + log_prior[..., None, :]


@jax.jit
def _scale(table: Array, alpha: Array) -> Array:
    # Masked before the product too: 0 * -inf is NaN, in the value at alpha=0 and in its gradient.
    false = table == -jnp.inf
    return jnp.where(false, -jnp.inf, alpha[..., None, None] * jnp.where(false, 0.0, table))
