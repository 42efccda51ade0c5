"""Batched beam search that spends its time on live hypotheses alone."""

from collections.abc import Callable
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax

from rsajax.data.tokens import END, PAD, START, UNKNOWN

# From hypotheses' context indices [M], states and last tokens [M], to new states and logits [M, V].
Step = Callable[[jax.Array, Any, jax.Array], tuple[Any, jax.Array]]

# The K best extensions lie in the K groups of words with the highest peaks, so two small
# selections a context replace a large one a hypothesis.
_GROUP = 32


class Beams(NamedTuple):
    tokens: jax.Array  # [N, K, T]: words, then END, then PAD; best first
    log_probs: jax.Array  # [N, K]: -inf where there are fewer than K utterances


class _Hypotheses(NamedTuple):
    tokens: jax.Array  # [N, K, T]
    log_probs: jax.Array  # [N, K]
    last: jax.Array  # [N, K]: a live one's last token, and PAD for the others
    source: jax.Array  # [N, K]: the row of a live one's state


class _Expansions(NamedTuple):
    """A row for each live hypothesis, in order."""

    states: Any  # [2, rows, ...]: steps take turns to read one half and write the other
    logits: jax.Array  # [rows, groups, _GROUP]: -inf where a token may not follow
    peaks: jax.Array  # [rows, groups]: the highest of each group
    offset: jax.Array  # [rows]: what turns a logit into the extended hypothesis's log-probability


def beam_search(step: Step, initial: Any, *, beam_size: int, max_words: int, tile: int) -> Beams:
    """The likeliest utterances found from each of N `initial` states, of 1 to `max_words` words.

    A hypothesis that has ended keeps its place until better ones push it out. Log-probabilities
    only fall, so once all in the beam have ended, none that it dropped could have won. The live
    ones go through `step`, `tile` at a time.
    """
    count = len(jax.tree.leaves(initial)[0])
    rows, context = -(-count * beam_size // tile) * tile, jnp.arange(count)
    vocabulary_size = jax.eval_shape(step, context, initial, context)[1].shape[-1]
    groups = -(-vocabulary_size // _GROUP)

    def advance(carry: tuple) -> tuple:
        length, beams, expansions = carry
        live, half = beams.last != PAD, length % 2
        ban = jnp.where(sayable(vocabulary_size, length, max_words), 0, -jnp.inf)

        def expand(row: jax.Array, slot: jax.Array, done: _Expansions) -> _Expansions:
            last, source, so_far = (
                x.ravel()[slot] for x in (beams.last, beams.source, beams.log_probs)
            )
            state = jax.tree.map(lambda states: states[half, source], done.states)
            state, logits = step(slot // beam_size, state, last)
            padding = (0, 0), (0, groups * _GROUP - vocabulary_size)
            grouped = jnp.pad(logits + ban, padding, constant_values=-jnp.inf)
            grouped = grouped.reshape(tile, groups, _GROUP)
            return _Expansions(
                jax.tree.map(
                    lambda all_, new: _put(all_, new[None], 1 - half, row), done.states, state
                ),
                _put(done.logits, grouped, row),
                _put(done.peaks, grouped.max(axis=-1), row),
                _put(done.offset, so_far - jax.nn.logsumexp(logits, axis=-1), row),
            )

        expansions = _in_tiles(live.ravel(), tile, expand, expansions)
        row = (jnp.cumsum(live) - 1).reshape(live.shape)

        def select(_: jax.Array, context: jax.Array, beams: _Hypotheses) -> _Hypotheses:
            old = jax.tree.map(lambda array: array[context], beams)
            new = _select(old, row[context], expansions, length)
            return jax.tree.map(
                lambda all_, part: all_.at[context].set(part, mode="drop"), beams, new
            )

        return (
            length + 1,
            _in_tiles(live.any(axis=1), min(count, -(-tile // 4)), select, beams),
            expansions,
        )

    first = jnp.broadcast_to(jnp.arange(beam_size) == 0, (count, beam_size))
    beams = _Hypotheses(
        tokens=jnp.full((count, beam_size, max_words + 1), PAD, jnp.int32),
        log_probs=jnp.where(first, 0, -jnp.inf),
        last=first * jnp.int32(START) + ~first * PAD,
        source=first * context[:, None],
    )
    states = jax.tree.map(
        lambda x: _put(jnp.zeros((2, rows, *x.shape[1:]), x.dtype), x[None], 0), initial
    )
    shapes = (rows, groups, _GROUP), (rows, groups), (rows,)
    _, beams, _ = lax.while_loop(
        lambda carry: (carry[0] <= max_words) & jnp.any(carry[1].last != PAD),
        advance,
        (0, beams, _Expansions(states, *map(jnp.zeros, shapes))),
    )
    return Beams(beams.tokens, beams.log_probs)


def sayable(vocabulary_size: int, length: jax.Array, max_words: int) -> jax.Array:
    """Which tokens may follow `length` words, bool [V]."""
    token = jnp.arange(vocabulary_size)
    return jnp.where(token == END, length > 0, (token > UNKNOWN) & (length < max_words))


def _select(old: _Hypotheses, row: jax.Array, grown: _Expansions, length: jax.Array) -> _Hypotheses:
    """The next beams of some contexts. One that has ended goes on as itself, with PAD added."""
    count, beam_size = row.shape
    context, slots = jnp.arange(count)[:, None], jnp.broadcast_to(jnp.arange(beam_size), row.shape)

    def best(parent: jax.Array, logits: jax.Array, holds_pad: Any) -> tuple:
        live = old.last[context, parent, None] != PAD
        extended = logits + jnp.where(live, grown.offset[row[context, parent], None], -jnp.inf)
        ended = jnp.where(holds_pad & ~live, old.log_probs[context, parent, None], -jnp.inf)
        ended += np.where(np.arange(logits.shape[-1]) == PAD, 0, -np.inf)
        scores, choice = lax.top_k(jnp.maximum(extended, ended).reshape(count, -1), beam_size)
        return scores, *jnp.divmod(choice, logits.shape[-1])

    _, parent, group = best(slots, grown.peaks[row], True)
    logits = grown.logits[row[context, parent], group]
    log_probs, pick, member = best(parent, logits, group[..., None] == 0)
    parent = parent[context, pick]
    word = jnp.where(log_probs > -jnp.inf, group[context, pick] * _GROUP + member, PAD)
    tokens = old.tokens[context, parent]
    tokens = jnp.where(jnp.arange(tokens.shape[-1]) == length, word[..., None], tokens)
    return _Hypotheses(tokens, log_probs, jnp.where(word == END, PAD, word), row[context, parent])


def _in_tiles(chosen: jax.Array, tile: int, update: Callable, carry: Any) -> Any:
    """Calls `update(start, indices, carry)` on the chosen indices, padded with one out of range."""
    (indices,) = jnp.nonzero(chosen, size=-(-len(chosen) // tile) * tile, fill_value=len(chosen))

    def run(number: jax.Array, carry: Any) -> Any:
        return update(number * tile, lax.dynamic_slice_in_dim(indices, number * tile, tile), carry)

    return lax.fori_loop(0, -(-chosen.sum() // tile), run, carry)


def _put(whole: jax.Array, part: jax.Array, *start: Any) -> jax.Array:
    return lax.dynamic_update_slice(whole, part, (*start, *[0] * (whole.ndim - len(start))))
