"""Splits, and the copies that must not cross them."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rsajax.data import copies, corpora
from rsajax.errors import UserError

SLOTS = ["target", "distractor1", "distractor2"]


def frame(count, seed=0, **columns):
    """Rounds whose colors are drawn afresh."""
    random = np.random.default_rng(seed)
    drawn = {
        slot: [f"#{each:06x}" for each in random.integers(2**24, size=count)] for slot in SLOTS
    }
    return pd.DataFrame({"utterance": [f"u{n}" for n in range(count)], **drawn, **columns})


def experiment(games=40, seed=0, variety=1.5):
    """Every game has the same 12 stimuli, for which some wordings are far commoner than others."""
    rows = pd.concat([frame(12)] * games, ignore_index=True)
    wording = np.random.default_rng(seed).zipf(variety, len(rows)).astype(str)
    return rows.assign(utterance=rows["utterance"] + " w" + wording, game=rows.index // 12)


def parts(corpus):
    return corpus.train, corpus.dev, corpus.test


def sizes(rows):
    return list(map(len, parts(corpora.load(rows))))


def members(rows):
    return [sorted(part.utterances) for part in parts(corpora.load(rows))]


CORPORA = {
    "rounds": frame(600),
    "games": frame(600, game=np.arange(600) // 10),
    "small": frame(60),
    "experiment": experiment(),
    "experiment with no games": experiment().drop(columns="game"),
}


@pytest.mark.parametrize("name", CORPORA)
def test_reordering_rows_changes_no_split(name):
    rows = CORPORA[name]
    for seed in range(3):
        assert members(rows.sample(frac=1, random_state=seed)) == members(rows)
    assert corpora.read(rows, split="dev").digest == corpora.load(rows).dev.digest


@pytest.mark.parametrize("name", ["rounds", "games", "small"])
def test_deleting_a_row_moves_next_to_no_other(name):
    rows = CORPORA[name]
    before = members(rows)
    for row in range(0, 60, 7):
        after = members(rows.drop(row))
        moved = sum(len(set(now) - set(then)) for now, then in zip(after, before, strict=True))
        assert moved <= (2 if name == "small" else 0)


@pytest.mark.parametrize("column", ["game", "gameid", "Game_ID", "pair", "dyad", "participant"])
def test_a_game_goes_by_many_names(column):
    corpus = corpora.load(frame(300, **{column: np.arange(300) // 10}))
    assert sum(len(set(part.game)) for part in parts(corpus)) == 30
    assert len(corpus.notes) == 1
    assert "by game" in corpus.notes[0]


@pytest.mark.parametrize("columns", [{}, {"game": "only"}, {"game": ["a", "b"] * 100}])
def test_with_too_few_games_rounds_are_split(columns):
    corpus = corpora.load(frame(200, **columns))
    assert list(map(len, parts(corpus))) == [130, 40, 30]
    assert "by round" in corpus.notes[0]


def test_dev_and_test_are_of_a_usable_size_or_refused():
    def in_games(*lengths):
        return frame(sum(lengths), game=np.arange(len(lengths)).repeat(lengths))

    assert sizes(frame(30)) == [10, 10, 10]
    assert min(sizes(in_games(50, 50, 48, 50, 2))) >= 48
    assert sizes(frame(5000)) == pytest.approx([4000, 500, 500], abs=75)
    with pytest.raises(UserError, match=r"too few rounds to train on \(29, where it takes 30"):
        sizes(frame(29))
    with pytest.raises(UserError, match="too few different games"):
        sizes(in_games(100, 98, 2))


@settings(derandomize=True, deadline=None, max_examples=25)
@given(st.lists(st.integers(5, 30), min_size=12, max_size=20), st.integers(0, 99), st.booleans())
def test_no_game_and_no_copy_is_in_two_splits(lengths, seed, named):
    rows = frame(sum(lengths), seed, game=np.arange(len(lengths)).repeat(lengths))
    again = rows.sample(4, random_state=seed).assign(game=[100, 100, 101, 102])
    again = again.rename(columns={"distractor1": "distractor2", "distractor2": "distractor1"})
    rows = pd.concat([rows, again.assign(utterance=again["utterance"].str.upper())])
    split = parts(corpora.load(rows if named else rows.drop(columns="game")))
    assert sum(map(len, split)) == len(rows)
    assert sum(len({text.lower() for text in part.utterances}) for part in split) == len(rows) - 4
    assert not named or sum(len(set(part.game)) for part in split) == len(lengths) + 3


@pytest.mark.parametrize("times", [2, 5])
def test_a_file_pasted_again_and_again(times):
    assert sum(len(set(part)) for part in members(pd.concat([frame(200)] * times))) == 200


def test_an_experiments_games_pasted_under_other_names_stay_with_their_copies():
    rows = experiment()
    split = parts(corpora.load(pd.concat([rows, rows.assign(game=rows["game"] + 100)])))
    assert sum(len({int(game) % 100 for game in part.game}) for part in split) == 40


@pytest.mark.parametrize("variety", [1.5, 3, 99])
@pytest.mark.parametrize("dropped", [[], ["game"]])
def test_games_that_repeat_stimuli_are_not_copies(variety, dropped):
    rows = experiment(variety=variety)
    assert min(sizes(rows.drop(columns=dropped))) >= 30
    given = rows.assign(split=np.repeat(["train", "dev", "test"], [360, 60, 60]))
    assert sizes(given) == [360, 60, 60]


def test_a_catch_trial_in_every_game_ties_no_games_together():
    rows = frame(400, game=np.arange(400) // 10)
    rows.loc[::10, ["utterance", *SLOTS]] = ["red", "red", "blue", "green"]
    assert min(sizes(rows)) >= 30


def test_copies_that_a_split_column_parts_are_counted_and_not_scored():
    rows = frame(90, split=np.repeat(["train", "dev", "test"], 30))
    rows = pd.concat([rows, rows[:5].assign(split="dev"), rows[28:32].assign(split="test")])
    assert sizes(rows) == [30, 30, 30]
    assert corpora.load(rows).notes == (
        "Left out 5 of 35 dev rounds for being copies of train rounds.",
        "Left out 4 of 34 test rounds for being copies of train or dev rounds.",
    )
    assert len(corpora.read(rows, split="test")) == 30
    with pytest.raises(UserError, match="30 of 30 test rounds are copies"):
        sizes(pd.concat([rows[:60], rows[:30].assign(split="test")]))


def test_a_split_column_is_obeyed():
    rows = frame(4, split=["Test", "train ", "validation", "TRAIN"])
    assert members(rows) == [["u1", "u3"], ["u2"], ["u0"]]
    assert corpora.load(rows).notes == ()


def test_a_missing_split_is_held_out_of_train():
    rows = frame(105, split=["test"] * 5 + ["train"] * 100)
    corpus = corpora.load(rows)
    assert list(map(len, parts(corpus))) == [75, 25, 5]
    assert corpus.notes[0].startswith("No dev rounds")
    assert corpora.read(rows, split="dev").digest == corpus.dev.digest


def test_a_file_of_test_rounds_can_be_evaluated_but_not_trained_on():
    rows = frame(9, split="test")
    assert len(corpora.read(rows, split="test")) == 9
    with pytest.raises(UserError, match="no dev rounds"):
        corpora.read(rows, split="dev")
    with pytest.raises(UserError, match="too few rounds"):
        corpora.load(rows)


def test_splits_that_cannot_be_made():
    with pytest.raises(UserError, match="no split for 1 of its rounds"):
        corpora.load(frame(4, split=["train", None, "dev", "test"]))
    with pytest.raises(UserError, match="not a split"):
        corpora.read(frame(4), split="all")


RESAVED = {
    "as it was": lambda rows: rows,
    "sorted": lambda rows: rows.sort_values("target"),
    "distractors swapped": lambda rows: rows.rename(columns={"distractor1": "distractor3"}),
    "games dropped": lambda rows: rows.drop(columns="game"),
    "games renamed": lambda rows: rows.assign(game=rows["game"] + 1),
}


@pytest.mark.parametrize("change", RESAVED)
@pytest.mark.parametrize("name", ["games", "experiment"])
def test_a_run_knows_its_rounds_again(name, change):
    corpus = corpora.load(CORPORA[name])
    rounds = corpora.read(RESAVED[change](CORPORA[name]))
    seen = copies.among(rounds, copies.fingerprints(corpus.train, corpus.dev))
    assert sorted(rounds.utterances[~seen]) == sorted(corpus.test.utterances)


@pytest.mark.parametrize("variety", [1.2, 1.5, 3])
@pytest.mark.parametrize("dropped", [[], ["game"]])
def test_new_pairs_with_the_same_stimuli_and_numbers_are_fresh(variety, dropped):
    corpus = corpora.load(experiment(variety=variety).drop(columns=dropped))
    known = copies.fingerprints(corpus.train, corpus.dev)
    assert not copies.among(corpus.test, known).any()
    for seed in range(1, 4):
        fresh = experiment(seed=seed, variety=variety).drop(columns=dropped)
        assert not copies.among(corpora.read(fresh), known).any()


def test_a_few_old_rounds_among_many_new():
    known = copies.fingerprints(corpora.read(frame(100)))
    rounds = corpora.read(pd.concat([frame(100)[:3], frame(500, seed=1)]))
    assert np.flatnonzero(copies.among(rounds, known)).tolist() == [0, 1, 2]


@pytest.mark.parametrize(("games", "length"), [(4, 50), (10, 50), (16, 10), (40, 50)])
def test_deleting_a_row_moves_no_large_game(games, length):
    for seed in range(5):
        rows = frame(games * length, game=np.arange(games * length) // length + 100 * seed)
        before, after = (parts(corpora.load(each)) for each in (rows, rows[1:]))
        assert [set(part.game) for part in before] == [set(part.game) for part in after]
