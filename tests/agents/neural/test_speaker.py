import dataclasses

import numpy as np

from rsajax.agents import Utterances, alternatives
from rsajax.data.rounds import with_target


def test_beam_scores_are_the_speakers_likelihoods(demo_run, demo):
    speaker, rounds = demo_run.speaker, demo.dev[:16]
    said, log_probs = alternatives.likeliest(speaker, rounds, 5)
    fourth = speaker.log_likelihood(said[:, 3], rounds)
    np.testing.assert_allclose(fourth, log_probs[:, 3], atol=1e-4)


def test_it_ignores_the_order_of_distractors(demo_run, demo):
    def likelihood(rounds):
        return demo_run.speaker.log_likelihood(Utterances.of(rounds.utterances), rounds)

    rounds = demo.dev[:20]
    swapped = dataclasses.replace(rounds, referents=rounds.referents[:, [0, 2, 1]])
    np.testing.assert_array_equal(likelihood(rounds), likelihood(swapped))
    assert likelihood(with_target(rounds, np.ones(20, int))).mean() < likelihood(rounds).mean()
