"""The bootstrap tests. Each is of a difference in credit, paired by seed and by round."""

import itertools
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from rsajax.analysis import bootstrap
from rsajax.papers.cheung_emerson import plan

Key = tuple[str, str, str]  # the first, the second that is taken from it, and l0, l2 or gain

RESAMPLES = 100_000
FEWEST_GROUPS = 5  # fewer seeds or games than this would often give a tiny p by chance alone

APPLIED_AND_PURE = [("applied_indep", "pure_indep"), ("applied_max", "pure_max")]
FUZZY_AND_APPLIED = list(itertools.combinations([m for m in plan.SIX if "pure" not in m], 2))
DROPPED_AND_KEPT = [(plan.name(model, "drop"), model) for model in plan.WITH_STRATEGIES]
_BESIDE_THE_PAPER = [("applied_identity", "applied_indep"), ("applied_correlated", "applied_indep")]
TUNED = ("base", "untuned", "l0")
SHRUNK = ("untuned", "base", "gain")

BEAM_RANGES = {"narrow": (1, 5), "middle": (15, 20), "wide": (25, 50)}
RISE = ("middle", "narrow", "gain")
FURTHER_RISE = ("wide", "middle", "gain")


def between_models(
    credit: Mapping[str, Mapping[str, np.ndarray]], games: np.ndarray
) -> list[dict[str, Any]]:
    """From each model's credit at l0 and l2, [seeds, N]. A pair keeps the seeds that both have."""
    pairs = [*APPLIED_AND_PURE, *FUZZY_AND_APPLIED, *DROPPED_AND_KEPT, *_BESIDE_THE_PAPER]
    pairs += [(model, "base") for model in credit if not plan.is_papers(model)]
    keys = [(*pair, agent) for pair in pairs for agent in ("l2", "l0")] + [TUNED, SHRUNK]

    def difference(first: str, second: str, measure: str) -> np.ndarray:
        one, other = (
            credit[name]["l2"] - credit[name]["l0"] if measure == "gain" else credit[name][measure]
            for name in (first, second)
        )
        return one[: len(other)] - other[: len(one)]

    return _test({key: difference(*key) for key in keys if key[0] in credit}, games)


def between_beams(
    gains: np.ndarray, sizes: Sequence[int], games: np.ndarray
) -> list[dict[str, Any]]:
    """From L2's credit less L0's, [seeds, sizes, N]."""
    mean = {
        name: gains[:, [low <= size <= high for size in sizes]].mean(axis=1, dtype=float)
        for name, (low, high) in BEAM_RANGES.items()
    }
    return _test({key: mean[key[0]] - mean[key[1]] for key in (RISE, FURTHER_RISE)}, games)


def _test(differences: Mapping[Key, np.ndarray], games: np.ndarray) -> list[dict[str, Any]]:
    by_round = np.column_stack([each.mean(axis=0, dtype=float) for each in differences.values()])
    by_seed = [each.mean(axis=1, dtype=float) for each in differences.values()]
    by_games = _p_value(by_round, games) or [None] * len(differences)
    return [
        {
            "key": list(key),
            "differences": means.tolist(),
            "seeds": _p_value(means, np.arange(len(means))),
            "games": p,
        }
        for key, means, p in zip(differences, by_seed, by_games, strict=True)
    ]


def _p_value(differences: np.ndarray, groups: np.ndarray) -> Any:
    if len(set(groups)) < FEWEST_GROUPS:
        return None
    return bootstrap.p_value(differences, groups, resamples=RESAMPLES).tolist()
