import jax
import jax.numpy as jnp
import numpy as np
import optax
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from rsajax import rsa
from rsajax.analysis import fitting
from rsajax.analysis.tables import Free, Game
from rsajax.errors import UserError

LITERAL = rsa.literal_listener(rsa.safe_log([[1, 1, 0], [0, 0, 1], [1, 0, 1], [0, 1, 0]]))
# Qing and Franke's speakers, as given in probLang: blue, green, square and circle.
SAID = np.array([[63, 0, 81, 0], [9, 0, 0, 135], [0, 119, 25, 0]]).T
# Two objects have a word twice as informative as their other one: 254 of 288 people used it.
BEST_ALPHA = np.log2(254 / 34)


def speaker(params):
    return rsa.pragmatic_speaker(LITERAL, **params)


def test_alpha_matches_its_closed_form():
    fit = fitting.fit(speaker, {"alpha": 1}, SAID)
    expected = 144 * np.log(0.5) + 254 * np.log(254 / 288) + 34 * np.log(34 / 288)
    assert fit.converged
    assert fit.params["alpha"] == pytest.approx(BEST_ALPHA, abs=1e-3)
    assert fit.log_likelihood == pytest.approx(expected, abs=1e-3)


def test_a_lexicon_and_costs_are_recovered_from_two_tables():
    def model(params):
        meaning = jnp.zeros((2, 2)).at[1, 0].set(jax.nn.log_sigmoid(params["pinkness"]))
        chain = rsa.levels(meaning, alpha=2.0, cost=jnp.array([0, 1]) * params["cost"])
        return {"said": chain.speakers[0], "picked": chain.listeners[1]}

    true = {"pinkness": -1.0, "cost": 0.7}
    counts = {name: (1000 * np.exp(table)).tolist() for name, table in model(true).items()}
    fit = fitting.fit(model, {"pinkness": 0, "cost": 0}, counts, optimizer=optax.adam(0.1))
    assert fit.params == pytest.approx(true, abs=2e-3)


def test_stopping_short_warns():
    with pytest.warns(UserWarning, match="did not converge in 5 steps"):
        fit = fitting.fit(speaker, {"alpha": 1}, SAID, optimizer=optax.adam(0.1), max_steps=5)
    assert not fit.converged
    assert fit.params["alpha"] == pytest.approx(1.5, abs=0.02)


def test_bootstrap_intervals_match_the_standard_error():
    intervals = fitting.bootstrap(speaker, {"alpha": 1}, SAID)
    margin = 1.96 * np.sqrt(1 / 254 + 1 / 34) / np.log(2)
    ends = intervals.low["alpha"], intervals.high["alpha"]
    assert_allclose(ends, [BEST_ALPHA - margin, BEST_ALPHA + margin], atol=0.1)
    assert intervals.samples["alpha"].shape == (1000,)


def test_held_out_likelihood_punishes_overfitting():
    counts = np.random.default_rng(0).multinomial(400, np.full(20, 1 / 20))
    held_out = fitting.held_out_log_likelihood(rsa.normalize, np.zeros(20), counts)
    uniform = 400 * np.log(1 / 20)
    assert uniform - 40 < held_out < uniform < counts @ np.log(counts / 400)


def test_a_count_of_zero_on_an_impossible_choice_adds_nothing():
    value, slope = jax.value_and_grad(fitting.log_likelihood)(jnp.array([-1, -jnp.inf]), [2, 0])
    assert (value, slope.tolist()) == (-2, [2, 0])


def test_guessing_makes_false_choices_possible():
    listener = fitting.with_guessing(LITERAL, 0.3, axis=-1)
    assert_allclose(np.exp(listener[:2]), [[0.45, 0.45, 0.1], [0.1, 0.1, 0.8]], rtol=1e-6)


@pytest.mark.parametrize(
    ("model", "counts", "message"),
    [
        (speaker, SAID.T, "utterances by states"),
        (speaker, -SAID, "negative or missing"),
        (speaker, 0 * SAID, "no responses"),
        (speaker, SAID + 1, r"response \[0, 2\].*with_guessing"),
        (speaker, pd.DataFrame(SAID, list("bgsc")), "game.counts"),
        (lambda p: LITERAL - jnp.sqrt(0 * p["alpha"]), SAID, "is NaN"),
        (speaker, {"said": SAID}, "arranged as the model's"),
        (lambda params: jnp.exp(speaker(params)), SAID, "log probabilities"),
    ],
)
def test_bad_input_is_named(model, counts, message):
    with pytest.raises(UserError, match=message):
        fitting.bootstrap(model, {"alpha": 1}, counts)


def test_padding_gets_no_guesses_so_a_padded_fit_recovers_its_parameters():
    padded = np.pad(LITERAL, [(0, 1), (0, 2)], constant_values=-np.inf)

    def model(params, table=padded):
        listener = rsa.recurse(table, alpha=params["alpha"])
        return fitting.with_guessing(listener, params["lapse"], axis=-1)

    true = {"alpha": 2.0, "lapse": 0.2}
    counts = np.pad(100.5 * np.exp(model(true, LITERAL)), [(0, 1), (0, 2)])
    assert_allclose(100.5 * np.exp(model(true)), counts, atol=1e-4)
    fit = fitting.fit(model, {"alpha": 1.0, "lapse": Free(0, 1)}, counts)
    assert fit.params == pytest.approx(true, abs=1e-3)


def test_a_real_option_that_the_model_never_uses_can_be_guessed():
    listener = rsa.literal_listener([[True, False], [False, False]])
    guessed = fitting.with_guessing(listener, 0.2, axis=-1, where=True)
    assert_allclose(np.exp(guessed), [[0.9, 0.1], [0.5, 0.5]], rtol=1e-6)


@pytest.mark.parametrize("start", [1.0, 30.0, 300.0])
def test_responses_at_ceiling_have_no_best_alpha(start):
    perfect = np.array([[9, 0, 9, 0], [0, 0, 0, 20], [0, 20, 0, 0]]).T
    with pytest.warns(UserWarning, match="no single finite maximum in alpha"):
        fit = fitting.fit(speaker, {"alpha": start}, perfect)
    assert not fit.converged
    assert "ceiling" in fit.trouble
    with pytest.warns(UserWarning, match="ceiling"):
        interval = fitting.bootstrap(speaker, {"alpha": start}, perfect, resamples=20)
    assert interval.high["alpha"] == np.inf


def test_one_slip_gives_a_best_alpha_but_no_upper_end():
    nearly = np.array([[9, 0, 9, 0], [1, 0, 0, 19], [0, 20, 0, 0]]).T
    assert fitting.fit(speaker, {"alpha": 1.0}, nearly).converged
    interval = fitting.bootstrap(speaker, {"alpha": 1.0}, nearly, resamples=100)
    assert 2 < interval.low["alpha"] < np.log2(39) < interval.high["alpha"] == np.inf


def test_parameters_that_trade_off_are_named():
    def model(params):
        return speaker({"alpha": params["a"] * params["b"], "cost": params["c"] * np.eye(4)[0]})

    with pytest.warns(UserWarning, match="maximum in a, b:"):
        assert not fitting.fit(model, {"a": 1.0, "b": 1.0, "c": 0.0}, SAID).converged


def test_a_bound_can_be_the_answer():
    fit = fitting.fit(speaker, {"alpha": Free(0, 2)}, SAID)
    assert fit.converged
    assert fit.params["alpha"] == pytest.approx(2)


def test_counts_need_not_be_whole():
    halves = SAID + 0.5 * (SAID > 0)
    interval = fitting.bootstrap(speaker, {"alpha": 1}, halves, resamples=100)
    assert interval.low["alpha"] < np.log2(255 / 35) < interval.high["alpha"] < 4
    fixed = fitting.held_out_log_likelihood(lambda _: speaker({}), {}, halves)
    assert fixed == pytest.approx(float(fitting.log_likelihood(speaker({}), halves)), rel=1e-6)


def test_an_empty_cell_counts_zero():
    trials = pd.DataFrame({"said": ["red", "red", "pink"], "picked": ["crimson", "rose", "rose"]})
    game = Game({"red": ["crimson", "rose"], "pink": ["rose"]})
    for counted in trials.value_counts(), trials.value_counts().unstack():
        assert game.counts(counted).tolist() == [[1, 1], [0, 1]]


def test_a_refit_sees_what_the_model_now_closes_over():
    factor = np.ones((4, 1))

    def model(params):
        return rsa.pragmatic_speaker(rsa.weigh(factor, LITERAL), **params)

    for value in 1, 2:
        factor[:] = value
        alpha = fitting.fit(model, {"alpha": 1}, SAID).params["alpha"]
        assert alpha == pytest.approx(BEST_ALPHA / value, abs=1e-3)


def test_hundreds_of_parameters_are_fitted_too():
    counts = np.random.default_rng(0).integers(20, 40, 400)
    fit = fitting.fit(rsa.normalize, np.zeros(400), counts)
    assert_allclose(np.exp(rsa.normalize(fit.params)), counts / counts.sum(), rtol=0.02)
