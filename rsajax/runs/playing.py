"""A run as a partner in a repeated game."""

import dataclasses
import logging
from collections.abc import Callable

import numpy as np

from rsajax.agents.utterances import Utterances
from rsajax.data.rounds import Rounds
from rsajax.errors import UserError, printable
from rsajax.referents.kind import Parsed
from rsajax.referents.names import Names
from rsajax.runs import arguments, conversation
from rsajax.runs.arguments import Contexts, Targets, Texts
from rsajax.runs.conversation import Conversation
from rsajax.runs.listening import Listening
from rsajax.runs.speaking import Speaking

_COST_OF_A_MISS = 1000.0  # finite, since every alternative may have failed


class Playing(Listening, Speaking):
    def game(
        self, *, seed: int | None = 0, literal: bool = False, extrapolate: bool = False
    ) -> Conversation:
        """A new game, in which the run learns what its partner calls things.

        A run with no memory of games takes one with the usual weights, and starts from what
        `listen` and `speak` would give.

        Args:
            seed: For the speaker's first descriptions.
            literal: Whether to start from L0 and S0 instead.
        """

        def describe(round_: Rounds, missed: list[str]) -> str:
            cells, agent = [*map(Parsed, round_.contexts[0])], "s0" if literal else "s1"
            cost = dict.fromkeys(missed, _COST_OF_A_MISS) or None
            return self.speak(cells, agent=agent, cost=cost, extrapolate=True)

        dyad, is_fitted = self.dyad, self.config.remembers_games
        listeners = {"l0": dyad.literal, "l2": dyad.pragmatic(), "blend": dyad.blend}
        return Conversation(
            self,
            self.partner,
            listeners["l0" if literal or is_fitted else self.default_agent],
            arguments.as_random(seed),
            self._gate(extrapolate),
            describe if literal or not is_fitted else None,
        )

    def listen_to_game(
        self, utterances: Texts, contexts: Contexts, targets: Targets, *, extrapolate: bool = False
    ) -> np.ndarray:
        """Probabilities [N, S] for the rounds of one game, from a run with a memory of games.

        A round's target is revealed after it, so it bears on later rounds alone.
        """
        if not self.config.remembers_games:
            raise UserError("This run has no memory of games; train with --memory=game.")
        kind = conversation.open_kind(self)
        rounds, single = arguments.aimed_rounds(kind, utterances, contexts, targets)
        self._gate(extrapolate)(rounds)
        rounds = dataclasses.replace(rounds, game=np.full(len(rounds), "", object))
        said, seen = Utterances.of(rounds.utterances), conversation.as_known(rounds, self)
        heard = np.exp(self.partner.hear(rounds, self.dyad.literal(said, seen)))
        row, target = np.arange(len(rounds)), np.broadcast_to(targets, len(rounds))
        heard[row, 0], heard[row, target] = heard[row, target], heard[row, 0]
        return heard[0] if single else heard

    def _gate(self, extrapolate: bool) -> Callable[[Rounds], None]:
        """What one game checks of its rounds. A new word or name is pointed out only once."""
        log, coined = logging.getLogger("rsajax"), {","}  # which the speaker joins its tries with
        met = {*self.kind.known} if isinstance(self.kind, Names) else None

        def admit(rounds: Rounds) -> None:
            if not extrapolate:
                self.experience.require_familiar(rounds)
            words = (word for text in {*rounds.utterances} for word in self.unknown_words(text))
            self.warn_of_unknown_words(sorted(fresh := {*words} - coined))
            coined.update(fresh)
            if met is not None and (new := [x for x in rounds.catalog.referents if x not in met]):
                met.update(new)
                listed = printable(", ".join(new[:10])) + ", ..." * (len(new) > 10)
                log.warning("Names that the corpus lacks: %s.", listed)

        return admit
