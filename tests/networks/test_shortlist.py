import jax
import jax.numpy as jnp
import numpy as np
import pytest

from rsajax.networks import shortlist

TARGETS = jnp.array([2, 7, 7, 450, 599])


def draw(key, distinct=4):
    return shortlist.draw(key, TARGETS, distinct=distinct, vocabulary_size=600)


@pytest.fixture(scope="module")
def lists():
    return jax.device_get(jax.jit(jax.vmap(draw))(jax.random.split(jax.random.key(0), 2000)))


def test_each_target_is_listed_once_and_stands_for_itself(lists):
    assert (np.diff(np.sort(lists.words)) > 0).all()
    assert (np.take_along_axis(lists.words, lists.places, axis=1) == TARGETS).all()
    assert not np.take_along_axis(lists.log_weights, lists.places, axis=1).any()


@pytest.mark.parametrize("decay", [0, 1])
def test_the_denominator_is_estimated_without_bias(lists, decay):
    terms = np.random.default_rng(0).random(600) / np.arange(1, 601) ** decay
    estimates = np.sum(terms[lists.words] * np.exp(lists.log_weights), axis=1)
    assert lists.words.shape[1] < 100
    assert estimates.mean() == pytest.approx(terms.sum(), abs=4 * estimates.std() / 2000**0.5)


def test_a_list_with_room_for_every_word_is_exact():
    words, log_weights, places = draw(jax.random.key(0), distinct=550)
    assert (words.tolist(), log_weights.any()) == (list(range(600)), False)
    assert places.tolist() == TARGETS.tolist()
