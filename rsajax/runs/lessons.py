"""Trains the parts that a workdir lacks: listeners, speakers and what they stand on."""

import dataclasses
import json
import logging
from collections.abc import Iterable, Sequence
from typing import Any

import jax
import numpy as np

from rsajax.config import ListenerConfig, NetworkConfig, SpeakerConfig
from rsajax.data import pretrained, survey
from rsajax.data.rounds import Rounds, labeled
from rsajax.runs import parts
from rsajax.runs.job import Job
from rsajax.training import checkpoints, devices, loop, memory_task
from rsajax.training.steps import Task
from rsajax.training.tasks import ListenerTask, SpeakerTask

_FEWEST_DEV_ROUNDS = 1500  # with fewer, chance picks the epoch to keep


def train(job: Job, configs: Sequence[NetworkConfig], seeds: Iterable[int]) -> None:
    """Trains each config with each seed, side by side. The configs differ only in their rates."""
    members = {
        parts.folder(job.workdir, config, seed): (config, seed)
        for seed in seeds
        for config in configs
    }
    config = configs[0]
    if config.memory == "survey":
        fill_memory(job, config)
    if isinstance(config, ListenerConfig) and config.pretrained and devices.is_leader():
        _keep_encoder(job, config)
    checkpoints.await_other_processes()
    own = {folder: members[folder] for folder in devices.own_share(list(members))}
    if not all(map(loop.is_trained, own)):
        title = "Listeners" if isinstance(config, ListenerConfig) else "Speakers"
        loop.fit(_task(job, config), own, title=title)
    checkpoints.await_other_processes()


def _task(job: Job, config: NetworkConfig) -> Task:
    train = _portion(job.corpus.train, config.share)
    dev = _portion(job.corpus.dev, config.share, least=_FEWEST_DEV_ROUNDS)
    if isinstance(config, SpeakerConfig):
        speaker = parts.speaker(job.workdir, config, seeds=())
        return SpeakerTask.of(speaker, train, dev, _embeddings(job, config))
    assert isinstance(config, ListenerConfig)
    if config.pretrained:
        given = {
            "transformer": checkpoints.load(parts.encoder_path(job.workdir, config))["weights"]
        }
    else:
        given = _embeddings(job, config)
    if config.labels == "choice":
        dev = labeled(dev, "choice")
    listener = parts.listener(job.workdir, config, seeds=())
    return ListenerTask.of(listener, labeled(train, config.labels), dev, {"encoder": given})


def _portion(rounds: Rounds, share: float, *, least: int = 1) -> Rounds:
    """Random rounds, the same every time. A larger share includes every smaller one."""
    order = np.random.default_rng(0).permutation(len(rounds))
    return rounds[np.sort(order[: max(least, round(share * len(rounds)))])]


def _embeddings(job: Job, config: NetworkConfig) -> dict[str, Any]:
    """GloVe's vectors at the network's width, and NaN for the words that it lacks."""
    if job.word_vectors is None or not config.glove:
        return {}
    vectors, found = job.word_vectors
    logging.getLogger("rsajax").info("GloVe has %d of the %d tokens.", found.sum(), len(found))
    if vectors.shape[1] > config.width:
        *_, directions = np.linalg.svd(vectors, full_matrices=len(vectors) < config.width)
        vectors = vectors @ directions[: config.width].T
    table = np.full((len(found), config.width), np.nan, np.float32)
    table[found, : vectors.shape[1]] = vectors[found]
    return {"embed": {"embedding": table}}


def fill_memory(job: Job, config: NetworkConfig) -> None:
    """Every agent of a workdir shares one memory for a kind of features: it is common ground."""
    folder = parts.memory_folder(job.workdir, config)
    if (folder / "filled").exists() or not devices.is_leader():
        return
    task = memory_task.MemoryTask.of(survey.load(simulated=job.simulated), config.features)
    loop.fit(task, {folder: (memory_task.TRAINING, 0)}, title="Memory")
    params = loop.load(folder).params
    contents = jax.jit(memory_task.MemoryTask.fill)(task, params)
    about = _as_array(words=task.vocabulary.words, name_length=task.network.name_length)
    checkpoints.save(
        folder / "filled", {"params": params, "contents": vars(contents), "about": about}
    )


def _keep_encoder(job: Job, config: ListenerConfig) -> None:
    """Copies a pretrained encoder into the workdir, so that the run needs no download again."""
    path = parts.encoder_path(job.workdir, config)
    if not path.exists():
        source = pretrained.load(config.pretrained)
        sizes = dataclasses.asdict(source.config)
        about = _as_array(sizes=sizes, tokenizer=source.tokenizer.definition)
        checkpoints.save(
            path, {"weights": source.weights, "word_table": source.word_table, "about": about}
        )


def _as_array(**content: Any) -> np.ndarray:
    """JSON as bytes, which a checkpoint can hold and check along with the weights."""
    return np.frombuffer(json.dumps(content).encode(), np.uint8)
