"""Agents from what a workdir holds."""

import dataclasses
import json
from collections.abc import Iterable
from typing import Any

import jax
import numpy as np
from etils import epath

from rsajax.agents import alternatives
from rsajax.agents.dyad import Dyad
from rsajax.agents.neural.listener import NeuralListener
from rsajax.agents.neural.perception import Perception, Recollection
from rsajax.agents.neural.speaker import NeuralSpeaker
from rsajax.config import Config, ListenerConfig, NetworkConfig, SpeakerConfig
from rsajax.data.tokens import Vocabulary
from rsajax.errors import UserError
from rsajax.networks import listener as assembly
from rsajax.networks.color_memory import ColorMemory, Filled
from rsajax.networks.speaker import Speaker
from rsajax.runs import format_1
from rsajax.runs.workdir import Workdir
from rsajax.training import checkpoints, loop
from rsajax.training.steps import Params

JOINT = "joint"


def dyad(workdir: Workdir, config: Config, seed: int) -> Dyad:
    """Without what scoring dev will fit."""
    seeds = config.network_seeds(seed)
    listeners = tuple(listener(workdir, each, seeds) for each in config.listeners)
    own = speaker(workdir, config.speaker, seeds)
    if config.joint:
        pairs = [jax.device_put(loop.load(workdir.stage_folder(JOINT, n)).params) for n in seeds]
        first = tuple(format_1.listener_weights(pair["listener"]) for pair in pairs)
        listeners = dataclasses.replace(listeners[0], copies=first), *listeners[1:]
        own = dataclasses.replace(own, copies=tuple(pair["speaker"] for pair in pairs))
    return Dyad(
        listeners, own, alternatives.beams(own, config.beam_size), config.alpha, config.repeats
    )


def weights_of(workdir: Workdir, config: Config, seed: int) -> list[epath.Path]:
    """The checkpoints of a dyad's listeners and speakers."""
    seeds = config.network_seeds(seed)
    folders = [workdir.network_folder(each, n) for each in config.networks for n in seeds]
    folders += [workdir.stage_folder(JOINT, n) for n in seeds if config.joint]
    return [folder / "weights" for folder in folders]


def listener(workdir: Workdir, config: ListenerConfig, seeds: Iterable[int]) -> NeuralListener:
    """With the weights of these seeds. Training starts from one with none."""
    path = _assets_path(workdir, config)
    reader = assembly.reader_of(
        config, workdir.vocabulary, checkpoints.load(path) if path else None
    )
    network = assembly.assemble(config, reader, **workdir.manifest["data"]["features"])
    copies = _weights(workdir, config, seeds)
    if workdir.began_in_format_1:
        copies = tuple(map(format_1.listener_weights, copies))
    return NeuralListener(network, reader, perception(workdir, config), copies)


def speaker(workdir: Workdir, config: SpeakerConfig, seeds: Iterable[int]) -> NeuralSpeaker:
    network, copies = Speaker(config, len(workdir.vocabulary)), _weights(workdir, config, seeds)
    return NeuralSpeaker(network, workdir.vocabulary, perception(workdir, config), copies)


def perception(workdir: Workdir, config: NetworkConfig) -> Perception:
    if config.memory != "survey":
        return Perception(config.features)
    stored = checkpoints.load(workdir.memory_folder(config) / "filled")
    about = json.loads(stored["about"].tobytes())
    vocabulary = Vocabulary.from_json(about["words"])
    network = ColorMemory(len(vocabulary), about["name_length"])
    params, contents = jax.device_put((stored["params"], Filled(**stored["contents"])))
    return Perception(config.features, Recollection(network, vocabulary, params, contents))


def fetch_assets(workdir: Workdir, listeners: Iterable[ListenerConfig]) -> dict[epath.Path, Any]:
    """What encoders need that the workdir lacks, by where it belongs."""
    paths = {_assets_path(workdir, config): config for config in listeners}
    return {
        path: config.parts["encoder"].code.fetch(**_encoder_settings(config))  # type: ignore
        for path, config in paths.items()
        if path and not checkpoints.exists(path)
    }


def _assets_path(workdir: Workdir, config: ListenerConfig) -> epath.Path | None:
    fetches = hasattr(config.parts["encoder"].code, "fetch")
    return workdir.assets_path(_encoder_settings(config)) if fetches else None


def _encoder_settings(config: ListenerConfig) -> dict[str, object]:
    return {name: getattr(config, name) for name in config.parts["encoder"].settings}


def _weights(workdir: Workdir, config: NetworkConfig, seeds: Iterable[int]) -> tuple[Params, ...]:
    copies = []
    for folder in (workdir.network_folder(config, seed) for seed in seeds):
        trained = loop.load(folder)
        if trained.best_epoch < 0:
            raise UserError(
                f"The network in {folder} diverged in its first epoch; "
                "train again with a lower learning rate."
            )
        copies.append(jax.device_put(jax.tree.map(_widened, trained.params)))
    return tuple(copies)


def _widened(weights: np.ndarray) -> np.ndarray:
    """The run in the package stores half precision."""
    return weights.astype(np.float32) if weights.dtype == np.float16 else weights
