"""Speakers and listeners in turn, to a given depth or to a fixed point."""

import dataclasses
import functools
import operator
from collections.abc import Sequence
from typing import TypedDict, Unpack

import jax
import jax.numpy as jnp
from jax import Array
from jax.typing import ArrayLike

from rsajax.errors import UserError
from rsajax.rsa.agents import Costs
from rsajax.rsa.chain import Chain, Rules, run
from rsajax.rsa.shapes import as_table, prior_for
from rsajax.rsa.sums import EXACT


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


class Options(TypedDict, total=False):
    """The options of `recurse`, which `levels` and `fixed_point` share."""

    cost: ArrayLike | None
    scale_cost: bool
    log_utterance_prior: ArrayLike | None
    log_prior: ArrayLike | None
    literal_prior: bool
    rate_distortion: bool


def recurse(
    log_meaning: ArrayLike,
    *,
    depth: int = 1,
    alpha: ArrayLike | Sequence[ArrayLike] = 1.0,
    **options: Unpack[Options],
) -> Array:
    """Returns the listener `[..., U, S]` after `depth` speaker-listener pairs.

    Args:
        log_meaning: `[..., U, S]` log truth values, or any real scores.
        depth: 0 gives the literal listener; 1 gives Cheung and Emerson's L2, the textbooks' L1.
        alpha: As in `pragmatic_speaker`. A list or tuple gives each level its own, lowest first.
        cost: `[..., U]`, paid by every speaker. `scale_cost` and `log_utterance_prior` are
            `pragmatic_speaker`'s too.
        log_prior: `[..., S]`, used by every listener.
        literal_prior: False keeps the prior out of the literal listener.
        rate_distortion: True has each speaker after the first favor an utterance by how often the
            one before says it (Zaslavsky, Hu and Levy 2020).

    >>> red_and_pink = [[True, True], [False, True]]
    >>> print(jnp.exp(recurse(red_and_pink)).round(2))
    [[0.75 0.25]
     [0.   1.  ]]
    """
    return _last_listener(_rules(log_meaning, **options), alpha, checked_depth(depth))


def levels(
    log_meaning: ArrayLike,
    *,
    depth: int = 1,
    alpha: ArrayLike | Sequence[ArrayLike] = 1.0,
    **options: Unpack[Options],
) -> Levels:
    """Returns every listener and speaker on the way to `recurse`'s, given the same options."""
    return _all_levels(_rules(log_meaning, **options), alpha, checked_depth(depth))


def fixed_point(
    log_meaning: ArrayLike,
    *,
    alpha: ArrayLike = 1.0,
    tolerance: float = 1e-6,
    max_depth: int = 2000,
    **options: Unpack[Options],
) -> FixedPoint:
    """Recurses until a level moves none of the listener's probabilities by over `tolerance`.

    Each game of a batch stops at its own depth. Gradients are those of `recurse` at that depth.
    The other options are `recurse`'s, with the same `alpha` at every level.
    """
    rules = _rules(log_meaning, **options)
    return _fixed_point(rules, jnp.asarray(alpha), tolerance, checked_depth(max_depth))


def checked_depth(depth: int) -> int:
    try:
        if operator.index(depth) >= 0:
            return int(depth)
    except TypeError:
        pass
    raise UserError(
        f"The depth must be a whole number from 0 up, not {depth}; under jit, make it static."
    )


def _rules(
    log_meaning: ArrayLike,
    *,
    cost: ArrayLike | None = None,
    scale_cost: bool = False,
    log_utterance_prior: ArrayLike | None = None,
    log_prior: ArrayLike | None = None,
    literal_prior: bool = True,
    rate_distortion: bool = False,
) -> Rules:
    table = as_table(log_meaning)
    costs = Costs.of(table, cost, scale_cost, log_utterance_prior)
    return Rules(table, costs, prior_for(table, log_prior), literal_prior, rate_distortion)


# Compiled apart, so that the levels in between are stored only when they are asked for.
@functools.partial(jax.jit, static_argnums=2)
def _last_listener(rules: Rules, alpha: ArrayLike | Sequence[ArrayLike], depth: int) -> Array:
    return run(rules, _alpha_by_level(alpha, depth), lambda last, *_: last)


@functools.partial(jax.jit, static_argnums=2)
def _all_levels(rules: Rules, alpha: ArrayLike | Sequence[ArrayLike], depth: int) -> Levels:
    return run(rules, _alpha_by_level(alpha, depth), lambda _, *agents: Levels(*agents))


@functools.partial(jax.jit, static_argnums=3)
def _fixed_point(rules: Rules, alpha: Array, tolerance: float, max_depth: int) -> FixedPoint:
    chain = Chain(rules, alpha, EXACT)
    each_game = chain.utterance_axis, chain.state_axis

    def advance(now: FixedPoint) -> FixedPoint:
        listener, speaker = chain.step(now.speaker, alpha)
        change = jnp.abs(jnp.exp(listener) - jnp.exp(now.listener)).max(each_game, keepdims=True)
        following = FixedPoint(listener, speaker, now.depth + 1, change <= tolerance)
        return jax.tree.map(functools.partial(jnp.where, now.converged), now, following)

    # A scan that idles once all are done, because a while loop has no reverse-mode gradient.
    @jax.checkpoint
    def advance_or_idle(now: FixedPoint, _: None) -> tuple[FixedPoint, None]:
        return jax.lax.cond(now.converged.all(), lambda same: same, advance, now), None

    listener, speaker = chain.start(alpha)
    zeros = jnp.zeros_like(listener.max(each_game, keepdims=True), int)
    start = FixedPoint(listener, speaker, zeros, zeros.astype(bool))
    end = jax.tree.map(chain.unpack, jax.lax.scan(advance_or_idle, start, length=max_depth)[0])
    return FixedPoint(end.listener, end.speaker, end.depth[..., 0, 0], end.converged[..., 0, 0])


def _alpha_by_level(alpha: ArrayLike | Sequence[ArrayLike], depth: int) -> Array:
    if not isinstance(alpha, Sequence):
        return jnp.broadcast_to(alpha, (depth, *jnp.shape(alpha)))
    if len(alpha) != depth:
        raise UserError(
            f"alpha lists {len(alpha)} levels but depth is {depth}: give one alpha for each level, "
            "or one number for all."
        )
    return jnp.asarray(jnp.broadcast_arrays(*alpha))
