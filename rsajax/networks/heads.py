"""How well each referent fits an utterance.

A head takes an `Encoded` of B utterances and the `Features` [B, G, S, P, F] of G contexts for
each, and returns scores [B, G, S]. One that has a parameter `dropout` gets the rate, or None.
"""

import flax.linen as nn
import jax
import jax.numpy as jnp
from jax.typing import ArrayLike

from rsajax import scoring
from rsajax.data.batches import NONE
from rsajax.networks.encoders import Encoded
from rsajax.networks.layers import MOST_ATTRIBUTES, by_token, dense, drop, pooled, relevance
from rsajax.referents import Features


def suited(*, parts: int, feature_size: int, are_colors: bool, sigma_start: float) -> nn.Module:
    """The head for the referents that a run trains on."""
    if are_colors:
        return Quadratic(sigma_start)
    if parts == 1 and feature_size > MOST_ATTRIBUTES:
        return Projection(sigma_start)
    return Mentions(sigma_start)


class Quadratic(nn.Module):
    """-(f - μ)ᵀ Σ (f - μ), with μ and Σ from the utterance (Monroe et al. 2017)."""

    sigma_start: float

    @nn.compact
    def __call__(self, utterance: Encoded, referents: Features) -> jax.Array:
        features = pooled(referents)
        size = features.shape[-1]
        mu = dense(size, scale=0.1, name="mu")(utterance.summary)
        triangle = dense(scoring.triangle_size(size), scale=0.1, name="sigma")(utterance.summary)
        triangle += self.sigma_start * scoring.identity_triangle(size)
        scores = scoring.quadratic_of_triangle(features.reshape(len(mu), -1, size), mu, triangle)
        return scores.reshape(features.shape[:-1])


class Mentions(nn.Module):
    """Each token may claim something of some part, and the utterance is their conjunction.

    A token's state gives a weight w, a choice among the parts and a predicate. The score is

        Σ over tokens of w · log Σ over parts of softmax(where · f) · sigmoid(what · f + bias).

    A claim falls on the token that completes it, so the encoder need not look ahead.
    """

    sigma_start: float

    @nn.compact
    def __call__(self, utterance: Encoded, referents: Features) -> jax.Array:
        states, layout, size = utterance.states, utterance.layout, referents.values.shape[-1]
        # Some features tell parts apart, and others describe them.
        scales = relevance(self, (2, size))
        queries = dense(2 * size, name="queries")(states).reshape(-1, 2, size) * scales
        bias, weight = dense(2, name="claim")(states).T

        def log_truth(seen: Features, query: jax.Array, bias: jax.Array) -> jax.Array:
            where, what = jnp.einsum("qf,gspf->qgsp", query, seen.values)
            holds = nn.log_sigmoid(what + bias - self.sigma_start)
            if holds.shape[-1] == 1:
                return holds[..., 0]
            where = nn.log_softmax(jnp.where(seen.mask, where, -1e9))
            return nn.logsumexp(where + holds, axis=-1)

        claims = by_token(log_truth, referents, layout.owner, queries, bias)
        weight = nn.softplus(weight - 1) * (layout.position != NONE)
        count = len(utterance.summary)
        return jax.ops.segment_sum(weight[:, None, None] * claims, layout.owner, count)


class Projection(nn.Module):
    """The log sigmoid of a cosine, in a small space that both are projected to (Zhai et al. 2023).

    Its weights grow with the number of features, where the quadratic's grow with its square.
    """

    sigma_start: float
    rank: int = 64

    @nn.compact
    def __call__(
        self, utterance: Encoded, referents: Features, dropout: ArrayLike | None = None
    ) -> jax.Array:
        features = pooled(referents)
        # An utterance's referents all lose the same features, which keeps their comparison fair.
        features *= drop(self, jnp.ones_like(features[:, :1, :1]), dropout)
        meant = _unit(dense(self.rank, name="utterance")(utterance.summary))
        seen = _unit(dense(self.rank, name="referent")(features))
        sharpness = 5 * jnp.exp(self.param("log_sharpness", nn.initializers.zeros, ()))
        bias = self.param("bias", nn.initializers.zeros, ()) - 3 * self.sigma_start
        return nn.log_sigmoid(sharpness * jnp.einsum("bd,bgsd->bgs", meant, seen) + bias)


def _unit(vectors: jax.Array) -> jax.Array:
    return vectors * jax.lax.rsqrt(jnp.sum(vectors**2, axis=-1, keepdims=True) + 1e-6)
