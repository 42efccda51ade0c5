"""A decoder that looks its logits up, by the context and the last two tokens."""

import jax.numpy as jnp
import numpy as np
from flax import struct

from rsajax.agents import Alphabet
from rsajax.data.tokens import END, PAD, START, UNKNOWN

BEFORE = 0  # the token that is taken to come before the start


class TableDecoder(struct.PyTreeNode):
    logits: np.ndarray  # [contexts, size, size, size]
    alphabet: Alphabet = struct.field(pytree_node=False)
    words: tuple[int, ...] = struct.field(pytree_node=False)
    tile = 16

    @classmethod
    def random(cls, contexts, words, *, start=START, end=END, spread=1):
        """Besides its words and the end, some tokens are likely but may not be said."""
        forbidden, size = tuple({PAD, START, UNKNOWN} - {end, *words}), max(end, *words) + 1
        possible, logits = (
            [end, *words, *forbidden],
            np.full((contexts, *[size] * 3), -np.inf, "f4"),
        )
        shape = (contexts, size, size, len(possible))
        logits[..., possible] = spread * np.random.default_rng(0).normal(size=shape)
        return cls(logits, Alphabet(size, start, end, forbidden), words)

    def open(self, contexts):
        return contexts, jnp.full(len(contexts), BEFORE, jnp.int32)

    def prepare(self, context, previous):
        return jnp.asarray(self.logits)[context, previous]

    def step(self, logits, token):
        return token, logits[jnp.arange(len(token)), token]
