import itertools

import jax
import jax.numpy as jnp
import numpy as np
import pytest

from rsajax.agents.beam import Decoder, beam_search
from rsajax.data.tokens import END, PAD, START

WORDS, MAX_WORDS, CONTEXTS = (4, 5, 6), 3, 5
# Logits by context and by the last two tokens.
LOGITS = np.random.default_rng(0).normal(size=(CONTEXTS, 7, 7, 7)).astype(np.float32) * 2
LOG_PROBS = np.asarray(jax.nn.log_softmax(LOGITS))


def search(beam_size, tile):
    decoder = Decoder(
        initial=jnp.full(CONTEXTS, PAD, jnp.int32),
        prepare=lambda context, previous: jnp.asarray(LOGITS)[context, previous],
        step=lambda logits, token: (token, logits[jnp.arange(len(token)), token]),
    )
    tokens, scores = beam_search(decoder, beam_size=beam_size, max_words=MAX_WORDS, tile=tile)
    return [
        {tuple(t for t in row if t != PAD): s for row, s in zip(*beam, strict=True) if s > -np.inf}
        for beam in zip(tokens.tolist(), scores.tolist(), strict=True)
    ]


def score(context, tokens):
    padded = (PAD, START, *tokens)
    return sum(LOG_PROBS[context][padded[i : i + 3]] for i in range(len(tokens)))


def plain_search(context, beam_size):
    beam = [()]
    while any(END not in tokens for tokens in beam):
        grown = [tokens for tokens in beam if END in tokens]
        for tokens in (tokens for tokens in beam if END not in tokens):
            following = (*WORDS * (len(tokens) < MAX_WORDS), *[END] * bool(tokens))
            grown += [(*tokens, token) for token in following]
        beam = sorted(grown, key=lambda tokens: -score(context, tokens))[:beam_size]
    return beam


def test_a_wide_beam_equals_exhaustive_search():
    every = [(*w, END) for n in range(1, MAX_WORDS + 1) for w in itertools.product(WORDS, repeat=n)]
    for context, found in enumerate(search(beam_size=len(every) + 3, tile=16)):
        assert list(found) == sorted(every, key=lambda tokens: -score(context, tokens))
        assert found == pytest.approx(
            {tokens: score(context, tokens) for tokens in every}, abs=1e-5
        )


@pytest.mark.parametrize(("beam_size", "tile"), [(1, 2), (4, 3), (9, 64)])
def test_a_narrow_beam_equals_the_plain_algorithm(beam_size, tile):
    expected = [plain_search(context, beam_size) for context in range(CONTEXTS)]
    assert [list(found) for found in search(beam_size, tile)] == expected
