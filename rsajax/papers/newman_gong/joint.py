"""Joint training, as a stage on top of each trained dyad."""

import dataclasses

import jax

from rsajax.agents.neural.listener import NeuralListener
from rsajax.agents.neural.speaker import NeuralSpeaker
from rsajax.config import Config
from rsajax.papers.newman_gong import joint_task
from rsajax.runs import loading, stages
from rsajax.runs.format_1 import listener_weights
from rsajax.runs.job import Job
from rsajax.runs.workdir import Workdir
from rsajax.training import checkpoints, loop

STAGE = "joint"


def train(job: Job, config: Config) -> None:
    """Trains a copy of each dyad's speaker and its one listener together."""
    for seed, folder in stages.untrained_stage(job, STAGE, config).items():
        listener, speaker = pair(job.workdir, config, seed)
        task = joint_task.JointTask.of(speaker, listener, job.corpus.train, job.corpus.dev)
        training = joint_task.TRAINING.replace(dropout=config.listeners[0].dropout)
        loop.fit(task, {folder: (training, seed)}, title="Joint training")
    checkpoints.await_other_processes()


def pair(workdir: Workdir, config: Config, seed: int) -> tuple[NeuralListener, NeuralSpeaker]:
    """As they were trained apart."""
    listener = loading.listener(workdir, config.listeners[0], [seed])
    return listener, loading.speaker(workdir, config.speaker, [seed])


def trained(workdir: Workdir, config: Config, seed: int) -> tuple[NeuralListener, NeuralSpeaker]:
    listener, speaker = pair(workdir, config, seed)
    params = jax.device_put(loop.load(workdir.stage_folder(STAGE, seed)).params)
    listener = dataclasses.replace(listener, copies=(listener_weights(params["listener"]),))
    return listener, dataclasses.replace(speaker, copies=(params["speaker"],))
