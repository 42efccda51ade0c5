"""A researcher's own kind of referent and own corpus."""

import dataclasses
import json

import numpy as np
import pandas as pd
import pytest

from rsajax import referents
from rsajax.config import registry
from rsajax.data import corpora
from rsajax.data.rounds import Corpus, from_lists
from rsajax.errors import UserError
from rsajax.referents import Catalog, Features, Kind
from rsajax.storage import archive


@dataclasses.dataclass(frozen=True)
class Lengths(Kind):
    power: float = 1.0
    longest: np.ndarray | None = None

    def parse(self, cell):
        return float(cell)

    def features(self, referents):
        return (np.array(referents)[:, None] / self.longest) ** self.power

    def fitted(self, referents):
        return dataclasses.replace(self, longest=np.max(referents))

    def state(self):
        return {} if self.longest is None else {"longest": self.longest}

    def restored(self, state):
        return dataclasses.replace(self, longest=state["longest"])


def sticks(longest=4):
    return pd.DataFrame(
        {
            "utterance": ["long", "short", "long", "short"],
            "target": [longest, 1, 8, 2],
            "distractor1": [2, 3, 1, 16],
            "choice": [longest, "3.0", "target", None],
            "split": ["train", "train", "dev", "test"],
        }
    )


@pytest.fixture(autouse=True)
def _registered(monkeypatch):
    for role in ("referents", "corpus"):
        monkeypatch.setitem(registry._parts, role, dict(registry.parts(role)))
    registry.register("referents", "lengths")(Lengths)
    registry.register("corpus", "sticks")(sticks)


def seen(rounds):
    return rounds.catalog.features("fourier").values[rounds.referents, 0, 0].tolist()


def test_a_kind_is_fitted_on_train_alone_and_found_again():
    corpus = corpora.load("sticks", referents="lengths", data_longest=8, referents_power=2)
    assert (corpus.name, corpus.train.choice.tolist()) == ("sticks", [0, 1])
    assert seen(corpus.test) == [[1 / 16, 4]]
    again = corpora.load(**json.loads(json.dumps(corpus.origin)))
    assert (again.digest, seen(again.test)) == (corpus.digest, seen(corpus.test))
    assert corpora.load(corpus) is corpus
    assert corpora.load(sticks(), referents="lengths").origin is None
    assert corpora.load("sticks", referents=Lengths(2.0)).origin["referents_power"] == 2


def test_a_restored_kind_sees_new_rounds_as_it_saw_train():
    kind = corpora.load("sticks", referents=Lengths(power=2.0)).kind
    description = json.loads(json.dumps(referents.describe(kind)))
    assert description == {"kind": "lengths", "settings": {"power": 2.0}}
    restored = referents.restore(description, archive.unpack(archive.pack(kind.state())))
    assert seen(corpora.read(sticks(40), referents="lengths").seen_by(restored))[0] == [100, 0.25]
    with pytest.raises(UserError, match=r"about colors.*Lengths"):
        from_lists(["x"], [["red", "blue"]]).seen_by(restored)
    with pytest.raises(UserError, match=r"'os:system' is registered.*--plugins"):
        referents.restore({"kind": "os:system", "settings": {}}, {})
    with pytest.raises(UserError, match="not registered"):
        referents.describe(type("Other", (Lengths,), {})())


def test_a_registered_corpus_may_give_a_path_a_reading_or_a_corpus(tmp_path):
    sticks().to_csv(path := tmp_path / "sticks.csv")
    expected = corpora.load(path, referents="lengths")
    for found in (path, corpora.open_source(path, referents="lengths"), expected):
        registry.register("corpus", "mine")(lambda found=found: found)
        corpus = corpora.load("mine", referents="lengths" if found is path else None)
        assert (corpus.name, corpus.digest) == ("mine", expected.digest)


@pytest.mark.parametrize(
    ("change", "settings", "message"),
    [
        ({"distractor1": [2, "x", 1, 1]}, {}, r"row 1: in column distractor1, 'x'.*Lengths.parse"),
        ({"choice": [4, 2, 8, 2]}, {}, "row 1: the choice is none of the round's referents"),
        ({}, {"data_longest": 3}, "no setting data_longest"),
        ({}, {"referents_powr": 3}, "no setting referents_powr; it has referents_power"),
    ],
)
def test_mistakes(change, settings, message):
    with pytest.raises(UserError, match=message):
        corpora.load(sticks().assign(**change), referents="lengths", **settings)


@pytest.mark.parametrize(
    ("features", "message"),
    [
        (np.ones((3, 2)), r"shape \[3, 2\] for 2 referents"),
        ([[1], [1, 2]], "no array of numbers"),
        (None, "shape"),
        ([[1.0], [np.inf]], "NaN or infinity for 'b'"),
        (Features(np.ones((2, 2, 1)), [[0, 0], [1, 0]]), "no parts for 'a'"),
    ],
)
def test_bad_features(features, message):
    kind = type("Mine", (Kind,), {"features": lambda self, referents: features})()
    with pytest.raises(UserError, match=f"Mine.features gave .*{message}"):
        Catalog(kind, ["a", "b"]).features("fourier")


def test_names_are_a_closed_set_that_holds_every_split():
    kind = corpora.load(sticks().drop(columns="choice"), referents="names").kind
    kind = referents.restore(referents.describe(kind), archive.unpack(archive.pack(kind.state())))
    features = from_lists(["x"], [[16, "1"]], kind).catalog.features("fourier").values
    assert features[:, 0].tolist() == [[0, 1, 0, 0, 0, 0], [1, 0, 0, 0, 0, 0]]
    with pytest.raises(UserError, match="'61' is not among the 6 names"):
        kind.parse("61")


def test_a_corpus_made_by_hand_is_checked_like_any_other():
    demo = corpora.load("demo")
    assert corpora.load(demo) is demo
    cut = corpora.load(dataclasses.replace(demo, train=demo.train[:500]))
    assert (len(cut.train), cut.origin) == (500, None)
    with pytest.raises(UserError, match="copies of train"):
        corpora.load(dataclasses.replace(demo, test=demo.train[:500]))


def test_splits_that_were_read_apart_come_to_share_their_kind():
    def read(target, other):
        said = [f"{target} {number}" for number in range(12)]
        table = pd.DataFrame({"utterance": said, "target": target, "distractor1": other})
        return corpora.read(table, referents="names")

    corpus = corpora.load(Corpus("x", read("cat", "dog"), read("dog", "eel"), read("eel", "cat")))
    assert len({str(seen(each)[0]) for each in (corpus.train, corpus.dev, corpus.test)}) == 3


def test_several_corpora_pool_train_and_keep_the_first_ones_dev_and_test():
    corpus = corpora.load([sticks(), sticks(32).assign(distractor2=5)], referents="lengths")
    assert corpus.train.contexts == [[4, 2], [1, 3], [32, 2, 5], [1, 3, 5]]
    assert (corpus.dev.contexts, seen(corpus.test)[0][:2]) == ([[8, 1]], [1 / 16, 1 / 2])
    assert len(set(corpus.train.game)) == 4
    with pytest.raises(UserError, match="cannot be pooled"):
        corpora.load([sticks(), "demo"], referents="lengths")
