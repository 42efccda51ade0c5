"""More rounds from people's rounds of three colors: the same again, denials and lone targets."""

import dataclasses
import math
from random import Random

import numpy as np
import scipy.spatial

from rsajax import colors
from rsajax.data.everyday import palette
from rsajax.data.everyday.grammar import Writer
from rsajax.data.rounds import Rounds, joined, labeled, with_target
from rsajax.data.tokens import UNKNOWN, Vocabulary, tokenize
from rsajax.referents.colors import Colors, catalog

_SHIFT = 0.025  # the spread, in RGB, of the shift that a round's colors share
_TWINS = 60  # a lone target's second distractor is the likest of so many colors to its first
_FAR = 40  # in CIELAB: colors this far apart need no careful words
_NEIGHBORS = 10  # the rounds that a description is borrowed from
_NOT_PLAIN = {"not", "no", "non", "but", "or", "isn't", "neither", "~", ",", ".", "!", "?", "is"}


def extended(real: Rounds, share: float, vocabulary: Vocabulary) -> Rounds:
    """The rounds, and about `share` times as many echoes of those that show three colors.

    An echo keeps to the vocabulary, so a corpus in another language gets no English denials.
    """
    kind, random = real.catalog.kind, np.random.default_rng(0)
    if not isinstance(kind, Colors):
        return real
    three = real[(real.present.sum(axis=1) == 3) & (real.choice <= 0)]
    good = _known(dataclasses.replace(three, referents=three.referents[:, :3]), vocabulary)
    if len(good) < 2 * _NEIGHBORS:
        return real
    shares = {repeated: 0.52, denied: 0.36, lone: 0.12}
    made = [echo(good, math.ceil(share * len(three) * shares[echo]), random) for echo in shares]
    return joined([real, *(_known(each, vocabulary) for each in made)], kind)


def successes(real: Rounds) -> Rounds:
    """The rounds worth echoing. A word that was used once must stay out of the vocabulary."""
    return _known(labeled(real, "agreed"), Vocabulary.build(real.utterances))


def repeated(real: Rounds, count: int, random: np.random.Generator) -> Rounds:
    """Rounds of three colors again, a little shifted, so that generated ones do not drown them."""
    real = real[np.resize(random.permutation(len(real)), count)]
    shift = random.normal(0, _SHIFT, (count, 1, 1)) + random.normal(0, _SHIFT / 3, (count, 1, 3))
    distinct, referents = catalog(palette.RGB[palette.nearest(real.colors + shift)])
    return dataclasses.replace(real, referents=referents, catalog=distinct)


def lone(real: Rounds, count: int, random: np.random.Generator) -> Rounds:
    """Rounds whose target is far from both distractors, with one made much like the other.

    A corpus that has none teaches a listener who compares colors that the odd one is never meant.
    """
    lab = colors.rgb_to_lab(real.colors)
    stock = real.colors.reshape(-1, 3)  # a color unlike the corpus's would give the echo away
    distance = colors.lab_distance(lab[:, 1:], lab[:, :1]).min(axis=1)
    real = real[distance > _FAR]
    if not len(real):
        return real
    real = real[np.resize(random.permutation(len(real)), count)]
    rgb, row, kept = real.colors.copy(), np.arange(count), random.integers(1, 3, count)
    twins = stock[random.integers(len(stock), size=(count, _TWINS))]
    gaps = twins - rgb[row, kept, None]  # as part of the next line, this is slow in mypy
    nearest = np.abs(gaps).sum(axis=-1).argmin(axis=1)
    rgb[row, 3 - kept] = twins[row, nearest]
    distinct, referents = catalog(rgb)
    return dataclasses.replace(real, referents=referents, catalog=distinct)


def denied(real: Rounds, count: int, random: np.random.Generator) -> Rounds:
    """People's contexts, with the distractors denied in the words that like targets were given.

    Among three grays, "not blue, not green" denies colors that no survey would call either.
    """
    tokens = map(tokenize, real.utterances)
    plain = real[np.array([len(each) <= 5 and _NOT_PLAIN.isdisjoint(each) for each in tokens])]
    if len(plain) < 2:
        return real[:0]
    phrases = np.array([text.lower() for text in plain.utterances], object)
    tree = scipy.spatial.KDTree(_situations(plain.colors)[0][:, 0])

    rounds = repeated(real, count, random)
    nearest = _situations(rounds.colors)[1]
    rounds = with_target(rounds, nearest * random.integers(2, size=count))
    situations, nearest = _situations(rounds.colors)
    borrowed = phrases[tree.query(situations, min(_NEIGHBORS, len(plain)))[1]]  # [N, 3, neighbors]

    write = Writer(Random(int(random.integers(2**32))))
    each = zip(borrowed, nearest, rounds.condition, strict=True)
    said = np.array([_denial(write, *round_) for round_ in each], object)
    return dataclasses.replace(rounds, utterances=said)[said != ""]


def _known(rounds: Rounds, vocabulary: Vocabulary) -> Rounds:
    known = [UNKNOWN not in vocabulary.encode(text) for text in rounds.utterances]
    return rounds[np.array(known, bool)]


def _denial(write: Writer, borrowed: np.ndarray, nearest: int, condition: str) -> str:
    own, near, far = (borrowed[place].tolist() for place in (0, nearest, 3 - nearest))
    near, far = ([text for text in each if text not in own] for each in (near, far))
    if not (near and far):
        return ""
    x, y, z = map(write.random.choice, (own, near, far))
    luck = write.random.random()
    if luck < 0.15 and condition == "split":
        return f"not {y}"
    if luck > 0.85:
        return write("contrast", x=x, y=y)
    y, z = write.random.sample([y, z], 2)
    if y == z:
        return ""
    return write("contrast-both" if luck > 0.75 else "deny-pair", x=x, y=y, z=z)


def _situations(rgb: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each color beside its two rivals, [N, 3, 9], and the place of the target's nearer one."""
    lab = colors.rgb_to_lab(rgb)
    offsets = lab[:, :, None] - lab[:, None]
    distances = np.linalg.norm(offsets, axis=-1, keepdims=True)
    order = np.argsort(distances - np.eye(3)[..., None], axis=2)
    # A near rival shapes a description more than a far one does.
    pulls = np.take_along_axis(30 * offsets / (distances + 1) * np.exp(-distances / 45), order, 2)
    return np.concatenate([lab, pulls[:, :, 1], pulls[:, :, 2]], axis=-1), order[:, 0, 1, 0]
