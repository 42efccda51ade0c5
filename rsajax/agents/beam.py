"""Batched beam search that spends the network's time on live hypotheses alone."""

from collections.abc import Callable
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jax import lax

from rsajax.data.tokens import END, PAD, START, UNKNOWN

# From hypotheses' context indices [M], states and last tokens [M], to new states and logits [M, V].
Step = Callable[[jax.Array, Any, jax.Array], tuple[Any, jax.Array]]


class Beams(NamedTuple):
    tokens: jax.Array  # [N, K, T]: words, then END, then PAD; best first
    log_probs: jax.Array  # [N, K]: -inf where there are fewer than K utterances


class _Search(NamedTuple):
    beams: Beams
    length: jax.Array  # []
    last: jax.Array  # [N, K]: a live hypothesis's last token, and PAD for the others
    row: jax.Array  # [N, K]: where a live hypothesis's state is
    states: Any  # [about N K, ...]


def beam_search(step: Step, initial: Any, *, beam_size: int, max_words: int, tile: int) -> Beams:
    """The likeliest utterances found from each of N `initial` states, of 1 to `max_words` words.

    A hypothesis that has ended keeps its place until better ones push it out. Log-probabilities
    only fall, so once all in the beam have ended, none that it dropped could have won. The live
    ones go through `step`, `tile` at a time.
    """
    count = len(jax.tree.leaves(initial)[0])
    slots = count * beam_size
    capacity = -(-slots // tile) * tile
    first = jnp.broadcast_to(jnp.arange(beam_size) == 0, (count, beam_size))

    def expand(search: _Search) -> tuple[Any, jax.Array, jax.Array]:
        """The new state and the best next words of the live hypotheses, packed in order."""
        last, row = search.last.ravel(), search.row.ravel()
        (live,) = jnp.nonzero(last != PAD, size=capacity)

        def expand_tile(index: jax.Array, results: tuple) -> tuple:
            slot = lax.dynamic_slice_in_dim(live, index * tile, tile)
            state = jax.tree.map(lambda states: states[row[slot]], search.states)
            state, logits = step(slot // beam_size, state, last[slot])
            return jax.tree.map(
                lambda whole, part: lax.dynamic_update_slice_in_dim(whole, part, index * tile, 0),
                results,
                (state, *_best_words(logits, beam_size, search.length, max_words)),
            )

        empty = (
            jax.tree.map(jnp.zeros_like, search.states),
            jnp.zeros((capacity, beam_size)),
            jnp.zeros((capacity, beam_size), jnp.int32),
        )
        return lax.fori_loop(0, -(-jnp.sum(last != PAD) // tile), expand_tile, empty)

    def advance(search: _Search) -> _Search:
        states, gains, words = expand(search)
        live = search.last != PAD
        packed = (jnp.cumsum(live) - 1).reshape(live.shape)
        gains = jnp.where(live[..., None], gains[packed], jnp.where(first[0], 0, -jnp.inf))
        candidates = search.beams.log_probs[..., None] + gains
        log_probs, choice = lax.top_k(candidates.reshape(count, -1), beam_size)
        parent = jnp.arange(count)[:, None], choice // beam_size
        grows = live[parent] & (log_probs > -jnp.inf)
        word = jnp.where(grows, words[packed[parent], choice % beam_size], PAD)
        tokens = search.beams.tokens[parent].at[..., search.length].set(word.astype(jnp.int32))
        last = jnp.where(word == END, PAD, word)
        return _Search(Beams(tokens, log_probs), search.length + 1, last, packed[parent], states)

    tokens = jnp.full((count, beam_size, max_words + 1), PAD, jnp.int32)
    start = _Search(
        beams=Beams(tokens, jnp.where(first, 0, -jnp.inf)),
        length=jnp.int32(0),
        last=jnp.where(first, START, PAD),
        row=first * jnp.arange(count)[:, None],
        states=jax.tree.map(lambda x: jnp.resize(x, (capacity, *x.shape[1:])), initial),
    )
    return lax.while_loop(
        lambda search: jnp.any(search.last != PAD) & (search.length <= max_words), advance, start
    ).beams


def sayable(vocabulary_size: int, length: jax.Array, max_words: int) -> jax.Array:
    """Which tokens may follow `length` words, bool [V]."""
    token = jnp.arange(vocabulary_size)
    return jnp.where(token == END, length > 0, (token > UNKNOWN) & (length < max_words))


def _best_words(
    logits: jax.Array, count: int, length: jax.Array, max_words: int
) -> tuple[jax.Array, jax.Array]:
    allowed = jnp.where(sayable(logits.shape[-1], length, max_words), logits, -jnp.inf)
    shortfall = max(0, count - logits.shape[-1])
    best, words = lax.top_k(
        jnp.pad(allowed, ((0, 0), (0, shortfall)), constant_values=-jnp.inf), count
    )
    return best - jax.nn.logsumexp(logits, axis=-1, keepdims=True), words
