import dataclasses

import jax
import numpy as np
import pytest

from rsajax import metrics
from rsajax.agents import blends
from rsajax.agents.utterances import Utterances
from rsajax.data.rounds import with_target


def test_alternatives_are_a_set_without_the_heard_utterance():
    beams = Utterances.of_lists([["blue", "Blue", "dark blue", "teal", "blue"], ["red"]])
    rivals = beams.without_repeats(["TEAL ", "blue"]).tolist()
    assert [sorted(filter(None, row)) for row in rivals] == [["blue", "dark blue"], ["red"]]


def test_l2_equals_the_equations_worked_round_by_round(demo_run, demo):
    dyad, rounds = demo_run.dyad, demo.dev[:300]
    alternatives = dyad.speaker.alternatives(rounds, beam_size=5)
    batched = np.exp(dyad.predict(rounds, alternatives)["l2"])
    for index in range(0, len(rounds), 30):
        others = {text for beam in alternatives[index].tolist() for text in beam}
        texts = [rounds.utterances[index], *others - {rounds.utterances[index]}]
        l0 = demo_run.listen(texts, rounds.colors[index], agent="l0").astype(float)
        s1 = l0[0] / l0.sum(axis=0)
        np.testing.assert_allclose(batched[index], s1 / s1.sum(), atol=1e-4)


def test_beam_scores_are_the_speakers_likelihoods(demo_run, demo):
    speaker, rounds = demo_run.dyad.speaker, demo.dev[:20]
    said, log_probs = speaker.describe(rounds, beam_size=5)
    fourth = dataclasses.replace(rounds, utterances=np.array(said[:, 3].tolist(), object))
    np.testing.assert_allclose(speaker.log_likelihood(fourth), log_probs[:, 3], atol=1e-4)


def test_a_constant_listener_scores_exactly_a_third(demo_run, demo):
    (listener,) = demo_run.dyad.listeners
    config = listener.config.replace(sigma_start=0)
    blank = dataclasses.replace(
        listener, config=config, copies=jax.tree.map(np.zeros_like, listener.copies)
    )
    dyad, rounds = dataclasses.replace(demo_run.dyad, listeners=(blank,)), demo.dev[:300]
    predictions = dyad.predict(rounds, dyad.speaker.alternatives(rounds, beam_size=5))
    for agent in ("l0", "l2"):
        assert set(metrics.credit(predictions[agent]).tolist()) == {float(np.float32(1 / 3))}


def test_the_speaker_ignores_the_order_of_distractors(demo_run, demo):
    speaker, rounds = demo_run.dyad.speaker, demo.dev[:20]
    swapped = dataclasses.replace(rounds, colors=rounds.colors[:, [0, 2, 1]])
    np.testing.assert_array_equal(speaker.log_likelihood(rounds), speaker.log_likelihood(swapped))
    other_target = speaker.log_likelihood(with_target(rounds, np.ones(20, int)))
    assert other_target.mean() < speaker.log_likelihood(rounds).mean()


def test_a_negative_weight_on_zero_stays_finite():
    log_probs = np.array([[0, -np.inf, -np.inf], [np.log(0.5), np.log(0.5), -np.inf]])
    result = np.asarray(blends.blend(log_probs, np.array([-0.15, 1.15])))
    assert np.exp(result) == pytest.approx([1 / (1 + np.exp(3)), 1 / (1 + np.exp(-3)), 0])


def test_fitting_recovers_the_weights_that_made_the_answers():
    random = np.random.default_rng(0)
    log_probs = np.asarray(jax.nn.log_softmax(random.normal(size=(2, 20000, 3))))
    scores = 1.5 * log_probs[0] - 0.5 * log_probs[1]
    answers = (scores + random.gumbel(size=scores.shape)).argmax(axis=1)
    assert blends.fit_weights(log_probs, answers) == pytest.approx([1.5, -0.5], abs=0.05)
