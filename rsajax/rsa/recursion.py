"""Speakers and listeners in turn, to a given depth or to a fixed point."""

import dataclasses
import functools
import operator
from collections.abc import Sequence

import jax
import jax.numpy as jnp
from jax import Array
from jax.typing import ArrayLike

from rsajax.errors import UserError
from rsajax.rsa.agents import listen, speak
from rsajax.rsa.shapes import as_table, cost_for, prior_for

# The length from which a loop over an axis fills a CPU's vector registers.
_LONG_AXIS = 32


@jax.tree_util.register_dataclass
@dataclasses.dataclass(frozen=True)
class Levels:
    """Every agent of a chain, as log probabilities."""

    listeners: Array  # [depth + 1, ..., U, S]; listeners[0] is the literal one
    speakers: Array  # [depth, ..., U, S]; speakers[k] talks to listeners[k]


@jax.tree_util.register_dataclass
@dataclasses.dataclass(frozen=True)
class FixedPoint:
    """The pair of agents at which each game's chain stopped, as log probabilities."""

    listener: Array  # [..., U, S]
    speaker: Array  # [..., U, S]; the one that talks to `listener`
    depth: Array  # [...] int
    converged: Array  # [...] bool; false where `max_depth` came first


def recurse(
    log_meaning: ArrayLike,
    *,
    depth: int = 1,
    alpha: ArrayLike | Sequence[ArrayLike] = 1.0,
    cost: ArrayLike | None = None,
    log_prior: ArrayLike | None = None,
    literal_prior: bool = True,
) -> Array:
    """Returns the listener `[..., U, S]` after `depth` speaker-listener pairs.

    Args:
        log_meaning: `[..., U, S]` log truth values, or any real scores.
        depth: 0 gives the literal listener; 1 gives Cheung and Emerson's L2, the textbooks' L1.
        alpha: As in `pragmatic_speaker`. A list or tuple gives each level its own, lowest first.
        cost: `[..., U]`, paid by every speaker.
        log_prior: `[..., S]`, used by every listener.
        literal_prior: False keeps the prior out of the literal listener.

    >>> red_and_pink = [[True, True], [False, True]]
    >>> print(jnp.exp(recurse(red_and_pink)).round(2))
    [[0.75 0.25]
     [0.   1.  ]]
    """
    game = _game(log_meaning, cost, log_prior, literal_prior)
    return _last_listener(game, alpha, _count(depth))


def levels(
    log_meaning: ArrayLike,
    *,
    depth: int = 1,
    alpha: ArrayLike | Sequence[ArrayLike] = 1.0,
    cost: ArrayLike | None = None,
    log_prior: ArrayLike | None = None,
    literal_prior: bool = True,
) -> Levels:
    """Returns every listener and speaker on the way to `recurse`'s, given the same options."""
    game = _game(log_meaning, cost, log_prior, literal_prior)
    return _all_levels(game, alpha, _count(depth))


def fixed_point(
    log_meaning: ArrayLike,
    *,
    alpha: ArrayLike = 1.0,
    cost: ArrayLike | None = None,
    log_prior: ArrayLike | None = None,
    literal_prior: bool = True,
    tolerance: float = 1e-6,
    max_depth: int = 2000,
) -> FixedPoint:
    """Recurses until a level moves none of the listener's probabilities by over `tolerance`.

    Each game of a batch stops at its own depth. Gradients are those of `recurse` at that depth.
    The other options are `recurse`'s, with the same `alpha` at every level.
    """
    game = _game(log_meaning, cost, log_prior, literal_prior)
    return _fixed_point(game, jnp.asarray(alpha), tolerance, _count(max_depth))


@jax.tree_util.register_dataclass
@dataclasses.dataclass(frozen=True)
class _Game:
    log_meaning: Array
    cost: Array | None
    log_prior: Array | None
    literal_prior: bool = dataclasses.field(metadata={"static": True})


def _game(
    log_meaning: ArrayLike, cost: ArrayLike | None, log_prior: ArrayLike | None, literal_prior: bool
) -> _Game:
    cost, log_prior = (None if x is None else jnp.asarray(x) for x in (cost, log_prior))
    return _Game(jnp.asarray(log_meaning), cost, log_prior, literal_prior)


class _Chain:
    """A game's steps, on tables that have a long axis moved last: XLA vectorizes only that one."""

    def __init__(self, game: _Game, alpha: Array) -> None:
        meaning = as_table(game.log_meaning)
        cost, prior = cost_for(meaning, game.cost), prior_for(meaning, game.log_prior)
        shape = jnp.broadcast_shapes(meaning.shape, cost.shape, prior.shape, (*alpha.shape, 1, 1))
        axes = list(range(-len(shape), 0))
        self._moved = next((axis for axis in reversed(axes) if shape[axis] >= _LONG_AXIS), -1)
        axes.append(axes.pop(self._moved))
        self._rank = len(shape)
        self.utterance_axis, self.state_axis = axes.index(-2), axes.index(-1)

        self._cost, self._prior = self._pack(cost), self._pack(prior)
        first_prior = self._prior if game.literal_prior else jnp.zeros_like(self._prior)
        meaning = self._pack(jnp.broadcast_to(meaning, shape))
        first = listen(meaning, first_prior, state_axis=self.state_axis)
        self.first = first.astype(jnp.result_type(first, alpha, cost))

    def step(self, listener: Array, alpha: Array) -> tuple[Array, Array]:
        """Returns the speaker who talks to `listener`, and the listener who hears that speaker."""
        alpha = self._pack(alpha[..., None, None])
        speaker = speak(listener, alpha, self._cost, utterance_axis=self.utterance_axis)
        return speaker, listen(speaker, self._prior, state_axis=self.state_axis)

    def unpack(self, table: Array) -> Array:
        return jnp.moveaxis(table, -1, self._moved)

    def _pack(self, table: Array) -> Array:
        return jnp.moveaxis(jax.lax.broadcast_to_rank(table, self._rank), self._moved, -1)


def _run(game: _Game, alpha: ArrayLike | Sequence[ArrayLike], depth: int) -> tuple[Array, Levels]:
    alphas = _alpha_by_level(alpha, depth)
    chain = _Chain(game, alphas.sum(0))

    def step(listener: Array, alpha: Array) -> tuple[Array, Levels]:
        speaker, following = chain.step(listener, alpha)
        return following, Levels(listener, speaker)

    last, earlier = jax.lax.scan(step, chain.first, alphas)
    listeners = jnp.concatenate([earlier.listeners, last[None]])
    return chain.unpack(last), Levels(chain.unpack(listeners), chain.unpack(earlier.speakers))


# Compiled apart, so that the levels in between are stored only when they are asked for.
_last_listener = jax.jit(lambda *args: _run(*args)[0], static_argnums=2)
_all_levels = jax.jit(lambda *args: _run(*args)[1], static_argnums=2)


@functools.partial(jax.jit, static_argnums=3)
def _fixed_point(game: _Game, alpha: Array, tolerance: float, max_depth: int) -> FixedPoint:
    chain = _Chain(game, alpha)
    each_game = chain.utterance_axis, chain.state_axis

    def advance(listener: Array, depth: Array, done: Array) -> tuple[Array, Array, Array]:
        _, following = chain.step(listener, alpha)
        change = jnp.abs(jnp.exp(following) - jnp.exp(listener)).max(each_game, keepdims=True)
        return jnp.where(done, listener, following), depth + ~done, done | (change <= tolerance)

    # A scan that idles once all are done, because a while loop has no reverse-mode gradient.
    @jax.checkpoint
    def advance_or_idle(state: tuple[Array, ...], _: None) -> tuple[tuple[Array, ...], None]:
        return jax.lax.cond(state[-1].all(), lambda *same: same, advance, *state), None

    zeros = jnp.zeros_like(chain.first.max(each_game, keepdims=True), int)
    start = chain.first, zeros, zeros.astype(bool)
    (listener, depth, done), _ = jax.lax.scan(advance_or_idle, start, length=max_depth)
    speaker, _ = chain.step(listener, alpha)
    listener, speaker, depth, done = map(chain.unpack, (listener, speaker, depth, done))
    return FixedPoint(listener, speaker, depth[..., 0, 0], done[..., 0, 0])


def _alpha_by_level(alpha: ArrayLike | Sequence[ArrayLike], depth: int) -> Array:
    if not isinstance(alpha, Sequence):
        return jnp.broadcast_to(alpha, (depth, *jnp.shape(alpha)))
    if len(alpha) != depth:
        raise UserError(
            f"alpha lists {len(alpha)} levels but depth is {depth}: give one alpha for each level, "
            "or one number for all."
        )
    return jnp.asarray(jnp.broadcast_arrays(*alpha))


def _count(depth: int) -> int:
    try:
        if operator.index(depth) >= 0:
            return int(depth)
    except TypeError:
        pass
    raise UserError(
        f"The depth must be a whole number from 0 up, not {depth}; under jit, make it static."
    )
