import itertools

import jax
import jax.numpy as jnp
import numpy as np
import pytest

from rsajax.agents.beam import Decoder, beam_search
from rsajax.data.tokens import END, PAD, START
from rsajax.networks.speaker import NEVER

MAX_WORDS, CONTEXTS = 3, 5


class Model:
    """Logits by context and by the last two tokens. Special tokens are likely, but never said."""

    def __init__(self, words):
        self.words, size = words, max(words) + 1
        self.logits = 2 * np.random.default_rng(0).normal(size=(CONTEXTS, size, size, size))
        self.logits[..., [token for token in range(4, size) if token not in words]] = NEVER
        self.log_probs = np.asarray(jax.nn.log_softmax(self.logits))


@pytest.fixture(scope="module", params=[(4, 5, 6), (4, 37, 69)], ids=["one group", "three groups"])
def model(request):
    return Model(request.param)


def search(model, beam_size, tiles):
    decoder = Decoder(
        initial=jnp.full(CONTEXTS, PAD, jnp.int32),
        prepare=lambda context, previous: jnp.asarray(model.logits)[context, previous],
        step=lambda logits, token: (token, logits[jnp.arange(len(token)), token]),
    )
    tokens, scores = beam_search(decoder, beam_size=beam_size, max_words=MAX_WORDS, tiles=tiles)
    return [
        {tuple(t for t in row if t != PAD): s for row, s in zip(*beam, strict=True) if s > -np.inf}
        for beam in zip(tokens.tolist(), scores.tolist(), strict=True)
    ]


def score(model, context, tokens):
    padded = (PAD, START, *tokens)
    return sum(model.log_probs[context][padded[i : i + 3]] for i in range(len(tokens)))


def plain_search(model, context, beam_size):
    beam = [()]
    while any(END not in tokens for tokens in beam):
        grown = [tokens for tokens in beam if END in tokens]
        for tokens in (tokens for tokens in beam if END not in tokens):
            following = (*model.words * (len(tokens) < MAX_WORDS), *[END] * bool(tokens))
            grown += [(*tokens, token) for token in following]
        beam = sorted(grown, key=lambda tokens: -score(model, context, tokens))[:beam_size]
    return beam


def test_a_wide_beam_equals_exhaustive_search(model):
    every = [
        (*w, END) for n in range(1, MAX_WORDS + 1) for w in itertools.product(model.words, repeat=n)
    ]
    for context, found in enumerate(search(model, beam_size=len(every) + 3, tiles=[16])):
        assert list(found) == sorted(every, key=lambda tokens: -score(model, context, tokens))
        assert found == pytest.approx(
            {tokens: score(model, context, tokens) for tokens in every}, abs=1e-5
        )


@pytest.mark.parametrize(("beam_size", "tiles"), [(1, [2]), (4, [4, 2]), (9, [64])])
def test_a_narrow_beam_equals_the_plain_algorithm(model, beam_size, tiles):
    expected = [plain_search(model, context, beam_size) for context in range(CONTEXTS)]
    assert [list(found) for found in search(model, beam_size, tiles)] == expected
