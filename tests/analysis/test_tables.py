import matplotlib.figure
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from pandas.testing import assert_frame_equal

from rsajax import rsa
from rsajax.analysis.tables import Game, heatmap
from rsajax.errors import UserError

WORDS = ["blue", "green", "square", "circle"]
THINGS = ["blue square", "blue circle", "green square"]
TRUTH = [[1, 1, 0], [0, 0, 1], [1, 0, 1], [0, 1, 0]]
FRAME = pd.DataFrame(TRUTH, WORDS, THINGS)
NAMES = {"utterances": WORDS, "states": THINGS}


@pytest.mark.parametrize(
    ("lexicon", "names"),
    [
        (FRAME, {}),
        (FRAME.astype(bool).iloc[::-1, ::-1], NAMES),
        (TRUTH, NAMES),
        (lambda word, thing: word in thing, NAMES),
        (FRAME.to_dict("index"), {}),
        ({word: [thing for thing in THINGS if word in thing] for word in WORDS}, {}),
    ],
)
def test_every_form_of_lexicon_gives_the_same_labeled_listener(lexicon, names):
    expected = pd.DataFrame([[0.6, 0.4, 0], [0, 0, 1], [0.6, 0, 0.4], [0, 1, 0]], WORDS, THINGS)
    expected = expected.rename_axis(index="utterance", columns="state")
    assert_frame_equal(Game(lexicon, **names).listener(), expected, atol=1e-6)


def test_states_may_be_numbers_or_tuples_or_lack_an_utterance():
    game = Game({"some": [1, 2], "all": 2}, states=range(3))
    assert_allclose(game.listener().loc["some"], [0, 0.75, 0.25], atol=1e-6)
    pairs = Game(
        {"big": [("big", "red"), ("big", "blue")]}, prior={("big", "red"): 3, ("big", "blue"): 1}
    )
    assert_allclose(pairs.listener(), [[0.75, 0.25]], atol=1e-6)


def test_prior_and_cost_are_matched_by_name():
    prior = dict(zip(THINGS[::-1], [139, 71, 30], strict=True))
    game = Game(FRAME, prior=prior, cost={"green": 1})
    expected = rsa.levels(
        rsa.safe_log(TRUTH),
        depth=2,
        alpha=[2, 3],
        cost=[0, 1, 0, 0],
        log_prior=np.log([30, 71, 139]),
    )
    assert_allclose(game.listener(depth=2, alpha=[2, 3]), np.exp(expected.listeners[2]), atol=1e-6)
    assert_allclose(game.speaker(depth=2, alpha=[2, 3]), np.exp(expected.speakers[1]), atol=1e-6)


def test_depth_zero_is_literal():
    assert_allclose(Game(FRAME).speaker(depth=0)["blue circle"], [0.5, 0, 0, 0.5])
    assert_allclose(Game(FRAME).listener(depth=0).loc["blue"], [0.5, 0.5, 0])


def test_counts_are_lined_up_by_name():
    trials = pd.DataFrame({"heard": ["square", "blue", "blue"], "picked": THINGS[::-1]})
    counts = Game(FRAME).counts(pd.crosstab(trials.heard, trials.picked))
    assert counts.tolist() == [[1, 1, 0], [0, 0, 0], [0, 0, 1], [0, 0, 0]]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: Game(FRAME * 2), "'blue', 'blue square' is 2.0"),
        (lambda: Game(FRAME - 1.0), "from 0 to 1"),
        (lambda: Game(FRAME.replace(0, np.nan)), "is missing"),
        (lambda: Game(FRAME.reset_index()), "not a number"),
        (lambda: Game(FRAME.iloc[[0, 0]]), "'blue' appears twice"),
        (lambda: Game({}), "empty"),
        (lambda: Game(dict(zip(WORDS, TRUTH, strict=True))), "repeats a state"),
        (lambda: Game(TRUTH), "no names"),
        (lambda: Game(np.transpose(TRUTH), **NAMES), "each of the 4 utterances"),
        (lambda: Game(FRAME, prior={"blue square": 1}), "'blue circle' is missing"),
        (lambda: Game(FRAME, prior=[1, -1, 1]), "0 or more"),
        (lambda: Game(FRAME, prior=[0, 0, 0]), "0 for every state"),
        (lambda: Game(FRAME, cost={"gren": 1}), "Unknown utterance 'gren'"),
        (lambda: Game(FRAME, cost=[1, 2]), "each of the 4 utterances"),
        (lambda: Game(FRAME).listener(alpha=-1), "alpha is -1"),
        (lambda: Game(FRAME).listener(alpha="high"), "alpha is 'high'"),
        (lambda: Game(FRAME).counts(FRAME.T), "Unknown utterance 'blue square'"),
        (lambda: heatmap(FRAME - 1), "a probability"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(UserError, match=message):
        call()


def test_a_heat_map_shows_each_number_and_keeps_names_as_text():
    table = Game({r"$\cheap$": ["a", "b"], "dear": ["b"]}).listener()
    ax = heatmap(table, title=r"$\x$", ax=matplotlib.figure.Figure().subplots())
    ax.figure.draw_without_rendering()  # Raises if a name is parsed as math.
    assert [text.get_text() for text in ax.texts] == ["0.75", "0.25", "0.00", "1.00"]
    assert [label.get_text() for label in ax.get_yticklabels()] == [r"$\cheap$", "dear"]


def test_a_large_heat_map_has_a_color_bar_in_place_of_numbers():
    ax = heatmap(pd.DataFrame(np.eye(200)), ax=matplotlib.figure.Figure().subplots())
    assert (len(ax.texts), len(ax.get_xticks()), len(ax.figure.axes)) == (0, 40, 2)
