"""Scoring every dyad of a finished run on other rounds."""

import contextlib
import dataclasses
from collections.abc import Sequence

import numpy as np
import pandas as pd

from rsajax.analysis.summary import AGENTS, Predictions
from rsajax.data.rounds import NO_CHOICE, Corpus, Rounds
from rsajax.errors import UserError
from rsajax.runs import job
from rsajax.runs.experience import Experience
from rsajax.runs.run import Run
from rsajax.training import devices, progress


def own_corpus(run: Run, copy: str | None = None) -> Corpus | None:
    """What the run was trained on, if that is still to be had as it was, or is in this file."""
    for origin in filter(None, [run.workdir.origin, {"source": copy} if copy else None]):
        with contextlib.suppress(UserError):
            corpus = job.open_corpus(run.workdir.path, **origin)
            if corpus.digest == run.workdir.manifest["experiment"]["data_digest"]:
                return corpus
    return None


def experience(run: Run, data: str) -> Experience:
    """A run of format 1 kept none, but its corpus may still tell, and `data` may be that."""
    corpus = None if run.experience.arrays else own_corpus(run, data)
    return Experience.of(corpus, with_places=False) if corpus else run.experience


def predict(run: Run, rounds: Rounds) -> list[Predictions]:
    """Each dyad's predictions."""

    def of_seed(seed: int) -> Predictions:
        predictions = dataclasses.replace(run, seed=seed).predict(rounds, extrapolate=True)
        advance(1, "")
        return predictions

    with progress.stage("Reasoning", run.config.seeds) as advance:
        return devices.map_over_devices(of_seed, range(run.config.seeds))


def by_round(dyads: Sequence[Predictions], rounds: Rounds) -> pd.DataFrame:
    """A row a round: its referents, and each listener's pick and probabilities (dyads' means)."""
    labels, row = rounds.labels, np.arange(len(rounds))
    names = ["target", *(f"distractor{number}" for number in range(1, rounds.present.shape[1]))]
    columns: dict[str, object] = {
        "game": rounds.game,
        "condition": rounds.condition,
        "utterance": rounds.utterances,
        **dict(zip(names, labels.T, strict=True)),
        "choice": np.where(rounds.choice == NO_CHOICE, "", labels[row, rounds.choice]),
    }
    for agent in (agent for agent in AGENTS if agent in dyads[0] and agent != "joint"):
        mean = np.mean([np.exp(dyad[agent]) for dyad in dyads], axis=0)
        # A tie names no referent, since the first would always be the target.
        tied = np.sum(mean == mean.max(axis=1, keepdims=True), axis=1) > 1
        columns[f"{agent}_pick"] = np.where(tied, "tie", labels[row, mean.argmax(axis=1)])
        for name, column in zip(names, np.where(rounds.present, mean, np.nan).T, strict=True):
            columns[f"{agent}_{name}"] = column
    return pd.DataFrame(columns)
