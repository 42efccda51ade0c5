"""The same search for each model, on dev, over what the paper leaves open."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from rsajax.config import Config, ListenerConfig
from rsajax.papers.cheung_emerson import plan
from rsajax.runs.job import Job
from rsajax.storage import files

SETTINGS = tuple(
    {"sigma_start": plan.STARTS[start], "embedding_start": spread}
    for start, spread in (
        ("applied_identity", 0.1),
        ("applied_identity", 0.4),
        ("applied_small", 0.4),
    )
)
SEEDS = 2
_SEARCHED_QUICKLY = ("applied_indep",)  # each trial would compile programs of its own

type Models = Mapping[str, Config]


def candidates(models: Models) -> Iterator[ListenerConfig]:
    for name in filter(plan.is_papers, models) if plan.is_whole(models) else ():
        for setting in SETTINGS:
            yield _with(setting, name, models[name]).listeners[0]


def trials(job: Job, models: Models) -> dict[str, Config]:
    """Each model with each setting, as `NAME@INDEX`. They never see test."""
    return {
        f"{name}@{index}": _with(setting, name, models[name]).replace(
            seeds=min(SEEDS, models[name].seeds), test=False
        )
        for name in _searched(job, models)
        for index, setting in enumerate(SETTINGS)
    }


def outcome(job: Job, models: Models) -> dict[str, Any] | None:
    """Each model's mean accuracy on dev with each setting, or None until the trials are done."""

    def accuracies(name: str) -> dict[str, list[float]]:
        each = [files.read_json(paths[f"{name}@{n}"])["dev"] for n in range(len(SETTINGS))]
        return {a: [float(np.mean(dev[a]["accuracy"])) for dev in each] for a in ("l0", "l2")}

    paths = {name: job.workdir.model_folder(name) / "results.json" for name in trials(job, models)}
    if not (paths and all(map(files.is_file, paths.values()))):
        return None
    return {
        "settings": SETTINGS,
        "dev": {name: accuracies(name) for name in _searched(job, models)},
    }


def settled(job: Job, models: Models) -> dict[str, Config]:
    """The models that the corpus can train, each with the best setting of its `parent`."""
    found = outcome(job, models)
    chosen = {name: SETTINGS[best(dev)] for name, dev in found["dev"].items()} if found else {}
    configs = {
        name: _with(chosen.get(parent(name), {}), name, config)
        for name, config in plan.feasible(dict(models), job.corpus).items()
    }
    applied = configs["applied_indep"].listeners
    return {k: v for k, v in configs.items() if k not in plan.STARTS or v.listeners != applied}


def best(dev: Mapping[str, list[float]]) -> int:
    return int(np.argmax(dev["l2"]))


def parent(name: str) -> str:
    """A variant takes its model's setting, so that the two differ in nothing else."""
    if name in (*plan.STARTS, "applied_correlated"):
        return "applied_indep"
    return "base" if name == plan.THROUGH_RSA else name.partition(".")[0]


def _searched(job: Job, models: Models) -> list[str]:
    if not plan.is_whole(models):
        return []
    names = _SEARCHED_QUICKLY if job.workdir.manifest["experiment"]["quick"] else plan.JUDGED
    return [name for name in plan.feasible(dict(models), job.corpus) if name in names]


def _with(setting: Mapping[str, float], name: str, config: Config) -> Config:
    if not setting:
        return config
    own = {"sigma_start": plan.STARTS[name]} if name in plan.STARTS else {}
    return config.replace(listeners=(config.listeners[0].replace(**{**setting, **own}),))
