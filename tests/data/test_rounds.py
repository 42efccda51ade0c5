import dataclasses
import subprocess
import sys

import numpy as np
import pytest

from rsajax.data.rounds import MAX_REFERENTS, Corpus, from_lists
from rsajax.errors import UserError
from rsajax.referents import Catalog
from rsajax.referents.colors import Colors

ROUNDS = from_lists(["red", "dark"], [["red", "#00f", (0, 1, 0)], np.array([[0, 0, 0], [1, 1, 1]])])


def test_from_lists_pads_ragged_contexts():
    assert ROUNDS.utterances.tolist() == ["red", "dark"]
    assert ROUNDS.colors.tolist() == [
        [[1, 0, 0], [0, 0, 1], [0, 1, 0]],
        [[0, 0, 0], [1, 1, 1], [0, 0, 0]],
    ]
    assert ROUNDS.present.tolist() == [[True, True, True], [True, True, False]]
    assert len(set(ROUNDS.game)) == 2


@pytest.mark.parametrize(
    ("utterances", "contexts", "cause"),
    [
        ([], [], "at least one"),
        (["a", "b"], [["red", "blue"]], "as many contexts"),
        ([1], [["red", "blue"]], "not text"),
        (["a", "b"], ["red", "blue"], "no context"),
        (["a"], [["red"]], "no context"),
        (["a"], [["red"] * (MAX_REFERENTS + 1)], "no context"),
        (["a"], [["red", (255, 0, 0)]], "divide 0-255"),
        (["a"], [["red", (np.nan, 0, 0)]], "not a color"),
        (["a"], [["red", 0.5]], "not a color"),
    ],
)
def test_from_lists_refuses(utterances, contexts, cause):
    with pytest.raises(UserError, match=cause):
        from_lists(utterances, contexts)


def test_the_digest_covers_every_column_but_not_padding():
    changes = {
        "utterances": ROUNDS.utterances[::-1],
        "catalog": Catalog(Colors(), np.multiply(ROUNDS.catalog.referents, 0.99)),
        "referents": ROUNDS.referents.clip(0),
        "game": ROUNDS.game[::-1],
        "condition": ROUNDS.game,
        "choice": ROUNDS.choice + 1,
    }
    for name, column in changes.items():
        assert dataclasses.replace(ROUNDS, **{name: column}).digest != ROUNDS.digest
    padded = from_lists(["a", "b"], [["red", "blue"], ["red"] * 5])[:1]
    assert padded.digest == from_lists(["a"], [["#f00", "hsl(240, 100%, 50%)"]]).digest


def test_a_corpus_digest_tells_the_splits_apart():
    first, second = ROUNDS[:1], ROUNDS[1:]
    assert Corpus("a", ROUNDS, first, second).digest == Corpus("b", ROUNDS, first, second).digest
    assert Corpus("a", ROUNDS, first, second).digest != Corpus("a", ROUNDS, second, first).digest


def test_light_modules_import_nothing_heavy():
    code = (
        "import sys; from rsajax.data import corpora, rounds, tokens;"
        "assert not {'flax', 'pandas', 'matplotlib', 'pooch'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
