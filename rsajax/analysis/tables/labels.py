"""The values that a variable takes, and tables lined up with them by name."""

import difflib
import math
import numbers
from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import pandas as pd

from rsajax.errors import UserError
from rsajax.rsa.sums import Numbers

type Value = Any  # Whatever a user wrote: a word, a number, a tuple, a table, a function.


def label_of(value: Value) -> Hashable:
    """A value as the heading of a row or a column."""
    if isinstance(value, np.generic | np.ndarray):
        value = value.tolist()
    if isinstance(value, Mapping):
        value = list(value.values())
    if isinstance(value, list | tuple):
        return tuple(map(label_of, value))
    return frozenset(value) if isinstance(value, set) else value


def fingerprint(value: Value) -> Hashable:
    """Equal for values that a function could not tell apart. Keep the value while this is used."""
    if isinstance(value, Mapping):
        return dict, *((key, fingerprint(each)) for key, each in value.items())
    if isinstance(value, list | tuple | set | np.ndarray):
        return id(type(value)), *map(fingerprint, value)
    return (type(value), value) if isinstance(value, Hashable) else id(value)


def unknown(kind: str, name: Value, known: Iterable[Value], where: str = "") -> UserError:
    """The error for a wrong name, with the likeliest right one."""
    by_text = {str(each): each for each in known}
    close = difflib.get_close_matches(str(name), by_text, 1)
    hint = f"did you mean {by_text[close[0]]!r}? T" if close else "t"
    return UserError(
        f"Unknown {kind} {name!r}{where}: {hint}he {kind}s are {[*by_text.values()][:20]}."
    )


class Domain:
    """A variable's values, in order. Functions get the values, and tables show their labels."""

    def __init__(self, name: str, values: Iterable[Value], *, varies: bool = False) -> None:
        if isinstance(values, str) or not isinstance(values, Iterable):
            raise UserError(f"The values of {name} are {values!r}: give a list of them.")
        values = values.tolist() if isinstance(values, np.ndarray | jax.Array) else list(values)
        self.name, self.values, self.labels = name, values, [label_of(each) for each in values]
        self.varies = varies  # with the context, so that a table may name other values too
        try:
            self._places = {label: place for place, label in enumerate(self.labels)}
        except TypeError:
            raise UserError(f"A {name} cannot serve as a label: list names for them.") from None
        if not values:
            raise UserError(f"The list of {name}s is empty: give at least one.")
        for place, label in enumerate(self.labels):
            if self._places[label] != place:
                raise UserError(f"The {name} {label!r} appears twice: give each its own name.")

    def __len__(self) -> int:
        return len(self.values)

    def find(self, value: Value) -> int | None:
        """A value's place. A number need match only to rounding."""
        label = label_of(value)
        if label in self._places or not isinstance(label, float):
            return self._places.get(label)
        near = (
            isinstance(x, numbers.Real) and math.isclose(x, label, abs_tol=1e-12)
            for x in self.labels
        )
        return next((place for place, is_near in enumerate(near) if is_near), None)

    def place(self, value: Value, where: str = "") -> int:
        if (place := self.find(value)) is None:
            raise unknown(self.name, label_of(value), self.labels, where)
        return place

    def index(self, levels: Sequence[str] = ()) -> pd.Index:
        """The labels for pandas: with a level for each name in `levels`, if there are several."""
        if len(levels) > 1:
            return pd.MultiIndex.from_tuples(self.labels, names=levels)
        return pd.Index(self.labels, name=self.name, tupleize_cols=False)


def spread(
    table: Value, domains: Sequence[Domain], *, missing: float, lists_name: bool = False
) -> Numbers:
    """Reads dicts and pandas objects by name and arrays by position, into an axis a domain.

    Args:
        missing: The value of what a dict leaves out.
        lists_name: An innermost list names what is true, in place of giving a number for each.
    """
    shape = tuple(map(len, domains))
    if isinstance(table, pd.DataFrame | pd.Series) and domains:
        Domain(domains[0].name, table.index)
        table = table.astype(object).where(table.notna(), np.nan)
        entries = table.items() if table.ndim == 1 else table.iterrows()
        table, missing = dict(entries), 0.0 if missing == 0 and not lists_name else np.nan
    elif lists_name and len(domains) == 1 and not _is_truths(table, domains[0]):
        table = as_row(table)
    if isinstance(table, Mapping) and domains:
        first, *rest = domains
        rows = [np.full(shape[1:], missing) if rest else missing] * len(first)
        for label, row in table.items():
            if (place := first.find(label) if first.varies else first.place(label)) is not None:
                rows[place] = (
                    spread(row, rest, missing=missing, lists_name=lists_name) if rest else row
                )
        table = rows
    values = as_numbers(table)
    if values.ndim and values.shape != shape:
        each = " and ".join(f"each of the {len(domain)} {domain.name}s" for domain in domains)
        raise UserError(
            f"A table has shape {list(values.shape)}: give a number for {each or 'the whole'}, in "
            "order or in a dict by name."
        )
    return values + np.zeros(shape)


def as_row(truth: Value) -> Mapping[Hashable, Value]:
    """One utterance's entry in a lexicon, as a truth value for each state that it names."""
    if isinstance(truth, Mapping | pd.Series):
        return dict(truth)
    names = [*map(label_of, truth if pd.api.types.is_list_like(truth) else [truth])]
    if len(set(names)) < len(names):
        raise UserError(
            f"{names} repeats a state: list the names of the true states once each, or map each "
            "name to its truth value."
        )
    return dict.fromkeys(names, 1)


def as_numbers(values: Value) -> Numbers:
    """A NumPy array of floats; or JAX's, if any value is being traced."""
    try:
        return np.asarray(values, float)
    except jax.errors.JAXTypeError:
        return jnp.asarray(values.tolist() if isinstance(values, np.ndarray) else values, float)
    except (TypeError, ValueError) as error:
        if any(isinstance(leaf, jax.core.Tracer) for leaf in np.ravel(np.asarray(values, object))):
            return jnp.asarray(np.asarray(values, object).tolist(), float)
        raise UserError(
            f"A cell is not a number ({error}): return one number a cell, and keep a table's names "
            "in its index and column headings."
        ) from None


def _is_truths(row: Value, states: Domain) -> bool:
    """Whether an utterance's entry gives truth values, in place of naming the true states."""
    if isinstance(row, np.ndarray | np.generic | jax.Array) and row.dtype.kind in "bf":
        return bool(row.ndim) or isinstance(row, jax.Array) or _is_truths(row.item(), states)
    if isinstance(row, float):
        return not any(isinstance(x, float) and x == row for x in states.labels)
    each = row if isinstance(row, list | tuple) else [row]
    are_bools = all(isinstance(x, bool | np.bool) for x in each)
    return bool(each) and are_bools and not any(isinstance(x, bool) for x in states.labels)
