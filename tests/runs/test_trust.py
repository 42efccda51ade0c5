"""No wrong answer, flattering figure or lost file under default settings."""

import json
import logging
import shutil
import subprocess
import sys

import jax
import numpy as np
import pandas as pd
import pytest

import rsajax
from rsajax import metrics
from rsajax.analysis import plots
from rsajax.cli import evaluate, reproduce, runtime
from rsajax.colors import hsl_to_rgb
from rsajax.data import corpora
from rsajax.errors import UserError
from rsajax.referents import css
from rsajax.storage import files
from rsajax.training import checkpoints, loop

pytestmark = pytest.mark.slow

HUES = ["red", "yellow", "green", "teal", "blue", "purple"]
SMALL = {"seeds": 1, "beam_size": 3, "listener_width": 32, "speaker_width": 16}
SMALL |= {"listener_epochs": 30, "listener_learning_rate": 0.01, "speaker_epochs": 2}
COLORS = ["#2f6fd0", "#9e6461", "#30d030"]


def games(count, seed):
    """All of one lightness. A third of the speakers name a random hue, which invites overfitting.

    Targets are vivid and distractors are dull, which L0 can learn and L2 then cancels.
    """
    random = np.random.default_rng(seed)
    hsl = random.uniform((0, 0.1, 0.5), (1, 0.7, 0.5), (count, 3, 3))
    hsl[:, 0, 1] += 0.3
    named = np.where(random.random(count) < 0.33, random.integers(6, size=count), hsl[:, 0, 0] * 6)
    colors = [[css.to_hex(rgb) for rgb in context] for context in hsl_to_rgb(hsl)]
    return pd.DataFrame(colors, columns=["target", "distractor1", "distractor2"]).assign(
        utterance=[f"{HUES[round(n) % 6]} w{random.integers(40)}" for n in named],
        condition=[f"\x1b[31mkind {n % 9}" for n in range(count)],
    )


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    """Its workdir's name would be a pattern to glob."""
    folder = tmp_path_factory.mktemp("trust")
    games(200, seed=0).to_csv(folder / "games.csv", index=False)
    return rsajax.train(data=folder / "games.csv", workdir=folder / "[2027] thesis", **SMALL)


@pytest.fixture
def command(run, tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(runtime, "configure", lambda *args, **options: None)
    monkeypatch.chdir(tmp_path)

    def command(*flags, data=None):
        if data is not None:
            data.to_csv("other.csv", index=False)
            flags += ("--data=other.csv",)
        evaluate.main([f"--workdir={run.folder}", *flags])
        return capsys.readouterr().out

    return command


def train_again(run, workdir, **options):
    return rsajax.train(data=run.folder.parent / "games.csv", workdir=workdir, **SMALL, **options)


class TestSmallCorpora:
    def test_no_agent_is_worse_than_a_guess_on_fresh_rounds(self, run):
        fresh = corpora.read(games(500, seed=1))
        predictions = run.predict(fresh)
        assert run.dyad.sharpness < 1
        assert max(metrics.perplexity(predictions[agent]) for agent in ("l0", "l2")) < 3

    def test_a_run_that_learned_nothing_says_so(self, run, tmp_path, caplog):
        shutil.copytree(run.folder, tmp_path / "sound")
        (tmp_path / "sound" / "results.json").unlink()
        train_again(run, tmp_path / "sound")
        assert "guessing" not in caplog.text
        frozen = SMALL | {"listener_learning_rate": 0}
        rsajax.train(data=run.folder.parent / "games.csv", workdir=tmp_path / "frozen", **frozen)
        assert "1 of 1 dyads cannot be told from guessing" in caplog.text

    def test_the_default_agent_is_l0_where_dev_cannot_vouch_for_l2(self, run, demo_run):
        assert (run.default_agent, demo_run.default_agent) == ("l0", "l2")
        assert run.listen("red", COLORS).tolist() == run.listen("red", COLORS, agent="l0").tolist()
        others = {"alternatives": ["blue", "green"]}
        reasoned = run.listen("red", COLORS, agent="l2", **others)
        assert run.listen("red", COLORS, **others).tolist() == reasoned.tolist()


class TestSeenRounds:
    def test_they_are_left_out_and_counted_in_any_order(self, run, command):
        counts = run.workdir.manifest["data"]["rounds"]
        shown = command(data=games(200, seed=0).sample(frac=1, random_state=0))
        assert f"Left out {counts['train'] + counts['dev']} of 200 rounds" in shown
        assert f"on {counts['test']} rounds" in shown

    def test_what_is_left_scores_as_the_test_split_did(self, run, command):
        command("--output=out.json", data=games(200, seed=0))
        figures = files.read_json(files.absolute("out.json"))["l0"]
        assert figures["accuracy"] == pytest.approx(run.results["test"]["l0"]["accuracy"])

    def test_they_are_scored_when_asked_for(self, run, command):
        assert "on 200 rounds" in command("--seen", data=games(200, seed=0))
        dev = run.workdir.manifest["data"]["rounds"]["dev"]
        assert f"on {dev} rounds" in command("--split=dev", data=games(200, seed=0))

    def test_a_file_of_nothing_else_is_refused(self, run, command):
        command("--split=train", "--predictions=train.csv")
        with pytest.raises(UserError, match=r"all these rounds.*--seen"):
            command("--data=train.csv")


class TestFarReferents:
    @pytest.mark.parametrize(
        "call",
        [
            lambda run, *args, **options: run.listen("blue", *args, **options),
            lambda run, *args, **options: run.truth("blue", *args, **options),
            lambda run, *args, **options: run.explain("blue", *args, **options),
            lambda run, *args, **options: run.likelihood("blue", *args, **options),
            lambda run, *args, **options: run.speak(*args, **options),
        ],
    )
    def test_they_are_refused_unless_asked_for(self, run, call):
        with pytest.raises(UserError, match=r"#000080 is far from every color.*extrapolate=True"):
            call(run, ["#2f6fd0", "navy", "#9e6461"])
        assert call(run, ["#2f6fd0", "navy", "#9e6461"], extrapolate=True) is not None

    def test_colors_like_the_corpus_are_not(self, run):
        assert run.is_familiar(games(500, seed=2)["target"]).all()
        assert not run.is_familiar(["black", "white", "pink", "darkgreen"]).any()

    def test_evaluate_counts_them(self, command):
        rounds = games(30, seed=3)
        rounds.loc[:6, "distractor2"] = "white"
        assert "7 of the 30 rounds show a color far outside" in command(data=rounds)

    def test_a_map_of_meaning_is_not_drawn_over_them(self, run):
        with pytest.raises(UserError, match=r"no colors of lightness 0\.2"):
            plots.meaning(run, "blue", lightness=0.2)


def test_unknown_words_share_their_tokens_probability(run):
    whole = run.likelihood("<unk>", COLORS)
    words = [f"{a}{b}{c}" for a in "redgnlu" for b in "redgnlu" for c in "xyz"]
    assert 0 < run.likelihood(words, COLORS).sum() < whole
    assert run.speak(COLORS, agent="s0", alternatives=["xqzzy", "blue w1"]) == "blue w1"


def test_every_condition_is_shown_and_stays_text(command):
    shown = command(data=games(90, seed=4))
    assert all(f"kind {number}" in shown for number in range(9))
    assert "\x1b" not in shown


def test_whatever_rests_on_a_rebuilt_part_is_rebuilt(run, tmp_path):
    workdir = shutil.copytree(run.folder, tmp_path / "[copy]")
    (weights,) = workdir.glob("listeners/*/seed_0/weights")
    stored = checkpoints.load(files.absolute(weights))
    stored["params"] = jax.tree.map(np.zeros_like, stored["params"])
    checkpoints.save(files.absolute(weights), stored)
    assert train_again(run, workdir).results["test"]["l0"] != run.results["test"]["l0"]
    shutil.rmtree(weights)
    assert train_again(run, workdir).results == run.results


def test_a_bucket_run_killed_while_saving_resumes(run, bucket, monkeypatch, command):
    workdir, save = "gs://lab/[2027] thesis", checkpoints.save
    files.write_bytes(files.absolute(workdir) / ".keep", b"")

    def die(path, tree):
        if path.name == "weights":
            files.write_bytes(path / "_CHECKPOINT_METADATA", b"{}")
            raise KeyboardInterrupt
        save(path, tree)

    with monkeypatch.context() as patch:
        patch.setattr(checkpoints, "save", die)
        with pytest.raises(KeyboardInterrupt):
            train_again(run, workdir)
    assert train_again(run, workdir).results == run.results
    command("--predictions=gs://lab/rounds.csv")
    assert b"l0_pick" in files.read_bytes(files.absolute("gs://lab/rounds.csv"))


def test_slow_storage_gets_few_enough_saves(run, tmp_path, monkeypatch):
    """By a clock on which a step takes ten seconds, and a save two minutes."""
    now, saves, take_steps = [0.0], [], loop._Trainer._take_steps

    def slow_steps(trainer, first, stop, state):
        now[0] += 10 * (stop - first)
        return take_steps(trainer, first, stop, state)

    def slow_save(folders, name, state, save=loop._save):
        if name.startswith("step_"):
            saves.append(name)
            now[0] += 120
        save(folders, name, state)

    ticks = iter(range(10**9))
    clock = type("Clock", (), {"monotonic": staticmethod(lambda: now[0] + 1e-6 * next(ticks))})
    monkeypatch.setattr(loop, "time", clock)
    monkeypatch.setattr(loop._Trainer, "_take_steps", slow_steps)
    monkeypatch.setattr(loop, "_save", slow_save)
    train_again(run, tmp_path / "run")
    assert 1 < len(saves) < 0.05 * now[0] / 120 + 1


@pytest.mark.parametrize("flag", ["--predictions={corpus}", "--output={results}"])
def test_evaluate_overwrites_no_corpus_and_no_results(command, demo_run, tmp_path, flag):
    corpus = tmp_path / "pilot.csv"
    games(5, seed=5).to_csv(corpus, index=False)
    before = corpus.read_bytes(), demo_run.results
    with pytest.raises(UserError, match="name another file"):
        command(flag.format(corpus=corpus, results=demo_run.folder / "results.json"))
    assert (corpus.read_bytes(), demo_run.results) == before


def test_a_report_overwrites_nothing_of_the_users(tmp_path, monkeypatch):
    (tmp_path / "report.md").write_text("My thesis")
    (tmp_path / "findings.json").write_text(json.dumps({"paper": "cheung_emerson"}))
    monkeypatch.setattr("rsajax.papers.cheung_emerson.describe", lambda findings: None)
    monkeypatch.setattr("rsajax.analysis.report.render", lambda report: {"report.md": b"Ours"})
    with pytest.raises(UserError, match=r"report\.md would be lost"):
        reproduce.main([f"--findings={tmp_path / 'findings.json'}"])
    assert (tmp_path / "report.md").read_text() == "My thesis"


def test_double_precision_changes_nothing(run, tmp_path):
    def answers(run):
        spoken = (
            run.speak(COLORS),
            run.likelihood("blue", COLORS),
            run.truth("red", COLORS).tolist(),
        )
        return [run.listen("blue", COLORS, agent=a).tolist() for a in ("l0", "l1", "l2")], spoken

    expected = answers(run)
    jax.config.update("jax_enable_x64", True)
    try:
        again = train_again(run, tmp_path / "run")
        assert (again.results, answers(again)) == (run.results, expected)
    finally:
        jax.config.update("jax_enable_x64", False)


def test_each_epoch_is_reported_and_logged_for_tensorboard(run, tmp_path):
    from tensorboardX.proto.event_pb2 import Event

    from rsajax.runs import tensorboard

    epochs = []
    train_again(run, tmp_path / "run", on_epoch=epochs.append)
    ((listener,),), (speaker,) = run.curves["listeners"], run.curves["speaker"]
    assert [each.dev_loss for each in epochs] == listener["dev_loss"] + speaker["dev_loss"]
    assert [each.dev_accuracy for each in epochs] == listener["dev_merit"] + [None] * 2
    tensorboard.log(epochs[4])
    (path,) = (each for each in epochs[4].folder.iterdir() if "tfevents" in each.name)
    content, logged = path.read_bytes(), {}
    while content:  # a record is its length, a checksum, an event and another checksum
        length = int.from_bytes(content[:8], "little")
        event, content = Event.FromString(content[12 : 12 + length]), content[16 + length :]
        logged |= {(each.tag, event.step): each.simple_value for each in event.summary.value}
    assert logged["listener/dev_loss", 5] == pytest.approx(listener["dev_loss"][4])


def test_loading_a_run_leaves_the_root_logger_alone(run):
    program = f"""
import logging, rsajax
rsajax.load({str(run.folder)!r}).dyad
assert not logging.root.handlers and logging.root.level == {logging.WARNING}
"""
    subprocess.run([sys.executable, "-c", program], check=True)


class TestOptionsOfListen:
    SAID = ("blue", "darker blue", "teal")
    CONTEXT = ("#2f6fd0", "#4060a0", "teal")

    def test_they_give_the_textbook_recursion(self, demo_run):
        prior, cost = np.array([1, 3, 2]), {"Darker blue": 2, "teal": 0.5}
        literal = demo_run.listen(self.SAID, self.CONTEXT, agent="l0") * prior
        literal /= literal.sum(axis=1, keepdims=True)
        speaker = literal**3 * np.exp(-np.array([[0], [2], [0.5]]))
        listener = speaker / speaker.sum(axis=0) * prior
        by_color = dict(zip(self.CONTEXT[::-1], prior[::-1], strict=True))
        for given in (prior, [prior] * 3, by_color, pd.Series(by_color)):
            options = {"alternatives": self.SAID, "alpha": 3, "prior": given, "cost": cost}
            beliefs = demo_run.listen(self.SAID, self.CONTEXT, **options)
            np.testing.assert_allclose(beliefs, listener / listener.sum(1)[:, None], atol=1e-4)
        with_prior = demo_run.listen(self.SAID, self.CONTEXT, agent="l0", prior=prior)
        np.testing.assert_allclose(with_prior, literal, atol=1e-5)

    def test_truth_values_are_what_a_clamped_l0_normalizes(self, demo_run):
        truth = demo_run.truth(self.SAID, self.CONTEXT)
        literal = demo_run.listen(self.SAID, self.CONTEXT, agent="l0")
        assert 0 < truth.min() <= truth.max() <= 1
        np.testing.assert_allclose(truth / truth.sum(axis=1, keepdims=True), literal, atol=1e-5)

    @pytest.mark.parametrize(
        ("options", "message"),
        [
            ({"prior": [1, 1]}, "weight of 0 or more for each"),
            ({"prior": np.log([0.2, 0.3, 0.5])}, "not logs"),
            ({"prior": {"teal": 1}}, "weight of 0 or more for each"),
            ({"cost": [0, 1, 2]}, "function from an utterance"),
            ({"cost": lambda text: None}, "is None"),
            ({"alpha": -1}, "from 0"),
            ({"agent": "l0", "alpha": 2}, "takes no alpha"),
        ],
    )
    def test_a_bad_one_is_named(self, demo_run, options, message):
        with pytest.raises(UserError, match=message):
            demo_run.listen("blue", self.CONTEXT, **options)
