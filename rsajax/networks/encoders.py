"""Encoders from packed tokens to a vector an utterance, [B, H]."""

import flax.linen as nn
import jax
import jax.numpy as jnp
from jax.typing import ArrayLike

from rsajax.config import ListenerConfig
from rsajax.data.batches import Layout
from rsajax.data.pretrained import EncoderConfig
from rsajax.data.tokens import PAD, START
from rsajax.networks import transformer
from rsajax.networks.layers import dense, drop, project
from rsajax.networks.lstm import LSTM


class RecurrentEncoder(nn.Module):
    """An LSTM over words [R], or over words each followed by its n-grams, [R, 1 + K]."""

    config: ListenerConfig
    vocabulary_size: int

    @nn.compact
    def __call__(self, tokens: jax.Array, layout: Layout, dropout: ArrayLike | None) -> jax.Array:
        width, spread = self.config.width, self.config.embedding_start
        init = nn.initializers.normal(spread)
        embed = nn.Embed(self.vocabulary_size, width, embedding_init=init, name="embed")
        # Larger embeddings get smaller weights, which keeps the gates from starting saturated.
        gates = dense(4 * width, scale=(0.1 / spread) ** 0.5, name="word_gates")

        def spelled(tokens: jax.Array) -> jax.Array:
            ngrams = tokens[:, 1:]
            known = ngrams[..., None] != PAD
            spelling = (embed(ngrams) * known).sum(1) / jnp.sqrt(known.sum(1).clip(1))
            return gates(drop(self, embed(tokens[:, 0]) + spelling, dropout))

        lstm = LSTM(width, name="lstm")
        # Every utterance opens with START, so the state after it is worked out once.
        opened = lstm.step(gates(embed.embedding[START]), (jnp.zeros(width), jnp.zeros(width)))
        if self.config.ngrams:
            first, later = map(spelled, layout.split(tokens))
        else:
            first, later = project(self, embed, gates, tokens, layout, dropout)
        return lstm(first, later, layout, opened)[layout.last]


class PretrainedEncoder(nn.Module):
    """The mean state of a BERT encoder, over tokens given as their frozen word vectors, [R, H]."""

    config: EncoderConfig

    @nn.compact
    def __call__(self, tokens: jax.Array, layout: Layout, dropout: ArrayLike | None) -> jax.Array:
        segments = jnp.where(layout.position >= 0, layout.owner, -1)
        encoder = transformer.Encoder(self.config, name="transformer")
        rows = jnp.arange(len(tokens))
        states = encoder(tokens, rows, layout.position.clip(0), segments, dropout=dropout)
        owned = segments == jnp.arange(len(layout.last))[:, None]
        return owned @ states / owned.sum(axis=1, keepdims=True).clip(1)
