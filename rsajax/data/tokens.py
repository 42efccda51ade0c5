"""Text to tokens and back, in any language."""

import collections
import dataclasses
import functools
import unicodedata
from collections.abc import Iterable
from typing import Self, SupportsInt

import regex

from rsajax.errors import UserError

PAD, START, END, UNKNOWN = range(4)
SPECIALS = ("<pad>", "<s>", "</s>", "<unk>")
MAX_TOKENS = 1000
MAX_CHARACTERS = 20 * MAX_TOKENS

_ENDINGS = ("+er", "+est", "+ish")
# Complex_Context is Unicode's class for Thai, Lao, Khmer, Burmese and their kin.
_UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}ー\p{Yi}\p{Line_Break=Complex_Context}]"
# What `decode` writes for an unknown word or a lone ending; a word; or any other one character.
_TOKEN = regex.compile(rf"(?V1)<unk>|^\+(?:er|est|ish)\b|[[\w']--{_UNSPACED}]+|(?=\S)\X")
_ENDING = regex.compile(r"(?r)(?<=\w\w)(?:er|est|ish)")
# Direction marks and the like. The two joiners stay, for they are part of spelling.
_INVISIBLE = regex.compile(r"(?V1)[\p{Cf}--\p{Join_Control}]")
_NO_SPACE_BEFORE = regex.compile(rf"[\p{{Term}}\p{{Pe}}\p{{Pf}}%/-]|{_UNSPACED}")
_NO_SPACE_AFTER = regex.compile(rf"[\p{{Ps}}\p{{Pi}}¿¡、。/-]|{_UNSPACED}")


def tokenize(text: str) -> list[str]:
    """Lowercase words, with punctuation and the endings -er, -est and -ish split off.

    Scripts that put no spaces between words give a token a character, with its combining marks.

    >>> tokenize("The darker, greenish one")
    ['the', 'dark', '+er', ',', 'green', '+ish', 'one']
    >>> tokenize("Grün 深蓝色")
    ['grün', '深', '蓝', '色']
    """
    return list(_tokens(text))


@functools.lru_cache(maxsize=2**15)  # every seed of a run reads the same utterances
def _tokens(text: str) -> tuple[str, ...]:
    if len(text) <= MAX_CHARACTERS:
        tokens = tuple(token for chunk in text.split() for token in _split(chunk))
        if len(tokens) <= MAX_TOKENS:
            return tokens
    raise UserError(
        f"The utterance {text[:30]!r}... is past the limit of {MAX_TOKENS:,} tokens or "
        f"{MAX_CHARACTERS:,} characters; shorten it."
    )


@functools.lru_cache(maxsize=2**16)
def _split(chunk: str) -> tuple[str, ...]:
    plain = unicodedata.normalize("NFKC", _INVISIBLE.sub("", chunk)).lower().replace("’", "'")
    tokens = []
    for word in _TOKEN.findall(unicodedata.normalize("NFKC", plain)):
        endings, stem = [], len(word)
        while ending := _ENDING.match(word, 0, stem):
            endings.append("+" + ending[0])
            stem = ending.start()
        tokens += [word[:stem], *reversed(endings)]
    return tuple(tokens)


@dataclasses.dataclass(frozen=True)
class Vocabulary:
    """The tokens that a model knows. A token's id is its place in `words`.

    >>> vocabulary = Vocabulary.build(["darker blue", "dark blue!", "lighter blue!"])
    >>> vocabulary.encode("Darker teal!")
    (1, 7, 6, 3, 5, 2)
    >>> vocabulary.decode([1, 7, 6, 4, 5, 2])
    'darker blue!'
    """

    words: tuple[str, ...]  # SPECIALS, then by falling frequency

    def __post_init__(self) -> None:
        object.__setattr__(self, "words", tuple(self.words))
        if self.words[: len(SPECIALS)] != SPECIALS:
            raise UserError(f"A vocabulary starts with {SPECIALS}; make it with Vocabulary.build.")

    @classmethod
    def build(cls, utterances: Iterable[str]) -> Self:
        """The tokens seen more than once; the rest teach a model what to do with unknown words.

        A corpus so small that this would hide over a quarter of its text keeps every token.
        """
        counts: collections.Counter[str] = collections.Counter()
        for text, times in collections.Counter(utterances).items():
            for token in tokenize(text):
                counts[token] += times
        del counts[SPECIALS[UNKNOWN]]
        seen_once = sum(count == 1 for count in counts.values())
        least = 1 if 4 * seen_once > counts.total() else 2
        kept = [word for word, count in counts.items() if count >= least]
        return cls((*SPECIALS, *sorted(kept, key=lambda word: (-counts[word], word))))

    def __len__(self) -> int:
        return len(self.words)

    def encode(self, text: str) -> tuple[int, ...]:
        """The ids of the text's tokens, between START and END."""
        ids = self._ids
        return (START, *[ids.get(token, UNKNOWN) for token in tokenize(text)], END)

    def decode(self, ids: Iterable[SupportsInt]) -> str:
        """Text that encodes to these ids, up to the first END or PAD."""
        chunks: list[str] = []
        previous = ""
        for index in map(int, ids):
            if index in (END, PAD):
                break
            if index == START:
                continue
            token = self.words[index]
            if chunks and (joined := _join(chunks[-1], previous, token)):
                chunks[-1] = joined
            else:
                chunks.append(token)
            previous = token
        return " ".join(chunks)

    def unknown_words(self, text: str) -> list[str]:
        """The text's words that have an unknown token, each once, in order."""
        words: list[list[str]] = []
        for token in tokenize(text):
            if token in _ENDINGS and words:
                words[-1].append(token)
            else:
                words.append([token])
        unknown = (word for word in words if any(token not in self._ids for token in word))
        whole = (stem + "".join(ending[1:] for ending in endings) for stem, *endings in unknown)
        return list(dict.fromkeys(whole))

    @functools.cached_property
    def _ids(self) -> dict[str, int]:
        return {word: index for index, word in enumerate(self.words)}


def _join(chunk: str, previous: str, token: str) -> str | None:
    """The chunk and the token as one, if a writer would join them and they split the same again."""
    if token in _ENDINGS:
        joined = chunk + token[1:]
    elif _NO_SPACE_BEFORE.match(token) or _NO_SPACE_AFTER.match(previous):
        joined = chunk + token
    else:
        return None
    return joined if _split(joined) == (*_split(chunk), token) else None
