import jax
import jax.numpy as jnp
import numpy as np
import pytest
from numpy.testing import assert_allclose

from rsajax import rsa
from rsajax.errors import UserError

APPLES = np.arange(4)
NONE_SOME_ALL = np.stack([APPLES == 0, APPLES > 0, APPLES == 3])


def test_projection_sums_states_with_the_same_answer_in_a_batch():
    rng = np.random.default_rng(0)
    table, answers = rng.random((2, 1, 4, 6)), rng.integers(-1, 2, (3, 6)) * 0.5
    expected = table @ (answers[:, :, None] == answers[:, None, :])
    assert_allclose(np.exp(rsa.project(np.log(table), answers)), expected, rtol=1e-5)


def test_projection_keeps_tiny_and_empty_cells_apart():
    table, answers = jnp.array([[0, -500, -500, -jnp.inf]]), [0, 1, 1, 2]
    assert_allclose(rsa.project(table, answers), [[0, *[np.log(2) - 500] * 2, -np.inf]], rtol=1e-6)
    slope = jax.grad(lambda x: rsa.project(x, answers)[0, 1])(table)
    assert_allclose(slope, [[0, 0.5, 0.5, 0]])


def test_joint_listener_is_bayes_rule_over_two_hidden_variables():
    rng = np.random.default_rng(0)
    speaker, prior, latent = rng.random((5, 2, 3, 4, 6)), rng.random(6), rng.random((2, 3))
    joint = rsa.joint_listener(
        np.log(speaker), log_prior=np.log(prior), log_latent_prior=np.log(latent), num_latents=2
    )
    weights = np.einsum("bjkus,s,jk->bjkus", speaker, prior, latent)
    assert_allclose(np.exp(joint), weights / weights.sum((1, 2, 4), keepdims=True), rtol=1e-5)


def test_joint_listener_needs_a_latent_axis():
    with pytest.raises(UserError, match="axis for each hidden variable"):
        rsa.joint_listener(NONE_SOME_ALL)


def test_a_speaker_who_sees_the_state_is_the_ordinary_one():
    literal, options = rsa.literal_listener(NONE_SOME_ALL), {"alpha": 2.0, "cost": [0, 1, 2]}
    certain = rsa.uncertain_speaker(literal, np.eye(4, dtype=bool), **options)
    assert_allclose(certain, rsa.pragmatic_speaker(literal, **options), atol=1e-6)


def test_an_unsure_speaker_weighs_expected_log_probability():
    listener = np.array([[0.8, 0.2], [0.5, 0.5]])
    speaker = rsa.uncertain_speaker(np.log(listener), np.log([[1, 1]]))
    assert_allclose(np.exp(speaker[:, 0]), [0.4 / 0.9, 0.5 / 0.9], rtol=1e-6)


def test_an_unsure_speaker_says_nothing_that_may_be_false():
    beliefs = jnp.array([[0, 0, -jnp.inf, -jnp.inf], [-jnp.inf, -jnp.inf, -200, 0], [-jnp.inf] * 4])

    def speaker(beliefs, alpha):
        return jnp.exp(
            rsa.uncertain_speaker(rsa.literal_listener(NONE_SOME_ALL), beliefs, alpha=alpha)
        )

    assert_allclose(speaker(beliefs, 1.0).T, [[0, 0, 0], [0, 1, 0], [0, 0, 0]])
    slopes = jax.jit(jax.jacobian(speaker, (0, 1)))(beliefs, 1.0)
    assert all(np.isfinite(slope).all() for slope in slopes)


def test_an_uncertain_threshold_matches_enumeration():
    heights, prior = np.arange(4), np.array([0.1, 0.4, 0.4, 0.1])
    tall = rsa.exceeds(heights, heights)
    meaning = jnp.stack([tall, jnp.zeros_like(tall)], axis=-2)
    literal = rsa.literal_listener(meaning, log_prior=np.log(prior))
    speakers = rsa.pragmatic_speaker(literal, alpha=4, cost=[2, 0])
    joint = rsa.joint_listener(speakers, log_prior=np.log(prior))

    expected = np.zeros((4, 4))
    for threshold in range(4):
        for height in range(threshold, 4):
            say_tall = (prior[height] / prior[threshold:].sum()) ** 4 * np.exp(-2)
            expected[threshold, height] = prior[height] * say_tall / (say_tall + prior[height] ** 4)
    assert_allclose(np.exp(joint[:, 0]), expected / expected.sum(), atol=1e-6)
