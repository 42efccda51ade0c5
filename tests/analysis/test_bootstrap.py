import itertools
import math

import numpy as np
import pytest

from rsajax.analysis import bootstrap


def test_p_is_that_of_enumerating_every_resample():
    games = [[1, 0, 1], [-1], [0.5, 1], [0, 0, -0.25]]
    values, names = np.concatenate(games), np.repeat(list("abcd"), list(map(len, games)))
    means = np.array([np.concatenate(draw).mean() for draw in itertools.product(games, repeat=4)])
    exact = np.mean(np.abs(means - values.mean()) >= values.mean() - 1e-12)
    assert bootstrap.p_value(values, names) == pytest.approx(exact, abs=0.005)
    assert bootstrap.p_value(-values, names) == bootstrap.p_value(values, names)


def test_p_agrees_with_the_normal_test_on_a_large_sample():
    noise = np.random.default_rng(0).normal(size=200)
    values = (noise - noise.mean()) / noise.std() + 1.96 / math.sqrt(200)
    p = bootstrap.p_value(values, np.arange(200), resamples=20_000)
    assert p == pytest.approx(0.05, abs=0.006)


def test_repeating_a_games_rounds_adds_no_evidence():
    values, games = np.random.default_rng(0).normal(0.2, size=20), np.arange(20)
    once = bootstrap.p_value(values, games, resamples=2000)
    assert bootstrap.p_value(values.repeat(50), games.repeat(50), resamples=2000) == once


def test_columns_are_tested_apart():
    values = np.column_stack([np.zeros(10), np.ones(10)])
    assert bootstrap.p_value(values, np.arange(10)).tolist() == [1, 1 / 100_001]


def test_a_few_games_give_no_interval_however_many_their_rounds():
    values = np.random.default_rng(0).normal(size=900)
    assert bootstrap.interval(values, np.arange(900) % 9) is None
    low, high = bootstrap.interval(values, np.arange(900) % 10)
    assert low < values.mean() < high
