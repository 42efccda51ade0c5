"""One source of rounds, and the kind of referent that reads it."""

import dataclasses
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
lazy import pandas as pd

from rsajax.config import registry
from rsajax.data.rounds import SPLITS, Corpus, Reading, Rounds, joined
from rsajax.errors import UserError
from rsajax.referents import Catalog, Kind, registered
from rsajax.referents.colors import Colors
from rsajax.referents.kind import parsed
lazy from rsajax.data import attributes, monroe, refbank, simple, table

type Source = str | os.PathLike[str] | pd.DataFrame | Corpus | Reading | Sequence[Source]
type Referents = str | os.PathLike[str] | pd.DataFrame | Kind | None
PREFIX = "data_"  # of a registered corpus's settings, among a run's


def open_one(
    source: Any, referents: Referents, own: Mapping[str, object], of_kind: Mapping[str, object]
) -> Reading:
    """`own` are a registered corpus's settings, and `of_kind` the kind's."""
    name = label(source)
    if is_named(source):
        source = registry.lookup("corpus", source).code(**stripped(own, PREFIX))
    if isinstance(source, Corpus):
        parts = source.train, source.dev, source.test
        split = np.repeat(np.array(SPLITS, object), list(map(len, parts)))
        source = Reading(
            joined(parts, source.kind.reopened()), split, source.notes, source.simulated
        )
    if not isinstance(source, Reading):
        source, is_ready = _read(source, referents, of_kind)
        if is_ready:
            return source
    rounds = source.rounds
    if referents is None:
        rounds = with_kind(rounds, registered.configured(rounds.catalog.kind, of_kind))
    else:
        is_table = not isinstance(referents, Kind) and not _is_kind(referents)
        rounds = _recast(rounds, _kind(referents, of_kind), name, by_label=is_table)
    return dataclasses.replace(source, rounds=rounds)


def is_named(source: object) -> bool:
    return isinstance(source, str) and source in registry.parts("corpus")


def locator(source: object, role: str = "corpus") -> str | None:
    """The name or the absolute path that finds a source again; a DataFrame has none."""
    if isinstance(source, str) and source in registry.parts(role):
        return source
    is_path = isinstance(source, str | os.PathLike)
    return os.path.abspath(os.path.expanduser(source)) if is_path else None  # type: ignore


def label(source: Source) -> str:
    if isinstance(source, list | tuple):
        return ", ".join(map(label, source))
    if isinstance(source, str | os.PathLike):
        return os.fspath(source)
    return source.name if isinstance(source, Corpus) else "The DataFrame"


def with_kind(rounds: Rounds, kind: Kind) -> Rounds:
    if not isinstance(kind, Kind):
        raise UserError(f"{type(rounds.catalog.kind).__name__}.fitted must return the kind.")
    return dataclasses.replace(rounds, catalog=Catalog(kind, rounds.catalog.referents))


def stripped(settings: Mapping[str, object], prefix: str) -> dict[str, object]:
    return {name[len(prefix) :]: v for name, v in settings.items() if name.startswith(prefix)}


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

    if path and os.path.exists(path / "trials.csv"):
        kind = _kind("names" if referents is None else referents, of_kind)
        return refbank.read(path, kind.within(path.absolute())), True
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
        catalog = Catalog(kind, [parsed(kind, each) for each in labels])
    except UserError as error:
        raise UserError(f"{source}: {mismatch or error}") from None
    return joined([dataclasses.replace(rounds, catalog=catalog)], kind)  # labels may coincide
