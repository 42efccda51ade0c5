"""A run as a listener."""

import dataclasses
import functools
from collections.abc import Sequence
from typing import cast

import numpy as np
lazy import pandas as pd  # a third of a second, which `listen` and `speak` do without

from rsajax import rsa
from rsajax.agents import alternatives as sources
from rsajax.agents import listeners
from rsajax.agents.neural.listener import NeuralListener
from rsajax.agents.remembering.partner import Partner
from rsajax.agents.utterances import Utterances
from rsajax.analysis import summary
from rsajax.compiling import in_float32
from rsajax.data.rounds import Rounds, from_lists
from rsajax.errors import UserError
from rsajax.runs import arguments, game_memories, predictions
from rsajax.runs.arguments import Contexts, Costs, Options, Prior, Texts
from rsajax.runs.opened import Opened

type Table = pd.DataFrame  # a dataclass's field would set off the import; an alias does not


@dataclasses.dataclass(frozen=True)
class Explanation:
    """L2's work on one round. Rows are utterances, the heard one first; columns are referents."""

    l0: Table
    s1: Table
    l2: Table
    unknown_words: list[str]

    @property
    def alternatives(self) -> list[str]:
        return self.l0.index[1:].tolist()


class Listening(Opened):
    def listen(
        self,
        utterance: Texts,
        colors: Contexts,
        *,
        agent: str | None = None,
        alternatives: Options = None,
        alpha: float | None = None,
        prior: Prior = None,
        cost: Costs = None,
        extrapolate: bool = False,
    ) -> np.ndarray:
        """The probability of each referent, [S], or [N, S] for lists of utterances and contexts.

        Args:
            agent: "l0"; "l2", "l4" and so on; "l1", which inverts the speaker; or "blend". By
                default it is `default_agent`, or "l2" given any of the next four.
            alternatives: What else might have been said, in place of the speaker's beams: a list
                of utterances, a list for each round, or a source from `rsajax.agents`.
            alpha: The speaker's rationality.
            prior: A weight for each referent: in order, a list for each round, or by referent.
            cost: A function of an utterance, or a dict by utterance.
        """
        rounds, single = arguments.as_rounds(self.kind, utterance, colors)
        self._admit(rounds, extrapolate)
        options = {"alpha": alpha, "prior": prior, "cost": cost}
        given = {name for name, value in options.items() if value is not None}
        if agent is None:
            keeps = not given and (alternatives is None or self.default_agent == "blend")
            agent = self.default_agent if keeps else "l2"
        dyad, heard = self._dyad(rounds, alternatives, alpha), Utterances.of(rounds.utterances)
        log_prior = None if prior is None else arguments.as_log_prior(prior, rounds)
        if agent == "blend":
            if not self.config.blend:
                raise UserError("This run has no blend; ask for l2, or train with --blend.")
            _refuse(given, "The blend is fitted as it stands")
            log_probs = dyad.blend(heard, rounds)
        elif (level := arguments.level(agent, "l", "l0, l1, l2, l4, ... or blend")) < 2:
            _refuse(given - {"prior"}, f"L{level} weighs no alternatives")
            log_probs = (listeners.inverted(dyad.speaker) if level else dyad.literal)(heard, rounds)
            if log_prior is not None:
                log_probs = listeners.normalized(log_probs + log_prior)
        else:
            log_probs = dyad.pragmatic(
                level // 2,
                cost=None if cost is None else arguments.as_cost(cost),
                log_prior=None if log_prior is None else lambda _: log_prior,
            )(heard, rounds)
        return np.exp(log_probs[0] if single else log_probs)

    @in_float32
    def truth(self, utterance: Texts, colors: Contexts, *, extrapolate: bool = False) -> np.ndarray:
        """How true the utterance is of each referent, before any choice: [S] or [N, S].

        It is exp(score), and at most 1 under a semantics that clamps. An ensemble's is the
        geometric mean.
        """
        rounds, single = arguments.as_rounds(self.kind, utterance, colors)
        self._admit(rounds, extrapolate)
        heard = Utterances.of(rounds.utterances)
        logs = [
            each.network.semantics.log_truth(each.judge(heard, rounds).scores)
            for each in cast(tuple[NeuralListener, ...], self.dyad.listeners)
        ]
        truth = np.exp(np.mean(logs, axis=0, dtype=float)) * rounds.present
        return truth[0] if single else truth

    @in_float32
    def explain(
        self,
        utterance: str,
        colors: Contexts,
        *,
        alternatives: Options = None,
        extrapolate: bool = False,
    ) -> Explanation:
        """The alternatives, and the L0, S1 and L2 tables, of one round."""
        rounds = from_lists([utterance], [cast(Sequence[object], colors)], self.kind)
        self._admit(rounds, extrapolate)
        dyad = self._dyad(rounds, alternatives)
        options = dyad.pragmatic().options(Utterances.of([utterance]), dyad.alternatives(rounds))
        levels = rsa.levels(dyad.literal(options, rounds)[0], alpha=dyad.alpha)
        rows = pd.Index(options.tolist()[0], name="utterance")
        columns = pd.Index(rounds.labels[0], name=self.kind.noun)
        l0, l2, s1 = (
            pd.DataFrame(table, rows, columns).groupby(level=0, sort=False)
            for table in np.exp(np.concatenate([levels.listeners, levels.speakers]))
        )
        return Explanation(l0.first(), s1.sum(), l2.first(), self.unknown_words(utterance))

    def predict(self, rounds: Rounds, *, extrapolate: bool = False) -> dict[str, np.ndarray]:
        """Log-probabilities [N, S] from each of the agents in `results`."""
        rounds = rounds.seen_by(self.kind)
        if not extrapolate:
            self.experience.require_familiar(rounds)
        said, blend = sources.greedy(self.dyad.speaker, rounds), self.config.blend
        partner = self.partner if self.config.remembers_games else None
        found = predictions.predict(self.dyad, rounds, said, blend=blend, partner=partner)
        return {agent: found[agent] for agent in summary.AGENTS if agent in found}

    @functools.cached_property
    def partner(self) -> Partner:
        """The listener with a memory of games, which hears many at once."""
        return game_memories.load(self.workdir, self.config, self.seed)


def _refuse(options: set[str], reason: str) -> None:
    if options:
        raise UserError(f'{reason}, so it takes no {" or ".join(sorted(options))}; use agent="l2".')
