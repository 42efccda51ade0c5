"""Pictures of contexts, of reasoning, of what phrases mean, and of training.

Each function draws on a new figure, or on any axes that it is given, and returns the axes.
"""

import itertools
import textwrap
from collections.abc import Mapping, Sequence
from typing import Any, Protocol, cast

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from numpy.typing import ArrayLike

from rsajax.colors import hsl_to_rgb
from rsajax.data.rounds import from_lists
from rsajax.errors import UserError
from rsajax.referents import Kind, display
from rsajax.referents.colors import Colors

_HUES, _SATURATIONS = np.linspace(0, 1, 49), np.linspace(0, 1, 13)
_RIVAL_HUES, _RIVAL_SATURATIONS = (np.arange(12) + 0.5) / 12, np.array([0.25, 0.75])
_ROWS = 10


class Listener(Protocol):
    """Anything that hears an utterance in N contexts and returns [N, S], as a `Run` does."""

    def listen(
        self, utterance: Any, colors: Any, *, agent: str, extrapolate: bool
    ) -> np.ndarray: ...

    def is_familiar(self, color: Any) -> np.ndarray: ...


class Explainer(Protocol):
    """Anything that shows its reasoning about a round, as a `Run` does."""

    @property
    def kind(self) -> Kind: ...

    def explain(self, utterance: str, colors: Any, *, extrapolate: bool) -> Any: ...


def swatches(
    colors: Sequence[Any],
    probabilities: ArrayLike | None = None,
    *,
    kind: Kind | None = None,
    target: int | None = None,
    title: str = "",
    ax: Axes | None = None,
) -> Axes:
    """A context's referents side by side, each under a bar of its probability if those are given.

    They are colors, unless `kind` is another, such as `run.kind`.
    """
    rounds = from_lists([""], [colors], kind)
    kind, (referents,) = rounds.catalog.kind, rounds.contexts
    places, pictures = np.arange(len(referents)), [kind.picture(each) for each in referents]
    if target not in (None, *places):
        raise UserError(f"The target is a referent's place in its list; give 0 to {places[-1]}.")
    heights = None if probabilities is None else np.asarray(probabilities, float)
    if heights is not None and not (
        heights.shape == places.shape and np.all((heights >= 0) & (heights <= 1 + 1e-4))
    ):
        raise UserError(
            f"Give a probability from 0 to 1 for each of the {len(places)} {kind.noun}s."
        )

    notes = [_note(kind, each) for each in referents]
    rows = max(map(len, notes))
    is_plain = not rows and all(each is None or each.size == 3 for each in pictures)
    longest = max(map(len, [*map(_short, rounds.labels[0]), *itertools.chain(*notes)]))
    width = max(0.9 if is_plain else 1.3, 0.08 * longest)
    height = (1.5 if heights is None else 2.3) + 0.5 * (not is_plain) + 0.15 * rows
    ax = ax or _new_axes(width * len(places) + 0.4, height)
    faces = [x.ravel() if x is not None and x.size == 3 else "none" for x in pictures]
    ax.bar(places, 0.8, width=0.9, bottom=-0.85, color=faces, edgecolor="0.8")
    labels = []
    for place, picture in enumerate(pictures):
        name = _short(rounds.labels[0, place])
        if picture is None:
            ax.text(place, -0.45, name, ha="center", va="center", parse_math=False)
        elif picture.size > 3:
            inset = ax.inset_axes((place - 0.43, -0.83, 0.86, 0.76), transform=ax.transData)
            inset.imshow(picture)
            inset.set_axis_off()
        told = [name] * (picture is not None) + notes[place] + ["target"] * (place == target)
        labels.append("\n".join(told))
    if heights is not None:
        ax.bar_label(ax.bar(places, heights, width=0.5, color="0.35"), fmt="{:.0%}", padding=2)
    ax.set(xlim=(-0.5, len(places) - 0.5), ylim=(-0.87, 0 if heights is None else 1.2))
    ax.set(yticks=[], frame_on=False)
    ax.set_xticks(places, labels, size="small", parse_math=False)
    ax.tick_params(length=0)
    ax.set_title(title, parse_math=False)
    return ax


def explanation(
    run: Explainer, utterance: str, colors: Sequence[Any], *, extrapolate: bool = False
) -> Axes:
    """`run.explain` as a picture: the referents with L2's beliefs, over what S1 would say of each.

    The rows are the heard utterance and the alternatives that S1 likes best.
    """
    found = run.explain(utterance, colors, extrapolate=extrapolate)
    liked = found.s1.iloc[1:].to_numpy()
    # Each referent's favorite, then each one's second, and so on.
    rows = [0, *dict.fromkeys(1 + np.argsort(-liked, axis=0, kind="stable").ravel())][:_ROWS]
    table, title = found.s1.iloc[rows], f"L2 hears “{textwrap.shorten(utterance, 60)}”"
    above = swatches(colors, found.l2.iloc[0], kind=run.kind, title=title)
    figure = cast(Figure, above.figure)
    (width, height), more = figure.get_size_inches(), 0.25 * len(rows) + 0.4
    figure.set_size_inches(width + 2.2, height + more)
    grid = figure.add_gridspec(2, 1, height_ratios=[height, 1.3 * more])
    above.set_subplotspec(grid[0])
    ax = figure.add_subplot(grid[1], xlabel="S1's probability of each utterance", xticks=[])
    ax.imshow(table, cmap="Blues", vmin=0, vmax=2 * table.max(axis=None), aspect="auto")
    for (row, column), value in np.ndenumerate(table):
        ax.text(column, row, f"{value:.2f}", ha="center", va="center", size="small")
    said = [textwrap.shorten(each, 32, placeholder="…") for each in table.index]
    ax.set_yticks(range(len(rows)), said, size="small", parse_math=False)
    ax.get_yticklabels()[0].set_fontweight("bold")
    return ax


def meaning(
    run: Listener,
    utterance: str,
    *,
    lightness: float = 0.5,
    extrapolate: bool = False,
    ax: Axes | None = None,
) -> Axes:
    """Where an utterance points, over hue and saturation. Colors that it does not fit fade out.

    The contours give the probability that L0 picks a color over one rival, averaged over rivals
    from the whole plane. That scale is the same under every semantics, as raw scores are not.
    Colors far from all that the run was trained on are hatched, unless `extrapolate` is given.
    """
    if not isinstance(getattr(run, "kind", Colors()), Colors):
        raise UserError("This run is not about colors; draw its beliefs with plots.swatches.")
    if not 0 <= lightness <= 1:
        raise UserError(f"The lightness cannot be {lightness!r}; give a number from 0 to 1.")
    plane = _plane(_HUES, _SATURATIONS, lightness)
    rivals = _plane(_RIVAL_HUES, _RIVAL_SATURATIONS, lightness).reshape(-1, 3)
    pairs = np.stack(np.broadcast_arrays(plane[:, :, None], rivals), axis=-2)
    known = np.ones(pairs.shape[:3], bool)
    if not extrapolate:
        known = run.is_familiar(plane.reshape(-1, 3)).reshape(*plane.shape[:2], 1)
        known = known & run.is_familiar(rivals)
    if not known.any():
        raise UserError(
            f"The run was trained on no colors of lightness {lightness:g}; choose another "
            "lightness, or give extrapolate=True."
        )
    picked = run.listen(utterance, pairs.reshape(-1, 2, 3), agent="l0", extrapolate=True)[:, 0]
    fit = np.ma.masked_array(picked.reshape(known.shape), ~known).mean(axis=-1).clip(0, 1)

    ax = ax or _new_axes(4.5, 2.6)
    grid = 360 * _HUES, 100 * _SATURATIONS
    # The power keeps a color that only ties with its rivals faint.
    ax.pcolormesh(*grid, 1 - (1 - plane) * fit.filled(0)[..., None] ** 4, shading="gouraud")
    if np.ma.is_masked(fit):
        ax.contourf(*grid, np.ma.getmaskarray(fit), [0.5, 1.5], colors="none", hatches=["//"])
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


def _note(kind: Kind, referent: Any) -> list[str]:
    """The lines of a caption, unless it only repeats the label."""
    caption = kind.caption(referent)
    lines = display.lines(caption) if caption != kind.label(referent) else []
    return [wrapped for line in lines for wrapped in textwrap.wrap(line, 26)]


def _short(label: str) -> str:
    return label if len(label) <= 20 else f"…{label[-19:]}"


def _plane(hues: np.ndarray, saturations: np.ndarray, lightness: float) -> np.ndarray:
    """RGB [saturations, hues, 3]."""
    return hsl_to_rgb(np.stack(np.broadcast_arrays(hues, saturations[:, None], lightness), axis=-1))


def _new_axes(width: float, height: float) -> Axes:
    return plt.subplots(figsize=(width, height), layout="constrained")[1]
