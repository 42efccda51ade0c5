import subprocess
import sys

import jax
import jax.numpy as jnp
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from jax.test_util import check_grads
from numpy.testing import assert_allclose, assert_array_equal

from rsajax import rsa
from rsajax.errors import UserError

SHAPES = rsa.safe_log([[1, 1, 0], [0, 0, 1], [1, 0, 1], [0, 1, 0]])

quick = settings(max_examples=30, deadline=None, derandomize=True, database=None)
# Ten utterances and three states, so that both a long and a short axis are summed.
truths = arrays(float, (10, 3), elements=st.sampled_from([0, 0.5, 1]) | st.floats(0.01, 1))
games = st.fixed_dictionaries(
    {
        "log_meaning": truths.map(rsa.safe_log),
        "alpha": st.floats(0.1, 2.5) | st.just(0.0),
        "cost": arrays(float, 10, elements=st.floats(0, 2)),
        "log_prior": arrays(float, 3, elements=st.floats(-2, 0)),
    }
)


def share(weights, axis):
    total = weights.sum(axis, keepdims=True)
    return weights / np.where(total == 0, 1, total)


def by_the_textbook(log_meaning, alphas, cost, log_prior, literal_prior=True):
    prior = np.exp(log_prior)
    listener = share(np.exp(np.float64(log_meaning)) * (prior if literal_prior else 1), 1)
    for alpha in alphas:
        speaker = share((listener > 0) * listener**alpha * np.exp(-cost)[:, None], 0)
        listener = share(speaker * prior, 1)
    return listener


@jax.jit
@jax.grad
def gradient(game):
    return jnp.square(jnp.exp(rsa.recurse(**game, depth=2))).sum()


@quick
@given(games, st.booleans())
def test_matches_the_equations_with_a_rationality_for_each_level(game, literal_prior):
    alphas = [game.pop("alpha"), 1.5]
    listener = rsa.recurse(**game, depth=2, alpha=alphas, literal_prior=literal_prior)
    expected = by_the_textbook(**game, alphas=alphas, literal_prior=literal_prior)
    assert_allclose(np.exp(listener), expected, atol=1e-5)


@quick
@given(games)
def test_every_level_sums_to_one_wherever_there_is_a_choice(game):
    chain, true = rsa.levels(**game, depth=2), np.isfinite(game["log_meaning"])
    assert_allclose(np.exp(chain.listeners).sum(-1), [true.any(1)] * 3, atol=1e-5)
    assert_allclose(np.exp(chain.speakers).sum(-2), [true.any(0)] * 2, atol=1e-5)
    assert_allclose(chain.listeners[-1], rsa.recurse(**game, depth=2), atol=1e-4)


@quick
@given(games, st.permutations(range(10)), st.permutations(range(3)))
def test_permuting_permutes(game, rows, columns):
    grid = np.ix_(rows, columns)
    shuffled = game | {
        "log_meaning": np.asarray(game["log_meaning"])[grid],
        "cost": game["cost"][rows],
        "log_prior": game["log_prior"][columns],
    }
    expected = np.exp(rsa.recurse(**game, depth=2))[grid]
    assert_allclose(np.exp(rsa.recurse(**shuffled, depth=2)), expected, atol=1e-5)


@pytest.mark.slow
@quick
@given(games)
def test_padding_changes_no_value_or_gradient_whatever_its_cost_and_prior(game):
    padded = game | {
        "log_meaning": np.pad(game["log_meaning"], [(0, 2), (0, 7)], constant_values=-np.inf),
        "cost": np.pad(game["cost"], (0, 2), constant_values=-1e30),
        "log_prior": np.pad(game["log_prior"], (0, 7), constant_values=1e30),
    }
    expected = np.pad(np.exp(rsa.recurse(**game, depth=2)), [(0, 2), (0, 7)])
    assert_allclose(np.exp(rsa.recurse(**padded, depth=2)), expected, atol=1e-5)
    for name, slope in gradient(padded).items():
        assert np.isfinite(slope).all()
        inner = tuple(map(slice, np.shape(game[name])))
        assert_allclose(np.asarray(slope)[inner], gradient(game)[name], atol=1e-4)


@quick
@given(truths)
def test_states_with_equal_scores_tie_exactly(truth):
    truth[:, 2] = truth[:, 0]
    listener = rsa.recurse(rsa.safe_log(truth), depth=2, alpha=1.7)
    assert_array_equal(listener[:, 0], listener[:, 2])


def test_ties_are_exact_across_a_large_batch():
    scores = np.random.default_rng(0).normal(size=(1001, 46, 2))[..., [0, 1, 0]] * 10
    listener = np.asarray(rsa.recurse(scores))
    assert_array_equal(listener[..., 0], listener[..., 2])


def test_batches_jit_vmap_and_plain_calls_agree():
    rng = np.random.default_rng(0)
    shapes = {"log_meaning": (4, 3), "alpha": (), "cost": (4,), "log_prior": (3,)}
    batch = {name: rng.random((2, *shape)) for name, shape in shapes.items()}
    plain = [rsa.recurse(**{name: x[i] for name, x in batch.items()}) for i in range(2)]
    for function in rsa.recurse, jax.jit(rsa.recurse), jax.vmap(rsa.recurse):
        assert_allclose(function(**batch), plain, atol=1e-5)


@pytest.mark.parametrize("shape", [(40, 2, 4, 3), (2, 40, 3), (2, 3, 40)])
def test_whichever_axis_is_long_the_chain_is_the_steps_composed(shape):
    rng = np.random.default_rng(0)
    meaning, prior = rng.normal(size=shape), rng.normal(size=shape[-1])
    options = {"alpha": rng.random(shape[:-2]), "cost": rng.random(shape[:-1])}
    speaker = rsa.pragmatic_speaker(rsa.literal_listener(meaning, log_prior=prior), **options)
    listener = rsa.pragmatic_listener(speaker, log_prior=prior)
    chain = rsa.levels(meaning, log_prior=prior, **options)
    assert_allclose([chain.speakers[0], chain.listeners[1]], [speaker, listener], atol=1e-5)


def test_an_option_alone_can_bring_a_batch_axis():
    listeners = rsa.recurse(SHAPES, alpha=np.array([1.0, 3.0]))
    assert_allclose(listeners, [rsa.recurse(SHAPES), rsa.recurse(SHAPES, alpha=3)], atol=1e-6)


def test_gradients_match_finite_differences():
    def listener(meaning, alpha, cost, prior):
        meaning = meaning + jnp.asarray(SHAPES, float)
        return jnp.exp(rsa.recurse(meaning, depth=3, alpha=alpha, cost=cost, log_prior=prior))

    rng = np.random.default_rng(0)
    with jax.enable_x64(True):
        point = rng.random((4, 3)), 1.3, rng.random(4), rng.random(3)
        check_grads(jax.jit(listener), point, order=1, modes=["rev"])


@pytest.mark.parametrize("alpha", [0.0, 1.0, 1000.0])
def test_nothing_to_choose_from_is_probability_zero_with_finite_gradients(alpha):
    meaning = rsa.safe_log([[1, 0.5, 0], [0, 1, 0], [0, 0, 0]])
    game = {"log_meaning": meaning, "alpha": alpha, "cost": jnp.zeros(3)}
    chain = rsa.levels(**game, depth=2)
    for table in *chain.listeners, *chain.speakers:
        assert_array_equal(table == -np.inf, meaning == -np.inf)
    assert all(np.isfinite(slope).all() for slope in gradient(game).values())


def test_alpha_zero_is_indifferent_among_true_utterances_and_a_thousand_picks_the_best():
    literal = rsa.literal_listener(SHAPES)
    assert_allclose(np.exp(rsa.pragmatic_speaker(literal, alpha=0))[:, 1], [0.5, 0, 0, 0.5])
    assert_allclose(np.exp(rsa.pragmatic_speaker(literal, alpha=1000))[:, 1], [0, 0, 0, 1])


def test_lowering_every_score_by_a_thousand_changes_nothing():
    scores = np.array([[0, -1, -2.5], [-0.5, -3, 0]])
    assert_array_equal(rsa.recurse(scores - 1000), rsa.recurse(scores))


def test_a_very_costly_utterance_is_still_understood():
    listener = rsa.recurse(SHAPES, cost=[500, 0, 0, 0])
    assert_allclose(np.exp(listener[0]), [2 / 3, 1 / 3, 0], atol=1e-4)


def test_cost_is_not_scaled_by_alpha():
    speaker = rsa.pragmatic_speaker(jnp.zeros((2, 1)), alpha=5, cost=np.log([1, 3]))
    assert_allclose(np.exp(speaker[:, 0]), [0.75, 0.25], rtol=1e-6)


def test_a_chain_from_a_literal_speaker():
    speaker = rsa.literal_speaker([[True, True], [False, True]], cost=np.log([1, 3]))
    assert_allclose(np.exp(speaker), [[1, 0.75], [0, 0.25]], rtol=1e-6)
    assert_allclose(np.exp(rsa.recurse(speaker, depth=0)), [[4 / 7, 3 / 7], [0, 1]], rtol=1e-6)


def test_the_program_does_not_grow_with_depth():
    def size(depth):
        return len(jax.jit(lambda x: rsa.recurse(x, depth=depth)).lower(SHAPES).as_text().split())

    assert size(3) == size(300)


def test_each_game_stops_at_its_own_fixed_point():
    batch = rsa.fixed_point(SHAPES, alpha=np.linspace(0.5, 4, 40))
    assert batch.converged.all()
    assert batch.depth[0] != batch.depth[-1]
    assert_allclose(
        batch.listener[0], rsa.recurse(SHAPES, depth=int(batch.depth[0]), alpha=0.5), atol=1e-5
    )
    reply = rsa.pragmatic_listener(batch.speaker)
    assert_allclose(np.exp(reply), np.exp(batch.listener), atol=2e-6)


def test_a_fixed_point_says_when_it_was_not_reached_and_has_gradients():
    def belief(alpha):
        result = rsa.fixed_point(SHAPES, alpha=alpha, max_depth=30)
        return result.listener[0, 0], result.converged

    with_slope = jax.jit(jax.value_and_grad(belief, has_aux=True))
    (_, converged), slope = with_slope(0.5)
    difference = (with_slope(0.51)[0][0] - with_slope(0.49)[0][0]) / 0.02
    assert converged
    assert_allclose(slope, difference, rtol=0.01)
    assert not rsa.fixed_point(SHAPES, max_depth=2).converged


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"depth": -1}, "whole number"),
        ({"depth": 1.5}, "whole number"),
        ({"depth": 3, "alpha": [1, 2]}, "lists 2 levels"),
        ({"cost": [0, 0, 0]}, "4 utterances"),
        ({"log_prior": [0, 0, 0, 0]}, "3 states"),
        ({"log_meaning": [[1, 1], [0, 1]]}, "safe_log"),
        ({"log_meaning": jnp.array([[1, 1], [0, 1]])}, "safe_log"),
        ({"log_meaning": np.eye(3)}, "safe_log"),
        ({"log_meaning": [[0.5, 0.5], [0.2, 0.8]]}, "safe_log"),
        ({"log_prior": [30, 71, 139]}, "log_prior holds"),
        ({"log_prior": [0.2, 0.3, 0.5]}, "log_prior holds"),
        ({"log_prior": np.zeros((4, 3))}, "shaped like the table"),
        ({"cost": np.zeros((4, 3))}, "log_utterance_prior"),
        ({"log_meaning": SHAPES[:3], "cost": np.zeros((3, 3))}, "log_utterance_prior"),
        ({"cost": pd.Series([0, 0, 0, 1], list("dcba"))}, "has labels"),
        ({"log_meaning": [0, 0]}, "utterances, states"),
    ],
)
def test_bad_input_is_named(options, message):
    with pytest.raises(UserError, match=message):
        rsa.recurse(**{"log_meaning": SHAPES} | options)


def test_the_math_imports_no_heavy_library():
    code = "from rsajax import rsa, truth; import sys; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "rsajax.truth" in modules
    assert not {"flax", "orbax", "pandas", "matplotlib"} & set(modules)
