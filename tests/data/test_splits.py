import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rsajax.data import corpora
from rsajax.errors import UserError


def frame(count, **columns):
    words = [f"u{index}" for index in range(count)]
    return pd.DataFrame({"utterance": words, "target": "red", "distractor1": "blue", **columns})


def parts(corpus):
    return corpus.train, corpus.dev, corpus.test


def test_games_stay_whole_whatever_the_order_of_rows():
    rows = frame(300, game=np.arange(300) // 10)
    corpus = corpora.load(rows)
    assert list(map(len, parts(corpus))) == [240, 30, 30]
    assert "by game" in corpus.notes[0]
    backwards = corpora.load(rows[::-1])
    assert [set(p.game) for p in parts(backwards)] == [set(p.game) for p in parts(corpus)]
    assert corpora.read(rows, split="dev").digest == corpus.dev.digest
    assert corpora.read(rows).utterances.tolist() == rows["utterance"].tolist()


@pytest.mark.parametrize("columns", [{}, {"game": "only"}, {"game": ["a", "b"] * 100}])
def test_with_too_few_games_rounds_are_split(columns):
    corpus = corpora.load(frame(200, **columns))
    assert list(map(len, parts(corpus))) == [160, 20, 20]
    assert "by round" in corpus.notes[0]


@settings(derandomize=True, deadline=None, max_examples=40)
@given(st.lists(st.integers(1, 60), min_size=3, max_size=12))
def test_every_split_gets_games_of_its_own_and_train_the_most(sizes):
    splits = parts(corpora.load(frame(sum(sizes), game=np.arange(len(sizes)).repeat(sizes))))
    assert sum(map(len, splits)) == sum(sizes)
    assert sum(len(set(split.game)) for split in splits) == len(sizes)
    assert len(splits[0]) == max(map(len, splits)) >= min(map(len, splits)) > 0


def test_a_split_column_is_obeyed():
    corpus = corpora.load(frame(4, split=["Test", "train ", "validation", "TRAIN"]))
    assert [p.utterances.tolist() for p in parts(corpus)] == [["u1", "u3"], ["u2"], ["u0"]]
    assert corpus.notes == ()


def test_a_missing_split_is_held_out_of_train():
    rows = frame(105, split=["test"] * 5 + ["train"] * 100)
    corpus = corpora.load(rows)
    assert list(map(len, parts(corpus))) == [90, 10, 5]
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
    with pytest.raises(UserError, match="too few rounds"):
        corpora.load(frame(2))
    with pytest.raises(UserError, match="no split for 1 of its rounds"):
        corpora.load(frame(4, split=["train", None, "dev", "test"]))
    with pytest.raises(UserError, match="not a split"):
        corpora.read(frame(4), split="all")
