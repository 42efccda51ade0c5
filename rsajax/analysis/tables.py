"""RSA with names: plain probabilities in, checked, and labeled DataFrames and heat maps out."""

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from jax import Array
from jax.typing import ArrayLike

from rsajax import rsa
from rsajax.errors import UserError

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# Past this many rows or columns, a heat map has no room for each name or for its numbers.
_MAX_LABELED = 40
_MAX_ANNOTATED = 20


class Game:
    """A reference game with named utterances and states.

    Args:
        lexicon: How true each utterance is of each state, from 0 to 1. A DataFrame with a row for
            each utterance; a dict from utterance to the states it is true of, or to a dict of
            truth values; or, with both lists of names, an array or a function of the two names.
        utterances: The names, in order. A DataFrame or a dict brings its own.
        states: Likewise.
        prior: A weight for each state, by name or in order; counts will do. Uniform if omitted.
        cost: Each utterance's cost, by name or in order. Those not named cost 0.

    Attributes:
        lexicon: The truth values, as a DataFrame.
        log_meaning: `[U, S]`, for the functions of `rsajax.rsa`.
        log_prior: `[S]`, normalized.
        cost: `[U]`.

    >>> game = Game({"red": ["crimson", "rose"], "pink": ["rose"]})
    >>> game.listener().round(2).to_dict("index")
    {'red': {'crimson': 0.75, 'rose': 0.25}, 'pink': {'crimson': 0.0, 'rose': 1.0}}
    """

    def __init__(
        self,
        lexicon: Any,
        *,
        utterances: Iterable[Hashable] | None = None,
        states: Iterable[Hashable] | None = None,
        prior: Any = None,
        cost: Any = None,
    ) -> None:
        self.lexicon = _table(lexicon, utterances, states)
        _require(self.lexicon, lambda x: (x >= 0) & (x <= 1), "a truth value from 0 to 1")
        self.log_meaning: Array = rsa.safe_log(self.lexicon.to_numpy())

        weights = _vector(prior, self.lexicon.columns, "prior", 1.0 if prior is None else np.nan)
        _require(weights.to_frame("prior"), lambda x: (x >= 0) & (x < np.inf), "0 or more")
        if not weights.any():
            raise UserError("The prior is 0 for every state: give at least one a weight above 0.")
        self.log_prior: Array = rsa.safe_log((weights / weights.sum()).to_numpy())

        costs = _vector(cost, self.lexicon.index, "cost", 0.0)
        _require(costs.to_frame("cost"), lambda x: x > -np.inf, "a number")
        self.cost: np.ndarray = costs.to_numpy()

    def listener(
        self, *, depth: int = 1, alpha: float | Sequence[float] = 1.0, literal_prior: bool = True
    ) -> pd.DataFrame:
        """P(state | utterance), so rows sum to one. The options are those of `rsa.recurse`."""
        return self.label(self._levels(depth, alpha, literal_prior).listeners[-1])

    def speaker(
        self, *, depth: int = 1, alpha: float | Sequence[float] = 1.0, literal_prior: bool = True
    ) -> pd.DataFrame:
        """P(utterance | state), so columns sum to one. Depth 0 is the literal speaker."""
        speakers = self._levels(depth, alpha, literal_prior).speakers
        literal = rsa.literal_speaker(self.log_meaning, cost=self.cost)
        return self.label(speakers[-1] if depth else literal)

    def label(self, log_table: ArrayLike) -> pd.DataFrame:
        """Turns any `[U, S]` table of logs into probabilities under this game's names."""
        return _table(np.exp(np.asarray(log_table)), self.lexicon.index, self.lexicon.columns)

    def counts(self, responses: Any) -> np.ndarray:
        """Lines up response counts with this game's tables, for `rsajax.analysis.fitting`.

        Args:
            responses: A DataFrame with utterances as rows, such as a `pandas.crosstab`, or a dict
                from utterance to a dict from state to count. What is left out counts 0.
        """
        if isinstance(responses, pd.Series):
            responses = responses.unstack()
        table = _table(responses, self.lexicon.index, self.lexicon.columns, fill=True).fillna(0)
        _require(table, lambda x: (x >= 0) & (x < np.inf), "a count of 0 or more")
        return table.to_numpy()

    def _levels(self, depth: int, alpha: Any, literal_prior: bool) -> rsa.Levels:
        values = pd.to_numeric(np.ravel(alpha), errors="coerce")
        if not np.all(values >= 0):
            raise UserError(f"alpha is {alpha!r}: give a number of 0 or more.")
        return rsa.levels(
            self.log_meaning,
            depth=depth,
            alpha=values.tolist() if np.ndim(alpha) else values.item(),
            cost=self.cost,
            log_prior=self.log_prior,
            literal_prior=literal_prior,
        )


def heatmap(table: pd.DataFrame, *, title: str | None = None, ax: "Axes | None" = None) -> "Axes":
    """Draws a table of probabilities, on a new figure or on `ax`, and returns the axes."""
    import matplotlib.pyplot as plt  # Slow to import, and needed only here.

    table = pd.DataFrame(table)
    _require(table, lambda x: (x >= 0) & (x <= 1 + 1e-4), "a probability; see Game.label")
    if ax is None:
        height, width = np.minimum(np.multiply(table.shape, [0.45, 0.7]) + 1.7, 12)
        _, ax = plt.subplots(figsize=(width, height), layout="constrained")
    image = ax.imshow(table.to_numpy(float), cmap="Blues", vmin=0, vmax=1, aspect="auto")
    for axis, names in (ax.yaxis, table.index), (ax.xaxis, table.columns):
        ticks = range(0, len(names), -(-len(names) // _MAX_LABELED))
        # With parse_math on, a name such as "$5 or $10" would be typeset as a formula.
        axis.set_ticks(ticks, [str(names[i]) for i in ticks], parse_math=False)
        axis.set_label_text(str(names.name or ""), parse_math=False)
    if max(len(str(name)) for name in table.columns) > 5:
        plt.setp(ax.get_xticklabels(), rotation=35, ha="right", rotation_mode="anchor")
    if max(table.shape) <= _MAX_ANNOTATED:
        for (row, column), value in np.ndenumerate(table.to_numpy(float)):
            color = "white" if value > 0.6 else "black"
            ax.text(column, row, f"{value:.2f}", ha="center", va="center", color=color)
    else:
        ax.figure.colorbar(image, ax=ax, label="probability")
    ax.set_title(title or "", parse_math=False)
    return ax


def _table(source: Any, utterances: Any, states: Any, *, fill: bool = False) -> pd.DataFrame:
    """Reads any form of lexicon. With `fill`, a DataFrame may leave out some of the names."""
    if isinstance(source, Mapping):
        rows = [_row(truth) for truth in source.values()]
        columns = _names(dict.fromkeys(name for row in rows for name in row), "state")
        values = [[row.get(name, 0) for name in columns] for row in rows]
        source, fill = pd.DataFrame(values, _names(source, "utterance"), columns), True
    if not isinstance(source, pd.DataFrame):
        if utterances is None or states is None:
            raise UserError("An array or a function has no names: pass utterances= and states=.")
        index, columns = _names(utterances, "utterance"), _names(states, "state")
        if callable(source):
            source = [[source(utterance, state) for state in columns] for utterance in index]
        if (shape := np.asarray(source, object).shape) != (len(index), len(columns)):
            raise UserError(
                f"The table has shape {list(shape)}: give it a row for each of the {len(index)} "
                f"utterances and a column for each of the {len(columns)} states."
            )
        source = pd.DataFrame(np.asarray(source), index, columns)
    missing = 0 if fill else np.nan
    table = _align(source, utterances, "utterance", missing)
    table = _align(table.T, states, "state", missing).T
    if table.empty:
        raise UserError("The lexicon is empty: give it at least one utterance and one state.")
    return _numbers(table)


def _row(truth: Any) -> Mapping[Hashable, Any]:
    if isinstance(truth, Mapping | pd.Series):
        return dict(truth)
    names = list(truth) if pd.api.types.is_list_like(truth) else [truth]
    if len(set(names)) < len(names):
        raise UserError(
            f"{names} repeats a state: list the names of the true states once each, or map each "
            "name to its truth value."
        )
    return dict.fromkeys(names, 1)


def _vector(source: Any, names: pd.Index, what: str, missing: float) -> pd.Series:
    if source is None:
        return pd.Series(missing, names)
    if isinstance(source, Mapping):
        source = pd.Series(list(source.values()), _names(source, names.name), object)
    elif not isinstance(source, pd.Series):
        if np.shape(source) != names.shape:
            raise UserError(
                f"The {what} has shape {list(np.shape(source))}: give one number for each of the "
                f"{len(names)} {names.name}s, in order or in a dict by name."
            )
        source = pd.Series(np.asarray(source), names)
    return _numbers(_align(source.to_frame(what), names, names.name, missing))[what]


def _names(names: Iterable[Hashable], kind: str) -> pd.Index:
    index = pd.Index(list(names), name=kind, tupleize_cols=False)
    if index.has_duplicates:
        repeated = index[index.duplicated()].tolist()[0]
        raise UserError(f"The {kind} {repeated!r} appears twice: give each its own name.")
    return index


def _align(table: pd.DataFrame, names: Any, kind: str, missing: float) -> pd.DataFrame:
    """Puts the rows in the order of `names`, refusing any that are not among them."""
    own = _names(table.index, kind)
    wanted = own if names is None else _names(names, kind)
    if unknown := own[~own.isin(wanted)].tolist():
        raise UserError(f"Unknown {kind} {unknown[0]!r}: the {kind}s are {wanted.tolist()[:20]}.")
    return table.set_axis(own).astype(object).reindex(wanted, fill_value=missing)


def _numbers(table: pd.DataFrame) -> pd.DataFrame:
    try:
        return table.astype(float)
    except (TypeError, ValueError) as error:
        raise UserError(
            f"A cell is not a number ({error}): keep names in the index and the column headings."
        ) from None


def _require(table: pd.DataFrame, valid: Callable[[np.ndarray], np.ndarray], wanted: str) -> None:
    values = _numbers(table).to_numpy()
    for row, column in np.argwhere(~valid(values))[:1]:
        value = values[row, column]
        raise UserError(
            f"The entry for {table.index.tolist()[row]!r}, {table.columns.tolist()[column]!r} is "
            f"{'missing' if np.isnan(value) else value}: it must be {wanted}."
        )
