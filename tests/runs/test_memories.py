import numpy as np
import pytest

import rsajax
from rsajax.errors import UserError

BRIEF = {"seeds": 1, "listener_epochs": 4, "speaker_epochs": 1, "beam_size": 2, "test": False}


@pytest.mark.long
def test_a_memory_of_the_survey_serves_both_agents_and_names_colors(tmp_path, demo):
    settings = BRIEF | {"memory": "survey", "features": "rgb", "listener_epochs": 8}
    run = rsajax.train("base_clamped", data="demo", workdir=tmp_path / "run", **settings)
    assert run.results["dev"]["l0"]["accuracy"][0] > 0.6
    for agent in (run.dyad.speaker, *run.dyad.listeners):
        assert agent.perceive(demo.dev[:2])[np.arange(2)].values.shape == (2, 3, 1, 54)
    green, blue = run.name(["#15b01a", (0.0, 0.26, 0.87)])
    assert "green" in green
    assert "blue" in blue
    assert run.name("#15b01a") == green
    with pytest.raises(UserError, match="not a color"):
        run.name("greenery")


def test_a_run_without_a_memory_says_how_to_get_one(demo_run):
    with pytest.raises(UserError, match="--memory=survey"):
        demo_run.name("red")
    with pytest.raises(UserError, match="--memory=game"):
        demo_run.listen_to_game("red", ["red", "blue"], 0)
