"""Common ground as Newman and Gong propose it: a DNC's memory of what people call colors.

A slot holds a color's encoding, as the key, beside the encoding of a name given to that color.
A read matches keys and returns names alone, so all that it tells of a color comes from the names.
"""

from typing import Any, Self

import chex
import flax.linen as nn
import jax
import jax.numpy as jnp
import optax
from flax import struct

from rsajax.data.tokens import END, PAD, START
from rsajax.networks import addressing

# Queries are matched this many at a time, which bounds the table of queries by slots.
_QUERIES_AT_ONCE = 512
# The standard deviation of each entry of a read. The entries are strongly correlated, so at 1 a
# listener's quadratic scores start too large, and it learns half as fast.
READ_DEVIATION = 0.4


class Examples(struct.PyTreeNode):
    """N answers to the survey."""

    features: jax.Array  # [N, F]: the color, as the memory is to be asked about it
    rgb: jax.Array  # [N, 3], in 0-1: the color, as a read must rebuild it
    names: jax.Array  # int [N, L]: the words, END, then PAD

    def __getitem__(self, index: Any) -> Self:
        return jax.tree.map(lambda column: column[index], self)


class Filled(struct.PyTreeNode):
    """A memory of N examples, with the statistics that standardize its reads."""

    keys: jax.Array  # [N, K]
    values: jax.Array  # [N, V]
    mean: jax.Array  # [V]
    scale: jax.Array  # [V]


class ColorMemory(nn.Module):
    """The autoencoder: color -> key -> stored names -> color and name."""

    vocabulary_size: int
    name_length: int  # L
    key_size: int = 16  # K
    value_size: int = 54  # V
    hidden: int = 64
    queries: int = 128  # how many examples of a training batch are read; the rest are written

    def setup(self) -> None:
        self.color_encoder = _perceptron(self.hidden, self.key_size)
        self.log_strength = self.param("log_strength", nn.initializers.constant(3.0), ())
        self.words = nn.Embed(self.vocabulary_size, self.hidden // 2)
        self.name_encoder = _perceptron(self.hidden, self.value_size)
        self.color_decoder = _perceptron(self.hidden, 3)
        self.name_decoder = _NameDecoder(self.vocabulary_size, self.hidden)

    @nn.nowrap
    def loss(self, params: Any, batch: Examples) -> jax.Array:
        """The negative log-likelihood of a query's name and color, up to a constant.

        The color is Gaussian with the variance that fits best, so its term is the log of the
        squared error, which presses for finer colors however small it is.
        """
        measures: Any = self.apply({"params": params}, batch)
        return measures["name_loss"] + 1.5 * jnp.log(measures["color_error"] ** 2)

    def __call__(self, batch: Examples) -> dict[str, jax.Array]:
        """Writes the batch but for its last `queries` examples, and measures the reads of those."""
        chex.assert_axis_dimension_gt(batch.names, 0, self.queries)
        written, queried = batch[: -self.queries], batch[-self.queries :]
        return self.measure(self._write(written), queried)

    def measure(self, memory: Filled, queried: Examples) -> dict[str, jax.Array]:
        """How well the memory serves these examples.

        Returns `name_loss` (nats a name), `color_error` (root mean square, an RGB channel) and
        `spread`: how much reads vary between colors, as a share of how much stored values vary.
        A memory that gives every color the same read has a spread of 0.
        """
        recalled = self._recall(memory, queried.features)
        logits = self.name_decoder(recalled, queried.names)
        losses = optax.softmax_cross_entropy_with_integer_labels(logits, queried.names)
        return {
            "name_loss": losses.sum(axis=-1, where=queried.names != PAD).mean(),
            "color_error": jnp.sqrt(jnp.mean((self.color_decoder(recalled) - queried.rgb) ** 2)),
            "spread": jnp.sqrt(recalled.var(0).sum() / (memory.values.var(0).sum() + 1e-12)),
        }

    def fill(self, examples: Examples) -> Filled:
        """A memory with a slot for each example, whose reads are standardized over their colors."""
        memory = self._write(examples)
        recalled = self._recall(memory, examples.features)
        deviation = jnp.sqrt(recalled.var(0) + 1e-6)
        return memory.replace(mean=recalled.mean(0), scale=deviation / READ_DEVIATION)

    def read(self, memory: Filled, features: jax.Array) -> jax.Array:
        """What stands in for colors' features: their standardized reads. [..., F] -> [..., V]."""
        return (self._recall(memory, features) - memory.mean) / memory.scale

    def rebuild(self, memory: Filled, features: jax.Array) -> jax.Array:
        """The colors that the reads suggest, as RGB in 0-1. [..., F] -> [..., 3]."""
        return self.color_decoder(self._recall(memory, features)).clip(0, 1)

    def describe(self, memory: Filled, features: jax.Array) -> jax.Array:
        """What the memory calls colors, decoded greedily. [..., F] -> int [..., L], as names."""
        return self.name_decoder.greedy(self._recall(memory, features), self.name_length)

    def _write(self, examples: Examples) -> Filled:
        chex.assert_shape(examples.names, (None, self.name_length))
        keys = self.color_encoder(examples.features)
        # Words side by side, so that "blue green" is not "green blue".
        values = self.name_encoder(jax.lax.collapse(self.words(examples.names), -2))
        rows = jnp.concatenate([keys, values], axis=-1)
        contents = addressing.write_to_free_slots(jnp.zeros_like(rows), jnp.zeros(len(rows)), rows)
        keys, values = jnp.split(contents, [self.key_size], axis=-1)
        return Filled(keys, values, jnp.zeros(self.value_size), jnp.ones(self.value_size))

    def _recall(self, memory: Filled, features: jax.Array) -> jax.Array:
        strength = 1 + jnp.exp(self.log_strength)

        def look_up(key: jax.Array) -> jax.Array:
            weights = addressing.content_weights(memory.keys, key[None], strength[None])
            return addressing.read(memory.values, weights)[0]

        keys = self.color_encoder(features).reshape(-1, self.key_size)
        recalled = jax.lax.map(look_up, keys, batch_size=_QUERIES_AT_ONCE)
        return recalled.reshape(*features.shape[:-1], self.value_size)


class _NameDecoder(nn.Module):
    """A language model of names, which starts from a read."""

    vocabulary_size: int
    hidden: int

    def setup(self) -> None:
        self.start = nn.Dense(self.hidden)
        self.words = nn.Embed(self.vocabulary_size, self.hidden // 2)
        self.recurrence = nn.RNN(nn.GRUCell(self.hidden))
        self.output = nn.Dense(self.vocabulary_size)

    def __call__(self, recalled: jax.Array, names: jax.Array) -> jax.Array:
        """The logits of each word, given those before it. [N, V], [N, L] -> [N, L, words]."""
        previous = jnp.roll(names, 1, axis=-1).at[:, 0].set(START)
        start = jnp.tanh(self.start(recalled))
        return self.output(self.recurrence(self.words(previous), initial_carry=start))

    def greedy(self, recalled: jax.Array, length: int) -> jax.Array:
        state, word = jnp.tanh(self.start(recalled)), jnp.full(recalled.shape[:-1], START)
        words = []
        for _ in range(length):
            state, output = self.recurrence.cell(state, self.words(word))
            word = jnp.where((word == END) | (word == PAD), PAD, self.output(output).argmax(-1))
            words.append(word)
        return jnp.stack(words, axis=-1)


def _perceptron(hidden: int, outputs: int) -> nn.Module:
    return nn.Sequential([nn.Dense(hidden), nn.gelu, nn.Dense(outputs)])
