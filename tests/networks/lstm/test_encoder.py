import dataclasses

import flax.linen as nn
import jax
import numpy as np
import pytest

from rsajax.data.tokens import END
from rsajax.networks.lstm import packing
from rsajax.networks.lstm.encoder import project

LAYOUT = packing.pack(np.array([3, 1, 9, 4]), size=4, lanes=2)[0].layout
TOKENS = np.random.default_rng(0).choice([0, 2, 3, 9], len(LAYOUT.owner))


class Projection(nn.Module):
    vocabulary_size: int

    @nn.compact
    def __call__(self, layout, rate):
        embed, layer = nn.Embed(self.vocabulary_size, 32), nn.Dense(3)
        return project(self, embed, layer, TOKENS, layout, rate), layer(embed(TOKENS))


def projected_and_plain(vocabulary_size, words, rate):
    network, layout = Projection(vocabulary_size), dataclasses.replace(LAYOUT, words=words)
    (parts, plain), _ = jax.jit(network.init_with_output)(jax.random.key(0), layout, rate)
    return np.concatenate(parts), plain


@pytest.mark.parametrize(("vocabulary_size", "words"), [(10, 10), (10, 50), (99, 4), (99, 50)])
def test_projecting_each_word_once_equals_projecting_each_row(vocabulary_size, words):
    np.testing.assert_allclose(*projected_and_plain(vocabulary_size, words, None), atol=1e-6)


def test_a_word_loses_the_same_units_throughout_a_batch_and_the_end_loses_none():
    dropped, plain = projected_and_plain(99, 4, 0.5)
    assert len(np.unique(dropped, axis=0)) == 4
    assert np.isclose(dropped, plain).all(axis=1).tolist() == (TOKENS <= END).tolist()
