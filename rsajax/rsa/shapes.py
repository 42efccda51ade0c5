"""Shape checks for `[..., U, S]` tables and the vectors that go with them."""

import jax.numpy as jnp
from jax import Array
from jax.typing import ArrayLike

from rsajax.errors import UserError
from rsajax.rsa.logspace import as_scores


def as_table(values: ArrayLike) -> Array:
    """Returns log scores of shape `[..., U, S]`."""
    table = as_scores(values)
    if table.ndim < 2 or 0 in table.shape[-2:]:
        raise UserError(
            f"An RSA table has shape [..., utterances, states], not {list(table.shape)}: "
            "give it a row for each utterance and a column for each state."
        )
    return table


def prior_for(table: Array, log_prior: ArrayLike | None) -> Array:
    """Returns a log prior of shape `[..., 1, S]`, to add to `table`."""
    log_prior = as_scores(0.0 if log_prior is None else log_prior)
    return require_length(log_prior, table.shape[-1], name="log_prior", per="state")[..., None, :]


def cost_for(table: Array, cost: ArrayLike | None) -> Array:
    """Returns costs of shape `[..., U, 1]`, to subtract from `table`."""
    cost = jnp.asarray(0.0 if cost is None else cost)
    return require_length(cost, table.shape[-2], name="cost", per="utterance")[..., None]


def require_length(vector: Array, length: int, *, name: str, per: str) -> Array:
    """Returns `vector`, whose last axis must have `length` entries (or one, to broadcast)."""
    vector = jnp.atleast_1d(vector)
    if vector.shape[-1] not in (1, length):
        raise UserError(
            f"{name} has {vector.shape[-1]} entries on its last axis, but there are {length} "
            f"{per}s: give one for each {per}."
        )
    return vector
