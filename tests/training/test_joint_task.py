import jax
import numpy as np
import pytest

from rsajax.agents.utterances import Utterances
from rsajax.training import joint_task


def test_the_loss_is_the_agents_surprisal_at_people_less_their_success(demo_run, demo):
    (listener,), speaker = demo_run.dyad.listeners, demo_run.dyad.speaker
    rounds = demo.dev[:64]
    task = joint_task.JointTask.of(speaker, listener, rounds, rounds)
    # At the start the baseline cancels the reward, so the listener of another seed stands in.
    (other,) = type(demo_run)(demo_run.workdir, None, demo_run.config, 1).dyad.listeners
    loss, _ = jax.jit(type(task).check)(task, task.start | {"listener": other.copies[0]})

    candidates, log_probs = speaker.describe(rounds, beam_size=joint_task.CANDIDATES)
    before, now = (np.exp(x.hear(candidates, rounds).log_probs[..., 0]) for x in (listener, other))
    reward = np.sum(np.exp(log_probs) * (now - before), axis=1)
    heard = other.hear(Utterances.of(rounds.utterances), rounds).log_probs[:, 0]
    expected = -speaker.log_likelihood(rounds) - heard - joint_task.REWARD_WEIGHT * reward
    assert abs(joint_task.REWARD_WEIGHT * reward.mean()) > 0.002
    assert loss == pytest.approx(expected.mean(), abs=2e-4)
