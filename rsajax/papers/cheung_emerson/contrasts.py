"""The bootstrap tests. Each is of a difference in credit, paired by seed and by round."""

import itertools
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from scipy import stats

from rsajax.analysis import bootstrap, summary
from rsajax.papers.cheung_emerson import plan

type Key = tuple[str, str, str]  # the first, the second that is taken from it, and l0, l2 or gain

RESAMPLES = 100_000
FEWEST_GROUPS = 5  # fewer seeds or games than this would often give a tiny p by chance alone

APPLIED_AND_PURE = [("applied_indep", "pure_indep"), ("applied_max", "pure_max")]
FUZZY_AND_APPLIED = list(itertools.combinations([m for m in plan.SIX if "pure" not in m], 2))
DROPPED_AND_KEPT = [(plan.name(model, "drop"), model) for model in plan.WITH_STRATEGIES]
THROUGH_RSA = (plan.THROUGH_RSA, "base")
_VARIANTS = [(model, "applied_indep") for model in (*plan.STARTS, "applied_correlated")]
TUNED = ("base", "untuned", "l0")
SHRUNK = ("untuned", "base", "gain")

BEAM_RANGES = {"narrow": (1, 5), "middle": (15, 20), "wide": (25, 50)}
RISE = ("middle", "narrow", "gain")
FURTHER_RISE = ("wide", "middle", "gain")


def between_models(
    credit: Mapping[str, Mapping[str, np.ndarray]], games: np.ndarray
) -> list[dict[str, Any]]:
    """From each model's credit at l0 and l2, [seeds, N]. A pair keeps the seeds that both have."""
    pairs = [*APPLIED_AND_PURE, *FUZZY_AND_APPLIED, *DROPPED_AND_KEPT, *_VARIANTS, THROUGH_RSA]
    pairs += [(model, "base") for model in credit if not plan.is_papers(model)]
    keys = [(*pair, agent) for pair in pairs for agent in ("l2", "l0")] + [TUNED, SHRUNK]

    def difference(first: str, second: str, measure: str) -> np.ndarray:
        one, other = (measured(credit[name], measure) for name in (first, second))
        return one[: len(other)] - other[: len(one)]

    return _test({key: difference(*key) for key in keys if {*key[:2]} <= {*credit}}, games)


def measured(agents: Mapping[str, Any], measure: str) -> np.ndarray:
    """An agent's figures, or for "gain" L2's less L0's."""
    if measure == "gain":
        return np.subtract(agents["l2"], agents["l0"])
    return np.asarray(agents[measure])


def interval(test: Mapping[str, Any]) -> tuple[float, float]:
    """The widest of the difference's two 95% intervals: Student's over dyads, and that by games."""
    mean, error = summary.mean_and_error(differences := test["differences"])
    reach = stats.t.ppf(0.975, len(differences) - 1) * error if differences[1:] else np.inf
    ends = [mean - reach, mean + reach, *(test.get("interval_by_games") or ())]
    return min(ends), max(ends)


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
            "interval_by_games": bootstrap.interval(rounds, games)
            or bootstrap.interval(rounds, np.arange(len(rounds))),
        }
        for key, means, p, rounds in zip(differences, by_seed, by_games, by_round.T, strict=True)
    ]


def _p_value(differences: np.ndarray, groups: np.ndarray) -> Any:
    if len(set(groups)) < FEWEST_GROUPS:
        return None
    return bootstrap.p_value(differences, groups, resamples=RESAMPLES).tolist()
