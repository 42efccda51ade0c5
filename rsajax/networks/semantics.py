"""From the referents' scores to L0: the semantics of Cheung and Emerson (2024)."""

from collections.abc import Callable
from typing import ClassVar

import flax.linen as nn
import jax
import jax.numpy as jnp

from rsajax import rsa, truth
from rsajax.config.setting import Value
from rsajax.errors import UserError
from rsajax.networks.layers import pooled
from rsajax.referents import Features

_STUCK_SHARE = 0.9


class Semantics(nn.Module):
    """For one that needs more than a function of the scores: weights, features or a loss."""

    def __call__(self, scores: jax.Array, present: jax.Array, referents: Features) -> jax.Array:
        """Log-probabilities [..., S]. The features are [..., S, P, F]."""
        raise NotImplementedError

    @nn.nowrap
    def log_truth(self, scores: jax.Array) -> jax.Array:
        return scores

    @nn.nowrap
    def penalty(self, scores: jax.Array, present: jax.Array) -> jax.Array:
        """What a batch's scores add to the training loss."""
        return jnp.zeros(())

    @property
    def most_referents(self) -> float:
        return float("inf")

    @nn.nowrap
    def cost(self, referents: int) -> int:
        """About how many numbers it works on for a context, if that is more than a few each."""
        return 0


class Plain(Semantics):
    """A function of `(scores, present)`. Absent referents get nothing, whatever it gives them."""

    function: Callable[..., jax.Array]
    settings: tuple[tuple[str, Value], ...] = ()

    def __call__(self, scores: jax.Array, present: jax.Array, referents: Features) -> jax.Array:
        chosen = self.function(scores, present, **dict(self.settings))
        if jnp.shape(chosen) != scores.shape:
            raise UserError(
                f"A semantics gave the shape {list(jnp.shape(chosen))} for scores of the shape "
                f"{list(scores.shape)}; return a log-probability for each score."
            )
        return rsa.normalize(jnp.where(present, chosen, -jnp.inf))


def fuzzy(scores: jax.Array, present: jax.Array) -> jax.Array:
    """L0 is proportional to exp(score), as `Plain` makes it."""
    return scores


class Clamped(Semantics):
    """Fuzzy, with no truth value over 1."""

    def __call__(self, scores: jax.Array, present: jax.Array, referents: Features) -> jax.Array:
        return rsa.normalize(jnp.where(present, self.log_truth(scores), -jnp.inf))

    @nn.nowrap
    def log_truth(self, scores: jax.Array) -> jax.Array:
        return jnp.minimum(scores, 0)

    @nn.nowrap
    def penalty(self, scores: jax.Array, present: jax.Array) -> jax.Array:
        """Lowers the scores if nearly all are positive, and is otherwise zero.

        The clamp gives a positive score no gradient, so that listener would stay at chance.
        """
        stuck = jnp.mean(scores > 0, where=present) > _STUCK_SHARE
        return stuck * jnp.mean(jax.nn.relu(scores), where=present)


class Applied(Clamped):
    """Truth values are probabilities, and L0 picks among the true referents, given that one is."""

    correlation: str
    allows_all_false: ClassVar[bool] = False

    @nn.compact
    def __call__(self, scores: jax.Array, present: jax.Array, referents: Features) -> jax.Array:
        correlation: str | jax.Array = self.correlation
        if self.correlation == "similarity":
            points = pooled(referents)
            correlation = truth.similarity_coupling(
                points / jnp.sqrt(points.shape[-1]),
                strength=jnp.exp(self.param("log_strength", nn.initializers.zeros, ())),
                length_scale=jnp.exp(self.param("log_length_scale", nn.initializers.zeros, ())),
            )
        return truth.listener(
            self.log_truth(scores),
            correlation=correlation,
            allow_all_false=self.allows_all_false,
            where=present,
        )

    @property
    def most_referents(self) -> float:
        """A learned correlation lists every set of referents that could be true."""
        return truth.MAX_ENUMERATED_STATES if self.correlation == "similarity" else float("inf")

    @nn.nowrap
    def cost(self, referents: int) -> int:
        return 2 * referents * 2**referents if self.correlation == "similarity" else 0


class Pure(Applied):
    """As `Applied`, but L0 picks among all the referents when none is true."""

    allows_all_false: ClassVar[bool] = True
    # It drives truth values to 1, where they stick too soon unless the learning rate is low.
    saturates: ClassVar[bool] = True
