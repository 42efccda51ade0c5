"""Scores every dyad of a finished run. Without --data or --split, shows its stored results.

Examples:
  rsajax evaluate --workdir=runs/base_clamped
  rsajax evaluate --workdir=runs/base_clamped --data=games.csv --predictions=rounds.csv
"""

import logging
import os
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from rsajax.cli import options, runtime
from rsajax.config import Setting
from rsajax.data import folders
from rsajax.errors import UserError

if TYPE_CHECKING:
    from rsajax.data.rounds import Rounds
    from rsajax.runs.run import Run

FLAGS = options.FINISHED_RUN | {
    "data": Setting(str, "monroe, demo or a CSV file; the run's own data by default."),
    "split": Setting(str, "Score only this split of it.", ("train", "dev", "test")),
    "output": Setting(str, "A .json file for each agent's figures."),
    "predictions": Setting(str, "A .csv file for the probabilities, a row a round."),
}
_RUN_FILES = [
    f"{name}.json"
    for name in ("experiment", "config", "vocabulary", "results", "curves", "findings", "sittings")
]


def main(arguments: Sequence[str]) -> None:
    given = options.parse(arguments, __doc__, {"Flags": FLAGS})
    from rsajax.data.files import absolute, write_json
    from rsajax.runs.workdir import Workdir

    workdir = Workdir.at(options.required(given, "workdir", "the folder of a finished run"))
    source = workdir.manifest["data"]["source"]
    _check_destinations(given, workdir.path, [given.get("data"), source])
    runtime.configure({}, members=workdir.manifest["experiment"].get("seeds", 10))

    from rsajax.data import corpora

    rounds = corpora.read(given["data"], split=given.get("split")) if "data" in given else None

    from rsajax.cli import scoreboard
    from rsajax.runs.run import load

    run = load(workdir.path, model=given.get("model"))
    if rounds is None and given.keys() & {"split", "predictions"}:
        corpus = corpora.load(source) if source else None
        if corpus is None or corpus.digest != workdir.manifest["experiment"]["data_digest"]:
            raise UserError("The run's own data has changed or has no file; give --data.")
        for note in corpus.notes:
            logging.getLogger("rsajax").warning("%s", note)
        rounds = getattr(corpus, given.get("split", run.config.splits[-1]))
    if rounds is None:
        scoreboard.show_run(run.config, run.results, standard_corpus=source == "monroe")
        agents = run.results[run.config.splits[-1]]
    else:
        agents = _score(run, rounds, given.get("predictions"))
        scoreboard.show(f"{run.config.model} on {len(rounds):,} rounds", agents, {})
    if "output" in given:
        write_json(absolute(given["output"]), agents)


def _score(run: "Run", rounds: "Rounds", table: str | None) -> dict[str, Any]:
    from rsajax.analysis import summary
    from rsajax.data import export
    from rsajax.runs import evaluation

    summary.answers(rounds, run.config.answer)  # refuses rounds that lack them, before the work
    run.warn_of_unknown_words(rounds.utterances)
    dyads = evaluation.predict(run, rounds)
    if table:
        export.write_csv(evaluation.by_round(dyads, rounds), table)
    return summary.summarize(dyads, rounds, run.config.answer)


def _check_destinations(given: dict[str, Any], workdir: os.PathLike, corpora: list) -> None:
    """Refuses to write over a corpus, or over any part of the run."""

    def resolved(path: str | os.PathLike) -> Path:
        return Path(path).expanduser().resolve()

    run = resolved(workdir)
    taken = {resolved(corpus) for corpus in corpora if corpus}
    taken |= {resolved(folders.data_dir() / "filteredCorpus.csv"), *(run / n for n in _RUN_FILES)}
    for flag in given.keys() & {"output", "predictions"}:
        path = resolved(given[flag])
        is_part = path.exists() and run in path.parents[1:]
        if path in taken or path.is_dir() or is_part:
            raise UserError(f"--{flag} names a folder or a file that is in use; name another file.")
        taken.add(path)
