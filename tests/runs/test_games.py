"""Repeated games, from training to a game in progress."""

import dataclasses
import json
import re
from unittest import mock

import numpy as np
import pandas as pd
import pytest

import rsajax
from rsajax.agents.remembering.speaking import words
from rsajax.data import corpora
from rsajax.errors import UserError
from rsajax.runs import repetitions

# As the quick report has them, so that the two share their compiled programs.
BRIEF = {"seeds": 1, "beam_size": 1, "test": False, "listener_epochs": 6, "speaker_epochs": 12}
BRIEF |= {"listener_width": 32, "speaker_width": 32, "speaker_learning_rate": 0.02}
SHAPES, COLORS = list("ABCDEFGH"), ["blue", "red", "lime"]


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    workdir = tmp_path_factory.mktemp("games") / "run"
    with mock.patch.object(repetitions, "MOST_SPOKEN", 64):
        return rsajax.train("base", data="nicknames", memory="game", workdir=workdir, **BRIEF)


@pytest.mark.slow
def test_the_memory_does_the_work_and_the_speaker_shortens(run):
    table = pd.read_csv(run.folder / "repetitions.csv", index_col="repetition")
    scored = run.results["dev"]["game"]["by_condition"]
    assert table["own"].tolist() == pytest.approx([x for (x,) in scored.values()], abs=1e-3)
    later = table.loc[2:].mean()
    assert min(later["own"], later["earlier"]) > 0.95
    assert max(later["none"], later["other"]) < 0.7
    assert table["words"].is_monotonic_decreasing
    assert table["words"][4] < 0.6 * table["words"][1]
    assert later["kept"] > 0.9
    assert later["understood"] >= table["understood"][1] - 0.01
    assert (run.folder / "repetitions.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.slow
def test_a_game_hears_as_scoring_does(run):
    rounds, game, heard = corpora.load("nicknames").dev[:32], run.game(), []
    for utterance, context in zip(rounds.utterances, rounds.contexts, strict=True):
        heard.append(game.listen(utterance, context[::-1])[::-1])
        game.tell(target=7)
    np.testing.assert_allclose(heard, np.exp(run.predict(rounds)["game"]), atol=1e-4)
    at_once = run.listen_to_game(rounds.utterances, rounds.contexts, 0)
    np.testing.assert_allclose(heard, at_once, atol=1e-4)


@pytest.mark.slow
def test_new_names_get_their_meaning_from_the_game(run, caplog):
    game, new = run.game(), ["X", "Y", "Z"]
    assert game.listen("rabbit", new).tolist() == pytest.approx([1 / 3] * 3)
    game.tell(target=1)
    assert game.listen("rabbit", new)[1] > 0.9
    assert game.speak(new, 1) == "rabbit"
    assert "rabbit" not in words(game.speak(new, 2))
    assert caplog.text.count("Names that the corpus lacks: X, Y, Z.") == 1


@pytest.mark.slow
def test_play_brings_a_few_targets_again(run, call):
    flags = f"--workdir={run.folder}", "--role=listener", "--rounds=6", "--seed=0"
    meant = re.findall(r"It meant name (\d)", call("play", *flags, typed="1\n" * 6))
    screen = call("play", *flags, typed="\n".join(meant))
    assert "Final score: 6 of 6." in screen
    said = [{*words(text)} for text in re.findall(r"The model says: (.*)", screen)]
    assert all(any(len(later & first) > len(later) / 2 for first in said[:3]) for later in said[3:])


def test_any_run_settles_on_a_name_that_its_partner_coins(demo_run):
    game = demo_run.game()
    np.testing.assert_allclose(
        game.listen("red", COLORS), demo_run.listen("red", COLORS), atol=1e-6
    )
    assert game.speak(COLORS, 2) == demo_run.speak(COLORS, 2)
    assert game.history == []

    for target, name in enumerate(["the wuggle one", "the blicket one"]):
        game.listen(name, COLORS)
        game.tell(target=target, choice=target)
    assert game.listen("blicket", COLORS[::-1])[1] > 0.9
    assert game.listen("wuggle", COLORS[::-1])[2] > 0.9
    said = []
    for _ in range(4):
        said.append(game.speak(COLORS, 0))
        game.tell(choice=0)
    assert all("wuggle" in each for each in said)
    assert len(said[-1]) < len("the wuggle one")
    assert game.names == {"#0000ff": said[-1], "#ff0000": "the blicket one"}

    game.speak(COLORS, 0)
    game.tell(choice=1)
    assert game.history[-1] == (said[-1], "#0000ff", "#ff0000")
    assert "wuggle" not in game.speak(COLORS, 0)
    assert demo_run.game().names == {}


def test_a_name_that_has_passed_to_another_referent_is_not_used(demo_run):
    game = demo_run.game()
    for target in (0, 1, 1):
        game.observe("red", COLORS, target)
    assert game.speak(COLORS, 0) == demo_run.speak(COLORS, 0) != "red"


@pytest.mark.slow
def test_a_description_that_fitted_one_context_is_no_name_in_another():
    game, darker = rsajax.load().game(), ["steelblue", "navy"]
    game.observe("the darker one", ["steelblue", "lightblue"], 0)
    assert game.listen("the darker one", darker)[1] > 0.9
    assert "dark" not in game.speak(darker, 0)


@pytest.mark.slow
def test_a_name_wears_down_to_its_telling_word():
    game, shown = rsajax.load().game(), ["steelblue", "olive", "salmon"]
    game.listen("the color of my old bicycle", shown)
    game.tell(target=2)
    for _ in range(4):
        said = game.speak(shown, 2)
        game.tell(choice=2)
    assert said == "bicycle"


def test_what_has_no_tokens_is_no_name_and_what_has_no_words_is_one(demo_run):
    game = demo_run.game()
    game.observe("\x07", COLORS, 0)
    game.observe(":-)", COLORS, 1)
    assert [*game.names.values()] == [":-)"]
    assert words(game.speak(COLORS, 0))
    assert game.speak(COLORS, 1)


def test_what_was_misunderstood_is_not_said_again(demo_run):
    game, said = demo_run.game(), set()
    for _ in range(3):
        said.add(game.speak(COLORS, 1))
        game.tell(choice=0)
    assert len(said) == 3


def test_a_game_says_how_it_is_to_be_played(demo_run):
    game = demo_run.game()
    with pytest.raises(UserError, match="No round awaits"):
        game.tell(target=0)
    with pytest.raises(UserError, match="a round at a time"):
        game.listen(["red", "blue"], COLORS)
    game.listen("red", COLORS)
    with pytest.raises(UserError, match="give the target"):
        game.tell(choice=1)
    for place in (3, -1, "red", 1.0):
        with pytest.raises(UserError, match="give 0 to 2"):
            game.tell(target=place)
    game.speak(COLORS, 1)
    with pytest.raises(UserError, match="tell it the choice"):
        game.tell(target=2)
    assert game.history == []


@pytest.mark.long
def test_joint_training_is_an_option_of_train_and_takes_a_memory(tmp_path, demo, call):
    settings = BRIEF | {"listener_epochs": 2, "speaker_epochs": 2, "memory": "game"}
    run = rsajax.train("base", data="demo", joint=True, workdir=tmp_path / "run", **settings)
    apart = dataclasses.replace(run, config=run.config.replace(joint=False))
    together, before = (np.exp(x.predict(demo.dev)["joint"][:, 0]) for x in (run, apart))
    assert together.mean() > before.mean()
    assert run.results["dev"]["joint"]["perplexity"] == pytest.approx(
        [np.exp(-np.log(together).mean())], rel=1e-3
    )
    assert "Game is L0 with" in call(
        "evaluate", "--workdir=run", "--split=dev", "--output=again.json"
    )
    stored, again = run.results["dev"], json.loads((tmp_path / "again.json").read_text())
    assert again["game"]["perplexity"] == pytest.approx(stored["game"]["perplexity"])
    assert stored["game"]["perplexity"] != pytest.approx(stored["l0"]["perplexity"])
    with pytest.raises(UserError, match="leave out --joint"):
        rsajax.train("base", data="demo", joint=True, listener_encoder="bert", workdir=tmp_path)
