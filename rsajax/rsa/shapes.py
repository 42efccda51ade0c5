"""Checks of `[..., U, S]` tables and the vectors that go with them."""

import jax.numpy as jnp
import numpy as np
from jax import Array
from jax.typing import ArrayLike

from rsajax.errors import UserError


def as_scores(values: ArrayLike, name: str = "The table") -> Array:
    """Returns floating-point log scores. Booleans are truth values: 0 if true, -inf if false."""
    scores = jnp.asarray(values)
    if scores.dtype == bool:
        return jnp.where(scores, 0.0, -jnp.inf).astype(float)
    # A JAX array's values are not looked at: they may be on a device, or not known yet.
    seen = None if isinstance(values, Array) else _on_host(values)
    whole = jnp.issubdtype(scores.dtype, jnp.integer)
    if whole if seen is None else _could_be_probabilities(seen, whole):
        raise UserError(
            f"{name} holds truth values, counts or probabilities, but logs are wanted: pass it "
            "through rsa.safe_log. (Scores that are logs already can go in as a JAX float array.)"
        )
    return scores.astype(jnp.result_type(scores, float))


def as_table(values: ArrayLike) -> Array:
    """Returns log scores of shape `[..., U, S]`."""
    table = as_scores(values)
    if table.ndim < 2 or 0 in table.shape[-2:]:
        raise UserError(
            f"An RSA table has shape [..., utterances, states], not {list(table.shape)}: "
            "give it a row for each utterance and a column for each state."
        )
    return table


def prior_for(table: Array, log_prior: ArrayLike | None) -> Array | None:
    """Returns a log prior of shape `[..., 1, S]`, to add to `table`."""
    if log_prior is None:
        return None
    prior = as_scores(unlabeled(log_prior, "log_prior"), "log_prior")
    _refuse_a_table(prior, table, "log_prior", "add a weight for each pair to the table itself")
    return require_length(prior, table.shape[-1], name="log_prior", per="state")[..., None, :]


def cost_for(table: Array, cost: ArrayLike | None) -> Array | None:
    """Returns costs of shape `[..., U, 1]`, to subtract from `table`."""
    if cost is None:
        return None
    cost = jnp.asarray(unlabeled(cost, "cost"))
    _refuse_a_table(cost, table, "cost", "pass one for each pair as log_utterance_prior=-cost")
    return require_length(cost, table.shape[-2], name="cost", per="utterance")[..., None]


def utterance_prior_for(table: Array, log_utterance_prior: ArrayLike | None) -> Array | None:
    """Returns a log prior over utterances of shape `[..., U, S]`, or one that broadcasts so."""
    if log_utterance_prior is None:
        return None
    name = "log_utterance_prior"
    prior = as_table(unlabeled(log_utterance_prior, name))
    require_length(prior.mT, table.shape[-2], name=f"Each column of {name}", per="utterance")
    return require_length(prior, table.shape[-1], name=name, per="state")


def require_length(vector: Array, length: int, *, name: str, per: str) -> Array:
    """Returns `vector`, whose last axis must have `length` entries (or one, to broadcast)."""
    vector = jnp.atleast_1d(vector)
    if vector.shape[-1] not in (1, length):
        raise UserError(
            f"{name} has {vector.shape[-1]} entries on its last axis, but there are {length} "
            f"{per}s: give one for each {per}."
        )
    return vector


def unlabeled(values: ArrayLike, name: str) -> ArrayLike:
    """Refuses a pandas object with labels of its own, which nothing here could line up."""
    labels = getattr(values, "axes", ())
    if any(axis.tolist() != list(range(len(axis))) for axis in labels):
        raise UserError(
            f"{name} has labels, but would be matched by position: line it up by name, as Game "
            "and game.counts do, or pass .to_numpy() if its order is right."
        )
    return values


def _refuse_a_table(vector: Array, table: Array, name: str, remedy: str) -> None:
    # With as many axes as the table, its rows would silently become a batch of games.
    if vector.ndim >= table.ndim and vector.shape[-2:] == table.shape[-2:] != (1, 1):
        raise UserError(
            f"{name} is shaped like the table, {list(vector.shape)}: {remedy}; or, for a batch "
            "of games, pass table[None]."
        )


def _on_host(values: ArrayLike) -> np.ndarray | None:
    try:
        return np.asarray(values)
    except TypeError:  # A list of traced numbers.
        return None


def _could_be_probabilities(values: np.ndarray, whole: bool) -> bool:
    if not values.size or values.flat[0] < 0 or not values.min() >= 0 or not values.any():
        return False
    totals = (values.sum(axis) for axis in range(-min(values.ndim, 2), 0))
    adds_to_one = any(np.allclose(total[total > 0], 1) for total in totals)
    return bool(whole or adds_to_one or (values.ndim and np.isin(values, (0, 1)).all()))
