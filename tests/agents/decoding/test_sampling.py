import collections
import dataclasses
import functools

import jax
import numpy as np
import pytest
from table_decoder import BEFORE, TableDecoder

from rsajax import agents
from rsajax.agents.decoding import sampling
from rsajax.data.rounds import from_lists

# The words lie in two blocks of the alphabet, and all others are impossible.
WORDS, MAX_WORDS, COUNT = (4, 31, 32, 39), 2, 20_000


def exact(model, context):
    def chance(history, token, allowed):
        weights = np.exp(model.logits[context][history])
        return weights[token] / weights[list(allowed)].sum()

    chances, start, end = {}, model.alphabet.start, model.alphabet.end
    for first in WORDS:
        opening = chance((BEFORE, start), first, WORDS)
        for second in (end, *WORDS):
            chances[first, second, end] = opening * chance((start, first), second, (end, *WORDS))
    return chances


@pytest.mark.parametrize("tokens", [{}, {"start": 35, "end": 35}], ids=["usual", "start is end"])
def test_samples_have_the_speakers_distribution_over_what_is_sayable(tokens):
    model = TableDecoder.random(2, WORDS, **tokens)
    sample = functools.partial(sampling.sample_batch, count=COUNT, max_words=MAX_WORDS, tile=3000)
    for context, rows in enumerate(jax.jit(sample)(model, np.arange(2), jax.random.key(0))):
        counts, chances = collections.Counter(map(tuple, rows.tolist())), exact(model, context)
        assert counts.keys() <= chances.keys()
        for utterance, chance in chances.items():
            assert abs(counts[utterance] - COUNT * chance) < 4 * np.sqrt(COUNT * chance)


def test_a_speaker_with_no_doubt_says_its_likeliest_words_for_each_color(demo_run):
    rounds = from_lists(["", ""], [["red", "lime", "blue"], ["yellow", "purple"]])
    speaker, random = demo_run.speaker, np.random.default_rng(0)
    (params,) = jax.tree.map(
        lambda weights: random.standard_normal(weights.shape, np.float32) / 4, speaker.copies
    )
    sharp = params | {"output": jax.tree.map(lambda weights: 1e5 * weights, params["output"])}
    speaker = dataclasses.replace(speaker, copies=(sharp,))
    said = agents.samples(speaker, 64, seed=random)(rounds)
    likeliest = np.array(agents.beams(speaker, 1)(rounds).tolist(), object)
    assert len(set(likeliest.ravel())) == 6  # one of them None, for the color that is absent
    assert said.tolist() == likeliest.repeat(64, axis=-1).tolist()
