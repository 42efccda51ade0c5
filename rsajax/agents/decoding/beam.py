"""Batched beam search that spends its time on live hypotheses alone.

Each step extends the live hypotheses, selects each context's best extensions, and prepares the
next step once for each parent, whose children share that work.
"""

import functools
from collections.abc import Sequence
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax

from rsajax.agents.decoding import steps
from rsajax.agents.decoding.steps import MAX_WORDS, in_tiles, rank, scatter, take
from rsajax.agents.protocols import Contexts, Decoder, Tree
from rsajax.compiling import in_chunks, inference

# The K best extensions lie in the K groups of tokens with the highest peaks, so two small
# selections a context replace a large one a hypothesis.
_GROUP = 32
_OPENING = -1  # stands for the start token, which in some alphabets is the end token too


class _Beams(NamedTuple):
    tokens: jax.Array  # [N, K, T]: words, and then the end token throughout
    log_probs: jax.Array  # [N, K], best first; -inf for an empty place
    last: jax.Array  # [N, K]: the latest token, which is the end token unless it is live
    parent: jax.Array  # [N, K]: the place in the previous beam that it came from


class _Extensions(NamedTuple):
    """A row for each live hypothesis, in order."""

    states: Tree
    log_probs: jax.Array  # [rows, groups * _GROUP]: of the hypothesis with each token added
    peaks: jax.Array  # [rows, groups]: the best of each group


class _Search(NamedTuple):
    length: jax.Array
    beams: _Beams
    prepared: Tree  # a row for each parent
    prepared_row: jax.Array  # [N, K]: that of a live hypothesis's parent
    extensions: _Extensions  # room to work in


def search(decoder: Decoder, contexts: Contexts, *, beam_size: int) -> tuple[np.ndarray, ...]:
    """`search_batch` for any number of contexts, in bounded memory."""
    tile, total = decoder.tile, len(contexts)

    def run(chunk: Tree) -> tuple[jax.Array, jax.Array]:
        count = len(jax.tree.leaves(chunk)[0])
        tiles: tuple[int, ...] = (min(tile, min(4, beam_size) * count),)
        # A few hypotheses go on long after the rest. A large search repays compiling for them.
        if count > tile and beam_size * total > 4000 * tile:
            tiles += (tile // 4,)
        return _compiled((beam_size, tiles), decoder, chunk)

    fitting = max(1, steps.rows_at_once(decoder.alphabet, contexts) // max(beam_size, 8))
    return in_chunks(run, contexts, least=4, most=1 << fitting.bit_length() - 1)


def search_batch(
    decoder: Decoder, contexts: Tree, *, beam_size: int, max_words: int, tiles: Sequence[int]
) -> tuple[jax.Array, jax.Array]:
    """The likeliest utterances found for each context: tokens [N, K, T], and their logs [N, K].

    A hypothesis that has ended keeps its place until better ones push it out. Log-probabilities
    only fall, so once all in the beam have ended, none that it dropped could have won. Once the
    live ones fit in one tile, the next size in `tiles` takes over; each must divide the first.
    """
    conditions, states = decoder.open(contexts)
    count, alphabet = len(jax.tree.leaves(states)[0]), decoder.alphabet
    context, groups = jnp.arange(count)[:, None], -(-alphabet.size // _GROUP)

    def advance(tile: int, search: _Search) -> _Search:
        live = search.beams.last != alphabet.end
        ban = _grouped(jnp.where(steps.sayable(alphabet, search.length, max_words), 0, -jnp.inf))

        def extend(start: jax.Array, slot: jax.Array, done: _Extensions) -> _Extensions:
            known = search.prepared_row, search.beams.last, search.beams.log_probs
            row, last, log_probs = (each.ravel()[slot] for each in known)
            extended = _extend(decoder, take(search.prepared, row), last, log_probs, ban)
            return _put(done, extended, start)

        extensions, row = in_tiles(live.ravel(), tile, extend, search.extensions), rank(live)

        def select(_: jax.Array, chosen: jax.Array, beams: _Beams) -> _Beams:
            old = take(beams, chosen)
            new = _select(old, row[chosen], extensions, search.length, alphabet.end)
            return scatter(beams, chosen, new)

        def prepare(start: jax.Array, slot: jax.Array, done: Tree) -> Tree:
            state = take(extensions.states, row.ravel()[slot])
            return _put(done, decoder.prepare(take(conditions, slot // beam_size), state), start)

        beams = in_tiles(live.any(axis=1), min(count, -(-tile // 6)), select, search.beams)
        parent = context, jnp.where(beams.last != alphabet.end, beams.parent, beam_size)
        is_parent = jnp.zeros_like(live).at[parent].set(True, mode="drop")
        prepared = in_tiles(is_parent.ravel(), tile, prepare, search.prepared)
        return _Search(search.length + 1, beams, prepared, rank(is_parent)[parent], extensions)

    def has_more_live_than(few: int, search: _Search) -> jax.Array:
        return (search.length <= max_words) & (jnp.sum(search.beams.last != alphabet.end) > few)

    rows = -(-count * beam_size // tiles[0]) * tiles[0]

    def with_room(array: jax.Array) -> jax.Array:
        return _put(jnp.zeros((rows, *array.shape[1:]), array.dtype), array, 0)

    first = jnp.broadcast_to(jnp.arange(beam_size) == 0, (count, beam_size))
    beams = _Beams(
        jnp.full((*first.shape, max_words + 1), alphabet.end, np.min_scalar_type(alphabet.size)),
        log_probs=jnp.where(first, 0, -jnp.inf),
        last=jnp.where(first, jnp.int32(_OPENING), alphabet.end),
        parent=jnp.zeros(first.shape, jnp.int32),
    )
    states, prepared = jax.tree.map(with_room, (states, decoder.prepare(conditions, states)))
    room = map(jnp.zeros, [(rows, groups * _GROUP), (rows, groups)])
    search = _Search(jnp.int32(0), beams, prepared, first * context, _Extensions(states, *room))
    for tile, few in zip(tiles, (*tiles[:-1], 0), strict=True):
        goes_on = functools.partial(has_more_live_than, few)
        search = lax.while_loop(goes_on, functools.partial(advance, tile), search)
    return search.beams.tokens, search.beams.log_probs


def _extend(
    decoder: Decoder, prepared: Tree, last: jax.Array, log_probs: jax.Array, ban: jax.Array
) -> _Extensions:
    alphabet = decoder.alphabet
    states, logits = decoder.step(prepared, jnp.where(last == _OPENING, alphabet.start, last))
    grouped = _grouped(logits)
    # Without the barriers, XLA reads all the logits again for the top, and fuses a slower sum.
    peaks = lax.optimization_barrier(grouped.max(axis=-1))
    top = peaks.max(axis=-1)
    total = lax.optimization_barrier(jnp.exp(logits - top[:, None])).sum(axis=-1)
    offset = log_probs - top - jnp.log(total)
    # A group of plain words is banned whole, or not at all.
    peaks += ban[:, 0]
    for group in sorted({token // _GROUP for token in (alphabet.end, *alphabet.forbidden)}):
        best = (grouped[:, group] + ban[group]).max(axis=-1, keepdims=True)
        peaks = jnp.where(np.arange(len(ban)) == group, best, peaks)
    extended = grouped.reshape(len(top), -1) + ban.ravel() + offset[:, None]
    return _Extensions(states, extended, peaks + offset[:, None])


def _select(old: _Beams, row: jax.Array, grown: _Extensions, length: jax.Array, end: int) -> _Beams:
    """The next beams of some contexts. A hypothesis that has ended goes on as itself."""
    (count, beam_size), groups = row.shape, grown.peaks.shape[1]
    context, live = jnp.arange(count)[:, None], old.last != end
    # `top_k` is twice as quick if the best come early, as the groups of common words do here.
    ended = jnp.where(np.arange(groups) == end // _GROUP, old.log_probs[..., None], -jnp.inf)
    peaks = jnp.where(live[..., None], grown.peaks[row], ended).swapaxes(1, 2)
    peaks, choice = lax.top_k(peaks.reshape(count, -1), beam_size)
    group, parent = jnp.divmod(choice, beam_size)
    ended = jnp.where(np.arange(_GROUP) == end % _GROUP, peaks[..., None], -jnp.inf)

    def grow() -> jax.Array:
        members = grown.log_probs.reshape(-1, _GROUP)[row[context, parent] * groups + group]
        # `top_k` gains as much from losing those that are under all the peaks, and so cannot win.
        members = jnp.where(members >= peaks.min(axis=1)[:, None, None], members, -jnp.inf)
        return jnp.where(live[context, parent][..., None], members, ended)

    # Outside a branch, XLA fuses the flattening into the gather, which then uses no vectors.
    members = lax.cond(live.any(), grow, lambda: ended)
    log_probs, choice = lax.top_k(members.reshape(count, -1), beam_size)
    pick, member = jnp.divmod(choice, _GROUP)
    parent = parent[context, pick]
    last = jnp.where(log_probs > -jnp.inf, group[context, pick] * _GROUP + member, end)
    tokens = old.tokens[context, parent]
    is_next = jnp.arange(tokens.shape[-1]) == length
    tokens = jnp.where(is_next, last[..., None].astype(tokens.dtype), tokens)
    return _Beams(tokens, log_probs, last, parent)


def _grouped(logits: jax.Array) -> jax.Array:
    """[..., size] as [..., groups, _GROUP]."""
    padding = *[(0, 0)] * (logits.ndim - 1), (0, -logits.shape[-1] % _GROUP)
    whole = jnp.pad(logits, padding, constant_values=-jnp.inf)
    return whole.reshape(*logits.shape[:-1], -1, _GROUP)


def _put(whole: Tree, part: Tree, start: jax.Array | int) -> Tree:
    return jax.tree.map(lambda a, b: lax.dynamic_update_slice_in_dim(a, b, start, 0), whole, part)


@inference
def _compiled(
    options: tuple[int, tuple[int, ...]], decoder: Decoder, contexts: Tree
) -> tuple[jax.Array, jax.Array]:
    beam_size, tiles = options
    return search_batch(decoder, contexts, beam_size=beam_size, max_words=MAX_WORDS, tiles=tiles)
