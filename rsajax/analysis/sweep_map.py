"""A sweep's heat map: a panel an optimizer, learning rate against dropout."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

_PLACE = ["learning_rate", "dropout"]


def draw(ranked: pd.DataFrame) -> Figure:
    """Draws the table that a sweep returns. Each cell shows its best over any other settings."""
    listens = "dev_accuracy" in ranked
    measure = "dev_accuracy" if listens else "dev_perplexity"
    # The few settings that failed would otherwise take up the whole scale.
    low, high = sorted((ranked[measure].iloc[0], ranked[measure].median()))
    scale = {"vmin": low, "vmax": high + 1e-9, "cmap": "viridis" if listens else "viridis_r"}
    panels = ranked.groupby("optimizer", sort=False)
    rows, columns = (ranked[axis].nunique() for axis in _PLACE)
    size = (len(panels) * (0.55 * max(3, columns) + 0.4) + 1.6, 0.4 * max(2, rows) + 1.5)
    figure = Figure(figsize=size, layout="constrained")
    axes = figure.subplots(1, len(panels), sharey=True, squeeze=False)[0]
    for ax, (optimizer, settings) in zip(axes, panels, strict=True):
        best = settings.drop_duplicates(_PLACE).set_index(_PLACE)
        cells = best[measure].unstack()
        image = ax.imshow(cells, aspect="auto", origin="lower", **scale)
        for (row, column), value in np.ndenumerate(cells.to_numpy(float)):
            dark = not np.isnan(value) and sum(image.cmap(image.norm(value))[:3]) < 1.4
            text = "diverged" if np.isnan(value) else f"{value:.3g}"
            if "epochs" in best and not np.isnan(value):
                text += f"\n({best['epochs'].unstack().iat[row, column]})"
            style = {"size": 7 if np.isnan(value) else 9, "color": "white" if dark else "black"}
            ax.text(column, row, text, style, ha="center", va="center")
        ax.set(title=optimizer, xlabel="dropout")
        ax.set_xticks(range(columns), [f"{rate:g}" for rate in cells.columns])
        ax.set_yticks(range(rows), [f"{rate:g}" for rate in cells.index])
    axes[0].set_ylabel("learning rate")
    figure.colorbar(image, ax=axes, extend="min" if listens else "max")
    title = "Dev accuracy (%)" if listens else "Dev perplexity a token"
    figure.suptitle(title + "\n(epochs trained)" * ("epochs" in ranked))
    return figure
