import jax
import numpy as np
import pytest

from rsajax import scoring


@pytest.mark.parametrize("quadratic", [scoring.quadratic, jax.jit(scoring.quadratic)])
def test_quadratic_by_hand(quadratic):
    features, mu = np.array([[1.0, 2.0], [0.0, 1.0]]), np.array([0.0, 1.0])
    # The first offset is (1, 1), so its score is minus the sum of Σ.
    assert quadratic(features, mu, np.array([[1.0, 2.0], [3.0, -10.0]])).tolist() == [4.0, 0.0]


def test_quadratic_takes_batch_axes():
    random = np.random.default_rng(0)
    features, mu, sigma = (random.normal(size=(2, 5, *s)) for s in [(3, 4), (4,), (4, 4)])
    offsets = features - mu[..., None, :]
    expected = -np.einsum("absi,abij,absj->abs", offsets, sigma, offsets)
    np.testing.assert_allclose(scoring.quadratic(features, mu, sigma), expected, atol=1e-4)


@pytest.mark.parametrize("size", [1, 2, 3, 8, 54])
def test_each_entry_of_a_triangle_lands_once(size):
    entries = np.arange(1.0, scoring.triangle_size(size) + 1)
    sigma = np.asarray(scoring.from_triangle(entries, size))
    symmetric = (sigma + sigma.T) / 2
    assert sorted(symmetric[np.triu_indices(size)]) == entries.tolist()
