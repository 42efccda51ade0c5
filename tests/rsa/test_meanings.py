import jax
import jax.numpy as jnp
import numpy as np
import pytest
from numpy.testing import assert_allclose

from rsajax import rsa
from rsajax.errors import UserError


def test_a_table_a_function_and_a_network_give_the_same_meanings():
    rng = np.random.default_rng(0)
    words, things = jnp.asarray(rng.random((4, 5))), jnp.asarray(rng.random((3, 5)))
    table = words @ things.T
    assert_allclose(rsa.tabulate(jnp.dot, words, things), table, rtol=1e-6)
    assert_allclose(rsa.tabulate(lambda u, s: table[u, s], range(4), range(3)), table)
    mixed = rsa.tabulate(lambda u, s: words[u] @ s["shape"], range(4), {"shape": things})
    assert_allclose(mixed, table, rtol=1e-6)


def test_names_may_come_in_an_array():
    assert rsa.tabulate(lambda u, s: u in s, np.array(["a"]), ("ab", "b")).tolist() == [
        [0, -np.inf]
    ]


def test_gradients_reach_what_the_scorer_closes_over():
    def total(weight):
        return rsa.tabulate(lambda u, s: weight * u * s, [1, 2], jnp.array([1.0, 3.0])).sum()

    assert jax.grad(total)(1.0) == 12


def test_a_scorer_must_return_one_number():
    with pytest.raises(UserError, match="one number for each pair"):
        rsa.tabulate(lambda u, s: [u, s], [-1.0], [-2.0])


def test_a_soft_threshold_is_logistic_and_has_a_gradient():
    def truth(threshold):
        return jnp.exp(rsa.exceeds([1, 2], threshold, softness=0.5))[0]

    assert_allclose(truth(1.0), [0.5, 1 / (1 + np.exp(-2))], rtol=1e-6)
    assert jax.jacobian(truth)(1.0)[0] == pytest.approx(-0.5)


def test_the_log_of_zero_has_a_gradient_of_zero():
    slope = jax.grad(lambda x: jnp.exp(rsa.safe_log(x)).sum())(jnp.array([0.0, 0.5]))
    assert_allclose(slope, [0, 1])
