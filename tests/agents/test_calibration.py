import numpy as np
import pytest
from scipy.special import log_softmax

from rsajax.agents import calibration


def listener(random, count, signal, boldness):
    """Log-probabilities of three referents, of which the first is right."""
    return log_softmax(boldness * (random.normal(size=(count, 3)) + signal * np.eye(3)[0]), axis=1)


def perplexity(log_probs):
    return np.exp(-log_probs[:, 0].mean())


@pytest.mark.parametrize("signal", [0.8, 1.5])
def test_an_overconfident_listener_is_tempered_to_beat_a_guess(signal):
    random = np.random.default_rng(0)
    fresh = listener(random, 5000, signal, boldness=20)
    assert perplexity(fresh) > 10
    for _ in range(30):
        power = calibration.safe_sharpness(listener(random, 40, signal, 20), np.zeros(40, int))
        assert perplexity(log_softmax(power * fresh, axis=1)) < 3


def test_a_listener_that_is_always_right_on_a_small_dev_stays_sure():
    dev = log_softmax(np.tile([30.0, 0, 0], (40, 1)), axis=1)
    power = calibration.safe_sharpness(dev, np.zeros(40, int))
    assert perplexity(log_softmax(power * dev, axis=1)) < 1.1


def test_a_listener_that_clearly_beats_a_guess_is_left_as_it_is():
    dev = listener(np.random.default_rng(0), 15000, signal=2, boldness=3)
    assert calibration.safe_sharpness(dev, np.zeros(len(dev), int)) == 1


@pytest.mark.parametrize(
    ("count", "loss", "expected"), [(40, 0, False), (2000, 0, True), (2000, 0.03, False)]
)
def test_an_agent_counts_as_no_worse_only_on_enough_evidence(count, loss, expected):
    literal = listener(np.random.default_rng(0), count, signal=5, boldness=1)[None]
    other = literal.copy()
    other[:, : int(loss * count)] = other[:, : int(loss * count), ::-1]
    assert calibration.is_no_worse(other, literal, np.zeros(count, int)) == expected
