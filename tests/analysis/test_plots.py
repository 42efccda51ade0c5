"""Pictures of referents that are not colors, and of reasoning."""

from types import SimpleNamespace

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure

from rsajax.analysis import plots
from rsajax.data import attributes
from rsajax.errors import UserError

TOYS = pd.DataFrame({"id": ["a", "b"], "shape": ["cup", "ball"], "size": [2, 4], "color": "red"})


def texts(artists):
    return [each.get_text() for each in artists]


def test_attributes_go_under_a_swatch_a_line_each():
    ax = plots.swatches(["a", "b"], kind=attributes.read(TOYS), target=1, ax=Figure().gca())
    assert texts(ax.get_xticklabels()) == ["a\nshape cup\nsize 2", "b\nshape ball\nsize 4\ntarget"]


def test_an_explanation_has_the_heard_utterance_and_then_each_referents_favorites():
    said = ["heard", "vague", "ball", "cup"]
    s1 = pd.DataFrame([[0.1, 0.1], [0.3, 0.2], [0.0, 0.7], [0.6, 0.0]], said)
    found = SimpleNamespace(s1=s1, l2=s1.div(s1.sum(axis=1), axis=0))
    run = SimpleNamespace(kind=attributes.read(TOYS), explain=lambda *_, extrapolate: found)
    ax = plots.explanation(run, "heard", ["a", "b"])
    plt.close(ax.figure)
    assert texts(ax.get_yticklabels()) == ["heard", "cup", "ball", "vague"]
    np.testing.assert_array_equal(ax.images[0].get_array(), s1.iloc[[0, 3, 2, 1]])
    assert texts(ax.figure.axes[0].texts) == ["50%", "50%"]
    with pytest.raises(UserError, match="not about colors"):
        plots.meaning(run, "cup")
