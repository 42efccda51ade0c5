"""Parameters of any structure as one vector, and back."""

import math
from collections.abc import Callable
from typing import Any

import jax
import numpy as np

from rsajax.analysis.fitting.search import Space
from rsajax.analysis.free import Free
from rsajax.errors import UserError

type Tree = Any  # A pytree of numbers or arrays.


def flatten(start: Tree) -> tuple[Space, Callable[[Any], Tree]]:
    """The space of a tree of numbers, arrays and `Free`s; and the way back from `[..., K]`."""
    leaves, structure = jax.tree.flatten_with_path(start)
    names: list[str] = []
    rows: list[tuple[float, float, float]] = []
    for path, leaf in leaves:
        if not isinstance(leaf, Free):
            rows += [(value, -np.inf, np.inf) for value in np.ravel(leaf)]
        elif leaf.by_participant:
            raise UserError(
                "Counts have no participants: use fitting.fit_trials for their effects."
            )
        else:
            rows.append((leaf.initial, leaf.low, leaf.high))
        names += [jax.tree_util.keystr(path, simple=True) or "the parameters"] * np.size(leaf)
    shapes = [np.shape(leaf) for _, leaf in leaves]
    ends = np.cumsum([0, *map(math.prod, shapes)])

    def unflatten(point: Any) -> Tree:
        parts = [
            point[..., first:last].reshape(point.shape[:-1] + shape)[()]
            for first, last, shape in zip(ends, ends[1:], shapes, strict=False)
        ]
        return jax.tree.unflatten(structure, parts)

    return Space(names, *np.array(rows, np.float64).reshape(-1, 3).T), unflatten
