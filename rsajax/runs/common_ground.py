"""Stages that build on a trained dyad: a memory of each game, and joint training."""

import dataclasses
from typing import Any

import jax
from etils import epath

from rsajax.agents import partner
from rsajax.agents.dyad import Dyad
from rsajax.agents.utterances import Utterances
from rsajax.config import Config
from rsajax.runs import parts
from rsajax.runs.job import Job
from rsajax.runs.workdir import Workdir
from rsajax.training import checkpoints, devices, game_task, joint_task, loop


def train_game_memories(job: Job, config: Config) -> None:
    """Gives each trained dyad the `GameMemory` that it lacks."""
    for seed, folder in _untrained(job, "game_memories", config):
        dyad = parts.dyad(job.workdir, config, seed)
        train, dev = (
            partner.seated(rounds, dyad.literal(Utterances.of(rounds.utterances), rounds))[0]
            for rounds in (job.corpus.train, job.corpus.dev)
        )
        members = {folder: (game_task.TRAINING, seed)}
        loop.fit(game_task.GameTask(train, dev), members, title="Game memory")
    checkpoints.await_other_processes()


def game_memory(workdir: Workdir, config: Config, seed: int) -> Any:
    """The weights that `partner.hear` takes."""
    return loop.load(_folder(workdir, "game_memories", config, seed)).params


def train_jointly(job: Job, config: Config) -> None:
    """Trains a copy of each dyad's speaker and its one listener together."""
    for seed, folder in _untrained(job, "joint", config):
        dyad = parts.dyad(job.workdir, config, seed)
        (listener,) = dyad.listeners
        task = joint_task.JointTask.of(dyad.speaker, listener, job.corpus.train, job.corpus.dev)
        training = joint_task.TRAINING.replace(dropout=listener.config.dropout)
        loop.fit(task, {folder: (training, seed)}, title="Joint training")
    checkpoints.await_other_processes()


def jointly_trained(workdir: Workdir, config: Config, seed: int) -> Dyad:
    dyad = parts.dyad(workdir, config, seed)
    params = jax.device_put(loop.load(_folder(workdir, "joint", config, seed)).params)
    listener = dataclasses.replace(dyad.listeners[0], copies=(params["listener"],))
    return Dyad(config, (listener,), dataclasses.replace(dyad.speaker, copies=(params["speaker"],)))


def _untrained(job: Job, stage: str, config: Config) -> list[tuple[int, epath.Path]]:
    """This process's seeds. Each has data of its own, so they train in turn, not side by side."""
    seeds = devices.own_share(range(config.seeds))
    folders = ((seed, _folder(job.workdir, stage, config, seed)) for seed in seeds)
    return [(seed, folder) for seed, folder in folders if not loop.is_trained(folder)]


def _folder(workdir: Workdir, stage: str, config: Config, seed: int) -> epath.Path:
    return workdir.path / stage / config.fingerprint / f"seed_{seed}"
