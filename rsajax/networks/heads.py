"""How well each referent fits an utterance.

A head takes an `Encoded` of B utterances and the `Features` [B, G, S, P, F] of G contexts for
each, and returns scores [B, G, S].
"""

import flax.linen as nn
import jax

from rsajax import scoring
from rsajax.networks.encoders import Encoded
from rsajax.networks.layers import dense, pooled
from rsajax.referents import Features


def suited(*, parts: int, feature_size: int, sigma_start: float) -> nn.Module:
    """The head for the referents that a run trains on."""
    return Quadratic(sigma_start)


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
