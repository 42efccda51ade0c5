"""A simulated corpus about objects, which needs no download.

An object has a shape, a color, a size and perhaps a pattern. An RSA speaker mentions some of them,
and a pragmatic listener picks an object. No object of dev or test is in train.
"""

import itertools

import numpy as np

from rsajax import colors
from rsajax.data.demo import normalized, sample
from rsajax.data.rounds import SPLITS, Reading, Rounds
from rsajax.referents import Catalog, css
from rsajax.referents.attributes import Attributes
from rsajax.referents.columns import Column, Holds
from rsajax.referents.sheet import Sheet

GAMES = (80, 20, 20)  # in train, dev and test
ROUNDS_A_GAME = 40
NOTE = "The objects corpus is simulated: its figures say nothing about how people talk."

_OBJECTS_A_ROUND = 4
_SHAPES = ("ball", "box", "cup", "hat", "kite", "star")
_COLORS = ("red", "orange", "yellow", "green", "blue", "purple", "black", "white")
_PATTERNS = ("", "striped", "spotted")
_SIZES = ("small", "big")  # among the round's objects of that shape
_CONDITIONS = {"far": 0.15, "close": 0.6}  # the chance that a distractor copies an attribute
_ALPHA, _COST, _LOG_FALSE = 3.0, 0.7, -6.0


def simulate() -> Reading:
    """The same games every time."""
    random = np.random.default_rng(0)
    count = sum(GAMES) * ROUNDS_A_GAME
    table = count, _OBJECTS_A_ROUND
    condition = random.integers(len(_CONDITIONS), size=count)
    likeness = np.array(list(_CONDITIONS.values()))[condition, None]

    def draw(options: tuple[str, ...]) -> np.ndarray:
        drawn = random.integers(len(options), size=table)
        return np.where(random.random(table) < likeness, drawn[:, :1], drawn)

    shape, hue, pattern = draw(_SHAPES), draw(_COLORS), draw(_PATTERNS)
    size = random.uniform(2, 20, table).round(1)
    prototypes = np.array([css.parse(name) for name in _COLORS])
    rgb = np.rint(255 * (prototypes[hue] + random.normal(0, 0.06, (*table, 3))).clip(0, 1)) / 255

    # An utterance is a word or none for each attribute. These are the logs of how well each fits.
    alike = shape[:, :, None] == shape[:, None]
    usual = (alike * size[:, None]).sum(2) / alike.sum(2)
    excess = np.where(alike.sum(2) > 1, size - usual, size - 11)
    lab, centers = colors.rgb_to_lab(rgb), colors.rgb_to_lab(prototypes)
    distance = colors.lab_distance(lab[:, None], centers[:, None])
    shortfall = np.stack([excess, -excess], axis=1)
    fits: list[np.ndarray] = [
        -np.logaddexp(0, shortfall),
        _LOG_FALSE * (pattern[:, None] != np.arange(1, len(_PATTERNS))[:, None]),
        -0.5 * (distance / 25) ** 2,
        _LOG_FALSE * (shape[:, None] != np.arange(len(_SHAPES))[:, None]),
    ]
    words = [("", *_SIZES), _PATTERNS, ("", *_COLORS), ("one", *_SHAPES)]
    slots = np.array(list(itertools.product(*(range(len(each)) for each in words))))
    log_meaning = np.zeros((count, len(slots), _OBJECTS_A_ROUND), np.float32)
    for fit, slot in zip(fits, slots.T, strict=True):
        log_meaning += np.pad(fit.clip(_LOG_FALSE), [(0, 0), (1, 0), (0, 0)])[:, slot]
    # People name the shape whether or not it is needed, so it costs nothing.
    cost = _COST * ((slots[:, :3] > 0).sum(1) + (slots[:, 3] == 0)).astype(np.float32)
    utility = _ALPHA * normalized(log_meaning, axis=2) + 2 * log_meaning - cost[:, None]
    log_speaker = normalized(utility, axis=1)
    said = sample(random, log_speaker[:, :, 0])
    choice = sample(random, log_speaker[np.arange(count), said])
    phrases = [" ".join(["the", *filter(None, each)]) for each in itertools.product(*words)]

    columns = {
        "shape": Column(Holds.WORDS, np.array(_SHAPES, object)[shape.ravel()]),
        "color": Column(Holds.COLORS, rgb.reshape(-1, 3).astype(np.float32)),
        "size": Column(Holds.NUMBERS, size.ravel().astype(np.float32)),
        "pattern": Column(Holds.WORDS, np.array(_PATTERNS, object)[pattern.ravel()]),
    }
    ids = [f"{name}-{number}" for number, name in enumerate(columns["shape"].values, 1)]
    sheet = Sheet(ids, np.arange(len(ids) + 1), columns)
    rounds = Rounds(
        utterances=np.array(phrases, object)[said],
        referents=np.arange(len(ids), dtype=np.int32).reshape(table),
        catalog=Catalog(Attributes(sheet, source="the objects"), list(sheet.things.values())),
        game=np.array([f"objects-{1 + n // ROUNDS_A_GAME}" for n in range(count)], object),
        condition=np.array(list(_CONDITIONS), object)[condition],
        choice=choice.astype(np.int32),
    )
    split = np.array(SPLITS, object).repeat(GAMES).repeat(ROUNDS_A_GAME)
    return Reading(rounds, split, (NOTE,), simulated=True)
