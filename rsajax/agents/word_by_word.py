"""A speaker who reasons about each word (Cohn-Gordon, Goodman and Potts 2019), from any decoder."""

import dataclasses
from collections.abc import Sequence

import jax
import jax.numpy as jnp
import numpy as np

from rsajax import rsa
from rsajax.agents.decoding import forcing
from rsajax.agents.protocols import Alphabet, Contexts, Decoder, Speller, Tree
from rsajax.agents.tables import by_referent, each_as_target, in_groups
from rsajax.agents.utterances import Utterances
from rsajax.data.batches import NONE
from rsajax.data.rounds import Rounds
from rsajax.errors import UserError


@jax.tree_util.register_dataclass
@dataclasses.dataclass(frozen=True)
class IncrementalDecoder:
    """Runs a literal decoder for each of S referents as the target, and speaks of the first.

    Its contexts are the literal ones [N, S, ...], with a mask [N, S] of those present. Its state is
    the literal states, with what the listener would believe after each next token, [M, S, size].
    """

    literal: Decoder
    alpha: float

    @property
    def alphabet(self) -> Alphabet:
        return self.literal.alphabet

    @property
    def tile(self) -> int:
        return self.literal.tile

    def open(self, contexts: Tree) -> tuple[Tree, Tree]:
        each, present = contexts
        conditions, states = _split(self.literal.open(_merged(each)), present.shape)
        beliefs = jnp.repeat(rsa.safe_log(present)[..., None], self.alphabet.size, axis=-1)
        return conditions, (states, beliefs)

    def prepare(self, context: Tree, state: Tree) -> Tree:
        states, beliefs = state
        prepared = self.literal.prepare(_merged(context), _merged(states))
        return _split(prepared, beliefs.shape[:2]), beliefs

    def step(self, prepared: Tree, token: jax.Array) -> tuple[Tree, jax.Array]:
        each, beliefs = prepared
        so_far = beliefs[jnp.arange(len(token)), :, token]
        stepped = self.literal.step(_merged(each), jnp.repeat(token, so_far.shape[1]))
        states, logits = _split(stepped, so_far.shape)
        s0 = rsa.normalize(logits)
        l0 = rsa.normalize(s0 + so_far[..., None], axis=1)
        s1 = rsa.pragmatic_speaker(l0[:, 0, :, None], alpha=self.alpha, cost=-s0[:, 0])
        return (states, l0), s1[..., 0]


@dataclasses.dataclass(frozen=True)
class _EachAsTarget:
    literal: Contexts
    row: np.ndarray  # [N, S]: into `literal`, or NONE

    def __len__(self) -> int:
        return len(self.row)

    def __getitem__(self, rounds: np.ndarray) -> Tree:
        row = self.row[rounds]
        return _split(self.literal[row.clip(0).ravel()], row.shape), row != NONE


@dataclasses.dataclass(frozen=True)
class Incremental:
    """A `Speaker` whose probability of an utterance is the product of its steps, the end's too."""

    literal: Speller
    decoder: IncrementalDecoder

    def contexts(self, rounds: Rounds) -> Contexts:
        row = by_referent(rounds, np.arange(rounds.present.sum()), NONE)
        return _EachAsTarget(self.literal.contexts(each_as_target(rounds)), row)

    def text(self, tokens: Sequence[int]) -> str:
        return self.literal.text(tokens)

    def tokens(self, text: str) -> tuple[Sequence[int], float]:
        return self.literal.tokens(text)

    def log_likelihood(self, utterances: Utterances, rounds: Rounds) -> np.ndarray:
        utterances = utterances.compact()
        spelled = [self.tokens(text) for text in utterances.texts]
        results = np.full(utterances.flat().index.shape, -np.inf, np.float32)
        for rows, said, group in in_groups(utterances, rounds):
            row, column = np.nonzero(said.index != NONE)
            cells = [spelled[text] for text in said.index[row, column].tolist()]
            tokens, shares = [cell[0] for cell in cells], [cell[1] for cell in cells]
            steps = forcing.log_probs(self.decoder, self.contexts(group), row, tokens)
            results[rows[row], column] = steps + shares
        return results.reshape(utterances.index.shape)


def incremental(speaker: Speller, *, alpha: float = 1.0) -> Incremental:
    """The speaker who picks each word for how much it tells a listener who has heard the rest.

        L0(s | prefix, word) ∝ S0(prefix, word | s)
        S1(word | prefix, s) ∝ S0(word | prefix, s) · L0(s | prefix, word) ^ alpha

    So the cost of a word is S0's surprisal, and at `alpha=0` this is S0.
    """
    if not 0 <= alpha < np.inf:
        raise UserError(f"alpha is {alpha}; give a finite number of 0 or more.")
    return Incremental(speaker, IncrementalDecoder(speaker.decoder, float(alpha)))


def _merged(tree: Tree) -> Tree:
    """[M, S, ...] as [M · S, ...]."""
    return jax.tree.map(lambda array: jax.lax.collapse(array, 0, 2), tree)


def _split(tree: Tree, shape: tuple[int, ...]) -> Tree:
    return jax.tree.map(lambda array: array.reshape(*shape, *array.shape[1:]), tree)
