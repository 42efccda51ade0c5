"""Text to token ids and back, in any language."""

import collections
import dataclasses
import functools
import math
import sys
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Self, SupportsInt

from rsajax.data.tokenizer import ENDINGS, MAX_TOKENS, Tokenizer
from rsajax.errors import UserError

__all__ = ["END", "MAX_TOKENS", "PAD", "SPECIALS", "START", "UNKNOWN", "Vocabulary", "tokenize"]

PAD, START, END, UNKNOWN = range(4)
SPECIALS = ("<pad>", "<s>", "</s>", "<unk>")

FIRST_TOKENIZER = Tokenizer(edition=1, inflections=None)
_TOKENIZER = Tokenizer()
_WORD_END = " "  # no token holds one


def is_word(token: str) -> bool:
    """Not punctuation, nor an ending that was split off."""
    return token[0].isalnum()


def tokenize(text: str) -> list[str]:
    """Lowercase words, with punctuation and the endings -er, -est and -ish split off.

    Scripts that put no spaces between words give a token a character, with its combining marks.

    >>> tokenize("The darker, greenish tiger")
    ['the', 'dark', '+er', ',', 'green', '+ish', 'tiger']
    >>> tokenize("Grün 深蓝色")
    ['grün', '深', '蓝', '色']
    """
    return list(_TOKENIZER.split(text))


@dataclasses.dataclass(frozen=True)
class Vocabulary:
    """The tokens that a model knows, and how it cuts text. A token's id is its place in `words`.

    >>> vocabulary = Vocabulary.build(["darker blue", "dark blue!", "lighter blue!"])
    >>> vocabulary.encode("Darker teal!")
    (1, 7, 6, 3, 5, 2)
    >>> vocabulary.decode([1, 7, 6, 4, 5, 2])
    'darker blue!'
    """

    words: tuple[str, ...]  # SPECIALS, then by falling frequency
    tokenizer: Tokenizer = dataclasses.field(default=_TOKENIZER, repr=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "words", tuple(self.words))
        if self.words[: len(SPECIALS)] != SPECIALS:
            raise UserError(f"A vocabulary starts with {SPECIALS}; make it with Vocabulary.build.")

    @classmethod
    def build(cls, utterances: Iterable[str], tokenizer: Tokenizer = _TOKENIZER) -> Self:
        """The tokens seen more than once; the rest teach a model what to do with unknown words.

        A corpus so small that this would hide over a quarter of its text keeps every token.
        """
        counts: collections.Counter[str] = collections.Counter()
        for text, times in collections.Counter(utterances).items():
            for token in tokenizer.split(text):
                counts[token] += times
        del counts[SPECIALS[UNKNOWN]]
        seen_once = sum(count == 1 for count in counts.values())
        least = 1 if 4 * seen_once > counts.total() else 2
        kept = [word for word, count in counts.items() if count >= least]
        return cls((*SPECIALS, *sorted(kept, key=lambda word: (-counts[word], word))), tokenizer)

    def to_json(self) -> dict[str, Any]:
        """The words and the tokenizer, as `json.dumps` takes them."""
        return {"words": list(self.words), **self.tokenizer._asdict()}

    @classmethod
    def from_json(cls, content: Mapping[str, Any] | Sequence[str]) -> Self:
        """From `to_json`, or from a bare list of words, which goes with the first tokenizer."""
        if not isinstance(content, Mapping):
            return cls(tuple(content), FIRST_TOKENIZER)
        tokenizer = Tokenizer(content.get("edition", 0), content.get("inflections"))
        if not tokenizer.is_known():
            raise UserError("This vocabulary needs a newer tokenizer; upgrade rsajax.")
        # The caches compare one object with itself fastest.
        return cls(content["words"], _TOKENIZER if tokenizer == _TOKENIZER else tokenizer)

    def __len__(self) -> int:
        return len(self.words)

    def tokenize(self, text: str) -> list[str]:
        """The text's tokens, known or not."""
        return list(self.tokenizer.split(text))

    def encode(self, text: str) -> tuple[int, ...]:
        """The ids of the text's tokens, between START and END."""
        ids = self._ids
        return (START, *[ids.get(token, UNKNOWN) for token in self.tokenizer.split(text)], END)

    def decode(self, ids: Iterable[SupportsInt]) -> str:
        """Text that encodes to these ids, up to the first END or PAD."""
        tokens = []
        for index in map(int, ids):
            if index in (END, PAD):
                break
            if index != START:
                tokens.append(self.words[index])
        return self.tokenizer.join(tokens)

    def unknown_words(self, text: str) -> list[str]:
        """The text's words that have an unknown token, each once, in order."""
        words: list[list[str]] = []
        for token in self.tokenize(text):
            if token in ENDINGS and words:
                words[-1].append(token)
            else:
                words.append([token])
        unknown = (word for word in words if any(token not in self._ids for token in word))
        return list(dict.fromkeys(map(self.tokenizer.join, unknown)))

    def log_share(self, text: str) -> float:
        """The log of this text's share in the probability of its ids; 0 if every token is known.

        All unknown words share one token. Each gets the chance of its spelling, where letters and
        the word's end are drawn as often as the known words have them.

        >>> vocabulary = Vocabulary.build(["red", "green"])
        >>> [round(vocabulary.log_share(text), 1) for text in ("red", "<unk>", "reed", "xq")]
        [0.0, 0.0, -8.4, -34.3]
        """
        unknown = [token for token in self.tokenize(text) if token not in self._ids]
        if not unknown:
            return 0.0
        counts, total = self._letters, self._letters.total() + 1
        spare = 1 / (sys.maxunicode + 1)  # one more count, spread over every character
        spelled = _WORD_END.join(unknown) + _WORD_END
        return sum(math.log((counts[letter] + spare) / total) for letter in spelled)

    @functools.cached_property
    def _ids(self) -> dict[str, int]:
        return {word: index for index, word in enumerate(self.words)}

    @functools.cached_property
    def _letters(self) -> collections.Counter[str]:
        return collections.Counter(_WORD_END.join(self.words[len(SPECIALS) :]) + _WORD_END)
