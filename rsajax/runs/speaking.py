"""A run as a speaker."""

import dataclasses
from typing import Any

import numpy as np
lazy import pandas as pd  # a third of a second, which `listen` and `speak` do without

from rsajax.agents.dyad import Dyad
from rsajax.agents.speaking import CLEAREST_ALPHA, Helpful, pick
from rsajax.agents.utterances import Utterances
from rsajax.errors import UserError
from rsajax.runs import arguments
from rsajax.runs.arguments import Contexts, Costs, Options, Targets, Texts
from rsajax.runs.opened import Opened


class Speaking(Opened):
    def speak(
        self,
        colors: Contexts,
        target: Targets = 0,
        *,
        agent: str = "s1",
        alternatives: Options = None,
        alpha: float | None = None,
        cost: Costs = None,
        sample: bool = False,
        seed: int | None = None,
        extrapolate: bool = False,
    ) -> Any:
        """An utterance for the referent at `target`, or a list for a list of contexts.

        Args:
            agent: "s0" says what people would. "s1" also weighs how well L0 would do, "s3" how
                well L2 would, and so on.
            alternatives: The utterances to choose from, as in `listen`.
            alpha: The weight on being understood: by default 10, or 1 for a sample.
            cost: As in `listen`.
            sample: Whether to draw an utterance, with this `seed`, in place of the likeliest.
        """
        rounds, single = arguments.aimed_rounds(self.kind, "", colors, target)
        self._admit(rounds, extrapolate)
        dyad, random = self._dyad(rounds, alternatives), arguments.as_random(seed)
        is_free = sample and alternatives is None
        speaker = self._helpful(dyad, agent, alpha, cost, options_are_all=not is_free)
        if alpha is None and not sample:
            speaker = dataclasses.replace(speaker, alpha=CLEAREST_ALPHA)
        if is_free:
            options, weights = speaker.candidates(rounds, random)
        else:
            options = dyad.alternatives(rounds).flat()
            weights = speaker.among(options, rounds)
        if not np.isfinite(weights).any(axis=1).all():
            raise UserError("The cost rules out every utterance; make some cost finite.")
        said = pick(options, weights, random if sample else None).tolist()
        return said[0] if single else said

    def descriptions(
        self,
        colors: Contexts,
        target: int = 0,
        *,
        agent: str = "s1",
        alternatives: Options = None,
        alpha: float | None = None,
        cost: Costs = None,
        extrapolate: bool = False,
    ) -> pd.Series:
        """The probability of each utterance that `speak` weighs in one round, likeliest first."""
        rounds, single = arguments.aimed_rounds(self.kind, "", colors, target)
        if not single:
            raise UserError("descriptions takes one context and one target; call it for each.")
        self._admit(rounds, extrapolate)
        dyad = self._dyad(rounds, alternatives)
        options = dyad.alternatives(rounds).flat().without_repeats()
        (log_probs,) = self._helpful(dyad, agent, alpha, cost).among(options, rounds)
        rows = pd.Index(options.tolist()[0], name="utterance")
        table = pd.Series(np.exp(log_probs.astype(float)), rows, name="probability")
        return table[rows.notna()].sort_values(ascending=False, kind="stable")

    def likelihood(
        self,
        utterance: Texts,
        colors: Contexts,
        target: Targets = 0,
        *,
        agent: str = "s0",
        alternatives: Options = None,
        alpha: float | None = None,
        cost: Costs = None,
        extrapolate: bool = False,
    ) -> Any:
        """The probability that a speaker says the utterance of the referent at `target`.

        Plain S0's is among all utterances. Given any other option of `speak`, it is among the
        alternatives and this one.
        """
        rounds, single = arguments.aimed_rounds(self.kind, utterance, colors, target)
        self._admit(rounds, extrapolate)
        dyad, said = self._dyad(rounds, alternatives), Utterances.of(rounds.utterances)
        speaker = self._helpful(dyad, agent, alpha, cost)
        if speaker.listener is None and alternatives is None and cost is None:
            logs = dyad.speaker.log_likelihood(said, rounds)
        else:
            logs = speaker.among(said.beside(dyad.alternatives(rounds)), rounds)[:, 0]
        return np.exp(logs.astype(float))[0 if single else slice(None)]

    def name(self, color: object) -> Any:
        """What the run's memory of the survey calls a color, or each of a list of colors."""
        agents: tuple[Any, ...] = (*self.dyad.listeners, self.dyad.speaker)
        perceive = next((agent.perceive for agent in agents if agent.perceive.memory), None)
        if perceive is None:
            raise UserError("This run has no memory of the survey; train with --memory=survey.")
        catalog, single = arguments.as_catalog(self.kind, color)
        names = perceive.memory.names(catalog.features(perceive.view).values[:, 0])
        return names[0] if single else names

    def _helpful(
        self,
        dyad: Dyad,
        agent: str,
        alpha: float | None,
        cost: Costs,
        *,
        options_are_all: bool = True,
    ) -> Helpful:
        level = arguments.level(agent, "s", "s0, s1, s3, ...")
        speaker = dyad.helpful(level, options_are_all=options_are_all)
        if alpha is not None:
            if not level:
                raise UserError('S0 has no listener in mind, so it takes no alpha; use agent="s1".')
            speaker = dataclasses.replace(speaker, alpha=arguments.as_alpha(alpha))
        return dataclasses.replace(speaker, cost=None if cost is None else arguments.as_cost(cost))
