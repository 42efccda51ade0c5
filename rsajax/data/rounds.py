"""Rounds of a reference game, and a corpus of them."""

import dataclasses
from typing import Self

import numpy as np

SPLITS = ("train", "dev", "test")
NO_CHOICE = -1


@dataclasses.dataclass(frozen=True)
class Rounds:
    """N rounds of up to S colors, in the order they were played. The target is color 0."""

    utterances: np.ndarray  # object [N]: the speaker's words, as typed
    colors: np.ndarray  # float32 [N, S, 3]: RGB in 0-1; zero where absent
    present: np.ndarray  # bool [N, S]: the colors that exist, which come first
    game: np.ndarray  # object [N]: a name; each round is its own game if the source has none
    condition: np.ndarray  # object [N]: such as "far", or "" if unknown
    choice: np.ndarray  # int32 [N]: the color that the listener picked, or NO_CHOICE

    def __len__(self) -> int:
        return len(self.utterances)

    def __getitem__(self, index: slice | np.ndarray) -> Self:
        return type(self)(**{name: column[index] for name, column in vars(self).items()})


@dataclasses.dataclass(frozen=True)
class Corpus:
    """Rounds split for training. Every split has the same S."""

    name: str  # "monroe", "demo", or a file's stem
    train: Rounds
    dev: Rounds
    test: Rounds
    notes: tuple[str, ...] = ()  # what users must be told: rows left out, a split made here
