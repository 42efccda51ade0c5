"""A simulated corpus that needs no download.

Contexts are far, split or close, as in Colors in Context. An RSA speaker describes them with the
commonest names of the xkcd color survey (Munroe 2010), as matplotlib lists them, and a pragmatic
listener picks a color.
"""

import numpy as np
lazy from matplotlib.colors import XKCD_COLORS

from rsajax import colors
from rsajax.data.rounds import SPLITS, Reading, Rounds
from rsajax.referents import css
from rsajax.referents.colors import catalog

GAMES = (80, 20, 20)  # in train, dev and test
ROUNDS_A_GAME = 50
NOTE = "The demo corpus is simulated: its figures say nothing about how people talk."

_CONDITIONS = ("far", "split", "close")  # with no, one and two distractors near the target
_NEAR, _FAR = (12, 35), (55, np.inf)  # distances in CIELAB
_NUM_NAMES = 48
_BASIC = ("purple", "green", "blue", "pink", "brown", "red", "teal", "orange", "yellow", "grey")
# Each picks out the color at one end of lightness (0) or of chroma (1).
_COMPARATIVES = {"lighter": (0, 1), "darker": (0, -1), "brighter": (1, 1), "duller": (1, -1)}
_FRAMES = {"{}": 0.8, "the {} one": 0.12, "{}!": 0.04, "it is the {}": 0.04}
_ALPHA = 4.0


def xkcd_colors() -> tuple[tuple[str, ...], np.ndarray]:
    """The survey's 949 names, the commonest first, and the RGB [949, 3] of each."""
    names = tuple(name.removeprefix("xkcd:") for name in reversed(XKCD_COLORS))
    return names, np.array([css.parse(str(color)) for color in reversed(XKCD_COLORS.values())])


def simulate() -> Reading:
    """The same games every time."""
    random = np.random.default_rng(0)
    count = sum(GAMES) * ROUNDS_A_GAME
    num_near = random.integers(len(_CONDITIONS), size=count)
    rgb = _contexts(random, num_near)
    phrases, log_meaning, cost = _lexicon(colors.rgb_to_lab(rgb))

    # A phrase must fit the target as well as single it out, so its meaning counts twice.
    log_literal = normalized(log_meaning, axis=2)
    log_speaker = normalized(_ALPHA * log_literal + 2 * log_meaning - cost[:, None], axis=1)
    said = sample(random, log_speaker[:, :, 0])
    choice = sample(random, log_speaker[np.arange(count), said])
    frames = random.choice(list(_FRAMES), count, p=list(_FRAMES.values()))

    distinct, referents = catalog(rgb)
    rounds = Rounds(
        utterances=np.array(
            list(map(str.format, frames.tolist(), phrases[said], strict=True)), object
        ),
        referents=referents,
        catalog=distinct,
        game=np.array([f"demo-{1 + index // ROUNDS_A_GAME}" for index in range(count)], object),
        condition=np.array(_CONDITIONS, object)[num_near],
        choice=choice.astype(np.int32),
    )
    split = np.array(SPLITS, object).repeat(GAMES).repeat(ROUNDS_A_GAME)
    return Reading(rounds, split, (NOTE,), simulated=True)


def _contexts(random: np.random.Generator, num_near: np.ndarray) -> np.ndarray:
    """RGB [N, 3, 3]: targets, with distractors redrawn until they are as near or far as asked."""

    def draw(count: int) -> np.ndarray:
        hsl = random.uniform((0, 0.05, 0.2), (1, 1, 0.8), (count, 3))
        return np.rint(255 * colors.hsl_to_rgb(hsl)) / 255

    rgb = draw(3 * len(num_near)).reshape(-1, 3, 3)
    target = colors.rgb_to_lab(rgb[:, 0])
    near = random.permuted(np.arange(2) < num_near[:, None], axis=1)
    low, high = np.moveaxis(np.where(near[..., None], _NEAR, _FAR), -1, 0)
    row, slot = np.nonzero(np.ones_like(near))
    while len(row):
        rgb[row, 1 + slot] = drawn = draw(len(row))
        distance = colors.lab_distance(colors.rgb_to_lab(drawn), target[row])
        missed = (distance < low[row, slot]) | (distance > high[row, slot])
        row, slot = row[missed], slot[missed]
    return rgb


def _lexicon(lab: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Phrases [U], the log of how well each fits each color [N, U, 3], and their costs [U]."""
    all_names, prototypes = xkcd_colors()
    names = list(all_names[:_NUM_NAMES])
    centers = colors.rgb_to_lab(prototypes[:_NUM_NAMES])
    is_basic = np.isin(names, _BASIC)
    distance = colors.lab_distance(lab[:, None], centers[:, None])
    fit = -0.5 * (distance / np.where(is_basic, 35, 22)[:, None]) ** 2
    phrases, meanings, costs = list(names), [fit], [np.where(is_basic, 0.0, 1.5)]

    scales = lab[..., 0], np.linalg.norm(lab[..., 1:], axis=-1) / 2
    for word, (scale, sign) in _COMPARATIVES.items():
        # "The darker blue" is blue, and darker than the other colors as far as they are blue.
        height = sign * scales[scale][:, None]
        usual = (np.exp(normalized(fit[:, is_basic], axis=2)) * height).sum(2, keepdims=True)
        meanings.append(fit[:, is_basic] - np.logaddexp(0, 1 - (height - usual) / 2))
        phrases += [f"{word} {name}" for name in names if name in _BASIC]
        costs.append(np.full(is_basic.sum(), 0.5))
    return np.array(phrases, object), np.concatenate(meanings, 1), np.concatenate(costs)


def normalized(scores: np.ndarray, *, axis: int) -> np.ndarray:
    # In NumPy, not through rsajax.rsa: loading data must not start JAX's devices.
    shifted = scores - scores.max(axis, keepdims=True)
    return shifted - np.log(np.exp(shifted).sum(axis, keepdims=True))


def sample(random: np.random.Generator, log_weights: np.ndarray) -> np.ndarray:
    return (log_weights + random.gumbel(size=log_weights.shape)).argmax(-1)
