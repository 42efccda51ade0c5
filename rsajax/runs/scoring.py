"""The main experiment: train listeners and speakers, pair them by seed, and score them."""

import dataclasses
import logging
from collections.abc import Iterator
from typing import Any

import numpy as np
from etils import epath

from rsajax.agents import calibration
from rsajax.agents.dyad import Dyad
from rsajax.analysis import summary
from rsajax.compiling import in_float32
from rsajax.config import Config, NetworkConfig
from rsajax.runs import game_memories, hearing, joint, loading, predictions, provenance, stages
from rsajax.runs.job import Job
from rsajax.runs.predictions import Predictions
from rsajax.runs.transcripts import Transcripts
from rsajax.runs.workdir import Workdir
from rsajax.storage import files
from rsajax.training import checkpoints, devices, loop, progress

_GUESSING = (
    "On dev, %d of %d dyads cannot be told from guessing. Check that the utterances describe "
    "the targets, or give more rounds, more --listener_epochs or another --listener_learning_rate."
)


@in_float32
def run(job: Job, config: Config, *, model: str | None = None) -> None:
    """Does whatever is left to do. `model` names one of several."""
    workdir, seeds = job.workdir, range(config.seeds * config.copies)
    folder = workdir.model_folder(model)
    results, basis = folder / "results.json", [*made_for(job, config, model)]
    if devices.is_leader():
        if not provenance.is_current(workdir, results, basis):
            files.remove(results)  # so that nobody takes the run for finished meanwhile
        elif model is None:
            logging.getLogger("rsajax").info("The run in %s is already finished.", folder)
    for network in config.networks:
        stages.train(job, [network], seeds)
    if config.joint:
        joint.train(job, config)
    if config.remembers_games:
        game_memories.train(job, config)
    _predict(job, config, folder)
    checkpoints.await_other_processes()
    if devices.is_leader():
        is_new = provenance.renew(workdir, results, basis)
        if is_new or not files.is_file(folder / "config.json"):
            files.write_json(folder / "config.json", config.to_json())
        if is_new or not files.is_file(folder / "curves.json"):
            files.write_json(folder / "curves.json", _curves(job, config, seeds))
        if is_new:
            spoken = {} if model else {"speakers": _speakers(job, config)}  # a report has its own
            files.write_json(results, figures := _results(job, config, folder) | spoken)
            if not model and (lost := summary.guessing(figures["dev"], job.corpus.dev)):
                logging.getLogger("rsajax").warning(_GUESSING, lost, config.seeds)
    checkpoints.await_other_processes()


def fitted_dyad(workdir: Workdir, config: Config, model: str | None, seed: int) -> Dyad:
    dev = files.read_arrays(predictions_path(workdir.model_folder(model), "dev", seed))
    return predictions.with_fit(loading.dyad(workdir, config, seed), dev)


def stored(folder: epath.Path, config: Config, split: str) -> Iterator[Predictions]:
    """Each dyad's predictions, from a model's folder."""
    return (files.read_arrays(predictions_path(folder, split, n)) for n in range(config.seeds))


def predictions_path(folder: epath.Path, split: str, seed: int) -> epath.Path:
    return folder / "predictions" / f"{split}_seed_{seed}.npz"


def made_for(job: Job, config: Config, model: str | None) -> Iterator[epath.Path]:
    """All that a model's results rest on."""
    folder = job.workdir.model_folder(model)
    for seed in range(config.seeds):
        yield from _weights(job, config, seed)
        yield from (predictions_path(folder, split, seed) for split in config.splits)


def _weights(job: Job, config: Config, seed: int) -> list[epath.Path]:
    paths = loading.weights_of(job.workdir, config, seed)
    paths += {
        job.workdir.memory_folder(x) / "filled" for x in config.networks if x.memory == "survey"
    }
    if config.remembers_games:
        paths.append(job.workdir.stage_folder(game_memories.STAGE, seed) / "weights")
    return paths


def _predict(job: Job, config: Config, folder: epath.Path) -> None:
    def due(seed: int) -> list[str]:
        basis = _weights(job, config, seed)
        paths = {split: predictions_path(folder, split, seed) for split in config.splits}
        return [split for split in paths if provenance.renew(job.workdir, paths[split], basis)]

    def predict(seed: int) -> None:
        dyad = loading.dyad(job.workdir, config, seed)
        partner = game_memories.load(job.workdir, config, seed) if config.remembers_games else None
        transcripts = _transcripts(job, config, seed, dyad)
        for split in splits[seed]:
            rounds, beams = getattr(job.corpus, split), transcripts.beams(split, config.beam_size)
            answers = summary.answers(rounds, config.answer) if split == "dev" else None
            if answers is None:
                dyad = predictions.with_fit(
                    dyad, files.read_arrays(predictions_path(folder, "dev", seed))
                )
            found = predictions.predict(
                dataclasses.replace(dyad, alternatives=beams),
                rounds,
                transcripts.greedy(split),
                blend=config.blend,
                partner=partner,
                fit_to=answers,
            )
            files.write_arrays(predictions_path(folder, split, seed), found)
            advance(1, "")

    splits = {seed: due(seed) for seed in devices.own_share(range(config.seeds))}
    with progress.stage("Reasoning", sum(map(len, splits.values()))) as advance:
        devices.map_over_devices(predict, [seed for seed in splits if splits[seed]])


def _transcripts(job: Job, config: Config, seed: int, dyad: Dyad) -> Transcripts:
    first, stage = config.network_seeds(seed)[0], loading.JOINT if config.joint else None
    return Transcripts(job, config.speaker, first, dyad.speaker, stage)


def _results(job: Job, config: Config, folder: epath.Path) -> dict[str, Any]:
    splits = {split: getattr(job.corpus, split) for split in config.splits}
    return {
        "model": config.model,
        "simulated": job.corpus.simulated,
        "default_agent": _default_agent(job, config, folder),
        "people": {split: summary.people(rounds) for split, rounds in splits.items()},
        **{
            split: summary.summarize(stored(folder, config, split), rounds, config.answer)
            for split, rounds in splits.items()
        },
    }


def _speakers(job: Job, config: Config) -> dict[str, Any]:
    split = config.splits[-1]

    def dyad_of(seed: int) -> Dyad:
        dyad = fitted_dyad(job.workdir, config, None, seed)
        said = _transcripts(job, config, seed, dyad)
        return dataclasses.replace(
            dyad, alternatives=lambda x: said.beams(split, config.beam_size)(x)
        )

    with progress.timed("speakers' scores"):
        return {split: hearing.scores(dyad_of, config, getattr(job.corpus, split))}


def _default_agent(job: Job, config: Config, folder: epath.Path) -> str:
    """Reasoning can hurt: with a weak speaker, or where L0 has learned what targets are like."""
    answers, final = summary.answers(job.corpus.dev, config.answer), summary.final(config)
    pairs = [(dev[final], dev["l0"]) for dev in stored(folder, config, "dev")]
    reasoned, literal = np.stack(pairs, axis=1)
    return final if calibration.is_no_worse(reasoned, literal, answers) else "l0"


def _curves(job: Job, config: Config, seeds: range) -> dict[str, Any]:
    def of(network: NetworkConfig) -> list[dict[str, Any]]:
        each = (loop.load(job.workdir.network_folder(network, seed)) for seed in seeds)
        return [
            {"best_epoch": trained.best_epoch + 1, "diverged": trained.diverged}
            | {name: _as_json(curve) for name, curve in trained.curves._asdict().items()}
            for trained in each
        ]

    return {"listeners": [of(each) for each in config.listeners], "speaker": of(config.speaker)}


def _as_json(curve: np.ndarray) -> list[float | None]:
    """JSON has no NaN or infinity."""
    return [value if np.isfinite(value) else None for value in curve.tolist()]
