"""Trains listener-speaker dyads on a corpus of color games, and scores them.

Examples:
  rsajax train --model=base_clamped
  rsajax train --data=demo --seeds=2

The same command again resumes a run that was stopped.
"""

from collections.abc import Sequence

from rsajax import config
from rsajax.cli import options, runtime


def main(arguments: Sequence[str]) -> None:
    groups = {
        "The experiment": {
            "model": options.MODEL,
            "data": options.DATA,
            "workdir": options.WORKDIR,
        },
        **options.model_settings(),
        "The machine": runtime.FLAGS,
    }
    given = options.parse(arguments, __doc__, groups)
    settings = {name: value for name, value in given.items() if name in config.SETTINGS}
    wanted = config.configure(given.setdefault("model", "base_clamped"), **settings)
    runtime.configure(given, members=wanted.seeds * wanted.copies)

    from rsajax.runs import main_job

    run = main_job.train(**given)

    from rsajax.cli import scoreboard
    from rsajax.training import devices

    if devices.is_leader():
        standard = given.get("data", "monroe") == "monroe"
        scoreboard.show_run(run.config, run.results, standard_corpus=standard)
        print(f"The run is in {run.folder}")
