import dataclasses
import types
from unittest import mock

import numpy as np
import pytest

from rsajax.config import ListenerConfig, SpeakerConfig
from rsajax.data.rounds import DRILL
from rsajax.runs import joint, stages
from rsajax.runs.job import Job
from rsajax.training import loop
from rsajax.training.joint_task import JointTask


@pytest.mark.parametrize(
    ("command", "began_in_format_1", "is_sampled"),
    [("train", False, True), ("train", True, False), ("sweep", False, False)],
)
def test_a_sample_of_a_large_dev_picks_the_epoch_unless_the_curves_need_it_all(
    demo, monkeypatch, command, began_in_format_1, is_sampled
):
    manifest = {"experiment": {"command": command}}
    workdir = types.SimpleNamespace(manifest=manifest, began_in_format_1=began_in_format_1)
    job = types.SimpleNamespace(corpus=demo, workdir=workdir)
    assert len(stages.judges(job, ListenerConfig(), 30)) == len(demo.dev)
    monkeypatch.setattr(stages, "_ENOUGH_DEV_ROUNDS", 100)
    for rounds_an_epoch, size in ((30, 100), (800, 200)):
        dev = stages.judges(job, ListenerConfig(), rounds_an_epoch)
        assert len(dev) == (size if is_sampled else len(demo.dev))


@pytest.fixture
def drilled(demo, demo_run):
    """A job whose first 100 rounds, of 300, are drills."""
    condition = np.where(np.arange(300) < 100, DRILL, demo.train.condition[:300])
    train = dataclasses.replace(demo.train[:300], condition=condition)
    return Job(demo_run.workdir, dataclasses.replace(demo, train=train), None, None)


def test_a_listener_learns_from_drills_and_a_speaker_does_not(drilled):
    tasks = (stages._task(drilled, config) for config in (ListenerConfig(), SpeakerConfig()))
    assert [len(task.likeness) for task in tasks] == [300, 200]


def test_a_pair_that_trains_jointly_skips_the_drills(drilled, demo_run, monkeypatch):
    monkeypatch.setattr(stages, "untrained", lambda job, bases: [*bases][:1])
    with mock.patch.object(JointTask, "of") as make_task, mock.patch.object(loop, "fit"):
        joint.train(drilled, demo_run.config)
    _, _, learned, _ = make_task.call_args.args
    assert list(learned.utterances) == list(drilled.corpus.train.utterances[100:])
