"""What dev says of how far to trust a listener. The rules allow for a small dev."""

import numpy as np

from rsajax import metrics
from rsajax.agents import blends
from rsajax.data.rounds import NO_CHOICE

_SHARPNESSES = np.geomspace(1e-3, 1, 61)
_TOLERATED_LOSS = 0.01  # in accuracy


def safe_sharpness(log_probs: np.ndarray, answers: np.ndarray) -> float:
    """The power for a listener's probabilities [N, S] that keeps it from being worse than a guess.

    That is 1, unless dev leaves room for doubt. Dev picked the epoch and so flatters it: three
    standard errors of its mistakes are taken to be random answers, and one is added to its loss.
    """
    log_probs, answers = _answered(log_probs, answers)
    possible = np.isfinite(log_probs)
    scores = np.where(possible, log_probs, -np.inf).astype(float)
    options = possible.sum(axis=1).clip(1)
    mistakes = np.sum(1 - np.asarray(metrics.credit(log_probs, answers)))
    doubt = min(1, 3 * np.sqrt(1 + mistakes) / len(answers))
    right = np.maximum(scores[np.arange(len(answers)), answers], 50 * blends.FLOOR)
    expected = (1 - doubt) * right + doubt * scores.sum(axis=1, where=possible) / options

    def feared_loss(sharpness: float) -> float:
        total = np.exp(sharpness * scores).sum(axis=1).clip(1e-30)
        losses = np.log(total / options) - sharpness * expected  # beyond a guess's
        return losses.mean() + losses.std() / np.sqrt(len(losses))

    return 1.0 if feared_loss(1) < 0 else float(min(_SHARPNESSES, key=feared_loss))


def blend_weights(ingredients: np.ndarray, answers: np.ndarray) -> np.ndarray:
    """For `blends.ingredients`: the likeliest that leave the blend as accurate as L0, L1 and L2."""
    dev = _answered(ingredients, answers)
    l1, l2 = np.eye(len(ingredients))[-2:]
    l0 = (1 - l1 - l2) / (len(ingredients) - 2)
    weights = blends.at_least_as_accurate(*dev, blends.fit_weights(*dev), l0, l1, l2)
    return weights * safe_sharpness(np.asarray(blends.blend(ingredients, weights)), answers)


def is_no_worse(log_probs: np.ndarray, other: np.ndarray, answers: np.ndarray) -> bool:
    """Whether dev shows that listeners [K, N, S] are at most a point less accurate than others."""
    credit, others = (metrics.credit(*_answered(each, answers)) for each in (log_probs, other))
    gains = np.asarray(credit - others, float).mean(axis=0)
    count = len(gains)
    # Two rounds' worth of disagreement is assumed, since a few rounds may show none by luck.
    error = np.sqrt((gains.var() + 2 / count) / count)
    return bool(gains.mean() - 2 * error > -_TOLERATED_LOSS)


def _answered(log_probs: np.ndarray, answers: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """[..., N, S] and [N], less the rounds in which nobody chose."""
    chosen = answers != NO_CHOICE
    return log_probs[..., chosen, :], answers[chosen]
