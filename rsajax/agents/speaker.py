"""A trained literal speaker, which describes targets and scores descriptions."""

import dataclasses
import functools
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import optax

from rsajax.agents import beam
from rsajax.agents.perception import Perception
from rsajax.agents.shapes import in_chunks, inference, on_accelerator, round_up
from rsajax.agents.utterances import NONE, Utterances
from rsajax.config import SpeakerConfig
from rsajax.data import batches
from rsajax.data.batches import Array, Batch, Layout, Text
from rsajax.data.rounds import Rounds, with_target
from rsajax.data.tokens import Vocabulary
from rsajax.networks.speaker import Speaker

MAX_WORDS = 20


class Descriptions(NamedTuple):
    utterances: Utterances  # [N, K], best first
    log_probs: np.ndarray  # [N, K]


class Voice(NamedTuple):
    """The weights that decoding needs."""

    params: Any
    word_inputs: jax.Array  # [V, 4H], worked out once


class Script(NamedTuple):
    """B utterances, to be predicted token by token from their colors."""

    tokens: Array  # [R]
    layout: Layout
    features: Array  # [B, S, F]
    present: Array  # [B, S]
    following: Array  # [R]

    @staticmethod
    def of(batch: Batch, text: Text, features: Array, present: Array) -> "Script":
        colors = features[batch.example], present[batch.example]
        return Script(text.rows(batch), batch.layout, *colors, text.rows(batch, ahead=1))

    def surprisals(self, network: Speaker, params: Any) -> jax.Array:
        """Each row's negative log-probability, [R], and zero for padding."""
        logits: Any = network.apply({"params": params}, *self[:-1])
        losses = optax.softmax_cross_entropy_with_integer_labels(logits, self.following)
        return jnp.where(self.layout.position >= 0, losses, 0)


@dataclasses.dataclass(frozen=True)
class LiteralSpeaker:
    """S0. With the weights of several copies, the first describes and their mixture scores."""

    config: SpeakerConfig
    vocabulary: Vocabulary
    perceive: Perception
    copies: tuple[Any, ...] = ()

    @property
    def network(self) -> Speaker:
        return Speaker(self.config, len(self.vocabulary))

    @functools.cached_property
    def voice(self) -> Voice:
        return Voice(self.copies[0], _word_inputs(self.network, self.copies[0]))

    def describe(self, rounds: Rounds, *, beam_size: int) -> Descriptions:
        """The likeliest utterances for each round's target, [N, K]."""
        slots, tile = (2**18, 2**14) if on_accelerator() else (2**12, 48)

        def search(features: np.ndarray, present: np.ndarray) -> beam.Beams:
            tiles: tuple[int, ...] = (min(tile, min(4, beam_size) * len(features)),)
            # A few hypotheses go on long after the rest. A large search repays compiling for them.
            if len(features) > tile and beam_size * len(rounds) > 4000 * tile:
                tiles += (tile // 4,)
            return _search((self.network, beam_size, tiles), self.voice, features, present)

        most = 1 << (slots // max(beam_size, 8)).bit_length() - 1
        tokens, log_probs = in_chunks(search, *self.view(rounds), least=4, most=most)
        return Descriptions(self.to_utterances(tokens, log_probs > -np.inf), log_probs)

    def alternatives(self, rounds: Rounds, *, beam_size: int) -> Utterances:
        """The likeliest utterances for each color as the target, [N, S, K]."""
        said, _ = self.describe(each_as_target(rounds), beam_size=beam_size)
        return Utterances(said.texts, by_color(rounds, said.index, NONE))

    def greedy(self, rounds: Rounds) -> Utterances:
        """The likeliest word at each step, for each round's target, [N]."""
        return self.describe(rounds, beam_size=1).utterances[:, 0]

    def log_likelihood(self, rounds: Rounds) -> np.ndarray:
        """log S0 of each round's utterance, given its target, [N]."""
        network, results = self.network, np.zeros(len(rounds), np.float32)
        queued = [
            (example, _log_likelihood(network, self.copies, script))
            for script, example in self.scripts(rounds, enlarge=round_up)
        ]
        for example, scores in queued:
            results[example[example != NONE]] = np.asarray(scores)[example != NONE]
        return results

    def view(self, rounds: Rounds) -> tuple[np.ndarray, np.ndarray]:
        """Features and presence, with distractors in an order that only their colors decide."""
        is_distractor = np.broadcast_to(
            np.arange(rounds.present.shape[1]) > 0, rounds.present.shape
        )
        order = np.lexsort((*np.moveaxis(rounds.colors, -1, 0), ~rounds.present, is_distractor))
        return self.perceive(np.take_along_axis(rounds.colors, order[..., None], 1)), rounds.present

    def read(self, rounds: Rounds) -> Text:
        """Each round's tokens, of a length that leaves out END, which is predicted but not read."""
        heard = Utterances.of(rounds.utterances)
        text = Text.of([self.vocabulary.encode(utterance) for utterance in heard.texts])
        return dataclasses.replace(text, length=text.length - 1)[heard.index]

    def scripts(
        self, rounds: Rounds, *, enlarge: Callable[[int], int] = int
    ) -> Iterator[tuple[Script, np.ndarray]]:
        """Scripts of one shape, each with the rounds [B] that it holds."""
        text, view = self.read(rounds), self.view(rounds)
        size, lanes = (2000, 256) if on_accelerator() else (500, 64)
        for batch in batches.pack(text.length, size=size, lanes=lanes, enlarge=enlarge):
            yield Script.of(batch, text, *view), batch.example

    def to_utterances(self, tokens: np.ndarray, exists: np.ndarray) -> Utterances:
        """Decodes tokens [..., T], each distinct row once. A hash sorts far faster than a row."""
        rows = tokens.reshape(-1, tokens.shape[-1])
        hashes = rows @ np.random.default_rng(0).integers(2**63, size=rows.shape[1])
        _, first, index = np.unique(hashes, return_index=True, return_inverse=True)
        texts = [self.vocabulary.decode(row) for row in rows[first].tolist()]
        return Utterances(
            texts, np.where(exists, index.reshape(exists.shape), NONE).astype(np.int32)
        )


def each_as_target(rounds: Rounds) -> Rounds:
    """A round for each color that is present, with that color as the target."""
    round_, color = np.nonzero(rounds.present)
    return with_target(rounds[round_], color)


def by_color(rounds: Rounds, values: np.ndarray, absent: float = -np.inf) -> np.ndarray:
    """Values for `each_as_target(rounds)`, arranged [N, S, ...]."""
    table = np.full(rounds.present.shape + values.shape[1:], absent, values.dtype)
    table[rounds.present] = values
    return table


def decoder(
    network: Speaker, voice: Voice, features: jax.Array, present: jax.Array
) -> beam.Decoder:
    apply: Any = functools.partial(network.apply, {"params": voice.params})
    colors = apply(features, present, method="condition")
    return beam.Decoder(
        initial=(jnp.zeros((len(features), network.config.width)),) * 2,
        prepare=lambda context, state: apply(colors[context], state, method="prepare"),
        step=lambda prepared, token: apply(voice.word_inputs[token], prepared, method="step"),
    )


@inference
def _word_inputs(network: Speaker, params: Any) -> Any:
    return network.apply({"params": params}, method="word_inputs")


@inference
def _search(
    options: tuple[Speaker, int, tuple], voice: Voice, features: jax.Array, present: jax.Array
) -> beam.Beams:
    network, beam_size, tiles = options
    model = decoder(network, voice, features, present)
    return beam.beam_search(model, beam_size=beam_size, max_words=MAX_WORDS, tiles=tiles)


@inference
def _log_likelihood(network: Speaker, copies: tuple[Any, ...], script: Script) -> jax.Array:
    each = [
        -jax.ops.segment_sum(
            script.surprisals(network, params), script.layout.owner, len(script.present)
        )
        for params in copies
    ]
    return jax.nn.logsumexp(jnp.stack(each), axis=0) - jnp.log(len(copies))
