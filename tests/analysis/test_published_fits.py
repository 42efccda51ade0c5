"""The models of docs/fitting.md on their papers' own data, when RSAJAX_DATA_DIR has it."""

import os
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from rsajax.analysis import fitting
from rsajax.analysis.tables import Game


def responses(name):
    path = Path(os.environ.get("RSAJAX_DATA_DIR", ""), "responses", name)
    if not path.is_file():
        pytest.skip(f"needs {name}")
    return pd.read_csv(path)


def test_degen_et_al_2020():
    trials, guide = responses("degen2020_exp1.csv").assign(target="size_color"), {}
    page = (Path(__file__).parents[2] / "docs" / "fitting.md").read_text()
    exec(re.search(r"```python\n(.*?)```", page, re.DOTALL)[1], guide)
    fit = fitting.fit_trials(guide["task"], trials, participant="gameid")
    # The likeliest of the authors' stored posterior samples, and the paper's correlation.
    assert fit.params == pytest.approx(
        {"alpha": 33.73, "x_size": 0.777, "x_color": 0.871}, rel=2e-3
    )
    assert fit.r2**0.5 == pytest.approx(0.99, abs=0.005)


def test_frank_et_al_2016():
    features = {  # Whether the foil, the target and the logical face have each.
        "simple": [[0, 0, 1], [0, 1, 1], [0, 0, 0]],
        "complex": [[0, 0, 1], [0, 1, 1], [1, 1, 0]],
        "oddman": [[1, 1, 0], [1, 0, 1], [0, 1, 1]],
        "twins": [[0, 1, 1], [1, 0, 0], [1, 1, 1]],
    }
    game = Game(
        lambda matrix: np.array(features[matrix]),
        utterances=["hat", "glasses", "mustache"],
        states=["foil", "target", "logical"],
        context=["expt", "cond", "matrix", "foil", "target", "logical"],
        prior=lambda foil, target, logical: [foil, target, logical],
        prior_at="last",
    )
    counts, columns = (
        responses("frank2016.csv"),
        {"heard": "query", "chosen": "object", "count": "count"},
    )
    for model, published in (
        (game, [0.74, 0.86, 0.93, 0.95, 0.95, 0.95]),
        (game.replace(prior=None), [0.74, 0.94, 0.95, 0.95, 0.94, 0.94]),
    ):
        tables = (
            fitting.Interpretation(model, depth=d, **columns).predict(counts) for d in range(6)
        )
        assert_allclose([t.predicted.corr(t.observed) for t in tables], published, atol=0.005)
