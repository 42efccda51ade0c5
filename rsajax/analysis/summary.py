"""Agents' predictions as figures: accuracy, perplexity and calibration, dyad by dyad."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from rsajax import metrics
from rsajax.analysis import bootstrap
from rsajax.compiling import in_float32
from rsajax.config import Config
from rsajax.data.rounds import NO_CHOICE, Rounds
from rsajax.errors import UserError

AGENTS = ("l0", "l1", "l2", "blend", "game", "joint")
MOST_CONDITIONS = 6  # that a table has columns for
_USUAL_CONDITIONS = ("far", "split", "close")

type Predictions = Mapping[str, np.ndarray]  # an agent to its log-probabilities, [N, S]


def final(config: Config) -> str:
    """The agent that reasons furthest."""
    return "blend" if config.blend else "l2"


def answers(rounds: Rounds, answer: str) -> np.ndarray:
    """Each round's right referent: the "target", or the listener's "choice" (maybe NO_CHOICE)."""
    if answer == "target":
        return np.zeros(len(rounds), np.int32)
    if (rounds.choice == NO_CHOICE).all():
        raise UserError("This model is scored against listeners' choices; add a choice column.")
    return rounds.choice


@in_float32
def summarize(dyads: Iterable[Predictions], rounds: Rounds, answer: str = "target") -> dict:
    """For each agent, lists of figures with an entry a dyad, and an interval for their mean."""
    right = answers(rounds, answer)
    scored = right != NO_CHOICE
    right, game, by_condition = right[scored], rounds.game[scored], conditions(rounds[scored])
    summary: dict[str, Any] = {}
    total_credit: dict[str, np.ndarray] = {}
    for predictions in dyads:
        for agent in filter(predictions.__contains__, AGENTS):
            # The model's speaker described the target, whatever a person then chose.
            log_probs, wanted = predictions[agent][scored], right * (agent != "joint")
            credit = np.asarray(metrics.credit(log_probs, wanted), float)
            total_credit[agent] = total_credit.get(agent, 0) + credit
            figures = {
                "accuracy": credit.mean(),
                "perplexity": metrics.perplexity(log_probs, wanted),
                "calibration_error": metrics.calibration_error(log_probs, wanted),
            }
            entry = summary.setdefault(agent, {})
            _append(entry, figures)
            shares = {name: credit[within].mean() for name, within in by_condition.items()}
            _append(entry.setdefault("by_condition", {}), shares)
    for agent, entry in summary.items():
        mean_credit = total_credit[agent] / len(entry["accuracy"])
        entry["interval_by_games"] = bootstrap.interval(mean_credit, game)
    return summary


def guessing(figures: Mapping[str, Any], rounds: Rounds) -> int:
    """How many dyads of `summarize`'s figures have no agent two standard errors above a guess."""
    chance = 1 / rounds.present.sum(axis=1)
    bar = chance.mean() + 2 * np.sqrt(np.sum(chance * (1 - chance))) / len(rounds)
    best = np.max([figures[agent]["accuracy"] for agent in figures.keys() - {"joint"}], axis=0)
    return int(np.sum(best <= bar))


def people(rounds: Rounds) -> dict[str, Any] | None:
    """How often the human listeners picked the target, where that is known."""
    rounds = rounds[rounds.choice != NO_CHOICE]
    if not len(rounds):
        return None
    right = rounds.choice == 0
    by_condition = {
        name: float(right[within].mean()) for name, within in conditions(rounds).items()
    }
    return {"accuracy": float(right.mean()), "by_condition": by_condition}


def conditions(rounds: Rounds) -> dict[str, np.ndarray]:
    """Which rounds are in each named condition; far, split and close come first, in that order."""
    names = set(rounds.condition.tolist()) - {""}
    ordered = [
        *filter(names.__contains__, _USUAL_CONDITIONS),
        *sorted(names - {*_USUAL_CONDITIONS}, key=lambda x: x.zfill(9) if x.isdecimal() else x),
    ]
    return {name: rounds.condition == name for name in ordered}


def not_shown(conditions: int) -> str:
    """A sentence for a table that has columns for the first conditions alone, if it needs one."""
    more = conditions - MOST_CONDITIONS
    subject = "condition is" if more == 1 else "conditions are"
    return f" {more:,} more {subject} not shown." if more > 0 else ""


def mean_and_error(values: Iterable[float]) -> tuple[float, float]:
    """The mean and its standard error, which is NaN for one value."""
    array = np.array(list(values))
    error = array.std(ddof=1) / np.sqrt(len(array)) if len(array) > 1 else np.nan
    return float(array.mean()), float(error)


def _append(lists: dict[str, list[float]], figures: Mapping[str, Any]) -> None:
    for name, figure in figures.items():
        lists.setdefault(name, []).append(float(figure))
