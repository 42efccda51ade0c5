import jax
import jax.numpy as jnp
import numpy as np
import optax
import pytest
from numpy.testing import assert_allclose

from rsajax import rsa
from rsajax.analysis import fitting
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
    held_out = fitting.held_out_log_likelihood(
        rsa.normalize, np.zeros(20), counts, optimizer=optax.sgd(10.0)
    )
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
        (speaker, SAID / 144, "whole counts"),
        (speaker, {"said": SAID}, "arranged as the model's"),
        (lambda params: jnp.exp(speaker(params)), SAID, "log probabilities"),
    ],
)
def test_bad_input_is_named(model, counts, message):
    with pytest.raises(UserError, match=message):
        fitting.bootstrap(model, {"alpha": 1}, counts)
