"""Rounds of a reference game, and a corpus of them."""

import dataclasses
import hashlib
import json
import reprlib
from collections.abc import Sequence
from typing import Any, Self

import numpy as np

from rsajax.data import css
from rsajax.errors import UserError

SPLITS = ("train", "dev", "test")
NO_CHOICE = -1
MAX_COLORS = 64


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

    @property
    def digest(self) -> str:
        """A SHA-256 of the content, whatever its file's layout, color notation or padding."""
        text = [column.tolist() for column in (self.utterances, self.game, self.condition)]
        digest = hashlib.sha256(json.dumps(text).encode())
        levels = np.rint(self.colors[self.present] * 2**16)  # coarser than any rounding error
        for numbers in (self.present.sum(1), levels, self.choice):
            digest.update(numbers.astype("<i4").tobytes())
        return digest.hexdigest()


@dataclasses.dataclass(frozen=True)
class Corpus:
    """Rounds split for training. Every split has the same S."""

    name: str  # "monroe", "demo", or a file's stem
    train: Rounds
    dev: Rounds
    test: Rounds
    notes: tuple[str, ...] = ()  # what users must be told: rows left out, a split made here

    @property
    def digest(self) -> str:
        """A SHA-256 of the three splits. The name and the notes are no part of it."""
        splits = self.train.digest + self.dev.digest + self.test.digest
        return hashlib.sha256(splits.encode()).hexdigest()


@dataclasses.dataclass(frozen=True)
class Reading:
    """All the rounds of a source in its own order, before any is assigned a split here."""

    rounds: Rounds
    split: np.ndarray  # object [N]: one of SPLITS, or "" where the source does not say
    notes: tuple[str, ...] = ()


def from_lists(utterances: Sequence[str], contexts: Sequence[Sequence[Any]]) -> Rounds:
    """Rounds from an utterance and a list of colors each: CSS strings, or RGB triples in 0-1.

    >>> from_lists(["blue", "dark"], [["navy", "red", "#0f0"], [(0, 0, 0), "white"]]).present
    array([[ True,  True,  True],
           [ True,  True, False]])
    """
    if isinstance(utterances, str) or len(utterances) != len(contexts) or not len(contexts):
        raise UserError("Give a list of utterances and a list of as many contexts, at least one.")
    for utterance, context in zip(utterances, contexts, strict=True):
        if not isinstance(utterance, str):
            raise UserError(f"The utterance {reprlib.repr(utterance)} is not text; give a string.")
        listed = hasattr(context, "__len__") and not isinstance(context, str)
        if not (listed and 2 <= len(context) <= MAX_COLORS):
            raise UserError(
                f"{reprlib.repr(context)} is no context; give a list of 2 to {MAX_COLORS} colors."
            )
    sizes = np.array([len(context) for context in contexts])
    present = np.arange(sizes.max()) < sizes[:, None]
    colors = np.zeros((*present.shape, 3), np.float32)
    colors[present] = [_rgb(color) for context in contexts for color in context]
    return Rounds(
        utterances=np.array(list(utterances), object),
        colors=colors,
        present=present,
        game=own_games(len(sizes)),
        condition=np.full(len(sizes), "", object),
        choice=np.full(len(sizes), NO_CHOICE, np.int32),
    )


def with_target(rounds: Rounds, target: np.ndarray) -> Rounds:
    """The rounds with color `target` [N] and color 0 swapped."""
    colors, row = rounds.colors.copy(), np.arange(len(rounds))
    colors[row, 0], colors[row, target] = rounds.colors[row, target], rounds.colors[row, 0]
    return dataclasses.replace(rounds, colors=colors)


def labeled(rounds: Rounds, labels: str) -> Rounds:
    """The rounds that have this kind of label, with the labeled color first."""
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


def own_games(count: int) -> np.ndarray:
    """Names that make each of `count` rounds a game of its own."""
    return np.array([f"round {number}" for number in range(1, count + 1)], object)


def _rgb(color: Any) -> css.RGB:
    if isinstance(color, str):
        return css.parse(color)
    try:
        red, green, blue = map(float, color)
        if 0 <= red <= 1 and 0 <= green <= 1 and 0 <= blue <= 1:
            return red, green, blue
    except (TypeError, ValueError):
        pass
    raise UserError(
        f"{reprlib.repr(color)} is not a color; give a hex or CSS string, or RGB as three numbers "
        "in 0-1 (divide 0-255 by 255)."
    )
