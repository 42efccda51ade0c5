"""What every bootstrap and cross-validation shares: draws, folds, and intervals from refits."""

import warnings
from collections.abc import Sequence

import numpy as np
from scipy import special

from rsajax.analysis.fitting.search import Peak, Space
from rsajax.errors import UserError


def check_bootstrap(resamples: int, level: float) -> None:
    if resamples < 2 or not 0 < level < 1:
        raise UserError("A bootstrap needs 2 or more resamples and a level between 0 and 1.")


def redraw(counts: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """As many responses again, drawn with replacement. A count need not be whole."""
    total = counts.sum()
    if not total:
        return counts
    draws = max(round(total), 1)
    return random.multinomial(draws, counts.ravel() / total).reshape(counts.shape) * (total / draws)


def deal(counts: np.ndarray, folds: int, random: np.random.Generator) -> np.ndarray:
    """Deals responses at random into `[folds, ...]`. A count's fraction goes as one more."""
    if folds < 2:
        raise UserError(f"Holding out needs 2 or more folds, not {folds}.")
    fraction, whole = np.modf(counts)
    even = np.full(folds, 1 / folds)
    dealt = random.multinomial(whole.astype(np.int64), even)
    dealt = dealt + fraction[..., None] * random.multinomial(1, even, counts.shape)
    return np.moveaxis(dealt, -1, 0)


def percentiles(
    best: Peak, refits: Sequence[Peak], space: Space, *, level: float, units: float
) -> tuple[np.ndarray, np.ndarray]:
    """The ends `[K]` of an interval, from refits to resamples of so many independent `units`.

    Plain percentiles are too close together in a small sample, so these are moved out as far as
    Student's t is from the normal (the expanded percentile interval).
    """
    if stalled := sum(not refit.arrived for refit in refits):
        warnings.warn(
            f"{stalled} of {len(refits)} refits did not converge: raise max_steps.", stacklevel=3
        )
    units = max(units, 2)
    tail = special.ndtr(special.stdtrit(units - 1, (1 - level) / 2) * (units / (units - 1)) ** 0.5)
    points, loose = np.array([r.point for r in refits]), np.array([r.loose for r in refits])
    # Where a refit does not settle a parameter, it may be as far as the bound that it ran toward.
    moved = np.where(best.loose, 0, np.round((points - best.point) / space.size(best.point), 3))
    least = np.where(loose & (moved <= 0), space.low, points)
    most = np.where(loose & (moved >= 0), space.high, points)
    return (
        np.quantile(least, tail, axis=0, method="lower"),
        np.quantile(most, 1 - tail, axis=0, method="higher"),
    )
