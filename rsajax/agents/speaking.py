"""A pragmatic speaker who keeps to what people would say.

    S(u | target) ∝ S0(u | target) · L(target | u)^alpha · exp(-cost(u))

It is `rsa.pragmatic_speaker` with S0's surprisal added to the cost.
"""

import dataclasses
from collections.abc import Callable

import numpy as np

from rsajax.agents import alternatives, listeners
from rsajax.agents.protocols import Listener, Speaker
from rsajax.agents.tables import in_groups
from rsajax.agents.utterances import Utterances
from rsajax.data.batches import NONE
from rsajax.data.rounds import Rounds

CLEAREST_ALPHA = 10.0  # of a speaker who says its likeliest utterance
_DRAWS = 16


@dataclasses.dataclass(frozen=True)
class Helpful:
    speaker: Speaker
    listener: Listener | None  # with none, it is S0
    alpha: float = 1.0
    cost: Callable[[str], float] | None = None

    def among(self, options: Utterances, rounds: Rounds) -> np.ndarray:
        """Log-probabilities [N, U] of utterances [N, U]. A wording that comes again gets -inf."""
        log_probs = np.full(options.flat().index.shape, -np.inf, np.float32)
        for rows, own, group in in_groups(options, rounds):
            own = own.compact().without_repeats()
            weights = self._reweighed(self.speaker.log_likelihood(own, group), own, group)
            log_probs[rows, : weights.shape[1]] = listeners.normalized(weights)
        return log_probs

    def candidates(
        self, rounds: Rounds, random: np.random.Generator
    ) -> tuple[Utterances, np.ndarray]:
        """Samples of S0, [N, K], with the log-weights under which one of them is a sample of S."""
        count = _DRAWS if self.listener or self.cost else 1
        drawn = alternatives.drawn(self.speaker, rounds, count, random)
        weights = np.empty(drawn.index.shape, np.float32)
        for rows, own, group in in_groups(drawn, rounds):
            weights[rows] = self._reweighed(np.where(own.index == NONE, -np.inf, 0), own, group)
        return drawn, weights

    def _reweighed(self, literal: np.ndarray, options: Utterances, rounds: Rounds) -> np.ndarray:
        if self.cost is not None:
            literal = literal - options.map(self.cost)
        if self.listener is None or self.alpha == 0:
            return literal
        helpful = literal + self.alpha * self.listener(options, rounds)[..., 0]
        # Where nothing leads to the target, S0 decides.
        return np.where(np.isfinite(helpful).any(axis=1, keepdims=True), helpful, literal)


def pick(
    options: Utterances, weights: np.ndarray, random: np.random.Generator | None = None
) -> Utterances:
    """One of each round's options [N, K] by their log-weights: a draw, or else the likeliest."""
    noise = random.gumbel(size=weights.shape) if random else 0
    return options[np.arange(len(weights)), (weights + noise).argmax(axis=1)]
