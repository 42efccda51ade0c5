"""The probability that a decoder gives to tokens that are already chosen."""

from collections.abc import Sequence

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax

from rsajax import rsa
from rsajax.agents.protocols import Contexts, Decoder, Tree
from rsajax.compiling import in_chunks, inference, round_up
from rsajax.data.batches import NONE


def log_probs(
    decoder: Decoder, contexts: Contexts, rounds: np.ndarray, said: Sequence[Sequence[int]]
) -> np.ndarray:
    """[B], for B sequences that leave out the start token, each in the context at `rounds` [B]."""

    def run(rows: np.ndarray) -> jax.Array:
        tokens = np.full((round_up(len(said[rows[-1]])), len(rows)), NONE, np.int32)
        for column, row in enumerate(rows.tolist()):
            tokens[: len(said[row]), column] = said[row]
        return _compiled(None, decoder, contexts[rounds[rows]], jnp.asarray(tokens))

    results = np.zeros(len(said), np.float32)
    if len(said):
        order = np.argsort([len(tokens) for tokens in said])
        results[order] = in_chunks(run, order, least=16, most=decoder.tile)
    return results


@inference
def _compiled(_: None, decoder: Decoder, contexts: Tree, tokens: jax.Array) -> jax.Array:
    """Tokens are [T, B]. It takes only as many steps as the longest needs."""
    conditions, states = decoder.open(contexts)
    count, exists = tokens.shape[1], tokens != NONE

    def advance(place: jax.Array, carry: Tree) -> Tree:
        states, last, total = carry
        states, logits = decoder.step(decoder.prepare(conditions, states), last)
        token = jnp.where(exists[place], tokens[place], decoder.alphabet.end)
        chosen = rsa.normalize(logits)[jnp.arange(count), token]
        return states, token, total + jnp.where(exists[place], chosen, 0)

    first = states, jnp.full(count, decoder.alphabet.start, jnp.int32), jnp.zeros(count)
    return lax.fori_loop(0, exists.any(axis=1).sum(), advance, first)[2]
