"""A BERT encoder (Devlin et al. 2019) over utterances packed end to end."""

import functools

import chex
import flax.linen as nn
import jax
import jax.numpy as jnp
from jax.typing import ArrayLike

from rsajax.data.pretrained import EncoderConfig
from rsajax.networks.layers import drop


class Encoder(nn.Module):
    """Contextual states of packed tokens. `data.pretrained.load` gives its config and params."""

    config: EncoderConfig

    @nn.compact
    def __call__(
        self,
        word_table: jax.Array,
        tokens: jax.Array,
        positions: jax.Array,
        segments: jax.Array,
        *,
        dropout: ArrayLike | None = None,
    ) -> jax.Array:
        """States [..., N, H], the same as if each utterance were encoded alone.

        Attention costs N² a row, so several short rows are faster than one long one.

        Args:
            word_table: [V, H]. It is no parameter, so it stays out of the optimizer.
            tokens: int [..., N].
            positions: int [..., N], from 0 in each utterance, below max_position_embeddings.
            segments: int [..., N]. A token attends to those of its row with the same number;
                give padding a number of its own, such as -1.
            dropout: its rate, on the embeddings and on each sublayer's output. It draws on
                `rngs={"dropout": key}`.
        """
        chex.assert_equal_shape([tokens, positions, segments])
        config = self.config
        placed = nn.Embed(config.max_position_embeddings, config.hidden_size, name="positions")
        states = jnp.take(word_table, tokens, axis=0) + placed(positions)
        states = nn.LayerNorm(config.layer_norm_eps, name="input_norm")(states)
        states = drop(self, states, dropout)
        together = segments[..., None, :, None] == segments[..., None, None, :]
        for index in range(config.num_hidden_layers):
            layer = _Layer(config, name=f"layer_{index}")
            states = layer(states, together, dropout)
        return states


class _Layer(nn.Module):
    config: EncoderConfig

    @nn.compact
    def __call__(
        self, states: jax.Array, together: jax.Array, dropout: ArrayLike | None
    ) -> jax.Array:
        config, hidden = self.config, self.config.hidden_size
        norm = functools.partial(nn.LayerNorm, config.layer_norm_eps)

        projected = nn.Dense(3 * hidden, name="query_key_value")(states)
        by_head = projected.reshape(*states.shape[:-1], 3, config.num_attention_heads, -1)
        query, key, value = jnp.unstack(by_head, axis=-3)
        attended = nn.dot_product_attention(query, key, value, mask=together)
        update = nn.Dense(hidden, name="attention_output")(attended.reshape(states.shape))
        states = norm(name="attention_norm")(states + drop(self, update, dropout))

        expanded = nn.Dense(config.intermediate_size, name="expand")(states)
        update = nn.Dense(hidden, name="contract")(nn.gelu(expanded, approximate=False))
        return norm(name="output_norm")(states + drop(self, update, dropout))
