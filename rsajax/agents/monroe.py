"""The listeners of Monroe, Hawkins, Goodman and Potts (2017), with the constants of that paper."""

import dataclasses
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from rsajax.agents import sampling
from rsajax.agents.blends import blend
from rsajax.agents.dyad import Dyad
from rsajax.agents.pool import Pool
from rsajax.agents.readers import WordReader
from rsajax.agents.utterances import Utterances
from rsajax.data.rounds import Rounds
from rsajax.data.tokens import END, START, Vocabulary

SAMPLES = 8  # a color, in one draw of alternatives
DRAWS = 8
ALPHA, BETA_A, BETA_B, GAMMA = 0.544, 0.492, -0.15, 0.491
_COLORS_AT_ONCE = 2**14


def listeners(dyads: Sequence[Dyad], rounds: Rounds, *, seed: int) -> list[dict[str, np.ndarray]]:
    """Each dyad's `l0`, `l1`, `l2`, `la`, `lb` and `le`, as log-probabilities [N, S].

    The dyads have one speaker, whose samples they share, and listeners that read plain words.
    """
    heard, random = Utterances.of(rounds.utterances), np.random.default_rng(seed)
    literal = np.stack([dyad.literal(heard, rounds) for dyad in dyads])
    size = max(1, _COLORS_AT_ONCE // rounds.present.shape[1])
    parts = (slice(start, start + size) for start in range(0, len(rounds), size))
    sampled = [_sampled(dyads, rounds[part], literal[:, part], random) for part in parts]
    l1 = dyads[0].inverted(rounds)
    return [
        {"l0": l0, "l1": l1, "l2": l2} | blends(l0, l1, l2)
        for l0, l2 in zip(literal, np.concatenate(sampled, axis=1), strict=True)
    ]


def blends(l0: np.ndarray, l1: np.ndarray, l2: np.ndarray) -> dict[str, np.ndarray]:
    """La ∝ L0^a · L1^(1-a), Lb ∝ L0^b · L2^(1-b) and Le ∝ La^g · Lb^(1-g)."""

    def mix(first: np.ndarray, second: np.ndarray, weight: float) -> np.ndarray:
        return np.asarray(blend(np.stack([first, second]), np.array([weight, 1 - weight])))

    la, lb = mix(l0, l1, BETA_A), mix(l0, l2, BETA_B)
    return {"la": la, "lb": lb, "le": mix(la, lb, GAMMA)}


def _sampled(
    dyads: Sequence[Dyad], rounds: Rounds, literal: np.ndarray, random: np.random.Generator
) -> np.ndarray:
    """Each dyad's L2 [N, S]: the mean over draws of samples, in which repeats count."""
    dyads = [_in_shorthand(dyad) for dyad in dyads]
    said = sampling.alternatives(dyads[0].speaker, rounds, count=DRAWS * SAMPLES, random=random)
    pool = Pool.of([said])
    (places,) = pool.places
    pool = Pool(pool.union, [places[:, draw::DRAWS] for draw in range(DRAWS)])
    each = [
        list(pool.pragmatic(dyad, rounds, heard, alpha=ALPHA))
        for dyad, heard in zip(dyads, literal, strict=True)
    ]
    return np.logaddexp.reduce(each, axis=1) - np.log(np.float32(DRAWS))


class _Shorthand(Vocabulary):
    """Writes a token as one character.

    Most of the time would otherwise go to spelling out rare samples and tokenizing them again.
    """

    def encode(self, text: str) -> tuple[int, ...]:
        return (START, *map(ord, text), END)

    def decode(self, ids: Iterable[Any]) -> str:
        return "".join(map(chr, ids)).partition(chr(END))[0]


def _in_shorthand(dyad: Dyad) -> Dyad:
    shorthand, replace = _Shorthand(dyad.speaker.vocabulary.words), dataclasses.replace
    return replace(
        dyad,
        listeners=tuple(replace(each, reader=WordReader(shorthand)) for each in dyad.listeners),
        speaker=replace(dyad.speaker, vocabulary=shorthand),
    )
