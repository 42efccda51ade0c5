"""Learning a partner's lexicon from a game's rounds (Hawkins, Frank and Goodman 2017)."""

import jax.numpy as jnp
import numpy as np
from jax import Array
from jax.typing import ArrayLike

from rsajax.errors import UserError
from rsajax.rsa.logspace import normalize, weigh
from rsajax.rsa.shapes import as_scores, as_table, require_length


def update_belief(
    log_partner: ArrayLike,
    history: ArrayLike,
    *,
    log_latent_prior: ArrayLike | None = None,
    decay: ArrayLike = 1.0,
) -> Array:
    """P(k | history) ∝ prior(k) · Π over rounds of partner(u, s | k) ^ (decay ^ age).

    Args:
        log_partner: `[..., K, U, S]`: under each lexicon `k`, the speaker or the listener that the
            partner is taken to be.
        history: Int `[..., T, 2]`: each round's utterance and state, oldest first. A round with an
            index of -1 is padding; any other that is out of range gives NaN.
        log_latent_prior: `[..., K]`. Uniform if omitted.
        decay: From 0 to 1: how much a round counts, beside the next.

    Returns:
        `[..., K]` log probabilities; all -inf, if no lexicon allows the history.

    >>> speakers = np.log([[[0.8, 0.2], [0.2, 0.8]], [[0.2, 0.8], [0.8, 0.2]]])
    >>> print(np.exp(update_belief(speakers, [(0, 0), (1, 1)])).round(2))
    [0.94 0.06]
    """
    partner, rounds = as_table(log_partner), jnp.asarray(history)
    rounds = rounds.reshape(0, 2).astype(int) if rounds.shape == (0,) else rounds
    if (
        partner.ndim < 3
        or rounds.ndim < 2
        or rounds.shape[-1] != 2
        or rounds.dtype.kind not in "iu"
    ):
        raise UserError(
            "Give a table for each lexicon, [..., lexicons, utterances, states], and a history of "
            "(utterance, state) pairs of indices."
        )
    real = (rounds != -1).all(-1)
    age = real.sum(-1, keepdims=True) - real.cumsum(-1)
    weights = jnp.where(real, jnp.asarray(decay, float)[..., None] ** age, 0.0)

    sizes = np.array(partner.shape[-2:])
    cells = jnp.where(
        ((rounds >= 0) & (rounds < sizes)).all(-1), rounds @ np.array([sizes[1], 1]), sizes.prod()
    )
    flat = partner.reshape(*partner.shape[:-2], -1)
    pick = jnp.vectorize(lambda row, cells: jnp.take(row, cells), signature="(n),(t)->(t)")
    seen = jnp.where(real[..., None, :], pick(flat, cells[..., None, :]), 0.0)
    scores = weigh(weights[..., None, :], seen).sum(-1)
    if log_latent_prior is None:
        return normalize(scores)
    prior = as_scores(log_latent_prior, "log_latent_prior")
    return normalize(
        scores + require_length(prior, scores.shape[-1], name="log_latent_prior", per="lexicon")
    )
