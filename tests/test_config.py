import json

import pytest

from rsajax.config import MODELS, Config, ListenerConfig, changed_settings, configure
from rsajax.config.registry import register
from rsajax.errors import UserError


@pytest.mark.parametrize("config", MODELS.values(), ids=MODELS)
def test_configs_survive_json(config):
    assert Config.from_json(json.loads(json.dumps(config.to_json()))) == config


@pytest.mark.parametrize(
    ("model", "rate"),
    [("base", 1e-3), ("base_clamped", 1e-3)]
    + [(f"{rule}_{joint}", 4e-4) for rule in ("pure", "applied") for joint in ("indep", "max")],
)
def test_the_six_presets_keep_the_papers_settings(model, rate):
    config = MODELS[model]
    (listener,), speaker = config.listeners, config.speaker
    assert (listener.optimizer, listener.learning_rate, listener.dropout) == ("adamw", rate, 0.5)
    assert (speaker.optimizer, speaker.learning_rate, speaker.dropout) == ("adam", 1e-3, 0)
    assert (listener.width, speaker.width, config.beam_size, config.seeds) == (100, 100, 15, 10)


@pytest.mark.parametrize(
    ("model", "settings", "message"),
    [
        ("bass", {}, "choose from base, base_clamped"),
        ("base", {"seed": 2}, "nearest is 'seeds'"),
        ("base", {"seeds": 0}, "from 1 to"),
        ("base", {"seeds": 1.5}, "whole number"),
        ("base", {"listener_dropout": float("nan")}, "a number from 0"),
        ("base", {"features": "hsv"}, "choose from fourier"),
        ("base", {"pretrained": "folder"}, "no pretrained member"),
        ("base", {"game_memory": "dnc", "memory": "survey"}, "needs memory=game, not survey"),
    ],
)
def test_bad_settings_name_the_remedy(model, settings, message):
    with pytest.raises(UserError, match=message):
        configure(model, **settings)


def test_a_setting_at_the_presets_value_changes_nothing():
    assert changed_settings("base", seeds=10, features="fourier", test=False) == {"test": False}


def test_switching_the_encoder_off_keeps_the_other_members():
    assert configure("best", pretrained="none").listeners == MODELS["best"].listeners[:-1]


def test_a_fingerprint_depends_on_values_not_on_their_types():
    assert (
        ListenerConfig(learning_rate=1).fingerprint == ListenerConfig(learning_rate=1.0).fingerprint
    )
    assert ListenerConfig(learning_rate=1).fingerprint != ListenerConfig().fingerprint


def test_a_setting_that_is_given_outranks_one_that_another_implies():
    assert configure("base", listener_recursion=4).alpha == 4
    assert configure("base", alpha=2, listener_recursion=4).alpha == 2
    speaker = configure("base", speaker_epochs=3, memory="survey").speaker
    assert (speaker.epochs, speaker.schedule, speaker.memory) == (3, "linear", "survey")


def test_the_pure_rule_starts_where_it_has_a_gradient_unless_told_otherwise():
    def start(model="base", **settings):
        listeners = configure(model, listener_semantics="pure", **settings).listeners
        return [getattr(each, "sigma_start", None) for each in listeners]

    assert start() == start(listener_head="quadratic") == [0.02]
    assert start("best") == [None, None, None, 0.02]
    assert start("everyday", listener_head="auto") == [0.02]
    assert start(listener_head="relational") == [None]
    assert start(listener_sigma_start=1) == [1]
    assert ListenerConfig(semantics="pure").sigma_start == 0.02
    chosen = ListenerConfig(semantics="pure", sigma_start=0.5)
    assert chosen.replace(semantics="pure", epochs=3).sigma_start == 0.5
    assert ListenerConfig(semantics="applied").sigma_start == 1
    assert ListenerConfig(sigma_start=0.5).replace(semantics="pure").sigma_start == 0.5


def test_a_users_part_can_give_the_other_parts_new_defaults(own_parts):
    register("semantics", "gentle", needs={"sigma_start": 0.3, "absent": 1})(lambda x, _: x)
    assert configure("base", listener_semantics="gentle").listeners[0].sigma_start == 0.3
    assert ListenerConfig(semantics="gentle", sigma_start=2).sigma_start == 2
    assert not hasattr(ListenerConfig(semantics="gentle", head="relational"), "sigma_start")
