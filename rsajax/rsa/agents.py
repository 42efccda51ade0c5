"""One step of reasoning each: Equations 1 to 3 of Cheung and Emerson (2024)."""

import dataclasses
from typing import Self

import jax
import jax.numpy as jnp
from jax import Array
from jax.typing import ArrayLike

from rsajax.rsa.shapes import as_table, cost_for, prior_for, utterance_prior_for
from rsajax.rsa.steps import listen, speak
from rsajax.rsa.sums import ORDINARY, Sums


def literal_listener(log_meaning: ArrayLike, *, log_prior: ArrayLike | None = None) -> Array:
    """L(s | u) ∝ meaning(u, s) · prior(s).

    Args:
        log_meaning: `[..., U, S]` log truth values, or any real scores.
        log_prior: `[..., S]`, normalized or not. Uniform if omitted.

    Returns:
        `[..., U, S]` log probabilities that sum to one over states.

    >>> jnp.exp(literal_listener([[True, True], [False, True]])).tolist()
    [[0.5, 0.5], [0.0, 1.0]]
    """
    table = as_table(log_meaning)
    return _listener(table, prior_for(table, log_prior))


def pragmatic_listener(log_speaker: ArrayLike, *, log_prior: ArrayLike | None = None) -> Array:
    """L(s | u) ∝ S(u | s) · prior(s): Bayes' rule, with the speaker in the meaning's place.

    Args:
        log_speaker: `[..., U, S]` log probabilities of utterances given states.
        log_prior: `[..., S]`, normalized or not. Uniform if omitted.

    Returns:
        `[..., U, S]` log probabilities that sum to one over states.
    """
    return literal_listener(log_speaker, log_prior=log_prior)


def literal_speaker(log_meaning: ArrayLike, *, cost: ArrayLike | None = None) -> Array:
    """S(u | s) ∝ meaning(u, s) · exp(-cost(u)): says true things, with no thought of a listener.

    Pass the result to `recurse` in place of a meaning for a chain that starts from a speaker.
    """
    return pragmatic_speaker(log_meaning, cost=cost)


def pragmatic_speaker(
    log_listener: ArrayLike,
    *,
    alpha: ArrayLike = 1.0,
    cost: ArrayLike | None = None,
    scale_cost: bool = False,
    log_utterance_prior: ArrayLike | None = None,
) -> Array:
    """S(u | s) ∝ prior(u | s) · exp(alpha · log L(s | u) - cost(u)).

    Args:
        log_listener: `[..., U, S]` log probabilities, or any utilities. An utterance at -inf is
            never said, whatever `alpha` is.
        alpha: Rationality: a number, or `[...]` with one for each game. At `inf` the speaker says
            only the best utterances.
        cost: `[..., U]`. Zero if omitted; `inf` rules an utterance out.
        scale_cost: True gives exp(alpha · (log L - cost)), the convention of probLang.
        log_utterance_prior: `[..., U, S]`, normalized or not. Uniform if omitted.

    Returns:
        `[..., U, S]` log probabilities that sum to one over utterances.
    """
    table = as_table(log_listener)
    costs = Costs.of(table, cost, scale_cost, log_utterance_prior)
    return _speaker(table, jnp.asarray(alpha)[..., None, None], costs)


@jax.tree_util.register_dataclass
@dataclasses.dataclass(frozen=True)
class Costs:
    """All that a speaker weighs besides the listener, as tables that broadcast."""

    scaled: Array | None  # multiplied by alpha
    unscaled: Array | None

    @classmethod
    def of(
        cls,
        table: Array,
        cost: ArrayLike | None,
        scale_cost: bool,
        log_utterance_prior: ArrayLike | None,
    ) -> Self:
        cost, prior = cost_for(table, cost), utterance_prior_for(table, log_utterance_prior)
        costs = cls(cost, None) if scale_cost else cls(None, cost)
        return costs if prior is None else costs.favoring(prior)

    def favoring(self, log_weight: Array) -> Self:
        """These costs, for a speaker who also has a prior over utterances."""
        unscaled = -log_weight if self.unscaled is None else self.unscaled - log_weight
        return dataclasses.replace(self, unscaled=unscaled)

    def speak(self, utility: Array, alpha: Array, axis: int, sums: Sums) -> Array:
        utility = utility if self.scaled is None else utility - self.scaled
        return speak(utility, alpha, self.unscaled, axis, sums)


@jax.jit
def _listener(scores: Array, log_prior: Array | None) -> Array:
    return listen(scores, log_prior, -1, ORDINARY).belief


@jax.jit
def _speaker(utility: Array, alpha: Array, costs: Costs) -> Array:
    return costs.speak(utility, alpha, -2, ORDINARY)
