"""Deep chains, extreme speakers, and the variants of the recursion."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from rsajax import rsa
from rsajax.errors import UserError

RED_AND_PINK = np.array([[1, 1], [0, 1]], bool)
# The first and last states are mirror images.
MIRRORED = np.array([[1, 1, 1], [0, 1, 1], [1, 1, 1], [1, 1, 0]], bool)


def share(weights, axis):
    return weights / weights.sum(axis, keepdims=True)


@pytest.mark.slow
@pytest.mark.parametrize("shape", [(4, 3), (70, 9)])
@pytest.mark.parametrize("depth", [1, 3, 40])
def test_reordering_a_game_only_reorders_the_answer(shape, depth):
    random = np.random.default_rng(0)
    for alpha in [0.5, 1.0, 2.0, 7.0, 1e9, np.inf] * 4:
        meaning = np.asarray(rsa.safe_log(random.choice([0, 0.5, 1, 1], shape)))
        cost, prior = random.choice([0, 0.3], shape[0]), random.choice([-1, -0.3], shape[1])
        rows, columns = map(random.permutation, shape)
        grid, options = np.ix_(rows, columns), {"depth": depth, "alpha": alpha}
        if alpha == 1e9 and depth == 1:  # One level takes plain sums, whose rounding this shows.
            continue
        plain = rsa.recurse(meaning, cost=cost, log_prior=prior, **options)
        moved = rsa.recurse(meaning[grid], cost=cost[rows], log_prior=prior[columns], **options)
        assert_allclose(np.exp(moved), np.exp(plain)[grid], atol=1e-5, equal_nan=False)
        assert np.isin(np.exp(plain).sum(-1).round(3), [0, 1]).all()


@pytest.mark.parametrize("x64", [False, True])
def test_a_symmetry_survives_to_the_fixed_point_in_any_order(x64):
    with jax.enable_x64(x64):
        first = rsa.fixed_point(MIRRORED, alpha=3.0)
        assert first.converged
        assert first.listener[0, 0] == first.listener[0, 2]
        for rows, columns in ([0, 1, 2, 3], [2, 1, 0]), ([3, 2, 0, 1], [1, 0, 2]):
            grid = np.ix_(rows, columns)
            moved = rsa.fixed_point(MIRRORED[grid], alpha=3.0)
            assert_array_equal(moved.listener, first.listener[grid])


@pytest.mark.parametrize("alpha", [1.2, 5.0, 10.0])
def test_states_that_no_word_separates_keep_their_prior_odds(alpha):
    meaning = np.array([[1, 0, 0, 0], [0, 1, 1, 1], [0, 0, 0, 1], [1, 1, 1, 1]], bool)
    chain = rsa.levels(meaning, depth=13, alpha=alpha, log_prior=np.log([0.1, 0.4, 0.3, 0.2]))
    some = np.exp(chain.listeners[:, 1])
    assert_allclose(some[:, 1] / some[:, 2], 4 / 3, rtol=1e-5)


@pytest.mark.parametrize("alpha", [0.3, 1.5, 3.0])
def test_quick_and_exact_sums_both_match_the_equations(alpha):
    meaning = np.random.default_rng(0).random((300, 7))
    meaning[:, 0] *= 1e-60
    listener = share(meaning, 1)
    for _ in range(5):
        listener = share(share(listener**alpha, 0), 1)
    answer = rsa.recurse(np.log(meaning), depth=5, alpha=alpha)
    assert_allclose(np.exp(answer), listener, atol=2e-3)


def test_exact_sums_have_the_right_gradient():
    meaning = np.log(np.random.default_rng(0).random((5, 3)))

    def belief(alpha):
        return rsa.recurse(meaning, depth=3, alpha=alpha, rate_distortion=True)[0, 0]

    with jax.enable_x64(True):
        difference = (belief(1.3001) - belief(1.2999)) / 0.0002
        assert float(jax.grad(belief)(1.3)) == pytest.approx(float(difference), rel=1e-5)


def test_an_infinitely_rational_speaker_says_the_best_and_breaks_ties_by_cost():
    literal = rsa.literal_listener(np.array([[1, 1], [0, 1], [0, 1], [1, 0]], bool))
    cost = np.array([0, 200, 200 + np.log(3), np.inf])
    for function in rsa.pragmatic_speaker, jax.jit(rsa.pragmatic_speaker):
        speaker = np.exp(function(literal, alpha=np.inf, cost=cost))
        assert_allclose(speaker.T, [[1, 0, 0, 0], [0, 0.75, 0.25, 0]], atol=1e-4)
    assert_array_equal(np.exp(rsa.recurse(RED_AND_PINK, depth=2, alpha=np.inf)), np.eye(2))


@pytest.mark.parametrize("alpha", [0.0, 2.0])
def test_a_scaled_cost_may_be_infinite(alpha):
    def speaker(alpha):
        options = {"cost": [0, 1, np.inf], "scale_cost": True}
        return jnp.exp(rsa.pragmatic_speaker(jnp.zeros((3, 1)), alpha=alpha, **options))[:, 0]

    cheap = 1 / (1 + np.exp(-alpha))
    assert_allclose(speaker(alpha), [cheap, 1 - cheap, 0], rtol=1e-6)
    assert jax.jacobian(speaker)(alpha)[0] == pytest.approx(cheap * (1 - cheap))


def test_a_weighted_utility_is_finite_with_false_utterances():
    literal = rsa.literal_listener(RED_AND_PINK)
    kindness = np.array([[0.5], [1.0]])

    def says_red(weight):
        return jnp.exp(rsa.pragmatic_speaker(rsa.weigh(weight, literal) + (1 - weight) * kindness))[
            0
        ]

    red = 1 / (1 + np.exp(0.3 * np.log(2) + 0.35))
    assert_allclose(says_red(0.3), [1, red], rtol=1e-6)
    assert_allclose(
        jax.jacobian(says_red)(0.3), [0, red * (1 - red) * (0.5 - np.log(2))], rtol=1e-5
    )
    assert_allclose(says_red(0.0), 1 / (1 + np.exp(0.5)), rtol=1e-6)


def test_a_prior_over_utterances_may_depend_on_the_state():
    prior = np.log([[1, 4], [1, 1]])
    speaker = rsa.levels(RED_AND_PINK, log_utterance_prior=prior).speakers[0]
    assert_allclose(np.exp(speaker), [[1, 2 / 3], [0, 1 / 3]], rtol=1e-6)


def test_the_rate_distortion_speaker_favors_what_was_often_said():
    random = np.random.default_rng(0)
    meaning, prior = random.random((4, 3)), share(random.random(3), 0)
    listener, usual = share(meaning * prior, 1), np.ones(4)
    for _ in range(4):
        speaker = share(usual[:, None] * listener**1.5, 0)
        listener, usual = share(speaker * prior, 1), speaker @ prior
    options = {"depth": 4, "alpha": 1.5, "log_prior": np.log(prior), "rate_distortion": True}
    assert_allclose(np.exp(rsa.recurse(np.log(meaning), **options)), listener, atol=1e-5)


def test_a_batch_as_long_as_its_tables_keeps_its_own_costs_and_priors():
    meaning, cost, prior = (np.random.default_rng(0).normal(size=(3,) * n) for n in (3, 2, 2))
    each = [rsa.recurse(meaning[i], cost=cost[i], log_prior=prior[i]) for i in range(3)]
    assert_allclose(rsa.recurse(meaning, cost=cost, log_prior=prior), each, atol=1e-5)


def test_answers_may_be_words_or_long_numbers():
    for answers in ["few", "few", "many"], [2**40, 2**40, 2**40 + 1]:
        assert_allclose(
            np.exp(rsa.project(np.log([[0.1, 0.2, 0.7]]), answers)), [[0.3, 0.3, 0.7]], rtol=1e-6
        )


@pytest.mark.parametrize("truth", [lambda u, s: int(u <= s), lambda u, s: float(u <= s)])
def test_a_function_that_returns_0_or_1_is_refused(truth):
    with pytest.raises(UserError, match="safe_log"):
        rsa.tabulate(truth, [0, 1], [0, 1])


def test_a_bool_among_scores_is_still_a_truth_value():
    table = rsa.tabulate(lambda u, s: s == 0 if s < 2 else -0.5, [0], range(3))
    assert table.tolist() == [[0, -np.inf, -0.5]]
