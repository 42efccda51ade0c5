"""What participants did in an experiment: which agent they were, and which columns say what."""

from collections.abc import Mapping, Sequence

import pandas as pd

from rsajax.analysis.fitting.design import Design, Question, Solver
from rsajax.analysis.fitting.responses import Bets, Choice, Slider
from rsajax.analysis.free import Free
from rsajax.analysis.tables.game import Game, Role, merged
from rsajax.analysis.tables.labels import Value
from rsajax.analysis.tables.options import at_start
from rsajax.analysis.tables.utility import listed
from rsajax.errors import UserError
from rsajax.rsa.recursion import checked_depth

type Columns = str | Sequence[str]


class Task:
    """A game's agent as a model of trials. Each part of the game's context is a column too.

    Args:
        about: What the states' column holds: the state, or any variable, as in `game.listener`.
            For a list of variables, give a list of columns.
        given: For each other variable that a trial fixes, its column.
        depth: As in `game.listener`.
        response: A `Slider` or `Bets`, if the response is not one choice.
        lapse: A number or a `Free`: the share of even guesses among the trial's options.
        count: A column that says how many responses each row stands for.

    Attributes:
        params: The game's parameters, and those of the lapse and the response.
    """

    def __init__(
        self,
        game: Game,
        role: Role,
        prompt: Columns,
        option: Columns | None,
        *,
        about: Value = "state",
        given: Mapping[str, str] | None = None,
        depth: int = 1,
        response: Slider | Bets | None = None,
        lapse: float | Free = 0.0,
        count: str | None = None,
    ) -> None:
        if (option is None) != isinstance(response, Bets) and not isinstance(response, Slider):
            raise UserError(
                "Name the column of the option that was picked or rated, or give Bets, which names "
                "a column for each option; not both."
            )
        if not (isinstance(lapse, Free) or 0 <= lapse <= 1):
            raise UserError(f"lapse is {lapse}: give a share from 0 to 1, or Free(0, 1).")
        self._game = game
        self._solver: Solver | None = None
        self._question = Question(
            role=role,
            prompt=listed(prompt),
            option=() if option is None else listed(option),
            about=listed(about),
            given=dict(given or {}),
            depth=checked_depth(depth),
            response=response or Choice(),
            lapses=bool(lapse),
            count=count,
        )
        own = {**self._question.response.params, **({"lapse": lapse} if lapse else {})}
        for name in own.keys() & game.params.keys():
            raise UserError(
                f"The game has a parameter called {name}, as this task does: rename it."
            )
        self.params: Mapping[str, Value] = {**game.params, **own}

    def predict(
        self, trials: pd.DataFrame, params: Mapping[str, Value] | None = None
    ) -> pd.DataFrame:
        """Predicted beside observed, with a row for each option in each condition of the trials."""
        return self.design(trials).summary([at_start(merged(self.params, params or {}))], [1.0])

    def design(self, trials: pd.DataFrame, *, answered: bool = True) -> Design:
        """The trials as arrays. A task that has met their contexts compiles nothing anew."""
        if not isinstance(trials, pd.DataFrame) or not len(trials):
            raise UserError("The trials must be a pandas DataFrame, with a row for each.")
        self._solver = Solver.for_trials(self._game, self._question, trials, self._solver)
        return Design(self._solver, trials, answered=answered)


class Production(Task):
    """Participants are the speaker: given what is `meant`, they pick or rate what is `said`."""

    def __init__(
        self, game: Game, *, meant: Columns, said: str | None = None, **options: Value
    ) -> None:
        super().__init__(game, "speaker", meant, said, **options)


class Interpretation(Task):
    """Participants are the listener: given what is `heard`, they pick or rate what is `chosen`."""

    def __init__(
        self, game: Game, *, heard: str, chosen: Columns | None = None, **options: Value
    ) -> None:
        super().__init__(game, "listener", heard, chosen, **options)
