"""Encoders from packed tokens to a vector an utterance, [B, H]."""

import flax.linen as nn
import jax
import jax.numpy as jnp
from jax.typing import ArrayLike

from rsajax.config import ListenerConfig
from rsajax.data.batches import Layout
from rsajax.data.pretrained import EncoderConfig
from rsajax.data.tokens import PAD, UNKNOWN
from rsajax.networks import transformer
from rsajax.networks.layers import dense, drop, project
from rsajax.networks.lstm import LSTM


class RecurrentEncoder(nn.Module):
    """An LSTM over words [R], or over words each followed by its n-grams, [R, 1 + K]."""

    config: ListenerConfig
    vocabulary_size: int

    @nn.compact
    def __call__(self, tokens: jax.Array, layout: Layout, dropout: ArrayLike | None) -> jax.Array:
        width = self.config.width
        embed = nn.Embed(
            self.vocabulary_size, width, embedding_init=nn.initializers.normal(0.1), name="embed"
        )
        gates = dense(4 * width, name="word_gates")
        words = tokens[:, 0] if self.config.ngrams else tokens
        if dropout is not None and self.config.word_dropout:
            draw = jax.random.uniform(self.make_rng("dropout"), words.shape)
            words = jnp.where((draw < self.config.word_dropout) & (words > UNKNOWN), UNKNOWN, words)
        if self.config.ngrams:
            known = tokens[:, 1:, None] != PAD
            spelling = (embed(tokens[:, 1:]) * known).sum(1) / jnp.sqrt(known.sum(1).clip(1))
            inputs = gates(drop(self, embed(words) + spelling, dropout))
        else:
            inputs = project(self, embed, gates, words, dropout)
        states = LSTM(width, name="lstm")(inputs, layout)
        if not self.config.attention:
            return states[layout.last]
        # The logits are bounded, since the states are, so the softmax needs no shift.
        weights = jnp.exp(dense(1, name="attention")(states))
        return jnp.concatenate([states[layout.last], pool(states, weights, layout)], axis=-1)


def pool(states: jax.Array, weights: ArrayLike, layout: Layout) -> jax.Array:
    """The weighted mean of each utterance's rows."""
    weights = jnp.where(layout.position[:, None] >= 0, weights, 0)
    totals, mass = (
        jax.ops.segment_sum(rows, layout.owner, len(layout.last))
        for rows in (states * weights, weights)
    )
    return totals / jnp.where(mass > 0, mass, 1)


class PretrainedEncoder(nn.Module):
    """The mean state of a BERT encoder, over tokens given as their frozen word vectors, [R, H]."""

    config: EncoderConfig

    @nn.compact
    def __call__(self, tokens: jax.Array, layout: Layout, dropout: ArrayLike | None) -> jax.Array:
        segments = jnp.where(layout.position >= 0, layout.owner, -1)
        encoder = transformer.Encoder(self.config, name="transformer")
        rows = jnp.arange(len(tokens))
        states = encoder(tokens, rows, layout.position.clip(0), segments, dropout=dropout)
        return pool(states, 1.0, layout)
