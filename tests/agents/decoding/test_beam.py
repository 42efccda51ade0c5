import functools
import itertools

import jax
import numpy as np
import pytest
from scipy.special import log_softmax
from table_decoder import BEFORE, TableDecoder

from rsajax.agents.decoding import beam

MAX_WORDS, CONTEXTS = 3, 5
ALPHABETS = {
    "one group": {"words": (4, 5, 6)},
    "three groups": {"words": (4, 37, 69)},
    "it starts with its end, in the second group": {"words": (0, 33, 64), "start": 40, "end": 40},
}


@pytest.fixture(scope="module", params=ALPHABETS)
def model(request):
    return TableDecoder.random(CONTEXTS, **ALPHABETS[request.param], spread=2)


def search(model, beam_size, tiles):
    def up_to_end(row):
        length = row.index(model.alphabet.end) + 1
        assert set(row[length:]) <= {model.alphabet.end}
        return tuple(row[:length])

    options = {"beam_size": beam_size, "max_words": MAX_WORDS, "tiles": tiles}
    compiled = jax.jit(functools.partial(beam.search_batch, **options))
    tokens, scores = compiled(model, np.arange(CONTEXTS))
    return [
        {up_to_end(row): s for row, s in zip(*found, strict=True) if s > -np.inf}
        for found in zip(tokens.tolist(), scores.tolist(), strict=True)
    ]


def score(model, context, tokens):
    padded = (BEFORE, model.alphabet.start, *tokens)
    return sum(
        log_softmax(model.logits[context][padded[i : i + 2]].astype(float))[token]
        for i, token in enumerate(tokens)
    )


def plain_search(model, context, beam_size):
    kept, end = [()], model.alphabet.end
    while any(end not in tokens for tokens in kept):
        grown = [tokens for tokens in kept if end in tokens]
        for tokens in (tokens for tokens in kept if end not in tokens):
            following = (*model.words * (len(tokens) < MAX_WORDS), *[end] * bool(tokens))
            grown += [(*tokens, token) for token in following]
        kept = sorted(grown, key=lambda tokens: -score(model, context, tokens))[:beam_size]
    return kept


def test_a_wide_beam_equals_exhaustive_search(model):
    every = [
        (*words, model.alphabet.end)
        for length in range(1, MAX_WORDS + 1)
        for words in itertools.product(model.words, repeat=length)
    ]
    for context, found in enumerate(search(model, beam_size=len(every) + 3, tiles=[16])):
        assert list(found) == sorted(every, key=lambda tokens: -score(model, context, tokens))
        assert found == pytest.approx(
            {tokens: score(model, context, tokens) for tokens in every}, abs=1e-5
        )


@pytest.mark.slow
@pytest.mark.parametrize(("beam_size", "tiles"), [(1, [2]), (4, [4, 2]), (9, [64])])
def test_a_narrow_beam_equals_the_plain_algorithm(model, beam_size, tiles):
    expected = [plain_search(model, context, beam_size) for context in range(CONTEXTS)]
    assert [list(found) for found in search(model, beam_size, tiles)] == expected
