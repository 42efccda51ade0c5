"""The hypothesis where people need common ground: in repeated games, a run within the workdir."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from etils import epath

from rsajax import metrics
from rsajax.analysis import repetitions
from rsajax.analysis.report import Block, Cell, Figure, Number, Prose, Table
from rsajax.config import Config, configure
from rsajax.data import corpora
from rsajax.data.rounds import NO_CHOICE
from rsajax.papers.newman_gong.tables import gain, interval, verdict
from rsajax.runs import game_memories, job, scoring, suitability
from rsajax.runs.job import Job
from rsajax.runs.repetitions import by_repetition
from rsajax.runs.run import load

_QUICK: dict[str, Any] = {"seeds": 1, "listener_epochs": 6, "speaker_epochs": 12, "beam_size": 1}
_QUICK |= {"listener_width": 32, "speaker_width": 32, "speaker_learning_rate": 0.02}
_QUICK_SPOKEN = 64
_ROWS = {
    "none": "Nothing (L0)",
    "nearest": "This game, by nearest neighbor",
    "dnc": "This game, in a DNC",
    "own": "This game, by content (the default)",
    "earlier": "... its earlier repetitions only",
    "other": "... another game instead",
}


def folder(outer: Job) -> epath.Path:
    return outer.workdir.path / "conventions"


def measure(outer: Job, base: Config, *, quick: bool) -> dict[str, Any]:
    """A report on simulated games takes simulated ones here too, and so downloads nothing."""
    corpus = corpora.load("nicknames" if outer.corpus.simulated else "tangrams")
    settings: dict[str, Any] = {"seeds": base.seeds, "test": base.test} | (_QUICK if quick else {})
    config = configure("base", suited_to=suitability.profile(corpus), memory="game", **settings)
    rivals = {f"game_memories_{x}": config.replace(game_memory=x) for x in ("nearest", "dnc")}
    experiment = {"command": "train", "config": config.to_json()}
    with job.start(folder(outer), corpus, experiment, config.networks) as inner:
        scoring.run(inner, config)
        for stage, rival in rivals.items():
            game_memories.train(inner, rival, stage)

    def credits(split: str) -> dict[str, np.ndarray]:
        rounds, found = getattr(corpus, split), []
        for seed, heard in enumerate(scoring.stored(folder(outer), config, split)):
            partner = game_memories.load(inner.workdir, config, seed)
            found.append(repetitions.of_listener(partner, rounds, heard["l0"]))
            for stage, rival in rivals.items():
                partner = game_memories.load(inner.workdir, rival, seed, stage)
                found[-1][rival.game_memory] = metrics.credit(partner.hear(rounds, heard["l0"]))
        return {name: np.array([each[name] for each in found], float) for name in _ROWS}

    scored = {split: credits(split) for split in config.splits}
    rounds, last = getattr(corpus, config.splits[-1]), scored[config.splits[-1]]
    chose = rounds.choice != NO_CHOICE
    means = by_repetition(load(folder(outer)), rounds, _QUICK_SPOKEN if quick else None).astype(
        object
    )
    return {
        "simulated": corpus.simulated,
        "people": {
            split: float(np.nanmean(repetitions.of_people(getattr(corpus, split))["people"]))
            for split in config.splits
        },
        "accuracy": {
            split: {name: credit.mean(axis=1).tolist() for name, credit in each.items()}
            for split, each in scored.items()
        },
        "gains": {name: gain(last[name] - last["none"], rounds.game) for name in _ROWS},
        "over_people": gain((last["own"] - (rounds.choice == 0))[:, chose], rounds.game[chose]),
        "by_repetition": means.where(means.notna(), None).reset_index().to_dict("list"),
    }


def section(findings: Mapping[str, Any]) -> list[Block]:
    found, split = findings["conventions"], findings["split"]
    players = "Simulated players" if found["simulated"] else "People"
    games = (
        "Simulated pairs name the same eight shapes four times over."
        if found["simulated"]
        else "Pairs name the same twelve tangrams six times over (Hawkins, Frank and Goodman 2020)."
    )
    rows: list[list[Cell]] = [
        [
            label,
            *(Number.percent(each[name]) for each in found["accuracy"].values()),
            *((None, None) if name == "none" else (Number.percent(over["gain"]), interval(over))),
        ]
        for name, label in _ROWS.items()
        for over in [found["gains"][name]]
    ]
    rows.append([players, *(Number(100 * x) for x in found["people"].values()), None, None])
    columns = ["The listener remembers", *map(str.capitalize, found["people"])]
    means = pd.DataFrame(found["by_repetition"], dtype=float).set_index("repetition")
    return [
        Prose(
            f"{games} Base learns the shapes as bare names, and each memory sits on its frozen "
            "listener, with weights fitted on dev. No shape comes twice in a repetition, so one "
            "control withholds each repetition until it is over, which leaves nothing to rule out."
        ),
        Table(
            "conventions",
            f"Listener-only accuracy in percent, with the gain over L0 on {split}.",
            [*columns, "Gain", "95% interval"],
            rows,
        ),
        Figure(
            "repetitions",
            f"By repetition, on {split}. In the speaking panels, the first seed's dyad plays the "
            "games' targets to the last seed's, and both are told the outcomes.",
            repetitions.figure(means),
        ),
        Prose(_verdict(findings, players.lower())),
    ]


def _verdict(findings: Mapping[str, Any], players: str) -> str:
    def change(over: Mapping[str, Any]) -> str:
        return f"{verdict(over)} ({Number.percent(over['gain'])} points)"

    found = findings["conventions"]
    gains, survey = found["gains"], findings["shares"][-1]
    holds = verdict(gains["own"]) == verdict(gains["earlier"]) == "a gain"
    holds = holds and np.mean(gains["other"]["gain"]) < np.mean(gains["own"]["gain"]) / 2
    return (
        "Verdict. Newman and Gong held that a memory of common ground would make reference more "
        f"accurate. As they built it, from a survey, it brings {change(survey)}. A memory of the "
        f"game brings {change(findings['game']['own'])} in their task, and {change(gains['own'])} "
        f"in repeated games, where the listener then differs from {players} by "
        f"{Number.percent(found['over_people']['gain'])} points (95% interval: "
        f"{interval(found['over_people'])}). So for what a pair itself has built, the hypothesis "
        f"{'holds' if holds else 'is not borne out here'}."
    )
