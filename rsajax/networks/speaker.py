"""The literal speaker: an LSTM language model conditioned on the referents."""

from typing import NamedTuple

import flax.linen as nn
import jax
import jax.numpy as jnp
from jax.typing import ArrayLike

from rsajax.config import SpeakerConfig
from rsajax.networks.glance import Glance
from rsajax.networks.layers import dense, drop, pooled, uniform_init
from rsajax.networks.lstm.cell import LSTM, State
from rsajax.networks.lstm.encoder import project
from rsajax.networks.lstm.packing import Lanes
from rsajax.referents import Features

# The logits are padded with _NEVER to a multiple of this, which spares decoding a copy of them.
_ALIGNMENT = 32
_NEVER = -1e30  # a TPU's precise product would turn -inf into NaN


class SetEncoder(nn.Module):
    """Sums the distractors' encodings, so that their order cannot matter (Zaheer et al. 2017)."""

    width: int

    @nn.compact
    def __call__(self, referents: Features) -> jax.Array:
        parts = nn.relu(dense(self.width, name="color")(referents.values))
        each = pooled(Features(parts, referents.mask)) * referents.mask.any(-1, keepdims=True)
        joined = jnp.concatenate([each[:, 0], each[:, 1:].sum(axis=1)], axis=-1)
        return jnp.tanh(dense(self.width, name="context")(joined))


class PartsEncoder(nn.Module):
    """The target, and how it differs from the mean distractor.

    A product binds each part's features to one another, such as its color to its place, so that
    the sum over the parts keeps which went with which.
    """

    width: int

    @nn.compact
    def __call__(self, referents: Features) -> jax.Array:
        gate, content = jnp.split(dense(4 * self.width, name="parts")(referents.values), 2, axis=-1)
        each = nn.RMSNorm()(pooled(Features(nn.relu(gate) * content, referents.mask)))
        rivals = referents.mask[:, 1:].any(axis=-1, keepdims=True)
        others = (each[:, 1:] * rivals).sum(axis=1) / rivals.sum(axis=1).clip(1)
        joined = jnp.concatenate([each[:, 0], each[:, 0] - others], axis=-1)
        return jnp.tanh(dense(self.width, name="context")(joined))


class SequenceEncoder(nn.Module):
    """Reads the referents with an LSTM, target last (Monroe et al. 2017; Newman and Gong)."""

    width: int

    @nn.compact
    def __call__(self, referents: Features) -> jax.Array:
        features, present = pooled(referents), referents.mask.any(axis=-1)
        lstm = LSTM(self.width, name="lstm")
        inputs = dense(4 * self.width, name="color")(features)

        def read(lstm: LSTM, state: State, given: tuple[jax.Array, jax.Array]) -> tuple:
            inputs, exists = given
            return jax.tree.map(
                lambda new, old: jnp.where(exists[:, None], new, old),
                lstm.step(inputs, state),
                state,
            ), None

        backward = nn.scan(
            read, variable_broadcast="params", split_rngs={"params": False}, in_axes=1, reverse=True
        )
        zeros = jnp.zeros((len(features), self.width))
        (hidden, _), _ = backward(lstm, (zeros, zeros), (inputs, present))
        return hidden


def logits_size(vocabulary_size: int) -> int:
    return -(-vocabulary_size // _ALIGNMENT) * _ALIGNMENT


class Output(nn.Module):
    """The logits of every word, or of some."""

    vocabulary_size: int

    @nn.compact
    def __call__(self, hidden: jax.Array, among: jax.Array | None = None) -> jax.Array:
        size = logits_size(self.vocabulary_size)
        kernel = self.param("kernel", uniform_init(), (hidden.shape[-1], size))
        bias = self.param("bias", nn.initializers.zeros, (size,))
        if among is not None:
            return hidden @ kernel[:, among] + bias[among]
        # Within the product, the bias takes no pass of its own over the logits.
        bias = jnp.where(jnp.arange(size) < self.vocabulary_size, bias, _NEVER)
        return jnp.pad(hidden, ((0, 0), (0, 1)), constant_values=1) @ jnp.vstack([kernel, bias])


class Context(NamedTuple):
    """What the referents give to every step."""

    gates: jax.Array  # [B, 4H]
    sight: Features | None  # what a `Glance` looks at


type Prepared = tuple[Context, jax.Array]  # with the LSTM's cell


class Speaker(nn.Module):
    """S0(utterance | referents). The target comes first."""

    config: SpeakerConfig
    vocabulary_size: int

    def setup(self) -> None:
        width = self.config.width
        encoders = {"set": SetEncoder, "lstm": SequenceEncoder, "parts": PartsEncoder}
        self.colors = encoders[self.config.color_encoder](width)
        self.embed = nn.Embed(self.vocabulary_size, width, embedding_init=nn.initializers.normal(1))
        self.word_gates = dense(4 * width, use_bias=False)
        self.color_gates = dense(4 * width)
        self.lstm = LSTM(width)
        self.glance = Glance(width) if self.config.color_encoder == "parts" else None
        self.output = Output(self.vocabulary_size)

    def __call__(
        self,
        tokens: jax.Array,
        layout: Lanes,
        referents: Features,
        *,
        among: jax.Array | None = None,
        dropout: ArrayLike | None = None,
    ) -> jax.Array:
        """Logits [R, V] of the token after each of `tokens` [R], given features [B, S, P, F].

        With `among` [K], they are those words' alone, [R, K].
        """
        first, later = project(self, self.embed, self.word_gates, tokens, layout, dropout)
        (gates, sight), (_, owner) = self.condition(referents), layout.split(layout.owner)
        hidden = self.lstm(first + gates, later + gates[owner], layout)
        if self.glance and sight:
            hidden = self.glance(hidden, sight, layout.owner)
        return self.output(drop(self, hidden, dropout), among)

    def condition(self, referents: Features) -> Context:
        sight = self.glance.sight(referents) if self.glance else None
        return Context(self.color_gates(self.colors(referents)), sight)

    def word_inputs(self) -> jax.Array:
        """Every word's input to the gates, [V, 4H]."""
        return self.word_gates(self.embed.embedding)

    def prepare(self, context: Context, state: State) -> Prepared:
        """The part of a step of decoding that comes before the word."""
        gates, cell = self.lstm.recur(state)
        return context._replace(gates=gates + context.gates), cell

    def step(self, word_input: jax.Array, prepared: Prepared) -> tuple[State, jax.Array]:
        (gates, sight), cell = prepared
        hidden, _ = state = self.lstm.resume(word_input, (gates, cell))
        if self.glance and sight:
            hidden = self.glance(hidden, sight, jnp.arange(len(hidden)))
        return state, self.output(hidden)
