"""A trained speaker and listener, learning on from each other while held to people's English.

A round's loss is

    -log S(u | colors) - log L(target | u)  -  λ Σₖ S(cₖ | colors) (L(target | cₖ) - b)

where u is what the person said, the cₖ are the speaker's likeliest utterances at the start, and b
is how well the pair did with those at the start. The last term is the pair's expected success, up
to a constant, if any other utterance earns b. It is a plain sum, so batches need not keep a
round's candidates together, and no gradient is estimated by sampling.
"""

import dataclasses
from typing import Any, NamedTuple, Self

import jax
import jax.numpy as jnp
import numpy as np
from flax import struct

from rsajax import metrics
from rsajax.agents.listener import LiteralListener
from rsajax.agents.speaker import LiteralSpeaker, Script
from rsajax.agents.utterances import NONE
from rsajax.config import Training
from rsajax.data import batches
from rsajax.data.batches import Array, Layout
from rsajax.data.rounds import Rounds
from rsajax.networks.listener import Listener
from rsajax.networks.speaker import Speaker

TRAINING = Training(epochs=1, learning_rate=1e-3, schedule="linear", batch_size=500)
CANDIDATES = 4
REWARD_WEIGHT = 20.0  # λ
_TRAIN_ROUNDS, _DEV_ROUNDS = 8000, 1000  # at most, evenly spaced
_FEWEST_STEPS, _LANES = 32, 96


class _Exchanges(NamedTuple):
    """B utterances in R rows, from people or from the speaker. A leading axis stacks batches."""

    spoken: Array  # [R]: the speaker's input
    following: Array  # [R]: what it must predict
    heard: Array  # [R, ...]: the listener's input
    layout: Layout
    round: Array  # [B], or NONE for padding
    human: Array  # bool [B]


class _Table(NamedTuple):
    exchanges: _Exchanges
    speaker_view: Array  # [N, S, F]
    listener_view: Array  # [N, S, F]
    present: Array  # [N, S]
    baseline: Array  # [N]


class JointTask(struct.PyTreeNode):
    """Its weights are a dict of the "speaker" and the "listener"."""

    speaker: Speaker = struct.field(pytree_node=False)
    listener: Listener = struct.field(pytree_node=False)
    start: Any
    train: _Table
    dev: _Table

    @classmethod
    def of(
        cls, speaker: LiteralSpeaker, listener: LiteralListener, train: Rounds, dev: Rounds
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
        return len(self.train.exchanges.round)

    def init(self, key: jax.Array) -> Any:
        return self.start

    def batches(self, key: jax.Array, epoch: jax.Array) -> _Exchanges:
        order = jax.random.permutation(key, self.steps)
        return jax.tree.map(lambda stacked: stacked[order], self.train.exchanges)

    def loss(self, params: Any, batch: _Exchanges, key: jax.Array, dropout: Any) -> jax.Array:
        """`dropout` is the listener's."""
        return self._loss(params, self.train, batch, dropout=dropout, rngs={"dropout": key})

    def check(self, params: Any) -> tuple[jax.Array, jax.Array]:
        losses = jax.lax.map(lambda batch: self._loss(params, self.dev, batch), self.dev.exchanges)
        loss = jnp.average(losses, weights=jnp.sum(self.dev.exchanges.round != NONE, axis=1))
        return loss, -loss

    def _loss(self, params: Any, table: _Table, batch: _Exchanges, **options: Any) -> jax.Array:
        present, layout = table.present[batch.round], batch.layout
        script = Script(
            batch.spoken, layout, table.speaker_view[batch.round], present, batch.following
        )
        saying = jax.ops.segment_sum(
            script.surprisals(self.speaker, params["speaker"]), layout.owner, len(present)
        )
        colors = table.listener_view[batch.round][:, None], present[:, None]
        judgment: Any = self.listener.apply(
            {"params": params["listener"]}, batch.heard, layout, *colors, **options
        )
        hearing = metrics.surprisal(judgment.log_probs[:, 0])
        reward = jnp.exp(-saying) * (jnp.exp(-hearing) - table.baseline[batch.round])
        losses = jnp.where(batch.human, saying + hearing, -REWARD_WEIGHT * reward)
        return (1 + CANDIDATES) * losses.mean(where=batch.round != NONE)


def _table(speaker: LiteralSpeaker, listener: LiteralListener, rounds: Rounds) -> _Table:
    candidates, log_probs = speaker.describe(rounds, beam_size=CANDIDATES)
    success = np.exp(listener.hear(candidates, rounds).log_probs[..., 0])
    baseline = np.average(success, axis=1, weights=np.exp(log_probs - log_probs[:, :1]))

    round_, rank = np.nonzero(candidates.index != NONE)
    texts = [*rounds.utterances, *candidates[round_, rank].tolist()]
    round_ = np.concatenate([np.arange(len(rounds)), round_]).astype(np.int32)
    spoken = speaker.read(dataclasses.replace(rounds[round_], utterances=np.array(texts, object)))
    heard, sequence = listener.reader.read(texts)
    heard = heard[sequence]
    # One layout serves both: the speaker reads START and the words, the listener the words and END.
    np.testing.assert_array_equal(spoken.length, heard.length)

    size = min(TRAINING.batch_size, -(-len(texts) // _FEWEST_STEPS))
    # Rounding up lets most seeds share a compiled program.
    plan = batches.pack(spoken.length, size=size, lanes=_LANES, enlarge=lambda n: n + -n % 128)
    each = [
        _Exchanges(
            spoken.rows(batch),
            spoken.rows(batch, ahead=1),
            heard.rows(batch),
            batch.layout,
            np.where(batch.example == NONE, NONE, round_[batch.example]),
            batch.example < len(rounds),
        )
        for batch in plan
    ]
    return _Table(
        jax.tree.map(lambda *arrays: np.stack(arrays), *each),
        speaker.view(rounds)[0],
        listener.perceive(rounds.colors),
        rounds.present,
        baseline,
    )
