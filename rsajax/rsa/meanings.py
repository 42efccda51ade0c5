"""Ways into a `[U, S]` table of log meanings."""

from collections.abc import Callable, Mapping
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from jax.typing import ArrayLike

from rsajax.errors import UserError
from rsajax.rsa.shapes import as_scores


def tabulate(score: Callable[[Any, Any], ArrayLike], utterances: Any, states: Any) -> Array:
    """Scores every utterance against every state, with a function or a network of any make.

    Args:
        score: Takes one utterance and one state. Returns a bool, or a real score on the log scale.
        utterances: A list of any Python objects, taken one at a time; or an array of numbers (or a
            dict of them) with a row for each, taken together under `vmap`.
        states: Likewise.

    Returns:
        `[U, S]` log meanings, differentiable in whatever `score` closes over.

    >>> tabulate(lambda word, name: word in name, ["blue", "sky"], ["sky blue", "navy blue"])
    Array([[  0.,   0.],
           [  0., -inf]], dtype=float32)
    """
    scores = _each(lambda u: _each(lambda s: _truth_as_log(score(u, s)), states), utterances)
    table = as_scores(scores, "What the function returns")
    if table.ndim != 2 or table.size == 0:
        raise UserError(
            f"Scoring gave a table of shape {list(table.shape)}: pass at least one utterance and "
            "one state, and return one number for each pair."
        )
    return table


def _each(function: Callable[[Any], Any], items: Any) -> Any:
    numeric = isinstance(items, np.ndarray) and items.dtype.kind in "biuf"
    if numeric or isinstance(items, Array | Mapping):
        return jax.vmap(lambda item: jnp.asarray(function(item)))(items)
    return [function(item) for item in items]


def _truth_as_log(score: Any) -> Any:
    """Converts each bool alone: in a row with numbers, True would become a score of 1."""
    if isinstance(score, bool | np.bool):
        return 0.0 if score else -np.inf
    return as_scores(score) if getattr(score, "dtype", None) == np.bool else score


def exceeds(degrees: ArrayLike, thresholds: ArrayLike, *, softness: ArrayLike = 0.0) -> Array:
    """The meaning of an adjective such as "tall", under each of several thresholds.

    Args:
        degrees: `[..., S]`: each state's place on the scale. Negate both arguments for "short".
        thresholds: `[..., K]`.
        softness: 0 makes the word true where degree ≥ threshold. Above 0, its truth is the
            logistic function of (degree - threshold) / softness, and has a gradient.

    Returns:
        `[..., K, S]` log truth values.

    >>> exceeds([150, 170, 190], [160, 190]).tolist()
    [[-inf, 0.0, 0.0], [-inf, -inf, 0.0]]
    """
    degrees, thresholds = jnp.asarray(degrees), jnp.atleast_1d(jnp.asarray(thresholds))
    margin = (
        degrees[..., None, :].astype(jnp.result_type(degrees, float)) - thresholds[..., :, None]
    )
    sharp = jnp.asarray(softness) == 0
    soft = jax.nn.log_sigmoid(margin / jnp.where(sharp, 1.0, softness))
    return jnp.where(sharp, as_scores(margin >= 0), soft)
