"""Memories that find earlier rounds by their words. Nothing in them is trained."""

import collections
import dataclasses
import functools
import heapq
import math
from typing import NamedTuple

import numpy as np

from rsajax.agents.remembering.history import Turn, softly
from rsajax.agents.remembering.keys import Keys

USES = 128  # a piece of a key finds the latest rounds that had it, however long ago they were
_MENTIONS = 4  # of a referent, each counting half as much as the next
_NEIGHBORS, _SAME = 32, 0.95
_WORD = 50.0  # about the weight of one word's pieces
_LIKELIEST = 4  # of the referents that L0 took a round's words for


class _Match(NamedTuple):
    cosine: float
    covered: float  # the share of the key that the earlier round had too


class _NearestNotes:
    """An inverted index of rounds."""

    def __init__(self, keys: Keys) -> None:
        self.keys = keys
        self.uses = collections.defaultdict[str, collections.deque[int]](
            functools.partial(collections.deque, maxlen=USES)
        )
        self.masses: list[float] = []
        self.targets: list[bytes] = []
        self.mentions: dict[bytes, list[int]] = {}  # the latest first

    def write(self, turn: Turn) -> None:
        key, target, number = self.keys(turn.text), turn.referents[0], len(self.targets)
        for piece in key:
            self.uses[piece].append(number)
        self.masses.append(sum(key.values()))
        self.targets.append(target)
        self.mentions[target] = [number, *self.mentions.get(target, [])][:_MENTIONS]

    def read(self, turn: Turn) -> np.ndarray:
        return self.nearest(turn, self.matches(turn.text))

    def matches(self, text: str) -> dict[int, _Match]:
        key, shared = self.keys(text), collections.defaultdict[int, float](float)
        for piece, weight in key.items():
            for number in self.uses.get(piece, ()):
                shared[number] += weight
        mass = sum(key.values())
        return {
            number: _Match(min(1, weight / math.sqrt(mass * self.masses[number])), weight / mass)
            for number, weight in shared.items()
        }

    def nearest(self, turn: Turn, matches: dict[int, _Match]) -> np.ndarray:
        best: dict[bytes, float] = {}
        for number, (cosine, _) in matches.items():
            if cosine > best.get(target := self.targets[number], 0):
                best[target] = cosine
        return np.array([(x in self.mentions, best.get(x, 0)) for x in turn.referents], float).T


class _ContentNotes(_NearestNotes):
    def __init__(self, keys: Keys) -> None:
        super().__init__(keys)
        self.values: list[np.ndarray] = []  # [2, F]: the target, and its gap from L0's guess
        self.mistakes: list[tuple[float, list[tuple[bytes, float]]]] = []
        self.contexts: list[tuple[int, float]] = []  # a hash of the referents, and L0's success
        self.shown, self.total, self.squares = 0, np.zeros(()), 0.0  # of the features

    def write(self, turn: Turn) -> None:
        super().write(turn)
        target, belief = turn.features[0], _flattened(turn.literal)
        self.values.append(np.stack([target, target - np.exp(turn.literal) @ turn.features]))
        roots = zip(turn.referents, np.sqrt(belief).tolist(), strict=True)
        likeliest = heapq.nlargest(_LIKELIEST, roots, key=lambda pair: pair[1])
        self.mistakes.append((1 - float(belief[0]), likeliest))
        self.contexts.append((hash(frozenset(turn.referents)), float(np.exp(turn.literal[0]))))
        self.shown += len(turn.features)
        self.total = self.total + turn.features.sum(axis=0, dtype=float)
        self.squares += float(np.square(turn.features, dtype=float).sum())

    def read(self, turn: Turn) -> np.ndarray:
        matches = self.as_names(turn, self.matches(turn.text))
        current = self.faded(matches)
        return np.vstack(
            [self.nearest(turn, current), self.own(turn, current), self.alike(turn, matches)]
        )

    def as_names(self, turn: Turn, matches: dict[int, _Match]) -> dict[int, _Match]:
        """Discounts words that fitted a referent only beside others, as "the darker one" does.

        L0 understood those then, and takes them for another referent among these.
        """
        if not turn.features.size:
            return matches
        context = hash(frozenset(turn.referents))
        doubts = dict(zip(turn.referents, (1 - np.exp(turn.literal)).tolist(), strict=True))
        kept = {}
        for number, (cosine, covered) in matches.items():
            then, understood = self.contexts[number]
            doubt = doubts.get(self.targets[number], 0) * (then != context)
            share = 1 - min(1, 2 * cosine) * understood * doubt
            kept[number] = _Match(share * cosine, share * covered)
        return kept

    def faded(self, matches: dict[int, _Match]) -> dict[int, _Match]:
        """Two referents may share a name by turns, but one that keeps getting it takes it."""
        uses, found = collections.Counter[bytes](), {}
        for number in sorted(matches, reverse=True):
            (cosine, covered), target = matches[number], self.targets[number]
            most = max(uses.values()) - uses[target] if uses else 0
            found[number] = _Match(cosine / max(1, most), covered / max(1, most))
            if cosine > _SAME:
                uses[target] += 1
        return found

    def own(self, turn: Turn, matches: dict[int, _Match]) -> np.ndarray:
        """Each referent's latest rounds: how far they had these words, misled L0 in this same way
        and were longer; and the first again, by L0's surprisal, so that a name can overrule L0.
        """
        evidence, mass = np.zeros((3, len(turn.referents))), sum(self.keys(turn.text).values())
        now = dict(zip(turn.referents, np.sqrt(_flattened(turn.literal)).tolist(), strict=True))
        for place, referent in enumerate(turn.referents):
            covered = misled = longer = total = 0.0
            for age, number in enumerate(self.mentions.get(referent, ())):
                (missed, then), share = self.mistakes[number], 0.5**age
                covered += share * (matches[number].covered if number in matches else 0)
                misled += share * missed * sum(root * now.get(x, 0) for x, root in then) ** 4
                longer += share * math.log((_WORD + self.masses[number]) / (_WORD + mass))
                total += share
            if total:
                evidence[:, place] = covered / total, misled / total, longer / total
        return np.vstack([evidence, -evidence[0] * softly(turn.literal)])

    def alike(self, turn: Turn, matches: dict[int, _Match]) -> np.ndarray:
        """A read of the most similar rounds: of their targets themselves, and of their values."""
        evidence = np.zeros((3, len(turn.referents)))
        numbers = sorted(matches, key=matches.__getitem__, reverse=True)[:_NEIGHBORS]
        cosines = np.array([matches[number].cosine for number in numbers])
        shares = collections.defaultdict[bytes, float](float)
        for number, share in zip(numbers, (cosines / (1 + cosines.sum())).tolist(), strict=True):
            shares[self.targets[number]] += share
        evidence[0] = [shares[referent] for referent in turn.referents]
        mean = self.total / max(1, self.shown)
        if numbers and (variance := self.squares / self.shown - mean @ mean) > 1e-9:
            weights = cosines**2 / (0.5 + cosines @ cosines)
            values = np.einsum("j,jvf->vf", weights, [self.values[number] for number in numbers])
            values[0] -= weights.sum() * mean
            evidence[1:] = values @ (turn.features - mean).T / variance
        return evidence


@dataclasses.dataclass(frozen=True)
class Nearest:
    """The baseline: whether a referent has been named, and its most similar earlier name."""

    keys: Keys
    usual_weights = (-1.5, 8.0)

    def empty(self) -> _NearestNotes:
        return _NearestNotes(self.keys)


@dataclasses.dataclass(frozen=True)
class Content:
    """The baseline's evidence, and seven kinds more, some of which carry over to like referents."""

    keys: Keys
    usual_weights = (-1.5, 3.0, 5.0, 2.0, 0.5, 0.5, -3.0, 1.5, 2.0)

    def empty(self) -> _ContentNotes:
        return _ContentNotes(self.keys)


def _flattened(log_probs: np.ndarray) -> np.ndarray:
    roots = np.exp(0.5 * log_probs.astype(float))
    return roots / max(roots.sum(), 1e-30)
