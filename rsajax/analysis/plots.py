"""Pictures of contexts, of what phrases mean, and of training.

Each function draws on a new figure, or on the axes that it is given, and returns the axes.
"""

from collections.abc import Mapping, Sequence
from typing import Any, Protocol

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator
from numpy.typing import ArrayLike

from rsajax.colors import hsl_to_rgb
from rsajax.data.rounds import from_lists
from rsajax.errors import UserError
from rsajax.referents import css

_HUES, _SATURATIONS = np.linspace(0, 1, 49), np.linspace(0, 1, 13)
_RIVAL_HUES, _RIVAL_SATURATIONS = (np.arange(12) + 0.5) / 12, np.array([0.25, 0.75])


class Listener(Protocol):
    """Anything that hears an utterance in N contexts and returns [N, S], as a `Run` does."""

    def listen(self, utterance: Any, colors: Any, *, agent: str) -> np.ndarray: ...


def swatches(
    colors: Sequence[Any],
    probabilities: ArrayLike | None = None,
    *,
    target: int | None = None,
    title: str = "",
    ax: Axes | None = None,
) -> Axes:
    """A context's colors side by side, each under a bar of its probability if those are given."""
    rgb = from_lists([""], [colors]).colors[0]
    places, names = np.arange(len(rgb)), [css.to_hex(color) for color in rgb]
    if target not in (None, *places):
        raise UserError(f"The target is a color's place in its list; give 0 to {places[-1]}.")
    heights = None if probabilities is None else np.asarray(probabilities, float)
    if heights is not None and not (
        heights.shape == places.shape and np.all((heights >= 0) & (heights <= 1 + 1e-4))
    ):
        raise UserError(f"Give a probability from 0 to 1 for each of the {len(rgb)} colors.")

    ax = ax or _new_axes(0.9 * len(rgb) + 0.4, 1.5 if heights is None else 2.6)
    ax.bar(places, 0.8, width=0.9, bottom=-0.85, color=rgb, edgecolor="0.8")
    if heights is not None:
        ax.bar_label(ax.bar(places, heights, width=0.5, color="0.35"), fmt="{:.0%}", padding=2)
    ax.set(ylim=(-0.87, 0 if heights is None else 1.2), yticks=[], frame_on=False)
    labels = [name + "\ntarget" * (place == target) for place, name in enumerate(names)]
    ax.set_xticks(places, labels, size="small")
    ax.tick_params(length=0)
    ax.set_title(title, parse_math=False)
    return ax


def meaning(
    run: Listener, utterance: str, *, lightness: float = 0.5, ax: Axes | None = None
) -> Axes:
    """Where an utterance points, over hue and saturation. Colors that it does not fit fade out.

    The contours give the probability that L0 picks a color over one rival, averaged over rivals
    from the whole plane. That scale is the same under every semantics, as raw scores are not.
    """
    if not 0 <= lightness <= 1:
        raise UserError(f"The lightness cannot be {lightness!r}; give a number from 0 to 1.")
    plane = _plane(_HUES, _SATURATIONS, lightness)
    rivals = _plane(_RIVAL_HUES, _RIVAL_SATURATIONS, lightness).reshape(-1, 3)
    pairs = np.stack(np.broadcast_arrays(plane[:, :, None], rivals), axis=-2)
    picked = run.listen(utterance, pairs.reshape(-1, 2, 3), agent="l0")[:, 0]
    fit = picked.reshape(pairs.shape[:3]).mean(axis=-1).clip(0, 1)

    ax = ax or _new_axes(4.5, 2.6)
    grid = 360 * _HUES, 100 * _SATURATIONS
    # The power keeps a color that only ties with its rivals faint.
    ax.pcolormesh(*grid, 1 - (1 - plane) * fit[..., None] ** 4, shading="gouraud")
    ax.clabel(ax.contour(*grid, fit, [0.5, 0.75, 0.9], colors="black", linewidths=0.6), fontsize=8)
    ax.set(xlabel="hue (°)", ylabel="saturation (%)", xticks=range(0, 361, 60))
    ax.set_title(f"“{utterance}”", parse_math=False)
    return ax


def curves(curves: Mapping[str, Any], *, axes: Sequence[Axes] | None = None) -> Sequence[Axes]:
    """The losses of `run.curves`: a panel for each kind of listener, then one for the speaker.

    Each seed has a pair of lines, with a dot at the epoch that was kept.
    """
    listeners = curves["listeners"]
    names = [f"Listener {n + 1}" if listeners[1:] else "Listener" for n in range(len(listeners))]
    panels = dict(zip(names, listeners, strict=True)) | {"Speaker": curves["speaker"]}
    if axes is None:
        size = 3.8 * len(panels), 2.8
        axes = list(plt.subplots(1, len(panels), figsize=size, layout="constrained")[1])
    if len(axes) != len(panels):
        raise UserError(f"These curves need {len(panels)} axes; give that many, or none.")
    for ax, (title, seeds) in zip(axes, panels.items(), strict=True):
        for seed in seeds:
            epochs = np.arange(1, len(seed["dev_loss"]) + 1)
            kept = epochs == seed["best_epoch"]
            ax.plot(epochs, seed["train_loss"], color="0.6", linewidth=1, label="train")
            ax.plot(epochs, seed["dev_loss"], "o-", color="C0", markevery=kept, label="dev")
        unit = "token" if title == "Speaker" else "round"
        ax.set(title=title, xlabel="epoch", ylabel=f"loss (nats a {unit})")
        ax.xaxis.set_major_locator(MaxNLocator("auto", integer=True, min_n_ticks=1))
        ax.legend(handles=ax.lines[:2], frameon=False)
    return axes


def _plane(hues: np.ndarray, saturations: np.ndarray, lightness: float) -> np.ndarray:
    """RGB [saturations, hues, 3]."""
    return hsl_to_rgb(np.stack(np.broadcast_arrays(hues, saturations[:, None], lightness), axis=-1))


def _new_axes(width: float, height: float) -> Axes:
    return plt.subplots(figsize=(width, height), layout="constrained")[1]
