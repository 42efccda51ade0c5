"""What the listener and the speaker learn from rounds of the game."""

import dataclasses
from collections.abc import Iterable
from typing import Any, Self

import jax
import jax.numpy as jnp
import numpy as np
import optax
from flax import struct, traverse_util

from rsajax import metrics, rsa
from rsajax.agents.listener import LiteralListener
from rsajax.agents.shapes import on_accelerator
from rsajax.agents.speaker import LiteralSpeaker, Script
from rsajax.agents.utterances import NONE, Utterances
from rsajax.data import batches
from rsajax.data.batches import Array, Batch, Text
from rsajax.data.rounds import Rounds
from rsajax.networks.listener import Listener
from rsajax.networks.speaker import Speaker
from rsajax.training import shortlist

# A small corpus takes smaller batches, so that an epoch still has about this many steps.
_LISTENER_STEPS, _SPEAKER_STEPS = 32, 100
_RECURSION_UTTERANCES = 32
_STUCK_SHARE = 0.9
_COMMON_WORDS = 64  # a vocabulary lists its most frequent words first


class _RoundsTask(struct.PyTreeNode):
    network: Any = struct.field(pytree_node=False)
    text: Text
    features: Array  # [N, S, F]
    present: Array  # [N, S]
    plan: Batch  # stacked
    kind: Array  # [N]: rounds of one kind can take each other's places in the plan
    dev: Any  # stacked
    given: Any  # some of the first weights; NaN leaves a number random

    @property
    def steps(self) -> int:
        return len(self.plan)

    def batches(self, key: jax.Array, epoch: jax.Array) -> Batch:
        """The plan, with each round replaced by a random one of its kind.

        Batches are thus drawn at random within strata, and need no packing. Their order depends
        on the epoch alone, so that members side by side take the same number of steps.
        """
        drawn = jnp.lexsort((jax.random.bits(key, self.kind.shape), self.kind))
        twin = jnp.zeros_like(drawn).at[jnp.argsort(self.kind)].set(drawn)
        plan = self.plan[jax.random.permutation(jax.random.key(epoch), self.steps)]
        return Batch(jnp.where(plan.example == NONE, NONE, twin[plan.example]), plan.layout)

    def _init(self, key: jax.Array, *inputs: Any) -> Any:
        params = traverse_util.flatten_dict(self.network.init(key, *inputs)["params"])
        for path, given in traverse_util.flatten_dict(self.given).items():
            head = params[path][: len(given)]
            params[path] = (
                params[path].at[: len(given)].set(jnp.where(jnp.isnan(given), head, given))
            )
        return traverse_util.unflatten_dict(params)


class ListenerTask(_RoundsTask):
    """Picking color 0. The best epoch is the most accurate on dev."""

    network: Listener = struct.field(pytree_node=False)

    @classmethod
    def of(cls, listener: LiteralListener, train: Rounds, dev: Rounds, given: Any) -> Self:
        heard = Utterances.of(train.utterances)
        text, sequence = listener.reader.read(heard.texts)
        text = text[sequence[heard.index]]
        colors = listener.perceive(train.colors), train.present
        queries = _stack(listener.queries(Utterances.of(dev.utterances), dev.present.shape[1]))
        checks = *queries, listener.perceive(dev.colors), dev.present
        plan = _plan(text, listener.config.batch_size, _LISTENER_STEPS)
        return cls(listener.network, text, *colors, *plan, checks, given)

    def init(self, key: jax.Array) -> Any:
        return self._init(key, *self._inputs(self.plan[0]))

    def loss(self, params: Any, batch: Batch, key: jax.Array, dropout: Any) -> jax.Array:
        config, real = self.network.config, batch.example != NONE
        judgment: Any = self.network.apply(
            {"params": params}, *self._inputs(batch), dropout=dropout, rngs={"dropout": key}
        )
        log_probs = judgment.log_probs
        losses = metrics.surprisal(log_probs[:, 0])
        if config.recursion:
            # Training through RSA (McDowell and Goodman 2019), with the batch's other utterances
            # as samples of what the speaker might have said.
            shift = jnp.arange(_RECURSION_UTTERANCES)
            speaker = (jnp.arange(len(real))[:, None] - shift) % len(real)
            exists = real[speaker] & (shift < len(real))
            table = jnp.where(exists[..., None], log_probs[speaker, shift], -jnp.inf)
            losses = metrics.surprisal(rsa.recurse(table, alpha=config.recursion)[:, 0])
        if config.recombination:
            losses += config.recombination * metrics.surprisal(log_probs[:, -1])
        loss = jnp.mean(losses, where=real)
        if config.semantics == "fuzzy":
            return loss
        return loss + _rescue(judgment.scores[:, 0], self.present[batch.example] & real[:, None])

    def check(self, params: Any) -> tuple[jax.Array, jax.Array]:
        queries, cells, *view = self.dev
        log_probs = jax.lax.map(lambda q: q.judge(self.network, params, *view).log_probs, queries)
        real = cells != NONE
        return metrics.surprisal(log_probs).mean(where=real), metrics.credit(log_probs).mean(
            where=real
        )

    def _inputs(self, batch: Batch) -> tuple:
        """Each utterance in its own round, then in those that the config's losses need."""
        config, size = self.network.config, len(batch.example)
        shift = jnp.arange(_RECURSION_UTTERANCES if config.recursion else 1)
        rounds = batch.example[(jnp.arange(size)[:, None] + shift) % size]
        features, present = self.features[rounds], self.present[rounds]
        if config.recombination:
            mixed = jnp.roll(features[:, :1], 1, axis=0).at[:, :, 0].set(features[:, :1, 0])
            features = jnp.concatenate([features, mixed], axis=1)
            present = jnp.concatenate([present, jnp.roll(present[:, :1], 1, axis=0)], axis=1)
        return self.text.rows(batch), batch.layout, features, present


class SpeakerTask(_RoundsTask):
    """Predicting people's words. The best epoch has the lowest loss a token on dev."""

    network: Speaker = struct.field(pytree_node=False)

    @classmethod
    def of(cls, speaker: LiteralSpeaker, train: Rounds, dev: Rounds, given: Any) -> Self:
        text, (scripts, _) = speaker.read(train), _stack(speaker.scripts(dev))
        plan = _plan(text, speaker.config.batch_size, _SPEAKER_STEPS)
        return cls(speaker.network, text, *speaker.view(train), *plan, scripts, given)

    def init(self, key: jax.Array) -> Any:
        return self._init(key, *self._script(self.plan[0])[:-1])

    def loss(self, params: Any, batch: Batch, key: jax.Array, dropout: Any) -> jax.Array:
        *inputs, following = self._script(batch)
        noise, key = jax.random.split(key)
        words, log_weights, places = shortlist.draw(
            key,
            following,
            distinct=batch.layout.words,
            vocabulary_size=self.network.vocabulary_size,
        )
        logits: Any = self.network.apply(
            {"params": params}, *inputs, among=words, dropout=dropout, rngs={"dropout": noise}
        )
        losses = optax.softmax_cross_entropy_with_integer_labels(logits + log_weights, places)
        return losses.mean(where=batch.layout.position >= 0)

    def check(self, params: Any) -> tuple[jax.Array, jax.Array]:
        losses = jax.lax.map(lambda script: script.surprisals(self.network, params), self.dev)
        loss = losses.mean(where=self.dev.layout.position >= 0)
        return loss, -loss

    def _script(self, batch: Batch) -> Script:
        return Script.of(batch, self.text, self.features, self.present)


def _rescue(scores: jax.Array, present: jax.Array) -> jax.Array:
    """A loss that lowers the scores if nearly all are positive, and is otherwise zero.

    The clamp gives a positive score no gradient, so such a listener would stay at chance for good.
    """
    stuck = jnp.mean(scores > 0, where=present) > _STUCK_SHARE
    return stuck * jnp.mean(jax.nn.relu(scores), where=present)


def _plan(text: Text, batch_size: int, fewest_steps: int) -> tuple[Batch, np.ndarray]:
    """Batches, and each round's kind: its length and its number of rare words.

    However rounds of a kind trade places, a batch thus keeps a bound on its distinct words. Its
    padding adds none, since that repeats an utterance's END or START.
    """
    size = min(batch_size, max(4, len(text.length) // fewest_steps))
    lanes = max(1, size // (4 if on_accelerator() else 10))
    plan = batches.pack(text.length, size=size, lanes=lanes)
    if text.flat.ndim > 1:  # these tokens are not words
        return plan, text.length
    before = np.concatenate([[0], np.cumsum(text.flat >= _COMMON_WORDS)])
    rare = before[text.start + text.length] - before[text.start]
    most = int(rare[plan.example].sum(axis=1, where=plan.example != NONE).max())
    layout = dataclasses.replace(plan.layout, words=min(_COMMON_WORDS + most, plan.layout.words))
    return Batch(plan.example, layout), text.length * (rare.max() + 1) + rare


def _stack(trees: Iterable[Any]) -> Any:
    return jax.tree.map(lambda *arrays: np.stack(arrays), *trees)
