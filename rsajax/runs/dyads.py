"""The main experiment: train listeners and speakers, pair them by seed, and score them."""

import dataclasses
import logging
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from etils import epath

from rsajax.agents import blends
from rsajax.agents.dyad import Dyad, ingredients
from rsajax.analysis import summary
from rsajax.config import Config, NetworkConfig
from rsajax.data.files import read_arrays, read_json, write_arrays, write_json
from rsajax.data.rounds import NO_CHOICE
from rsajax.runs import common_ground, lessons, parts
from rsajax.runs.job import Job
from rsajax.runs.transcripts import Transcripts
from rsajax.runs.workdir import Workdir
from rsajax.training import checkpoints, devices, loop, progress


def run(job: Job, config: Config, *, model: str | None = None) -> dict[str, Any]:
    """Does whatever is left to do, and returns the results. `model` names one of several."""
    folder, seeds = job.workdir.model_folder(model), range(config.seeds * config.copies)
    finished = (folder / "results.json").exists()
    for network in config.networks:
        lessons.train(job, [network], seeds)
    if config.remembers_games:
        common_ground.train_game_memories(job, config)
    _predict(job, config, folder)
    checkpoints.await_other_processes()
    files: dict[str, Callable[[], Any]] = {
        "config.json": config.to_json,
        "curves.json": lambda: _curves(job, config, seeds),
        "results.json": lambda: _results(job, config, folder),
    }
    for name, content in files.items():
        if devices.is_leader() and not (folder / name).exists():
            write_json(folder / name, content())
    checkpoints.await_other_processes()
    if finished and model is None:
        logging.getLogger("rsajax").info("The run in %s is already finished.", folder)
    return read_json(folder / "results.json")


def predictions(folder: epath.Path, config: Config, split: str) -> Iterator[dict[str, np.ndarray]]:
    """Each dyad's stored predictions, from a model's folder."""
    return (read_arrays(_predictions_path(folder, split, seed)) for seed in range(config.seeds))


def load(workdir: Workdir, config: Config, seed: int) -> Dyad:
    """A trained dyad, with its memory of games if it has one."""
    memory = common_ground.game_memory(workdir, config, seed) if config.remembers_games else None
    return dataclasses.replace(parts.dyad(workdir, config, seed), game_memory=memory)


def with_fitted_blend(dyad: Dyad, folder: epath.Path, seed: int) -> Dyad:
    """The dyad with the weights that scoring dev gave its blend, if it has one."""
    if not dyad.config.blend:
        return dyad
    stored = read_arrays(_predictions_path(folder, "dev", seed))
    return dataclasses.replace(dyad, blend_weights=stored["blend_weights"])


def _predict(job: Job, config: Config, folder: epath.Path) -> None:
    def missing(seed: int) -> list[str]:
        return [s for s in config.splits if not _predictions_path(folder, s, seed).exists()]

    def predict(seed: int) -> None:
        trained = load(job.workdir, config, seed)
        transcripts = Transcripts(job, trained.speaker, config.network_seeds(seed)[0])
        for split in missing(seed):
            dyad = trained if split == "dev" else with_fitted_blend(trained, folder, seed)
            rounds = getattr(job.corpus, split)
            alternatives = transcripts.beams(split, config.beam_size)
            with progress.timed("L2"):
                arrays = dyad.predict(rounds, alternatives)
            arrays |= dyad.play(rounds, arrays["l0"], transcripts.greedy(split))
            if config.blend and split == "dev":
                arrays |= _fit_blend(arrays, summary.answers(rounds, config.answer))
            write_arrays(_predictions_path(folder, split, seed), arrays)
            advance(1, "")

    seeds = [seed for seed in devices.own_share(range(config.seeds)) if missing(seed)]
    with progress.stage("Reasoning", sum(len(missing(seed)) for seed in seeds)) as advance:
        devices.map_over_devices(predict, seeds)


def _fit_blend(predictions: dict[str, np.ndarray], answers: np.ndarray) -> dict[str, np.ndarray]:
    listeners, known = ingredients(predictions), answers != NO_CHOICE
    weights = blends.fit_weights(listeners[:, known], answers[known])
    return {"blend_weights": weights, "blend": np.asarray(blends.blend(listeners, weights))}


def _predictions_path(folder: epath.Path, split: str, seed: int) -> epath.Path:
    return folder / "predictions" / f"{split}_seed_{seed}.npz"


def _results(job: Job, config: Config, folder: epath.Path) -> dict[str, Any]:
    splits = {split: getattr(job.corpus, split) for split in config.splits}
    return {
        "model": config.model,
        "simulated": job.simulated,
        "people": {split: summary.people(rounds) for split, rounds in splits.items()},
        **{
            split: summary.summarize(predictions(folder, config, split), rounds, config.answer)
            for split, rounds in splits.items()
        },
    }


def _curves(job: Job, config: Config, seeds: range) -> dict[str, Any]:
    def of(network: NetworkConfig) -> list[dict[str, Any]]:
        each = (loop.load(parts.folder(job.workdir, network, seed)) for seed in seeds)
        return [
            {"best_epoch": trained.best_epoch + 1, "diverged": trained.diverged}
            | {name: _as_json(curve) for name, curve in trained.curves._asdict().items()}
            for trained in each
        ]

    return {"listeners": [of(each) for each in config.listeners], "speaker": of(config.speaker)}


def _as_json(curve: np.ndarray) -> list[float | None]:
    """JSON has no NaN or infinity."""
    return [value if np.isfinite(value) else None for value in curve.tolist()]
