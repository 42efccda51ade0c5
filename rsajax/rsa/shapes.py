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


def require_length(vector: Array, length: int, *, name: str, per: str) -> Array:
    """Returns `vector`, whose last axis must have `length` entries (or one, to broadcast)."""
    vector = jnp.atleast_1d(vector)
    if vector.shape[-1] not in (1, length):
        raise UserError(
            f"{name} has {vector.shape[-1]} entries on its last axis, but there are {length} "
            f"{per}s: give one for each {per}."
        )
    return vector
