"""Sums of log probabilities, on JAX or NumPy arrays, and how carefully they are taken."""

import dataclasses
import functools
import math
from collections.abc import Callable
from types import ModuleType
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

type Axes = int | tuple[int, ...]
type Numbers = Any  # A JAX or a NumPy array; type checkers cannot follow `namespace`.

# XLA reduces a short axis slowly on CPU. Up to this length, combining slices is quicker.
_SHORT_AXIS = 4


def namespace(*arrays: object) -> ModuleType:
    """JAX if any array is its own. Otherwise NumPy, which has nothing to compile."""
    return jnp if any(isinstance(array, jax.Array) for array in arrays) else np


@dataclasses.dataclass(frozen=True)
class Sums:
    """A way to add probabilities. Every result keeps its summed axes, with length one.

    Attributes:
        shifted: Takes the largest score out first, so that any scores fit a float.
        exact: Adds in integers, so that the order of the terms changes no bit. Each level of
            reasoning multiplies a difference between two states by alpha, and a rounding error
            would soon decide between states that nothing else tells apart. Needs `shifted`.
    """

    shifted: bool = True
    exact: bool = False

    def peak(self, scores: Numbers, axis: Axes) -> Numbers:
        """What to take from scores before `log_total`: their maximum, where it is finite."""
        if not self.shifted:
            return 0.0
        xp = namespace(scores)
        peak = _reduce(xp.maximum, xp.max, _constant(scores), axis)
        return xp.where(peak == -np.inf, 0.0, peak)

    def log_total(self, scores: Numbers, axis: Axes) -> Numbers:
        """log Σ exp of scores less their `peak`. It is 0 where all are -inf."""
        xp = namespace(scores)
        total = self._along(xp.exp(scores), axis)
        return xp.log(xp.where(total == 0, 1.0, total))

    def normalizer(self, scores: Numbers, axis: Axes) -> Numbers:
        peak = self.peak(scores, axis)
        return peak + self.log_total(scores - peak, axis)

    def normalize(self, scores: Numbers, axis: Axes) -> Numbers:
        """Makes log scores sum to one. With nothing to choose from, all stay -inf."""
        scores = scores - self.peak(scores, axis)
        return scores - self.log_total(scores, axis)

    def marginalize(self, scores: Numbers, axis: Axes) -> Numbers:
        """log Σ exp, with a finite gradient where every term is -inf."""
        peak = self.peak(scores, axis)
        return peak + log(self._along(namespace(scores).exp(scores - peak), axis))

    def by_cell(self, scores: Numbers, cells: Numbers, count: int) -> Numbers:
        """log Σ exp in each of `count` cells, `[..., count]`, of scores in cells `[..., S]`."""
        xp = namespace(scores, cells)
        scores, cells = xp.broadcast_arrays(scores, cells)
        *batch, length = scores.shape
        size = math.prod(batch) * count
        slots = (cells + xp.arange(0, size, count).reshape(*batch, 1)).ravel()

        def gather(combine: np.ufunc, start: float, terms: Numbers) -> Numbers:
            totals = xp.full(size, start, terms.dtype)
            if xp is jnp:
                return getattr(totals.at[slots], "add" if combine is np.add else "max")(terms)
            combine.at(totals, slots, terms)
            return totals

        peak = gather(np.maximum, -np.inf, _constant(scores).ravel())
        peak = xp.where(peak == -np.inf, 0.0, peak)
        terms = xp.exp(scores.ravel() - peak[slots])
        total = self._add(functools.partial(gather, np.add, 0), length, terms)
        return (peak + log(total)).reshape(*batch, count)

    def plain(self, terms: Numbers, axis: Axes) -> Numbers:
        """The sum of finite terms, of any sign and size, that are not logs."""
        if not self.exact:
            return self._along(terms, axis)
        scale = self.peak(abs(terms), axis)
        scale = namespace(terms).where(scale == 0, 1.0, scale)
        return scale * self._along(terms / scale, axis)

    def _along(self, terms: Numbers, axis: Axes) -> Numbers:
        xp = namespace(terms)
        count = math.prod(terms.shape[each] for each in np.atleast_1d(axis))
        return self._add(lambda each: _reduce(xp.add, xp.sum, each, axis), count, terms)

    def _add(self, add: Callable[[Numbers], Numbers], count: int, terms: Numbers) -> Numbers:
        """Applies `add` to at most `count` terms from -1 to 1; if exact, a digit at a time."""
        if count <= 2 or not self.exact:
            return add(terms)
        xp = namespace(terms)
        wide = xp.promote_types(terms.dtype, np.float32)
        info = np.finfo(wide)
        bits = info.bits - 1 - count.bit_length()
        rest, total = _constant(terms).astype(wide), 0.0
        for place in range(1, math.ceil((info.nmant - 4 + count.bit_length()) / bits) + 1):
            rest = rest * 2.0**bits
            digit = xp.rint(rest)
            total += add(digit.astype(f"int{info.bits}")).astype(wide) * 2.0 ** (-bits * place)
            rest = rest - digit
        total = xp.asarray(total, terms.dtype)
        return total if xp is np else _with_slope_of(total, add(terms))


ORDINARY, EXACT, UNSHIFTED = Sums(), Sums(exact=True), Sums(shifted=False)


def log(probability: Numbers) -> Numbers:
    """The log, which at 0 is -inf with a gradient of 0."""
    xp, zero = namespace(probability), probability == 0
    return xp.where(zero, -np.inf, xp.log(xp.where(zero, 1.0, probability)))


def weigh(weight: Numbers, scores: Numbers) -> Numbers:
    """weight · scores, where -inf stays so unless its weight is 0, and makes no NaN."""
    xp, false = namespace(weight, scores), scores == -np.inf
    return xp.where(false & (weight != 0), -np.inf, weight * xp.where(false, 0.0, scores))


@jax.custom_jvp
def _with_slope_of(value: jax.Array, rounded: jax.Array) -> jax.Array:
    return value


_with_slope_of.defjvps(None, lambda slope, *_: slope)


def _constant(array: Numbers) -> Numbers:
    return jax.lax.stop_gradient(array) if isinstance(array, jax.Array) else array


def _reduce(
    combine: Callable[..., Numbers], reduce: Callable[..., Numbers], array: Numbers, axis: Axes
) -> Numbers:
    if isinstance(axis, int) and 0 < array.shape[axis] <= _SHORT_AXIS:
        return functools.reduce(combine, namespace(array).split(array, array.shape[axis], axis))
    return reduce(array, axis, keepdims=True)
