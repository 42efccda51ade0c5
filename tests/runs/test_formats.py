"""Workdirs of every released format must go on opening, and mean what they meant."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

import rsajax
from rsajax.errors import UserError

FORMAT_1 = Path(__file__).parent / "format_1"
SETTINGS = {"seeds": 1, "test": False, "beam_size": 2, "features": "rgb", "listener_ngrams": True}
SETTINGS |= {"listener_width": 8, "listener_epochs": 8, "listener_learning_rate": 0.01}
SETTINGS |= {"speaker_width": 8, "speaker_epochs": 8, "speaker_learning_rate": 0.01}
COLORS = ["#2f6fd0", "navy", "#9e6461"]


def test_format_1_opens_and_answers_as_it_did():
    run = rsajax.load(FORMAT_1)
    np.testing.assert_allclose(
        run.listen("darker blue", COLORS), [0.02071, 0.95457, 0.02472], atol=1e-4
    )
    assert run.likelihood("blue", COLORS) == pytest.approx(0.01695, rel=1e-3)


def test_format_1_is_recognized_as_its_finished_experiment(tmp_path):
    workdir = shutil.copytree(FORMAT_1, tmp_path / "run")
    assert rsajax.train("base", data="demo", workdir=workdir, **SETTINGS).results == json.loads(
        (FORMAT_1 / "results.json").read_text()
    )
    assert {path.name for path in workdir.glob("*/*")} == {p.name for p in FORMAT_1.glob("*/*")}


def test_a_later_format_is_refused(tmp_path):
    (tmp_path / "experiment.json").write_text('{"format": 2}')
    with pytest.raises(UserError, match="later rsajax"):
        rsajax.load(tmp_path)
