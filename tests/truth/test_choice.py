import functools
import itertools

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from jax.test_util import check_grads
from numpy.testing import assert_allclose, assert_array_equal

from rsajax import truth
from rsajax.errors import UserError

COUPLING = np.array([[0, 3, 0.5, 1], [3, 0, 2, 0], [0.5, 2, 0, 6], [1, 0, 6, 0]])
JOINTS = {"independent": truth.independent, "max": truth.max_correlated}

quick = settings(max_examples=25, deadline=None, derandomize=True, database=None)
extremes = [-np.inf, -300.0, -1.0, -(2.0**-20), 0.0]
log_truths = arrays(np.float32, 4, elements=st.sampled_from(extremes) | st.floats(-8, 0, width=32))
each_rule = pytest.mark.parametrize("pure", [False, True], ids=["applied", "pure"])
each_closed_form = pytest.mark.parametrize("correlation", JOINTS)
each_correlation = pytest.mark.parametrize("correlation", [*JOINTS, "coupled"])


def listen(log_truth, correlation, pure, **options):
    correlation = COUPLING if correlation == "coupled" else correlation
    return truth.listener(log_truth, correlation=correlation, allow_all_false=pure, **options)


@functools.partial(jax.jit, static_argnums=(1, 2))
def compiled_jacobian(log_truth, correlation, pure, where):
    return jax.jacrev(lambda x: listen(x, correlation, pure, where=where))(log_truth)


def jacobian(log_truth, correlation, pure, where=(True,) * 4):
    return np.asarray(compiled_jacobian(log_truth, correlation, pure, np.array(where)))


def test_equation_7_of_cheung_and_emerson():
    p = dict(zip(itertools.product("FT", repeat=3), np.arange(1, 9) / 36, strict=True))
    p = {"".join(outcome): value for outcome, value in p.items()}
    log_joint = np.log(list(p.values()))
    some_true = p["TFF"] + p["TTF"] / 2 + p["TFT"] / 2 + p["TTT"] / 3
    pure, applied = truth.choose(log_joint, allow_all_false=True), truth.choose(log_joint)
    assert np.exp(pure[0]) == pytest.approx(some_true + p["FFF"] / 3)
    assert np.exp(applied[0]) == pytest.approx(some_true / (1 - p["FFF"]))


@pytest.mark.parametrize(
    ("correlation", "pure", "expected"),
    [
        ("independent", True, np.array([172, 91, 37]) / 300),
        ("independent", False, np.array([164, 83, 29]) / 276),
        ("max", True, [7 / 12, 17 / 60, 2 / 15]),
        ("max", False, [31 / 48, 13 / 48, 4 / 48]),
    ],
)
def test_worked_examples(correlation, pure, expected):
    assert_allclose(np.exp(listen(np.log([0.8, 0.5, 0.2]), correlation, pure)), expected, rtol=1e-5)


@each_closed_form
@quick
@given(log_truths)
def test_each_joint_sums_to_one_and_has_the_given_marginals(correlation, log_truth):
    joint = np.exp(JOINTS[correlation](log_truth))
    assert joint.sum() == pytest.approx(1, abs=1e-5)
    assert_allclose(joint @ truth.outcomes(4), np.exp(log_truth), atol=1e-5)


@each_rule
@each_closed_form
@quick
@given(log_truths, arrays(bool, 4))
def test_listener_is_choose_of_the_joint(correlation, pure, log_truth, where):
    expected = truth.choose(JOINTS[correlation](log_truth), allow_all_false=pure, where=where)
    assert_allclose(listen(log_truth, correlation, pure, where=where), expected, atol=2e-4)


@each_closed_form
def test_hundreds_of_states_match_a_recurrence_and_a_sweep_of_the_threshold(correlation):
    marginals = np.sort(np.random.default_rng(0).random(300))[::-1]
    if correlation == "max":
        picked = np.cumsum((-np.diff(marginals, append=0) / np.arange(1, 301))[::-1])[::-1]
    else:
        others_true = np.eye(1, 300).repeat(300, 0)  # [state, count]
        for j, marginal in enumerate(marginals):
            chance = np.where(np.arange(300) == j, 0, marginal)[:, None]
            others_true = (1 - chance) * others_true + chance * np.roll(others_true, 1, axis=1)
        picked = marginals * (others_true @ (1 / np.arange(1, 301)))
    listener = listen(np.log(marginals), correlation, False)
    assert_allclose(np.exp(listener), picked / picked.sum(), rtol=1e-4)


@each_rule
@each_closed_form
@quick
@given(log_truths, st.permutations(range(4)))
def test_permuting_states_permutes_values_and_gradients(correlation, pure, log_truth, order):
    expected = np.asarray(listen(log_truth, correlation, pure))[order]
    assert_allclose(listen(log_truth[order], correlation, pure), expected, atol=1e-4)
    if np.isfinite(expected).all():
        slopes = np.asarray(jacobian(log_truth, correlation, pure))[np.ix_(order, order)]
        assert_allclose(jacobian(log_truth[order], correlation, pure), slopes, atol=1e-3, rtol=1e-3)


@pytest.mark.slow
@each_rule
@each_correlation
def test_gradients_are_finite_at_zero_at_one_and_at_ties(correlation, pure):
    for log_truth in itertools.product(extremes, repeat=4):
        assert np.isfinite(jacobian(np.float32(log_truth), correlation, pure)).all(), log_truth


@each_rule
@each_correlation
@pytest.mark.parametrize(
    "marginals", [[0.9, 0.6, 0.3, 0.1], [0.7, 0.7, 0.2, 0.4], [1, 0.5, 0.2, 1e-9]]
)
def test_gradients_match_finite_differences(correlation, pure, marginals):
    log_truth = np.log(marginals, dtype=np.float32)
    slopes = np.exp(listen(log_truth, correlation, pure))[:, None] * jacobian(
        log_truth, correlation, pure
    )
    for state, step in enumerate(np.eye(4, dtype=np.float32) * 2e-3):
        above, below = np.minimum(log_truth + step, 0), log_truth - step
        rise = np.exp(listen(above, correlation, pure)) - np.exp(listen(below, correlation, pure))
        assert_allclose(slopes[:, state], rise / (above - below)[state], atol=5e-3)


@pytest.mark.parametrize(("correlation", "pure"), [("independent", True), ("max", False)])
def test_gradients_match_in_double_precision(correlation, pure):
    with jax.enable_x64(True):
        listener = jax.jit(lambda x: listen(x, correlation, pure))
        check_grads(listener, (np.log([0.9, 0.6, 0.3]),), order=1, modes=["rev"])


@each_rule
@each_correlation
def test_a_tie_of_certainties_is_exact_and_its_gradient_pulls_it_apart(correlation, pure):
    log_truth = np.zeros(4, np.float32)
    assert len(set(listen(log_truth, correlation, pure).tolist())) == 1
    slopes = jacobian(log_truth, correlation, pure)[0]
    assert slopes[0] > 0.1
    assert (slopes[1:] < -0.01).all()


@pytest.mark.parametrize(
    ("correlation", "pure"), [*itertools.product(JOINTS, [False, True]), (2.0, False)]
)
def test_equal_marginals_tie_exactly(correlation, pure):
    log_truth = -(np.random.default_rng(0).exponential(size=(501, 2)) ** 3)
    listener = np.asarray(listen(log_truth[:, [0, 1, 0]], correlation, pure))
    assert_array_equal(listener[:, 0], listener[:, 2])


@each_correlation
def test_applied_picks_the_likeliest_of_vanishing_marginals(correlation):
    listener = listen(np.float32([-200, -300, -400, -np.inf]), correlation, False)
    assert_allclose(np.exp(listener), [1, 0, 0, 0], atol=1e-30)
    assert np.isfinite(listener[:3]).all()


@each_correlation
def test_an_utterance_true_of_nothing(correlation):
    nothing = np.full(4, -np.inf, np.float32)
    assert_array_equal(listen(nothing, correlation, False), nothing)
    assert_allclose(np.exp(listen(nothing, correlation, True)), 0.25, rtol=1e-6)


@each_rule
@each_correlation
@pytest.mark.parametrize("junk", [1e38, np.nan])
def test_a_masked_entry_changes_no_value_or_gradient(correlation, pure, junk):
    padded, where = np.float32([-0.1, -2, 0, junk]), np.arange(4) < 3
    joint = JOINTS.get(correlation) or functools.partial(
        truth.correlated, coupling=COUPLING[:3, :3]
    )
    expected = truth.choose(joint(padded[:3]), allow_all_false=pure)
    assert_allclose(listen(padded, correlation, pure, where=where), [*expected, -np.inf], atol=1e-5)
    slopes = jacobian(padded, correlation, pure, where)
    assert_array_equal(slopes, jacobian(np.where(where, padded, -1), correlation, pure, where))
    assert not slopes[:, 3].any()


@each_correlation
def test_jit_vmap_and_plain_calls_agree(correlation):
    batch = np.log(np.random.default_rng(0).random((2, 4), np.float32))
    listener = functools.partial(listen, correlation=correlation, pure=True)
    plain = [listener(row) for row in batch]
    assert_allclose(jax.jit(jax.vmap(listener))(batch), plain, atol=1e-5)


def test_scores_above_zero_count_as_certain():
    assert_array_equal(truth.listener([3.0, -1.0]), truth.listener([0.0, -1.0]))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: truth.independent(jnp.zeros(100)), "1 to 16 states"),
        (lambda: truth.max_correlated(jnp.zeros(17)), "1 to 16 states"),
        (lambda: truth.listener(jnp.zeros(40), correlation=1.0), "1 to 16 states"),
        (lambda: truth.listener(jnp.zeros(3), correlation="maximal"), "Unknown correlation"),
        (lambda: truth.listener(jnp.zeros(3), correlation=COUPLING), "for 3 states"),
        (lambda: truth.listener(jnp.zeros(3), where=[True, False]), "3 states"),
        (lambda: truth.listener(0.0), "no states"),
        (lambda: truth.choose(jnp.zeros(3)), "not 3"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(UserError, match=message):
        call()


@each_closed_form
def test_many_states_have_the_values_and_gradients_of_few(correlation):
    few = np.array([-0.5, 0, -0.5, -300, -2, 0], np.float32)

    def listener(log_truth, padding):
        padded = jnp.pad(log_truth, (0, padding), constant_values=-jnp.inf)
        return listen(padded, correlation, False)[:6]

    assert_allclose(listener(few, 20), listener(few, 0), rtol=1e-5)
    slopes = jax.jit(jax.jacobian(listener), static_argnums=1)
    assert_allclose(slopes(few, 20), slopes(few, 0), atol=1e-5)


@each_closed_form
def test_memory_stays_near_the_size_of_the_input(correlation):
    table = jax.ShapeDtypeStruct((200, 1000), np.float32)
    compiled = jax.jit(lambda x: listen(x, correlation, False)).lower(table).compile()
    assert compiled.memory_analysis().temp_size_in_bytes < 30 * 4 * table.size
