"""L2 over many sets of alternatives, with L0 judging each utterance of a round only once."""

import dataclasses
from collections.abc import Iterator, Sequence
from typing import Self

import numpy as np

from rsajax.agents.dyad import Dyad, reason
from rsajax.agents.shapes import round_up
from rsajax.agents.utterances import NONE, Utterances, distinct
from rsajax.data.rounds import Rounds


@dataclasses.dataclass(frozen=True)
class Pool:
    """The union of several tables of utterances."""

    union: Utterances  # [N, U]
    places: Sequence[np.ndarray]  # for each table, [N, K]: a column of the union, or NONE

    @classmethod
    def of(cls, tables: Sequence[Utterances]) -> Self:
        """Pools tables [N, ...].

        >>> pool = Pool.of([Utterances.of_lists([["a", "b", "a"]]), Utterances.of(["b"])])
        >>> pool.union.tolist(), [places.tolist() for places in pool.places]
        ([['a', 'b']], [[[0, 1, 0]], [[1]]])
        """
        texts, numbers = distinct(text for table in tables for text in table.texts)
        renumberings = np.split(numbers, np.cumsum([len(table.texts) for table in tables])[:-1])
        parts = [
            np.append(renumbering, np.int32(NONE))[table.index.reshape(len(table.index), -1)]
            for table, renumbering in zip(tables, renumberings, strict=True)
        ]
        index = np.concatenate(parts, axis=1)
        order = np.argsort(index, axis=1)
        ordered = np.take_along_axis(index, order, axis=1)
        new = np.diff(ordered, axis=1, prepend=np.int32(NONE)) != 0
        rank = np.cumsum(new, axis=1, dtype=np.int32) - 1  # NONE sorts first, and so ranks NONE
        union = np.full((len(index), max(1, rank.max() + 1)), NONE, np.int32)
        union[np.nonzero(new)[0], rank[new]] = ordered[new]
        places = np.empty_like(rank)
        np.put_along_axis(places, order, rank, axis=1)
        ends = np.cumsum([part.shape[1] for part in parts])
        return cls(Utterances(texts, union), np.split(places, ends[:-1], axis=1))

    def pragmatic(
        self, dyad: Dyad, rounds: Rounds, heard: np.ndarray, *, alpha: float
    ) -> Iterator[np.ndarray]:
        """L2 [N, S] over each table in turn, given L0 of the heard utterance [N, S].

        The alternatives are the heard utterance and the table's as they stand, repeats included.
        """
        nothing = np.full_like(heard, -np.inf)[:, None]
        judged = np.concatenate([heard[:, None], dyad.literal(self.union, rounds), nothing], axis=1)
        for places in self.places:
            # Tables of like size share a compiled program.
            rows = np.full((len(rounds), round_up(1 + places.shape[1])), NONE)
            rows[:, 0] = 0
            rows[:, 1 : 1 + places.shape[1]] = np.where(places == NONE, NONE, places + 1)
            yield reason(judged[np.arange(len(rounds))[:, None], rows], alpha)[:, 0]
