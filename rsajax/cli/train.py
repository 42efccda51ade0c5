"""Trains listener-speaker dyads on a corpus of reference games, and scores them.

Examples:
  rsajax train --model=base_clamped
  rsajax train --data=demo --seeds=2

The same command again resumes a run that was stopped.
"""

from collections.abc import Sequence

from rsajax import config
from rsajax.cli import options, runtime
lazy from rsajax.cli import scoreboard
lazy from rsajax.runs import tensorboard, training
lazy from rsajax.training import devices


def main(arguments: Sequence[str]) -> None:
    given = options.parse(arguments, __doc__, _groups)
    settings = {name: value for name, value in given.items() if name in config.SETTINGS}
    wanted = config.configure(given.setdefault("model", "base_clamped"), **settings)
    runtime.configure(given, members=wanted.seeds * wanted.copies)

    if given.pop("tensorboard", False):
        given["on_epoch"] = tensorboard.log
    run = training.train(**given)
    if devices.is_leader():
        scoreboard.show_run(run)
        print(f"The run is in {run.folder}")


def _groups() -> options.Groups:
    watching = config.Setting(bool, "Log each epoch for `tensorboard --logdir=WORKDIR`.")
    return {
        "The experiment": {**options.model(), "workdir": options.WORKDIR, "tensorboard": watching},
        "The data": options.data(),
        **options.model_settings(),
        "The machine": runtime.FLAGS,
    }
