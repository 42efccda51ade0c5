import jax
import numpy as np
import pytest

from rsajax.agents import blends


def test_a_negative_weight_on_zero_stays_finite():
    log_probs = np.array([[0, -np.inf, -np.inf], [np.log(0.5), np.log(0.5), -np.inf]])
    result = np.asarray(blends.blend(log_probs, np.array([-0.15, 1.15])))
    assert np.exp(result) == pytest.approx([1 / (1 + np.exp(3)), 1 / (1 + np.exp(-3)), 0])


def test_fitting_recovers_the_weights_that_made_the_answers():
    random = np.random.default_rng(0)
    log_probs = np.asarray(jax.nn.log_softmax(random.normal(size=(2, 20000, 3))))
    scores = 1.5 * log_probs[0] - 0.5 * log_probs[1]
    answers = (scores + random.gumbel(size=scores.shape)).argmax(axis=1)
    assert blends.fit_weights(log_probs, answers) == pytest.approx([1.5, -0.5], abs=0.05)


def test_a_blend_moves_toward_a_more_accurate_listener_only_as_far_as_it_must():
    # The first listener is right in both rounds, and the second is badly wrong in one.
    log_probs = np.log([[[0.6, 0.4], [0.6, 0.4]], [[0.99, 0.01], [0.3, 0.7]]])
    answers, (first, second) = np.zeros(2, int), np.eye(2)
    moved = blends.at_least_as_accurate(log_probs, answers, second, second, first)
    assert moved.tolist() == [0.75, 0.25]  # the odds are even at 0.68
    kept = blends.at_least_as_accurate(log_probs, answers, np.array([0.8, 0.2]), first, second)
    assert kept.tolist() == [0.8, 0.2]
