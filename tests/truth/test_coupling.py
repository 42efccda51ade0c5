import jax
import jax.numpy as jnp
import numpy as np
import pytest
from numpy.testing import assert_allclose

from rsajax import rsa, truth

RNG = np.random.default_rng(0)
LOG_TRUTH = np.where(
    RNG.random((500, 4)) < 0.5,
    RNG.choice([-np.inf, -300, -30, -1, -1e-6, 0], (500, 4)),
    np.log(RNG.random((500, 4))),
).astype(np.float32)
KERNEL = np.asarray(truth.similarity_coupling(RNG.random((500, 4, 3)), length_scale=0.4))


def log_marginals(log_joint):
    return rsa.marginalize(log_joint[..., None] + rsa.safe_log(truth.outcomes(4)), axis=-2)


@pytest.mark.parametrize("strength", [0.1, 3, 30, 1000])
def test_marginals_are_exact_even_when_tiny(strength):
    log_joint = truth.correlated(LOG_TRUTH, strength * KERNEL)
    assert_allclose(log_marginals(log_joint), LOG_TRUTH, rtol=1e-5, atol=1e-5)


@pytest.mark.parametrize(
    ("coupling", "limit"),
    [(0, truth.independent), (60, truth.max_correlated), (np.inf, truth.max_correlated)],
)
def test_the_two_limits(coupling, limit):
    log_joint = truth.correlated(LOG_TRUTH, np.full_like(KERNEL, coupling))
    assert_allclose(np.exp(log_joint), np.exp(limit(LOG_TRUTH)), atol=2e-5)


def test_strongly_coupled_rare_truths_do_not_trap_the_solver():
    rng = np.random.default_rng(0)
    log_truth = np.float32(-32 - rng.exponential(size=(500, 4)))
    log_joint = truth.correlated(log_truth, np.float32(rng.uniform(15, 60, (500, 1, 1))) * KERNEL)
    assert_allclose(log_marginals(log_joint), log_truth, rtol=1e-5)


def test_a_coupling_is_the_log_odds_ratio_given_the_other_states():
    log_joint = truth.correlated(np.log(np.random.default_rng(1).random((500, 4))), 5 * KERNEL)
    (ff, ft), (tf, tt) = np.asarray(log_joint).T.reshape(2, 2, 4, 500)
    assert_allclose(tt + ff - tf - ft, [5 * KERNEL[:, 0, 1]] * 4, atol=1e-4)


def test_permuting_states_permutes_the_joint():
    order = [2, 0, 3, 1]
    joint = np.exp(truth.correlated(LOG_TRUTH, 5 * KERNEL)).reshape(-1, 2, 2, 2, 2)
    shuffled = truth.correlated(LOG_TRUTH[:, order], 5 * KERNEL[:, order][:, :, order])
    assert_allclose(
        np.exp(shuffled), joint.transpose(0, *np.add(order, 1)).reshape(-1, 16), atol=1e-5
    )


def test_similarity_coupling_fades_with_distance():
    coupling = truth.similarity_coupling([[0, 0], [0, 0], [3, 4]], strength=2, length_scale=5)
    far = 2 * np.exp(-0.5)
    assert_allclose(coupling, [[0, 2, far], [2, 0, far], [far, far, 0]], rtol=1e-6)


def test_strength_and_length_scale_can_be_learned_beside_junk_padding():
    points = np.array([[0.1], [0.1], [0.6], [1e30]])

    @jax.jit
    @jax.value_and_grad
    def score(params):
        coupling = truth.similarity_coupling(points, strength=params[0], length_scale=params[1])
        where = np.arange(4) < 3
        return truth.listener(np.log([0.7, 0.5, 0.4, 1]), correlation=coupling, where=where)[1]

    params = jnp.array([3.0, 0.4])
    differences = [(score(params + h)[0] - score(params - h)[0]) / 0.02 for h in np.eye(2) / 100]
    assert_allclose(score(params)[1], differences, rtol=0.03)


def test_solving_calls_no_lapack_routine():
    """A batched one waits on its own thread pool, for good if every core is in such a call."""
    gradient = jax.grad(lambda coupling: truth.correlated(LOG_TRUTH, coupling)[0, 0])
    assert "lapack" not in jax.jit(gradient).lower(KERNEL).as_text()
