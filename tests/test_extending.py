"""The parts of docs/extending.md, as a user's own file. test_docs.py runs the page itself."""

import importlib
import re
import sys
from pathlib import Path

import flax.linen as nn
import pandas as pd
import pytest

import rsajax
from rsajax import config
from rsajax.config import registry
from rsajax.data import corpora
from rsajax.errors import UserError
from rsajax.training import loop

PAGE = (Path(__file__).parents[1] / "docs" / "extending.md").read_text()
PARTS = [x for x in re.findall(r"```python\n(.*?)```", PAGE, re.DOTALL) if "@rsajax.register" in x]
# The page's own settings, so that the compiled programs are shared.
BRIEF = {"data": "demo", "seeds": 2, "listener_epochs": 4, "speaker_epochs": 1, "beam_size": 2}
BRIEF |= {"listener_learning_rate": 0.01, "listener_threshold": -1, "test": False}
FLAGS = [f"--{name}={value}" for name, value in BRIEF.items()]

pytestmark = pytest.mark.usefixtures("own_parts")


@pytest.fixture
def plugin(tmp_path):
    (tmp_path / "my_parts.py").write_text("\n\n".join(PARTS))
    return tmp_path / "my_parts.py"


@pytest.mark.long
def test_they_are_trained_resumed_swept_and_loaded(plugin, call, launch, monkeypatch):
    sys.path.append(str(plugin.parent))
    importlib.import_module("my_parts")
    workdir, epochs = plugin.parent / "run", []

    def stop_in_the_third_epoch(epoch):
        if epoch.epoch == 3:
            raise KeyboardInterrupt

    monkeypatch.setattr(loop, "SECONDS_BETWEEN_SAVES", 0)
    with pytest.raises(KeyboardInterrupt):
        rsajax.train("mine", workdir=workdir, on_epoch=stop_in_the_third_epoch, **BRIEF)
    rsajax.train("mine", workdir=workdir, on_epoch=epochs.append, **BRIEF)
    assert (epochs[0].seed, epochs[0].epoch) == (0, 3)
    for seed in (0, 1):
        run = rsajax.load(workdir, seed)
        assert (run.config.listeners[0].threshold, run.config.listeners[0].layers) == (-1, 1)
        assert run.listen("green", ["red", "green", "blue"]).argmax() == 1

    grid = "--optimizers=adamw", "--learning_rates=0,0.01", "--dropouts=0.5", "--workdir=sweep"
    own = (flag for flag in FLAGS if not flag.startswith(("--speaker", "--beam")))
    call("sweep", "--plugins=my_parts", "--model=mine", *own, *grid)
    ranked = pd.read_csv(plugin.parent / "sweep" / "sweep.csv")
    assert ranked["learning_rate"].tolist() == [0.01, 0]
    assert ranked["dev_accuracy"][0] == pytest.approx(
        50 * sum(run.results["dev"]["l0"]["accuracy"]), abs=0.2
    )

    # In a new process the module lies in the current folder, where it could have been imported.
    plugin.write_text(plugin.read_text() + "\nopen('imported', 'w').close()\n")
    message = launch.error("evaluate", "--workdir=run")
    assert "No encoder named 'gru' is registered" in message
    assert "--plugins" in message
    assert not (plugin.parent / "imported").exists()
    command = "train", "--plugins=my_parts.py", "--model=mine", "--workdir=run", *FLAGS
    assert "already finished" in launch(*command)
    plugin.write_text(plugin.read_text().replace("scores - threshold", "scores + threshold"))
    assert "code of semantics logistic" in launch.error(*command)
    assert "has changed" in launch.error("evaluate", "--workdir=run", "--plugins=my_parts.py")


def test_their_settings_become_flags(plugin, call):
    page = " ".join(call("train", f"--plugins={plugin}", "--help").split())
    assert "--listener_threshold=NUMBER (logistic) -2.0 by default." in page
    assert "mine" in config.MODELS
    assert "logistic" in config.SETTINGS["listener_semantics"].choices
    assert "listener_width" not in registry.lookup("encoder", "gru").settings


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--plugins=nowhere"], "no module 'nowhere'"),
        (["--plugins=json.py"], "rename it"),
        (["--listener_semantics=logistic"], "--plugins=MODULE"),
        (["--model=mine"], "--plugins=MODULE"),
        (["--plugins=my_parts", "--listener_threshold=1"], "give listener_semantics=logistic"),
    ],
)
def test_a_wrong_flag_is_named(plugin, call, flags, message):
    assert message in call.error("train", "--data=demo", *flags)


class Pooled(nn.Module):
    @nn.compact
    def __call__(self, tokens, mask):
        return nn.Embed(99, 4)(tokens).mean(axis=1)


class Dropping(nn.Module):
    @nn.compact
    def __call__(self, tokens, mask, dropout):
        return nn.Dropout(0 if dropout is None else dropout)(nn.Embed(99, 4)(tokens), False)


class Needy(nn.Module):
    depth: int


@pytest.mark.parametrize(
    ("role", "part", "message"),
    [
        ("semantics", lambda scores, present: scores.sum(-1), "for each score"),
        ("encoder", Pooled, r"a state a token, \[B, T, H\]"),
        ("encoder", Needy, "give each of its parameters a default"),
        ("encoder", Dropping, r"layers\.drop"),
        ("semantics", lambda scores, present, width=0.5: scores, "rename the part's"),
        ("head", lambda: print, "must be a Flax Linen module"),
    ],
)
def test_a_slip_in_a_part_is_named_before_a_workdir_is_made(tmp_path, role, part, message):
    rsajax.register(role, "mine")(part)
    with pytest.raises(UserError, match=message):
        rsajax.train(data="demo", workdir=tmp_path / "run", **{f"listener_{role}": "mine"})
    assert not (tmp_path / "run").exists()


@pytest.mark.parametrize(
    ("role", "name", "message"),
    [
        ("semantic", "x", "no role"),
        ("head", "a b", "cannot be named"),
        ("model", "base", "another"),
    ],
)
def test_a_bad_registration_is_refused(role, name, message):
    with pytest.raises(UserError, match=message):
        rsajax.register(role, name)(print)


def test_a_setting_is_its_own_parts_though_another_has_its_name():
    rsajax.register("semantics", "mine")(lambda scores, present, correlation=0.3: scores)
    rsajax.register("encoder", "mine")(lambda vocabulary_size=9, pretrained="a": None)

    def listener(**settings):
        return config.configure("applied_max", **settings).listeners[0]

    assert listener(listener_semantics="pure").correlation == "max"
    assert listener(listener_semantics="mine").correlation == 0.3
    assert listener(listener_semantics="mine", listener_correlation=0.5).correlation == 0.5
    own = config.configure("base", listener_encoder="mine")
    assert config.configure(own, listener_pretrained="b").listeners[0].encoder == "mine"
    assert "listener_vocabulary_size" not in config.SETTINGS


def test_a_preset_is_suited_to_the_corpus_if_it_asks():
    rsajax.register("model", "fixed")(lambda: config.configure("base"))
    rsajax.register("model", "suited")(lambda suit: suit(config.configure("base")))
    grids = config.Profile(rounds=8000, referents=3, parts=9, are_colors=False)
    fixed, suited, base = (
        config.configure(m, suited_to=grids) for m in ("fixed", "suited", "base")
    )
    assert fixed.listeners == config.MODELS["base"].listeners != base.listeners == suited.listeners


def test_a_config_and_a_corpus_are_the_same_experiment_as_their_names(demo_run):
    again = rsajax.train(demo_run.config, data=corpora.load("demo"), workdir=demo_run.folder)
    assert again.results == demo_run.results
    with pytest.raises(UserError, match=r"alpha: 1\.0 there, 2\.0 here"):
        rsajax.train(demo_run.config, data="demo", workdir=demo_run.folder, alpha=2)
