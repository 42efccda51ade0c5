"""What a memory is worth in repeated games, by repetition and beside people."""

from collections.abc import Mapping, Sequence

import matplotlib.figure
import numpy as np
import pandas as pd
from matplotlib.ticker import MaxNLocator, PercentFormatter

from rsajax import metrics
from rsajax.agents.remembering import history, speaking
from rsajax.agents.remembering.partner import Partner, Schedule
from rsajax.data.rounds import NO_CHOICE, Rounds

type Measures = dict[str, np.ndarray]  # each has a number a round, or NaN

LABELS = {
    "people": "People",
    "own": "This game's history",
    "earlier": "Its earlier repetitions only",
    "other": "Another game's history",
    "none": "No memory (L0)",
    "people_words": "People",
    "words": "The model's speaker",
    "people_kept": "People",
    "kept": "The model's speaker",
    "understood": "Model to model, with the history",
    "understood_alone": "Model to model, without it",
}
_PANELS = {
    "Listening to people: accuracy": ("people", "own", "earlier", "other", "none"),
    "Speaking: words an utterance": ("people_words", "words"),
    "Speaking: words kept from before": ("people_kept", "kept"),
    "Speaking: how often understood": ("people", "understood", "understood_alone"),
}
_STYLES = {"earlier": "C0:", "other": "C1:", "none": "C1o-", "understood_alone": "C1o-"}


def are_counted(rounds: Rounds) -> bool:
    """Whether targets come again within games, and each round's condition is its repetition."""
    conditions = {*rounds.condition}
    is_numbered = len(conditions) > 1 and all(each.isdecimal() for each in conditions)
    return is_numbered and len(history.mentions(rounds)) < len(rounds)


def of_listener(partner: Partner, rounds: Rounds, literal: np.ndarray) -> Measures:
    """Credit with no memory, with the game's history, and with that of two controls."""
    schedules = {"own": None, "earlier": _by_repetition(rounds), "other": _another_game(rounds)}
    heard = {name: partner.hear(rounds, literal, each) for name, each in schedules.items()}
    return {name: np.asarray(metrics.credit(x)) for name, x in ({"none": literal} | heard).items()}


def of_talk(rounds: Rounds) -> Measures:
    """Words an utterance, and the share of them that the game had used of that target before."""
    words = [*map(speaking.words, rounds.utterances)]
    kept = np.full(len(rounds), np.nan)
    for rows in history.mentions(rounds):
        before: set[str] = set()
        for row in rows:
            if before and words[row]:
                kept[row] = np.mean([word in before for word in words[row]])
            before.update(words[row])
    return {"words": np.array([*map(len, words)], float), "kept": kept}


def of_people(rounds: Rounds) -> Measures:
    talk = {f"people_{name}": values for name, values in of_talk(rounds).items()}
    return {"people": np.where(rounds.choice == NO_CHOICE, np.nan, rounds.choice == 0), **talk}


def table(rounds: Rounds, measures: Sequence[Mapping[str, np.ndarray]]) -> pd.DataFrame:
    """Each measure's mean by repetition. One that comes several times, as by seed, is averaged."""
    repetition = pd.Index(rounds.condition.astype(int), name="repetition")
    every = pd.concat(pd.DataFrame(each, repetition) for each in [of_people(rounds), *measures])
    return every.groupby(level=0).mean().astype(float)


def figure(means: pd.DataFrame) -> matplotlib.figure.Figure:
    """Of a `table`."""
    drawing = matplotlib.figure.Figure(figsize=(9, 6.6), layout="constrained")
    for ax, (title, names) in zip(drawing.subplots(2, 2).flat, _PANELS.items(), strict=True):
        for name in (name for name in names if means[name].notna().any()):
            style = "ks-" if name.startswith("people") else _STYLES.get(name, "C0o-")
            ax.plot(means.index, means[name], style, markersize=4, label=LABELS[name])
        ax.set_title(title, size=11, loc="left")
        ax.set(xlabel="Repetition", xlim=(means.index.min() - 0.3, means.index.max() + 0.3))
        ax.xaxis.set_major_locator(MaxNLocator(integer=True))
        if "words" not in names:
            ax.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
        ax.set_ylim(0, None if "words" in names else 1.03)
        ax.spines[["top", "right"]].set_visible(False)
        if ax.lines:
            ax.legend(frameon=False, fontsize=9)
    return drawing


def _by_repetition(rounds: Rounds) -> Schedule:
    """A repetition is written only once it is over, so that nothing in it can be ruled out."""
    schedule: list[list[int]] = [[] for _ in range(len(rounds))]
    for rows in history.games(rounds):
        conditions = rounds.condition[rows]
        for block in np.split(rows, 1 + np.flatnonzero(conditions[1:] != conditions[:-1])):
            schedule[block[-1]] = block.tolist()
    return schedule


def _another_game(rounds: Rounds) -> Schedule:
    """After each round, the next game's round of that number is written. A lone game gets none."""
    schedule: list[list[int]] = [[] for _ in range(len(rounds))]
    games = history.games(rounds)
    for rows, others in zip(games, [*games[1:], games[0]], strict=True):
        for row, other in zip(rows.tolist(), others.tolist(), strict=False):
            schedule[row] = [other] if other != row else []
    return schedule
