"""Published models, each written as a user would, against the numbers that their sources print."""

import jax.numpy as jnp
import numpy as np
from numpy.testing import assert_allclose

from rsajax import rsa


def assert_probabilities(log_table, expected, tolerance):
    assert_allclose(np.exp(log_table), expected, atol=tolerance, rtol=0)


def test_cheung_and_emerson_2024_figure_2():
    chain = rsa.levels([[True, True], [False, True]])
    assert_probabilities(chain.listeners[0], [[0.5, 0.5], [0, 1]], 0.005)
    assert_probabilities(chain.speakers[0], [[1, 0.33], [0, 0.67]], 0.005)
    assert_probabilities(chain.listeners[1], [[0.75, 0.25], [0, 1]], 0.005)


def test_monroe_et_al_2017_blue_teal_dull():
    chain = rsa.levels(rsa.safe_log([[1, 1, 0], [0, 1, 0], [1, 0, 1]]))
    assert_probabilities(chain.listeners[0], [[0.5, 0.5, 0], [0, 1, 0], [0.5, 0, 0.5]], 0.005)
    assert_probabilities(chain.speakers[0].T, [[0.5, 0, 0.5], [0.33, 0.67, 0], [0, 0, 1]], 0.005)
    assert_probabilities(chain.listeners[1], [[0.6, 0.4, 0], [0, 1, 0], [0.33, 0, 0.67]], 0.005)


def test_frank_and_goodman_2012_as_worked_by_scontras_tessler_and_franke():
    objects = ["blue square", "blue circle", "green square"]
    words = ["blue", "green", "square", "circle"]
    chain = rsa.levels(rsa.tabulate(lambda word, name: word in name, words, objects))
    assert_probabilities(chain.listeners[0, ::3], [[0.5, 0.5, 0], [0, 1, 0]], 1e-6)
    assert_probabilities(chain.speakers[0].T[:2], [[0.5, 0, 0.5, 0], [1 / 3, 0, 0, 2 / 3]], 1e-6)
    assert_probabilities(chain.listeners[1, 0], [0.6, 0.4, 0], 1e-6)


def test_scalar_implicature_in_the_tests_of_rrrsa():
    count = jnp.arange(5)
    listener = rsa.recurse(jnp.stack([count == 0, count > 0, count == 4]))
    expected = [[1, 0, 0, 0, 0], [0, 0.3125, 0.3125, 0.3125, 0.0625], [0, 0, 0, 0, 1]]
    assert_probabilities(listener, expected, 1e-7)


def test_degen_et_al_2020_boolean_semantics():
    pins = ["big blue", "big red", "small blue"]
    phrases = ["big", "small", "blue", "red", *pins]
    chain = rsa.levels(rsa.tabulate(lambda phrase, pin: phrase in pin, phrases, pins))
    literal = [[0.5, 0.5, 0], [0, 0, 1], [0.5, 0, 0.5], [0, 1, 0], *np.eye(3)]
    speaker = [
        [0.25, 0, 0.25, 0, 0.5, 0, 0],
        [0.2, 0, 0, 0.4, 0, 0.4, 0],
        [0, 0.4, 0.2, 0, 0, 0, 0.4],
    ]
    assert_probabilities(chain.listeners[0], literal, 0.005)
    assert_probabilities(chain.speakers[0].T, speaker, 0.005)


def test_kao_et_al_2014_hyperbole_as_in_the_examples_of_pyro():
    prices = np.array([50, 51, 500, 501, 1000, 1001, 5000, 5001, 10000, 10001])
    p_price = [0.4205, 0.3865, 0.0533, 0.0538, 0.0223, 0.0211, 0.0112, 0.0111, 0.0083, 0.012]
    p_upset = np.repeat([0.3173, 0.792, 0.8933, 0.9524, 0.9864], 4)
    price, upset = np.repeat(prices, 2), np.tile([1, 0], 10)
    log_prior = np.log(np.repeat(p_price, 2) * np.where(upset, p_upset, 1 - p_upset))
    questions = [price, upset, 2 * price + upset, price // 10, 2 * (price // 10) + upset]

    literal = rsa.literal_listener(prices[:, None] == price, log_prior=log_prior)
    speakers = rsa.pragmatic_speaker(rsa.project(literal, questions), cost=prices % 10)
    listener = rsa.marginalize(rsa.joint_listener(speakers, log_prior=log_prior), axis=-3)

    from_dearest = [
        [0.00186552, 0.15126433, 0.00304405, 0.23182161, 0.00003855],
        [0.01502496, 0.00003890, 0.01516032, 0.00016426, 0.02678864],
        [0.00017360, 0.02831216, 0.00081643, 0.06055894, 0.00080885],
        [0.05999613, 0.01925106, 0.17429720, 0.02094456, 0.18962994],
    ]
    assert_probabilities(listener[8, ::-1], np.ravel(from_dearest), 1e-6)


def test_levy_and_potts_2015_lexical_uncertainty():
    messages = ["A", "B", "X", "AB", "AX", "BX", "ABX", "AB"]  # Disjunctions; the last is silence.
    states = [{1}, {2}, {1, 2}]

    def lexicon(x):
        worlds = {"A": {1}, "B": {2}, "X": x}
        return rsa.tabulate(lambda m, s: s <= set().union(*map(worlds.get, m)), messages, states)

    literal = rsa.literal_listener(jnp.stack([lexicon({1, 2}), lexicon({2}), lexicon({1})]))
    speakers = rsa.pragmatic_speaker(literal, alpha=5, cost=[0, 0, 0, 0.01, 0.01, 0.01, 0.02, 5])
    joint = rsa.joint_listener(speakers)

    assert_probabilities(joint[:, 4], [[0, 0, 0.23], [0, 0, 0.38], [0.38, 0, 0]], 0.005)
    a_x_and_a_or_x = [
        [[0.98, 0, 0], [0, 0, 0], [0, 0.2, 0.2]],
        [[0.99, 0, 0], [0, 0.33, 0], [0, 0, 0.33]],
        [[0.33, 0.33, 0.33], [0, 0, 0], [0, 0, 0]],
    ]
    assert_probabilities(speakers[:, 0:5:2].mT, a_x_and_a_or_x, 0.005)
