"""A game's history, and what a memory of it must do."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

import numpy as np

from rsajax.data.batches import distinct
from rsajax.data.rounds import Rounds
from rsajax.referents.names import Names


class Turn(NamedTuple):
    """A round with S referents. Only once it is written does the first count as its target."""

    text: str
    referents: Sequence[bytes]  # their identities
    features: np.ndarray  # [S, F]; names have none
    literal: np.ndarray  # [S]: the log-probabilities of a listener with no memory


class Notes(Protocol):
    """What a memory holds of one game. A call's time must not grow with the game's length."""

    def read(self, turn: Turn, /) -> np.ndarray:
        """[H, S]: H kinds of evidence for each referent, whatever their order."""

    def write(self, turn: Turn, /) -> None: ...


class Memory(Protocol):
    @property
    def usual_weights(self) -> Sequence[float]:
        """[H]: each kind of evidence's weight, as far as no data says otherwise."""

    def empty(self) -> Notes: ...


class Turns:
    """Rounds as turns, given L0's log-probabilities [N, S]. Parts' features are averaged."""

    def __init__(self, rounds: Rounds, literal: np.ndarray) -> None:
        self._rounds, self._literal = rounds, literal
        self._features = np.zeros((len(rounds.catalog), 0), np.float32)
        if not isinstance(rounds.catalog.kind, Names):
            values, mask = rounds.catalog.features("fourier")
            shares = mask / mask.sum(axis=1, keepdims=True, dtype=np.float32)
            self._features = np.einsum("mpf,mp->mf", values, shares)

    def __getitem__(self, row: int) -> Turn:
        rounds = self._rounds
        present, identities = rounds.present[row], rounds.catalog.identities
        shown = rounds.referents[row, present]
        referents = [identities[index] for index in shown.tolist()]
        literal = self._literal[row, present]
        return Turn(rounds.utterances[row], referents, self._features[shown], literal)


def softly(literal: np.ndarray) -> np.ndarray:
    """Log-probabilities that rule nothing out, since a pair may mean anything by a word."""
    return np.log(np.exp(literal) + 0.02)


def games(rounds: Rounds) -> list[np.ndarray]:
    """The rows of each game, in order."""
    return _groups(distinct(rounds.game)[1])


def mentions(rounds: Rounds) -> list[np.ndarray]:
    """The rows in which each game has each target, in order."""
    return _groups(distinct(zip(rounds.game, rounds.referents[:, 0].tolist(), strict=True))[1])


def afresh(rounds: Rounds, seed: int = 0) -> np.ndarray:
    """An order of the rows in which no target is less likely for having just come.

    Experiments deal each referent once a repetition, and a memory that is fitted to that order
    learns to rule out those that have come. Here each one's rounds keep their order, but arrive as
    a Poisson process.
    """
    times, random = np.empty(len(rounds)), np.random.default_rng(seed)
    for rows in mentions(rounds):
        times[rows] = random.exponential(size=len(rows)).cumsum()
    return np.argsort(times)


def _groups(keys: np.ndarray) -> list[np.ndarray]:
    return np.split(np.argsort(keys, kind="stable"), np.bincount(keys).cumsum()[:-1])
