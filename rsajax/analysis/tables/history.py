"""The earlier rounds of a repeated game, as a table of how much each kind of round counts."""

from collections.abc import Iterable, Sequence

from rsajax.analysis.tables.arguments import Call, bind
from rsajax.analysis.tables.labels import Value, unknown
from rsajax.analysis.tables.layout import WEIGHT, Rule
from rsajax.analysis.tables.scene import Scene
from rsajax.errors import UserError

_PARTNERS = "speaker", "listener"


class History:
    """`Game.after` describes the arguments."""

    def __init__(self, rounds: Value, about: Sequence[str], partner: str, decay: Value) -> None:
        if partner not in _PARTNERS:
            raise unknown("partner", partner, _PARTNERS)
        self.rounds = (
            list(rounds) if isinstance(rounds, Iterable) and not isinstance(rounds, str) else rounds
        )
        self.about, self.partner, self.decay = about, partner, decay
        self.rule = Rule("the history", self._tally, WEIGHT, ("utterance", "state"), by_scene=True)

    def _tally(self, scene: Scene) -> Call:
        rounds = bind(self.rounds, scene.context, (), "the rounds, which take the context")
        decay = bind(self.decay, scene.names, (), "decay")

        domains = scene.domains["utterance"], scene.domains["state"]

        def tally(*given: Value) -> dict:
            played = list(rounds.function(*given[: len(rounds.names)]))
            factor = decay.function(*given[len(rounds.names) :])
            counts: dict[Value, dict] = {}
            for age, each in enumerate(reversed(played)):
                if isinstance(each, str) or len(each) != 2:
                    raise UserError(f"A round is {each!r}: give (utterance, state) pairs.")
                utterance, state = (
                    d.labels[d.place(x)] for d, x in zip(domains, each, strict=True)
                )
                row = counts.setdefault(utterance, {})
                row[state] = row.get(state, 0) + factor**age
            return counts

        return Call(tally, (*rounds.names, *decay.names))
