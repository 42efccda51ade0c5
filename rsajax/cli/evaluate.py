"""Scores every dyad of a finished run. Without --data or --split, shows its stored results.

Examples:
  rsajax evaluate --workdir=runs/base_clamped
  rsajax evaluate --workdir=runs/base_clamped --data=games.csv --predictions=rounds.csv
"""

from collections.abc import Sequence

from rsajax.cli import options
from rsajax.config import Setting
from rsajax.errors import UserError
lazy from rsajax.cli import rescoring

FLAGS = options.FINISHED_RUN | {
    "split": Setting(str, "Score only this split of the data.", ("train", "dev", "test")),
    "seen": Setting(bool, "Also score the rounds that the run trained or chose its epoch on."),
    "output": Setting(str, "A .json file for each agent's figures."),
    "predictions": Setting(str, "A .csv file for the probabilities, a row a round."),
}


def main(arguments: Sequence[str]) -> None:
    given = options.parse(
        arguments, __doc__, lambda: {"Flags": FLAGS, "The data": options.data("else the run's own")}
    )
    if "workdir" not in given:
        raise UserError("--workdir is missing; give the folder of a finished run.")
    options.require_data(given)
    if given.get("seen") and not given.keys() & {"data", "split"}:
        raise UserError("--seen is about --data or --split; give one too, or leave it out.")

    rescoring.evaluate(given)
