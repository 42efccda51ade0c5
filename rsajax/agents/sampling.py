"""Utterances drawn at random from a literal speaker."""

from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax

from rsajax.agents import beam
from rsajax.agents.shapes import in_chunks, inference, on_accelerator
from rsajax.agents.speaker import (
    MAX_WORDS,
    LiteralSpeaker,
    Voice,
    by_color,
    decoder,
    each_as_target,
)
from rsajax.agents.utterances import NONE, Utterances
from rsajax.data.rounds import Rounds
from rsajax.data.tokens import END, PAD, START
from rsajax.networks.speaker import NEVER, Speaker

_BLOCK = 32


def alternatives(
    speaker: LiteralSpeaker, rounds: Rounds, *, count: int, random: np.random.Generator
) -> Utterances:
    """Independent samples for each color as the target, [N, S, count]."""
    slots, tile = (2**18, 2**14) if on_accelerator() else (2**13, 128)
    features, present = speaker.view(each_as_target(rounds))
    size = max(1, slots // count)
    tokens = in_chunks(
        lambda *chunk: _sample((speaker.network, count, tile), speaker.voice, *chunk),
        features,
        present,
        random.integers(2**32, size=len(features), dtype=np.uint32),
        least=size,
        most=size,
    )
    said = speaker.to_utterances(tokens, np.ones(tokens.shape[:2], bool))
    return Utterances(said.texts, by_color(rounds, said.index, NONE))


def sample(
    model: beam.Decoder, key: jax.Array, *, count: int, max_words: int, tile: int
) -> jax.Array:
    """Tokens [N, count, max_words + 1] for each context: words, END, then PAD.

    A context's samples share their first step. After it, only unfinished ones go through the model,
    `tile` at a time.
    """
    contexts = len(jax.tree.leaves(model.initial)[0])
    slots = contexts * count

    def draw(logits: jax.Array, length: Any, index: Any, times: int) -> jax.Array:
        sayable = beam.sayable(logits.shape[-1], length, max_words) & (logits > NEVER / 2)
        allowed = jnp.where(sayable, logits, -jnp.inf)
        return _draw(jax.random.fold_in(jax.random.fold_in(key, length), index), allowed, times)

    def extend(length: jax.Array, carry: tuple) -> tuple:
        last = carry[0][length - 1]
        unfinished = (last != END) & (last != PAD)
        (live,) = jnp.nonzero(unfinished, size=-(-slots // tile) * tile, fill_value=slots)

        def extend_tile(index: jax.Array, carry: tuple) -> tuple:
            tokens, states = carry
            slot = lax.dynamic_slice_in_dim(live, index * tile, tile)
            state = jax.tree.map(lambda whole: whole[slot], states)
            state, logits = model.step(model.prepare(slot // count, state), last[slot])
            return (
                tokens.at[length, slot].set(draw(logits, length, index, 1)[:, 0], mode="drop"),
                jax.tree.map(lambda old, new: old.at[slot].set(new, mode="drop"), states, state),
            )

        return lax.fori_loop(0, -(-unfinished.sum() // tile), extend_tile, carry)

    opening = model.prepare(jnp.arange(contexts), model.initial)
    states, logits = model.step(opening, jnp.full(contexts, START))
    tokens = jnp.full((max_words + 1, slots), PAD).at[0].set(draw(logits, 0, 0, count).ravel())
    states = jax.tree.map(lambda state: jnp.repeat(state, count, axis=0), states)
    tokens, _ = lax.fori_loop(1, max_words + 1, extend, (tokens, states))
    return tokens.T.reshape(contexts, count, -1)


def _draw(key: jax.Array, logits: jax.Array, times: int) -> jax.Array:
    """Draws [M, times] from logits [M, V]: a block of the vocabulary, and then a word in it.

    That takes two random numbers and two short running sums, where Gumbel noise takes V numbers.
    """
    weights = jnp.exp(logits - logits.max(axis=-1, keepdims=True))
    blocks = jnp.pad(weights, ((0, 0), (0, -weights.shape[1] % _BLOCK)))
    blocks = blocks.reshape(len(logits), -1, _BLOCK)
    coarse, fine = jax.random.uniform(key, (2, len(logits), times))
    block = _quantile(blocks.sum(axis=-1)[:, None], coarse)
    return block * _BLOCK + _quantile(blocks[jnp.arange(len(logits))[:, None], block], fine)


def _quantile(weights: jax.Array, share: jax.Array) -> jax.Array:
    """Where the running sum passes this share of the total: never at a weight of 0."""
    sums = jnp.where(weights > 0, jnp.cumsum(weights, axis=-1), 0)
    return jnp.argmax(sums > (share * sums.max(axis=-1))[..., None], axis=-1)


@inference
def _sample(
    options: tuple[Speaker, int, int],
    voice: Voice,
    features: jax.Array,
    present: jax.Array,
    seeds: jax.Array,
) -> jax.Array:
    network, count, tile = options
    model = decoder(network, voice, features, present)
    key = jax.random.key(seeds[0])
    return sample(model, key, count=count, max_words=MAX_WORDS, tile=tile)
