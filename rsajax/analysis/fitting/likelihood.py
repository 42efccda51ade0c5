"""Pieces of a likelihood, for any table of log probabilities."""

import jax.numpy as jnp
from jax import Array
from jax.typing import ArrayLike

from rsajax import rsa
from rsajax.errors import UserError
from rsajax.rsa.shapes import as_scores, unlabeled


def log_likelihood(log_probabilities: ArrayLike, counts: ArrayLike) -> Array:
    """Σ count · log p over a table. A count of 0 adds 0, even on a choice of probability 0.

    >>> float(log_likelihood(rsa.safe_log([1, 0]), [5, 0]))
    0.0
    """
    table, counts = as_scores(log_probabilities), jnp.asarray(unlabeled(counts, "counts"))
    require_same_shape(table.shape, counts.shape)
    return jnp.sum(counts * jnp.where(counts == 0, 0.0, table))


def with_guessing(
    log_table: ArrayLike, rate: ArrayLike, *, axis: int, where: ArrayLike | None = None
) -> Array:
    """Mixes in a share `rate` of even guesses, since people sometimes pick what is false.

    Args:
        log_table: `[..., U, S]` log probabilities.
        rate: From 0 to 1.
        axis: That of the choice: -1 for a listener and -2 for a speaker.
        where: Bools that broadcast to the table: what can be guessed. By default, all but padding,
            which is a state or an utterance that is -inf throughout. Pass True for everything.
    """
    table, rate = as_scores(log_table), jnp.asarray(rate)
    if where is None:
        some = table != -jnp.inf
        where = table.ndim < 2 or some.any(-1, keepdims=True) & some.any(-2, keepdims=True)
    guess = rsa.normalize(jnp.broadcast_to(jnp.asarray(where, bool), table.shape), axis=axis)
    # Where the model has no choice to make, a real participant can only guess.
    table = jnp.where((table == -jnp.inf).all(axis, keepdims=True), guess, table)
    parts = table + rsa.safe_log(1 - rate), guess + rsa.safe_log(rate)
    return rsa.marginalize(jnp.stack(jnp.broadcast_arrays(*parts)), axis=0)


def require_same_shape(table: tuple[int, ...], counts: tuple[int, ...]) -> None:
    if table != counts:
        raise UserError(
            f"The model gives a table of shape {list(table)} but its counts have shape "
            f"{list(counts)}: lay both out alike, as utterances by states."
        )
