"""Trains what a workdir lacks: listeners, speakers and their memories."""

import json
import logging
from collections.abc import Iterable, Sequence

import jax
import numpy as np
from etils import epath

from rsajax.compiling import in_float32
from rsajax.config import Config, ListenerConfig, NetworkConfig, SpeakerConfig
from rsajax.data import survey
from rsajax.data.rounds import Rounds, labeled, natural
from rsajax.runs import loading, provenance
from rsajax.runs.job import Epoch, Job
from rsajax.training import checkpoints, devices, loop, memory_task
from rsajax.training.listener_task import ListenerTask
from rsajax.training.speaker_task import SpeakerTask
from rsajax.training.steps import Curves, Params, Task
lazy from rsajax.data.everyday import echoes  # with SciPy, which other models start without

_FEWEST_DEV_ROUNDS = 1500  # with fewer, chance picks the epoch to keep
_ENOUGH_DEV_ROUNDS = 4000


def train(job: Job, configs: Sequence[NetworkConfig], seeds: Iterable[int]) -> None:
    """Trains each config with each seed, side by side. The configs differ only in their rates."""
    workdir, config, basis = job.workdir, configs[0], []
    if config.memory == "survey":
        fill_memory(job, config)
        basis.append(workdir.memory_folder(config) / "filled")
    checkpoints.await_other_processes()
    everyone = [(each, seed) for seed in seeds for each in configs]
    own = {workdir.network_folder(*member): member for member in devices.own_share(everyone)}
    role = "listener" if isinstance(config, ListenerConfig) else "speaker"

    def watch(folder: epath.Path, epoch: int, figures: Curves) -> None:
        if job.on_epoch:
            accuracy = figures.dev_merit if role == "listener" else None
            job.on_epoch(Epoch(role, *own[folder], epoch, *figures[:2], accuracy, folder))

    if untrained(job, dict.fromkeys(own, basis)):
        loop.fit(_task(job, config), own, title=f"{role.capitalize()}s", watch=watch)
    checkpoints.await_other_processes()


def untrained(job: Job, bases: dict[epath.Path, list[epath.Path]]) -> list[epath.Path]:
    """Those of the folders that hold no weights trained on their basis as it now is."""
    return [
        folder
        for folder, basis in bases.items()
        if provenance.renew(job.workdir, folder / "weights", basis, whole_folder=True)
    ]


def untrained_stage(job: Job, stage: str, config: Config) -> dict[int, epath.Path]:
    """This process's seeds that lack a stage on top of their dyad, with its folders."""
    seeds = {job.workdir.stage_folder(stage, n): n for n in devices.own_share(range(config.seeds))}
    bases = {folder: loading.weights_of(job.workdir, config, n) for folder, n in seeds.items()}
    return {seeds[folder]: folder for folder in untrained(job, bases)}


@in_float32
def fill_memory(job: Job, config: NetworkConfig) -> None:
    """Every agent of a workdir shares one memory for a kind of features: it is common ground."""
    folder = job.workdir.memory_folder(config)
    if not (devices.is_leader() and provenance.renew(job.workdir, folder / "filled", [])):
        return
    task = memory_task.MemoryTask.of(survey.load(simulated=job.corpus.simulated), config.features)
    loop.fit(task, {folder: (memory_task.TRAINING, 0)}, title="Memory")
    params = loop.load(folder).params
    contents = jax.jit(memory_task.MemoryTask.fill)(task, params)
    about = {"words": task.vocabulary.to_json(), "name_length": task.network.name_length}
    as_bytes = np.frombuffer(json.dumps(about).encode(), np.uint8)
    stored = {"params": params, "contents": vars(contents), "about": as_bytes}
    checkpoints.save(folder / "filled", stored)


def _task(job: Job, config: NetworkConfig) -> Task:
    train = job.corpus.train
    if isinstance(config, SpeakerConfig):
        speaker = loading.speaker(job.workdir, config, seeds=())
        train = portion(natural(train), config.share)
        dev = judges(job, config, len(train))
        return SpeakerTask.of(speaker, train, dev, _embeddings(job, config))
    assert isinstance(config, ListenerConfig)
    listener = loading.listener(job.workdir, config, seeds=())
    train = labeled(portion(train, config.share), config.labels)
    if config.echoes:
        if (recipe := (config.share, config.labels, config.echoes)) not in job.echoed:
            job.echoed[recipe] = echoes.extended(train, config.echoes, job.workdir.vocabulary)
        train = job.echoed[recipe]
    dev = judges(job, config, len(train))
    if config.labels == "choice":
        dev = labeled(dev, "choice")
    return ListenerTask.of(listener, config, train, dev, _embeddings(job, config))


def judges(job: Job, config: NetworkConfig, rounds_an_epoch: int) -> Rounds:
    """The rounds of dev that choose the epoch to keep: few enough to cost little beside it."""
    dev = portion(job.corpus.dev, config.share, least=_FEWEST_DEV_ROUNDS)
    # Sweeps and reports read the curves to a tenth of a point, and a curve must end as it began.
    if job.workdir.manifest["experiment"]["command"] != "train" or job.workdir.began_in_format_1:
        return dev
    return portion(dev, max(_ENOUGH_DEV_ROUNDS, rounds_an_epoch // 4) / len(dev))


def portion(rounds: Rounds, share: float, *, least: int = 1) -> Rounds:
    """Random rounds, the same every time. A larger share includes every smaller one."""
    order = np.random.default_rng(0).permutation(len(rounds))
    return rounds[np.sort(order[: max(least, round(share * len(rounds)))])]


def _embeddings(job: Job, config: NetworkConfig) -> Params:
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
