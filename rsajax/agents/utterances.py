"""Tables of utterances, in which each distinct text is kept once."""

import dataclasses
from collections.abc import Hashable, Iterable, Sequence
from typing import Self, TypeVar

import numpy as np

from rsajax.data.tokens import tokenize

NONE = -1
T = TypeVar("T", bound=Hashable)


def distinct(items: Iterable[T]) -> tuple[list[T], np.ndarray]:
    """The distinct items, in order of appearance, and each item's index among them."""
    seen: dict[T, int] = {}
    index = np.array([seen.setdefault(item, len(seen)) for item in items], np.int32)
    return list(seen), index


@dataclasses.dataclass(frozen=True)
class Utterances:
    """Any number of utterances for each of N rounds."""

    texts: Sequence[str]
    index: np.ndarray  # int32 [N, ...]: into `texts`, or NONE

    @classmethod
    def of(cls, texts: Iterable[str]) -> Self:
        """One utterance a round."""
        return cls(*distinct(texts))

    @classmethod
    def of_lists(cls, lists: Sequence[Sequence[str]]) -> Self:
        texts, flat = distinct(text for row in lists for text in row)
        counts = np.array([len(row) for row in lists])
        index = np.full((len(lists), counts.max(initial=1)), NONE, np.int32)
        index[np.arange(index.shape[1]) < counts[:, None]] = flat
        return cls(texts, index)

    def __getitem__(self, rounds: object) -> Self:
        return type(self)(self.texts, self.index[rounds])  # type: ignore[call-overload]

    def tolist(self) -> list:
        """The texts, nested as the index is, with None for none."""
        return np.array([*self.texts, None], object)[self.index].tolist()

    def without_repeats(self, heard: Sequence[str] | np.ndarray = ()) -> Self:
        """Each round's utterances as a set, [N, U], less the one that was heard in that round.

        Texts with the same tokens, such as "Blue" and "blue", are one utterance.
        """
        wordings, wording = distinct(tuple(tokenize(text)) for text in self.texts)
        _, first = np.unique(wording, return_index=True)
        index = np.sort(np.append(wording, np.int32(NONE))[self.index.reshape(len(self.index), -1)])
        index[:, 1:][index[:, 1:] == index[:, :-1]] = NONE
        if len(heard):
            known = {tokens: number for number, tokens in enumerate(wordings)}
            texts, said = distinct(heard)
            twin = np.array([known.get(tuple(tokenize(text)), NONE) for text in texts])
            index[index == twin[said][:, None]] = NONE
        return type(self)([self.texts[number] for number in first], index.astype(np.int32))
