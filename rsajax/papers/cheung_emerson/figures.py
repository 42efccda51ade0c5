"""The paper's Figures 2 to 4."""

from collections.abc import Mapping
from typing import Any

import matplotlib.figure
import numpy as np
from matplotlib.patches import Rectangle

from rsajax import rsa
from rsajax.analysis import summary
from rsajax.analysis.report import Figure
from rsajax.papers import published
from rsajax.papers.cheung_emerson.contrasts import BEAM_RANGES
from rsajax.papers.cheung_emerson.labels import label

_BLUE, _ORANGE = "#1f68ac", "#d9730d"
_CLOSE_UP_FROM = 8


def worked_example() -> Figure:
    levels = rsa.levels(np.array([[True, True], [False, True]]))
    (l0, l2), (s1,) = np.exp(levels.listeners), np.exp(levels.speakers)
    panels = {"L0": (l0, "rows"), "S1": (s1, "columns"), "L2": (l2, "rows")}
    drawing = _blank(8.4, 2.5)
    for ax, (agent, (table, sums)) in zip(drawing.subplots(1, 3), panels.items(), strict=True):
        ax.imshow(table, cmap="Greys", vmin=-0.1, vmax=3, aspect="auto")
        for (row, column), value in np.ndenumerate(table):
            theirs = published.WORKED_EXAMPLE[agent][row][column]
            ax.text(column, row, f"{value:.2f}", ha="center", va="bottom", size=13)
            ax.text(column, row + 0.08, f"paper: {theirs:g}", ha="center", va="top", size=9)
        for column, color in enumerate(("#c8102e", "#f08a96")):
            ax.add_patch(Rectangle((column - 0.25, -1.15), 0.5, 0.55, color=color))
        ax.set(title=f"{agent}: {sums} sum to 1", xticks=[], ylim=(1.5, -1.2), frame_on=False)
        ax.set_yticks([0, 1], ["“red”", "“pink”"])
        ax.tick_params(length=0)
    caption = (
        "Figure 2: the worked example. “Red” is true of both colors and “pink” of the paler alone, "
        "so L2 takes “red” to mean the deeper one."
    )
    return Figure("figure2", caption, drawing)


def beam_gains(beams: Mapping[str, Any], noun: str) -> Figure:
    drawing, sizes = _blank(9.4, 3.8), np.array(beams["sizes"])
    # The narrowest beams can lose so much that their scale hides the plateau.
    for ax, least in zip(drawing.subplots(1, 2), (1, _CLOSE_UP_FROM), strict=True):
        ax.axvspan(
            *BEAM_RANGES["middle"], color="#eceef1", label="Where the plateau is claimed to start"
        )
        for (model, gains), color in zip(beams["gains"].items(), (_BLUE, _ORANGE), strict=True):
            x, points = sizes[sizes >= least], 100 * np.transpose(gains)[sizes >= least]
            mean, error = np.transpose([summary.mean_and_error(each) for each in points])
            ax.plot(x, mean, marker="o", markersize=3, color=color, label=label(model))
            ax.fill_between(x, mean - error, mean + error, color=color, alpha=0.2, lw=0)
        ax.set_xlabel(f"Alternatives a {noun} (beam size)")
        ax.grid(axis="y", linewidth=0.4)
        ax.spines[["top", "right"]].set_visible(False)
    drawing.axes[0].set_ylabel("L2 − L0 accuracy on dev (points)")
    drawing.legend(
        *ax.get_legend_handles_labels(), loc="outside upper center", ncols=3, frameon=False
    )
    caption = (
        "Figure 3: the pragmatic gain against beam size. The right panel enlarges the sizes from "
        f"{_CLOSE_UP_FROM}. Each size is a search of its own, and the bands are standard errors. "
        f"Dyads: {len(beams['gains']['base'])}."
    )
    return Figure("figure3", caption, drawing)


def marginals(models: Mapping[str, Any], split: str, noun: str) -> Figure:
    drawing = _blank(9.4, 4.4)
    grid = drawing.subplots(2, len(models), sharex=True, sharey=True)
    for row, role, color in zip(grid, ("targets", "distractors"), (_BLUE, _ORANGE), strict=True):
        for ax, model in zip(row, models, strict=True):
            shares = 100 * np.array(models[model]["scores"][role])
            width = 1 / len(shares)
            ax.bar(np.arange(len(shares)) * width, shares, width, align="edge", color=color)
            ax.set(xticks=[0, 0.5, 1], ylim=(0, 100))
            ax.spines[["top", "right"]].set_visible(False)
        row[0].set_ylabel(f"{role.capitalize()} (%)")
    for ax, model in zip(grid[0], models, strict=True):
        ax.set_title(label(model), size=10)
    drawing.supxlabel(f"Marginal probability that the utterance is true of the {noun}", size=10)
    caption = f"Figure 4: marginals of targets and distractors. Dyads are pooled, on {split}."
    return Figure("figure4", caption, drawing)


def _blank(width: float, height: float) -> matplotlib.figure.Figure:
    return matplotlib.figure.Figure(figsize=(width, height), layout="constrained")
