"""What color names mean, by the answers to the xkcd survey."""

import dataclasses
import functools
from random import Random
from typing import Self

import numpy as np
import scipy.ndimage

from rsajax.data import demo
from rsajax.data.everyday import palette
from rsajax.data.everyday.things import THINGS
from rsajax.data.survey import Survey
from rsajax.referents import css

_SIDE = palette.STEPS // 2 + 1  # names are counted in a coarser grid
_BLUR = 0.55  # cells
_MADE_UP, _JITTER = 40, 0.03  # answers for a name that has none, and their spread in RGB
_COARSE = ("shit", "piss")  # words that the speaker must not learn


@dataclasses.dataclass(frozen=True)
class Lexicon:
    """A name is its index in `names`."""

    names: list[str]
    heads: list[int]  # each name without its modifiers: "blue" for "light sky blue"
    answers: list[np.ndarray]  # the colors that each name was given to
    usage: np.ndarray  # [cells, names]: P(name | color), summed along the names
    fits: np.ndarray  # [names, cells]: from 0 to 1, where the name is at its best

    @classmethod
    def of(cls, survey: Survey) -> Self:
        answers = _answers(survey)
        names = list(answers)
        counts = np.array([np.bincount(_CELL[x], minlength=_SIDE**3) for x in answers.values()])
        cubes = counts.astype(np.float32).reshape(-1, _SIDE, _SIDE, _SIDE)
        cubes = scipy.ndimage.gaussian_filter(cubes, _BLUR, axes=(1, 2, 3))
        shares = cubes.reshape(len(names), -1) + 1e-9
        shares /= shares.sum(axis=0)
        heads, fits = [names.index(_head(name, answers)) for name in names], shares.copy()
        for name, head in enumerate(heads):
            if head != name:  # what is called "dark blue" is blue too
                fits[head] += shares[name]
        fits /= fits.max(axis=1, keepdims=True)
        usage = np.ascontiguousarray(shares.cumsum(axis=0).T)
        return cls(names, heads, list(answers.values()), usage, fits)

    def fit(self, name: int, colors: list[int]) -> list[float]:
        row = self.fits[name]
        return [row.item(_CELLS[color]) for color in colors]

    def name_for(self, random: Random, color: int) -> int:
        """As often as people would give it."""
        usage = self.usage[_CELLS[color]]
        return int(usage.searchsorted(random.random() * usage[-1]))

    def any_answer(self, random: Random) -> tuple[int, int]:
        """A name and a color that it was given to. Rare names come far more than their share."""
        (name,) = random.choices(range(len(self.names)), cum_weights=self._evened)
        return name, int(self.answers[name][random.randrange(len(self.answers[name]))])

    def usual(self, name: int, scale: str) -> float:
        """The mean height, on one of the palette's scales, of the colors with this name."""
        return self._means[scale][name]

    @functools.cached_property
    def _evened(self) -> list[float]:
        return np.cumsum([len(each) ** 0.3 for each in self.answers]).tolist()

    @functools.cached_property
    def _means(self) -> dict[str, list[float]]:
        scales = {name: np.array(heights) for name, heights in palette.scales().items()}
        return {name: [scales[name][each].mean() for each in self.answers] for name in scales}


def _head(name: str, answers: dict[str, np.ndarray]) -> str:
    """The last word, if that is the commoner name, as it is not in "polar bear"."""
    last = name.split()[-1]
    return last if len(answers.get(last, ())) > len(answers[name]) else name


def _answers(survey: Survey) -> dict[str, np.ndarray]:
    """The survey's train split, and answers made up around the color of each name that it lacks."""
    ends = np.bincount(survey.train.name, minlength=len(survey.names)).cumsum()
    groups = np.split(palette.nearest(survey.train.rgb), ends[:-1])
    answers = dict(zip(survey.names, groups, strict=True))
    centers = dict(zip(*demo.xkcd_colors(), strict=True))
    centers |= {name: np.array(css.parse(digits)) for name, digits in THINGS.items()}
    random = np.random.default_rng(0)
    for name, center in centers.items():
        if name not in answers:
            answers[name] = palette.nearest(random.normal(center, _JITTER, (_MADE_UP, 3)))
    return {k: v for k, v in answers.items() if not any(word in k for word in _COARSE)}


_CELL = np.floor(palette.RGB * (_SIDE - 1) + 0.5).astype(int) @ _SIDE ** np.arange(3)[::-1]
_CELLS = _CELL.tolist()
