import jax
import numpy as np
import pytest

import rsajax
from rsajax.agents import Utterances, alternatives
from rsajax.training import joint_task


@pytest.mark.slow
def test_the_loss_is_the_agents_surprisal_at_people_less_their_success(demo_run, demo):
    (listener,), speaker = demo_run.dyad.listeners, demo_run.dyad.speaker
    rounds = demo.dev[:64]
    task = joint_task.JointTask.of(speaker, listener, rounds, rounds)
    # At the start the baseline cancels the reward, so the listener of another seed stands in.
    (other,) = rsajax.load(demo_run.folder, 1).dyad.listeners
    loss, _ = jax.jit(type(task).check)(task, task.start | {"listener": other.copies[0]})

    candidates, log_probs = alternatives.likeliest(speaker, rounds, joint_task.CANDIDATES)
    before, now = (np.exp(x(candidates, rounds)[..., 0]) for x in (listener, other))
    reward = np.sum(np.exp(log_probs) * (now - before), axis=1)
    people = Utterances.of(rounds.utterances)
    said, heard = speaker.log_likelihood_of_tokens(people, rounds), other(people, rounds)[:, 0]
    expected = -said - heard - joint_task.REWARD_WEIGHT * reward
    assert abs(joint_task.REWARD_WEIGHT * reward.mean()) > 0.002
    assert loss == pytest.approx(expected.mean(), abs=2e-4)
