import dataclasses

import jax
import numpy as np

from rsajax import metrics
from rsajax.agents import Utterances


def test_l2_equals_the_equations_worked_round_by_round(demo_run, demo):
    dyad, rounds = demo_run.dyad, demo.dev
    alternatives = dyad.alternatives(rounds)
    batched = np.exp(dyad.pragmatic()(Utterances.of(rounds.utterances), rounds))
    for index in range(0, 300, 30):
        others = {text for beam in alternatives[index].tolist() for text in beam}
        texts = [rounds.utterances[index], *others - {rounds.utterances[index]}]
        l0 = demo_run.listen(texts, rounds.colors[index], agent="l0").astype(float)
        s1 = l0[0] / l0.sum(axis=0)
        np.testing.assert_allclose(batched[index], s1 / s1.sum(), atol=1e-4)


def test_a_constant_listener_scores_exactly_a_third(demo_run, demo):
    (listener,), rounds = demo_run.dyad.listeners, demo.dev
    network = listener.network.clone(head=listener.network.head.clone(sigma_start=0))
    zeros = jax.tree.map(np.zeros_like, listener.copies)
    blank = dataclasses.replace(listener, network=network, copies=zeros)
    dyad = dataclasses.replace(demo_run.dyad, listeners=(blank,))
    for listen in (dyad.literal, dyad.pragmatic()):
        log_probs = listen(Utterances.of(rounds.utterances), rounds)
        assert set(metrics.credit(log_probs).tolist()) == {float(np.float32(1 / 3))}
