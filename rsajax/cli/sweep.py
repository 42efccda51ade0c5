"""Searches a grid of optimizers and rates for a listener or a speaker, and ranks them on dev.

Examples:
  rsajax sweep --model=base --halvings=3
  rsajax sweep --network=speaker --optimizers=adam --learning_rates=0.003,0.001 --seeds=3

The default grid is Cheung and Emerson's, with one seed. The same command again resumes.
Of the settings below, a sweep takes --seeds and those that bear on its one network.
"""

import io
import itertools
import math
from collections.abc import Sequence
from typing import Any

lazy import pandas as pd
lazy from etils import epath

from rsajax import config, machine
from rsajax.cli import options, runtime
from rsajax.config import Config, NetworkConfig, Setting
from rsajax.errors import UserError
lazy from rsajax.analysis import sweep_map
lazy from rsajax.runs import job, suitability, sweep
lazy from rsajax.storage.files import write_bytes
lazy from rsajax.training import devices

_AXES = ("optimizer", "learning_rate", "dropout", "weight_decay", "averaging")
_PAPERS_GRID: dict[str, list[Any]] = {
    "optimizer": ["adam", "adamw", "nadam", "adadelta", "adagrad"],
    "learning_rate": [1, 0.1, 0.01, 0.001, 0.0001],
    "dropout": [0, 0.1, 0.2, 0.3, 0.4, 0.5],
}
_MAX_NETWORKS = 100_000
_ROWS_SHOWN = 20
FLAGS = {
    "workdir": options.WORKDIR,
    "network": Setting(str, "Which to tune; listener by default.", ("listener", "speaker")),
    "halvings": Setting(
        int,
        "Start with few epochs; this often, keep the better half and double them.",
        limits=(0, 8),
    ),
    **{f"{axis}s": Setting(list, f"The values of {axis} to try.") for axis in _AXES},
}


def main(arguments: Sequence[str]) -> None:
    given = options.parse(arguments, __doc__, _groups, points=machine.cores())
    model, network = given.get("model", "base_clamped"), given.get("network", "listener")
    settings = {k: v for k, v in given.items() if k in config.SETTINGS}
    settings.setdefault("seeds", 1)
    wanted = config.configure(model, **settings)
    _refuse_the_unused(settings, network)
    grid = _grid(given, network)
    if not 0 < wanted.seeds * math.prod(map(len, grid.values())) <= _MAX_NETWORKS:
        raise UserError(f"A sweep trains 1 to {_MAX_NETWORKS:,} networks; change the grid's size.")
    runtime.configure(given, members=len(_points(wanted, network, grid)[1]) * wanted.seeds)

    data = given.get("data", job.usual_corpus(model))
    corpus = job.open_corpus(given.get("workdir"), data, **options.of_data(given))
    wanted = config.configure(model, suited_to=suitability.profile(corpus), **settings)
    base, configs = _points(wanted, network, grid)
    suitability.check(base, corpus)
    if base.epochs < 2 ** (halvings := given.get("halvings", 0)):
        raise UserError(
            f"{base.epochs} epochs cannot be halved {halvings} times; give fewer --halvings, or "
            f"more --{network}_epochs."
        )
    changes = {k: v for k, v in given.items() if k not in ("model", "data", "referents", "network")}
    path = given.get("workdir") or job.default_workdir(
        f"sweep-{model}-{network}", corpus, changes, [base]
    )
    experiment = {
        "command": "sweep",
        "grid": grid,
        "seeds": wanted.seeds,
        network: base.to_json(),
    }
    experiment |= {"halvings": halvings} if halvings else {}
    networks = [rung for each in configs for rung in sweep.rungs(each, halvings)]
    with job.start(path, corpus, experiment, networks) as started:
        ranked = sweep.run(started, configs, list(grid), wanted.seeds, halvings)
        if devices.is_leader():
            _report(ranked, started.workdir.path)


def _groups() -> options.Groups:
    return {
        "The sweep": options.model() | FLAGS,
        "The data": options.data(),
        **options.model_settings(),
        "The machine": runtime.FLAGS,
    }


def _refuse_the_unused(settings: dict[str, Any], network: str) -> None:
    used = {"seeds", "features", "memory", "glove"}
    used |= {"disagreements", "pretrained"} if network == "listener" else set()
    for name, value in settings.items():
        is_used = name in used or name.startswith(network) or (name, value) == ("test", False)
        if not is_used or (name, value) == ("memory", "game"):
            raise UserError(
                f"--{name}={value} has no bearing on a sweep, which trains the {network} alone "
                "and scores it on dev; leave it out."
            )


def _grid(given: dict[str, Any], network: str) -> dict[str, list[Any]]:
    """The paper's grid, with each axis that a flag lists or fixes replaced."""
    grid = dict(_PAPERS_GRID)
    for axis in _AXES:
        if f"{axis}s" in given:
            kind = config.Training.settings()[axis].kind
            try:
                grid[axis] = [kind(value) for value in given[f"{axis}s"]]
            except ValueError:
                raise UserError(f"--{axis}s takes numbers, separated by commas.") from None
        elif f"{network}_{axis}" in given:
            grid[axis] = [given[f"{network}_{axis}"]]
    return grid


def _points(
    wanted: Config, network: str, grid: dict[str, list[Any]]
) -> tuple[NetworkConfig, list[NetworkConfig]]:
    """The network to tune, and that network at each point of the grid."""
    base: NetworkConfig = wanted.listeners[0] if network == "listener" else wanted.speaker
    points = (dict(zip(grid, values, strict=True)) for values in itertools.product(*grid.values()))
    return base, list(dict.fromkeys(base.replace(**point) for point in points))


def _report(ranked: pd.DataFrame, folder: epath.Path) -> None:
    write_bytes(folder / "sweep.csv", ranked.to_csv(index=False).encode())
    picture = io.BytesIO()
    sweep_map.draw(ranked).savefig(picture, format="png", dpi=130)
    write_bytes(folder / "sweep.png", picture.getvalue())
    shown = ranked.head(_ROWS_SHOWN).dropna(axis="columns", how="all")
    print(shown.set_axis(shown.index + 1).to_string(float_format="{:.4g}".format, na_rep=""))
    print(f"{ranked['diverged'].sum()} of {len(ranked)} settings diverged.")
    print(f"The whole table is sweep.csv, and the heat map sweep.png, in {folder}")
