"""The literal listener: an utterance's meaning, each color's score, and a choice among them."""

from typing import NamedTuple

import flax.linen as nn
import jax
import jax.numpy as jnp
from jax.typing import ArrayLike

from rsajax import rsa, scoring, truth
from rsajax.config import ListenerConfig
from rsajax.data.batches import Array, Layout
from rsajax.networks.layers import dense, drop


class Judgment(NamedTuple):
    scores: Array  # [..., S]: before any clamping
    log_probs: Array  # [..., S]: L0


class Listener(nn.Module):
    """L0(color | utterance), under any of the paper's semantics."""

    config: ListenerConfig
    encoder: nn.Module

    @nn.compact
    def __call__(
        self,
        tokens: jax.Array,
        layout: Layout,
        features: jax.Array,
        present: jax.Array,
        *,
        dropout: ArrayLike | None = None,
    ) -> Judgment:
        """Hears each of B utterances in G contexts: features [B, G, S, F], present [B, G, S]."""
        size = features.shape[-1]
        meaning = drop(self, self.encoder(tokens, layout, dropout), dropout)
        mu = dense(size, scale=0.1, name="mu")(meaning)
        triangle = dense(scoring.triangle_size(size), scale=0.1, name="sigma")(meaning)
        triangle += self.config.sigma_start * scoring.identity_triangle(size)
        colors = features.reshape(len(features), -1, size)
        scores = scoring.quadratic_of_triangle(colors, mu, triangle).reshape(present.shape)
        if self.config.comparison:
            scores += Comparison(name="comparison")(meaning, features, present)
        return Judgment(scores, self._choose(scores, features, present))

    def _choose(self, scores: jax.Array, features: jax.Array, present: jax.Array) -> jax.Array:
        semantics = self.config.semantics
        log_truth = scores if semantics == "fuzzy" else jnp.minimum(scores, 0)
        if semantics in ("fuzzy", "clamped"):
            return rsa.literal_listener(jnp.where(present, log_truth, -jnp.inf))
        correlation: str | jax.Array = self.config.correlation
        if self.config.correlation == "similarity":
            correlation = truth.similarity_coupling(
                features / jnp.sqrt(features.shape[-1]),
                strength=jnp.exp(self.param("log_strength", nn.initializers.zeros, ())),
                length_scale=jnp.exp(self.param("log_length_scale", nn.initializers.zeros, ())),
            )
        return truth.listener(
            log_truth, correlation=correlation, allow_all_false=semantics == "pure", where=present
        )


class Comparison(nn.Module):
    """What an utterance says of a color beside each of the others, as "the middle one" does."""

    width: int = 64

    @nn.compact
    def __call__(self, meaning: jax.Array, features: jax.Array, present: jax.Array) -> jax.Array:
        gain, shift, readout = jnp.split(dense(3 * self.width)(meaning)[:, None, None], 3, axis=-1)
        own, other = jnp.split(dense(2 * self.width)(features), 2, axis=-1)
        own, other = own * (1 + gain) + shift, other * (1 + gain)
        pairs = nn.relu(own[..., :, None, :] - other[..., None, :, :])
        rivals = present[..., None, :] & ~jnp.eye(present.shape[-1], dtype=bool)
        return jnp.sum(pairs.mean(axis=-2, where=rivals[..., None]) * readout, axis=-1)
