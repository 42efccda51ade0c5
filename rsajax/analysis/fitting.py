"""Maximum likelihood fits of any model to counts of people's responses.

A model is a function from parameters (a dict, or any pytree) to a table of log probabilities, or
to a dict or tuple of tables. The counts have the same structure and shapes. Each response is taken
to be independent of the others.
"""

import dataclasses
import warnings
from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import optax
from jax import Array
from jax.flatten_util import ravel_pytree
from jax.typing import ArrayLike

from rsajax import rsa
from rsajax.errors import UserError

Model = Callable[[Any], Any]

# A fit has converged when no parameter's slope, in nats a response, is steeper than this.
_FLAT = 1e-5


@dataclasses.dataclass(frozen=True)
class Fit:
    """The parameters that make the counts likeliest."""

    params: Any  # shaped like `start`
    log_likelihood: float  # summed over responses, in nats
    converged: bool


@dataclasses.dataclass(frozen=True)
class Intervals:
    """Percentile bootstrap intervals."""

    low: Any  # shaped like `start`
    high: Any
    samples: Any  # the same, each with a leading axis of resamples


def log_likelihood(log_probabilities: ArrayLike, counts: ArrayLike) -> Array:
    """Σ count · log p over a table. A count of 0 adds 0, even on a choice of probability 0.

    >>> float(log_likelihood(rsa.safe_log([1, 0]), [5, 0]))
    0.0
    """
    log_probabilities, counts = jnp.asarray(log_probabilities), jnp.asarray(counts)
    _require_same_shape(log_probabilities, counts)
    return jnp.sum(counts * jnp.where(counts == 0, 0.0, log_probabilities))


def with_guessing(log_table: ArrayLike, rate: ArrayLike, *, axis: int) -> Array:
    """Mixes in a share `rate` of uniform guesses, since people sometimes pick what is false.

    `axis` is that of the choice: -1 for a listener and -2 for a speaker. Every entry along it is
    guessed, padding included.
    """
    log_table, rate = jnp.asarray(log_table), jnp.asarray(rate)
    meant, guessed = log_table + rsa.safe_log(1 - rate), rsa.safe_log(rate / log_table.shape[axis])
    return rsa.marginalize(jnp.stack(jnp.broadcast_arrays(meant, guessed)), axis=0)


def fit(
    model: Model,
    start: Any,
    counts: Any,
    *,
    optimizer: optax.GradientTransformation | None = None,
    max_steps: int = 1000,
) -> Fit:
    """Finds the parameters that make the counts likeliest, going downhill from `start`.

    Args:
        model: From parameters to log probabilities. Parameters range over all real numbers, so
            bound one inside the model, with `exp` or `sigmoid`.
        start: The parameters to begin from.
        counts: How often people gave each response, shaped like the model's result.
        optimizer: Any of optax's. The default, L-BFGS, needs no learning rate.
        max_steps: A fit that has not converged by then warns.
    """
    problem = _Problem(model, start, counts, optimizer, max_steps)
    params, converged = problem.solve([problem.counts])
    score = float(problem.score(params[0], problem.counts))
    return Fit(jax.device_get(problem.unflatten(params[0])), score, converged)


def bootstrap(
    model: Model,
    start: Any,
    counts: Any,
    *,
    resamples: int = 1000,
    level: float = 0.95,
    seed: int = 0,
    optimizer: optax.GradientTransformation | None = None,
    max_steps: int = 1000,
) -> Intervals:
    """Refits to each table's responses, drawn again with replacement, for intervals at `level`."""
    if resamples < 2 or not 0 < level < 1:
        raise UserError("A bootstrap needs 2 or more resamples and a level between 0 and 1.")
    problem = _Problem(model, start, counts, optimizer, max_steps)
    tables, rng = problem.whole_counts(), np.random.default_rng(seed)

    def resample(table: np.ndarray) -> np.ndarray:
        total = table.sum()
        return rng.multinomial(total, table.ravel() / max(total, 1)).reshape(table.shape)

    samples, _ = problem.solve([resample(table) for table in tables] for _ in range(resamples))
    ends = np.quantile(samples, [(1 - level) / 2, (1 + level) / 2], axis=0)
    low, high = (problem.unflatten(jnp.asarray(end, samples.dtype)) for end in ends)
    by_name = jax.vmap(problem.unflatten)(jnp.asarray(samples))
    return Intervals(*jax.device_get([low, high, by_name]))


def held_out_log_likelihood(
    model: Model,
    start: Any,
    counts: Any,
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
    if folds < 2:
        raise UserError(f"Holding out needs 2 or more folds, not {folds}.")
    problem = _Problem(model, start, counts, optimizer, max_steps)
    tables, rng = problem.whole_counts(), np.random.default_rng(seed)
    dealt = [rng.multinomial(table, np.full(folds, 1 / folds)) for table in tables]
    held = [[table[..., fold] for table in dealt] for fold in range(folds)]
    kept = ([whole - part for whole, part in zip(tables, parts, strict=True)] for parts in held)
    params, _ = problem.solve(kept)
    return sum(float(problem.score(*pair)) for pair in zip(params, held, strict=True))


class _Problem:
    """A checked model and its counts, with an optimizer compiled once for all refits."""

    def __init__(
        self,
        model: Model,
        start: Any,
        counts: Any,
        optimizer: optax.GradientTransformation | None,
        max_steps: int,
    ) -> None:
        self.start, self.unflatten = ravel_pytree(
            jax.tree.map(lambda x: jnp.asarray(x, float), start)
        )
        self._model, self._max_steps = model, max_steps
        self._optimizer = optax.with_extra_args_support(optimizer or optax.lbfgs())
        tables = model(self.unflatten(self.start))
        try:
            counts = jax.tree.map(lambda _, table: np.asarray(table, float), tables, counts)
        except (TypeError, ValueError):
            raise UserError(
                "The counts must be tables of numbers, arranged as the model's are: "
                f"{jax.tree.structure(tables)}."
            ) from None
        jax.tree.map(_check_table, jax.device_get(tables), counts)
        self.counts = jax.tree.leaves(counts)
        if not any(table.any() for table in self.counts):
            raise UserError("Every count is 0: there are no responses to fit.")

    def whole_counts(self) -> list[np.ndarray]:
        if any((table % 1).any() for table in self.counts):
            raise UserError("Resampling needs whole counts of responses, not proportions.")
        return [table.astype(np.int64) for table in self.counts]

    def score(self, params: Array, counts: list[Any]) -> Array:
        tables = jax.tree.leaves(self._model(self.unflatten(params)))
        return jnp.asarray(sum(map(log_likelihood, tables, counts)))

    def solve(self, datasets: Any) -> tuple[np.ndarray, bool]:
        """Fits each set of counts. Returns a row of parameters each, and whether all converged."""
        descend = jax.jit(self._descend)
        fits = [
            descend(self.start, [table.astype(float) for table in counts]) for counts in datasets
        ]
        params, converged = map(np.array, zip(*fits, strict=True))
        if not np.isfinite(params).all():
            raise UserError(
                "The fit reached parameters where the model gives NaN: bound them inside the "
                "model, with exp or sigmoid, or use a lower learning rate."
            )
        if not converged.all():
            warnings.warn(
                f"{(~converged).sum()} of {len(fits)} fits did not converge in {self._max_steps} "
                "steps: raise max_steps, or check that the counts can settle every parameter.",
                stacklevel=3,
            )
        return params, bool(converged.all())

    def _descend(self, start: Array, counts: list[Array]) -> tuple[Array, Array]:
        responses = jnp.maximum(sum(table.sum() for table in counts), 1e-30)

        def loss(params: Array) -> Array:
            return -self.score(params, counts) / responses

        def step(state: tuple[Any, ...]) -> tuple[Any, ...]:
            params, memory, steps, _ = state
            value, grad = jax.value_and_grad(loss)(params)
            updates, memory = self._optimizer.update(
                grad, memory, params, value=value, grad=grad, value_fn=loss
            )
            flat = jnp.abs(grad).max(initial=0) <= _FLAT
            return jnp.where(flat, params, params + updates), memory, steps + 1, flat

        params, _, _, flat = jax.lax.while_loop(
            lambda state: ~state[3] & (state[2] < self._max_steps) & jnp.isfinite(state[0]).all(),
            step,
            (start, self._optimizer.init(start), 0, jnp.array(False)),
        )
        return params, flat


def _require_same_shape(table: Any, counts: Any) -> None:
    if table.shape != counts.shape:
        raise UserError(
            f"The model gives a table of shape {list(table.shape)} but its counts have shape "
            f"{list(counts.shape)}: lay both out alike, as utterances by states."
        )


def _check_table(table: np.ndarray, counts: np.ndarray) -> None:
    _require_same_shape(table, counts)
    if not np.all((counts >= 0) & np.isfinite(counts)):
        raise UserError("A count is negative or missing: write 0 where nobody gave a response.")
    if not np.all(table <= 1e-4):
        raise UserError(
            f"The model gives {table.max():.3g} at the start: it must return log probabilities."
        )
    for cell in np.argwhere((counts > 0) & (table == -np.inf))[:1]:
        raise UserError(
            f"People gave response {cell.tolist()}, to which the model gives probability 0: wrap "
            "its table in fitting.with_guessing, or soften the lexicon."
        )
