import numpy as np
import pytest

from rsajax import colors
from rsajax.data import corpora


@pytest.fixture(scope="module")
def corpus():
    return corpora.load("demo")


def test_it_repeats_and_says_that_it_is_simulated(corpus):
    assert corpora.load("demo").digest == corpus.digest
    assert "simulated" in corpus.notes[0]
    assert not set(corpus.train.game) & {*corpus.dev.game, *corpus.test.game}


def test_near_distractors_bring_comparatives_and_mistakes(corpus):
    splits = [corpus.train[corpus.train.condition == name] for name in ("far", "split", "close")]
    far, split, close = ((rounds.choice == 0).mean() for rounds in splits)
    assert far > split > close > 0.6
    far, split, close = (np.mean(["er " in text for text in r.utterances]) for r in splits)
    assert far < split < close


def test_words_predict_the_target_on_dev(corpus):
    train, dev = corpus.train, corpus.dev
    targets = colors.rgb_to_lab(train.colors[:, 0])
    means = {text: targets[train.utterances == text].mean(0) for text in set(train.utterances)}
    guesses = np.array([means.get(text, targets.mean(0)) for text in dev.utterances])
    distances = np.linalg.norm(colors.rgb_to_lab(dev.colors) - guesses[:, None], axis=-1)
    assert (distances.argmin(1) == 0).mean() > 0.65
