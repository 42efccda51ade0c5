"""A game in progress."""

import collections
import dataclasses
import zlib
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from rsajax.agents.protocols import Listener
from rsajax.agents.remembering.history import Turn, Turns
from rsajax.agents.remembering.keys import Keys
from rsajax.agents.remembering.partner import Partner
from rsajax.agents.remembering.speaking import Namer
from rsajax.agents.utterances import Utterances
from rsajax.data.rounds import Rounds, with_target
from rsajax.errors import UserError
from rsajax.referents import Catalog, Kind
from rsajax.referents.names import Names
from rsajax.runs import arguments
from rsajax.runs.arguments import Contexts
from rsajax.runs.opened import Opened


class Played(NamedTuple):
    """A round that is over."""

    utterance: str
    target: str  # the referent's label
    choice: str | None  # that of the listener's pick, if it is known


class _Name(NamedTuple):
    label: str
    utterance: str
    times: int  # that it has been understood running


class _Open(NamedTuple):
    """A round whose outcome is awaited. The run knows one of the two places."""

    utterance: str
    context: Rounds
    target: int | None = None
    choice: int | None = None


@dataclasses.dataclass
class Conversation:
    """A run's side of one game. It listens or speaks, is told the outcome, and adapts.

    A round that it is not told the outcome of is forgotten.
    """

    run: Opened
    partner: Partner
    listener: Listener  # who has no memory
    random: np.random.Generator
    admit: Callable[[Rounds], None]  # refuses rounds, or warns of them
    # Speaks of what has no name yet, avoiding some utterances.
    describe: Callable[[Rounds, list[str]], str] | None = None

    def __post_init__(self) -> None:
        self.history: list[Played] = []
        self._ground = self.partner.start()
        self._keys = Keys(self.run.workdir.vocabulary)
        self._names: dict[bytes, _Name] = {}
        self._missed = collections.defaultdict[bytes, list[str]](list)
        self._open: _Open | None = None

    @property
    def names(self) -> dict[str, str]:
        """What each referent was last called, by its label, unless the partner misunderstood."""
        return {name.label: name.utterance for name in self._names.values()}

    def listen(self, utterance: str, referents: Contexts) -> np.ndarray:
        """The probability of each referent, [S]. Then `tell` it the target."""
        context = self._context(utterance, referents)
        beliefs = np.exp(self._hear(Utterances.of([utterance]), context)[0])
        self._open = _Open(utterance, context, choice=int(beliefs.argmax()))
        return beliefs

    def speak(self, referents: Contexts, target: int = 0) -> str:
        """An utterance for the referent at `target`. Then `tell` it the partner's choice."""
        context = self._context("", referents)
        aimed = with_target(context, np.array([_place("target", target, context)]))
        namer = Namer(
            self.run.dyad.speaker, lambda options, _: self._hear(options, aimed), self._keys
        )
        seen = as_known(aimed, self.run)
        name = self._names.get(meant := aimed.catalog.identities[aimed.referents[0, 0]])
        said = namer.shorten(seen, name.utterance, name.times) if name else None
        if said is None and self.describe:
            said = self.describe(seen, self._missed[meant])
        elif said is None:
            said = namer.describe(seen, self.partner.first_length, self.random)
        self._open = _Open(said, context, target=target)
        return said

    def tell(self, *, target: int | None = None, choice: int | None = None) -> None:
        """Ends the round: the `target` if the run listened, and the `choice` if it spoke."""
        if self._open is None:
            raise UserError("No round awaits its outcome; call listen or speak, or use observe.")
        utterance, context, meant, picked = self._open
        if meant is not None and target not in (None, meant):
            raise UserError(f"The run spoke of target {meant}; tell it the choice instead.")
        if meant is None and target is None:
            raise UserError("The run listened, and needs to know what was meant; give the target.")
        picked = picked if choice is None else choice
        target = target if meant is None else meant
        self._remember(utterance, context, target, picked, is_partners=meant is None)
        self._open = None

    def observe(
        self, utterance: str, referents: Contexts, target: int, choice: int | None = None
    ) -> None:
        """Takes in a whole round that others played."""
        self._remember(utterance, self._context(utterance, referents), target, choice)

    def _context(self, utterance: str, referents: Contexts) -> Rounds:
        context, single = arguments.as_rounds(open_kind(self.run), utterance, referents)
        if not single:
            raise UserError("A game goes a round at a time; give one utterance and one context.")
        self.admit(context)
        return context

    def _remember(
        self,
        utterance: str,
        context: Rounds,
        target: object,
        choice: object,
        *,
        is_partners: bool = False,
    ) -> None:
        """A name that failed is given up, unless it is the partner's, who will know it again."""
        target = _place("target", target, context)
        choice = None if choice is None else _place("choice", choice, context)
        aimed = with_target(context, np.array([target]))
        (turn,) = self._turns(Utterances.of([utterance]), aimed)
        self._ground.write(turn)
        (labels,) = context.labels
        picked = None if choice is None else labels[choice]
        self.history.append(Played(utterance, labels[target], picked))
        last = self._names.pop(turn.referents[0], None)
        is_understood = is_partners or choice in (None, target)
        if is_understood and self.run.workdir.vocabulary.tokenize(utterance):
            times = 1 + (last.times if last and last.utterance == utterance else 0)
            self._names[turn.referents[0]] = _Name(labels[target], utterance, times)
        else:
            self._missed[turn.referents[0]].append(utterance)

    def _hear(self, utterances: Utterances, round_: Rounds) -> np.ndarray:
        """A `Listener`, for one round."""
        heard = [self._ground.hear(turn) for turn in self._turns(utterances, round_)]
        return np.array(heard, np.float32).reshape(*utterances.index.shape, -1)

    def _turns(self, utterances: Utterances, round_: Rounds) -> list[Turn]:
        (literal,) = self.listener(utterances.flat(), as_known(round_, self.run))
        turn, (texts,) = Turns(round_, literal)[0], utterances.flat().tolist()
        return [turn._replace(text=x or "", literal=y) for x, y in zip(texts, literal, strict=True)]


def open_kind(run: Opened) -> Kind:
    """A game may bring names that the corpus never had: its own history will give them meaning."""
    return run.kind.reopened() if isinstance(run.kind, Names) else run.kind


def as_known(rounds: Rounds, run: Opened) -> Rounds:
    """For the networks, which get one of their own names in place of each new one."""
    if not isinstance(kind := run.kind, Names):
        return rounds
    known = {*kind.known}
    names = [
        x if x in known else kind.known[zlib.crc32(x.encode(errors="replace")) % len(known)]
        for x in rounds.catalog.referents
    ]
    return dataclasses.replace(rounds, catalog=Catalog(kind, names))


def _place(role: str, place: object, context: Rounds) -> int:
    if not (isinstance(place, int | np.integer) and 0 <= place < context.present.sum()):
        raise UserError(
            f"The {role} is a {context.catalog.kind.noun}'s place in its list; "
            f"give 0 to {context.present.sum() - 1}."
        )
    return int(place)
