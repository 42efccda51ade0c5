"""Agents who are unsure of more than the state: the question, the lexicon, a threshold.

A hidden variable is a leading axis, which the agents of `agents.py` treat as one more batch axis.
"""

import functools

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from jax.typing import ArrayLike

from rsajax.errors import UserError
from rsajax.rsa.agents import pragmatic_speaker
from rsajax.rsa.logspace import normalize
from rsajax.rsa.shapes import as_scores, as_table, prior_for, require_length, unlabeled
from rsajax.rsa.sums import ORDINARY


def project(log_listener: ArrayLike, answers: ArrayLike) -> Array:
    """Scores a listener on a question under discussion (Kao, Wu, Bergen and Goodman 2014).

    Args:
        log_listener: `[..., U, S]`.
        answers: `[..., S]` numbers, bools or words: the question's answer in each state. Stack
            several questions as `[Q, S]` to get `[Q, U, S]`.

    Returns:
        `[..., U, S]`: the log probability that the listener picks any state with the same answer
        as `s`. Pass it to `pragmatic_speaker`.

    >>> jnp.exp(project(np.log([[0.25, 0.25, 0.5]]), [7, 7, 9])).tolist()
    [[0.5, 0.5, 0.5]]
    """
    table = as_table(log_listener)
    answers = require_length(_numbered(answers), table.shape[-1], name="answers", per="state")
    return _sum_within_cells(table, answers[..., None, :])


def _numbered(answers: ArrayLike) -> Array:
    """Numbers answers that are known now, since JAX holds no strings and rounds long numbers."""
    if any(isinstance(leaf, jax.core.Tracer) for leaf in jax.tree.leaves(answers)):
        return jnp.asarray(answers)
    given = np.array(unlabeled(answers, "answers"), object)
    numbers: dict[object, int] = {}
    try:
        codes = [numbers.setdefault(answer, len(numbers)) for answer in given.flat]
    except TypeError:
        raise UserError(
            "Give each question one answer for each state: a number or a word."
        ) from None
    return jnp.reshape(jnp.array(codes), given.shape)


@jax.jit
@functools.partial(jnp.vectorize, signature="(s),(a)->(s)")
def _sum_within_cells(row: Array, answers: Array) -> Array:
    answers = jnp.broadcast_to(answers, row.shape)
    cell = jnp.searchsorted(jnp.sort(answers), answers)
    return ORDINARY.by_cell(row, cell, len(row))[cell]


def joint_listener(
    log_speaker: ArrayLike,
    *,
    log_prior: ArrayLike | None = None,
    log_latent_prior: ArrayLike | None = None,
    num_latents: int = 1,
) -> Array:
    """L(k, s | u) ∝ S(u | s, k) · prior(s) · prior(k): infers hidden variables with the state.

    Args:
        log_speaker: `[..., K, U, S]`: a speaker for each lexicon, question or threshold `k`.
        log_prior: `[..., S]`. Like every prior it broadcasts against the leading axes, so `[K, S]`
            is a joint weight on `k` and the state.
        log_latent_prior: `[..., K]`. Uniform if omitted.
        num_latents: How many axes `K` stands for; 2 takes `[..., K1, K2, U, S]`.

    Returns:
        `[..., K, U, S]` log probabilities that sum to one over `K` and `S`. `marginalize` with
        `axis=-3` leaves the belief about the state, and with `axis=-1` the belief about `k`.
    """
    table = as_table(log_speaker)
    prior = prior_for(table, log_prior)
    joint = table if prior is None else table + prior
    if log_latent_prior is not None:
        name = "log_latent_prior"
        joint = joint + as_scores(unlabeled(log_latent_prior, name), name)[..., None, None]
    if not 0 <= num_latents <= joint.ndim - 2:
        raise UserError(
            f"num_latents is {num_latents} but the speaker has shape {list(joint.shape)}: put an "
            "axis for each hidden variable before its utterances and states."
        )
    return normalize(joint, axis=(*range(-2 - num_latents, -2), -1))


def uncertain_speaker(
    log_listener: ArrayLike,
    log_belief: ArrayLike,
    *,
    alpha: ArrayLike = 1.0,
    cost: ArrayLike | None = None,
    scale_cost: bool = False,
) -> Array:
    """S(u | o) ∝ exp(alpha · E[log L(s | u) | o] - cost(u)) (Goodman and Stuhlmüller 2013).

    The speaker has an observation `o` in place of the state, and so never says what may be false.

    Args:
        log_listener: `[..., U, S]`.
        log_belief: `[..., O, S]`: log P(s | o), normalized or not.
        alpha: As in `pragmatic_speaker`.
        cost: `[..., U]`.
        scale_cost: As in `pragmatic_speaker`.

    Returns:
        `[..., U, O]` log probabilities that sum to one over utterances.
    """
    table, belief = as_table(log_listener), normalize(as_table(log_belief))
    require_length(belief, table.shape[-1], name="log_belief", per="state")
    false, conceivable = table == -jnp.inf, belief != -jnp.inf
    expected = jnp.matmul(jnp.where(false, 0.0, table), jnp.exp(belief).mT, precision="highest")
    unsayable = (false @ conceivable.mT) | ~conceivable.any(-1)[..., None, :]
    utility = jnp.where(unsayable, -jnp.inf, expected)
    return pragmatic_speaker(utility, alpha=alpha, cost=cost, scale_cost=scale_cost)
