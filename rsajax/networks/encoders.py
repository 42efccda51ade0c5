"""What a listener needs of a text encoder, and how any module of `(tokens, mask)` becomes one."""

import dataclasses
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, NamedTuple

import flax.linen as nn
import jax
import jax.numpy as jnp
import numpy as np
from jax.typing import ArrayLike

from rsajax.data import batches
from rsajax.data.batches import NONE, Batch, Enlarge, Layout, Text, distinct, padded
from rsajax.data.tokens import PAD, Vocabulary
from rsajax.errors import UserError
from rsajax.networks.layers import dropout_for

_WIDTHS = (8, 32, 128, 512, 1024)  # the lengths that utterances are padded to


class Encoded(NamedTuple):
    """B utterances, with their R tokens in any order."""

    summary: jax.Array  # [B, H]
    states: jax.Array  # [R, H]
    layout: Layout

    def attend(self, logits: jax.Array) -> jax.Array:
        """K means of each utterance's states, [B, K, H], by softmaxes of logits [R, K]."""
        owner, count = self.layout.owner, len(self.summary)
        logits = jnp.where(self.layout.position[:, None] != NONE, logits, -1e9)
        peaks = jax.ops.segment_max(jax.lax.stop_gradient(logits), owner, count)
        weights = jnp.exp(logits - peaks[owner])
        weights /= jax.ops.segment_sum(weights, owner, count)[owner]
        return jax.ops.segment_sum(weights[..., None] * self.states[:, None], owner, count)


@dataclasses.dataclass(frozen=True)
class Reader:
    """An encoder's network, with the way that it wants its text and its batches."""

    vocabulary: Vocabulary

    batch_size: ClassVar[int] = 500  # utterances at once, outside training
    pace: ClassVar[float] = 1.0  # the share of the learning rate at which its weights move

    @property
    def network(self) -> nn.Module:
        """From `(tokens [R, ...], layout, dropout)` to an `Encoded`'s summary and states."""
        raise NotImplementedError

    @property
    def first_weights(self) -> Mapping[str, Any]:
        """Those that do not start at random."""
        return {}

    def read(self, texts: Sequence[str]) -> tuple[Text, np.ndarray]:
        """The distinct token sequences, each of words and then END, and each text's among them."""
        sequences, index = distinct(self.vocabulary.encode(text)[1:] for text in texts)
        return Text.of(sequences), index

    def pack(self, lengths: np.ndarray, size: int, enlarge: Enlarge) -> Batch:
        """Stacked batches of about `size` utterances."""
        raise NotImplementedError

    def pack_to_train(self, text: Text, size: int) -> tuple[Batch, np.ndarray]:
        """Batches, and a number [N] that is equal for utterances which may trade places in them."""
        return self.pack(text.length, size, int), text.length

    def longest_usual(self, text: Text, size: int) -> int:
        """Longer utterances train in batches of their own, so as not to widen all the others."""
        return _WIDTHS[1]


@jax.tree_util.register_dataclass
@dataclasses.dataclass(frozen=True)
class Blocks(Layout):
    """The rows are a few padded tables, one after another."""

    shapes: tuple[tuple[int, int], ...] = dataclasses.field(metadata={"static": True})


@dataclasses.dataclass(frozen=True)
class PaddingReader(Reader):
    """Feeds a module from `tokens` and `mask` [B, T] to states [B, T, H].

    Most utterances are short, so the module is called once for each of a few lengths.
    """

    module: nn.Module

    @property
    def network(self) -> nn.Module:
        return _Padded(self.module)

    def pack(self, lengths: np.ndarray, size: int, enlarge: Enlarge) -> Batch:
        dealt = batches.deal(lengths, size)
        members = [each[np.argsort(-lengths[each], kind="stable")] for each in dealt]
        shapes, slots = [], 0
        for width, shorter in reversed(list(zip(_WIDTHS, (0, *_WIDTHS), strict=False))):
            most = max(int(np.sum(lengths[each] > shorter)) for each in members)
            if most > slots:
                shapes.append((enlarge(most) - slots, width))
                slots = enlarge(most)
        widths = np.repeat(*np.transpose(shapes)[::-1])
        owner = np.repeat(np.arange(slots, dtype=np.int32), widths)
        place, start = batches.count_within(widths), np.cumsum(widths) - widths

        def lay_out(examples: np.ndarray) -> Batch:
            length = padded(lengths[examples], slots, 0)
            is_token = place < length[owner]
            position = np.where(is_token, place, NONE).astype(np.int32)
            last = (start + length.clip(1) - 1).astype(np.int32)
            return Batch(padded(examples, slots, NONE), Blocks(owner, position, last, (*shapes,)))

        return batches.stack(map(lay_out, members))


class _Padded(nn.Module):
    module: nn.Module

    def setup(self) -> None:
        nn.share_scope(self, self.module)

    def __call__(
        self, tokens: jax.Array, layout: Blocks, dropout: ArrayLike | None
    ) -> tuple[jax.Array, jax.Array]:
        options = dropout_for(self.module, dropout)
        real, states, start = layout.position != NONE, [], 0
        for count, width in layout.shapes:
            rows = slice(start, start := start + count * width)
            # A row of padding gets one token, so that no mean or softmax is over nothing.
            mask = real[rows].reshape(count, width).at[:, 0].set(True)
            block = jnp.where(real[rows], tokens[rows], PAD).reshape(count, width)
            encoded = self.module(block, mask, **options)
            if jnp.shape(encoded)[:-1] != block.shape:
                raise UserError(
                    f"{type(self.module).__name__} gave the shape {list(jnp.shape(encoded))} for "
                    f"tokens {list(block.shape)}; an encoder returns a state a token, [B, T, H]."
                )
            states.append(encoded.reshape(count * width, -1))
        joined = jnp.concatenate(states)
        return joined[layout.last], joined
