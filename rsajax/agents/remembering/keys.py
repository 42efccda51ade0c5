"""An utterance as a key to a memory."""

import functools
import itertools
import math

from rsajax.data.tokens import SPECIALS, Vocabulary

_LETTERS = 4
_RANK_OF_UNKNOWN = 5000  # a small vocabulary's last words are not rare

type Key = dict[str, float]


class Keys:
    """Cuts text into weighted pieces: tokens, their letters in fours, and pairs of tokens.

    Letters let "kneel" find "kneeling", and a word outside the vocabulary counts as any other. By
    Zipf's law, the log of a word's rank is its surprisal, so that is what a piece's weight follows.

    >>> key = Keys(Vocabulary.build(["the cat", "the dog"]))("the wug")
    >>> sorted(key)
    ['<the', '<the>', '<wug', '<wug>', 'the wug', 'the>', 'wug>']
    >>> key["<wug>"] > 10 * key["<the>"]
    True
    """

    def __init__(self, vocabulary: Vocabulary) -> None:
        self.vocabulary = vocabulary
        self._ranks = {word: rank for rank, word in enumerate(vocabulary.words[len(SPECIALS) :])}
        self._key = functools.lru_cache(2**12)(self._cut)

    def __call__(self, text: str) -> Key:
        return self._key(text)

    def _cut(self, text: str) -> Key:
        tokens, unknown = self.vocabulary.tokenize(text), max(_RANK_OF_UNKNOWN, len(self._ranks))
        weights = {token: math.log(2 + self._ranks.get(token, unknown)) ** 1.5 for token in tokens}
        key = {f"{a} {b}": (weights[a] + weights[b]) / 2 for a, b in itertools.pairwise(tokens)}
        for token, weight in weights.items():
            word = f"<{token}>"
            letters = (word[start : start + _LETTERS] for start in range(len(word) - _LETTERS + 1))
            for piece in (word, *letters):
                key[piece] = max(weight, key.get(piece, 0))
        return key
