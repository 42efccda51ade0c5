"""One step of reasoning each: Equations 1 to 3 of Cheung and Emerson (2024)."""

import functools

import jax
import jax.numpy as jnp
from jax import Array
from jax.typing import ArrayLike

from rsajax.rsa.logspace import normalize
from rsajax.rsa.shapes import as_table, cost_for, prior_for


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
    table = as_table(log_meaning)
    return listen(table, prior_for(table, log_prior), state_axis=-1)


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
    table, alpha = as_table(log_listener), jnp.asarray(alpha)[..., None, None]
    return speak(table, alpha, cost_for(table, cost), utterance_axis=-2)


@functools.partial(jax.jit, static_argnames="state_axis")
def listen(scores: Array, log_prior: Array, *, state_axis: int) -> Array:
    """Every listener's step, on arrays that broadcast together in any order of axes."""
    return normalize(scores + log_prior, axis=state_axis)


@functools.partial(jax.jit, static_argnames="utterance_axis")
def speak(listener: Array, alpha: Array, cost: Array, *, utterance_axis: int) -> Array:
    """Every speaker's step, likewise."""
    # Masked before the product too: 0 * -inf is NaN, in the value at alpha=0 and in its gradient.
    false = listener == -jnp.inf
    utility = jnp.where(false, -jnp.inf, alpha * jnp.where(false, 0.0, listener) - cost)
    return normalize(utility, axis=utterance_axis)
