"""Finds the peak of a likelihood within bounds, and checks that it is one.

Each response's own gradient gives the curvature (Berndt, Hall, Hall and Hausman's method), which
stays accurate in float32, where searches that compare values stall. It also shows which parameters
the responses do not settle. Only the model is compiled, so a refit with new weights is quick.
"""

import dataclasses
from collections.abc import Callable, Sequence
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from rsajax.errors import UserError

# From parameters [K] to each response's log likelihood and its gradient, [R, 1 + K].
type Terms = Callable[[np.ndarray], Any]

_MARGIN = 1e-6  # Kept from a bound, where a model often gives probability 0.
_DONE = 1e-6  # Nats that a step must promise.
_SLIGHT = 1e-2  # Nats that make no difference to a conclusion.
_FLAT = 2e-3  # Curvature, in nats, over a parameter's own size, below which nothing holds it.
_LEAST_DAMPING = 1e-4


def with_slopes(log_likelihoods: Callable[..., jax.Array]) -> jax.stages.Wrapped:
    """Compiles a function from parameters `[K]`, and any data, to `[R]` into `Terms`."""

    @jax.jit
    def terms(point: jax.Array, *data: Any) -> jax.Array:
        twice = jax.jacfwd(lambda point: (log_likelihoods(point, *data),) * 2, has_aux=True)
        slopes, values = twice(point)
        return jnp.column_stack([values, slopes])

    return terms


@dataclasses.dataclass(frozen=True)
class Space:
    """The parameters, `[K]` each."""

    names: Sequence[str]
    start: np.ndarray
    low: np.ndarray
    high: np.ndarray

    def inside(self, point: np.ndarray) -> np.ndarray:
        margin = _MARGIN * np.minimum(self.high - self.low, 1)
        return np.clip(point, self.low + margin, self.high - margin)

    def size(self, point: np.ndarray) -> np.ndarray:
        """What counts as a large move from here."""
        return abs(point).clip(1).clip(max=self.high - self.low)  # np.clip is slow in mypy


@dataclasses.dataclass(frozen=True)
class Peak:
    """Where a search ended."""

    point: np.ndarray  # [K]
    log_likelihood: float
    arrived: bool  # no step from here would gain
    loose: np.ndarray  # [K] bool; the likelihood does not fall as this parameter moves

    def trouble(self, space: Space, max_steps: int) -> str | None:
        """Why this is not the one maximum, if it is not."""
        if names := ", ".join(dict.fromkeys(np.array(space.names)[self.loose])):
            return (
                f"The likelihood has no single finite maximum in {names}: the responses are at "
                "ceiling, or do not depend on it, or another parameter makes up for it. Fix its "
                "value, or give it a prior and take a posterior."
            )
        if self.arrived:
            return None
        return (
            f"The fit did not converge in {max_steps} steps: raise max_steps, start elsewhere, or "
            "bound the parameters."
        )


@dataclasses.dataclass(frozen=True)
class _Spot:
    point: np.ndarray
    value: float
    slope: np.ndarray
    curvature: np.ndarray


class Search:
    """A likelihood: the sum of `terms`, each counted by its weight `[R]`."""

    def __init__(self, terms: Terms, weights: np.ndarray, space: Space) -> None:
        self._terms, self._space = terms, space
        self._counted = np.flatnonzero(weights)
        self._weights = weights[self._counted]

    def value(self, point: np.ndarray) -> float:
        return float(self._weights @ np.asarray(self._terms(point))[self._counted, 0])

    def climb(self, starts: Sequence[np.ndarray], max_steps: int) -> Peak:
        """The best peak from any start. The first keeps a tie, to choose among mirror images."""
        ends = [self._ascend(self._at(start), max_steps) for start in starts]
        best = max(end.value for end in ends)
        end = next(end for end in ends if end.value >= best - _SLIGHT)
        peak, way_on = self._examine(end)
        return peak if way_on is None else self._examine(self._ascend(way_on, max_steps))[0]

    def examine(self, point: np.ndarray) -> Peak:
        """Judges where another optimizer ended."""
        return self._examine(self._at(point))[0]

    def _at(self, point: np.ndarray) -> _Spot:
        point = self._space.inside(point)
        rows = np.asarray(self._terms(point))[self._counted].astype(float)
        if not np.isfinite(rows).all():
            return _Spot(point, -np.inf, np.zeros_like(point), np.eye(len(point)))
        totals, slopes = self._weights @ rows, rows[:, 1:]
        return _Spot(point, totals[0], totals[1:], (slopes.T * self._weights) @ slopes)

    def _ascend(self, here: _Spot, max_steps: int) -> _Spot:
        space, curvature, damping, idle = self._space, here.curvature, _LEAST_DAMPING, 0
        for _ in range(max_steps):
            size = space.size(here.point)
            free = space.inside(here.point + np.sign(here.slope)) != here.point
            system = curvature * np.outer(free, free) + np.diag(damping / size**2)
            step = np.linalg.solve(system, here.slope * free)
            promise = step @ here.slope
            if promise < _DONE or idle > 5:
                break
            step /= max(abs(step / size).max(), 1)
            # A leap onto a bound can land where nothing matters, as at alpha = 0, and stay there.
            room = np.where(step < 0, here.point - space.low, space.high - here.point)
            reach: np.ndarray = np.maximum(0.8 * room, 0.02 * size)
            step = step.clip(-reach, reach)
            there = self._at(here.point + step)

            step, gain = there.point - here.point, there.value - here.value
            # Under the rounding of the values, the slopes at both ends say more than they do.
            if abs(gain) < 3e-6 * (self._weights.sum() + abs(here.value)):
                gain = step @ (here.slope + there.slope) / 2
            if not gain > 0:
                damping = max(10 * damping, promise / np.sum(np.square(step / size) + 1e-12))
                continue
            bend, pulled = here.slope - there.slope, curvature @ step
            if promise > 1 or min(step @ bend, step @ pulled) <= 1e-12:
                curvature = there.curvature
            else:  # Near the peak, BFGS corrects the estimate where the model fits badly.
                curvature = curvature + np.outer(bend, bend) / (step @ bend)
                curvature -= np.outer(pulled, pulled) / (step @ pulled)
            here, damping = there, max(damping / 10, _LEAST_DAMPING)
            idle = idle + 1 if gain < _DONE else 0
        return here

    def _examine(self, here: _Spot) -> tuple[Peak, _Spot | None]:
        """The verdict, and a higher spot if this is a saddle. Slopes vanish at ceiling too."""
        if here.value == -np.inf:
            raise UserError(
                "The fit reached parameters where the model or its gradient is NaN: bound them "
                "with Free(low, high), and weigh a table of logs with rsa.weigh in place of *."
            )
        space, size = self._space, self._space.size(here.point)
        ways = np.diag(size)
        above, below = here.point - space.low, space.high - here.point
        held, inward = np.minimum(above, below) < 1e-3 * size, np.where(above < below, 1, -1)
        for index in np.flatnonzero(held):
            probe = self.value(here.point + 0.3 * inward * ways[index])
            pull = (here.slope * inward * size)[index]
            held[index] = probe < here.value - _SLIGHT and pull < 1

        bends, axes = np.linalg.eigh(ways[~held] @ here.curvature @ ways[~held].T)
        flat, axes = bends < _FLAT, axes.T @ ways[~held]
        left = np.sum(np.square(axes[~flat] @ here.slope) / bends[~flat]) / 2
        loose = np.square(axes[flat] / size).sum(0) > 0.01 / max(len(size) / 50, 1)
        probes = [self._at(here.point + by * axis) for axis in axes[flat][:5] for by in (0.3, -0.3)]
        way_on = next((spot for spot in probes if spot.value > here.value + _SLIGHT), None)
        return Peak(here.point, float(here.value), bool(left < _SLIGHT), loose), way_on
