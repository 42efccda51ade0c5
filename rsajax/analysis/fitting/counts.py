"""Maximum likelihood fits of any JAX function to tables of counts.

A model is a function from parameters (a dict, or any pytree) to a table of log probabilities, or
to a dict or tuple of tables. The counts have the same structure and shapes. Each response is taken
to be independent of the others.
"""

import dataclasses
import functools
import hashlib
import warnings
from collections.abc import Callable, Sequence
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import optax
from jax import Array
from jax.flatten_util import ravel_pytree

from rsajax.analysis.fitting import resampling, search
from rsajax.analysis.fitting.likelihood import log_likelihood, require_same_shape
from rsajax.analysis.fitting.vector import Tree, flatten
from rsajax.errors import UserError
from rsajax.rsa.shapes import unlabeled

type Model = Callable[[Tree], Tree]
type Counts = Sequence[np.ndarray]

# With more parameters than this, as in a network, L-BFGS is quicker than using the curvature.
_MOST_PARAMETERS = 300
# An optax optimizer stops when no parameter's slope, in nats a response, is steeper than this.
_LEVEL = 1e-5

_MOST_COMPILED = 16
_compiled: dict[bytes, search.Terms] = {}


@dataclasses.dataclass(frozen=True)
class Fit:
    """The parameters that make the counts likeliest."""

    params: Tree  # shaped like `start`
    log_likelihood: float  # summed over responses, in nats
    converged: bool
    trouble: str | None = None  # why it did not converge


@dataclasses.dataclass(frozen=True)
class Intervals:
    """Bootstrap intervals."""

    low: Tree  # shaped like `start`
    high: Tree
    samples: Tree  # the same, each with a leading axis of resamples


def fit(
    model: Model,
    start: Tree,
    counts: Tree,
    *,
    optimizer: optax.GradientTransformation | None = None,
    max_steps: int = 1000,
) -> Fit:
    """Finds the parameters that make the counts likeliest, going downhill from `start`.

    Args:
        model: From parameters to log probabilities.
        start: The parameters to begin from. A `Free` in a number's place gives it bounds.
        counts: How often people gave each response, shaped like the model's result.
        optimizer: Any of optax's, in place of a search that needs no learning rate.
        max_steps: A fit that has not converged by then warns.
    """
    problem = _Problem(model, start, counts, optimizer, max_steps)
    peak = problem.solve(problem.counts)
    trouble = problem.warn(peak)
    return Fit(problem.unflatten(peak.point), peak.log_likelihood, trouble is None, trouble)


def bootstrap(
    model: Model,
    start: Tree,
    counts: Tree,
    *,
    resamples: int = 1000,
    level: float = 0.95,
    seed: int = 0,
    optimizer: optax.GradientTransformation | None = None,
    max_steps: int = 1000,
) -> Intervals:
    """Refits to each table's responses, drawn again with replacement, for intervals at `level`."""
    resampling.check_bootstrap(resamples, level)
    problem = _Problem(model, start, counts, optimizer, max_steps)
    best, random = problem.solve(problem.counts), np.random.default_rng(seed)
    problem.warn(best)
    refits = [
        problem.solve([resampling.redraw(table, random) for table in problem.counts], best.point)
        for _ in range(resamples)
    ]
    responses = sum(table.sum() for table in problem.counts)
    ends = resampling.percentiles(best, refits, problem.space, level=level, units=responses)
    return Intervals(*map(problem.unflatten, (*ends, np.array([each.point for each in refits]))))


def held_out_log_likelihood(
    model: Model,
    start: Tree,
    counts: Tree,
    *,
    folds: int = 5,
    seed: int = 0,
    optimizer: optax.GradientTransformation | None = None,
    max_steps: int = 1000,
) -> float:
    """Deals the responses into folds at random, and scores each under a fit to the others.

    Returns the sum over all responses. One seed deals alike for every model, so that two models
    of the same counts can be compared.
    """
    problem = _Problem(model, start, counts, optimizer, max_steps)
    random, total = np.random.default_rng(seed), 0.0
    dealt = [resampling.deal(table, folds, random) for table in problem.counts]
    for fold in range(folds):
        peak = problem.solve([np.delete(parts, fold, 0).sum(0) for parts in dealt])
        if not peak.arrived:
            problem.warn(peak)
        total += problem.score([parts[fold] for parts in dealt], peak.point)
    return total


class _Problem:
    """A checked model and its counts, as one vector, compiled once for all refits."""

    def __init__(
        self,
        model: Model,
        start: Tree,
        counts: Tree,
        optimizer: optax.GradientTransformation | None,
        max_steps: int,
    ) -> None:
        self.space, self.unflatten = flatten(start)
        self._optimizer, self._max_steps = optimizer, max_steps
        self._start = self.space.inside(self.space.start)

        unflatten = self.unflatten
        predict = jax.jit(lambda point: model(unflatten(point)))
        self.counts = _tables_like(predict.eval_shape(self._start), counts)
        self._cells = jax.jit(lambda point: ravel_pytree(predict(point))[0])
        self._is_large = len(self._start) > _MOST_PARAMETERS
        self._terms: Any = search.with_slopes(self._cells)
        if not self._is_large:
            # Known by what it computes, since the same function may close over new values.
            digest = hashlib.sha256(self._cells.lower(self._start).as_text().encode()).digest()
            if digest not in _compiled:
                _compiled[digest] = self._terms.lower(self._start).compile()
            self._terms = _compiled[digest]
            for oldest in list(_compiled)[:-_MOST_COMPILED]:
                del _compiled[oldest]
        _check_start(self._log_probabilities(self._start), self.counts)

    def score(self, counts: Counts, point: np.ndarray) -> float:
        weights = _joined(counts)
        seen = weights > 0
        return float(weights[seen] @ self._log_probabilities(point)[seen])

    def solve(self, counts: Counts, start: np.ndarray | None = None) -> search.Peak:
        start, weights = self._start if start is None else start, _joined(counts)
        likelihood = search.Search(self._terms, weights, self.space)
        if self._optimizer is None and not self._is_large:
            return likelihood.climb([start], self._max_steps)
        point, level = jax.device_get(self._descend(start, weights))
        if not self._is_large or not np.isfinite(point).all():
            return likelihood.examine(point)
        # With no curvature to go by, a ceiling shows as no loss from larger parameters.
        score, farther = (self.score(counts, self.space.inside(by * point)) for by in (1, 2))
        return search.Peak(
            point, score, bool(level), np.full(len(point), level & (farther >= score))
        )

    def warn(self, peak: search.Peak) -> str | None:
        if trouble := peak.trouble(self.space, self._max_steps):
            warnings.warn(trouble, stacklevel=3)
        return trouble

    def _log_probabilities(self, point: np.ndarray) -> np.ndarray:
        cells = self._cells(point) if self._is_large else np.asarray(self._terms(point))[:, 0]
        return np.asarray(cells, float)

    @functools.cached_property
    def _descend(self) -> Callable[[np.ndarray, np.ndarray], tuple[Array, Array]]:
        optimizer = optax.with_extra_args_support(self._optimizer or optax.lbfgs())
        low, high = (self.space.inside(bound) for bound in (self.space.low, self.space.high))

        @jax.jit
        def descend(start: Array, weights: Array) -> tuple[Array, Array]:
            def loss(point: Array) -> Array:
                return -log_likelihood(self._cells(point), weights) / weights.sum()

            def step(state: tuple[Tree, ...]) -> tuple[Tree, ...]:
                point, memory, steps, _ = state
                value, grad = jax.value_and_grad(loss)(point)
                updates, memory = optimizer.update(
                    grad, memory, point, value=value, grad=grad, value_fn=loss
                )
                level = ~(jnp.abs(grad).max(initial=0) > _LEVEL)
                point = jnp.where(level, point, jnp.clip(point + updates, low, high))
                return point + 0 * grad, memory, steps + 1, level  # NaN is carried out.

            point, _, _, level = jax.lax.while_loop(
                lambda state: ~state[3] & (state[2] < self._max_steps),
                step,
                (start, optimizer.init(start), 0, jnp.array(False)),
            )
            return point, level

        return descend


def _joined(counts: Counts) -> np.ndarray:
    return np.concatenate([table.ravel() for table in counts])


def _tables_like(tables: Tree, counts: Tree) -> list[np.ndarray]:
    structure: Tree = jax.tree.structure(tables)
    try:
        given = structure.flatten_up_to(counts)
        arrays = [np.asarray(each, float) for each in given]
    except TypeError, ValueError:
        raise UserError(
            f"The counts must be tables of numbers, arranged as the model's are: {structure}."
        ) from None
    for table, each, array in zip(jax.tree.leaves(tables), given, arrays, strict=True):
        unlabeled(each, "A table of counts")
        require_same_shape(table.shape, array.shape)
        if not np.all((array >= 0) & np.isfinite(array)):
            raise UserError("A count is negative or missing: write 0 where nobody gave a response.")
    if not any(array.any() for array in arrays):
        raise UserError("Every count is 0: there are no responses to fit.")
    return arrays


def _check_start(cells: np.ndarray, counts: Counts) -> None:
    if not np.all(cells <= 1e-4):
        raise UserError(
            f"The model gives {cells.max():.3g} at the start: it must return log probabilities."
        )
    for index in np.flatnonzero((_joined(counts) > 0) & (cells == -np.inf))[:1]:
        cell = [list(cell) for table in counts for cell in np.ndindex(table.shape)][index]
        raise UserError(
            f"People gave response {cell}, to which the model gives probability 0: wrap "
            "its table in fitting.with_guessing, or soften the lexicon. If the model never uses "
            "that state or utterance at all, pass where=True as well."
        )
