"""Sources of alternatives: a list, and a speaker's beams or samples."""

from collections.abc import Sequence

import numpy as np

from rsajax.agents.decoding import beam, sampling
from rsajax.agents.protocols import Alternatives, Sampler, Speaker
from rsajax.agents.tables import by_referent, each_as_target
from rsajax.agents.utterances import Utterances
from rsajax.data.batches import NONE
from rsajax.data.rounds import Rounds


def fixed(texts: Sequence[str]) -> Alternatives:
    """The same utterances in every round."""
    row = Utterances.of_lists([texts])
    return lambda rounds: row[np.zeros(len(rounds), int)]


def beams(speaker: Speaker, size: int) -> Alternatives:
    """The speaker's likeliest utterances for each referent as the target, [N, S, size]."""
    return lambda rounds: _arranged(rounds, likeliest(speaker, each_as_target(rounds), size)[0])


def samples(speaker: Speaker, count: int, *, seed: int | np.random.Generator = 0) -> Alternatives:
    """Independent samples for each referent as the target, [N, S, count]."""
    return lambda rounds: _arranged(rounds, drawn(speaker, each_as_target(rounds), count, seed))


def likeliest(speaker: Speaker, rounds: Rounds, count: int) -> tuple[Utterances, np.ndarray]:
    """Utterances [N, count] for each round's target, best first, and their log-probabilities."""
    tokens, log_probs = beam.search(speaker.decoder, speaker.contexts(rounds), beam_size=count)
    return _spelled(speaker, tokens, log_probs > -np.inf), log_probs


def greedy(speaker: Speaker, rounds: Rounds) -> Utterances:
    """The likeliest word at each step, for each round's target, [N]."""
    return likeliest(speaker, rounds, 1)[0][:, 0]


def drawn(
    speaker: Speaker, rounds: Rounds, count: int, seed: int | np.random.Generator
) -> Utterances:
    """Samples [N, count] for each round's target."""
    random = np.random.default_rng(seed)
    if isinstance(speaker, Sampler):
        return speaker.sample(rounds, count, random)
    tokens = sampling.sample(speaker.decoder, speaker.contexts(rounds), count=count, random=random)
    return _spelled(speaker, tokens, np.ones(tokens.shape[:2], bool))


def _arranged(rounds: Rounds, said: Utterances) -> Utterances:
    return Utterances(said.texts, by_referent(rounds, said.index, NONE))


def _spelled(speaker: Speaker, tokens: np.ndarray, exists: np.ndarray) -> Utterances:
    """Decodes tokens [..., T], each distinct row once. A hash sorts far faster than a row."""
    rows = tokens.reshape(-1, tokens.shape[-1])
    hashes = np.einsum("rt,t", rows, np.random.default_rng(0).integers(2**63, size=rows.shape[1]))
    _, first, index = np.unique(hashes, return_index=True, return_inverse=True)
    texts = [speaker.text(row) for row in rows[first].tolist()]
    return Utterances(texts, np.where(exists, index.reshape(exists.shape), NONE).astype(np.int32))
