"""Conventions and incremental speakers, against the WebPPL of their papers on forestdb.org."""

import itertools

import jax
import numpy as np
import pytest
from numpy.testing import assert_allclose

from rsajax import rsa
from rsajax.errors import UserError

CHANCES = np.array(list(itertools.product([0.01, 0.25, 0.5, 0.75, 0.99], repeat=2)))
LEXICONS = np.log(np.stack([CHANCES, 1 - CHANCES], -1))  # [lexicon, label, tangram]


def test_hawkins_frank_and_goodman_2017():
    chain = rsa.levels(LEXICONS, alpha=5.0)
    histories = np.array([[(-1, -1), (0, 0)], [(0, 0), (1, 1)]])

    def listener(partner):
        belief = rsa.update_belief(partner, histories)
        return rsa.marginalize(belief[..., None, None] + chain.listeners[1], axis=-3)

    assert_allclose(np.exp(listener(chain.speakers[0]))[:, 0, 0], [0.846305, 0.912365], atol=1e-5)
    speaker = rsa.pragmatic_speaker(listener(chain.listeners[1]), alpha=5.0)
    assert_allclose(np.exp(speaker)[:, 1, 0], [1.91256e-4, 8.14637e-6], rtol=1e-3)


def test_older_rounds_count_less_and_no_round_leaves_the_prior():
    partner, prior = np.log([[[0.8, 0.1]], [[0.4, 0.3]]]), np.log([1, 3])
    belief = rsa.update_belief(
        partner, [(0, 0), (0, 1), (-1, -1)], log_latent_prior=prior, decay=0.5
    )
    assert_allclose(belief[0] - belief[1], np.log(2**0.5 / 9), rtol=1e-5)
    assert_allclose(
        np.exp(rsa.update_belief(partner, [], log_latent_prior=prior)), [0.25, 0.75], rtol=1e-6
    )
    assert np.isnan(rsa.update_belief(partner, [(0, 2)])).all()


def test_cohn_gordon_goodman_and_potts_2019_figure_1():
    true = np.array([[1, 1, 0], [1, 0, 0], [1, 0, 1]], bool)
    agents = rsa.incremental(true, ["dress", "red dress", "red object"])
    assert_allclose(
        np.exp(agents.speaker), [[3 / 7, 1, 0], [8 / 21, 0, 0], [4 / 21, 0, 1]], atol=1e-6
    )
    assert_allclose(
        np.exp(agents.listener[agents.prefixes.index(("red",))]), [4 / 11, 0, 7 / 11], atol=1e-6
    )


def test_word_by_word_matches_a_loop_where_utterances_may_stop_early():
    said = [words for length in (1, 2, 3) for words in itertools.permutations("abc", length)]
    truth, prior = np.random.default_rng(0).random((len(said), 4)), np.array([1, 2, 3, 4])
    ended = [(*words, ".") for words in said]

    def appeal(prefix):
        meaning = prior * np.mean(
            [t for t, w in zip(truth, ended, strict=True) if w[: len(prefix)] == prefix], 0
        )
        return (meaning / meaning.sum()) ** 2 * np.exp(-0.7 * (prefix[-1] == "b"))

    def chance(words, n):
        return appeal(words[: n + 1]) / sum(
            map(appeal, {w[: n + 1] for w in ended if w[:n] == words[:n]})
        )

    def speaker(alpha):
        return rsa.incremental(
            np.log(truth), said, alpha=alpha, word_cost={"b": 0.7}, log_prior=np.log(prior)
        ).speaker

    expected = [np.prod([chance(words, n) for n in range(len(words))], 0) for words in ended]
    assert_allclose(np.exp(speaker(np.array([1.0, 2.0]))[1]), expected, rtol=1e-4)
    assert_allclose(jax.jacfwd(speaker)(2.0), (speaker(2.01) - speaker(1.99)) / 0.02, atol=1e-3)


def test_utterances_must_match_the_rows():
    with pytest.raises(UserError, match="different words for each"):
        rsa.incremental(np.ones((2, 2), bool), ["a b", "a  b"])
