import contextlib
import dataclasses
import itertools

import jax
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure

import rsajax
from rsajax.analysis import plots
from rsajax.errors import UserError
from rsajax.referents import css

COLORS = ["#2f6fd0", "green", "#d02020"]
RGB = np.array([css.parse(color) for color in COLORS])
NAMES = ["blue", "green", "red"]
LISTENERS = ["l0", "l1", "l2", "l4"]


def close(actual, expected):
    np.testing.assert_allclose(actual, expected, atol=1e-4)


@contextlib.contextmanager
def counting_programs():
    """Yields a list that gains an entry for each program that JAX makes, cached on disk or not."""
    events = []

    def note(event, duration, **details):
        if event.endswith("jaxpr_to_mlir_module_duration"):
            events.append(details)

    jax.monitoring.register_event_duration_secs_listener(note)
    try:
        yield events
    finally:
        jax.monitoring.unregister_event_duration_listener(note)


class TestListen:
    @pytest.mark.parametrize("agent", ["l0", "l2", "l4", "L2", None])
    def test_knows_its_colors(self, demo_run, agent):
        beliefs = [demo_run.listen(name, COLORS, agent=agent) for name in NAMES]
        assert np.argmax(beliefs, axis=1).tolist() == [0, 1, 2]
        close(np.sum(beliefs, axis=1), 1)

    @pytest.mark.parametrize("agent", LISTENERS)
    def test_a_round_is_the_same_alone_or_among_rounds_of_other_sizes(self, demo_run, agent):
        contexts = [COLORS, COLORS[:2], COLORS[::-1]]
        said = ["darker blue", "the green one", "pink"]
        together = demo_run.listen(said, contexts, agent=agent)
        assert together[1, 2] == 0
        for row, utterance, context in zip(together, said, contexts, strict=True):
            close(row[: len(context)], demo_run.listen(utterance, context, agent=agent))

    def test_one_utterance_or_context_serves_for_all(self, demo_run):
        close(demo_run.listen(NAMES, COLORS), demo_run.listen(NAMES, [COLORS] * 3))
        close(demo_run.listen("red", [COLORS] * 3), demo_run.listen(["red"] * 3, COLORS))
        assert demo_run.listen(["red"], [COLORS]).shape == (1, 3)

    @pytest.mark.parametrize("agent", LISTENERS)
    def test_the_order_of_the_colors_changes_nothing(self, demo_run, agent):
        colors = np.array(["#2f6fd0", "#4060a0", "teal"])
        beliefs = demo_run.listen("blue", colors, agent=agent)
        for order in map(list, itertools.permutations(range(3))):
            close(demo_run.listen("blue", colors[order], agent=agent), beliefs[order])

    def test_twin_colors_get_the_same_probability(self, demo_run):
        beliefs = demo_run.listen("blue", ["navy", "red", "#000080"])
        close(beliefs[0], beliefs[2])

    def test_agrees_with_the_stored_results(self, demo_run, demo):
        for seed in (0, 1):
            run = rsajax.load(demo_run.folder, seed)
            beliefs = run.listen(demo.test.utterances, demo.test.colors)
            perplexity = np.exp(-np.log(beliefs[:, 0]).mean())
            close(perplexity, run.results["test"]["l2"]["perplexity"][seed])

    @pytest.mark.parametrize(
        "colors",
        [
            tuple(COLORS),
            np.array(COLORS),
            pd.Series(COLORS, index=[7, 8, 9]),
            RGB,
            RGB.tolist(),
            [RGB[0], " GREEN ", "rgb(208, 32, 32)"],
        ],
    )
    def test_takes_colors_in_any_container(self, demo_run, colors):
        close(demo_run.listen("teal", colors), demo_run.listen("teal", COLORS))

    def test_takes_a_jax_array(self, demo_run):
        close(demo_run.listen("teal", jax.numpy.asarray(RGB)), demo_run.listen("teal", COLORS))

    def test_takes_rounds_from_numpy_and_pandas(self, demo_run):
        expected, index = demo_run.listen(NAMES, COLORS), [9, 4, 6]
        close(demo_run.listen(np.array(NAMES), np.stack([RGB] * 3)), expected)
        close(demo_run.listen(pd.Series(NAMES, index), pd.Series([COLORS] * 3, index)), expected)

    def test_takes_a_table_of_contexts_with_blanks_for_smaller_rounds(self, demo_run):
        contexts = [COLORS, COLORS[:2], COLORS]
        table = pd.DataFrame([COLORS] * 3, columns=["target", "distractor1", "distractor2"])
        table.loc[1, "distractor2"] = None
        close(demo_run.listen(NAMES, table), demo_run.listen(NAMES, contexts))

    @pytest.mark.parametrize("agent", LISTENERS)
    @pytest.mark.parametrize("utterance", ["", "  ", "zzz", "深蓝 🎨", "darker blue " * 333])
    def test_any_text_gets_a_distribution(self, demo_run, utterance, agent):
        close(demo_run.listen(utterance, COLORS, agent=agent).sum(), 1)

    def test_names_unknown_words_once(self, demo_run, caplog):
        demo_run.listen(["Cerulean blue", "cerulean", "darker puce"], COLORS)
        assert caplog.messages == ["Unknown words: cerulean, puce."]
        assert demo_run.unknown_words("the darker blue one") == []

    def test_no_program_is_made_for_a_new_length_of_utterance(self, demo_run):
        with counting_programs() as programs:
            jax.jit(lambda x: x + 1)(0)
        assert programs
        for agent in ("l0", "l1", "l2"):
            demo_run.listen("blue", COLORS, agent=agent)
            with counting_programs() as programs:
                for length in range(2, 40):
                    demo_run.listen("blue " * length, COLORS, agent=agent)
            assert not programs, agent


class TestAlternatives:
    def test_l2_is_the_textbook_recursion_over_them(self, demo_run):
        colors, said = ["#2f6fd0", "#4060a0", "teal"], ["blue", "darker blue", "teal"]
        literal = demo_run.listen(said, colors, agent="l0")
        listener = literal
        for agent in ("l2", "l4"):
            speaker = listener / listener.sum(axis=0)
            listener = speaker / speaker.sum(axis=1, keepdims=True)
            close(demo_run.listen(said, colors, agent=agent, alternatives=said), listener)

    def test_they_are_a_set_that_includes_what_was_heard(self, demo_run):
        expected = demo_run.listen("teal", COLORS, alternatives=NAMES)
        for same in (["RED", "teal", *NAMES], set(NAMES), np.array(NAMES), pd.Series(NAMES)):
            close(demo_run.listen("teal", COLORS, alternatives=same), expected)

    def test_a_speaker_with_no_other_word_tells_nothing(self, demo_run):
        close(demo_run.listen("blue", COLORS, alternatives=["blue"]), [1 / 3] * 3)

    def test_each_round_may_have_its_own(self, demo_run):
        lists = [NAMES, ["pink"]]
        expected = [demo_run.listen("teal", COLORS, alternatives=each) for each in lists]
        close(demo_run.listen(["teal", "teal"], COLORS, alternatives=lists), expected)

    def test_unknown_words_in_them_are_named(self, demo_run, caplog):
        demo_run.listen("blue", COLORS, alternatives=["cerulean", "red"])
        assert "cerulean" in caplog.text


class TestSpeak:
    @pytest.mark.parametrize("agent", ["s1", "s3"])
    def test_picks_the_alternative_that_fits(self, demo_run, agent):
        assert demo_run.speak([COLORS] * 3, [0, 1, 2], agent=agent, alternatives=NAMES) == NAMES

    def test_s0_says_what_is_likeliest(self, demo_run):
        options = ["lighter blue", "the green one", "pink"]
        likeliest = options[demo_run.likelihood(options, COLORS, 1).argmax()]
        assert demo_run.speak(COLORS, 1, agent="s0", alternatives=options) == likeliest

    def test_s1_is_understood_better_than_s0(self, demo_run, demo):
        contexts = demo.dev.colors[:100]
        said = [demo_run.speak(contexts, agent=agent) for agent in ("s0", "s1")]
        s0, s1 = (demo_run.listen(each, contexts, agent="l0")[:, 0].mean() for each in said)
        assert s1 > max(s0, 0.6)

    @pytest.mark.parametrize("agent", ["s0", "s1", "s3"])
    def test_the_order_of_the_colors_changes_nothing(self, demo_run, agent):
        said = {
            demo_run.speak(order, order.index("green"), agent=agent)
            for order in itertools.permutations(COLORS)
        }
        assert [type(text) for text in said] == [str]

    def test_many_rounds_are_each_round(self, demo_run):
        contexts, targets = [COLORS, COLORS[:2], COLORS], pd.Series([2, 1, 0], index=[5, 6, 7])
        assert demo_run.speak(contexts, targets) == list(
            map(demo_run.speak, contexts, targets, strict=True)
        )

    def test_one_context_serves_for_many_targets(self, demo_run):
        assert demo_run.speak(COLORS, [0, 1, 2], alternatives=NAMES) == NAMES


class TestShowingItsWork:
    def test_l1_is_the_likelihood_normalized(self, demo_run):
        likelihoods = np.array([demo_run.likelihood("blue", COLORS, t) for t in range(3)])
        close(demo_run.listen("blue", COLORS, agent="l1"), likelihoods / likelihoods.sum())

    def test_likelihoods_are_probabilities_of_whole_utterances(self, demo_run):
        likelihoods = demo_run.likelihood(["darker blue", "blue darker", "", *NAMES], COLORS)
        assert likelihoods.sum() < 1
        assert likelihoods[0] > 10 * likelihoods[1] > 0

    @pytest.mark.parametrize("alternatives", [None, NAMES, ["teal"]])
    def test_the_tables_are_those_behind_listen(self, demo_run, alternatives):
        work = demo_run.explain("teal", COLORS, alternatives=alternatives)
        assert work.l0.index.tolist() == ["teal", *work.alternatives]
        assert work.l0.index.is_unique
        assert work.l0.columns.tolist() == ["#2f6fd0", "#008000", "#d02020"]
        close(work.l0, demo_run.listen(work.l0.index, COLORS, agent="l0"))
        close(work.s1, work.l0 / work.l0.sum())
        close(work.l2.loc["teal"], demo_run.listen("teal", COLORS, alternatives=alternatives))

    def test_an_explanation_names_unknown_words(self, demo_run):
        assert demo_run.explain("bluest cerulean", COLORS).unknown_words == ["bluest", "cerulean"]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda run: run.listen("blue", ["navy", "bleu"]), "'bleu' is not a color"),
        (lambda run: run.listen("blue", [(0, 0, 255), (255, 0, 0)]), "divide 0-255"),
        (lambda run: run.listen("blue", [(0, 0, np.nan), (1, 0, 0)]), "not a color"),
        (lambda run: run.listen("blue", ["navy"]), "2 to 64"),
        (lambda run: run.listen("blue", ["navy"] * 65), "2 to 64"),
        (lambda run: run.listen("blue", "navy"), "2 to 64"),
        (lambda run: run.listen("blue", None), "2 to 64"),
        (lambda run: run.listen("blue", set(COLORS)), "list"),
        (lambda run: run.listen(None, COLORS), "not text"),
        (lambda run: run.listen(pd.Series(["blue", None]), COLORS), "not text"),
        (lambda run: run.listen([], []), "at least one"),
        (lambda run: run.listen(NAMES, [COLORS] * 2), "as many"),
        (lambda run: run.listen("blue " * 1001, COLORS), "1,000 tokens"),
        (lambda run: run.listen("blue", COLORS, agent="l3"), "no agent 'l3'"),
        (lambda run: run.listen("blue", COLORS, agent="s1"), "no agent 's1'"),
        (lambda run: run.listen("blue", COLORS, agent=0), "no agent 0"),
        (lambda run: run.listen("blue", COLORS, agent="blend"), "no blend"),
        (lambda run: run.listen("blue", COLORS, alternatives="red"), "alternatives"),
        (lambda run: run.listen("blue", COLORS, alternatives=[]), "alternatives"),
        (lambda run: run.listen("blue", COLORS, alternatives=[NAMES] * 2), "alternatives"),
        (lambda run: run.speak(COLORS, 3), "target"),
        (lambda run: run.speak(COLORS, -1), "target"),
        (lambda run: run.speak(COLORS, 0.5), "target"),
        (lambda run: run.speak(COLORS, "green"), "target"),
        (lambda run: run.speak([COLORS, COLORS[:2]], 2), "target"),
        (lambda run: run.speak(COLORS, agent="s2"), "no agent 's2'"),
        (lambda run: run.explain(NAMES, COLORS), "not text"),
        (lambda run: rsajax.load(run.folder, 2), "give 0 to 1"),
        (lambda run: rsajax.load(run.folder / "nothing"), "holds no run"),
        (lambda run: rsajax.load(run.folder, model="best"), "best.*base_clamped"),
        (lambda run: rsajax.train("bse", data="demo"), "choose from base"),
        (lambda run: rsajax.train(data="demo", seed=1), "nearest is 'seeds'"),
        (lambda run: rsajax.train(data="demo", workdir=run.folder), "another experiment"),
        (lambda run: plots.swatches(COLORS, [0.5, 0.5]), "each of the 3"),
        (lambda run: plots.swatches(COLORS, [-1, -2, -3]), "from 0 to 1"),
        (lambda run: plots.swatches(COLORS, target=3), "0 to 2"),
        (lambda run: plots.meaning(run, "blue", lightness=50), "from 0 to 1"),
        (lambda run: plots.curves(run.curves, axes=[]), "2 axes"),
    ],
)
def test_bad_input_gets_one_line(demo_run, call, message):
    with pytest.raises(UserError, match=message) as raised:
        call(demo_run)
    assert "\n" not in str(raised.value)


def test_a_model_may_be_named_in_its_own_workdir(demo_run):
    assert rsajax.load(demo_run.folder, model="base_clamped").results == demo_run.results


class TestPlots:
    def test_swatches_show_the_colors_and_their_probabilities(self):
        figure = Figure()
        ax = plots.swatches(COLORS, [0.7, 0.2, 0.1], target=1, title=r"$\a$", ax=figure.gca())
        figure.draw_without_rendering()  # which would fail if the title were taken for a formula
        close([patch.get_facecolor()[:3] for patch in ax.patches[:3]], RGB)
        assert [text.get_text() for text in ax.texts] == ["70%", "20%", "10%"]
        assert ["target" in label.get_text() for label in ax.get_xticklabels()] == [0, 1, 0]

    @pytest.mark.parametrize(("word", "low", "high"), [("green", 70, 160), ("blue", 190, 280)])
    def test_a_meaning_is_strongest_at_its_hue(self, demo_run, word, low, high):
        mesh = plots.meaning(demo_run, word, ax=Figure().gca()).collections[0]
        ink = 1 - mesh.get_array().min(axis=-1)
        assert low < mesh.get_coordinates()[-1, ink[-1].argmax(), 0] < high

    def test_curves_have_a_line_a_seed_with_a_dot_at_the_epoch_kept(self, demo_run):
        listener, speaker = plots.curves(demo_run.curves)
        plt.close(listener.figure)
        assert speaker.get_title() == "Speaker"
        for line, seed in zip(listener.lines[1::2], demo_run.curves["listeners"][0], strict=True):
            close(line.get_ydata(), seed["dev_loss"])
            assert line.get_xdata()[line.get_markevery()].tolist() == [seed["best_epoch"]]


def test_with_repeats_an_alternative_counts_for_each_referent_that_has_it(demo_run):
    counting = dataclasses.replace(demo_run, config=demo_run.config.replace(repeats=True))
    colors = ["red", "blue", "#0202fe"]
    once, each = (run.explain("blue", colors, extrapolate=True) for run in (demo_run, counting))
    assert each.l0.index.tolist() == once.l0.index.tolist()
    np.testing.assert_allclose(each.s1.sum(), 1, atol=1e-5)
    weights = (each.s1 / each.l0).iloc[:, 1]  # S1 is proportional to L0 times the count
    assert (weights / weights.min()).round().max() >= 2
    heard = counting.listen("blue", colors, agent="l2", extrapolate=True)
    np.testing.assert_allclose(heard, each.l2.iloc[0], atol=1e-5)
    assert heard[0] > once.l2.iloc[0, 0]  # the lone color is no longer slighted
    given = {"alternatives": ["blue", "red"], "extrapolate": True}
    np.testing.assert_array_equal(
        *(x.listen("blue", colors, **given) for x in (demo_run, counting))
    )
