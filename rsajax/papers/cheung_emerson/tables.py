"""The report's tables of measurements."""

import dataclasses
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from rsajax.analysis import summary
from rsajax.analysis.report import Cell, Number, Table
from rsajax.papers import published, record
from rsajax.papers.cheung_emerson import plan, search
from rsajax.papers.cheung_emerson.claims import FLAT
from rsajax.papers.cheung_emerson.labels import STRATEGIES, label

_AGENTS = ("l0", "l2")
_SETTINGS = {
    "learning_rate": "Rate",
    "dropout": "Dropout",
    "averaging": "Averaging",
    "sigma_start": "Σ start",
    "embedding_start": "Embedding start",
    "epochs": "Epochs",
}


def _perplexity(figures: Mapping[str, Any]) -> Number:
    return Number(float(np.mean(figures["perplexity"])), digits=3)


@dataclasses.dataclass(frozen=True)
class Tables:
    findings: Mapping[str, Any]

    @property
    def models(self) -> Mapping[str, Any]:
        return self.findings["models"]

    @property
    def comparable(self) -> bool:
        return record.is_comparable(self.findings)

    @property
    def are_colors(self) -> bool:
        return self.findings.get("are_colors", True)

    @property
    def noun(self) -> str:
        return "color" if self.are_colors else "referent"

    @property
    def is_whole(self) -> bool:
        return "beams" in self.findings

    @property
    def main_models(self) -> list[str]:
        """Table 1's: the paper's six, Base through RSA, and any of the user's."""
        others = (name for name in self.models if not (self.is_whole and plan.is_papers(name)))
        return self.trained(*plan.SIX, plan.THROUGH_RSA, *others)

    def trained(self, *names: str) -> list[str]:
        return [name for name in dict.fromkeys(names) if name in self.models]

    def accuracy(self, name: str, caption: str, models: Sequence[str]) -> Table:
        rows = []
        for key in models:
            model, _, strategy = key.partition(".")
            theirs = published.ACCURACY.get((model, strategy or "s-s"), {})
            if not (ours := self.models.get(key.removesuffix(".s-s"))):
                continue
            row: list[Cell] = [label(key), Number(len(ours["l0"]["accuracy"]), digits=0)]
            for agent in _AGENTS:
                row += [
                    Number.percent(ours[agent]["accuracy"]),
                    self._paper(*theirs.get(agent, ())),
                ]
            rows.append(row + [_perplexity(ours[agent]) for agent in _AGENTS])
        columns = ["L0", "L0, paper", "L2", "L2, paper", "L0 perplexity", "L2 perplexity"]
        return Table(name, self._caption(caption), ["Model", "Dyads", *columns], rows)

    def strategies(self, name: str, caption: str, models: Sequence[str]) -> Table:
        return self.accuracy(name, caption, [f"{m}.{each}" for m in models for each in STRATEGIES])

    def conditions(self) -> Table:
        every = list(self.models["base"]["l2"]["by_condition"])
        names = every[: summary.MOST_CONDITIONS]
        ours = {
            model: np.array([self.models[model]["l2"]["by_condition"][name] for name in names])
            for model in self.main_models
        }
        theirs = {
            model: np.array([means.get(name, np.nan) for name in names])
            for (model, _), means in published.L2_BY_CONDITION.items()
        }
        rows = [(label(model), ours[model], theirs.get(model)) for model in self.main_models]
        gap, their_gap = (each["applied_indep"] - each["pure_indep"] for each in (ours, theirs))
        rows.append(("Applied Indep - Pure Indep", gap, their_gap))
        cells: list[list[Cell]] = []
        for title, shares, paper in rows:
            cells.append([title])
            for i, condition in enumerate(shares):
                cells[-1] += [
                    Number.percent(condition),
                    None if paper is None else self._paper(paper[i]),
                ]
        if people := self.findings["people"]:
            cells.append(["Simulated listeners" if self.findings["run"]["simulated"] else "People"])
            for share in map(people["by_condition"].get, names):
                cells[-1] += [None if share is None else Number.percent([share]), None]
        columns = [heading for name in names for heading in (name, f"{name}, paper")]
        caption = self._caption("Table 2: L2 by condition") + summary.not_shown(len(every))
        return Table("table2", caption, ["Model", *columns], cells)

    def marginals(self) -> Table:
        rows = []
        for model in self.trained(*plan.SIX[self.are_colors :], *plan.STARTS):
            scores = self.models[model]["scores"]
            below, above = published.EXTREME_MARGINALS.get(model, (None, None))
            cells = Number.percent(scores["below"]), self._paper(below)
            rows.append([label(model), *cells, Number.percent(scores["above"]), self._paper(above)])
        caption = self._caption("Table 3: targets with an extreme marginal probability of truth")
        columns = ["Model", "Below 0.01", "Below, paper", "Above 0.99", "Above, paper"]
        return Table("table3", caption, columns, rows)

    def positive_scores(self) -> Table:
        rows = [
            [
                label(model),
                Number.percent(self.models[model]["scores"]["positive"]),
                Number.percent(self.models[model]["scores"]["positive_rounds"]),
                self._paper(published.POSITIVE_SCORES.get(model), digits=1),
            ]
            for model in ("base", "base_clamped", "untuned")
        ]
        caption = self._caption("Positive scores before any clamping")
        if self.comparable:
            caption += " The paper does not say which it counts, and gives Base's as a lower bound."
        columns = ["Model", "Of all scores", "Of rounds, with any", "Paper"]
        return Table("positive_scores", caption, columns, rows)

    def beams(self) -> Table:
        sizes, gains = self.findings["beams"]["sizes"], self.findings["beams"]["gains"]
        rows = [
            [
                Number(size, digits=0),
                *(Number.percent(np.array(each)[:, i]) for each in gains.values()),
            ]
            for i, size in enumerate(sizes)
        ]
        caption = "The points of Figure 3: L2's accuracy less L0's on dev, in points."
        return Table("figure3", caption, ["Beam size", *map(label, gains)], rows)

    def monroe(self, split: str) -> Table:
        ours, standard = self.findings["monroe"][split], self.findings["run"]["standard"]
        rows = []
        for agent in ours["base"]:
            row: list[Cell] = [label(agent)]
            row += [Number.percent(figures[agent]["accuracy"]) for figures in ours.values()]
            row += [_number(published.MONROE_ACCURACY[split].get(agent)) if standard else None]
            row += [_perplexity(figures[agent]) for figures in ours.values()]
            row += [_number(published.MONROE_PERPLEXITY[split].get(agent)) if standard else None]
            rows.append(row)
        sources = [*map(label, ours), "Monroe et al."]
        return Table(
            f"monroe_{split}",
            f"Monroe et al.'s listeners on the {split} split: accuracy in percent, and perplexity. "
            f"Dyads: {len(ours['base']['l0']['accuracy'])}.",
            ["Listener", *sources, *(f"{source} perplexity" for source in sources)],
            rows,
        )

    def coupling(self) -> Table:
        rows = [
            [pairs["condition"], Number(pairs["distance"]), Number.mean(pairs["coupling"])]
            for pairs in self.findings["coupling"]["pairs"]
        ]
        caption = (
            "What Applied Correlated learned, as means over the pairs of a target and a distractor "
            f"on the {self.findings['split']} split. A coupling of 0 is independence."
        )
        return Table("coupling", caption, ["Rounds", "Distance", "Coupling"], rows)

    def training(self) -> Table:
        rows = []
        for name, model in self.models.items():
            if "listener" in model:
                config, kept = model["listener"], model["best_epochs"]
                numbers = (f"{config[field]:g}" if field in config else None for field in _SETTINGS)
                rise = Number.percent([model["late_rise"]]) if "late_rise" in model else None
                span = f"{min(kept)} to {max(kept)}"
                rows.append([label(name), config["optimizer"], *numbers, span, rise])
        columns = ["Model", "Optimizer", *_SETTINGS.values(), "Epoch kept", "Late rise"]
        caption = "How each listener was trained. The epoch that is most accurate on dev is kept."
        if rows[0][-1]:
            caption += (
                " The late rise is what the last fifth of the epochs added to the dyads' mean "
                f"accuracy on dev, in points; up to {100 * FLAT:g} counts as flat."
            )
        return Table("training", caption, columns, rows)

    def trials(self) -> Table:
        settings, dev = (self.findings["search"][key] for key in ("settings", "dev"))
        names = [", ".join(f"{_SETTINGS[k]} {v:g}" for k, v in each.items()) for each in settings]
        rows: list[list[Cell]] = [
            [
                label(model),
                *(Number.percent([share]) for share in dev[model]["l2"]),
                names[search.best(dev[search.parent(model)])],
            ]
            for model in dev
        ]
        caption = (
            f"The search: L2's accuracy on dev, in percent, as a mean of up to {search.SEEDS} "
            "dyads. Each model takes its best setting, and each variant takes its model's."
        )
        return Table("search", caption, ["Model", *names, "Taken"], rows)

    def _caption(self, subject: str) -> str:
        split = self.findings["split"]
        return f"{subject}, on the {split} split, in percent (mean ± standard error over dyads)."

    def _paper(
        self, value: float | None = None, error: float = np.nan, *, digits: int = 2
    ) -> Number | None:
        return Number(value, error, digits) if self.comparable and value is not None else None


def _number(value: float | None) -> Number | None:
    return None if value is None else Number(value)
