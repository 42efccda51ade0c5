"""Utterances packed into batches of one shape, with almost no padding.

A batch is a flat array of rows, a token each. The utterances' first tokens come first, since they
wait for nothing. What remains of the utterances lies end to end in a few lanes, and those rows go
step by step, busiest lane first. A recurrent network thus finds each step's rows side by side, and
a long utterance adds steps to its own batch alone.
"""

import dataclasses
import heapq
import itertools
from collections.abc import Callable, Iterator, Sequence
from typing import Any, Self

import jax
import numpy as np

Array = Any  # NumPy on the host, or JAX in a compiled program: the code here only indexes


@jax.tree_util.register_dataclass
@dataclasses.dataclass(frozen=True)
class Layout:
    """Where a batch's B utterances lie in its R rows."""

    owner: Array  # [R]: the utterance that each row belongs to
    position: Array  # [R]: the row's place in that utterance, or -1 for padding
    last: Array  # [B]: the row of each utterance's last token
    offsets: Array  # [R - B + 1]: where each step starts, among the later rows
    steps: Array  # []
    lanes: int = dataclasses.field(metadata={"static": True})
    words: int = dataclasses.field(metadata={"static": True})  # a bound on the distinct tokens

    def split(self, rows: Array) -> tuple[Array, Array]:
        """The first rows [B, ...] and the later ones [R - B, ...]."""
        return rows[: len(self.last)], rows[len(self.last) :]


@jax.tree_util.register_dataclass
@dataclasses.dataclass(frozen=True)
class Batch:
    """Which examples make up a batch. A leading axis on every array stacks several batches."""

    example: Array  # [B]: an index into the examples, or -1 for padding
    layout: Layout

    def __getitem__(self, index: Array) -> Self:
        return jax.tree.map(lambda array: array[index], self)

    def __len__(self) -> int:
        return len(self.example)

    def __iter__(self) -> Iterator[Self]:
        return (self[index] for index in range(len(self)))


@jax.tree_util.register_dataclass
@dataclasses.dataclass(frozen=True)
class Text:
    """N token sequences of any length. A token is an id, or an array of fixed shape."""

    flat: Array  # [tokens, ...]
    start: Array  # [N]
    length: Array  # [N]

    @classmethod
    def of(cls, sequences: Sequence[Sequence[int]]) -> Self:
        flat = np.fromiter(itertools.chain.from_iterable(sequences), np.int32)
        return cls.split(flat, [len(sequence) for sequence in sequences])

    @classmethod
    def split(cls, flat: np.ndarray, lengths: Sequence[int]) -> Self:
        length = np.array(lengths, np.int32)
        return cls(flat, np.cumsum(length, dtype=np.int32) - length, length)

    def __getitem__(self, index: Array) -> Self:
        return type(self)(self.flat, self.start[index], self.length[index])

    def rows(self, batch: Batch, *, ahead: int = 0) -> Array:
        """The batch's tokens [R, ...], or those that follow them. Padding reads at position -1."""
        start = self.start[batch.example]
        return self.flat[start[batch.layout.owner] + batch.layout.position + ahead]


def pack(
    lengths: np.ndarray,
    *,
    size: int,
    lanes: int,
    enlarge: Callable[[int], int] = int,
) -> Batch:
    """Deals examples into stacked batches of about `size`, alike in their mix of lengths.

    `enlarge` may round up the numbers of slots and rows, so that a compiled program can be reused.
    """
    count = -(-len(lengths) // size)
    batch, _ = _balance(np.maximum(lengths - 1, 1), count)
    sizes = np.bincount(batch, minlength=count)
    members = np.split(np.argsort(batch, kind="stable"), np.cumsum(sizes)[:-1])
    slots = enlarge(int(sizes.max()))
    # The last step reads a whole set of lanes, however few are busy.
    later = enlarge(int(np.bincount(batch, lengths - 1).max()) + lanes)
    # The smallest shape has room for sentences, so that it serves any few rounds.
    later = max(later, 5 * enlarge(0))
    batches = [
        Batch(_padded(examples, slots, -1), _lay_out(lengths[examples], slots, later, lanes))
        for examples in members
    ]
    return jax.tree.map(lambda *arrays: np.stack(arrays), *batches)


def group(keys: np.ndarray, size: int) -> tuple[np.ndarray, np.ndarray]:
    """Gathers items with equal keys, up to `size` at a time.

    Returns each group's key [G] and items [G, size], padded with -1.
    """
    counts = np.bincount(keys)
    # NumPy sorts small integers in linear time.
    order = np.argsort(keys.astype(np.min_scalar_type(len(counts))), kind="stable")
    groups = -(-counts // size)
    first_cell = (np.cumsum(groups) - groups) * size
    items = np.full((groups.sum(), size), -1, np.int32)
    items.flat[np.repeat(first_cell, counts) + _count_within(counts)] = order
    return np.repeat(np.arange(len(counts)), groups), items


def _balance(sizes: np.ndarray, bins: int) -> tuple[np.ndarray, np.ndarray]:
    """Puts each item, largest first, in the lightest bin. Returns its bin and the load under it."""
    order = np.argsort(-sizes, kind="stable")
    loads = [(0, index) for index in range(bins)]
    placed = [
        heapq.heapreplace(loads, (loads[0][0] + size, loads[0][1]))
        for size in sizes[order].tolist()
    ]
    under, chosen = np.array(placed)[np.argsort(order)].T
    return chosen, under


def _lay_out(lengths: np.ndarray, slots: int, later: int, lanes: int) -> Layout:
    rest = lengths - 1
    lane, first_step = _balance(rest, lanes)
    rank = np.argsort(np.argsort(-np.bincount(lane, rest, lanes), kind="stable"))
    owner, place = np.repeat(np.arange(len(rest)), rest), _count_within(rest)
    step = first_step[owner] + place
    offsets = np.concatenate([[0], np.cumsum(np.bincount(step))])
    row = slots + offsets[step] + rank[lane[owner]]
    owners = _padded(np.arange(len(rest)), slots + later, 0)
    positions = _padded(np.zeros(len(rest)), slots + later, -1)
    last = _padded(np.arange(len(rest)), slots, 0)
    owners[row], positions[row] = owner, place + 1
    np.maximum.at(last, owner, row)
    steps = np.int32(len(offsets) - 1)
    offsets = _padded(offsets, later + 1, len(row))
    return Layout(owners, positions, last, offsets, steps, lanes, words=slots + later)


def _count_within(counts: np.ndarray) -> np.ndarray:
    """0, 1, ... up to each count in turn."""
    return np.arange(counts.sum()) - np.repeat(np.cumsum(counts) - counts, counts)


def _padded(values: np.ndarray, size: int, fill: int) -> np.ndarray:
    padded = np.full(size, fill, np.int32)
    padded[: len(values)] = values
    return padded
