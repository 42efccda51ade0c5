import dataclasses

import numpy as np
import pytest

from rsajax.data.rounds import NO_CHOICE, from_lists
from rsajax.papers import cheung_emerson
from rsajax.papers.cheung_emerson import findings, plan


def test_the_plan_shares_its_speakers_and_takes_settings():
    models = cheung_emerson.models(quick=False, listener_epochs=7)
    assert len({config.listeners for config in models.values()}) == len(models) == 15
    assert len({config.speaker for config in models.values()}) == 1
    assert {config.listeners[0].epochs for config in models.values()} == {7}
    assert {models[name].seeds for name in plan.SIX} == {10}


def test_a_corpus_without_choices_trains_no_strategy(demo):
    models = cheung_emerson.models(quick=False)
    assert plan.feasible(models, demo) == models
    silent = dataclasses.replace(demo.dev, choice=np.full(len(demo.dev), NO_CHOICE))
    kept = plan.feasible(models, dataclasses.replace(demo, dev=silent))
    assert list(kept) == [name for name in models if "." not in name]


def test_marginals_are_of_clamped_scores_and_of_colors_that_exist():
    present = np.array([[True, True, True], [True, True, False]])
    found = findings.scores([np.array([[2.0, 1.0, -9.0], [-9.0, -0.5, 5.0]])], present)
    assert (found["below"], found["above"]) == ([0.5], [0.5])
    assert (found["positive"], found["positive_rounds"]) == ([0.4], [0.5])
    assert found["targets"] == [0.5, *[0] * 18, 0.5]
    assert np.array(found["distractors"])[[0, 12, 19]] == pytest.approx(1 / 3)


def test_rounds_are_sorted_by_who_is_right():
    rounds = from_lists(["mended", "spoiled", "tied"], [["red", "blue"]] * 3)
    rounds = dataclasses.replace(rounds, choice=np.array([1, 0, 0]))
    right, wrong, tied = np.log([[0.9, 0.1], [0.1, 0.9], [0.5, 0.5]])
    dyad = {"l0": np.array([wrong, right, wrong]), "l2": np.array([right, wrong, tied])}
    found = findings.telling_rounds(dyad, rounds)
    assert {kind: [each["utterance"] for each in found[kind]["shown"]] for kind in found} == {
        "mended": ["mended"],
        "spoiled": ["spoiled"],
        "person_right": ["spoiled"],
        "model_right": ["mended"],
    }
