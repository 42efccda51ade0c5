"""The listeners of Monroe, Hawkins, Goodman and Potts (2017), with the constants of that paper."""

import dataclasses
import functools
from collections.abc import Iterable, Sequence
from typing import Any, SupportsInt

import numpy as np

from rsajax import agents, rsa
from rsajax.agents.blends import blend
from rsajax.agents.neural.listener import NeuralListener
from rsajax.agents.neural.speaker import NeuralSpeaker
from rsajax.data.rounds import Rounds
from rsajax.data.tokens import END, START, Vocabulary

SAMPLES = 8  # a color, in one draw of alternatives
DRAWS = 8
ALPHA, BETA_A, BETA_B, GAMMA = 0.544, 0.492, -0.15, 0.491
_REFERENTS_AT_ONCE = 2**14


def listeners(
    literal: Sequence[NeuralListener], speaker: NeuralSpeaker, rounds: Rounds, *, seed: int
) -> list[dict[str, np.ndarray]]:
    """Each literal listener's `l0`, `l1`, `l2`, `la`, `lb` and `le`, as log-probabilities [N, S].

    They share the speaker's samples, and its vocabulary.
    """
    heard, random = agents.Utterances.of(rounds.utterances), np.random.default_rng(seed)
    size = max(1, _REFERENTS_AT_ONCE // rounds.present.shape[1])
    parts = (rounds[start : start + size] for start in range(0, len(rounds), size))
    sampled = np.concatenate([_sampled(literal, speaker, part, random) for part in parts], axis=1)
    l1 = agents.inverted(speaker)(heard, rounds)
    return [
        {"l0": l0, "l1": l1, "l2": l2} | blends(l0, l1, l2)
        for l0, l2 in zip((listen(heard, rounds) for listen in literal), sampled, strict=True)
    ]


def blends(l0: np.ndarray, l1: np.ndarray, l2: np.ndarray) -> dict[str, np.ndarray]:
    """La ∝ L0^a · L1^(1-a), Lb ∝ L0^b · L2^(1-b) and Le ∝ La^g · Lb^(1-g)."""

    def mix(first: np.ndarray, second: np.ndarray, weight: float) -> np.ndarray:
        return np.asarray(blend(np.stack([first, second]), np.array([weight, 1 - weight])))

    la, lb = mix(l0, l1, BETA_A), mix(l0, l2, BETA_B)
    return {"la": la, "lb": lb, "le": mix(la, lb, GAMMA)}


def _sampled(
    literal: Sequence[NeuralListener],
    speaker: NeuralSpeaker,
    rounds: Rounds,
    random: np.random.Generator,
) -> np.ndarray:
    """Each listener's L2 [N, S]: the mean over draws of samples, in which repeats count."""
    words, replace = speaker.vocabulary, dataclasses.replace
    reads_letters = any(getattr(each.reader, "ngrams", True) for each in literal)
    shorthand = words if reads_letters else _Shorthand(words.words)
    reasoner = functools.partial(rsa.recurse, alpha=ALPHA)
    heard = agents.Utterances.of(
        each if reads_letters else shorthand.decode(words.encode(each)[1:])
        for each in rounds.utterances
    )
    sample = agents.samples(replace(speaker, vocabulary=shorthand), DRAWS * SAMPLES, seed=random)
    said = sample(rounds)

    def l2(listener: Any, draw: int) -> np.ndarray:
        listener = replace(listener, reader=replace(listener.reader, vocabulary=shorthand))
        others = said[:, :, draw::DRAWS]
        return agents.pragmatic(listener, lambda _: others, reasoner, repeats=True)(heard, rounds)

    each = [[l2(listener, draw) for draw in range(DRAWS)] for listener in literal]
    return np.logaddexp.reduce(each, axis=1) - np.log(np.float32(DRAWS))


class _Shorthand(Vocabulary):
    """Writes a token as one character.

    Most of the time would otherwise go to spelling out rare samples and tokenizing them again.
    """

    def encode(self, text: str) -> tuple[int, ...]:
        return (START, *map(ord, text), END)

    def decode(self, ids: Iterable[SupportsInt]) -> str:
        return "".join(map(chr, map(int, ids))).partition(chr(END))[0]
