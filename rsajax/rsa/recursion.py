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
from rsajax.rsa.agents import literal_listener, pragmatic_listener, pragmatic_speaker
from rsajax.rsa.shapes import as_table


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
    alphas = _alpha_by_level(alpha, depth)
    return _last_listener(as_table(log_meaning), alphas, cost, log_prior, literal_prior)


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
    alphas = _alpha_by_level(alpha, depth)
    return _all_levels(as_table(log_meaning), alphas, cost, log_prior, literal_prior)


@functools.partial(jax.jit, static_argnames=("literal_prior", "max_depth"))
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
    first = _first_listener(as_table(log_meaning), alpha, cost, log_prior, literal_prior)
    games = first.shape[:-2]

    def advance(listener: Array, depth: Array, done: Array) -> tuple[Array, Array, Array]:
        following, _ = _step(listener, alpha, cost, log_prior)
        change = jnp.abs(jnp.exp(following) - jnp.exp(listener)).max((-2, -1))
        listener = jnp.where(done[..., None, None], listener, following)
        return listener, depth + ~done, done | (change <= tolerance)

    # A scan that idles once all are done, because a while loop has no reverse-mode gradient.
    @jax.checkpoint
    def advance_or_idle(state: tuple[Array, ...], _: None) -> tuple[tuple[Array, ...], None]:
        return jax.lax.cond(state[-1].all(), lambda *same: same, advance, *state), None

    start = first, jnp.zeros(games, int), jnp.zeros(games, bool)
    (listener, depth, done), _ = jax.lax.scan(advance_or_idle, start, length=_count(max_depth))
    return FixedPoint(listener, pragmatic_speaker(listener, alpha=alpha, cost=cost), depth, done)


def _step(
    listener: Array, alpha: ArrayLike, cost: ArrayLike | None, log_prior: ArrayLike | None
) -> tuple[Array, Array]:
    speaker = pragmatic_speaker(listener, alpha=alpha, cost=cost)
    return pragmatic_listener(speaker, log_prior=log_prior), speaker


def _first_listener(
    meaning: Array,
    alpha: ArrayLike,
    cost: ArrayLike | None,
    log_prior: ArrayLike | None,
    literal_prior: bool,
) -> Array:
    """Returns the literal listener, with any batch axes that the options give to later levels."""
    listener = literal_listener(meaning, log_prior=log_prior if literal_prior else None)
    later, _ = jax.eval_shape(lambda: _step(listener, alpha, cost, log_prior))
    return jnp.broadcast_to(listener, later.shape).astype(later.dtype)


def _chain(
    meaning: Array,
    alphas: Array,
    cost: ArrayLike | None,
    log_prior: ArrayLike | None,
    literal_prior: bool,
) -> tuple[Array, Levels]:
    def step(listener: Array, alpha: Array) -> tuple[Array, tuple[Array, Array]]:
        following, speaker = _step(listener, alpha, cost, log_prior)
        return following, (listener, speaker)

    first = _first_listener(meaning, alphas.sum(0), cost, log_prior, literal_prior)
    last, (earlier, speakers) = jax.lax.scan(step, first, alphas)
    return last, Levels(jnp.concatenate([earlier, last[None]]), speakers)


# Compiled apart, so that the levels in between are stored only when they are asked for.
_last_listener = jax.jit(lambda *args: _chain(*args)[0], static_argnums=4)
_all_levels = jax.jit(lambda *args: _chain(*args)[1], static_argnums=4)


def _alpha_by_level(alpha: ArrayLike | Sequence[ArrayLike], depth: int) -> Array:
    depth = _count(depth)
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
