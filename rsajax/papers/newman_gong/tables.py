"""The report's tables."""

import dataclasses
from collections.abc import Mapping
from typing import Any

import numpy as np

from rsajax.analysis import bootstrap, summary
from rsajax.analysis.report import Cell, Number, Table
from rsajax.papers import record
from rsajax.papers.newman_gong import plan

LABELS = {
    "speaker_listener": "Speaker-Listener",
    "dnc_rgb": "DNC, RGB keys",
    "dnc_fourier": "DNC, Fourier keys",
    "base": "Base, no memory",
    "joint": "Base, trained jointly",
}
# Their Table 1, in percent: joint and listener-only accuracy on the test split.
_PUBLISHED = {
    "speaker_listener": (73.04, 74.38),
    "dnc_rgb": (32.31, 33.33),
    "dnc_fourier": (33.34, 33.35),
}
_PUBLISHED_PEOPLE = 90
_GAME_ROWS = {"none": "Nothing (L0)", "own": "This game", "mixed": "Random games"}
_GAIN = ("Gain", "95% interval")


def gain(differences: np.ndarray, games: np.ndarray) -> dict[str, Any]:
    """Of paired differences [seeds, N]: each seed's mean, and an interval by resampling games."""
    return {
        "gain": differences.mean(axis=1, dtype=float).tolist(),
        "interval": bootstrap.interval(differences.mean(axis=0, dtype=float), games),
    }


def verdict(gain: Mapping[str, Any]) -> str:
    """A change counts if every seed shows it and its interval by games leaves out zero."""
    evidence = [*(gain["interval"] or [0]), *gain["gain"]]
    return "a gain" if min(evidence) > 0 else "a loss" if max(evidence) < 0 else "no clear change"


def interval(gain: Mapping[str, Any]) -> str:
    if gain["interval"] is None:
        return "too few games"
    return "{:+z.2f} to {:+z.2f}".format(*(100 * end for end in gain["interval"]))


@dataclasses.dataclass(frozen=True)
class Tables:
    findings: Mapping[str, Any]

    @property
    def models(self) -> Mapping[str, Any]:
        return self.findings["models"]

    def accuracy(self) -> Table:
        comparable = record.is_comparable(self.findings)
        rows: list[list[Cell]] = []
        if people := self.findings["people"]:
            label = "Simulated players" if self.findings["run"]["simulated"] else "People"
            theirs = Number(_PUBLISHED_PEOPLE, digits=0) if comparable else None
            rows.append([label, Number(100 * people["accuracy"]), theirs, None, None])
        for name in (*_PUBLISHED, "base"):
            published = _PUBLISHED.get(name) if comparable else None
            joint, alone = map(Number, published) if published else (None, None)
            ours = self.models[name]
            rows.append(
                [
                    LABELS[name],
                    Number.percent(ours["joint"]),
                    joint,
                    Number.percent(ours["listener"]),
                    alone,
                ]
            )
        columns = ["Model", "Joint", "Joint, paper", "Listener-only", "Listener-only, paper"]
        return Table("table1", self._caption("Table 1: accuracy"), columns, rows)

    def harms(self) -> Table:
        rows: list[list[Cell]] = [
            [
                LABELS[name],
                *(Number.percent(self.models[name][k]) for k in ("listener", "wiped", "shuffled")),
            ]
            for name in plan.MEMORIES
        ]
        caption = self._caption("Listener-only accuracy, with the memory harmed after training,")
        return Table("harms", caption, ["Model", "Intact", "Wiped", "Shuffled"], rows)

    def shares(self) -> Table:
        rows = []
        for each in self.findings["shares"]:
            share = each["share"]
            names = (m if share == 1 else plan.name(m, share) for m in plan.WITH_SHARES)
            count = max(1, round(share * self.findings["run"]["rounds"]["train"]))
            row: list[Cell] = [f"{share:.0%} ({count:,} rounds)"]
            row += [Number.percent(self.models[name]["listener"]) for name in names]
            rows.append([*row, Number.percent(each["gain"]), interval(each)])
        columns = ["Training data", *(LABELS[name] for name in plan.WITH_SHARES), *_GAIN]
        return Table("shares", self._caption("Listener-only accuracy"), columns, rows)

    def game(self) -> Table:
        rows = []
        for name, label in _GAME_ROWS.items():
            each = self.findings["game"][name]
            row: list[Cell] = [label, Number.mean(each["perplexity"], digits=4)]
            over = (
                (None, None) if name == "none" else (Number.percent(each["gain"]), interval(each))
            )
            rows.append([*row, Number.percent(each["accuracy"]), *over])
        columns = ["The listener remembers", "Perplexity", "Accuracy", *_GAIN]
        return Table("game", self._caption("Listener-only accuracy"), columns, rows)

    def joint(self) -> Table:
        rows: list[list[Cell]] = [
            [
                label,
                *(
                    Number.percent(self.models[name][key])
                    for key in ("joint", "stranger", "listener")
                ),
                Number.mean(self.models[name]["perplexity"]),
            ]
            for name, label in (("base", "Apart"), ("joint", "Then jointly"))
        ]
        columns = ["Trained", "Speaker to partner", "Speaker to stranger", "People to listener"]
        caption = self._caption("Base's accuracy") + " Perplexity is a token, on people's words."
        return Table("joint", caption, [*columns, "Speaker's perplexity"], rows)

    def verbosity(self) -> Table:
        people = self.findings["people_tokens"]
        label = "Simulated players" if self.findings["run"]["simulated"] else "People"
        rows: list[list[Cell]] = [[label, None, *map(Number, people.values())]]
        for decoding in ("sampled", "greedy"):
            for name in ("base", *plan.MEMORIES, "speaker_listener", "joint"):
                if lengths := self.models[name].get(f"{decoding}_tokens"):
                    rows.append([LABELS[name], decoding, *map(Number.mean, lengths.values())])
        caption = f"Tokens an utterance on {self.findings['split']}, by condition."
        caption += summary.not_shown(self.findings.get("conditions", 0))
        return Table("verbosity", caption, ["Speaker", "Decoding", *people], rows)

    def change_in_length(self, name: str) -> Number:
        """Tokens a sample with this memory, less those with none."""
        ours, base = (self.models[each]["sampled_tokens"]["all"] for each in (name, "base"))
        return Number.mean(np.subtract(ours, base))

    def training(self) -> Table:
        rows: list[list[Cell]] = [
            [
                ", ".join([LABELS.get(name.split(".")[0], name), *name.split(".")[1:]]),
                role,
                network["optimizer"],
                f"{network['learning_rate']:g}, {network['schedule']}",
                Number(network["epochs"], digits=0),
                "yes" if network["glove"] else "no",
            ]
            for name, config in self.findings["configs"].items()
            for role, network in (
                ("listener", config["listeners"][0]),
                ("speaker", config["speaker"]),
            )
            if name in plan.MAIN or (role == "listener" and name != "game")
        ]
        columns = ["Model", "Network", "Optimizer", "Rate", "Epochs", "GloVe"]
        return Table("training", "Each network keeps its best epoch on dev.", columns, rows)

    def _caption(self, subject: str) -> str:
        seeds = len(self.models["base"]["listener"])
        spread = f"mean ± standard error of {seeds} seeds" if seeds > 1 else "one seed"
        return f"{subject} on {self.findings['split']}, in percent: {spread}."
