import functools

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rsajax import agents, rsa
from rsajax.agents import Utterances
from rsajax.agents.speaking import Helpful
from rsajax.data.rounds import from_lists
from rsajax.errors import UserError
from rsajax.referents import Kind

OBJECTS = ["blue square", "blue circle", "green square"]
WORDS = ["blue", "green", "square", "circle"]


class Named(Kind):
    def parse(self, cell):
        return cell


L0 = agents.literal(lambda word, name: word in name.split())


def heard(listener, utterances, contexts):
    return np.exp(listener(Utterances.of(utterances), from_lists(utterances, contexts, Named())))


def test_a_plain_function_under_l2_gives_frank_and_goodmans_answer():
    l2 = agents.pragmatic(L0, agents.fixed(WORDS))
    expected = [[0.6, 0.4, 0], [0.6, 0, 0.4]]
    np.testing.assert_allclose(heard(l2, ["blue", "square"], [OBJECTS] * 2), expected, atol=1e-6)


@pytest.mark.slow
@settings(max_examples=15, derandomize=True, deadline=None, database=None)
@given(st.integers(0, 3), st.floats(0.1, 4), st.integers(0, 2**16))
def test_depth_alpha_costs_and_priors_reach_the_reasoner(depth, alpha, seed):
    random = np.random.default_rng(seed)
    cost, log_prior = dict(zip(WORDS, random.random(4), strict=True)), random.normal(size=(4, 3))
    reasoner = functools.partial(rsa.recurse, depth=depth, alpha=alpha)
    listener = agents.pragmatic(
        L0, agents.fixed(WORDS), reasoner, cost=cost.get, log_prior=lambda rounds: log_prior
    )
    table = np.array([[word in name for name in OBJECTS] for word in WORDS])
    expected = [
        reasoner(table, cost=np.array([*cost.values()]), log_prior=log_prior[n])[n]
        for n in range(4)
    ]
    np.testing.assert_allclose(heard(listener, WORDS, [OBJECTS] * 4), np.exp(expected), atol=1e-5)


def test_each_of_several_heard_utterances_joins_the_alternatives_alone():
    l2, rounds = agents.pragmatic(L0, agents.fixed(["green"])), from_lists([""], [OBJECTS], Named())
    together = np.exp(l2(Utterances.of_lists([["square", "blue"]]), rounds))
    np.testing.assert_allclose(together, [[[0.75, 0, 0.25], [0.5, 0.5, 0]]], atol=1e-6)


def test_repeats_count_only_when_asked():
    thrice = agents.fixed(["circle"] * 3)
    once, each = (agents.pragmatic(L0, thrice, repeats=repeats) for repeats in (False, True))
    assert heard(once, ["blue"], [OBJECTS])[0, 1] == pytest.approx(1 / 4)
    assert heard(each, ["blue"], [OBJECTS])[0, 1] == pytest.approx(1 / 8)


def test_one_large_round_widens_no_other_rounds_table():
    cells = []

    def counting(utterances, rounds):
        cells.append(utterances.index.size * rounds.present.shape[1])
        return L0(utterances, rounds)

    def labels(rounds):
        return Utterances.of_lists([[name.split()[1] for name in each] for each in rounds.contexts])

    contexts = [OBJECTS] * 200 + [[f"red shape{n}" for n in range(64)]]
    beliefs = heard(agents.pragmatic(counting, labels), ["blue"] * 200 + ["shape7"], contexts)
    assert sum(cells) == 200 * 4 * 3 + 65 * 64
    assert beliefs[-1].argmax() == 7
    np.testing.assert_allclose(beliefs[0, :3], [0.6, 0.4, 0], atol=1e-6)


def test_a_speaker_says_what_is_both_likely_and_understood():
    class Terse:
        def log_likelihood(self, utterances, rounds):
            return -np.array([*map(len, utterances.texts), np.inf])[utterances.index]

    rounds = from_lists([""], [["blue circle", "blue square"]], Named())
    options = agents.fixed(WORDS)(rounds)
    for listener, weights in ((None, [1, 1, 1, 1]), (L0, [0.5**2, 0, 0, 1])):
        expected = np.exp([-4, -5, -6, -6]) * weights
        chances = np.exp(Helpful(Terse(), listener, alpha=2).among(options, rounds))
        np.testing.assert_allclose(chances, [expected / expected.sum()], atol=1e-6)


@pytest.mark.parametrize(
    ("listener", "message"),
    [(lambda *_: np.zeros(3), "by round, utterance"), (agents.literal(lambda *_: -1), "its log")],
)
def test_a_listener_that_breaks_the_protocol_is_told_how(listener, message):
    with pytest.raises(UserError, match=message):
        heard(agents.pragmatic(listener, agents.fixed(WORDS)), ["blue"], [OBJECTS])
