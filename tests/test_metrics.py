import numpy as np
import pytest

from rsajax import metrics


@pytest.mark.parametrize("target", [0, 1, 2])
def test_equal_scores_count_a_third_wherever_the_target_is(target):
    assert metrics.accuracy(np.zeros((7, 3)), target) == pytest.approx(1 / 3)


def test_absent_colors_do_not_tie():
    assert metrics.credit(np.array([[-0.7, -0.7, -np.inf]])).tolist() == [0.5]


def test_nan_is_never_right():
    assert metrics.credit(np.full((1, 3), np.nan)).tolist() == [0]


def test_perplexity_is_the_geometric_mean_of_inverse_probabilities():
    log_probs = np.log([[0.5, 0.5], [0.875, 0.125]])
    assert metrics.perplexity(log_probs, np.array([0, 1])) == pytest.approx(4)


def test_calibration_error_by_hand():
    # Four rounds at 75% with three right, and four at 90% with two right.
    log_probs = np.log([[0.75, 0.25]] * 4 + [[0.9, 0.1]] * 4)
    target = np.array([0, 0, 0, 1, 0, 0, 1, 1])
    assert metrics.calibration_error(log_probs, target) == pytest.approx(0.2, abs=1e-6)


@pytest.mark.parametrize(
    "name", ["surprisal", "credit", "accuracy", "perplexity", "calibration_error"]
)
@pytest.mark.parametrize("target", [-1, 3, 0.5])
def test_a_target_that_is_no_state_gives_nan(name, target):
    measured = getattr(metrics, name)(np.log([[0.1, 0.2, 0.7]] * 2), np.array([2, target]))
    assert np.isnan(measured).ravel().tolist() in ([True], [False, True])
