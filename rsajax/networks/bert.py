"""A pretrained BERT as a text encoder."""

import dataclasses
import functools
import json
import logging
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

import flax.linen as nn
import jax
import jax.numpy as jnp
import numpy as np
from jax.typing import ArrayLike

from rsajax.data import batches
from rsajax.data import pretrained as hub
from rsajax.data.batches import NONE, Batch, Enlarge, Layout, Text, distinct, padded
from rsajax.networks import transformer
from rsajax.networks.encoders import Reader


@dataclasses.dataclass(frozen=True)
class BertReader(Reader):
    """Gives each token as its frozen vector, which keeps the large table out of training."""

    assets: Mapping[str, Any]

    batch_size: ClassVar[int] = 30  # attention costs the square of a batch's rows
    pace: ClassVar[float] = 0.1

    @staticmethod
    def fetch(*, pretrained: str) -> dict[str, Any]:
        """The arrays that a run keeps, so that it needs no download again."""
        source = hub.load(pretrained)
        about = {"sizes": vars(source.config), "tokenizer": source.tokenizer.definition}
        as_bytes = np.frombuffer(json.dumps(about).encode(), np.uint8)
        return {"weights": source.weights, "word_table": source.word_table, "about": as_bytes}

    @property
    def network(self) -> nn.Module:
        return BertEncoder(self._about[0])

    @property
    def first_weights(self) -> Mapping[str, Any]:
        return {"transformer": self.assets["weights"]}

    def read(self, texts: Sequence[str]) -> tuple[Text, np.ndarray]:
        sizes, tokenizer = self._about
        limit = sizes.max_position_embeddings
        encoded = tokenizer.encode(texts, max_length=limit)
        if full := sum(len(ids) == limit for ids in encoded):
            logging.getLogger("rsajax").warning(
                "The pretrained encoder reads only the first %d tokens of %d utterances.",
                limit,
                full,
            )
        sequences, index = distinct(tuple(ids.tolist()) for ids in encoded)
        text = Text.of(sequences)
        return dataclasses.replace(text, flat=self.assets["word_table"][text.flat]), index

    def pack(self, lengths: np.ndarray, size: int, enlarge: Enlarge) -> Batch:
        """The utterances lie end to end."""
        members = batches.deal(lengths, size)
        slots = enlarge(max(map(len, members)))
        rows = max(enlarge(max(int(lengths[each].sum()) for each in members)), 5 * enlarge(0))

        def lay_out(examples: np.ndarray) -> Batch:
            length = lengths[examples]
            layout = Layout(
                owner=padded(np.repeat(np.arange(len(length)), length), rows, 0),
                position=padded(batches.count_within(length), rows, NONE),
                last=padded(np.cumsum(length) - 1, slots, 0),
            )
            return Batch(padded(examples, slots, NONE), layout)

        return batches.stack(map(lay_out, members))

    def longest_usual(self, text: Text, size: int) -> int:
        return max(100, int(size * np.median(text.length)))

    @functools.cached_property
    def _about(self) -> tuple[hub.EncoderConfig, hub.Tokenizer]:
        about = json.loads(self.assets["about"].tobytes())
        return hub.EncoderConfig(**about["sizes"]), hub.Tokenizer(about["tokenizer"])


class BertEncoder(nn.Module):
    """An utterance's summary is the mean of its states."""

    config: hub.EncoderConfig

    @nn.compact
    def __call__(
        self, vectors: jax.Array, layout: Layout, dropout: ArrayLike | None
    ) -> tuple[jax.Array, jax.Array]:
        segments = jnp.where(layout.position != NONE, layout.owner, NONE)
        encoder = transformer.Encoder(self.config, name="transformer")
        rows = jnp.arange(len(vectors))
        states = encoder(vectors, rows, layout.position.clip(0), segments, dropout=dropout)
        owned = segments == jnp.arange(len(layout.last))[:, None]
        return owned @ states / owned.sum(axis=1, keepdims=True).clip(1), states
