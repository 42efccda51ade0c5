"""The presets, on referents that are not single colors."""

import itertools

import jax
import numpy as np
import pandas as pd
import pytest

import rsajax
from rsajax.agents.neural.listener import NeuralListener
from rsajax.agents.neural.perception import Perception
from rsajax.config import MODELS, Profile, changed_settings, configure
from rsajax.data import corpora
from rsajax.data.tokens import Vocabulary
from rsajax.networks.listener import assemble, reader_of
from rsajax.runs import suitability
from rsajax.runs.arguments import as_rounds
from rsajax.runs.workdir import features_of
from rsajax.training.listener_task import ListenerTask

PLACES, COLORS = ["left", "middle", "right"], ["red", "green", "blue"]


def profile(rounds=8000, **changes):
    return Profile(rounds=rounds, **{"referents": 3, "parts": 1, "are_colors": False} | changes)


def flag(*colors):
    return [{"place": place, "color": color} for place, color in zip(PLACES, colors, strict=True)]


@pytest.fixture(scope="module")
def flags():
    """Flags of three stripes, named by their colors. None has three different ones."""
    random, rows = np.random.default_rng(0), []
    kinds = [each for each in itertools.product(COLORS, repeat=3) if len(set(each)) < 3]
    stripes = [{"id": "-".join(each)} | part for each in kinds for part in flag(*each)]
    for target, other, place in random.integers((len(kinds), len(kinds), 3), size=(360, 3)):
        if (color := kinds[target][place]) != kinds[other][place]:
            rows.append(
                (f"{color} {PLACES[place]}", *("-".join(kinds[n]) for n in (target, other)))
            )
    rounds = pd.DataFrame(rows, columns=["utterance", "target", "distractor1"])
    return corpora.load(rounds, referents=pd.DataFrame(stripes))


@pytest.mark.parametrize("model", MODELS)
def test_nothing_changes_on_single_colors(model, demo):
    assert configure(model, suited_to=suitability.profile(demo)) == MODELS[model]


@pytest.mark.parametrize("model", MODELS)
def test_a_suited_preset_is_the_same_model(model):
    suited, usual = configure(model, suited_to=profile()).listeners[0], MODELS[model]
    for name in ("semantics", "correlation", "sigma_start", "labels"):
        assert getattr(suited, name, None) == getattr(usual.listeners[0], name, None)


def test_more_rounds_take_fewer_passes_and_larger_rounds_narrower_beams():
    sizes = np.array([200, 2000, 20_000, 100_000])
    epochs = [configure("base", suited_to=profile(n)).listeners[0].epochs for n in sizes.tolist()]
    assert (np.diff(epochs) < 0).all()
    assert (np.diff(epochs * sizes) > 0).all()
    beams = [configure("base", suited_to=profile(referents=n)).beam_size for n in (2, 3, 10, 60)]
    assert beams == [15, 15, 5, 1]


def test_the_users_settings_win_and_name_the_workdir():
    usual = {"listener_epochs": MODELS["base"].listeners[0].epochs, "beam_size": 15}
    corpus = profile(referents=10)
    config = configure("base", suited_to=corpus, **usual)
    assert (config.listeners[0].epochs, config.beam_size) == (*usual.values(),)
    assert changed_settings("base", suited_to=corpus, **usual) == usual
    assert configure(MODELS["base"], suited_to=corpus) == MODELS["base"]


def test_a_pretrained_encoder_that_the_user_chose_is_trained_gently():
    lstm, bert = (
        configure("base", suited_to=profile(), listener_encoder=name).listeners[0]
        for name in ("lstm", "bert")
    )
    assert bert.epochs < lstm.epochs
    assert bert.learning_rate < lstm.learning_rate


def test_on_parts_best_compares_no_means_and_echoes_nothing():
    listeners = configure("best", suited_to=profile(parts=9)).listeners
    assert {(each.head, each.comparison, each.echoes) for each in listeners} == {("auto", False, 0)}
    assert configure("best", suited_to=profile(parts=1)).listeners[0].head == "relational"


@pytest.mark.slow
@pytest.mark.parametrize("head", ["mentions", "projection"])
def test_each_head_trains_through_rsa_with_comparison_and_a_learned_correlation(head, flags):
    options = {"listener_recursion": 2, "listener_comparison": True, "listener_width": 8}
    (config,) = configure("applied_correlated", listener_head=head, **options).listeners
    reader = reader_of(config, Vocabulary.build(flags.train.utterances))
    network = assemble(config, reader, **features_of(flags))
    listener = NeuralListener(network, reader, Perception(config.features))
    task = ListenerTask.of(listener, config, flags.train, flags.dev, {})

    def gradient(task, key):
        return jax.grad(task.loss)(task.init(key), task.first, key, 0.2)["head"]

    leaves = jax.tree.leaves(jax.jit(gradient)(task, jax.random.key(0)))
    assert all(np.isfinite(leaf).all() and np.any(leaf) for leaf in leaves)


@pytest.mark.long
def test_a_dyad_learns_which_part_has_which_color(flags, tmp_path):
    run = rsajax.train("pure_indep", data=flags, workdir=tmp_path, seeds=1, test=False)
    assert run.config == configure(
        "pure_indep", suited_to=suitability.profile(flags), seeds=1, test=False
    )
    unseen = [flag("red", "blue", "green"), flag("blue", "green", "red")]
    beliefs = run.listen(["red left", "red right", "green middle"], [unseen] * 3)
    assert beliefs.argmax(axis=1).tolist() == [0, 1, 1]
    reordered = run.listen("red left", [parts[::-1] for parts in unseen[::-1]])
    np.testing.assert_allclose(reordered, beliefs[0, ::-1], atol=1e-5)
    assert run.speak(["red-red-blue", "red-red-green"]) == "blue right"


def test_a_list_of_dicts_is_parts_only_where_referents_have_several(flags):
    context = [{"shape": "cup"}, {"shape": "hat"}]
    rounds, _ = as_rounds(corpora.load("objects").kind, "cup", [context] * 3)
    assert rounds.referents.shape == (3, 2)
    rounds, _ = as_rounds(flags.kind, "red left", [flag(*COLORS), flag(*COLORS[::-1])])
    assert rounds.referents.shape == (1, 2)
