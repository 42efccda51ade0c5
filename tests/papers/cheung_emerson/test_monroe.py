from dataclasses import dataclass, replace

import numpy as np
import pytest

from rsajax.agents import Utterances, inverted, samples
from rsajax.papers.cheung_emerson import monroe


def normalized(weights):
    return weights / weights.sum(axis=-1, keepdims=True)


def test_blends_follow_the_published_equations():
    l0, l1, l2 = np.random.default_rng(0).dirichlet(np.ones(3), size=(3, 5))
    la, lb = normalized(l0**0.492 * l1**0.508), normalized(l0**-0.15 * l2**1.15)
    expected = {"la": la, "lb": lb, "le": normalized(la**0.491 * lb**0.509)}
    for name, log_probs in monroe.blends(*np.log([l0, l1, l2])).items():
        np.testing.assert_allclose(np.exp(log_probs), expected[name], atol=1e-5)


@dataclass
class Speller:
    """Stands in for a listener with n-grams, which needs the words' letters."""

    listener: object
    reader: object

    def __call__(self, utterances, rounds):
        return self.listener(utterances, rounds)


@pytest.mark.parametrize("spells", [False, True])
def test_l2_is_the_mean_over_draws_of_spelled_out_samples_with_repeats(spells, demo_run, demo):
    dyad, rounds = demo_run.dyad, demo.dev[:3]
    (literal,), people = dyad.listeners, Utterances.of(rounds.utterances)
    given = Speller(literal, replace(literal.reader, ngrams=True)) if spells else literal
    (agents,) = monroe.listeners([given], dyad.speaker, rounds, seed=7)
    said = samples(dyad.speaker, 64, seed=7)(rounds)
    heard = np.exp(literal(people, rounds)) ** 0.544
    others = np.exp(literal(said, rounds)) ** 0.544
    draws = [normalized(heard / (heard + others[:, :, i::8].sum(axis=(1, 2)))) for i in range(8)]
    np.testing.assert_allclose(np.exp(agents["l2"]), np.mean(draws, axis=0), atol=1e-4)
    np.testing.assert_array_equal(agents["l1"], inverted(dyad.speaker)(people, rounds))
