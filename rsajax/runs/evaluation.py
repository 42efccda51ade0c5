"""Scoring every dyad of a finished run on other rounds."""

import dataclasses
from collections.abc import Sequence

import numpy as np
import pandas as pd

from rsajax.analysis.summary import AGENTS, Predictions
from rsajax.data.rounds import NO_CHOICE, Rounds
from rsajax.referents import css
from rsajax.runs.run import Run
from rsajax.training import devices, progress


def predict(run: Run, rounds: Rounds) -> list[Predictions]:
    """Each dyad's predictions."""

    def of_seed(seed: int) -> Predictions:
        predictions = dataclasses.replace(run, seed=seed).predict(rounds)
        advance(1, "")
        return predictions

    with progress.stage("Reasoning", run.config.seeds) as advance:
        return devices.map_over_devices(of_seed, range(run.config.seeds))


def by_round(dyads: Sequence[Predictions], rounds: Rounds) -> pd.DataFrame:
    """A row a round: its colors, and each listener's pick and probabilities (dyads' means)."""
    colors = np.full(rounds.present.shape, "", object)
    colors[rounds.present] = [css.to_hex(rgb) for rgb in rounds.colors[rounds.present].tolist()]
    names = ["target", *(f"distractor{number}" for number in range(1, rounds.present.shape[1]))]
    row = np.arange(len(rounds))
    columns = {
        "game": rounds.game,
        "condition": rounds.condition,
        "utterance": rounds.utterances,
        **dict(zip(names, colors.T, strict=True)),
        "choice": np.where(rounds.choice == NO_CHOICE, "", colors[row, rounds.choice]),
    }
    for agent in (agent for agent in AGENTS if agent in dyads[0] and agent != "joint"):
        mean = np.mean([np.exp(dyad[agent]) for dyad in dyads], axis=0)
        # A tie names no color, since the first would always be the target.
        tied = np.sum(mean == mean.max(axis=1, keepdims=True), axis=1) > 1
        columns[f"{agent}_pick"] = np.where(tied, "tie", colors[row, mean.argmax(axis=1)])
        for name, column in zip(names, np.where(rounds.present, mean, np.nan).T, strict=True):
            columns[f"{agent}_{name}"] = column
    return pd.DataFrame(columns)
