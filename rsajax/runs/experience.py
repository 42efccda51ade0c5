"""What a run was trained on: enough to know those rounds again, and referents unlike them."""

import dataclasses
import functools
from collections.abc import Mapping
from typing import Self

import numpy as np
import scipy  # which loads `spatial` on first use

from rsajax.data import copies
from rsajax.data.rounds import SPLITS, Corpus, Rounds
from rsajax.errors import UserError
from rsajax.referents import Catalog
from rsajax.referents.colors import Colors

_GRAIN = 0.15  # of the places that are kept, in a kind's units


@dataclasses.dataclass(frozen=True)
class Experience:
    """Of the train and dev rounds, since dev chose the epoch. It holds none of their words."""

    arrays: Mapping[str, np.ndarray]

    @classmethod
    def of(cls, corpus: Corpus, *, with_places: bool = True) -> Self:
        digests = np.array([getattr(corpus, split).digest for split in SPLITS])
        arrays = copies.fingerprints(corpus.train, corpus.dev) | {"splits": digests}
        train, dev = (each.compact().catalog for each in (corpus.train, corpus.dev))
        if not with_places:
            return cls(arrays)
        trained, checked = (corpus.kind.places(each.referents) for each in (train, dev))
        if trained is None or checked is None:
            return cls(arrays)
        # Where a corpus is sparse, even its own new referents lie far from the old.
        usual = np.quantile(scipy.spatial.KDTree(trained).query(checked)[0], 0.99)
        places, referents = np.vstack([trained, checked]), [*train.referents, *dev.referents]
        _, kept = np.unique(np.round(places / _GRAIN), axis=0, return_index=True)
        labels = np.array([corpus.kind.label(referents[index]) for index in kept], str)
        known = {"places": places[kept].astype(np.float32), "labels": labels}
        return cls(arrays | known | {"reach": np.array(max(1, 1.25 * usual))})

    def has_seen(self, rounds: Rounds) -> np.ndarray:
        """Bool [N]."""
        return copies.among(rounds, self.arrays) if self.arrays else np.zeros(len(rounds), bool)

    def is_own_split(self, rounds: Rounds, split: str) -> bool:
        return bool(self.arrays) and self.arrays["splits"][SPLITS.index(split)] == rounds.digest

    def is_familiar(self, catalog: Catalog) -> np.ndarray:
        """Bool [M]."""
        if "places" not in self.arrays:
            return np.ones(len(catalog), bool)
        reach = float(self.arrays["reach"])
        places = catalog.kind.places(catalog.referents)
        return self._tree.query(places, distance_upper_bound=reach)[0] <= reach

    def is_strange(self, rounds: Rounds) -> np.ndarray:
        """Bool [N]: the rounds that show a referent far from all that the run has seen."""
        return (~self.is_familiar(rounds.catalog)[rounds.referents] & rounds.present).any(axis=1)

    def require_familiar(self, rounds: Rounds) -> None:
        shown = rounds.referents[rounds.present]
        strangers = shown[~self.is_familiar(rounds.catalog)[shown]]
        if len(strangers):
            kind, referent = rounds.catalog.kind, rounds.catalog.referents[strangers[0]]
            (nearest,) = self._tree.query(kind.places([referent]))[1]
            remedy = f"train on data that has such {kind.noun}s"
            if isinstance(kind, Colors):
                remedy = f"use rsajax.load(), which knows every color, {remedy}"
            raise UserError(
                f"{kind.label(referent)} is far from every {kind.noun} that this run was trained "
                f"on (the nearest is {self.arrays['labels'][nearest]}), so its answer would mean "
                f"nothing; {remedy}, or give extrapolate=True."
            )

    @functools.cached_property
    def _tree(self) -> scipy.spatial.KDTree:
        return scipy.spatial.KDTree(self.arrays["places"])
