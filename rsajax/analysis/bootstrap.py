"""Uncertainty of a mean over rounds, by resampling whole games, since their rounds are alike."""

import numpy as np

_CELLS_AT_ONCE = 2**22


def resampled_means(values: np.ndarray, groups: np.ndarray, *, resamples: int) -> np.ndarray:
    """The mean of the values in each of `resamples` draws of the groups, with replacement."""
    _, group = np.unique(groups, return_inverse=True)
    totals, sizes = np.bincount(group, values), np.bincount(group)
    random, means = np.random.default_rng(0), []
    step = max(1, _CELLS_AT_ONCE // len(sizes))
    for start in range(0, resamples, step):
        drawn = random.integers(len(sizes), size=(min(step, resamples - start), len(sizes)))
        means.append(totals[drawn].sum(axis=1) / sizes[drawn].sum(axis=1))
    return np.concatenate(means)


def interval(values: np.ndarray, groups: np.ndarray, *, resamples: int = 2000) -> list[float]:
    """The 95% percentile interval of the mean."""
    return np.percentile(resampled_means(values, groups, resamples=resamples), [2.5, 97.5]).tolist()
