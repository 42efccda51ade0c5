"""Workdirs of every released format must go on opening, and mean what they meant.

Those of format_1/ were written by 0.3.0, and the expected numbers are its own answers.
"""

import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import rsajax
from rsajax import papers
from rsajax.cli import evaluate, runtime, sweep
from rsajax.config import ListenerConfig, registry
from rsajax.errors import UserError
from rsajax.runs.workdir import Workdir

FORMAT_1 = Path(__file__).parent / "format_1"
PLAIN = {"seeds": 1, "test": False, "beam_size": 2, "features": "rgb", "listener_ngrams": True}
PLAIN |= {"listener_width": 8, "listener_epochs": 8, "listener_learning_rate": 0.01}
PLAIN |= {"speaker_width": 8, "speaker_epochs": 8, "speaker_learning_rate": 0.01}
OWN = {"seeds": 1, "test": False, "beam_size": 2, "features": "rgb", "data": FORMAT_1 / "games.csv"}
OWN |= {"listener_width": 8, "listener_epochs": 3, "listener_learning_rate": 0.01}
OWN |= {"speaker_width": 8, "speaker_epochs": 1}
COLORS = ["#2f6fd0", "navy", "#9e6461"]


@pytest.fixture
def copy(tmp_path, monkeypatch):
    monkeypatch.setattr(runtime, "configure", lambda *args, **options: None)
    return lambda name: shutil.copytree(FORMAT_1 / name, tmp_path / name)


def stamps(folder):
    return {path: path.stat().st_mtime_ns for path in folder.glob("*/*/**/*.npz")}


def test_it_opens_and_answers_as_it_did():
    run = rsajax.load(FORMAT_1 / "plain")
    np.testing.assert_allclose(
        run.listen("darker blue", COLORS), [0.02071, 0.95457, 0.02472], atol=1e-4
    )
    assert run.likelihood("blue", COLORS) == pytest.approx(0.01695, rel=1e-3)
    assert run.workdir.vocabulary.tokenize("tiger") == ["tig", "+er"]
    assert run.is_familiar("white")


@pytest.mark.slow
def test_an_ensemble_with_an_encoder_and_a_memory_answers_as_it_did():
    run = rsajax.load(FORMAT_1 / "ensemble")
    blend, game = run.listen("darker blue", COLORS), run.listen_to_game(["blue"] * 2, COLORS, 1)
    np.testing.assert_allclose(blend, [0.15930, 0.46310, 0.37760], atol=1e-4)
    np.testing.assert_allclose(game[1], [0.36542, 0.28466, 0.34992], atol=1e-4)


@pytest.mark.parametrize("name", ["plain", "ensemble"])
def test_it_is_recognized_as_its_finished_experiment(copy, name):
    workdir = copy(name)
    before = stamps(workdir)
    if name == "plain":
        run = rsajax.train("base", workdir=workdir, data="demo", **PLAIN)
    else:  # `best` has changed since
        run = rsajax.train(rsajax.load(workdir).config, workdir=workdir, data=OWN["data"])
    assert run.results == json.loads((FORMAT_1 / name / "results.json").read_text())
    assert stamps(workdir) == before
    assert json.loads((workdir / "experiment.json").read_text())["format"] == 2
    old = rsajax.load(FORMAT_1 / name)
    assert run.listen("blue", COLORS).tolist() == old.listen("blue", COLORS).tolist()


@pytest.mark.slow
def test_a_half_trained_run_goes_on_from_its_step_with_its_old_split(copy):
    epochs = []
    run = rsajax.train(
        "applied_correlated", workdir=copy("half_trained"), on_epoch=epochs.append, **OWN
    )
    assert [each.epoch for each in epochs if each.network == "listener"] == [2, 3]
    assert run.workdir.manifest["data"]["rounds"] == {"train": 96, "dev": 12, "test": 12}
    ((curves,),) = run.curves["listeners"]
    np.testing.assert_allclose(curves["dev_loss"], [1.0985, 1.0972, 1.0681], atol=0.01)


@pytest.mark.slow
def test_results_are_rebuilt_with_the_weights_that_they_rest_on(copy):
    workdir = copy("plain")
    (speaker,) = workdir.glob("speakers/*/seed_0")
    shutil.rmtree(speaker / "weights")
    run = rsajax.train("base", data="demo", workdir=workdir, **PLAIN)
    old, new = rsajax.load(FORMAT_1 / "plain"), run
    assert new.results["dev"]["l0"]["accuracy"] == old.results["dev"]["l0"]["accuracy"]
    assert new.results["dev"]["l2"]["perplexity"] != old.results["dev"]["l2"]["perplexity"]
    assert new.curves["speaker"] != old.curves["speaker"]
    (beams,) = (FORMAT_1 / "plain").glob("speakers/*/seed_0/dev_beam_2.npz")
    assert (speaker / beams.name).read_bytes() != beams.read_bytes()


def test_missing_predictions_are_made_from_the_old_beams(copy):
    workdir = copy("plain")
    shutil.rmtree(workdir / "predictions")
    new = rsajax.train("base", data="demo", workdir=workdir, **PLAIN).results["dev"]["l2"]
    old = rsajax.load(FORMAT_1 / "plain").results["dev"]["l2"]
    assert new["accuracy"] == pytest.approx(old["accuracy"], abs=0.005)


def test_a_lost_vocabulary_is_built_again_as_it_was(copy):
    workdir = copy("plain")
    (workdir / "vocabulary.json").unlink()
    run = rsajax.train("base", data="demo", workdir=workdir, **PLAIN)
    assert run.workdir.vocabulary == rsajax.load(FORMAT_1 / "plain").workdir.vocabulary


@pytest.mark.slow
def test_evaluate_finds_its_training_rounds_though_its_corpus_has_moved(copy, capsys):
    evaluate.main([f"--workdir={copy('ensemble')}", f"--data={OWN['data']}"])
    assert "Left out 108 of 120 rounds" in capsys.readouterr().out


def test_a_sweep_is_ranked_again_without_training(copy):
    workdir = copy("sweep")
    before, ranked = stamps(workdir), pd.read_csv(workdir / "sweep.csv")
    flags = "--data=demo --features=rgb --listener_width=4 --listener_epochs=1 --optimizers=adam"
    sweep.main([*flags.split(), "--learning_rates=1,0.001", "--dropouts=0", f"--workdir={workdir}"])
    assert stamps(workdir) == before
    pd.testing.assert_frame_equal(pd.read_csv(workdir / "sweep.csv"), ranked)


def test_a_reports_models_are_found_in_their_old_folders():
    workdir = Workdir.at(FORMAT_1 / "report")
    brief = {"seeds": 1, "listener_epochs": 1, "speaker_epochs": 1}
    models = papers.load("newman_gong").models(quick=True, **brief)
    assert {name: workdir.config(name) for name in models} == models
    folders = [workdir.network_folder(each, 0) for m in models.values() for each in m.networks]
    folders += [workdir.stage_folder(stage, 0) for stage in ("joint", "game_memories")]
    found = {"/".join(folder.parts[-3:-1]) for folder in folders}
    assert found >= set((FORMAT_1 / "report" / "folders.txt").read_text().split())


def test_a_run_keeps_its_settings_when_a_default_changes(demo_run, monkeypatch):
    before = demo_run.listen("blue", COLORS)
    settings = registry.lookup("head", "auto").settings
    changed = type(settings["sigma_start"])(float, "", default=5.0)
    monkeypatch.setitem(settings, "sigma_start", changed)
    assert ListenerConfig().sigma_start == 5
    assert rsajax.load(demo_run.folder).listen("blue", COLORS).tolist() == before.tolist()


def test_a_later_format_is_refused(tmp_path):
    (tmp_path / "experiment.json").write_text('{"format": 3}')
    with pytest.raises(UserError, match="later rsajax"):
        rsajax.load(tmp_path)
