"""A game's speakers and listeners in turn: the one loop behind `recurse` and its relatives."""

import dataclasses
import functools
import math
from collections.abc import Callable

import jax
import jax.numpy as jnp
from jax import Array

from rsajax.rsa.agents import Costs
from rsajax.rsa.steps import Heard, listen
from rsajax.rsa.sums import EXACT, ORDINARY, UNSHIFTED, Sums

# The length from which a loop over an axis fills a CPU's vector registers.
_LONG_AXIS = 32
# A chain is mild if it magnifies a rounding error at most this many times...
_MILD_GROWTH = 200
# ...and the largest term of every sum is this close to 1, in nats. A float32 holds 87.
_MILD_RANGE = 60


@jax.tree_util.register_dataclass
@dataclasses.dataclass(frozen=True)
class Rules:
    """A game's checked tables, which broadcast to `[..., U, S]`."""

    log_meaning: Array
    costs: Costs
    log_prior: Array | None
    literal_prior: bool = dataclasses.field(metadata={"static": True})
    rate_distortion: bool = dataclasses.field(metadata={"static": True})


class Chain:
    """A game's steps, on tables that have a long axis moved last: XLA vectorizes only that one."""

    def __init__(self, rules: Rules, alpha: Array, sums: Sums) -> None:
        tables = [alpha[..., None, None], *jax.tree.leaves(rules)]
        shape = jnp.broadcast_shapes(*(table.shape for table in tables))
        axes = list(range(-len(shape), 0))
        self._moved = next((axis for axis in reversed(axes) if shape[axis] >= _LONG_AXIS), -1)
        axes.append(axes.pop(self._moved))
        self._rank = len(shape)
        self.utterance_axis, self.state_axis = axes.index(-2), axes.index(-1)

        meaning = jnp.broadcast_to(rules.log_meaning, shape).astype(jnp.result_type(*tables))
        self._rules = jax.tree.map(self._pack, dataclasses.replace(rules, log_meaning=meaning))
        self._sums = sums

    def start(self, alpha: Array) -> tuple[Array, Array]:
        """The literal listener, and the speaker who talks to it."""
        # Meanings may be any scores, so nothing bounds the first level.
        rules, sums = self._rules, dataclasses.replace(self._sums, shifted=True)
        prior = rules.log_prior if rules.literal_prior else None
        heard = listen(rules.log_meaning, prior, self.state_axis, sums)
        # Stored once, or XLA computes it anew for each slice of a short axis.
        heard = heard._replace(gain=jax.lax.optimization_barrier(heard.gain))
        return heard.belief, self._speak(heard, alpha, rules.costs, sums)

    def step(self, speaker: Array, alpha: Array) -> tuple[Array, Array]:
        """The listener who hears `speaker`, and the speaker who talks to that listener."""
        heard, costs = self.hear(speaker), self._rules.costs
        if self._rules.rate_distortion:
            costs = costs.favoring(heard.evidence)
        return heard.belief, self._speak(heard, alpha, costs, self._sums)

    def hear(self, speaker: Array) -> Heard:
        return listen(speaker, self._rules.log_prior, self.state_axis, self._sums)

    def unpack(self, table: Array) -> Array:
        return jnp.moveaxis(table, -1, self._moved)

    def _speak(self, heard: Heard, alpha: Array, costs: Costs, sums: Sums) -> Array:
        alpha = self._pack(alpha[..., None, None])
        return costs.speak(heard.gain, alpha, self.utterance_axis, sums)

    def _pack(self, table: Array) -> Array:
        return jnp.moveaxis(jax.lax.broadcast_to_rank(table, self._rank), self._moved, -1)


def run[Result](
    rules: Rules, alphas: Array, keep: Callable[[Array, Array, Array], Result]
) -> Result:
    """Returns what `keep` takes of the last listener, all listeners and all speakers."""

    def follow(sums: Sums) -> Result:
        chain = Chain(rules, alphas.sum(0), sums)
        literal, first = chain.start(alphas[:1].sum(0))
        if not len(alphas):
            return keep(*map(chain.unpack, (literal, literal[None], first[None][:0])))

        def step(speaker: Array, alpha: Array) -> tuple[Array, list[Array]]:
            listener, following = chain.step(speaker, alpha)
            return following, [listener, following]

        speaker, later = jax.lax.scan(step, first, alphas[1:])
        listeners, speakers = later
        last = chain.hear(speaker).belief
        listeners = jnp.concatenate([literal[None], listeners, last[None]])
        return keep(*map(chain.unpack, (last, listeners, jnp.concatenate([first[None], speakers]))))

    if len(alphas) <= 1:
        return follow(ORDINARY)
    if rules.rate_distortion:
        return follow(EXACT)
    ways = (functools.partial(follow, sums) for sums in (UNSHIFTED, EXACT))
    return jax.lax.cond(_is_mild(rules, alphas), *ways)


def _is_mild(rules: Rules, alphas: Array) -> Array:
    """Whether the quickest sums are as good as exact ones, whatever the meanings are."""

    def span(table: Array | None) -> Array | float:
        return 0.0 if table is None else jnp.maximum(table.max(), 0) - jnp.minimum(table.min(), 0)

    cells, prior = math.log(math.prod(rules.log_meaning.shape[-2:])), span(rules.log_prior)
    utility = cells + 2 * prior + span(rules.costs.scaled)
    reach = alphas.max() * utility + span(rules.costs.unscaled) + cells + prior
    growth = jnp.cumprod(jnp.maximum(alphas, 1)[::-1], axis=0).sum(0).max()
    return (alphas.min() >= 0) & (reach <= _MILD_RANGE) & (growth <= _MILD_GROWTH)
