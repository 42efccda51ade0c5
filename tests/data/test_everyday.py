import collections
import dataclasses
import re
from random import Random

import numpy as np
import pytest

from rsajax.data import demo, everyday, survey
from rsajax.data.everyday import echoes, generator, grammar, palette, scenes
from rsajax.data.everyday.descriptions import Describer
from rsajax.data.everyday.lexicon import Lexicon
from rsajax.data.rounds import DRILL, from_lists, joined
from rsajax.data.tokens import Vocabulary
from rsajax.referents import css


@pytest.fixture(scope="module")
def answers():
    return survey.load(simulated=True)


@pytest.fixture(scope="module")
def describe(answers):
    return Describer(Lexicon.of(answers), grammar.Writer(Random(0)))


def grid(*colors):
    return palette.nearest(np.array([*map(css.parse, colors)])).tolist()


def said(way, *colors):
    return {text for _ in range(300) if (text := way(grid(*colors)))}


def test_every_slot_is_a_rule_or_a_part_that_the_generator_gives():
    given = {*"xyznmtca", "m2", "own", "up", "down", "stem", "more"}
    for wordings, _ in grammar.rules().values():
        assert set(re.findall(r"\{(.*?)\}", " ".join(wordings))) <= given | grammar.rules().keys()


def test_a_slip_is_never_made_twice():
    write = grammar.Writer(Random(0))
    typed = collections.Counter(write.typed("turquoise") for _ in range(3000))
    slips = [count for text, count in typed.items() if "turquoise" not in text]
    assert len(slips) > 100
    assert set(slips) == {1}


def test_comparisons_point_the_right_way(describe):
    of_dark, of_light = (
        " | ".join(said(describe.compared, *pair)) for pair in (("#333", "#ccc"), ("#ccc", "#333"))
    )
    for darker in ("darker", "darkest", "less light"):
        assert (darker in of_dark, darker in of_light) == (True, False)
    for lighter in ("lighter", "lightest", "less dark"):
        assert (lighter in of_dark, lighter in of_light) == (False, True)


def test_the_darker_blue_may_be_lighter_than_what_is_not_blue(describe):
    colors = "#0030d0", "#75bbfd", "black"
    assert any("darker blue" in text for text in said(describe.compared_among, *colors))
    assert not any("darkest" in text for text in said(describe.compared, *colors))


def test_nothing_is_said_that_would_not_single_the_color_out(describe):
    assert said(describe.odd, "red", "blue", "mediumblue")
    assert not said(describe.odd, "blue", "mediumblue", "red")
    for way in (describe.named, describe.modified, describe.shade, describe.compared_among):
        assert not said(way, "navy", "navy", "red")


def test_rounds_are_of_every_kind_and_come_again_with_their_seed(describe):
    first, again, other = ([*generator.generate(describe.lexicon, 600, n)] for n in (1, 1, 2))
    assert first == again != other
    assert {kind for kind, _, _ in first} == set(generator.SHARES)
    assert {2, 3, 10} <= {len(colors) for _, _, colors in first}
    assert not any(re.search(r"[][{}|]", text) for _, text, _ in first)


def test_a_denial_borrows_the_words_for_the_distractors():
    named = {"red": "#e02020", "green": "#20c020", "blue": "#2020e0"}
    contexts = [np.roll(list(named.values()), -turn).tolist() for turn in range(3)]
    rounds = echoes.denied(from_lists(20 * [*named], 20 * contexts), 200, np.random.default_rng(0))
    pairs = [
        (u, rgb) for u, rgb in zip(rounds.utterances, rounds.colors, strict=True) if "nor" in u
    ]
    assert len(pairs) > 5
    for utterance, rgb in pairs:
        denied = " ".join(re.search(r"(\w+) nor (\w+)", utterance).groups())
        assert list(named)[rgb[0].argmax()] not in denied


def test_a_lone_target_keeps_its_color_and_gets_like_distractors():
    rounds = from_lists(["red", "dark"], [["red", "blue", "lime"], ["#00f", "#11f", "red"]])
    lone = echoes.lone(rounds, 50, np.random.default_rng(0))
    assert set(lone.utterances) == {"red"}
    assert (lone.colors[:, 0] == [1, 0, 0]).all()
    assert np.abs(lone.colors[:, 1] - lone.colors[:, 2]).max() < 0.1
    assert set(lone.colors[:, 1].argmax(axis=1)) == {1, 2}


@pytest.mark.parametrize("has_not", [True, False])
def test_echoes_keep_to_a_corpus_own_words_and_to_its_rounds_of_three(has_not):
    named = {"rot": "red", "blau": "blue", "gelb": "yellow"}
    contexts = [np.roll([*named.values()], -n).tolist() for n in range(3)]
    pairs = from_lists(2 * ["not rot" if has_not else "nicht rot"], 2 * [["blue", "red"]])
    real = joined([from_lists(20 * [*named], 20 * contexts), pairs], pairs.catalog.kind)
    grown = echoes.extended(real, 3, Vocabulary.build(real.utterances))
    assert grown[:62].digest == real.digest
    assert grown[62:].present.all()
    assert 100 < len(grown[62:]) <= 182
    words = {word for text in grown.utterances[62:] for word in text.split()}
    assert words == {*named, *["not"] * has_not}
    failed = dataclasses.replace(real, choice=np.ones(62, np.int32))
    assert echoes.extended(failed, 3, Vocabulary.build(real.utterances)) is failed


def test_only_train_grows(answers):
    real = demo.simulate()
    grown = everyday.extended(real, answers, 200)
    for split in ("dev", "test"):
        assert grown.rounds[grown.split == split].digest == real.rounds[real.split == split].digest
    assert 220 < len(grown.rounds) - len(real.rounds) <= 270


def test_generated_denials_are_drills(answers):
    grown = everyday.extended(demo.simulate(), answers, 400)
    train = grown.rounds[grown.split == "train"]
    denies = np.array([text.lower().startswith("neither") for text in train.utterances])
    assert set(train.condition[denies]) == {DRILL}
    assert 0 < np.mean(train.condition == DRILL) < 0.1


def test_a_deck_has_dark_and_light_colors():
    lightness = scenes.deck(200).colors.mean(axis=-1)
    assert lightness.min() < 0.05
    assert lightness.max() > 0.95
