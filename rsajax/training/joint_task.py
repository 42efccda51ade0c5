"""A trained speaker and listener, learning on from each other while held to people's English.

A round's loss is

    -log S(u | colors) - log L(target | u)  -  λ Σₖ S(cₖ | colors) (L(target | cₖ) - b)

where u is what the person said, the cₖ are the speaker's likeliest utterances at the start, and b
is how well the pair did with those at the start. The last term is the pair's expected success, up
to a constant, if any other utterance earns b. It is a plain sum, so batches need not keep a
round's candidates together, and no gradient is estimated by sampling.
"""

from typing import Any, NamedTuple, Self

import jax
import jax.numpy as jnp
import numpy as np
import scipy  # which loads its parts on first use
from flax import struct

from rsajax import metrics
from rsajax.agents import alternatives
from rsajax.agents.neural.listener import NeuralListener
from rsajax.agents.neural.perception import Scenes
from rsajax.agents.neural.speaker import NeuralSpeaker, Script
from rsajax.config import Training
from rsajax.data import batches
from rsajax.data.batches import NONE, Array
from rsajax.data.rounds import Rounds
from rsajax.networks.listener import Listener
from rsajax.networks.lstm import packing
from rsajax.networks.speaker import Speaker
from rsajax.training.steps import Params, Task

TRAINING = Training(epochs=1, learning_rate=1e-3, schedule="linear", batch_size=500)
CANDIDATES = 4
REWARD_WEIGHT = 20.0  # λ
_TRAIN_ROUNDS, _DEV_ROUNDS = 8000, 1000  # at most, evenly spaced
_FEWEST_STEPS, _LANES = 32, 96


class _Exchanges(NamedTuple):
    """B utterances in R rows, from people or from the speaker. A leading axis stacks batches."""

    script: Script  # whose rounds are NONE for padding
    heard: Array  # [R, ...]: the listener's input
    human: Array  # bool [B]


class _Table(NamedTuple):
    exchanges: _Exchanges
    speaker_view: Scenes
    listener_view: Scenes
    baseline: Array  # [N]


class JointTask(Task):
    """Its weights are a dict of the "speaker" and the "listener"."""

    speaker: Speaker = struct.field(pytree_node=False)
    listener: Listener = struct.field(pytree_node=False)
    start: Params
    train: _Table
    dev: _Table

    @classmethod
    def of(
        cls, speaker: NeuralSpeaker, listener: NeuralListener, train: Rounds, dev: Rounds
    ) -> Self:
        """The listener must read the speaker's tokens, as a pretrained encoder does not."""
        start = {"speaker": speaker.copies[0], "listener": listener.copies[0]}
        tables = (
            _table(speaker, listener, rounds[:: -(-len(rounds) // most)])
            for rounds, most in ((train, _TRAIN_ROUNDS), (dev, _DEV_ROUNDS))
        )
        return cls(speaker.network, listener.network, start, *tables)

    @property
    def steps(self) -> int:
        return len(self.train.exchanges.script.rounds)

    def init(self, key: jax.Array) -> Params:
        return self.start

    def batches(self, key: jax.Array, epoch: jax.Array) -> list[_Exchanges]:
        order = jax.random.permutation(key, self.steps)
        return [jax.tree.map(lambda stacked: stacked[order], self.train.exchanges)]

    def loss(self, params: Params, batch: _Exchanges, key: jax.Array, dropout: Any) -> jax.Array:
        """`dropout` is the listener's."""
        return self._loss(params, self.train, batch, dropout=dropout, rngs={"dropout": key})

    def check(self, params: Params) -> tuple[jax.Array, jax.Array]:
        losses = jax.lax.map(lambda batch: self._loss(params, self.dev, batch), self.dev.exchanges)
        loss = jnp.average(
            losses, weights=jnp.sum(self.dev.exchanges.script.rounds != NONE, axis=1)
        )
        return loss, -loss

    def _loss(self, params: Params, table: _Table, batch: _Exchanges, **options: Any) -> jax.Array:
        script, rounds = batch.script, batch.script.rounds
        saying = -script.log_likelihoods(self.speaker, params["speaker"], table.speaker_view)
        inputs = batch.heard, script.layout, table.listener_view[rounds[:, None]]
        judgment: Any = self.listener.apply({"params": params["listener"]}, *inputs, **options)
        hearing = metrics.surprisal(judgment.log_probs[:, 0])
        reward = jnp.exp(-saying) * (jnp.exp(-hearing) - table.baseline[rounds])
        losses = jnp.where(batch.human, saying + hearing, -REWARD_WEIGHT * reward)
        return (1 + CANDIDATES) * losses.mean(where=rounds != NONE)


def _table(speaker: NeuralSpeaker, listener: NeuralListener, rounds: Rounds) -> _Table:
    candidates, log_probs = alternatives.likeliest(speaker, rounds, CANDIDATES)
    success = np.exp(listener(candidates, rounds)[..., 0])
    baseline = (scipy.special.softmax(log_probs, axis=1) * success).sum(axis=1)

    round_, rank = np.nonzero(candidates.index != NONE)
    texts = [*rounds.utterances, *candidates[round_, rank].tolist()]
    round_ = np.concatenate([np.arange(len(rounds)), round_]).astype(np.int32)
    spoken = speaker.read(texts)
    heard, sequence = listener.reader.read(texts)
    heard = heard[sequence]
    # One layout serves both: the speaker reads START and the words, the listener the words and END.
    np.testing.assert_array_equal(spoken.length, heard.length)

    size = min(TRAINING.batch_size, -(-len(texts) // _FEWEST_STEPS))
    # Rounding up lets most seeds share a compiled program.
    plan = packing.pack(spoken.length, size=size, lanes=_LANES, enlarge=lambda n: n + -n % 128)
    each = (
        _Exchanges(
            Script.of(batch, spoken, batch.of(round_)),
            heard.rows(batch),
            batch.example < len(rounds),
        )
        for batch in plan
    )
    return _Table(
        batches.stack(each), speaker.contexts(rounds), listener.perceive(rounds), baseline
    )
