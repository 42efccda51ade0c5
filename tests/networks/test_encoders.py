import flax.linen as nn
import jax
import jax.numpy as jnp
import numpy as np
import pytest
from scipy.special import softmax

from rsajax.compiling import round_up
from rsajax.data.batches import NONE, Layout
from rsajax.data.tokens import Vocabulary
from rsajax.networks.encoders import Encoded, PaddingReader

WORDS = ["dark", "blue", "the", "one", "not"]


class Mixer(nn.Module):
    """Each state depends on its place, and on every token that the mask lets through."""

    @nn.compact
    def __call__(self, tokens, mask):
        states = nn.Embed(16, 4)(tokens) * (1 + jnp.arange(tokens.shape[1])[:, None] / 10)
        return states + states.mean(axis=1, keepdims=True, where=mask[..., None])


@pytest.mark.parametrize(("size", "enlarge"), [(4, int), (500, round_up)])
def test_a_padded_module_gives_each_utterance_what_it_would_alone(size, enlarge):
    random, module = np.random.default_rng(0), Mixer()
    texts = [" ".join(random.choice(WORDS, words)) for words in (0, 7, 2, 40, 8, 2, 31, 7, 2)]
    reader = PaddingReader(Vocabulary.build(WORDS * 9), module)
    text, _ = reader.read(texts)
    variables = jax.jit(module.init)(jax.random.key(0), np.ones((1, 1), int), np.ones((1, 1), bool))
    together, alone, seen = jax.jit(reader.network.apply), jax.jit(module.apply), []
    for batch in reader.pack(text.length, size, enlarge):
        layout = batch.layout
        summary, states = jax.device_get(together(variables, text.rows(batch), layout, None))
        assert np.isfinite(states).all()
        for slot in np.flatnonzero(batch.example != NONE):
            seen.append(example := batch.example[slot])
            tokens = text.flat[None, text.start[example] :][:, : text.length[example]]
            expected = np.asarray(alone(variables, tokens, np.ones(tokens.shape, bool)))[0]
            own = (layout.owner == slot) & (layout.position != NONE)
            np.testing.assert_allclose(states[own], expected, atol=1e-5)
            np.testing.assert_allclose(summary[slot], expected[-1], atol=1e-5)
    assert sorted(seen) == list(range(len(text.length)))


@pytest.mark.parametrize("spread", [1, 1000])
def test_attention_is_a_softmax_over_each_utterances_own_tokens(spread):
    # The rows are in no order, some are padding, and the last utterance is padding too.
    owner, position = np.array([[1, 0, 2, 0, 0, 1, 0, 2], [0, 0, 0, 2, NONE, 1, 1, NONE]])
    random = np.random.default_rng(0)
    states, logits = random.normal(size=(8, 5)), spread * random.normal(size=(8, 2))
    encoded = Encoded(np.zeros((4, 5)), states, Layout(owner, position, np.array([3, 5, 2, 0])))
    means = np.asarray(jax.jit(Encoded.attend)(encoded, logits))
    for utterance in range(3):
        own = (owner == utterance) & (position != NONE)
        expected = softmax(logits[own], axis=0).T @ states[own]
        np.testing.assert_allclose(means[utterance], expected, atol=1e-5)
    assert np.isfinite(means).all()
