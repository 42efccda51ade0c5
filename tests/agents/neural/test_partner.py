import dataclasses

import jax
import numpy as np
import pytest

from rsajax.agents.neural.partner import Partner
from rsajax.data.tokens import Vocabulary
from rsajax.networks.game_memory import SLOTS, GameMemory

UNTRAINED = Partner(Vocabulary.build([]))


def guess(rounds):
    """A stand-in for L0, which depends on each round's own colors alone."""
    return np.asarray(jax.nn.log_softmax(rounds.colors.sum(axis=-1)))


@pytest.fixture(scope="module")
def rounds(demo):
    return demo.dev[:150]  # three games of 50


@pytest.fixture(scope="module")
def hear(rounds):
    turns, _ = UNTRAINED.seated(rounds, guess(rounds))
    params = jax.jit(GameMemory().init)(jax.random.key(0), turns)["params"]
    params["gains"] = np.full(params["gains"].shape, 0.1, np.float32)
    return lambda rounds: Partner(UNTRAINED.vocabulary, params).hear(rounds, guess(rounds))


def replaced(rounds, rows, others):
    assert others.catalog is rounds.catalog
    utterances, referents = rounds.utterances.copy(), rounds.referents.copy()
    utterances[rows], referents[rows] = others.utterances, others.referents
    return dataclasses.replace(rounds, utterances=utterances, referents=referents)


def test_only_first_rounds_are_heard_as_l0_hears_them(rounds, hear):
    moved = np.abs(hear(rounds) - guess(rounds)).max(axis=1) > 1e-6
    assert np.flatnonzero(~moved).tolist() == [0, 50, 100]


def test_a_round_bears_on_the_later_rounds_of_its_game_alone(rounds, hear, demo):
    changed = hear(replaced(rounds, [70], demo.train[:1])) != hear(rounds)
    assert np.flatnonzero(changed.any(axis=1)).tolist() == list(range(70, 100))


@pytest.mark.parametrize("row", [0, 20, 49, 50])
def test_a_rounds_own_target_is_hidden_from_it(rounds, hear, row):
    referents = rounds.referents.copy()
    referents[row] = referents[row, ::-1]
    aimed_elsewhere = hear(dataclasses.replace(rounds, referents=referents))
    np.testing.assert_allclose(aimed_elsewhere[row, ::-1], hear(rounds)[row], atol=1e-5)


def test_a_game_scores_the_same_alone_as_after_another(rounds, hear):
    # The two short games share a lane, so the memory must be wiped between them.
    kept = np.r_[:20, 50:70, 100:150]
    assert UNTRAINED.seated(rounds[kept], guess(rounds[kept]))[1].shape == (2, 50)
    np.testing.assert_allclose(hear(rounds[kept])[20:40], hear(rounds[50:70]), atol=1e-5)


def test_the_rounds_of_several_games_may_be_interleaved(rounds, hear):
    order = np.arange(150).reshape(3, 50).T.ravel()
    np.testing.assert_allclose(hear(rounds[order]), hear(rounds)[order], atol=1e-5)


def test_a_long_game_forgets_its_oldest_rounds(rounds, hear, demo):
    long = dataclasses.replace(rounds, game=np.full(150, "one", object))
    changed = hear(replaced(long, [10], demo.train[:1])) != hear(long)
    assert np.flatnonzero(changed.any(axis=1)).tolist() == list(range(10, 11 + SLOTS))


def test_absent_colors_and_empty_utterances_make_no_nan(rounds):
    silent = dataclasses.replace(rounds, utterances=np.full(150, "", object))
    literal = np.tile(np.float32([np.log(0.5), np.log(0.5), -np.inf]), (150, 1))
    params = jax.jit(GameMemory().init)(jax.random.key(0), UNTRAINED.seated(silent, literal)[0])
    partner = Partner(UNTRAINED.vocabulary, params["params"])
    np.testing.assert_allclose(partner.hear(silent, literal), literal)
