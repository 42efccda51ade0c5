import dataclasses

import numpy as np
import pytest
import tiny_bert

import rsajax
from rsajax import metrics
from rsajax.data.everyday import echoes
from rsajax.runs import stages
from rsajax.runs.job import Job

pytestmark = pytest.mark.long


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    """`best`, shrunk, with an encoder whose source is gone by the time that it is used."""
    folder = tmp_path_factory.mktemp("best")
    source = tiny_bert.write(folder / "encoder")
    small = {"listener_width": 16, "speaker_width": 16, "listener_epochs": 3, "speaker_epochs": 2}
    # These leave one LSTM kind of the three, which saves compiling the others.
    alike = {"features": "lab", "listener_dropout": 0.2, "listener_echoes": 0.5}
    alike |= {"listener_learning_rate": 0.01, "beam_size": 2, "test": False}
    rsajax.train(
        "best", data="demo", workdir=folder / "run", pretrained=str(source), **small, **alike
    )
    source.rename(folder / "gone")
    return rsajax.load(folder / "run")


def test_the_blend_is_the_final_listener_and_fits_dev_best(run):
    dev = run.results["dev"]
    assert [listener.encoder for listener in run.config.listeners] == ["lstm", "bert"]
    assert dev["blend"]["accuracy"] >= max(dev[agent]["accuracy"] for agent in ("l0", "l1", "l2"))
    assert dev["blend"]["perplexity"] < dev["l0"]["perplexity"]
    # The only listener that could judge S1 is the one that it speaks to.
    spoken = run.results["speakers"]["dev"]
    assert ["understood" in spoken[name] for name in ("s0", "s1")] == [True, False]
    colors = ["blue", "red", "green"]
    assert run.listen("red", colors).tolist() == run.listen("red", colors, agent="blend").tolist()


def test_predictions_ignore_the_order_of_colors_and_the_forbidden_columns(run, demo):
    rounds, random = demo.dev, np.random.default_rng(0)
    order = random.permuted(np.tile(np.arange(3), (len(rounds), 1)), axis=1)
    scrambled = dataclasses.replace(
        rounds,
        referents=np.take_along_axis(rounds.referents, order, axis=1),
        choice=random.integers(3, size=len(rounds), dtype=np.int32),
        condition=random.permutation(rounds.condition),
        game=random.permutation(rounds.game),
    )
    before, after = run.predict(rounds), run.predict(scrambled)
    for agent in ("l0", "l1", "l2", "blend"):
        expected = np.take_along_axis(before[agent], order, axis=1)
        np.testing.assert_allclose(np.exp(after[agent]), np.exp(expected), atol=1e-4)
    assert metrics.accuracy(before["blend"]) == pytest.approx(
        run.results["dev"]["blend"]["accuracy"][0]
    )


def test_members_share_their_echoes_if_they_learn_from_the_same_rounds(demo_run, demo, monkeypatch):
    monkeypatch.setattr(stages.ListenerTask, "of", lambda listener, config, train, *_: train)
    job, member = Job(demo_run.workdir, demo, None, None), demo_run.config.listeners[0]
    member = member.replace(echoes=0.1)
    others = member.replace(features="lab"), member.replace(labels="agreed")
    first, alike, agreed = (stages._task(job, each) for each in (member, *others))
    assert first is alike
    assert len(first) > len(agreed)
    assert first.digest == echoes.extended(demo.train, 0.1, job.workdir.vocabulary).digest
