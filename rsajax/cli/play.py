"""Plays the reference game in a terminal with 24-bit color, by default with the package's own run.

  rsajax play
  rsajax play --workdir=runs/base_clamped
  rsajax play --workdir=runs/base_clamped --role=speaker --rounds=5 --seed=7

You score together when the listener picks the referent that the speaker meant. The model remembers
what each was called; with a run that has --memory=game, a few come again, so that names can settle.
"""

import contextlib
import dataclasses
import importlib
import itertools
import secrets
import textwrap
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from rich.columns import Columns
from rich.console import Console
from rich.text import Text

from rsajax.cli import options, runtime
from rsajax.config import Setting, registry
from rsajax.data.tokens import tokenize
from rsajax.errors import UserError, printable
from rsajax.referents import css
from rsajax.referents.kind import Parsed, resampled
lazy from rsajax.data import corpora
lazy from rsajax.data.rounds import Rounds
lazy from rsajax.runs import evaluation
lazy from rsajax.runs.conversation import Conversation
lazy from rsajax.runs.run import Run, load

type LoadedRun = Run  # in a dataclass, the class itself would be imported, and slow `--help`

_SWATCH_WIDTH, _SWATCH_HEIGHT, _PICTURE_SIDE = 14, 4, 24
_TIMES, _MOST_TARGETS = 4, 12  # where targets come again: about how often, and how many
_MOST_SHARES = 5
ROLES = ("listener", "speaker")
FLAGS = options.FINISHED_RUN | {
    "role": Setting(str, "Your part; by default both, in turn.", (*ROLES, "both")),
    "rounds": Setting(int, "How many to play; 10 by default.", limits=(1, 1000)),
    "seed": Setting(int, "Deals the same rounds again.", limits=(0, 2**32 - 1)),
    "literal": Setting(bool, "Play with L0 and S0, in place of the pragmatic agents."),
}


def main(arguments: Sequence[str]) -> None:
    purpose = "it gives the contexts, in place of the run's dev split"
    given = options.parse(
        arguments, __doc__, lambda: {"Flags": FLAGS, "The data": options.data(purpose)}
    )
    options.require_data(given)
    runtime.configure({}, members=1)

    run = load(given.get("workdir"), model=given.get("model"))
    role = given.get("role", "both")
    Game(run, literal=given.get("literal", False), pictures=_offered(run, "pictures") or {}).play(
        _deck(run, given),
        roles=ROLES if role == "both" else (role,),
        count=given.get("rounds", 10),
        seed=given.get("seed", secrets.randbelow(10_000)),
    )


def _deck(run: Run, given: options.Given) -> Rounds:
    """The rounds whose referents are like those that the run was trained on."""
    if "data" in given:
        rounds = corpora.read_for(run.kind, given["data"], **options.of_data(given))
    elif deck := _offered(run, "deck"):
        rounds = deck
    elif corpus := evaluation.own_corpus(run):
        rounds = corpus.dev
    else:
        print("The run's own data is not at hand, so the demo stands in; --data names other data.")
        rounds = corpora.load("demo").dev
    rounds = rounds.compact().seen_by(run.kind)
    if (strange := run.experience.is_strange(rounds)).all():
        raise UserError(
            f"Every round has a {run.kind.noun} far outside what the run was trained on; "
            "give other --data."
        )
    return rounds[~strange]


def _offered(run: Run, what: str) -> Any:
    """A registered corpus may have a function for a `deck` of its own, and one for `pictures`."""
    source = run.workdir.origin.get("source")
    corpus = registry.parts("corpus").get(source) if isinstance(source, str) else None
    return getattr(corpus.code, what)() if corpus and hasattr(corpus.code, what) else None


class Deal(NamedTuple):
    context: list[Any]
    target: int

    @property
    def cells(self) -> list[Parsed]:
        return [Parsed(referent) for referent in self.context]


def deal(deck: Rounds, seed: int, *, targets: int | None = None) -> Iterator[Deal]:
    """The deck's rounds without end, in a random order and with their referents shuffled.

    Given a number of `targets`, it deals that many referents of the first rounds over and over.
    """
    random = np.random.default_rng(seed)
    rows = random.permutation(len(deck)).tolist()
    aims: Iterator[Any] = itertools.cycle((row, 0) for row in rows)
    if targets:
        few: dict[int, tuple[int, int]] = {}
        for row in rows[:targets]:
            for place in random.permutation(deck.present[row].sum()):
                few.setdefault(deck.referents[row, place], (row, place))
        blocks = map(random.permutation, itertools.repeat([*few.values()][:targets]))
        aims = itertools.chain.from_iterable(blocks)
    for row, place in aims:
        (context,) = deck[row : row + 1].contexts
        order = random.permutation(len(context)).tolist()
        yield Deal([context[each] for each in order], order.index(place))


def _console() -> Console:
    # The colors are the game. Rounded to a palette of 256, two close ones would look the same.
    return Console(
        color_system="truecolor", no_color=False, markup=False, highlight=False, emoji=False
    )


@dataclasses.dataclass(frozen=True)
class Game:
    """A person and a run, who score together."""

    run: LoadedRun
    _: dataclasses.KW_ONLY
    literal: bool = False
    pictures: Mapping[Any, np.ndarray] = dataclasses.field(default_factory=dict)  # not its kind's
    out: Console = dataclasses.field(default_factory=_console)

    @property
    def _noun(self) -> str:
        return "shape" if self.pictures else self.run.kind.noun

    def play(self, deck: Rounds, *, roles: Sequence[str], count: int, seed: int) -> None:
        """Plays `count` rounds, or until the person leaves. They take the roles in turn."""
        with contextlib.suppress(ImportError):
            importlib.import_module("readline")  # gives `input` its editing keys
        self.out.print(f"Playing with {self.run.config.model}. Type q to quit.")
        turns = {"listener": self._listen, "speaker": self._speak}
        few = min(max(count // _TIMES, 3), _MOST_TARGETS)
        deals = deal(deck, seed, targets=few if self.run.config.remembers_games else None)
        game = self.run.game(seed=seed, literal=self.literal)
        schedule = zip(range(1, count + 1), itertools.cycle(roles), deals, strict=False)
        wins: list[bool] = []
        try:
            for number, role, dealt in schedule:
                self.out.print(f"\nRound {number} of {count}: you are the {role}", style="bold")
                won, outcome = turns[role](game, dealt)
                wins.append(won)
                verdict = ("Right!", "bold green") if won else ("Missed.", "bold red")
                self.out.print(Text.assemble(verdict, f" {outcome} Score: {sum(wins)}/{number}."))
        except EOFError:
            pass
        finally:
            self.out.print(f"\nFinal score: {sum(wins)} of {len(wins)}.", style="bold")
            self.out.print(f"--seed={seed} deals these rounds again.")

    def _listen(self, game: Conversation, dealt: Deal) -> tuple[bool, str]:
        numbers = [str(place + 1) for place in range(len(dealt.context))]

        def place_of(answer: str) -> int:
            if answer not in numbers:
                raise UserError(f"Type a number from 1 to {len(numbers)}, or q to quit.")
            return numbers.index(answer)

        said = game.speak(dealt.cells, dealt.target)
        self._draw(dealt.context)
        self.out.print(Text.assemble("The model says: ", (printable(said), "bold")))
        pick = self._ask(f"Which {self._noun}? ", place_of)
        game.tell(choice=pick)
        return pick == dealt.target, f"It meant {self._noun} {dealt.target + 1}."

    def _speak(self, game: Conversation, dealt: Deal) -> tuple[bool, str]:
        def hear(answer: str) -> np.ndarray:
            if not tokenize(answer):
                raise UserError("Type a few words, or q to quit.")
            return game.listen(answer, dealt.cells)

        self._draw(dealt.context, target=dealt.target)
        beliefs = self._ask(f"Describe {self._noun} {dealt.target + 1}: ", hear)
        pick = int(beliefs.argmax())
        game.tell(target=dealt.target)
        shares = ", ".join(f"{belief:.0%}" for belief in beliefs)
        shares = shares if len(beliefs) <= _MOST_SHARES else f"{beliefs[pick]:.0%} sure"
        return pick == dealt.target, f"The model picks {self._noun} {pick + 1} ({shares})."

    def _draw(self, context: Sequence[Any], *, target: int | None = None) -> None:
        def card(place: int, referent: Any) -> Text:
            picture, caption = self.run.kind.picture(referent), self.run.kind.caption(referent)
            if referent in self.pictures:
                picture, caption = self.pictures[referent], ""
            lines = [] if picture is None else _painted(picture)
            width = len(lines[0]) if lines else _PICTURE_SIDE
            lines += map(Text, textwrap.wrap(printable(caption), width))
            label = f"{place + 1} (target)" if place == target else str(place + 1)
            return Text("\n").join([*lines, Text(label.center(width))])

        self.out.print(Columns(itertools.starmap(card, enumerate(context)), padding=(1, 2)))

    def _ask[T](self, prompt: str, interpret: Callable[[str], T]) -> T:
        """Asks until an answer makes sense. Quitting is the same as the end of input."""
        while True:
            try:
                answer = printable(input(prompt).strip())
                if answer.lower() in ("q", "quit"):
                    raise EOFError
                return interpret(answer)
            except UnicodeDecodeError:
                self.out.print("That is not text in this terminal's encoding; type it again.")
            except UserError as error:
                self.out.print(str(error))


def _painted(picture: np.ndarray) -> list[Text]:
    """A character shows two pixels, one above the other."""
    if picture.size == 3:
        return [Text(" " * _SWATCH_WIDTH, f"on {css.to_hex(picture.ravel())}")] * _SWATCH_HEIGHT
    pixels = [[*map(css.to_hex, row)] for row in resampled(picture, _PICTURE_SIDE)]
    return [
        Text.assemble(*(("▀", f"{top} on {bottom}") for top, bottom in zip(*pair, strict=True)))
        for pair in zip(pixels[::2], [*pixels[1::2], pixels[-1]], strict=False)
    ]
