"""The rules that cut text into tokens and join them again, in any script."""

import collections
import functools
import unicodedata
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import regex

from rsajax.data.endings import INFLECTIONS
from rsajax.errors import UserError

MAX_TOKENS = 1000
MAX_CHARACTERS = 20 * MAX_TOKENS
ENDINGS = ("+er", "+est", "+ish")

_CJK = r"[\p{Han}\p{Hiragana}\p{Katakana}ー]"
# Complex_Context is Unicode's class for Thai, Lao, Khmer, Burmese and their kin.
_UNSPACED = rf"[{_CJK}\p{{Yi}}\p{{Line_Break=Complex_Context}}]"
_LETTERS = rf"[\w\u180e--{_UNSPACED}]+"
_ANY_ENDING = regex.compile(r"(?r)(?<=\w\w)(?:er|est|ish)")
_FULL_WIDTH = {mark: chr(ord(mark) + 0xFEE0) for mark in ",!?:;"}


class _Edition:
    """Patterns that runs were trained with, and which therefore never change."""

    def __init__(
        self,
        *,
        word: str,
        folded: str,  # what NFKC may replace
        respelled: dict[str, str],  # replacements, made before lowercasing
        capitals: str = "(?!)",  # what is not lowercased
        trailing: str = "",  # more marks that take no space before them
        tight: str = "",  # more marks that take no space on either side
        quote: str = "(?!)",  # marks that open and close by turns
        widens: str = "(?!)",  # what is followed by full-width punctuation
    ) -> None:
        compiled = functools.partial(regex.compile, flags=regex.V1)
        # What `join` writes for an unknown word or a lone ending; a word; or any one character.
        self.token = compiled(rf"<unk>|^\+(?:er|est|ish)\b|{word}|(?=\S)\X")
        self.respelled = [(compiled(old), new) for old, new in respelled.items()]
        self.folded, self.capitals = compiled(folded), compiled(capitals)
        self.quote, self.widens = compiled(quote), compiled(widens)
        either = rf"/\-{tight}{_UNSPACED}"
        self.no_space_before = compiled(rf"[\p{{Term}}\p{{Pe}}\p{{Pf}}%{trailing}{either}]")
        self.no_space_after = compiled(rf"[\p{{Ps}}\p{{Pi}}¿¡、。{either}]")

    def fold(self, text: str) -> str:
        return self.folded.sub(lambda found: unicodedata.normalize("NFKC", found[0]), text)


_EDITIONS = {
    1: _Edition(
        word=rf"[[\w']--{_UNSPACED}]+",
        folded=r".+",
        respelled={r"[\p{Cf}--\p{Join_Control}]": "", "’": "'"},
    ),
    2: _Edition(
        word=rf"{_LETTERS}(?:['·׳״՚-՟]{_LETTERS})*׳?",
        # Variants of width, font and shape. All of NFKC would take Thai's and Korean's keys apart.
        folded=(
            r"[\p{dt=Wide}\p{dt=Narrow}\p{dt=Font}\p{dt=Init}\p{dt=Med}\p{dt=Fin}\p{dt=Iso}"
            r"\p{dt=Small}\p{Radical}ﬀ-ﬆ]+"
        ),
        respelled={
            # Controls, direction marks and the like. Those that are part of spelling stay.
            r"[\p{Cc}[\p{Cf}&&\p{DI}--[\p{Join_Control}\u180e\p{Emoji_Component}]]]": "",
            r"(?<=\w)[’‘´`](?=\w)": "'",
            "İ": "i",
        },
        capitals=r"\p{Cherokee}+",
        trailing="…",
        tight="་༌־፡・",
        quote=r"\p{Quotation_Mark}",
        widens=f"[{_CJK}」』]",
    ),
}


class Tokenizer(NamedTuple):
    """All that decides how text is cut. A run stores it, so that it reads as it was trained to."""

    edition: int = max(_EDITIONS)
    inflections: str | None = INFLECTIONS  # None cuts -er, -est and -ish off every word

    def split(self, text: str) -> tuple[str, ...]:
        return _tokens(self, text)

    def join(self, tokens: Sequence[str]) -> str:
        """Text that splits into these tokens, spaced as a writer would."""
        edition = _EDITIONS[self.edition]
        chunks: list[str] = []
        previous, clings = "", False
        for token, opens in zip(tokens, _opens_quote(edition, tokens), strict=True):
            before, after, _, _ = _habits(edition, token)
            if opens is not None:
                before, after = not opens, opens
            written = token
            if token in _FULL_WIDTH and previous and _habits(edition, previous).widens:
                written, after = _FULL_WIDTH[token], True
            tight = before or clings or token in ENDINGS
            if chunks and tight and (joined := _joined(self, chunks[-1], token, written)):
                chunks[-1] = joined
            else:
                chunks.append(written)
            previous, clings = token, after
        return " ".join(chunks)

    def is_known(self) -> bool:
        return self.edition in _EDITIONS and isinstance(self.inflections, str | None)


class _Habits(NamedTuple):
    no_space_before: bool
    no_space_after: bool
    widens: bool
    quote: str  # "single" or "double", or "" if the token is no quotation mark


@functools.lru_cache(maxsize=2**16)
def _habits(edition: _Edition, token: str) -> _Habits:
    patterns = edition.no_space_before, edition.no_space_after, edition.widens, edition.quote
    before, after, widens, quote = (bool(pattern.match(token)) for pattern in patterns)
    return _Habits(before, after, widens, quote * ("single" if token in "'‘’‚‹›『』" else "double"))


def _opens_quote(edition: _Edition, tokens: Sequence[str]) -> Iterator[bool | None]:
    """Languages point their quotation marks either way, so only a mark's place tells its side."""
    quotes = [_habits(edition, token).quote for token in tokens]
    seen: collections.defaultdict[str, int] = collections.defaultdict(int)
    for quote in quotes:
        seen[quote] += 1
        yield seen[quote] % 2 == 1 and seen[quote] < quotes.count(quote) if quote else None


@functools.lru_cache(maxsize=2**15)  # every seed of a run reads the same utterances
def _tokens(tokenizer: Tokenizer, text: str) -> tuple[str, ...]:
    if len(text) <= MAX_CHARACTERS:
        tokens = tuple(token for chunk in text.split() for token in _split(tokenizer, chunk))
        if len(tokens) <= MAX_TOKENS:
            return tokens
    raise UserError(
        f"The utterance {text[:30]!r}... is past the limit of {MAX_TOKENS:,} tokens or "
        f"{MAX_CHARACTERS:,} characters; shorten it."
    )


@functools.lru_cache(maxsize=2**16)
def _split(tokenizer: Tokenizer, chunk: str) -> tuple[str, ...]:
    edition = _EDITIONS[tokenizer.edition]
    if not (chunk.isascii() and chunk.isalpha()):
        chunk = unicodedata.normalize("NFC", edition.fold(chunk))
        for pattern, replacement in edition.respelled:
            chunk = pattern.sub(replacement, chunk)
    chunk = edition.capitals.sub(lambda found: found[0].upper(), chunk.lower())
    words = edition.token.findall(unicodedata.normalize("NFC", edition.fold(chunk)))
    return tuple(token for word in words for token in _cut(word, tokenizer.inflections))


def _cut(word: str, inflections: str | None) -> tuple[str, ...]:
    """A word's stem and its endings."""
    endings: list[str] = []
    end = len(word)
    while ending := _ANY_ENDING.match(word, 0, end):
        known = _lookup(inflections or "").get(word[:end])
        if known and "+er" not in endings:  # "darkerest" is dark, but a flatterer is not flat
            return (known, "+" + ending[0], *reversed(endings))
        endings.append("+" + ending[0])
        end = ending.start()
    return (word[:end], *reversed(endings)) if inflections is None else (word,)


@functools.lru_cache(maxsize=8)
def _lookup(inflections: str) -> dict[str, str]:
    """The stem of each word."""
    return {entry.replace("+", ""): entry.partition("+")[0] for entry in inflections.split()}


@functools.lru_cache(maxsize=2**12)
def _joined(tokenizer: Tokenizer, chunk: str, token: str, written: str) -> str | None:
    """The chunk and the token as one, if they split the same again."""
    spellings = (token[1:], token[2:]) if token in ENDINGS else (written,)  # dark+er, pale+r
    wanted = (*_split(tokenizer, chunk), token)
    return next((chunk + s for s in spellings if _split(tokenizer, chunk + s) == wanted), None)
