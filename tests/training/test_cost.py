"""An odd round or a large vocabulary costs its own share. Shapes are counted; nothing is timed."""

import dataclasses

import jax
import numpy as np
import pytest

from rsajax.agents.decoding import beam
from rsajax.agents.neural.listener import NeuralListener
from rsajax.agents.neural.perception import Perception
from rsajax.agents.neural.speaker import LSTMDecoder, NeuralSpeaker
from rsajax.agents.utterances import Utterances
from rsajax.config import ListenerConfig, SpeakerConfig
from rsajax.data.rounds import ABSENT
from rsajax.data.tokens import SPECIALS, Vocabulary
from rsajax.networks import listener as assembly
from rsajax.networks.speaker import Speaker
from rsajax.training.listener_task import ListenerTask
from rsajax.training.speaker_task import SpeakerTask


def speaker_of(vocabulary):
    return NeuralSpeaker(Speaker(SpeakerConfig(), len(vocabulary)), vocabulary, Perception("rgb"))


def tasks(train, dev):
    config, vocabulary = ListenerConfig(), Vocabulary.build(dev.utterances)
    reader = assembly.reader_of(config, vocabulary)
    network = assembly.assemble(config, reader, parts=1, feature_size=3)
    yield ListenerTask.of(
        NeuralListener(network, reader, Perception("rgb")), config, train, dev, {}
    )
    yield SpeakerTask.of(speaker_of(vocabulary), train, dev, {})


def test_one_utterance_of_500_words_costs_its_own_tokens(demo):
    said = demo.train.utterances.copy()
    said[7] = "blue " * 500
    wordy = dataclasses.replace(demo.train, utterances=said)
    for usual, odd in zip(tasks(demo.train, demo.dev), tasks(wordy, demo.dev), strict=True):
        before, after = (sum(lot.batch.layout.owner.size for lot in t.plan) for t in (usual, odd))
        assert before + 400 < after < 1.02 * before + 550


def test_one_round_of_64_costs_its_own_referents(demo):
    referents = np.pad(demo.train.referents, ((0, 0), (0, 61)), constant_values=ABSENT)
    referents[7] = np.arange(64)
    crowded = dataclasses.replace(demo.train, referents=referents)
    for usual, odd in zip(tasks(demo.train, demo.dev), tasks(crowded, demo.dev), strict=True):
        before, after = (sum(x.batch.example.size * x.width for x in t.plan) for t in (usual, odd))
        assert after < 1.02 * before + 64


@pytest.mark.parametrize("size", [20_000, 60_000])
def test_a_large_vocabulary_keeps_a_bounded_number_of_logits(demo, size, monkeypatch):
    speaker = speaker_of(Vocabulary((*SPECIALS, *(f"w{n}" for n in range(size)))))
    contexts = []

    def search(options, decoder, chunk):
        contexts.append(len(chunk.values))
        return np.zeros((2, len(chunk.values), 15))

    monkeypatch.setattr(beam, "_compiled", lambda *args: tuple(search(*args)))
    beam.search(LSTMDecoder(speaker.network, None, None), speaker.contexts(demo.dev), beam_size=15)
    assert sum(contexts) >= len(demo.dev)
    assert 4 * max(contexts) * 15 * size < 40e6
    script, _ = speaker.scripts(Utterances.of(demo.dev.utterances))[0]
    assert 4 * len(jax.tree.leaves(script)[0]) * size < 50e6
