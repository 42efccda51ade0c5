"""The corpus of the `everyday` model: Colors in Context, with generated rounds added to train.

Most take their names from the train split of the xkcd survey. The rest echo people's train rounds.
"""

import dataclasses

import numpy as np

from rsajax.data import monroe, survey
from rsajax.data.everyday import echoes, generator, palette, scenes
from rsajax.data.everyday.lexicon import Lexicon
from rsajax.data.rounds import ABSENT, DRILL, NO_CHOICE, Reading, Rounds, joined, own_games
from rsajax.referents.colors import Colors, catalog

_REPEATED, _DENIED = 0.1, 0.25  # echoes for each round from the grammar
# A listener needs far more of these than people say. A speaker would call lime "not red".
_DRILLED = ("denial", "denials", "correction")


def load(*, rounds: int, seed: int) -> Reading:
    return extended(monroe.load(), survey.load(), rounds, seed)


# People play on the whole gamut: dev has one lightness, and would be a download.
vars(load).update(deck=lambda: scenes.deck(1000))


def extended(real: Reading, answers: survey.Survey, count: int, seed: int = 0) -> Reading:
    """Games of three colors, with `count` generated rounds and some echoes added to train."""
    good, random = echoes.successes(real.rounds[real.split == "train"]), np.random.default_rng(seed)
    composed = generated(answers, count, seed)
    repeated = echoes.repeated(good, int(_REPEATED * count), random)
    denied = echoes.denied(good, int(_DENIED * count), random)
    denied = dataclasses.replace(denied, condition=np.full(len(denied), DRILL, object))
    added = joined([composed, repeated, denied], Colors())
    condition = np.where(np.isin(added.condition, _DRILLED), DRILL, added.condition)
    added = dataclasses.replace(added, game=own_games(len(added)), condition=condition)
    note = f"Train has {len(added):,} generated rounds beside people's; dev and test have none."
    split = np.concatenate([real.split, np.full(len(added), "train", object)])
    return Reading(joined([real.rounds, added], Colors()), split, (*real.notes, note))


def generated(answers: survey.Survey, count: int, seed: int = 0) -> Rounds:
    """Rounds from the grammar. Each one's `condition` is its kind, such as "denial"."""
    made = generator.generate(Lexicon.of(answers), count, seed)
    kinds, utterances, contexts = zip(*made, strict=True)
    width = max(map(len, contexts))
    colors = np.array([each + [ABSENT] * (width - len(each)) for each in contexts])
    distinct, index = catalog(palette.RGB)
    return Rounds(
        utterances=np.array(utterances, object),
        referents=np.where(colors == ABSENT, ABSENT, index[colors]).astype(np.int32),
        catalog=distinct,
        game=own_games(count),
        condition=np.array(kinds, object),
        choice=np.full(count, NO_CHOICE, np.int32),
    )
