"""A trained literal speaker, which scores descriptions and decodes them."""

import dataclasses
import functools
from collections.abc import Sequence
from typing import Any, NamedTuple, Self

import jax
import jax.numpy as jnp
import numpy as np
import optax
from flax import struct

from rsajax.agents.neural.perception import Perception, Scenes
from rsajax.agents.protocols import Alphabet
from rsajax.agents.tables import in_own_order
from rsajax.agents.utterances import Utterances
from rsajax.compiling import in_float32, inference, on_accelerator, round_up
from rsajax.data.batches import NONE, Array, Batch, Enlarge, Text
from rsajax.data.rounds import Rounds
from rsajax.data.tokens import END, PAD, START, UNKNOWN, Vocabulary
from rsajax.networks.lstm import packing
from rsajax.networks.lstm.cell import State
from rsajax.networks.lstm.packing import Lanes
from rsajax.networks.speaker import Context, Prepared, Speaker, logits_size
from rsajax.referents import Features

_LOGITS_AT_ONCE = 2**23  # an accelerator takes far more


class Script(NamedTuple):
    """B utterances, to be predicted token by token from their rounds."""

    tokens: Array  # [R]
    layout: Lanes
    following: Array  # [R]
    rounds: Array  # [B]

    @classmethod
    def of(cls, batch: Batch, text: Text, rounds: Array) -> Self:
        return cls(text.rows(batch), batch.layout, text.rows(batch, ahead=1), rounds)

    def surprisals(self, network: Speaker, params: Any, scenes: Scenes) -> jax.Array:
        """Each row's negative log-probability, [R], and zero for padding."""
        inputs = self.tokens, self.layout, scenes[self.rounds]
        logits: Any = network.apply({"params": params}, *inputs)
        losses = optax.softmax_cross_entropy_with_integer_labels(logits, self.following)
        return jnp.where(self.layout.position != NONE, losses, 0)

    def log_likelihoods(self, network: Speaker, params: Any, scenes: Scenes) -> jax.Array:
        """[B]."""
        surprisals = self.surprisals(network, params, scenes)
        return -jax.ops.segment_sum(surprisals, self.layout.owner, len(self.rounds))


class LSTMDecoder(struct.PyTreeNode):
    network: Speaker = struct.field(pytree_node=False)
    params: Any
    word_inputs: jax.Array  # [V, 4H], worked out once

    @property
    def alphabet(self) -> Alphabet:
        words = self.network.vocabulary_size
        size = logits_size(words)
        return Alphabet(size, START, END, (PAD, START, UNKNOWN, *range(words, size)))

    @property
    def tile(self) -> int:
        return 2**14 if on_accelerator() else 48

    def open(self, contexts: Features) -> tuple[Context, State]:
        rest = jnp.zeros((len(contexts.values), self.network.config.width))
        return self._apply("condition", contexts), (rest, rest)

    def prepare(self, context: Context, state: State) -> Prepared:
        return self._apply("prepare", context, state)

    def step(self, prepared: Prepared, token: jax.Array) -> tuple[State, jax.Array]:
        return self._apply("step", self.word_inputs[token], prepared)

    def _apply(self, method: str, *inputs: Any) -> Any:
        return self.network.apply({"params": self.params}, *inputs, method=method)


@dataclasses.dataclass(frozen=True)
class NeuralSpeaker:
    """S0. With the weights of several copies, the first decodes and their mixture scores."""

    network: Speaker
    vocabulary: Vocabulary
    perceive: Perception
    copies: tuple[Any, ...] = ()

    @functools.cached_property
    def decoder(self) -> LSTMDecoder:
        return LSTMDecoder(self.network, self.copies[0], _word_inputs(self.network, self.copies[0]))

    def contexts(self, rounds: Rounds, enlarge: Enlarge = int) -> Scenes:
        return self.perceive(in_own_order(rounds), enlarge)

    def text(self, tokens: Sequence[int]) -> str:
        return self.vocabulary.decode(tokens)

    def tokens(self, text: str) -> tuple[Sequence[int], float]:
        return self.vocabulary.encode(text)[1:], self.vocabulary.log_share(text)

    def log_likelihood(self, utterances: Utterances, rounds: Rounds) -> np.ndarray:
        """Unknown words share their token's probability."""
        utterances = utterances.compact()
        shares = utterances.map(self.vocabulary.log_share)
        return self.log_likelihood_of_tokens(utterances, rounds) + shares

    @in_float32
    def log_likelihood_of_tokens(self, utterances: Utterances, rounds: Rounds) -> np.ndarray:
        """As `log_likelihood`, but any unknown word is just the unknown token."""
        scenes = jax.device_put(self.contexts(rounds, round_up))
        queued = [
            (cell, _log_likelihood(self.network, self.copies, script, scenes))
            for script, cell in self.scripts(utterances, enlarge=round_up)
        ]
        results = np.full(utterances.index.shape, -np.inf, np.float32)
        for cell, scores in queued:
            results.flat[cell[cell != NONE]] = np.asarray(scores)[cell != NONE]
        return results

    def read(self, texts: Sequence[str]) -> Text:
        """Tokens, of a length that leaves out END, which is predicted but not read."""
        text = Text.of([self.vocabulary.encode(each) for each in texts])
        return dataclasses.replace(text, length=text.length - 1)

    def scripts(
        self, utterances: Utterances, *, enlarge: Enlarge = int
    ) -> list[tuple[Script, np.ndarray]]:
        """Scripts of one shape, each with the cells [B] of the flattened index that it holds."""
        index = utterances.flat().index
        (cells,) = np.nonzero(index.ravel() != NONE)
        if not len(cells):
            return []
        text = self.read(utterances.texts)[index.ravel()[cells]]
        size, logits = (2000, 32 * _LOGITS_AT_ONCE) if on_accelerator() else (500, _LOGITS_AT_ONCE)
        size = max(1, min(size, int(logits / len(self.vocabulary) / text.length.mean())))
        return [
            (Script.of(batch, text, (cell := batch.of(cells)) // index.shape[1]), cell)
            for batch in packing.pack_to_infer(text.length, size, enlarge)
        ]


@inference
def _word_inputs(network: Speaker, params: Any) -> Any:
    return network.apply({"params": params}, method="word_inputs")


@inference
def _log_likelihood(
    network: Speaker, copies: tuple[Any, ...], script: Script, scenes: Scenes
) -> jax.Array:
    each = jnp.stack([script.log_likelihoods(network, params, scenes) for params in copies])
    return jax.nn.logsumexp(each, axis=0) - jnp.log(len(copies))
