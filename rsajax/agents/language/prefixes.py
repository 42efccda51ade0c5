"""Reads many sequences of tokens with a model, and each prefix that they share only once.

It walks down their tree. The rows of a batch are all at one depth, so none is ever padded, and a
row's result cannot depend on the others.
"""

import copy
import dataclasses
from collections.abc import Callable, Sequence
from typing import Protocol

import numpy as np

_TOKENS_A_ROW = 8  # a full batch reads at most this many at once, which bounds its logits


class Memory(Protocol):
    """A model, with what it has read in each of some rows. A deep copy goes on independently."""

    def read(self, parents: list[int], tokens: np.ndarray, last: int) -> np.ndarray:
        """Makes its rows these prefixes [B, T], each of which extends its row in `parents` [B].

        Returns the log-probabilities [B, last, V] of what follows each of the last tokens.
        """


@dataclasses.dataclass
class Reading:
    tokens: list[int]
    given: int  # how many are read before the first prediction is wanted; at least 1
    # Takes a place and the log-probabilities [V] of the token there. It may add to `tokens`.
    predicted: Callable[[int, np.ndarray], None]


def read(memory: Memory, readings: Sequence[Reading], batch_size: int) -> None:
    """Gives each reading its predictions, in order, up to that of what follows its last token."""
    pending = [(memory, False, 0, rows) for rows in _batches([readings], 0, batch_size)]
    while pending:
        memory, is_shared, depth, rows = pending.pop()
        memory = copy.deepcopy(memory) if is_shared else memory
        parents, groups = [parent for parent, _ in rows], [group for _, group in rows]
        most = depth + _TOKENS_A_ROW * batch_size // len(rows)
        stop = depth + min(shared([r.tokens[depth:most] for r in group]) for group in groups)
        first = max(depth + 1, min(stop, *(r.given for group in groups for r in group)))
        tokens = np.array([group[0].tokens[:stop] for group in groups])
        for group, row in zip(groups, memory.read(parents, tokens, stop + 1 - first), strict=True):
            for reading in group:
                for place in range(max(first, reading.given), stop + 1):
                    reading.predicted(place, row[place - first])
        # The batch that is taken last needs no copy.
        following = enumerate(_batches(groups, stop, batch_size))
        pending += [(memory, number > 0, stop, batch) for number, batch in following]


def shared(sequences: Sequence[list[int]]) -> int:
    """How many tokens they all begin with."""
    first, last = min(sequences), max(sequences)  # what these two share, all between them do
    differing = (place for place, token in enumerate(first) if token != last[place])
    return next(differing, len(first))


def _batches(
    groups: Sequence[Sequence[Reading]], depth: int, size: int
) -> list[list[tuple[int, list[Reading]]]]:
    """Splits each group by its next token, into rows that know their parents."""
    children: dict[tuple[int, int], list[Reading]] = {}
    for parent, group in enumerate(groups):
        for reading in group:
            if len(reading.tokens) > depth:
                children.setdefault((parent, reading.tokens[depth]), []).append(reading)
    # Rows that will end together go together, so that batches stay full.
    rows = [(parent, group) for (parent, _), group in children.items()]
    rows.sort(key=lambda row: -max(len(reading.tokens) for reading in row[1]))
    return [rows[start : start + size] for start in range(0, len(rows), size)]
