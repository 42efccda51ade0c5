"""Opening a corpus by name, by path or from a DataFrame, with any kind of referent."""

import contextlib
import dataclasses
import logging
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from rsajax.config import registry
from rsajax.data import splits
from rsajax.data.rounds import SPLITS, Corpus, Reading, Rounds, joined
from rsajax.errors import UserError
from rsajax.referents import Catalog, Kind, registered
from rsajax.referents.colors import Colors
from rsajax.referents.kind import parsed

if TYPE_CHECKING:
    import pandas as pd

Source: TypeAlias = "str | os.PathLike[str] | pd.DataFrame | Corpus | Reading | Sequence[Source]"
Referents: TypeAlias = "str | os.PathLike[str] | pd.DataFrame | Kind | None"
PREFIX = "data_"  # of a registered corpus's settings, among a run's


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
    if isinstance(source, Corpus) and referents is None and not settings:
        return source
    reading = open_source(source, referents=referents, **settings)
    reading = splits.complete(reading, _label(source))
    shown = reading.rounds[reading.split == "train"].compact().catalog
    rounds = _with_kind(reading.rounds, shown.kind.fitted(shown.referents))
    train, dev, test = (rounds[reading.split == split] for split in SPLITS)
    name, origin = "+".join(map(_name, _several(source))), _origin(source, referents, settings)
    return Corpus(name, train, dev, test, reading.notes, reading.simulated, origin)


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
                f"{_label(source)} has no {split} rounds; ask for another split or none."
            )
        reading = splits.complete(reading, _label(source))
    elif split:
        reading = splits.without_leaks(reading, _label(source))
    for note in reading.notes:
        logging.getLogger("rsajax").warning("%s", note)
    return reading.rounds[reading.split == split] if split else reading.rounds


def open_source(source: Source, *, referents: Referents = None, **settings: object) -> Reading:
    """All that a source holds, before any split is made here or the kind is fitted."""
    sources = _several(source)
    own = [_own_settings(each, settings) for each in sources]
    for name in settings:
        if not (name.startswith(registered.PREFIX) or any(name in each for each in own)):
            known = ", ".join(sorted({name for each in own for name in each})) or "none"
            raise UserError(f"{_label(source)} has no setting {name}; it has {known}.")
    of_kind = _stripped(settings, registered.PREFIX)
    if len(sources) == 1:
        reading = _open(sources[0], referents, own[0], of_kind)
    else:
        # Among several, a named corpus keeps its own referents.
        readings = [
            _open(each, None, values, {}) if is_named(each) else _open(each, referents, {}, of_kind)
            for each, values in zip(sources, own, strict=True)
        ]
        reading = _pooled(readings, sources, of_kind)
    catalog = reading.rounds.catalog
    rounds = _with_kind(reading.rounds, catalog.kind.gathered(catalog.referents))
    return dataclasses.replace(reading, rounds=rounds)


def is_named(source: object) -> bool:
    return isinstance(source, str) and source in registry.parts("corpus")


def locator(source: object, role: str = "corpus") -> str | None:
    """The name or the absolute path that finds a source again; a DataFrame has none."""
    if isinstance(source, str) and source in registry.parts(role):
        return source
    is_path = isinstance(source, str | os.PathLike)
    return os.path.abspath(os.path.expanduser(source)) if is_path else None  # type: ignore


def _open(
    source: Any, referents: Referents, own: Mapping[str, object], of_kind: Mapping[str, object]
) -> Reading:
    label = _label(source)
    if is_named(source):
        source = registry.lookup("corpus", source).code(**_stripped(own, PREFIX))
    if isinstance(source, Corpus):
        parts = source.train, source.dev, source.test
        split = np.repeat(np.array(SPLITS, object), list(map(len, parts)))
        source = Reading(joined(parts, source.kind), split, source.notes, source.simulated)
    if not isinstance(source, Reading):
        source, is_ready = _read(source, referents, of_kind)
        if is_ready:
            return source
    rounds = source.rounds
    if referents is None:
        rounds = _with_kind(rounds, registered.configured(rounds.catalog.kind, of_kind))
    else:
        is_table = not isinstance(referents, Kind) and not _is_kind(referents)
        rounds = _recast(rounds, _kind(referents, of_kind), label, by_label=is_table)
    return dataclasses.replace(source, rounds=rounds)


def _read(source: Any, referents: Referents, of_kind: Mapping[str, object]) -> tuple[Reading, bool]:
    """A file or a frame, and whether its format let the asked kind read its cells."""
    # Imports wait until here, so that a wrong path is refused at once and the demo needs no pandas.
    path = Path(source).expanduser() if isinstance(source, str | os.PathLike) else None
    names = ", ".join(registry.parts("corpus"))
    if path and not os.path.exists(path):
        raise UserError(
            f"There is no file {source}; give the path of a table, or one of {names} (a corpus "
            "of your own needs its module imported, with --plugins=MODULE)."
        )

    from rsajax.data import monroe, simple, table

    if path:
        cells = table.from_file(path, lambda name: simple.is_column(name) or monroe.is_column(name))
    elif table.is_frame(source):
        cells = table.from_frame(source)
    else:
        raise UserError(
            f"A {type(source).__name__} is not a corpus; give {names}, a path or a DataFrame."
        )
    is_simple = "utterance" in cells.names and "target" in cells.names
    if is_simple or sum(map(monroe.is_column, cells.names)) < 5:
        kind = _kind(referents, of_kind)
        return simple.read(cells, kind.within(path.absolute().parent) if path else kind), True
    return monroe.read(cells), False


def _kind(referents: Referents, settings: Mapping[str, object]) -> Kind:
    if referents is None or isinstance(referents, Kind):
        return registered.configured(Colors() if referents is None else referents, settings)
    if _is_kind(referents):
        return registered.create(str(referents), settings)
    path = locator(referents, "referents")
    if not (os.path.isfile(path) if path else hasattr(referents, "columns")):
        raise UserError(
            f"There is no file of referents {str(referents)[:200]!r}; give the path of a table, or "
            f"one of {', '.join(registry.parts('referents'))} (a kind of your own needs its "
            "module imported, with --plugins=MODULE)."
        )

    from rsajax.data import attributes

    return attributes.read(referents, settings)


def _is_kind(referents: object) -> bool:
    return isinstance(referents, str) and referents in registry.parts("referents")


def _recast(rounds: Rounds, kind: Kind, source: str, *, by_label: bool) -> Rounds:
    """Rounds that came with a kind of their own. Another takes them over, or reads their labels."""
    mismatch = None
    if not by_label:
        try:
            return rounds.seen_by(kind)
        except UserError as error:
            mismatch = error
    labels = map(rounds.catalog.kind.label, rounds.catalog.referents)
    try:
        catalog = Catalog(kind, [parsed(kind, label) for label in labels])
    except UserError as error:
        raise UserError(f"{source}: {mismatch or error}") from None
    return joined([dataclasses.replace(rounds, catalog=catalog)], kind)  # labels may coincide


def _pooled(
    readings: Sequence[Reading], sources: Sequence[Source], of_kind: Mapping[str, object]
) -> Reading:
    first, *others = map(splits.complete, readings, map(_label, sources))
    several, split, notes = [first.rounds], [first.split], list(first.notes)
    for number, (other, source) in enumerate(zip(others, sources[1:], strict=True), 2):
        train = other.rounds[other.split == "train"].compact()
        several.append(dataclasses.replace(train, game=f"corpus {number}: " + train.game))
        split.append(np.full(len(train), "train", object))
        notes += [f"{_label(source)} adds its {len(train):,} train rounds.", *other.notes]
    # The kind is the first that can take in all the others, as a table of attributes takes colors.
    errors = []
    for kind in (rounds.catalog.kind for rounds in several):
        try:
            rounds = joined(several, registered.configured(kind, of_kind))
            return Reading(rounds, np.concatenate(split), (*dict.fromkeys(notes),), first.simulated)
        except UserError as error:
            errors.append(error)
    raise UserError(f"{_label(sources)} cannot be pooled. {errors[0]}")


def _with_kind(rounds: Rounds, kind: Kind) -> Rounds:
    if not isinstance(kind, Kind):
        raise UserError(f"{type(rounds.catalog.kind).__name__}.fitted must return the kind.")
    return dataclasses.replace(rounds, catalog=Catalog(kind, rounds.catalog.referents))


def _several(source: Source) -> list[Source]:
    if isinstance(source, str) and "," in source and not os.path.exists(locator(source) or ""):
        return [each.strip() for each in source.split(",")]
    return list(source) if isinstance(source, list | tuple) and source else [source]


def _own_settings(source: Source, settings: Mapping[str, object]) -> dict[str, object]:
    """All the settings of a registered corpus, under their names among a run's."""
    if not is_named(source):
        return {}
    part = registry.lookup("corpus", source)
    given = {name: v for name, v in _stripped(settings, PREFIX).items() if name in part.settings}
    return {PREFIX + name: value for name, value in part.values(given, prefix=PREFIX).items()}


def _stripped(settings: Mapping[str, object], prefix: str) -> dict[str, object]:
    return {name[len(prefix) :]: v for name, v in settings.items() if name.startswith(prefix)}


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


def _name(source: Source) -> str:
    if isinstance(source, str | os.PathLike):
        return Path(locator(source) or "").stem
    return source.name if isinstance(source, Corpus) else "dataframe"


def _label(source: Source) -> str:
    if isinstance(source, list | tuple):
        return ", ".join(map(_label, source))
    if isinstance(source, str | os.PathLike):
        return os.fspath(source)
    return source.name if isinstance(source, Corpus) else "The DataFrame"
