"""Rounds of a reference game, and a corpus of them."""

import dataclasses
import functools
import hashlib
import json
import reprlib
from collections.abc import Hashable, Mapping, Sequence
from typing import Any, Self

import numpy as np

from rsajax.errors import UserError, printable
from rsajax.referents import Catalog, Kind
from rsajax.referents.colors import Colors, as_rgb
from rsajax.referents.kind import parsed

SPLITS = ("train", "dev", "test")
ABSENT = NO_CHOICE = -1
DRILL = "listener's drill"  # the condition of generated rounds that no speaker should imitate
MAX_REFERENTS = 64


@dataclasses.dataclass(frozen=True)
class Rounds:
    """N rounds of up to S referents, in the order they were played. The target comes first."""

    utterances: np.ndarray  # object [N]: the speaker's words, as typed
    referents: np.ndarray  # int32 [N, S]: indices into the catalog, then ABSENT
    catalog: Catalog
    game: np.ndarray  # object [N]: a name; each round is its own game if the source has none
    condition: np.ndarray  # object [N]: such as "far", or "" if unknown
    choice: np.ndarray  # int32 [N]: the place of the listener's pick, or NO_CHOICE

    def __len__(self) -> int:
        return len(self.utterances)

    def __getitem__(self, index: slice | np.ndarray) -> Self:
        columns = ("utterances", "referents", "game", "condition", "choice")
        return dataclasses.replace(self, **{name: getattr(self, name)[index] for name in columns})

    def seen_by(self, kind: Kind) -> Self:
        """The same rounds with the features that this kind gives, such as a trained run's."""
        if kind is self.catalog.kind:
            return self
        return dataclasses.replace(self, catalog=self.catalog.seen_by(kind))

    def compact(self) -> Self:
        """The same rounds, with a catalog of only the referents that they show."""
        used = np.flatnonzero(np.bincount(self.referents[self.present]))
        referents = np.where(self.present, np.searchsorted(used, self.referents), ABSENT)
        known = self.catalog.referents
        catalog = Catalog(self.catalog.kind, [known[index] for index in used.tolist()])
        return dataclasses.replace(self, referents=referents.astype(np.int32), catalog=catalog)

    @functools.cached_property
    def present(self) -> np.ndarray:
        """Bool [N, S]."""
        return self.referents != ABSENT

    @property
    def contexts(self) -> list[list[Any]]:
        """Each round's referents."""
        known = self.catalog.referents
        return [[known[each] for each in row if each != ABSENT] for row in self.referents.tolist()]

    @property
    def labels(self) -> np.ndarray:
        """Object [N, S]: each referent as text, and "" where it is absent."""
        return self.catalog.labels(self.referents)

    @functools.cached_property
    def colors(self) -> np.ndarray:
        """Of a game about colors, float32 [N, S, 3]: RGB in 0-1, and zero where absent."""
        if not isinstance(self.catalog.kind, Colors):
            raise UserError("These rounds are not about colors; use their contexts or labels.")
        return as_rgb(self.catalog.referents)[self.referents] * self.present[..., None]

    @property
    def digest(self) -> str:
        """A SHA-256 of the content, whatever its file's layout, notation or padding."""
        text = [column.tolist() for column in (self.utterances, self.game, self.condition)]
        digest = hashlib.sha256(json.dumps(text).encode())
        digest.update(self.present.sum(1).astype("<i4").tobytes())
        identities = self.catalog.identities
        for index in self.referents[self.present].tolist():
            digest.update(identities[index])
        digest.update(self.choice.astype("<i4").tobytes())
        return digest.hexdigest()


@dataclasses.dataclass(frozen=True)
class Corpus:
    """Rounds split for training."""

    name: str  # a named corpus's, or a file's stem
    train: Rounds
    dev: Rounds
    test: Rounds
    notes: tuple[str, ...] = ()  # what users must be told: rows left out, a split made here
    simulated: bool = False
    # JSON with which `corpora.load` finds it again. An altered copy has none.
    origin: Mapping[str, Any] | None = dataclasses.field(default=None, init=False)

    @property
    def kind(self) -> Kind:
        return self.train.catalog.kind

    def loaded_from(self, origin: Mapping[str, Any] | None) -> Self:
        corpus = dataclasses.replace(self)
        object.__setattr__(corpus, "origin", origin)
        return corpus

    @functools.cached_property
    def digest(self) -> str:
        """A SHA-256 of the three splits, and of nothing else."""
        splits = self.train.digest + self.dev.digest + self.test.digest
        return hashlib.sha256(splits.encode()).hexdigest()


@dataclasses.dataclass(frozen=True)
class Reading:
    """All the rounds of a source in its own order, before any is assigned a split here."""

    rounds: Rounds
    split: np.ndarray  # object [N]: one of SPLITS, or "" where the source does not say
    notes: tuple[str, ...] = ()
    simulated: bool = False

    def __post_init__(self) -> None:
        object.__setattr__(self, "notes", tuple(map(printable, self.notes)))


def from_lists(
    utterances: Sequence[str], contexts: Sequence[Sequence[Any]], kind: Kind | None = None
) -> Rounds:
    """Rounds from an utterance and a list of referents each, which are colors by default.

    >>> from_lists(["blue", "dark"], [["navy", "red", "#0f0"], [(0, 0, 0), "red"]]).referents
    array([[ 0,  1,  2],
           [ 3,  1, -1]], dtype=int32)
    """
    kind = kind or Colors()
    if isinstance(utterances, str) or len(utterances) != len(contexts) or not len(contexts):
        raise UserError("Give a list of utterances and a list of as many contexts, at least one.")
    for utterance, context in zip(utterances, contexts, strict=True):
        if not isinstance(utterance, str):
            raise UserError(f"The utterance {reprlib.repr(utterance)} is not text; give a string.")
        listed = hasattr(context, "__len__") and not isinstance(context, str)
        if not (listed and 2 <= len(context) <= MAX_REFERENTS):
            raise UserError(
                f"{reprlib.repr(context)} is no context; "
                f"give a list of 2 to {MAX_REFERENTS} {kind.noun}s."
            )
    sizes = np.array([len(context) for context in contexts])
    referents = np.full((len(sizes), sizes.max()), ABSENT, np.int32)
    seen: dict[Hashable, int] = {}
    of_text = functools.cache(functools.partial(parsed, kind))  # a path is opened once
    referents[np.arange(sizes.max()) < sizes[:, None]] = [
        seen.setdefault(of_text(cell) if isinstance(cell, str) else parsed(kind, cell), len(seen))
        for context in contexts
        for cell in context
    ]
    return Rounds(
        utterances=np.array(list(utterances), object),
        referents=referents,
        catalog=Catalog(kind, list(seen)),
        game=own_games(len(sizes)),
        condition=np.full(len(sizes), "", object),
        choice=np.full(len(sizes), NO_CHOICE, np.int32),
    )


def joined(several: Sequence[Rounds], kind: Kind) -> Rounds:
    """Rounds end to end, with one catalog of this kind."""
    seen: dict[Hashable, int] = {}
    moved = {
        catalog: np.array([*(seen.setdefault(r, len(seen)) for r in kind.adopt(catalog)), ABSENT])
        for catalog in dict.fromkeys(rounds.catalog for rounds in several)
    }
    width = max(rounds.referents.shape[1] for rounds in several)
    referents = [
        np.pad(index, [(0, 0), (0, width - index.shape[1])], constant_values=ABSENT)
        for index in (moved[rounds.catalog][rounds.referents] for rounds in several)
    ]
    columns = {
        name: np.concatenate([getattr(rounds, name) for rounds in several])
        for name in ("utterances", "game", "condition", "choice")
    }
    catalog = Catalog(kind, list(seen))
    return Rounds(referents=np.concatenate(referents, dtype=np.int32), catalog=catalog, **columns)


def with_target(rounds: Rounds, target: np.ndarray) -> Rounds:
    """The rounds with the referent at place `target` [N] and the first swapped."""
    old, new, row = rounds.referents, rounds.referents.copy(), np.arange(len(rounds))
    new[row, 0], new[row, target] = old[row, target], old[row, 0]
    return dataclasses.replace(rounds, referents=new)


def labeled(rounds: Rounds, labels: str) -> Rounds:
    """The rounds that have this kind of label, with the labeled referent first."""
    if labels == "target":
        return rounds
    if labels == "agreed":
        kept = rounds[(rounds.choice == 0) | (rounds.choice == NO_CHOICE)]
    else:
        kept = rounds[rounds.choice != NO_CHOICE]
        kept = with_target(kept, kept.choice)
    if not len(kept):
        raise UserError(
            "No round has a listener's choice to learn from; add a choice column, "
            "or use --disagreements=s-s."
        )
    return kept


def natural(rounds: Rounds) -> Rounds:
    """The rounds that a speaker may learn from."""
    return rounds[rounds.condition != DRILL]


def own_games(count: int) -> np.ndarray:
    """Names that make each of `count` rounds a game of its own."""
    return np.array([f"round {number}" for number in range(1, count + 1)], object)
