"""A speaker who hedges with a stranger, keeps to the pair's name, and wears it down.

Each choice is the usual S1's, whose cost is S0's surprisal, with a listener who shares the history.
"""

import dataclasses
import itertools
import math
from collections.abc import Callable

import numpy as np

from rsajax.agents import alternatives
from rsajax.agents.protocols import Listener, Speaker
from rsajax.agents.remembering import history
from rsajax.agents.remembering.keys import Keys
from rsajax.agents.speaking import Helpful
from rsajax.agents.utterances import Utterances
from rsajax.data.rounds import Rounds
from rsajax.data.tokenizer import ENDINGS
from rsajax.data.tokens import Vocabulary, is_word, tokenize

_ALPHA = 100.0  # a word is worth about three points of being understood
_DRAWS, _MOST_TRIES = 48, 5
_KEPT = 2 / 3  # people cut a name by about a third each time, and the speaker by no more
_PITH = 5.0  # words half as telling cost about as much as one more word
_CUTS = 20  # the most places at which a long name may start or end


@dataclasses.dataclass(frozen=True)
class Namer:
    """Its methods take one round, whose target comes first."""

    speaker: Speaker
    listener: Listener
    keys: Keys

    def describe(self, round_: Rounds, length: float, random: np.random.Generator) -> str:
        """The best of some things that people might say, and then others, up to `length` words.

        Pairs differ in what they see in a referent, so a stranger gets several tries. Each must
        lead to the target by itself, and be mostly new.
        """
        drawn = alternatives.drawn(self.speaker, round_, _DRAWS, random)
        ranked = self._ranked(drawn, round_, self._effort)
        (heard,) = self.listener(Utterances.of_lists([ranked]), round_)
        tries, said = ranked[:1], words(ranked[0])
        for text in itertools.compress(ranked[1:], heard[1:, 0] > np.log(0.5)):
            own = words(text)
            fits = length / _MOST_TRIES <= len(own) <= length - len(said)
            if fits and 2 * len({*own} - {*said}) > len(own):
                tries, said = [*tries, text], said + own
        return ", ".join(tries)

    def shorten(self, round_: Rounds, name: str, times: int) -> str | None:
        """The best stretch of a name that has served so many times running, unless it misleads."""
        options = Utterances.of_lists([stretches(name, self.keys.vocabulary, _KEPT**times)])
        best, *_ = self._ranked(options, round_, lambda x: self._effort(x) + self._dullness(x))
        (heard,) = self.listener(Utterances.of([best]), round_)
        return best if heard[0] > heard[1:].max() else None

    def _effort(self, text: str) -> float:
        """A word that the pair has coined is no effort to spell, however odd it is to S0."""
        return self.keys.vocabulary.log_share(text)

    def _dullness(self, text: str) -> float:
        """Where few names compete, any word of one is understood, and S0 would keep "the"."""
        return -_PITH * math.log(sum(self.keys(text).values()) / max(1, len(words(text))))

    def _ranked(
        self, options: Utterances, round_: Rounds, cost: Callable[[str], float]
    ) -> list[str]:
        speaker = Helpful(self.speaker, self.listener, _ALPHA, cost)
        (log_probs,), (texts,) = speaker.among(options, round_), options.tolist()
        order = np.argsort(-log_probs, kind="stable")
        return [texts[place] for place in order[: max(1, np.isfinite(log_probs).sum())]]


def words(text: str) -> list[str]:
    """Its tokens, less punctuation and endings."""
    return [token for token in tokenize(text) if is_word(token)]


def first_length(rounds: Rounds) -> float:
    """The median words in which a game first speaks of a referent."""
    first = (rounds.utterances[rows[0]] for rows in history.mentions(rounds))
    return float(np.median([len(words(text)) for text in first]))


def stretches(name: str, vocabulary: Vocabulary, share: float) -> list[str]:
    """The name, and the runs of its words that keep about this share of them, or more.

    >>> stretches("the taller, skating", Vocabulary.build([]), 0.6)
    ['the taller, skating', 'the taller', 'taller, skating']
    """
    tokens = vocabulary.tokenize(name)
    starts = [place for place, token in enumerate(tokens) if is_word(token)]
    least = max(1, round(share * len(starts)))
    cuts = np.unique(np.linspace(0, len(starts), _CUTS).round().astype(int)).tolist()
    runs = [name]
    for first, stop in itertools.combinations(cuts, 2):
        if least <= stop - first < len(starts):
            end = starts[stop - 1] + 1
            endings = itertools.takewhile(ENDINGS.__contains__, tokens[end:])
            runs.append(vocabulary.tokenizer.join([*tokens[starts[first] : end], *endings]))
    return runs
