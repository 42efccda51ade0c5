"""All that the rest of rsajax knows of a referent: what its kind can say of it."""

import dataclasses
import functools
import reprlib
from collections.abc import Hashable, Mapping, Sequence
from pathlib import Path
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np

from rsajax.errors import UserError

type Referent = Any  # hashable, and otherwise its kind's own affair
# How spreadsheets, R, pandas and people mark a value that is not there, in lowercase.
GAPS = frozenset({"", "-", "na", "n/a", "#n/a", "<na>", "nan", "null"})


class Features(NamedTuple):
    """Referents as numbers. Each has up to P parts, in no order; a color has one."""

    values: Any  # float32 [..., P, F]
    mask: Any  # bool [..., P]: the parts that exist


class Kind:
    """A kind of referent. A subclass needs `parse` and `features`; the rest have defaults."""

    noun: ClassVar[str] = "referent"

    def parse(self, cell: Any) -> Hashable:
        """The referent that a table's cell or a caller's value means, or else a `UserError`."""
        raise NotImplementedError

    def features(self, referents: Sequence[Referent]) -> np.ndarray | Features:
        """`Features` [M, P, F], or an array [M, F] where every referent has one part."""
        raise NotImplementedError

    def label(self, referent: Referent) -> str:
        """Short text for people, which `parse` reads back."""
        return str(referent)

    def caption(self, referent: Referent) -> str:
        """What a person must be told of a referent, beyond its picture, to play a game with it."""
        return self.label(referent) if self.picture(referent) is None else ""

    def picture(self, referent: Referent) -> np.ndarray | None:
        """RGB [height, width, 3] in 0-1, or None to show the label alone."""
        return None

    def identify(self, referents: Sequence[Referent]) -> list[bytes]:
        """Bytes that are the same for one referent however it was written, on any machine."""
        return [repr(referent).encode() + b"\0" for referent in referents]

    def order(self, referents: Sequence[Referent]) -> np.ndarray:
        """Indices [M] that sort the referents, in a way that only they themselves decide."""
        return np.argsort(np.array(self.identify(referents), object))

    def places(self, referents: Sequence[Referent]) -> np.ndarray | None:
        """Points [M, D] at which knowledge of one referent says little of another over 1 away.

        A run refuses a referent that lies far from all that it was trained on. None refuses none.
        """
        return None

    def viewed(self, features: str) -> Self:
        """The kind as a network sees it that asks for these features, where there is a choice."""
        return self

    def is_gap(self, cell: str) -> bool:
        """Whether a table's cell says that there is no referent."""
        return cell.lower() in GAPS or cell.lower() == "none"

    def find(self, referent: Referent, context: Sequence[Referent]) -> int | None:
        """The place in a context of a referent that may have been written another way."""
        sought, *present = self.identify([referent, *context])
        return present.index(sought) if sought in present else None

    def within(self, folder: Path) -> Self:
        """The kind as it reads a table in this folder, from which relative paths start."""
        return self

    def gathered(self, referents: Sequence[Referent]) -> Self:
        """The kind once it has met a corpus's referents, of all splits, and can parse them again.

        It must learn nothing here that changes with what test holds, beyond who they are.
        """
        return self

    def reopened(self) -> Self:
        """The kind without what it learned from its corpus, so that it can take in another."""
        return self

    def adopt(self, catalog: Catalog) -> Sequence[Referent]:
        """Another catalog's referents as this kind's own, or else a `UserError`."""
        if class_path(type(catalog.kind)) != class_path(type(self)):
            raise UserError(
                f"The rounds are about {catalog.kind.noun}s ({type(catalog.kind).__name__}), not "
                f"{self.noun}s ({type(self).__name__}); give data and referents of one kind."
            )
        return catalog.referents

    def fitted(self, referents: Sequence[Referent]) -> Self:
        """The kind once it has seen the training referents, as is needed to scale numbers."""
        return self

    def state(self) -> dict[str, np.ndarray]:
        """What a run must store, beyond the kind's name and settings, for `restored`."""
        return {}

    def restored(self, state: Mapping[str, np.ndarray]) -> Self:
        return self


@dataclasses.dataclass(frozen=True, eq=False)
class Catalog:
    """M referents of one kind, each once."""

    kind: Kind
    referents: Sequence[Referent]
    _features: dict[str, Features] = dataclasses.field(default_factory=dict, init=False, repr=False)
    _seen_by: dict[int, Catalog] = dataclasses.field(default_factory=dict, init=False, repr=False)

    def __len__(self) -> int:
        return len(self.referents)

    @functools.cached_property
    def identities(self) -> list[bytes]:
        return self.kind.identify(self.referents)

    @functools.cached_property
    def ranks(self) -> np.ndarray:
        """[M]: each referent's place in its kind's order."""
        return np.argsort(self.kind.order(self.referents))

    def seen_by(self, kind: Kind) -> Catalog:
        """The same referents as another kind's. It is kept, so that its features are too."""
        if id(kind) not in self._seen_by:
            self._seen_by[id(kind)] = Catalog(kind, kind.adopt(self))
        return self._seen_by[id(kind)]

    def features(self, view: str) -> Features:
        """[M, P, F], worked out once."""
        if view not in self._features:
            self._features[view] = self._checked(self.kind.viewed(view).features(self.referents))
        return self._features[view]

    def labels(self, index: np.ndarray) -> np.ndarray:
        """Object [...]: the label at each index, and "" at a negative one."""
        used, place = np.unique(index, return_inverse=True)
        texts = [self.kind.label(self.referents[each]) if each >= 0 else "" for each in used]
        return np.array(texts, object)[place].reshape(np.shape(index))

    def _checked(self, found: np.ndarray | Features) -> Features:
        method = f"{type(self.kind).__name__}.features"
        remedy = f"return an array [{len(self)}, F], or Features [{len(self)}, P, F] with a mask"
        try:
            values = np.asarray(found.values if isinstance(found, Features) else found, np.float32)
        except TypeError, ValueError:
            raise UserError(f"{method} gave no array of numbers; {remedy}.") from None
        shape = list(values.shape)
        if isinstance(found, Features):
            mask = np.asarray(found.mask, bool)
        else:
            values = values[:, None, None] if values.ndim == 1 else values
            values = values[:, None] if values.ndim == 2 else values
            mask = np.ones(values.shape[:2], bool)
        fits = values.ndim == 3 and len(values) == len(self) and mask.shape == values.shape[:2]
        if not (fits and all(values.shape[1:])):
            raise UserError(f"{method} gave the shape {shape} for {len(self)} referents; {remedy}.")
        finite = np.isfinite(values).all(-1)
        flaws = {"NaN or infinity": (mask & ~finite).any(1), "no parts": ~mask.any(1)}
        for flaw, where in flaws.items():
            if where.any():
                label = self.kind.label(self.referents[where.argmax()])
                raise UserError(f"{method} gave {flaw} for {label!r}; give it finite numbers.")
        return Features(values if finite.all() else np.where(mask[..., None], values, 0), mask)


@dataclasses.dataclass(frozen=True)
class Parsed:
    """A referent that needs no parsing, where a cell is expected."""

    referent: Referent


def parsed(kind: Kind, cell: object) -> Hashable:
    """`kind.parse(cell)`, with the errors of a user's own parser turned into `UserError`s."""
    if isinstance(cell, Parsed):
        return cell.referent
    try:
        referent = kind.parse(cell)
    except UserError:
        raise
    except (ValueError, LookupError) as error:
        cause = " ".join(f"{type(error).__name__}: {error}".split())[:200]
        raise UserError(
            f"{reprlib.repr(cell)} is no {kind.noun} ({cause}); write it as "
            f"{type(kind).__name__}.parse expects."
        ) from error
    try:
        hash(referent)
    except TypeError:
        raise UserError(
            f"{type(kind).__name__}.parse gave {reprlib.repr(referent)}, which cannot be hashed; "
            "return a string, a number or a tuple of them."
        ) from None
    return referent


def resampled(picture: np.ndarray, side: int) -> np.ndarray:
    """A picture at the nearest pixels, with its longer side of this length."""
    scale = side / max(picture.shape[:2])
    shape = [max(1, round(old * scale)) for old in picture.shape[:2]]
    rows, columns = (
        (np.arange(new) + 0.5) * old / new for new, old in zip(shape, picture.shape, strict=False)
    )
    return picture[rows.astype(int)][:, columns.astype(int)]


def class_path(code: type) -> str:
    """Tells classes apart, but not a class from itself when a notebook's cell is run again."""
    return f"{code.__module__}:{code.__qualname__}"
