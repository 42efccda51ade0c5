"""Agents from a workdir's parts, each of which is filed under the fingerprint of its config.

Models that share a part, such as a speaker or its alternatives, thus find it already made.
"""

import json
from collections.abc import Iterable
from typing import Any

import jax
from etils import epath

from rsajax.agents.dyad import Dyad
from rsajax.agents.listener import LiteralListener
from rsajax.agents.perception import Perception, Recollection
from rsajax.agents.readers import NgramReader, PretrainedReader, Reader, WordReader
from rsajax.agents.speaker import LiteralSpeaker
from rsajax.config import Config, ListenerConfig, NetworkConfig, SpeakerConfig
from rsajax.data.pretrained import EncoderConfig, Tokenizer
from rsajax.data.tokens import Vocabulary
from rsajax.errors import UserError
from rsajax.networks.color_memory import ColorMemory, Filled
from rsajax.runs.workdir import Workdir
from rsajax.training import checkpoints, loop


def folder(workdir: Workdir, config: NetworkConfig, seed: int) -> epath.Path:
    kind = "listeners" if isinstance(config, ListenerConfig) else "speakers"
    if config.memory == "game":  # that memory is a stage on top of the plain network
        config = config.replace(memory="none")
    return workdir.path / kind / config.fingerprint / f"seed_{seed}"


def memory_folder(workdir: Workdir, config: NetworkConfig) -> epath.Path:
    return workdir.path / "memories" / config.features


def encoder_path(workdir: Workdir, config: ListenerConfig) -> epath.Path:
    return workdir.path / "encoders" / ListenerConfig(pretrained=config.pretrained).fingerprint


def dyad(workdir: Workdir, config: Config, seed: int) -> Dyad:
    seeds = config.network_seeds(seed)
    listeners = tuple(listener(workdir, each, seeds) for each in config.listeners)
    return Dyad(config, listeners, speaker(workdir, config.speaker, seeds))


def listener(workdir: Workdir, config: ListenerConfig, seeds: Iterable[int]) -> LiteralListener:
    """The listener with the weights of these seeds. Training starts from one with none."""
    copies = _weights(workdir, config, seeds)
    return LiteralListener(config, _reader(workdir, config), perception(workdir, config), copies)


def speaker(workdir: Workdir, config: SpeakerConfig, seeds: Iterable[int]) -> LiteralSpeaker:
    copies = _weights(workdir, config, seeds)
    return LiteralSpeaker(config, workdir.vocabulary, perception(workdir, config), copies)


def perception(workdir: Workdir, config: NetworkConfig) -> Perception:
    if config.memory != "survey":
        return Perception(config.features)
    stored = checkpoints.load(memory_folder(workdir, config) / "filled")
    about = json.loads(stored["about"].tobytes())
    vocabulary = Vocabulary(about["words"])
    network = ColorMemory(len(vocabulary), about["name_length"])
    params, contents = jax.device_put((stored["params"], Filled(**stored["contents"])))
    return Perception(config.features, Recollection(network, vocabulary, params, contents))


def _reader(workdir: Workdir, config: ListenerConfig) -> Reader:
    if not config.pretrained:
        return NgramReader(workdir.vocabulary) if config.ngrams else WordReader(workdir.vocabulary)
    stored = checkpoints.load(encoder_path(workdir, config))
    about = json.loads(stored["about"].tobytes())
    sizes, tokenizer = EncoderConfig(**about["sizes"]), Tokenizer(about["tokenizer"])
    return PretrainedReader(sizes, tokenizer, stored["word_table"])


def _weights(workdir: Workdir, config: NetworkConfig, seeds: Iterable[int]) -> tuple[Any, ...]:
    copies = []
    for seed in seeds:
        trained = loop.load(folder(workdir, config, seed))
        if trained.best_epoch < 0:
            raise UserError(
                f"The network in {folder(workdir, config, seed)} diverged in its first epoch; "
                "train again with a lower learning rate."
            )
        copies.append(jax.device_put(trained.params))
    return tuple(copies)
