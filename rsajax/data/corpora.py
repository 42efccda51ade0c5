"""Opening a corpus by name, by path or from a DataFrame, with any kind of referent."""

import contextlib
import dataclasses
import logging
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from rsajax.config import registry
from rsajax.data import splits
from rsajax.data.rounds import SPLITS, Corpus, Reading, Rounds, joined
from rsajax.data.sources import (
    PREFIX,
    Referents,
    Source,
    is_named,
    label,
    locator,
    open_one,
    stripped,
    with_kind,
)
from rsajax.errors import UserError
from rsajax.referents import Kind, registered


def load(source: Source, *, referents: Referents = None, **settings: object) -> Corpus:
    """A corpus for training, whose kind of referent has been fitted to train.

    `source` is a registered corpus's name, a path or a DataFrame. Several, in a list or joined by
    commas, pool their train, and keep the first one's dev and test. `referents` says what the
    cells hold: a registered kind's name, a table of attributes or a `Kind`. Settings named
    `data_...` are the corpus's own, and those named `referents_...` the kind's.

    >>> corpus = load("demo")
    >>> len(corpus.train), len(corpus.dev), len(corpus.test)
    (4000, 1000, 1000)
    """
    if isinstance(source, Corpus) and source.origin and referents is None and not settings:
        return source
    reading = open_source(source, referents=referents, **settings)
    reading = splits.complete(reading, label(source))
    shown = reading.rounds[reading.split == "train"].compact().catalog
    rounds = with_kind(reading.rounds, shown.kind.fitted(shown.referents))
    train, dev, test = (rounds[reading.split == split] for split in SPLITS)
    corpus = Corpus(name(source), train, dev, test, reading.notes, reading.simulated)
    return corpus.loaded_from(_origin(source, referents, settings))


def is_setting(name: str) -> bool:
    """Whether it is a corpus's or a kind's, among a run's settings."""
    return name.startswith((PREFIX, registered.PREFIX))


def read(
    source: Source, *, split: str | None = None, referents: Referents = None, **settings: object
) -> Rounds:
    """Rounds for evaluation, in the source's order: all of them, or the split that is asked for.

    Notes, such as the count of rows left out, are logged as warnings.
    """
    if split not in (None, *SPLITS):
        raise UserError(f"{split!r} is not a split; choose train, dev or test.")
    reading = open_source(source, referents=referents, **settings)
    if split and not (reading.split == split).any():
        if not {"", "train"} & set(reading.split):
            raise UserError(
                f"{label(source)} has no {split} rounds; ask for another split or none."
            )
        reading = splits.complete(reading, label(source))
    elif split:
        reading = splits.without_leaks(reading, label(source))
    for note in reading.notes:
        logging.getLogger("rsajax").warning("%s", note)
    return reading.rounds[reading.split == split] if split else reading.rounds


def read_for(kind: Kind, source: Source, **options: Any) -> Rounds:
    """`read`, for a run whose kind this is. A table's cells are of that kind unless it says not."""
    if not is_named(source):
        options.setdefault("referents", kind)
    return read(source, **options)


def open_source(source: Source, *, referents: Referents = None, **settings: object) -> Reading:
    """All that a source holds, before any split is made here or the kind is fitted."""
    sources = _several(source)
    own = [_own_settings(each, settings) for each in sources]
    for name in settings:
        if not (name.startswith(registered.PREFIX) or any(name in each for each in own)):
            known = ", ".join(sorted({name for each in own for name in each})) or "none"
            raise UserError(f"{label(source)} has no setting {name}; it has {known}.")
    of_kind = stripped(settings, registered.PREFIX)
    if len(sources) == 1:
        reading = open_one(sources[0], referents, own[0], of_kind)
    else:
        # Among several, a named corpus keeps its own referents.
        readings = [
            open_one(each, None, values, {})
            if is_named(each)
            else open_one(each, referents, {}, of_kind)
            for each, values in zip(sources, own, strict=True)
        ]
        reading = _pooled(readings, sources, of_kind)
    catalog = reading.rounds.catalog
    rounds = with_kind(reading.rounds, catalog.kind.gathered(catalog.referents))
    return dataclasses.replace(reading, rounds=rounds)


def _pooled(
    readings: Sequence[Reading], sources: Sequence[Source], of_kind: Mapping[str, object]
) -> Reading:
    first, *others = map(splits.complete, readings, map(label, sources), strict=True)
    several, split, notes = [first.rounds], [first.split], list(first.notes)
    for number, (other, source) in enumerate(zip(others, sources[1:], strict=True), 2):
        train = other.rounds[other.split == "train"].compact()
        several.append(dataclasses.replace(train, game=f"corpus {number}: " + train.game))
        split.append(np.full(len(train), "train", object))
        notes += [f"{label(source)} adds its {len(train):,} train rounds.", *other.notes]
    # The kind is the first that can take in all the others, as a table of attributes takes colors.
    errors = []
    for kind in (rounds.catalog.kind.reopened() for rounds in several):
        try:
            rounds = joined(several, registered.configured(kind, of_kind))
            return Reading(rounds, np.concatenate(split), (*dict.fromkeys(notes),), first.simulated)
        except UserError as error:
            errors.append(error)
    raise UserError(f"{label(sources)} cannot be pooled. {errors[0]}")


def _several(source: Source) -> list[Source]:
    if isinstance(source, str) and "," in source and not os.path.exists(locator(source) or ""):
        return [each.strip() for each in source.split(",")]
    return list(source) if isinstance(source, list | tuple) and source else [source]


def _own_settings(source: Source, settings: Mapping[str, object]) -> dict[str, object]:
    """All the settings of a registered corpus, under their names among a run's."""
    if not is_named(source):
        return {}
    part = registry.lookup("corpus", source)
    given = {name: v for name, v in stripped(settings, PREFIX).items() if name in part.settings}
    return {PREFIX + name: value for name, value in part.values(given, prefix=PREFIX).items()}


def _origin(
    source: Source, referents: Referents, settings: Mapping[str, object]
) -> dict[str, Any] | None:
    found = [locator(each) for each in _several(source)]
    origin: dict[str, Any] = {"source": found[0] if len(found) == 1 else found}
    if referents is not None:
        origin["referents"] = locator(referents, "referents")
    if isinstance(referents, Kind):
        with contextlib.suppress(UserError):  # it is not registered
            described = registered.describe(referents)
            origin["referents"] = None if referents.state() else described["kind"]
            origin |= {registered.PREFIX + name: v for name, v in described["settings"].items()}
    if None in (*found, *origin.values()):
        return None
    origin |= {name: np.asarray(value).item() for name, value in settings.items()}
    for each in _several(source):
        origin |= _own_settings(each, settings)
    return origin


def name(source: Source) -> str:
    if len(several := _several(source)) > 1:
        return "+".join(map(name, several))
    (source,) = several
    if isinstance(source, str | os.PathLike):
        return Path(locator(source) or "").stem
    return source.name if isinstance(source, Corpus) else "dataframe"
