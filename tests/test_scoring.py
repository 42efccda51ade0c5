import chex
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


@pytest.mark.parametrize("size", [1, 2, 5])
def test_the_fast_gradient_is_the_plain_one(size):
    def plain(features, mu, entries):
        return scoring.quadratic(features, mu, scoring.from_triangle(entries, size))

    def value_and_jacobian(score):
        return jax.jit(lambda *x: (jax.jvp(score, x, x), jax.jacrev(score, (0, 1, 2))(*x)))(*inputs)

    random, shapes = np.random.default_rng(0), [(3, size), (size,), (scoring.triangle_size(size),)]
    inputs = [random.normal(size=(2, *shape)).astype(np.float32) for shape in shapes]
    fast = value_and_jacobian(scoring.quadratic_of_triangle)
    chex.assert_trees_all_close(fast, value_and_jacobian(plain), atol=1e-4)
    identity = scoring.from_triangle(scoring.identity_triangle(size), size)
    np.testing.assert_array_equal(identity, np.eye(size))
