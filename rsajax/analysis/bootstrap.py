"""Uncertainty of a mean, by resampling whole groups: games, say, since their rounds are alike."""

import numpy as np

_CELLS_AT_ONCE = 2**20
_FEWEST_GROUPS = 10  # resampling fewer gives an interval that is far too narrow


def resampled_means(values: np.ndarray, groups: np.ndarray, *, resamples: int) -> np.ndarray:
    """The mean of values [N, ...] in each draw of the groups with replacement, [resamples, ...]."""
    _, group = np.unique(groups, return_inverse=True)
    sizes = np.bincount(group)
    totals = np.column_stack([np.bincount(group, c) for c in values.reshape(len(values), -1).T])
    random, means = np.random.default_rng(0), []
    step = max(1, _CELLS_AT_ONCE // len(sizes))
    for start in range(0, resamples, step):
        drawn = random.integers(len(sizes), size=(min(step, resamples - start), len(sizes)))
        cells = drawn + len(sizes) * np.arange(len(drawn))[:, None]
        times = np.bincount(cells.ravel(), minlength=drawn.size).reshape(drawn.shape)
        means.append(times @ totals / (times @ sizes)[:, None])
    return np.concatenate(means).reshape(resamples, *values.shape[1:])


def interval(
    values: np.ndarray, groups: np.ndarray, *, resamples: int = 2000
) -> list[float] | None:
    """The 95% percentile interval of the mean, unless there are too few groups for one."""
    if len(set(groups)) < _FEWEST_GROUPS:
        return None
    return np.percentile(resampled_means(values, groups, resamples=resamples), [2.5, 97.5]).tolist()


def p_value(differences: np.ndarray, groups: np.ndarray, *, resamples: int = 100_000) -> np.ndarray:
    """The two-tailed test that paired differences [N, ...] have a mean of 0.

    It counts the resampled means that lie as far from the observed mean as 0 does. The sample
    itself counts as one, so p is never 0.

    >>> p_value(np.array([[1.0, 1.0], [2.0, -1.0], [3.0, 0.0]]), np.arange(3), resamples=999)
    array([0.001, 1.   ])
    """
    observed = differences.mean(axis=0, dtype=float)
    strays = np.abs(resampled_means(differences, groups, resamples=resamples) - observed)
    # Accuracies are ratios of counts, so exact ties are common, and rounding must not break them.
    return (1 + np.sum(strays >= np.abs(observed) * (1 - 1e-9), axis=0)) / (1 + resamples)
