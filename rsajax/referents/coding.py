"""Features from a column of attributes, scaled on the training referents."""

import collections
import dataclasses
import re
from typing import Self

import numpy as np

from rsajax.errors import UserError
from rsajax.referents.colors import Colors
from rsajax.referents.columns import Column, Holds

MAX_LEVELS = 12  # a number with no more values than this gets a feature for each
NUM_KNOTS = 8  # and any other gets this many, at its quantiles
MAX_WORDS = 512  # of one column

_BETWEEN_WORDS = re.compile(r"[\s,;|~]+")


@dataclasses.dataclass(frozen=True, eq=False)
class Coder:
    """What train showed of a column. A gap is coded as zeros, which no value is."""

    has_gaps: np.ndarray  # bool []
    center: np.ndarray  # float32 [D], of numbers and vectors
    scale: np.ndarray  # float32 [D]: zero where train did not vary
    levels: np.ndarray  # the knots of numbers, or the known words

    @classmethod
    def fit(cls, column: Column, *, with_knots: bool) -> Self:
        center = scale = levels = np.zeros(0, np.float32)
        gaps = column.gaps
        if column.holds == Holds.WORDS:
            levels = _commonest(column.values[~gaps])
        if column.holds in (Holds.NUMBERS, Holds.VECTORS):
            center, scale = _moments(column.values.reshape(len(gaps), -1))
        if column.holds == Holds.NUMBERS and with_knots:
            levels = np.unique(values := column.values[~gaps])
            if len(levels) > MAX_LEVELS:
                levels = np.unique(np.quantile(values, np.linspace(0, 1, NUM_KNOTS)))
        return cls(np.array(gaps.any()), center, scale, levels)

    def __call__(self, column: Column, view: str) -> np.ndarray:
        """Float32 [R, F]."""
        if column.holds == Holds.COLORS:
            waves = Colors(view).features(np.nan_to_num(column.values))
            return np.where(column.gaps[:, None], np.float32(0), waves)
        if column.holds == Holds.WORDS:
            return self._bags(column.values)
        scaled = column.values.reshape(len(column.values), -1) - self.center
        scaled *= self.scale
        scaled[np.isnan(scaled)] = 0
        if column.holds == Holds.VECTORS:
            return np.clip(scaled, -10, 10, out=scaled)
        # One scaled value lets a network say "larger", but hardly "the middle one". So each knot
        # has a feature that is 1 there and falls to 0 at its neighbors: one-hot for a few values.
        near = [np.interp(column.values, self.levels, peak) for peak in np.eye(len(self.levels))]
        near = [np.where(column.gaps, 0, each) for each in near]
        return np.stack([np.arcsinh(scaled[:, 0]), *near], 1, dtype=np.float32)

    def _bags(self, cells: np.ndarray) -> np.ndarray:
        places = {word: place for place, word in enumerate(self.levels.tolist())}
        bags = np.zeros((len(cells), max(len(places), 1)), np.float32)
        for row, cell in enumerate(cells):
            bags[row, [places[word] for word in _words(cell) if word in places]] = 1
        return bags


def _words(cell: str) -> set[str]:
    return {word[:100].rstrip(".") or word for word in _BETWEEN_WORDS.split(cell) if word}


def _commonest(cells: np.ndarray) -> np.ndarray:
    counts = collections.Counter(word for cell in cells for word in _words(cell))
    known = sorted(counts, key=lambda word: (-counts[word], word))
    if len(known) > MAX_WORDS:
        known = [word for word in known[:MAX_WORDS] if counts[word] > 1]
    return np.array(sorted(known), str)


def _moments(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each column's mean and the reciprocal of its standard deviation, without the gaps."""
    if values.shape[1] == 0:
        raise UserError("No training referent has a picture; fill in the image column.")
    center, scale = np.zeros((2, values.shape[1]), np.float32)
    for start in range(0, values.shape[1], 64):  # a block at a time, since it is in float64
        block = np.ma.masked_invalid(values[:, start : start + 64].astype(np.float64))
        mean, spread = block.mean(0).filled(0), block.std(0).filled(0)
        varies = spread > np.maximum(1e-7 * np.abs(mean), 1e-30)
        center[start : start + 64] = mean
        scale[start : start + 64] = varies / np.where(varies, spread, 1)
    return center, scale
