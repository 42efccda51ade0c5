"""The main experiment: train listeners and speakers, pair them by seed, and score them."""

import logging
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from etils import epath

from rsajax.agents import blends, partner
from rsajax.agents.dyad import blended, ingredients
from rsajax.agents.speaker import LiteralSpeaker
from rsajax.agents.utterances import Utterances
from rsajax.analysis import summary
from rsajax.config import Config, NetworkConfig
from rsajax.data.rounds import NO_CHOICE
from rsajax.experiments import common_ground, lessons, parts
from rsajax.experiments.job import Job
from rsajax.experiments.workdir import read_arrays, read_json, write_arrays, write_json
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


def blend_weights(folder: epath.Path, seed: int) -> np.ndarray:
    return read_arrays(_predictions_path(folder, "dev", seed))["blend_weights"]


def spoken(job: Job, speaker: LiteralSpeaker, seed: int, split: str, beam_size: int) -> Utterances:
    """A speaker's beams for each color of a split, [N, S, K]; size 0 is its greedy word, [N]."""
    path = parts.folder(job.workdir, speaker.config, seed) / f"{split}_beam_{beam_size}.npz"
    if path.exists():
        stored = read_arrays(path)
        return Utterances(stored["texts"].tolist(), stored["index"].astype(np.int32))
    rounds = getattr(job.corpus, split)
    with progress.timed("beam search" if beam_size else "greedy decoding"):
        said = (
            speaker.alternatives(rounds, beam_size=beam_size)
            if beam_size
            else speaker.greedy(rounds)
        )
    index = said.index.astype(np.min_scalar_type(-len(said.texts)))
    write_arrays(path, {"texts": np.array(said.texts, str), "index": index})
    return said


def _predict(job: Job, config: Config, folder: epath.Path) -> None:
    def missing(seed: int) -> list[str]:
        return [s for s in config.splits if not _predictions_path(folder, s, seed).exists()]

    def predict(seed: int) -> None:
        dyad, speaker_seed = parts.dyad(job.workdir, config, seed), config.network_seeds(seed)[0]
        for split in missing(seed):
            rounds = getattr(job.corpus, split)
            alternatives = spoken(job, dyad.speaker, speaker_seed, split, config.beam_size)
            with progress.timed("L2"):
                arrays = dyad.predict(rounds, alternatives)
            arrays["joint"] = dyad.literal(
                spoken(job, dyad.speaker, speaker_seed, split, 0), rounds
            )
            if config.remembers_games:
                memory = common_ground.game_memory(job.workdir, config, seed)
                arrays["game"] = partner.hear(memory, rounds, arrays["l0"])
            if config.blend and split == "dev":
                right = summary.answers(rounds, config.answer)
                known = right != NO_CHOICE
                arrays["blend_weights"] = blends.fit_weights(
                    ingredients(arrays)[:, known], right[known]
                )
            elif config.blend:
                arrays["blend_weights"] = blend_weights(folder, seed)
            if config.blend:
                arrays["blend"] = blended(arrays, arrays["blend_weights"])
            write_arrays(_predictions_path(folder, split, seed), arrays)
            advance(1, "")

    seeds = [seed for seed in devices.own_share(range(config.seeds)) if missing(seed)]
    with progress.stage("Reasoning", sum(len(missing(seed)) for seed in seeds)) as advance:
        devices.map_over_devices(predict, seeds)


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
            | {name: curve.tolist() for name, curve in trained.curves._asdict().items()}
            for trained in each
        ]

    return {"listeners": [of(each) for each in config.listeners], "speaker": of(config.speaker)}
