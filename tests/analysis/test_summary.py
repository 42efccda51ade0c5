import numpy as np
import pytest

from rsajax.analysis import summary


def test_figures_go_by_dyad_and_by_condition(demo):
    rounds = demo.dev
    is_far = (rounds.condition == "far")[:, None]
    right_if_far = np.log(np.where(is_far, [0.5, 0.25, 0.25], [0.25, 0.5, 0.25]))
    uniform = np.log(np.full((len(rounds), 3), 1 / 3))
    figures = summary.summarize([{"l0": right_if_far}, {"l0": uniform}], rounds)["l0"]
    assert figures["accuracy"] == pytest.approx([is_far.mean(), 1 / 3])
    assert figures["by_condition"]["close"] == pytest.approx([0, 1 / 3])
    assert figures["perplexity"][1] == pytest.approx(3)
    low, high = figures["interval_by_games"]
    assert low < np.mean(figures["accuracy"]) < high


def test_one_game_gives_no_interval(demo):
    rounds = demo.dev[demo.dev.game == demo.dev.game[0]]
    figures = summary.summarize([{"l0": np.zeros((len(rounds), 3))}], rounds)
    assert figures["l0"]["interval_by_games"] is None


def test_a_dyad_is_guessing_unless_some_agent_is_two_standard_errors_above_chance(demo):
    rounds = demo.dev[:200]  # of three colors, so the bar is 1/3 + 2 * 0.0333
    figures = {"l0": [0.39, 0.41, 0.33], "game": [0.3, 0.3, 0.9], "joint": [0.9, 0.9, 0.9]}
    assert summary.guessing({k: {"accuracy": v} for k, v in figures.items()}, rounds) == 1
