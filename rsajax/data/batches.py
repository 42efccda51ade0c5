"""Utterances dealt into batches of one shape, with little padding.

A batch is a flat array of rows, a token each. Its network decides which lies where.
"""

import dataclasses
import heapq
import itertools
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple, Self

import jax
import numpy as np

type Array = Any  # NumPy on the host, or JAX in a compiled program: the code here only indexes
type Enlarge = Callable[[int], int]  # rounds a size up, so that a compiled program can be reused

NONE = -1


@jax.tree_util.register_dataclass
@dataclasses.dataclass(frozen=True)
class Layout:
    """Where a batch's B utterances lie in its R rows."""

    owner: Array  # [R]: the utterance that each row belongs to
    position: Array  # [R]: the row's place in that utterance, or NONE for padding
    last: Array  # [B]: the row of each utterance's last token


@jax.tree_util.register_dataclass
@dataclasses.dataclass(frozen=True)
class Batch:
    """Which examples make up a batch. A leading axis on every array stacks several batches."""

    example: Array  # [B]: an index into the examples, or NONE for padding
    layout: Any  # a Layout, with whatever its network adds

    def __getitem__(self, index: Array) -> Self:
        return jax.tree.map(lambda array: array[index], self)

    def __len__(self) -> int:
        return len(self.example)

    def __iter__(self) -> Iterator[Self]:
        return (self[index] for index in range(len(self)))

    def of(self, examples: Array) -> Array:
        """`examples[self.example]`, with NONE for padding."""
        real = self.example != NONE
        real = real.reshape(real.shape + (1,) * (examples.ndim - 1))
        return examples[self.example] * real + NONE * ~real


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


class Spans(NamedTuple):
    """K runs of items that lie side by side."""

    start: Array  # [K]
    count: Array  # [K]; under 1 for none

    @classmethod
    def end_to_end(cls, counts: np.ndarray) -> Self:
        count = counts.astype(np.int32)
        return cls(np.cumsum(count, dtype=np.int32) - count, count)

    def cut(self, size: int) -> tuple[np.ndarray, Self]:
        """Pieces of at most `size` items, after the span that each is from."""
        pieces = -(-self.count // size)
        whole, before = np.repeat(np.arange(len(pieces)), pieces), count_within(pieces) * size
        start, count = self.start[whole] + before, np.minimum(self.count[whole] - before, size)
        return whole, type(self)(start.astype(np.int32), count.astype(np.int32))

    def of(self, items: Array, size: int) -> Array:
        """Each span's items [K, size], padded with NONE."""
        place = np.arange(size, dtype=np.int32)
        real = place < self.count[:, None]
        return items[(self.start[:, None] + place) * real] * real + NONE * ~real


def deal(lengths: np.ndarray, size: int) -> list[np.ndarray]:
    """The examples of each batch: about `size`, with as many tokens as the other batches have."""
    count = -(-len(lengths) // size)
    batch, _ = balance(np.maximum(lengths - 1, 1), count)
    sizes = np.bincount(batch, minlength=count)
    return np.split(np.argsort(batch, kind="stable"), np.cumsum(sizes)[:-1])


def stack(trees: Iterable[Any]) -> Any:
    return jax.tree.map(lambda *arrays: np.stack(arrays), *trees)


def strata(sizes: np.ndarray) -> list[np.ndarray]:
    """Indices in groups, so that padding each to its largest size at most doubles it.

    >>> [group.tolist() for group in strata(np.array([3, 2, 64, 3, 3]))]
    [[0, 1, 3, 4], [2]]
    """
    rest, groups = np.arange(len(sizes)), []
    while len(rest) * (top := sizes[rest].max()) > 2 * sizes[rest].sum():
        groups.append(rest[2 * sizes[rest] > top])
        rest = rest[2 * sizes[rest] <= top]
    return [rest, *groups]


def distinct[T: Hashable](items: Iterable[T]) -> tuple[list[T], np.ndarray]:
    """The distinct items, in order of appearance, and each item's index among them."""
    seen: dict[T, int] = {}
    index = np.array([seen.setdefault(item, len(seen)) for item in items], np.int32)
    return list(seen), index


def balance(sizes: np.ndarray, bins: int) -> tuple[np.ndarray, np.ndarray]:
    """Puts each item, largest first, in the lightest bin. Returns its bin and the load under it."""
    order = np.argsort(-sizes, kind="stable")
    loads = [(0, index) for index in range(bins)]
    placed = [
        heapq.heapreplace(loads, (loads[0][0] + size, loads[0][1]))
        for size in sizes[order].tolist()
    ]
    under, chosen = np.array(placed)[np.argsort(order)].T
    return chosen, under


def count_within(counts: np.ndarray) -> np.ndarray:
    """0, 1, ... up to each count in turn."""
    return np.arange(counts.sum()) - np.repeat(np.cumsum(counts) - counts, counts)


def padded(values: np.ndarray, size: int, fill: int) -> np.ndarray:
    whole = np.full(size, fill, np.int32)
    whole[: len(values)] = values
    return whole
