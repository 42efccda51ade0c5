import collections
import dataclasses

import jax
import jax.numpy as jnp
import numpy as np

from rsajax.agents import sampling
from rsajax.agents.beam import Decoder
from rsajax.data.rounds import from_lists
from rsajax.data.tokens import END, PAD, START, UNKNOWN

# The words lie in two blocks of the vocabulary, and all others are impossible.
WORDS, SIZE, MAX_WORDS, COUNT = (4, 31, 32, 39), 40, 2, 20_000
LOGITS = np.full((2, SIZE, SIZE, SIZE), -np.inf, np.float32)  # by context and the last two tokens
LOGITS[..., [PAD, END, UNKNOWN, *WORDS]] = np.random.default_rng(0).normal(size=(2, SIZE, SIZE, 7))


def exact(context):
    def chance(history, token, allowed):
        weights = np.exp(LOGITS[context][history])
        return weights[token] / weights[list(allowed)].sum()

    chances = {}
    for first in WORDS:
        opening = chance((PAD, START), first, WORDS)
        for second in (END, *WORDS):
            tokens = (first, END, PAD) if second == END else (first, second, END)
            chances[tokens] = opening * chance((START, first), second, (END, *WORDS))
    return chances


def test_samples_have_the_speakers_distribution_over_what_is_sayable():
    model = Decoder(
        initial=jnp.full(2, PAD),
        prepare=lambda context, previous: jnp.asarray(LOGITS)[context, previous],
        step=lambda logits, token: (token, logits[jnp.arange(len(token)), token]),
    )
    options = {"count": COUNT, "max_words": MAX_WORDS, "tile": 3000}
    tokens = jax.jit(lambda key: sampling.sample(model, key, **options))(jax.random.key(0))
    for context, rows in enumerate(tokens.tolist()):
        counts, chances = collections.Counter(map(tuple, rows)), exact(context)
        assert counts.keys() <= chances.keys()
        for utterance, chance in chances.items():
            assert abs(counts[utterance] - COUNT * chance) < 4 * np.sqrt(COUNT * chance)


def test_a_speaker_with_no_doubt_says_its_likeliest_words_for_each_color(demo_run):
    rounds = from_lists(["", ""], [["red", "lime", "blue"], ["yellow", "purple"]])
    speaker, random = demo_run.dyad.speaker, np.random.default_rng(0)
    (params,) = jax.tree.map(
        lambda weights: random.standard_normal(weights.shape, np.float32) / 4, speaker.copies
    )
    sharp = params | {"output": jax.tree.map(lambda weights: 1e5 * weights, params["output"])}
    speaker = dataclasses.replace(speaker, copies=(sharp,))
    said = sampling.alternatives(speaker, rounds, count=64, random=random)
    likeliest = np.array(speaker.alternatives(rounds, beam_size=1).tolist(), object)
    assert len(set(likeliest.ravel())) == 6  # one of them None, for the color that is absent
    assert said.tolist() == likeliest.repeat(64, axis=-1).tolist()
