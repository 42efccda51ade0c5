"""Batched beam search that spends its time on live hypotheses alone."""

import functools
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax

from rsajax.data.tokens import END, PAD, START, UNKNOWN
from rsajax.networks.speaker import NEVER

# The K best extensions lie in the K groups of words with the highest peaks, so two small
# selections a context replace a large one a hypothesis.
_GROUP = 32


class Decoder(NamedTuple):
    """A model of the next token, for N contexts. Its functions take M rows at a time."""

    initial: Any  # [N, ...]: each context's first state
    # From context indices and states, the part of a step that is the same whatever the token.
    prepare: Callable[[jax.Array, Any], Any]
    # From that and the tokens, the new states and the logits [M, V].
    step: Callable[[Any, jax.Array], tuple[Any, jax.Array]]


class Beams(NamedTuple):
    tokens: jax.Array  # [N, K, T]: words, then END, then PAD; best first
    log_probs: jax.Array  # [N, K]: -inf, with any tokens, past the last utterance


class _Hypotheses(NamedTuple):
    tokens: jax.Array  # [N, K, T]
    log_probs: jax.Array  # [N, K]
    last: jax.Array  # [N, K]: a live one's last token, and PAD for the others
    source: jax.Array  # [N, K]: a live one's parent: its place in the beam, then among the prepared


class _Expansions(NamedTuple):
    """A row for each live hypothesis, in order."""

    states: Any  # [rows, ...]
    logits: jax.Array  # [rows, groups, _GROUP]
    peaks: jax.Array  # [rows, groups]: the log-probability of each group's best extension
    offset: jax.Array  # [rows]: what turns a logit into the extended hypothesis's log-probability


def beam_search(decoder: Decoder, *, beam_size: int, max_words: int, tiles: Sequence[int]) -> Beams:
    """The likeliest utterances found for each context, of 1 to `max_words` words.

    A hypothesis that has ended keeps its place until better ones push it out. Log-probabilities
    only fall, so once all in the beam have ended, none that it dropped could have won. The live
    ones go through the decoder a tile at a time, and siblings share what it prepares. Once they all
    fit in one tile, the next size in `tiles` takes over; each must divide the first.
    """
    count = len(jax.tree.leaves(decoder.initial)[0])
    rows, context = -(-count * beam_size // tiles[0]) * tiles[0], jnp.arange(count)
    opening = decoder.prepare(context, decoder.initial)
    vocabulary_size = jax.eval_shape(decoder.step, opening, context)[1].shape[-1]
    groups = -(-vocabulary_size // _GROUP)

    def advance(tile: int, carry: tuple) -> tuple:
        length, beams, expansions, prepared = carry
        live = beams.last != PAD
        ban = jnp.where(sayable(groups * _GROUP, length, max_words), 0, -jnp.inf)

        def expand(row: jax.Array, slot: jax.Array, done: _Expansions) -> _Expansions:
            last, source, so_far = (
                x.ravel()[slot] for x in (beams.last, beams.source, beams.log_probs)
            )
            state, logits = decoder.step(_take(prepared, source), last)
            padding = (0, 0), (0, groups * _GROUP - vocabulary_size)
            grouped = jnp.pad(logits, padding, constant_values=-jnp.inf).reshape(tile, groups, -1)
            # Without the barrier, XLA reads all the logits again for the highest peak.
            peaks = lax.optimization_barrier(grouped.max(axis=-1))
            top = peaks.max(axis=-1)
            total = jnp.exp(logits - top[:, None]) @ jnp.ones(vocabulary_size)  # faster than a sum
            offset = so_far - top - jnp.log(total)
            # The special tokens are all in the first group. The others are banned whole, or not.
            specials = grouped[:, :1] + ban[:_GROUP]
            peaks = jnp.hstack([specials.max(axis=-1), peaks[:, 1:] + ban[_GROUP::_GROUP]])
            done = _put(done, _Expansions(state, grouped, peaks + offset[:, None], offset), row)
            return done._replace(logits=_put(done.logits, specials, row))

        expansions = _in_tiles(live.ravel(), tile, expand, expansions)
        row = _rank(live)

        def select(_: jax.Array, context: jax.Array, beams: _Hypotheses) -> _Hypotheses:
            new = _select(_take(beams, context), row[context], expansions, length)
            return jax.tree.map(
                lambda all_, part: all_.at[context].set(part, mode="drop"), beams, new
            )

        def prepare(start: jax.Array, slot: jax.Array, done: Any) -> Any:
            state = _take(expansions.states, row.ravel()[slot])
            return _put(done, decoder.prepare(slot // beam_size, state), start)

        beams = _in_tiles(live.any(axis=1), min(count, -(-tile // 6)), select, beams)
        place = context[:, None], jnp.where(beams.last != PAD, beams.source, beam_size)
        is_parent = jnp.zeros_like(live).at[place].set(True, mode="drop")
        prepared = _in_tiles(is_parent.ravel(), tile, prepare, prepared)
        return length + 1, beams._replace(source=_rank(is_parent)[place]), expansions, prepared

    def with_room(array: jax.Array) -> jax.Array:
        return _put(jnp.zeros((rows, *array.shape[1:]), array.dtype), array, 0)

    first = jnp.broadcast_to(jnp.arange(beam_size) == 0, (count, beam_size))
    beams = _Hypotheses(
        tokens=jnp.full(
            (count, beam_size, max_words + 1), PAD, np.min_scalar_type(vocabulary_size)
        ),
        log_probs=jnp.where(first, 0, -jnp.inf),
        last=first * jnp.int32(START) + ~first * PAD,
        source=first * context[:, None],
    )
    states, prepared = jax.tree.map(with_room, (decoder.initial, opening))
    shapes = (rows, groups, _GROUP), (rows, groups), (rows,)

    def has_more_live_than(few: int, carry: tuple) -> jax.Array:
        return (carry[0] <= max_words) & (jnp.sum(carry[1].last != PAD) > few)

    carry = 0, beams, _Expansions(states, *map(jnp.zeros, shapes)), prepared
    for tile, few in zip(tiles, (*tiles[:-1], 0), strict=True):
        carry = lax.while_loop(
            functools.partial(has_more_live_than, few), functools.partial(advance, tile), carry
        )
    return Beams(carry[1].tokens, carry[1].log_probs)


def sayable(vocabulary_size: int, length: jax.Array, max_words: int) -> jax.Array:
    """Which tokens may follow `length` words, bool [V]."""
    token = jnp.arange(vocabulary_size)
    return jnp.where(token == END, length > 0, (token > UNKNOWN) & (length < max_words))


def _select(old: _Hypotheses, row: jax.Array, grown: _Expansions, length: jax.Array) -> _Hypotheses:
    """The next beams of some contexts. One that has ended goes on as itself, with PAD added."""
    (count, beam_size), groups = row.shape, grown.peaks.shape[1]
    context, live = jnp.arange(count)[:, None], old.last != PAD
    peaks = grown.peaks[row] + jnp.where(live, 0, -jnp.inf)[..., None]
    peaks, choice = lax.top_k(peaks.reshape(count, -1), beam_size)
    parent, group = jnp.divmod(choice, groups)
    offset = jnp.where(peaks > -jnp.inf, grown.offset[row[context, parent]], -jnp.inf)
    extended = grown.logits[row[context, parent], group] + offset[..., None]
    ended = jnp.where(live, -jnp.inf, old.log_probs)
    log_probs, choice = lax.top_k(jnp.hstack([ended, extended.reshape(count, -1)]), beam_size)
    log_probs = jnp.where(log_probs > NEVER / 2, log_probs, -jnp.inf)
    pick, member = jnp.divmod(choice - beam_size, _GROUP)
    grows = (pick >= 0) & (log_probs > -jnp.inf)
    parent = jnp.where(pick >= 0, parent[context, pick], choice)
    word = jnp.where(grows, group[context, pick] * _GROUP + member, PAD)
    tokens = old.tokens[context, parent]
    is_next = jnp.arange(tokens.shape[-1]) == length
    tokens = jnp.where(is_next, word[..., None].astype(tokens.dtype), tokens)
    return _Hypotheses(tokens, log_probs, jnp.where(word == END, PAD, word), parent)


def _in_tiles(chosen: jax.Array, tile: int, update: Callable, carry: Any) -> Any:
    """Calls `update(start, indices, carry)` on the chosen indices, padded with one out of range."""
    size, index = -(-len(chosen) // tile) * tile, jnp.arange(len(chosen))
    place = jnp.where(chosen, _rank(chosen), size)
    indices = jnp.full(size, len(chosen)).at[place].set(index, mode="drop")

    def run(number: jax.Array, carry: Any) -> Any:
        return update(number * tile, lax.dynamic_slice_in_dim(indices, number * tile, tile), carry)

    return lax.fori_loop(0, -(-chosen.sum() // tile), run, carry)


def _rank(chosen: jax.Array) -> jax.Array:
    """Each chosen entry's place among the chosen."""
    return (jnp.cumsum(chosen) - 1).reshape(chosen.shape)


def _take(tree: Any, index: jax.Array) -> Any:
    return jax.tree.map(lambda array: array[index], tree)


def _put(whole: Any, part: Any, start: Any) -> Any:
    return jax.tree.map(lambda a, b: lax.dynamic_update_slice_in_dim(a, b, start, 0), whole, part)
