"""The two steps that every listener and speaker takes, on arrays in any order of axes."""

from typing import NamedTuple

import jax
import numpy as np

from rsajax.rsa.sums import Axes, Numbers, Sums, namespace

# Utilities this many roundings apart are tied, for a speaker who says only the best.
_ROUNDINGS = 16


class Heard(NamedTuple):
    """What a listener makes of each utterance, in logs."""

    belief: Numbers  # L(s | u)
    # L(s | u) / prior(s). A speaker makes the same of either, but in this one, states that no
    # utterance tells apart stay bit-equal.
    gain: Numbers
    evidence: Numbers  # Σ over s of score(u, s) · prior(s); any number where that is 0


def listen(scores: Numbers, log_prior: Numbers | None, axis: Axes, sums: Sums) -> Heard:
    """Bayes' rule: L(s | u) ∝ score(u, s) · prior(s), over the states' `axis`."""
    joint = scores if log_prior is None else scores + log_prior
    peak = sums.peak(joint, axis)
    joint = joint - peak
    total = sums.log_total(joint, axis)
    belief = gain = joint - total
    if log_prior is not None:
        gain = namespace(joint).where(log_prior == -np.inf, -np.inf, scores - peak - total)
    return Heard(belief, gain, peak + total)


def speak(
    utility: Numbers, alpha: Numbers, cost: Numbers | None, axis: Axes, sums: Sums
) -> Numbers:
    """S(u | s) ∝ exp(alpha · utility(u, s) - cost(u)), over the utterances' `axis`."""
    xp, sharp = namespace(utility, alpha, cost), abs(alpha) == np.inf
    never, paid = utility == -np.inf, 0.0
    if cost is not None:
        never, paid = never | (cost == np.inf), xp.where(cost == np.inf, 0.0, cost)
    # Masked before the product too: 0 * -inf is NaN, in the value at alpha=0 and in its gradient.
    slope = xp.where(sharp, xp.sign(alpha), alpha)
    scores = slope * xp.where(never, 0.0, utility) - xp.where(sharp, 0.0, paid)
    scores = xp.where(never, -np.inf, scores)
    peak = sums.peak(scores, axis)
    scores = scores - peak
    if not sums.shifted:
        return scores - sums.log_total(scores, axis)

    # As alpha grows, the best utterances are left, and share the choice by their costs.
    slack = _ROUNDINGS * xp.finfo(scores.dtype).eps * (1 + abs(peak))
    scores = xp.where(sharp, xp.where(scores >= -slack, -paid, -np.inf), scores)
    if cost is None:
        return scores - sums.log_total(scores, axis)
    if namespace(sharp) is np:
        return (
            sums.normalize(scores, axis) if np.any(sharp) else scores - sums.log_total(scores, axis)
        )
    total = jax.lax.cond(
        xp.any(sharp),
        lambda each: sums.normalizer(each, axis),
        lambda each: sums.log_total(each, axis),
        scores,
    )
    return scores - total
