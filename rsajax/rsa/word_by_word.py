"""Speakers who reason a word at a time (Cohn-Gordon, Goodman and Potts 2019)."""

import collections
import dataclasses
from collections.abc import Hashable, Mapping, Sequence

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from jax.typing import ArrayLike

from rsajax.errors import UserError
from rsajax.rsa.shapes import as_table, prior_for
from rsajax.rsa.steps import listen, speak
from rsajax.rsa.sums import ORDINARY

type Words = tuple[Hashable, ...]
_STOP = sentinel("_STOP")  # Ends an utterance, so that "red" can be said beside "red dress".


@jax.tree_util.register_dataclass
@dataclasses.dataclass(frozen=True)
class Incremental:
    """Word-by-word agents, as log probabilities."""

    speaker: Array  # [..., U, S]: of each whole utterance, the product over its words
    next_word: Array  # [..., P, S]: S(the last word of a prefix | the words before, state)
    listener: Array  # [..., P, S]: L(state | the words before, the last word)
    prefixes: tuple[Words, ...] = dataclasses.field(metadata={"static": True})  # [P]


def incremental(
    log_meaning: ArrayLike,
    utterances: Sequence[str | Sequence[Hashable]],
    *,
    alpha: ArrayLike = 1.0,
    word_cost: Mapping[Hashable, ArrayLike] | None = None,
    log_prior: ArrayLike | None = None,
) -> Incremental:
    """One level of RSA for each word, among the words that can come next.

    A prefix is as true of a state as its complete utterances are, on average.

    Args:
        log_meaning: `[..., U, S]`, of the complete utterances.
        utterances: Each one's words: a sequence, or a string to split at spaces.
        alpha: A number, or `[...]`.
        word_cost: Each word's cost, which alpha does not scale. Those not named cost 0.
        log_prior: `[..., S]`, used by both listeners.

    >>> true = [[True, True, False], [True, False, False], [True, False, True]]
    >>> agents = incremental(true, ["dress", "red dress", "red object"])
    >>> print(np.exp(agents.speaker[:, 0]).round(2))
    [0.43 0.38 0.19]
    """
    table = as_table(log_meaning)
    said = tuple(tuple(each.split() if isinstance(each, str) else each) for each in utterances)
    if not len(set(said)) == len(said) == table.shape[-2]:
        raise UserError(f"The table has {table.shape[-2]} rows: give different words for each.")
    word_cost = dict(word_cost or {})
    for word in word_cost.keys() - {word for words in said for word in words}:
        raise UserError(f"No utterance has the word {word!r}: take it out of word_cost.")
    costs = list(word_cost.values())
    return _incremental(
        table, jnp.asarray(alpha), costs, prior_for(table, log_prior), said, tuple(word_cost)
    )


@jax.jit(static_argnums=(4, 5))
def _incremental(
    table: Array,
    alpha: Array,
    costs: list[ArrayLike],
    prior: Array | None,
    said: tuple[Words, ...],
    costly: Words,
) -> Incremental:
    nodes: dict[Words, int] = {}
    steps = [
        (row, nodes.setdefault((*words, _STOP)[: length + 1], len(nodes)))
        for row, words in enumerate(said)
        for length in range(len(words) + 1)
    ]
    rows, through = np.array(steps).T
    # The listener normalizes over states, so a sum over continuations is as good as their mean.
    meaning = ORDINARY.by_cell(table[..., rows, :].mT, jnp.asarray(through), len(nodes)).mT
    gain = listen(meaning, prior, -1, ORDINARY).gain
    cost_of = {word: place for place, word in enumerate(costly)}
    cost = jnp.array([*costs, 0.0])[np.array([cost_of.get(node[-1], -1) for node in nodes])]

    families = _families(nodes)
    choices = [
        speak(gain[..., family, :], alpha[..., None, None, None], cost[family, None], -2, ORDINARY)
        for family in families
    ]
    order = np.argsort(np.concatenate([family.ravel() for family in families]))
    word = jnp.concatenate([jax.lax.collapse(each, -3, -1) for each in choices], -2)[..., order, :]
    speaker = jnp.zeros_like(word[..., : len(said), :]).at[..., rows, :].add(word[..., through, :])

    prefixes = tuple(node for node in nodes if node[-1] is not _STOP)
    word = word[..., np.array([nodes[prefix] for prefix in prefixes], int), :]
    return Incremental(speaker, word, listen(word, prior, -1, ORDINARY).belief, prefixes)


def _families(nodes: Mapping[Words, int]) -> list[np.ndarray]:
    """The nodes that share a parent: `[parents, children]`, for each number of children."""
    children, by_size = collections.defaultdict(list), collections.defaultdict(list)
    for node, place in nodes.items():
        children[node[:-1]].append(place)
    for family in children.values():
        by_size[len(family)].append(family)
    return [np.array(families) for families in by_size.values()]
