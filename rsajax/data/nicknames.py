"""A simulated corpus of repeated games, which needs no download.

Pairs name the same eight shapes four times over. Each word suits several shapes, so a stranger must
guess; but a pair keeps to its first words, and drops some each time.
"""

import dataclasses

import numpy as np

from rsajax.data.rounds import SPLITS, Reading, from_lists
from rsajax.referents.names import Names

GAMES = (24, 12, 12)  # in train, dev and test
SHAPES, REPETITIONS = "ABCDEFGH", 4
NOTE = "The nicknames corpus is simulated: its figures say nothing about how people talk."

_NOUNS = ["rabbit", "skater", "monk", "ghost", "angel", "dancer", "zombie", "waiter"]
_NOUNS += ["swan", "chair", "diver", "wizard", "rocket", "sailor", "kettle", "camel"]
_POSES = ("sitting", "leaning", "falling", "kneeling", "waving", "running", "bowing", "flying")
_PARTS = ("a hat", "a tail", "long ears", "one leg", "wings", "a flag", "no arms", "a book")
_FORMS = ("looks like a {} {} with {}", "{} {} with {}", "{} {}", "{1}")
_SLIPS = (0.3, 0.15, 0.08, 0.05)  # the simulated listener's, by repetition


def simulate() -> Reading:
    """The same games every time."""
    random, played = np.random.default_rng(0), []
    splits = np.repeat(np.array(SPLITS, object), GAMES)
    for game, split in enumerate(splits):
        nouns = (2 * np.arange(len(SHAPES)) + random.integers(7)) % len(_NOUNS)
        shifts = random.integers(3, size=(2, len(SHAPES)))
        poses, parts = ((np.arange(len(SHAPES)) + shifts) % 8).tolist()
        for repetition in range(REPETITIONS):
            for shape in random.permutation(len(SHAPES)):
                words = _POSES[poses[shape]], _NOUNS[nouns[shape]], _PARTS[parts[shape]]
                context = [SHAPES[shape], *SHAPES.replace(SHAPES[shape], "")]
                choice = random.integers(1, len(SHAPES)) * (random.random() < _SLIPS[repetition])
                said = _FORMS[repetition].format(*words)
                played.append((said, context, f"pair {game}", str(repetition + 1), choice, split))
    utterances, contexts, games, conditions, choices, split = zip(*played, strict=True)
    rounds = dataclasses.replace(
        from_lists(utterances, contexts, Names()),
        game=np.array(games, object),
        condition=np.array(conditions, object),
        choice=np.array(choices, np.int32),
    )
    return Reading(rounds, np.array(split, object), (NOTE,), simulated=True)
