"""A picture of what the memory of the survey holds."""

import collections
from collections.abc import Mapping
from typing import Any

import matplotlib.colors
import matplotlib.figure
import numpy as np
from matplotlib.axes import Axes

from rsajax.analysis.report import Figure
from rsajax.papers.newman_gong.tables import LABELS

_FEWEST_CELLS = 10  # a smaller region has no room for its name


def memory_map(maps: Mapping[str, Any]) -> Figure:
    drawing = matplotlib.figure.Figure(figsize=(9.4, 7.2), layout="constrained")
    top, *others = drawing.subplots(1 + len(maps), sharex=True, height_ratios=[1] + [2] * len(maps))
    first = next(iter(maps.values()))
    _paint(top, first["asked"], first["shape"], "The colors that the memory is asked about")
    for ax, (name, each) in zip(others, maps.items(), strict=True):
        title = f"{LABELS[name]}: rebuilt with an error of {each['error']:.3f} a channel"
        _paint(ax, each["rebuilt"], each["shape"], title)
        _name_regions(ax, np.reshape(each["names"], each["shape"]))
    others[-1].set_xlabel("Hue (degrees)")
    caption = (
        f"What a memory of {first['slots']:,} survey answers holds, at the corpus's lightness of "
        "50%. Each point is painted with the color rebuilt from the names that the memory recalls "
        "there. Lines part the names that it decodes. Errors are root mean squares of RGB in 0-1."
    )
    return Figure("memory", caption, drawing)


def _paint(ax: Axes, codes: str, shape: list[int], title: str) -> None:
    image = matplotlib.colors.to_rgba_array(codes.split()).reshape(*shape, 4)
    ax.imshow(image, origin="lower", extent=(0, 360, 0, 100), aspect="auto")
    ax.set_title(title, size=10, loc="left")
    ax.set(ylabel="Saturation (%)", xticks=range(0, 361, 60), yticks=[0, 50, 100])


def _name_regions(ax: Axes, names: np.ndarray) -> None:
    height, width = 100 / names.shape[0], 360 / names.shape[1]
    style: dict[str, Any] = {"color": "white", "linewidth": 0.7}
    row, column = np.nonzero(names[:, 1:] != names[:, :-1])
    ax.vlines((column + 1) * width, row * height, (row + 1) * height, **style)
    row, column = np.nonzero(names[1:] != names[:-1])
    ax.hlines((row + 1) * height, column * width, (column + 1) * width, **style)
    for name, count in collections.Counter(names.ravel().tolist()).items():
        if count >= _FEWEST_CELLS:
            # The cell nearest the others lies inside the region, even one that wraps around.
            cells = np.argwhere(names == name)
            distances = np.linalg.norm(cells[:, None] - cells, axis=-1)
            middle = distances.sum(axis=1).argmin()
            y, x = cells[middle] + 0.5
            narrow = np.sum(names[int(y)] == name) < len(name)
            margin = 1.7 * len(name) if narrow else 5  # in percent, to keep the label in the panel
            ax.text(
                x * width,
                float(np.clip(y * height, margin, 100 - margin)),
                name,
                size=8,
                ha="center",
                va="center",
                rotation=90 * narrow,
                bbox={"facecolor": "white", "alpha": 0.75, "linewidth": 0, "pad": 1.2},
            )
