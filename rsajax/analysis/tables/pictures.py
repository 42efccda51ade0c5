"""Pictures of labeled tables."""

import numpy as np
import pandas as pd
lazy import matplotlib.pyplot as plt  # Slow to import, and needed only here.
lazy from matplotlib.axes import Axes

from rsajax.analysis.tables.labels import as_numbers, unknown
from rsajax.errors import UserError

# Past this many rows or columns, a heat map has no room for each name or for its numbers.
_MAX_LABELED = 40
_MAX_ANNOTATED = 20


def heatmap(table: pd.DataFrame, *, title: str | None = None, ax: Axes | None = None) -> Axes:
    """Draws a table of probabilities, on a new figure or on `ax`, and returns the axes."""
    table = pd.DataFrame(table)
    values = as_numbers(table)
    for value in values[~((values >= 0) & (values <= 1 + 1e-4))][:1]:
        raise UserError(f"An entry is {value}: it must be a probability; see Game.label.")
    if ax is None:
        height, width = np.minimum(np.multiply(table.shape, [0.45, 0.7]) + 1.7, 12)
        _, ax = plt.subplots(figsize=(width, height), layout="constrained")
    # A long row's probabilities are all small, and would be invisible on a scale that ends at 1.
    top = 1 if max(table.shape) <= _MAX_ANNOTATED else values.max() or 1
    image = ax.imshow(values, cmap="Blues", vmin=0, vmax=top, aspect="auto")
    for axis, names in (ax.yaxis, table.index), (ax.xaxis, table.columns):
        ticks = range(0, len(names), -(-len(names) // _MAX_LABELED))
        # With parse_math on, a name such as "$5 or $10" would be typeset as a formula.
        axis.set_ticks(ticks, [_text(names[i]) for i in ticks], parse_math=False)
        axis.set_label_text(", ".join(str(name) for name in names.names if name), parse_math=False)
    if max(len(_text(name)) for name in table.columns) > 5:
        plt.setp(ax.get_xticklabels(), rotation=35, ha="right", rotation_mode="anchor")
    if max(table.shape) <= _MAX_ANNOTATED:
        for (row, column), value in np.ndenumerate(values):
            color = "white" if value > 0.6 * top else "black"
            ax.text(column, row, f"{value:.2f}", ha="center", va="center", color=color)
    else:
        ax.figure.colorbar(image, ax=ax, label="probability")
    ax.set_title(title or "", parse_math=False)
    return ax


def predicted_against_observed(
    table: pd.DataFrame, *, by: str | None = None, ax: Axes | None = None
) -> Axes:
    """Draws a table's `observed` against its `predicted`, with the line on which they agree."""
    if by is not None and by not in table:
        raise unknown("column", by, table.columns)
    if ax is None:
        _, ax = plt.subplots(figsize=(4.5, 4.5), layout="constrained")
    ax.axline(
        (table.predicted.mean(), table.predicted.mean()), slope=1, color="lightgray", zorder=0
    )
    groups = [("", table)] if by is None else table.groupby(table[by].map(_text), sort=False)
    marks = {
        name: ax.scatter(rows.predicted, rows.observed, s=22, alpha=0.75) for name, rows in groups
    }
    if by is not None:
        legend = ax.legend(
            marks.values(), marks.keys(), title=by, loc="lower right", fontsize="small"
        )
        plt.setp([*legend.get_texts(), legend.get_title()], parse_math=False)
    ax.set(xlabel="predicted", ylabel="observed", title=f"r² = {r_squared(table):.3f}")
    ax.set_aspect("equal", "datalim")
    return ax


def r_squared(table: pd.DataFrame) -> float:
    """The squared correlation of `predicted` and `observed`; 0 if either is constant."""
    varies = min(table.predicted.std(), table.observed.std()) > 1e-12
    return float(table.predicted.corr(table.observed) ** 2) if varies else 0.0


def _text(label: object) -> str:
    if isinstance(label, tuple | frozenset):
        parts = [_text(part) for part in label]
        return ", ".join(parts if isinstance(label, tuple) else sorted(parts))
    return f"{label:g}" if isinstance(label, float) else str(label)
