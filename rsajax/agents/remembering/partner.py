"""A listener who weighs what L0 makes of an utterance against what a memory does.

    L(s | u, history) ∝ exp(w · [log L0(s | u), log(L0(s | u) + 0.02), the memory's evidence for s])

The second term lets a confident L0 be overruled.
"""

import dataclasses
from collections.abc import Iterator, Sequence
from typing import Self

import numpy as np
import scipy  # which loads its parts on first use

from rsajax.agents.blends import FLOOR
from rsajax.agents.remembering import history
from rsajax.agents.remembering.history import Memory, Notes, Turn
from rsajax.data.rounds import Rounds

_USUAL_TRUST = (0.25, 0.75)
_SPREAD = 3.0  # of the prior on each weight

type Schedule = Sequence[Sequence[int]]  # for each round, the rounds that are written after it


@dataclasses.dataclass(frozen=True)
class Partner:
    memory: Memory
    fitted_weights: np.ndarray | None = None
    # Where referents are bare names, L0 knows nothing of any but those that it was trained on.
    known: frozenset[bytes] | None = None
    first_length: float = 0  # words in a first description, when it is this partner's turn to speak

    @property
    def weights(self) -> np.ndarray:
        usual = np.array([*_USUAL_TRUST, *self.memory.usual_weights])
        return usual if self.fitted_weights is None else self.fitted_weights

    def hear(
        self, rounds: Rounds, literal: np.ndarray, schedule: Schedule | None = None
    ) -> np.ndarray:
        """L0's log-probabilities [N, S], each round's moved by the earlier rounds of its game.

        A `schedule` gives it another history, as a control does.
        """
        log_probs = np.full_like(literal, -np.inf)
        for row, ground, turn in self._replay(rounds, literal, schedule):
            log_probs[row, : len(turn.referents)] = ground.hear(turn)
        return log_probs

    def fit(self, rounds: Rounds, literal: np.ndarray) -> Self:
        """With the most probable weights. L0 must not have been trained on these rounds."""
        order = history.afresh(rounds)
        replay = self._replay(rounds[order], literal[order])
        tables = [ground.evidence(turn) for _, ground, turn in replay if ground.rounds]
        if not tables:
            return self
        evidence, usual = np.hstack(tables), self.weights
        sizes = np.array([table.shape[1] for table in tables])
        targets = sizes.cumsum() - sizes

        def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
            scores, strayed = weights @ evidence, (weights - usual) / _SPREAD
            log_probs = scores - np.logaddexp.reduceat(scores, targets).repeat(sizes)
            gradient = evidence @ np.exp(log_probs) - evidence[:, targets].sum(axis=1)
            return strayed @ strayed / 2 - log_probs[targets].sum(), gradient + strayed / _SPREAD

        bounds = [(0, None)] * len(_USUAL_TRUST) + [(None, None)] * len(self.memory.usual_weights)
        best = scipy.optimize.minimize(loss, usual, jac=True, bounds=bounds)
        return dataclasses.replace(self, fitted_weights=best.x)

    def start(self) -> CommonGround:
        return CommonGround(self, self.memory.empty())

    def _replay(
        self, rounds: Rounds, literal: np.ndarray, schedule: Schedule | None = None
    ) -> Iterator[tuple[int, CommonGround, Turn]]:
        """Each round, with what came before it. It is written only after it has been heard."""
        turns = history.Turns(rounds, literal)
        for rows in history.games(rounds):
            ground = self.start()
            for row in rows.tolist():
                yield row, ground, (turn := turns[row])
                for told in [row] if schedule is None else schedule[row]:
                    ground.write(turn if told == row else turns[told])


@dataclasses.dataclass
class CommonGround:
    """A partner within one game."""

    partner: Partner
    notes: Notes
    rounds: int = 0

    def hear(self, turn: Turn) -> np.ndarray:
        """Log-probabilities [S]. With nothing to remember, they are L0's."""
        if not self.rounds:
            return self._modest(turn).literal
        scores = self.partner.weights @ self.evidence(turn)
        return scores - np.logaddexp.reduce(scores)

    def evidence(self, turn: Turn) -> np.ndarray:
        """[2 + H, S]."""
        turn = self._modest(turn)
        literal = np.maximum(turn.literal, FLOOR)
        return np.vstack([literal, history.softly(literal), self.notes.read(turn)])

    def write(self, turn: Turn) -> None:
        """Remembers a round, whose target is its first referent."""
        self.notes.write(self._modest(turn))
        self.rounds += 1

    def _modest(self, turn: Turn) -> Turn:
        """Gives each referent that L0 knows nothing of a guess's share, and the others the rest."""
        known = self.partner.known
        if known is None or known.issuperset(turn.referents):
            return turn
        is_known = np.array([referent in known for referent in turn.referents])
        literal = np.full_like(turn.literal, -np.log(len(is_known)))
        if is_known.any():
            scores = np.maximum(turn.literal[is_known], 50 * FLOOR)
            literal[is_known] = scores - np.logaddexp.reduce(scores) + np.log(is_known.mean())
        return turn._replace(literal=literal)
