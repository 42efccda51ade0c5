"""All that the rest of rsajax knows of a referent: what its kind can say of it."""

import dataclasses
import functools
from collections.abc import Hashable, Mapping, Sequence
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np

Referent = Any  # hashable, and otherwise its kind's own affair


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

    def picture(self, referent: Referent) -> np.ndarray | None:
        """RGB [height, width, 3] in 0-1, or None to show the label alone."""
        return None

    def identify(self, referents: Sequence[Referent]) -> list[bytes]:
        """Bytes that are the same for one referent however it was written, on any machine."""
        return [repr(referent).encode() + b"\0" for referent in referents]

    def places(self, referents: Sequence[Referent]) -> np.ndarray | None:
        """Points [M, D] at which knowledge of one referent says little of another over 1 away.

        A run refuses a referent that lies far from all that it was trained on. None refuses none.
        """
        return None

    def viewed(self, features: str) -> Self:
        """The kind as a network sees it that asks for these features, where there is a choice."""
        return self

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

    def __len__(self) -> int:
        return len(self.referents)

    @functools.cached_property
    def identities(self) -> list[bytes]:
        return self.kind.identify(self.referents)

    def features(self, view: str) -> Features:
        """[M, P, F], worked out once."""
        if view not in self._features:
            found = self.kind.viewed(view).features(self.referents)
            if not isinstance(found, Features):
                found = Features(np.reshape(found, (len(self), 1, -1)), np.ones((len(self), 1)))
            values, mask = np.asarray(found.values, np.float32), np.asarray(found.mask, bool)
            self._features[view] = Features(values, mask)
        return self._features[view]

    def labels(self, index: np.ndarray) -> np.ndarray:
        """Object [...]: the label at each index, and "" at a negative one."""
        used, place = np.unique(index, return_inverse=True)
        texts = [self.kind.label(self.referents[each]) if each >= 0 else "" for each in used]
        return np.array(texts, object)[place].reshape(np.shape(index))
