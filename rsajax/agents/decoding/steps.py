"""What beam search and sampling share: what may be said, and work on the unfinished alone."""

from collections.abc import Callable

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax

from rsajax.agents.protocols import Alphabet, Contexts, Tree
from rsajax.compiling import on_accelerator

MAX_WORDS = 20


def sayable(alphabet: Alphabet, length: jax.Array | int, max_words: int) -> jax.Array:
    """Which tokens may follow `length` words, bool [size]. An utterance has at least one word."""
    token = np.arange(alphabet.size)
    is_word = ~np.isin(token, alphabet.forbidden)
    return jnp.where(token == alphabet.end, length > 0, is_word & (length < max_words))


def rows_at_once(alphabet: Alphabet, contexts: Contexts) -> int:
    """How many hypotheses to keep at a time. Each has all the logits, and may hold its context."""
    rows, numbers = (2**18, 2**28) if on_accelerator() else (2**11, 2**23)
    context = sum(leaf.size for leaf in jax.tree.leaves(contexts[np.arange(len(contexts))[:1]]))
    return min(rows, numbers // max(alphabet.size, context // 4))


def in_tiles[T](
    chosen: jax.Array, tile: int, update: Callable[[jax.Array, jax.Array, T], T], carry: T
) -> T:
    """Calls `update(start, indices, carry)` on the chosen indices, `tile` at a time.

    `start` counts the chosen before this tile. The last tile is padded with an index out of range.
    """
    size, index = -(-len(chosen) // tile) * tile, jnp.arange(len(chosen))
    place = jnp.where(chosen, rank(chosen), size)
    indices = jnp.full(size, len(chosen)).at[place].set(index, mode="drop")

    def run(number: jax.Array, carry: T) -> T:
        return update(number * tile, lax.dynamic_slice_in_dim(indices, number * tile, tile), carry)

    return lax.fori_loop(0, -(-chosen.sum() // tile), run, carry)


def rank(chosen: jax.Array) -> jax.Array:
    """Each chosen entry's place among the chosen."""
    return (jnp.cumsum(chosen) - 1).reshape(chosen.shape)


def take(tree: Tree, index: jax.Array) -> Tree:
    return jax.tree.map(lambda array: array[index], tree)


def scatter(whole: Tree, index: jax.Array, part: Tree) -> Tree:
    """Writes rows at a tile's indices, and drops its padding."""
    return jax.tree.map(lambda old, new: old.at[index].set(new, mode="drop"), whole, part)
