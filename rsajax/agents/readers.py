"""Ways for a listener to turn text into its encoder's input."""

import dataclasses
import functools
import logging
from collections.abc import Sequence
from typing import Protocol

import flax.linen as nn
import numpy as np

from rsajax.agents.utterances import distinct
from rsajax.config import ListenerConfig
from rsajax.data.batches import Text
from rsajax.data.pretrained import EncoderConfig, Tokenizer
from rsajax.data.tokens import END, PAD, SPECIALS, UNKNOWN, Vocabulary, tokenize
from rsajax.networks.encoders import PretrainedEncoder, RecurrentEncoder

MAX_NGRAMS = 20  # all those of a word of ten letters


class Reader(Protocol):
    @property
    def batch_size(self) -> int:
        """How many utterances the encoder should take at once, outside training."""

    def encoder(self, config: ListenerConfig) -> nn.Module: ...

    def read(self, texts: Sequence[str]) -> tuple[Text, np.ndarray]:
        """The distinct token sequences, and each text's index among them."""


@dataclasses.dataclass(frozen=True)
class WordReader:
    """Gives each word, then END. The encoder supplies START."""

    vocabulary: Vocabulary
    batch_size: int = 500

    def encoder(self, config: ListenerConfig) -> nn.Module:
        return RecurrentEncoder(config, len(self.vocabulary))

    def read(self, texts: Sequence[str]) -> tuple[Text, np.ndarray]:
        sequences, index = distinct(self.vocabulary.encode(text)[1:] for text in texts)
        return Text.of(sequences), index


@dataclasses.dataclass(frozen=True)
class NgramReader:
    """Gives each word with those of its character n-grams that the vocabulary's words have.

    A misspelled or new word is thus unknown, but not blank (Bojanowski et al. 2017).
    """

    vocabulary: Vocabulary
    batch_size: int = 500

    def encoder(self, config: ListenerConfig) -> nn.Module:
        return RecurrentEncoder(config, len(self.vocabulary) + len(self._ngram_ids))

    def read(self, texts: Sequence[str]) -> tuple[Text, np.ndarray]:
        sequences, index = distinct(tuple(tokenize(text)) for text in texts)
        words, flat = distinct(word for tokens in sequences for word in (*tokens, SPECIALS[END]))
        pieces = np.full((len(words), 1 + MAX_NGRAMS), PAD, np.int32)
        for row, word in zip(pieces, words, strict=True):
            known = [self._ngram_ids[gram] for gram in _ngrams(word) if gram in self._ngram_ids]
            ids = [self._word_ids.get(word, UNKNOWN), *known[:MAX_NGRAMS]]
            row[: len(ids)] = ids
        return Text.split(pieces[flat], [len(tokens) + 1 for tokens in sequences]), index

    @functools.cached_property
    def _word_ids(self) -> dict[str, int]:
        return {word: number for number, word in enumerate(self.vocabulary.words)}

    @functools.cached_property
    def _ngram_ids(self) -> dict[str, int]:
        words = self.vocabulary.words[UNKNOWN + 1 :]
        ngrams, _ = distinct(gram for word in words for gram in _ngrams(word))
        return {gram: number for number, gram in enumerate(ngrams, len(self.vocabulary))}


@dataclasses.dataclass(frozen=True)
class PretrainedReader:
    """Gives each token as its frozen vector, which keeps the large table out of training."""

    sizes: EncoderConfig
    tokenizer: Tokenizer
    word_table: np.ndarray
    batch_size: int = 30  # attention costs the square of a batch's rows

    def encoder(self, config: ListenerConfig) -> nn.Module:
        return PretrainedEncoder(self.sizes)

    def read(self, texts: Sequence[str]) -> tuple[Text, np.ndarray]:
        limit = self.sizes.max_position_embeddings
        encoded = self.tokenizer.encode(texts, max_length=limit)
        if full := sum(len(ids) == limit for ids in encoded):
            logging.getLogger("rsajax").warning(
                "The pretrained encoder reads only the first %d tokens of %d utterances.",
                limit,
                full,
            )
        sequences, index = distinct(tuple(ids.tolist()) for ids in encoded)
        text = Text.of(sequences)
        return dataclasses.replace(text, flat=self.word_table[text.flat]), index


def _ngrams(word: str) -> list[str]:
    marked = f"<{word}>"
    return [marked[i : i + n] for n in (3, 4) for i in range(len(marked) - n + 1)]
