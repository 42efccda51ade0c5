"""A grid search over optimizers and rates, judged on dev."""

import math
from collections.abc import Sequence

import numpy as np
import pandas as pd

from rsajax.analysis import summary
from rsajax.config import ListenerConfig, NetworkConfig
from rsajax.runs import stages
from rsajax.runs.job import Job
from rsajax.training import loop


def rungs(config: NetworkConfig, halvings: int) -> list[NetworkConfig]:
    """The config at each stage of successive halving. The last is the config itself."""
    return [config.replace(epochs=math.ceil(config.epochs / 2**n)) for n in range(halvings, -1, -1)]


def run(
    job: Job, configs: Sequence[NetworkConfig], axes: Sequence[str], seeds: int, halvings: int = 0
) -> pd.DataFrame:
    """Ranks the settings. After each halving, the better half train anew for twice the epochs.

    Those that went further come first, each with the figure of its longest training.
    """
    alive = list(configs)
    tables: list[pd.DataFrame] = []
    for rung in range(halvings + 1):
        ranked = _ranked(job, [rungs(each, halvings)[rung] for each in alive], axes, seeds)
        kept = math.ceil(len(alive) / 2) if rung < halvings else 0
        alive = [alive[place] for place in ranked.index[:kept]]
        tables.insert(0, ranked[kept:])
    table = pd.concat(tables).sort_values("diverged", kind="stable", ignore_index=True)
    return table if halvings else table.drop(columns="epochs")


def _ranked(
    job: Job, configs: Sequence[NetworkConfig], axes: Sequence[str], seeds: int
) -> pd.DataFrame:
    """Trains every setting, with one compiled program an optimizer. The index is their places.

    A setting diverged if any seed's dev loss was ever not finite. Those come last, with no figure.
    """
    for optimizer in dict.fromkeys(config.optimizer for config in configs):
        stages.train(job, [c for c in configs if c.optimizer == optimizer], range(seeds))
    listens = isinstance(configs[0], ListenerConfig)
    measure = "dev_accuracy" if listens else "dev_perplexity"
    rows = []
    for config in configs:
        each = [loop.load(job.workdir.network_folder(config, seed)) for seed in range(seeds)]
        merits = np.array([trained.curves.dev_merit[trained.best_epoch] for trained in each], float)
        diverged = any(trained.diverged for trained in each)
        with np.errstate(over="ignore", invalid="ignore"):
            mean, error = summary.mean_and_error(100 * merits if listens else np.exp(-merits))
        rows.append(
            {axis: getattr(config, axis) for axis in (*axes, "epochs")}
            | {measure: np.nan if diverged else mean, "error": np.nan if diverged else error}
            | {"best_epoch": np.median([t.best_epoch + 1 for t in each]), "diverged": diverged}
        )
    return pd.DataFrame(rows).sort_values(measure, ascending=not listens, kind="stable")
