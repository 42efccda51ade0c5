import unicodedata

import numpy as np
import pandas as pd
import pytest

import rsajax
from rsajax.colors import hsl_to_rgb
from rsajax.data import corpora
from rsajax.errors import UserError
from rsajax.referents import css
from rsajax.runs import evaluation

pytestmark = pytest.mark.long

HUES = {
    0: ("红色", "écarlate"),
    30: ("橙色", "orangé"),
    60: ("黄色", "doré"),
    120: ("绿色", "émeraude"),
    180: ("青色", "türkis"),
    230: ("蓝色", "céruléen"),
    280: ("紫色", "púrpura"),
    320: ("粉色", "rosé"),
}
FRAMES = (("{}", "那个{}的", "是{}。"), ("{}", "plutôt {}", "{} !"))


def games(count, seed):
    """Rounds of 2 to 6 colors of unlike hues, where the speaker names the target's."""
    random, rows = np.random.default_rng(seed), []
    for number in range(count):
        hues = random.permutation(list(HUES))[: random.integers(2, 7)]
        hsl = random.normal([(hue / 360, 0.7, 0.5) for hue in hues], (0.01, 0.06, 0.04)) % 1
        target, *distractors = map(css.to_hex, hsl_to_rgb(hsl))
        language = number // 10 % 2
        rows.append(
            {
                "game": f"pair {number // 10}",
                "utterance": random.choice(FRAMES[language]).format(HUES[hues[0]][language]),
                "target": target,
                **{f"distractor{n}": color for n, color in enumerate(distractors, 1)},
            }
        )
    return pd.DataFrame(rows)


@pytest.fixture(scope="module")
def train(tmp_path_factory):
    def train(model, **settings):
        workdir = tmp_path_factory.mktemp(model)
        return rsajax.train(model, data=games(300, seed=0), workdir=workdir, seeds=1, **settings)

    return train


@pytest.fixture(scope="module")
def fuzzy(train):
    """Blending comes after training, so its networks are those of the default settings."""
    return train("base", blend=True)


@pytest.fixture(scope="module")
def applied(train):
    return train("applied_indep")


@pytest.fixture(scope="module")
def fresh():
    return corpora.read(games(200, seed=1))


@pytest.mark.parametrize("model", ["fuzzy", "applied"])
def test_300_rounds_teach_a_listener_both_languages(request, model, fresh):
    """Guessing gets 29%."""
    run = request.getfixturevalue(model)
    contexts = [
        colors[present] for colors, present in zip(fresh.colors, fresh.present, strict=True)
    ]
    chinese = np.arange(len(fresh)) // 10 % 2 == 0
    for agent in ("l0", "l2"):
        beliefs = run.listen(fresh.utterances, contexts, agent=agent)
        right = beliefs[:, 0] > beliefs[:, 1:].max(axis=1)
        assert min(right[chinese].mean(), right[~chinese].mean()) > 0.8, agent
        assert run.results["test"][agent]["accuracy"][0] > 0.8
        assert not beliefs[~fresh.present].any()


def test_the_speaker_learns_too(fuzzy):
    assert fuzzy.results["test"]["joint"]["accuracy"][0] > 0.6
    said = fuzzy.speak(["#26d926", "#d92626", "#2644d9"], target=1)
    assert "红色" in said or "écarlate" in said


def test_accents_count_however_they_are_typed(fuzzy):
    assert fuzzy.unknown_words(unicodedata.normalize("NFD", "PLUTÔT Émeraude")) == []
    assert fuzzy.unknown_words("emeraude 黑色") == ["emeraude", "黑"]


def test_the_split_is_by_game_and_is_told(fuzzy):
    corpus = corpora.load(games(300, seed=0))
    assert not set(corpus.train.game) & {*corpus.dev.game, *corpus.test.game}
    told = fuzzy.workdir.manifest["data"]
    assert told["rounds"] == {"train": 220, "dev": 40, "test": 40}
    assert "split" in " ".join(told["notes"])


def test_a_run_has_its_blend_but_forty_dev_rounds_do_not_make_it_the_default(fuzzy):
    test = corpora.load(games(300, seed=0)).test
    contexts = [colors[present] for colors, present in zip(test.colors, test.present, strict=True)]
    default, l0, l2, blend = (
        fuzzy.listen(test.utterances, contexts, agent=agent)
        for agent in (None, "l0", "l2", "blend")
    )
    assert np.array_equal(default, l0)
    assert not np.array_equal(blend, l2)
    np.testing.assert_allclose(blend, np.exp(fuzzy.predict(test)["blend"]), rtol=1e-3)


def test_predictions_are_blank_for_absent_colors(fuzzy):
    test = corpora.load(games(300, seed=0)).test
    table = evaluation.by_round(evaluation.predict(fuzzy, test), test)
    beliefs = table.filter(regex="blend_(target|distractor)")
    assert np.array_equal(beliefs.notna(), test.present)
    np.testing.assert_allclose(beliefs.sum(axis=1), 1, atol=1e-5)


@pytest.mark.parametrize(
    ("settings", "remedy"),
    [({"disagreements": "l-s"}, "add a choice column"), ({}, "use --model=applied_indep")],
)
def test_a_corpus_that_the_model_cannot_use_claims_no_workdir(tmp_path, settings, remedy):
    wide = games(30, seed=0).fillna("red").assign(**{f"distractor{n}": "tan" for n in range(6, 18)})
    with pytest.raises(UserError, match=remedy):
        rsajax.train("applied_correlated", data=wide, workdir=tmp_path / "run", **settings)
    assert not any(tmp_path.iterdir())


def test_the_same_rounds_from_a_file_find_the_run_finished(fuzzy, tmp_path):
    games(300, seed=0).to_csv(tmp_path / "jeux.csv", sep=";", index=False, encoding="utf-8-sig")
    written = (fuzzy.folder / "results.json").stat().mtime
    again = rsajax.train(
        "base", data=tmp_path / "jeux.csv", workdir=fuzzy.folder, seeds=1, blend=True
    )
    assert (again.folder / "results.json").stat().mtime == written
