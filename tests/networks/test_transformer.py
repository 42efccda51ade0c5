import jax
import numpy as np
import pytest

from rsajax.data.pretrained import EncoderConfig
from rsajax.networks.transformer import Encoder

CONFIG = EncoderConfig(
    vocab_size=11,
    hidden_size=8,
    num_hidden_layers=2,
    num_attention_heads=2,
    intermediate_size=12,
    max_position_embeddings=6,
)
TABLE = np.random.default_rng(0).normal(size=(11, 8)).astype(np.float32)
# Three utterances of three tokens, then padding.
TOKENS = np.array([1, 5, 2, 1, 7, 2, 9, 3, 4, 0, 0, 0])
POSITIONS = np.array([0, 1, 2] * 3 + [-1] * 3)
SEGMENTS = np.repeat([0, 1, 2, -1], 3)
PACKED = TOKENS, POSITIONS, SEGMENTS
encode = jax.jit(Encoder(CONFIG).apply)


@pytest.fixture(scope="module")
def variables():
    return jax.jit(Encoder(CONFIG).init)(jax.random.key(0), TABLE, *PACKED)


@pytest.mark.slow
def test_packed_in_any_order_equals_alone(variables):
    alone = np.concatenate(
        [encode(variables, TABLE, *(x[at : at + 3] for x in PACKED)) for at in range(0, 12, 3)]
    )
    for order in np.arange(12), np.random.default_rng(0).permutation(12):
        packed = encode(variables, TABLE, *(x[order] for x in PACKED))
        np.testing.assert_allclose(packed, alone[order], atol=1e-5, equal_nan=False)
    in_rows = encode(variables, TABLE, *(x.reshape(2, 6) for x in PACKED))
    np.testing.assert_allclose(in_rows.reshape(12, -1), alone, atol=1e-5)


def test_dropout_follows_its_rate_and_key(variables):
    def dropped(rate, seed):
        return encode(variables, TABLE, *PACKED, dropout=rate, rngs=jax.random.key(seed))

    np.testing.assert_allclose(dropped(0.0, 0), encode(variables, TABLE, *PACKED), atol=1e-5)
    np.testing.assert_array_equal(dropped(0.2, 0), dropped(0.2, 0))
    assert not np.allclose(dropped(0.2, 0), dropped(0.2, 1), atol=0.1)
