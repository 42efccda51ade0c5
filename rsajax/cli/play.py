"""Plays the color game against a finished run, in a terminal with 24-bit color.

  rsajax play --workdir=runs/base_clamped
  rsajax play --workdir=runs/base_clamped --role=speaker --rounds=5 --seed=7

You score together when the listener picks the color that the speaker meant.
"""

import contextlib
import dataclasses
import importlib
import itertools
import secrets
import unicodedata
from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple, TypeVar

import numpy as np
from rich.columns import Columns
from rich.console import Console
from rich.text import Text

from rsajax.cli import options, runtime
from rsajax.config import Setting
from rsajax.data import corpora
from rsajax.data.rounds import Rounds
from rsajax.data.tokens import tokenize
from rsajax.errors import UserError
from rsajax.referents import css
from rsajax.runs.workdir import Workdir

if TYPE_CHECKING:
    from rsajax.runs.run import Run

T = TypeVar("T")
_SWATCH_WIDTH, _SWATCH_HEIGHT = 14, 4
ROLES = ("listener", "speaker")
FLAGS = options.FINISHED_RUN | {
    "role": Setting(str, "Your part; by default both, in turn.", (*ROLES, "both")),
    "rounds": Setting(int, "How many to play; 10 by default.", limits=(1, 1000)),
    "seed": Setting(int, "Deals the same colors again.", limits=(0, 2**32 - 1)),
    "literal": Setting(bool, "Play with L0 and S0, in place of the pragmatic agents."),
    "data": Setting(str, "Take colors from monroe, demo or a CSV file, not the run's dev split."),
}


def main(arguments: Sequence[str]) -> None:
    given = options.parse(arguments, __doc__, {"Flags": FLAGS})
    workdir = Workdir.at(options.required(given, "workdir", "the folder of a finished run"))
    source = workdir.manifest["data"]["source"]
    deck = corpora.read(given["data"]) if "data" in given else _own_rounds(source)
    runtime.configure({}, members=1)

    from rsajax.runs.run import load

    run = load(workdir.path, model=given.get("model"))
    role = given.get("role", "both")
    Game(run, literal=given.get("literal", False)).play(
        deck,
        roles=ROLES if role == "both" else (role,),
        count=given.get("rounds", 10),
        seed=given.get("seed", secrets.randbelow(10_000)),
    )


def _own_rounds(source: str | None) -> Rounds:
    """Colors like those that the run learned from, if its data is still to be had."""
    if source:
        with contextlib.suppress(UserError):
            return corpora.load(source).dev
    print("The run's own data is not at hand, so the colors are the demo's; --data names others.")
    return corpora.load("demo").dev


class Deal(NamedTuple):
    colors: list[str]
    target: int


def deal(deck: Rounds, seed: int) -> Iterator[Deal]:
    """The deck's rounds without end, in a random order and with their colors shuffled."""
    random = np.random.default_rng(seed)
    for index in itertools.cycle(random.permutation(len(deck))):
        order = random.permutation(deck.present[index].sum())
        yield Deal([css.to_hex(rgb) for rgb in deck.colors[index, order]], int(order.argmin()))


def _console() -> Console:
    # The colors are the game. Rounded to a palette of 256, two close ones would look the same.
    return Console(
        color_system="truecolor", no_color=False, markup=False, highlight=False, emoji=False
    )


@dataclasses.dataclass(frozen=True)
class Game:
    """A person and a run, who score together."""

    run: "Run"
    _: dataclasses.KW_ONLY
    literal: bool = False
    out: Console = dataclasses.field(default_factory=_console)

    def play(self, deck: Rounds, *, roles: Sequence[str], count: int, seed: int) -> None:
        """Plays `count` rounds, or until the person leaves. They take the roles in turn."""
        with contextlib.suppress(ImportError):
            importlib.import_module("readline")  # gives `input` its editing keys
        self.out.print(f"Playing with {self.run.config.model}. Type q to quit.")
        turns = {"listener": self._listen, "speaker": self._speak}
        schedule = zip(range(1, count + 1), itertools.cycle(roles), deal(deck, seed), strict=False)
        wins: list[bool] = []
        try:
            for number, role, dealt in schedule:
                self.out.print(f"\nRound {number} of {count}: you are the {role}", style="bold")
                won, outcome = turns[role](dealt)
                wins.append(won)
                verdict = ("Right!", "bold green") if won else ("Missed.", "bold red")
                self.out.print(Text.assemble(verdict, f" {outcome} Score: {sum(wins)}/{number}."))
        except EOFError:
            pass
        finally:
            self.out.print(f"\nFinal score: {sum(wins)} of {len(wins)}.", style="bold")
            self.out.print(f"--seed={seed} deals these colors again.")

    def _listen(self, dealt: Deal) -> tuple[bool, str]:
        numbers = [str(place + 1) for place in range(len(dealt.colors))]

        def place_of(answer: str) -> int:
            if answer not in numbers:
                raise UserError(f"Type a number from 1 to {len(numbers)}, or q to quit.")
            return numbers.index(answer)

        said = self.run.speak(*dealt, agent="s0" if self.literal else "s1")
        self._draw(dealt.colors)
        self.out.print(Text.assemble("The model says: ", (_printable(said), "bold")))
        pick = self._ask("Which color? ", place_of)
        return pick == dealt.target, f"It meant color {dealt.target + 1}."

    def _speak(self, dealt: Deal) -> tuple[bool, str]:
        def hear(answer: str) -> np.ndarray:
            if not tokenize(answer):
                raise UserError("Type a few words, or q to quit.")
            return self.run.listen(answer, dealt.colors, agent="l0" if self.literal else None)

        self._draw(dealt.colors, target=dealt.target)
        beliefs = self._ask(f"Describe color {dealt.target + 1}: ", hear)
        pick = int(beliefs.argmax())
        shares = ", ".join(f"{belief:.0%}" for belief in beliefs)
        return pick == dealt.target, f"The model picks color {pick + 1} ({shares})."

    def _draw(self, colors: Sequence[str], *, target: int | None = None) -> None:
        def swatch(place: int, color: str) -> Text:
            label = f"{place + 1} (target)" if place == target else str(place + 1)
            lines = [(" " * _SWATCH_WIDTH, f"on {color}"), "\n"] * _SWATCH_HEIGHT
            return Text.assemble(*lines, label.center(_SWATCH_WIDTH))  # type: ignore[arg-type]

        self.out.print(Columns(itertools.starmap(swatch, enumerate(colors)), padding=(0, 2)))

    def _ask(self, prompt: str, interpret: Callable[[str], T]) -> T:
        """Asks until an answer makes sense. Quitting is the same as the end of input."""
        while True:
            try:
                answer = _printable(input(prompt)).strip()
                if answer.lower() in ("q", "quit"):
                    raise EOFError
                return interpret(answer)
            except UnicodeDecodeError:
                self.out.print("That is not text in this terminal's encoding; type it again.")
            except UserError as error:
                self.out.print(str(error))


def _printable(text: str) -> str:
    """The text without control characters, which a terminal would obey, or undecodable bytes."""
    return "".join(" " if unicodedata.category(each) in ("Cc", "Cs") else each for each in text)
