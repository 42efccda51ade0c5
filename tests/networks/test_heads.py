import functools

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from scipy.special import expit, softmax

from rsajax import truth
from rsajax.config import SpeakerConfig
from rsajax.data.batches import NONE, Layout
from rsajax.networks import heads, layers
from rsajax.networks.encoders import Encoded
from rsajax.networks.speaker import Speaker
from rsajax.referents import Features

# Three utterances, whose rows are in no order; two rows are padding.
OWNER, POSITION = np.array([[1, 0, 2, 0, 0, 1, 0, 2], [0, 0, 0, 2, NONE, 1, 1, NONE]])
each_head = pytest.mark.parametrize("kind", [heads.Mentions, heads.Projection])


def example(parts=4, size=6):
    """Utterances, each in two contexts of three referents with any number of parts."""
    random, layout = np.random.default_rng(0), Layout(OWNER, POSITION, np.array([3, 5, 2]))
    states = random.normal(size=(8, 5)).astype(np.float32)
    mask = np.arange(parts) < random.integers(1, parts + 1, (3, 2, 3, 1))
    values = random.normal(size=(*mask.shape, size)).astype(np.float32)
    return Encoded(states[layout.last], states, layout), Features(values, mask)


def started(module, *inputs, **options):
    return jax.jit(functools.partial(module.init, **options))(jax.random.key(0), *inputs)


@pytest.mark.parametrize(
    ("parts", "feature_size", "are_colors", "expected"),
    [
        (1, 54, True, heads.Quadratic),
        (1, 54, False, heads.Mentions),
        (9, 62, False, heads.Mentions),
        (4, 768, False, heads.Mentions),
        (1, 768, False, heads.Projection),
    ],
)
def test_the_head_suits_the_referents(parts, feature_size, are_colors, expected):
    head = heads.suited(
        parts=parts, feature_size=feature_size, are_colors=are_colors, sigma_start=0.5
    )
    assert head == expected(0.5)


@pytest.mark.parametrize(("parts", "numbers_at_once"), [(1, 2**23), (4, 2**23), (4, 450)])
def test_mentions_are_their_equation(parts, numbers_at_once, monkeypatch):
    monkeypatch.setattr(layers, "_NUMBERS_AT_ONCE", numbers_at_once)  # 450 is three tokens' worth
    (utterance, referents), head = example(parts), heads.Mentions(0.3)
    weights = jax.device_get(started(head, utterance, referents)["params"])
    weights["relevance"] = np.linspace(-0.1, 0.1, 12, dtype=np.float32).reshape(2, 6)
    expected = np.zeros((3, 2, 3))
    for state, owner in zip(*(x[POSITION != NONE] for x in (utterance.states, OWNER)), strict=True):
        queries = (state @ weights["queries"]["kernel"]).reshape(2, 6)
        where, what = queries * np.exp(5 * weights["relevance"])
        bias, weight = state @ weights["claim"]["kernel"]
        for place in np.ndindex(2, 3):
            own = referents.values[owner][place][referents.mask[owner][place]]
            holds = softmax(own @ where) @ expit(own @ what + bias - 0.3)
            expected[owner][place] += np.log1p(np.exp(weight - 1)) * np.log(holds)
    scores = jax.jit(head.apply)({"params": weights}, utterance, referents)
    np.testing.assert_allclose(scores, expected, atol=1e-5)


@each_head
def test_no_score_changes_with_the_order_of_referents_or_parts_or_with_padding(kind):
    (utterance, referents), head = example(), kind(1.0)
    weights, score = started(head, utterance, referents), jax.jit(head.apply)
    order = [2, 0, 1]
    values, mask = (each[:, :, order][:, :, :, [3, 1, 0, 2]] for each in referents)
    shuffled = Features(np.where(mask[..., None], values, 50), mask)
    scores = np.asarray(score(weights, utterance, referents))
    assert np.ptp(scores, axis=-1).min() > 1e-3
    np.testing.assert_allclose(score(weights, utterance, shuffled), scores[..., order], atol=1e-5)


@each_head
def test_scores_are_log_truths_that_start_where_the_pure_rule_learns(kind):
    (utterance, referents), head = example(), kind(0.02)
    referents.mask[:, :, 2] = False  # an absent referent must leave the gradient finite
    present = referents.mask.any(axis=-1)

    def loss(weights):
        scores = head.apply(weights, *jax.device_put((utterance, referents)))
        chosen = truth.listener(scores, allow_all_false=True, where=present)
        return -chosen[..., 0].mean(), scores

    gradient, scores = jax.jit(jax.grad(loss, has_aux=True))(started(head, utterance, referents))
    assert -3 < np.min(scores) < np.max(scores) < 0
    assert 0.01 < np.linalg.norm(np.concatenate([*map(np.ravel, jax.tree.leaves(gradient))])) < 100


def test_a_projections_weights_grow_with_the_features_alone():
    shapes = jax.eval_shape(heads.Projection(1.0).init, jax.random.key(0), *example(1, 4096))
    assert sum(each.size for each in jax.tree.leaves(shapes)) < 65 * 4096


@pytest.mark.slow
@pytest.mark.parametrize("size", [6, 300])
def test_the_speaker_tells_which_part_has_what_in_any_order(size):
    speaker = Speaker(SpeakerConfig(width=8, color_encoder="parts"), vocabulary_size=8)
    values, mask = (each[:, 0] for each in example(4, size)[1])
    mask[:, 0, :2], mask[0, 1:] = True, False  # the first target has no distractor

    def first_word(speaker, referents):
        prepared = speaker.prepare(speaker.condition(referents), 2 * [jnp.zeros((3, 8))])
        return speaker.step(speaker.word_inputs()[:3], prepared)[1][:, :8]

    weights = started(speaker, Features(values, mask), method=first_word)
    logits = jax.jit(lambda *each: speaker.apply(weights, Features(*each), method=first_word))
    given = logits(values, mask)
    assert jnp.isfinite(given).all()
    shuffled = (each[:, [0, 2, 1]][:, :, ::-1] for each in (values, mask))
    np.testing.assert_allclose(logits(*shuffled), given, atol=1e-5)
    values[:, 0, :2, :3] = values[:, 0, 1::-1, :3].copy()  # two parts trade some features
    assert np.abs(logits(values, mask) - given).max(axis=1).min() > 1e-4
