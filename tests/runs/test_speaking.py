"""A run's speaker as a distribution."""

import collections

import numpy as np
import pytest

from rsajax.errors import UserError

COLORS = ["#60d860", "#187818", "#8a5a30"]
OPTIONS = ["green", "darker green", "lighter green", "brown"]


def test_descriptions_follow_the_equation(demo_run):
    literal = demo_run.listen(OPTIONS, COLORS, agent="l0")[:, 1]
    weights = demo_run.likelihood(OPTIONS, COLORS, 1) * literal**2 * np.exp([0, -1, 0, 0])
    options = {"alternatives": OPTIONS, "alpha": 2, "cost": {"darker green": 1}}
    table = demo_run.descriptions(COLORS, 1, **options)
    np.testing.assert_allclose(table[OPTIONS], weights / weights.sum(), atol=1e-4)
    each = demo_run.likelihood(OPTIONS, COLORS, 1, agent="s1", **options)
    np.testing.assert_allclose(each, table[OPTIONS], atol=1e-4)


@pytest.mark.parametrize("agent", ["s0", "s1", "s3"])
def test_speak_says_the_likeliest_description(demo_run, agent):
    table = demo_run.descriptions(COLORS, 1, agent=agent)
    assert (table.index.is_unique, table.sum()) == (True, pytest.approx(1))
    assert (
        demo_run.speak(COLORS, 1, agent=agent, alpha=None if agent == "s0" else 1) == table.index[0]
    )


def test_samples_from_a_list_have_its_probabilities(demo_run):
    options = {"alternatives": OPTIONS, "alpha": 0.3}
    said = demo_run.speak([COLORS] * 1000, 1, sample=True, seed=0, **options)
    counts = collections.Counter(said)
    for utterance, chance in demo_run.descriptions(COLORS, 1, **options).items():
        assert abs(counts[utterance] - 1000 * chance) <= 1 + 4 * np.sqrt(1000 * chance)


def test_free_samples_are_seeded_varied_and_better_understood_than_s0s(demo_run, demo):
    contexts = demo.dev.colors[:100]

    def sample(seed, agent="s1"):
        return demo_run.speak(contexts, sample=True, seed=seed, agent=agent)

    assert sample(0) == sample(0) != sample(1)
    assert len(set(sample(0))) > len(set(demo_run.speak(contexts)))
    s0, s1 = (
        demo_run.listen(sample(0, a), contexts, agent="l0")[:, 0].mean() for a in ("s0", "s1")
    )
    assert s1 > s0 + 0.1


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda run: run.speak(COLORS, sample=True, seed=-1), "whole number"),
        (lambda run: run.speak(COLORS, agent="s0", alpha=2), "takes no alpha"),
        (lambda run: run.speak(COLORS, cost=lambda text: np.inf), "rules out every"),
        (lambda run: run.descriptions([COLORS] * 2), "one context"),
    ],
)
def test_a_bad_option_is_named(demo_run, call, message):
    with pytest.raises(UserError, match=message):
        call(demo_run)
