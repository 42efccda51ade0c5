"""Utterances drawn at random, a token at a time."""

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax

from rsajax.agents.decoding import steps
from rsajax.agents.decoding.steps import MAX_WORDS, in_tiles, scatter, take
from rsajax.agents.protocols import Contexts, Decoder, Tree
from rsajax.compiling import in_chunks, inference

_BLOCK = 32


def sample(
    decoder: Decoder, contexts: Contexts, *, count: int, random: np.random.Generator
) -> np.ndarray:
    """`sample_batch` for any number of contexts, in bounded memory."""
    seeds = random.integers(2**32, size=len(contexts), dtype=np.uint32)
    most = max(1, steps.rows_at_once(decoder.alphabet, contexts) // count)
    return in_chunks(
        lambda *chunk: _compiled(count, decoder, *chunk), contexts, seeds, least=4, most=most
    )


def sample_batch(
    decoder: Decoder, contexts: Tree, key: jax.Array, *, count: int, max_words: int, tile: int
) -> jax.Array:
    """Tokens [N, count, max_words + 1] for each context: words, and then the end token throughout.

    A context's samples share their first step. After it, only unfinished ones are extended.
    """
    alphabet, (conditions, states) = decoder.alphabet, decoder.open(contexts)
    size = len(jax.tree.leaves(states)[0])

    # Drawn at once, since each use of a key takes XLA a second to compile.
    shares = jax.random.uniform(key, (max_words + 1, size * count, 2))

    def draw(logits: jax.Array, length: jax.Array, slots: jax.Array) -> jax.Array:
        allowed = jnp.where(steps.sayable(alphabet, length, max_words), logits, -jnp.inf)
        return _draw(allowed, shares[length, slots])

    def advance(length: jax.Array, carry: tuple[jax.Array, Tree]) -> tuple[jax.Array, Tree]:
        tokens, states = carry
        last = tokens[length - 1]

        def extend(_: jax.Array, slot: jax.Array, done: Tree) -> Tree:
            prepared = decoder.prepare(take(conditions, slot // count), take(done[1], slot))
            state, logits = decoder.step(prepared, last[slot])
            return scatter(done, slot, (draw(logits, length, slot[:, None])[:, 0], state))

        following, states = in_tiles(last != alphabet.end, tile, extend, (tokens[length], states))
        return tokens.at[length].set(following), states

    opening = decoder.prepare(conditions, states)
    states, logits = decoder.step(opening, jnp.full(size, alphabet.start))
    first = draw(logits, jnp.int32(0), jnp.arange(size * count).reshape(size, count)).ravel()
    tokens = jnp.full((max_words + 1, size * count), alphabet.end).at[0].set(first)
    states = jax.tree.map(lambda state: jnp.repeat(state, count, axis=0), states)
    tokens, _ = lax.fori_loop(1, max_words + 1, advance, (tokens, states))
    return tokens.T.reshape(size, count, -1).astype(np.min_scalar_type(alphabet.size))


def _draw(logits: jax.Array, shares: jax.Array) -> jax.Array:
    """Draws [M, K] from logits [M, V]: a block of the alphabet, and then a token in it.

    That takes two shares, [M, K, 2], and two short running sums, where Gumbel noise takes V.
    """
    weights = jnp.exp(logits - logits.max(axis=-1, keepdims=True))
    blocks = jnp.pad(weights, ((0, 0), (0, -weights.shape[1] % _BLOCK)))
    blocks = blocks.reshape(len(logits), -1, _BLOCK)
    coarse, fine = jnp.unstack(shares, axis=-1)
    block = _quantile(blocks.sum(axis=-1)[:, None], coarse)
    return block * _BLOCK + _quantile(blocks[jnp.arange(len(logits))[:, None], block], fine)


def _quantile(weights: jax.Array, share: jax.Array) -> jax.Array:
    """Where the running sum passes this share of the total: never at a weight of 0."""
    sums = jnp.where(weights > 0, jnp.cumsum(weights, axis=-1), 0)
    return jnp.argmax(sums > (share * sums.max(axis=-1))[..., None], axis=-1)


@inference
def _compiled(count: int, decoder: Decoder, contexts: Tree, seeds: jax.Array) -> jax.Array:
    tile, key = min(2 * decoder.tile, len(seeds) * count), jax.random.key(seeds[0])
    return sample_batch(decoder, contexts, key, count=count, max_words=MAX_WORDS, tile=tile)
