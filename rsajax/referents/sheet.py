"""Referents as rows of attributes, a row a part."""

import dataclasses
import functools
import hashlib
import itertools
from collections.abc import Mapping, Sequence
from typing import Self

import numpy as np

from rsajax.referents.columns import Column, Holds

MAX_PARTS = 256


@dataclasses.dataclass(frozen=True, eq=False, repr=False)
class Sheet:
    """M referents with R parts in all."""

    ids: Sequence[str]  # [M]
    starts: np.ndarray  # [M + 1]: each referent's first row, and then R
    columns: Mapping[str, Column]
    is_listed: bool = True  # whether the ids are names to remember, and not the attributes again

    @classmethod
    def of_rows(cls, ids: Sequence[str], owner: np.ndarray, columns: Mapping[str, Column]) -> Self:
        """From rows in any order, where row r is a part of `ids[owner[r]]`."""
        starts = np.concatenate([[0], np.bincount(owner, minlength=len(ids)).cumsum()])
        if np.array_equal(owner, np.arange(len(ids))):
            return cls(ids, starts, columns)
        # Parts are put in an order of their own, so that not even rounding depends on the file's.
        order = np.lexsort((row_keys(columns), owner))
        return cls(ids, starts, {name: column[order] for name, column in columns.items()})

    @classmethod
    def of_things(cls, things: Sequence[Thing], like: Mapping[str, Column]) -> Self:
        """Things from any sheets, in columns like these. One that a sheet lacks has gaps."""
        sizes = np.array([thing.size for thing in things], int)
        starts = np.concatenate([[0], sizes.cumsum()])
        columns = {name: column.blank(starts[-1]) for name, column in like.items()}
        places: dict[Sheet, list[int]] = {}
        for place, thing in enumerate(things):
            places.setdefault(thing.sheet, []).append(place)
        for sheet, own in places.items():
            within = count_within(sizes[own])
            first = sheet.starts[[things[place].index for place in own]]
            source, goal = (np.repeat(each, sizes[own]) + within for each in (first, starts[own]))
            for name in sheet.columns.keys() & like.keys():
                columns[name].values[goal] = (
                    sheet.columns[name][source].like(like[name], name).values
                )
        return cls([thing.id for thing in things], starts, columns)

    @functools.cached_property
    def things(self) -> dict[str, Thing]:
        return {name: Thing(self, index) for index, name in enumerate(self.ids)}

    @functools.cached_property
    def identities(self) -> list[bytes]:
        """A hash of each referent's attributes, without its id."""
        keys = row_keys(self.columns)
        names = repr(sorted(self.columns)).encode()
        salt = hashlib.sha256(names).digest()
        return [
            hashlib.sha256(salt + keys[start:stop].tobytes()).digest()[:16]
            for start, stop in itertools.pairwise(self.starts.tolist())
        ]


@dataclasses.dataclass(frozen=True, eq=False, slots=True)
class Thing:
    """A referent that carries its attributes with it, so that any fitted kind can see it."""

    sheet: Sheet
    index: int

    @property
    def id(self) -> str:
        return self.sheet.ids[self.index]

    @property
    def identity(self) -> bytes:
        return self.sheet.identities[self.index]

    @property
    def size(self) -> int:
        return int(self.sheet.starts[self.index + 1] - self.sheet.starts[self.index])

    @property
    def columns(self) -> dict[str, Column]:
        """Its parts, in the columns that are not all gaps for it."""
        rows = slice(*self.sheet.starts[self.index : self.index + 2])
        own = {name: column[rows] for name, column in self.sheet.columns.items()}
        return {name: column for name, column in own.items() if not column.gaps.all()}

    def __hash__(self) -> int:
        return hash(self.id)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Thing) and (self.id, self.identity) == (other.id, other.identity)

    def __repr__(self) -> str:
        return f"Thing({self.id!r})"


def count_within(sizes: np.ndarray) -> np.ndarray:
    """0, 1, ... up to each size in turn."""
    return np.arange(sizes.sum()) - np.repeat(sizes.cumsum() - sizes, sizes)


def row_keys(columns: Mapping[str, Column]) -> np.ndarray:
    """Bytes [R] that are equal where rows are, whatever the order of the columns."""
    keys = np.concatenate([_key(columns[name]) for name in sorted(columns)], 1)
    return np.ascontiguousarray(keys).view(f"S{keys.shape[1]}")[:, 0]


def _key(column: Column) -> np.ndarray:
    """Uint8 [R, width]."""
    values = column.values
    if column.holds == Holds.WORDS:
        rows = [text.encode() for text in values]
    elif column.holds == Holds.PICTURES:
        rows = [picture.digest.encode() if picture else b"" for picture in values]
    elif column.holds == Holds.VECTORS:
        rows = np.ascontiguousarray(values, "<f4")  # type: ignore[assignment]
    else:
        levels = np.rint(values * 2**16) if column.holds == Holds.COLORS else values
        plain = np.nan_to_num(levels + 0.0, nan=np.inf).astype("<f4")  # one zero, and one gap
        return np.ascontiguousarray(plain).reshape(len(values), -1).view(np.uint8)
    hashes = b"".join(hashlib.sha256(row).digest()[:16] for row in rows)
    return np.frombuffer(hashes, np.uint8).reshape(-1, 16)
