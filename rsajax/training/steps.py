"""What training does to one member, as pure functions of any `Task`."""

from typing import Any, NamedTuple, Protocol, Self

import jax
import jax.numpy as jnp
import numpy as np
import optax

from rsajax.config import Training


class Task(Protocol):
    """A network with its data. It is a pytree, so that the data reaches the devices once."""

    @property
    def steps(self) -> int:
        """Batches in an epoch."""

    def init(self, key: jax.Array) -> Any:
        """The first weights."""

    def batches(self, key: jax.Array, epoch: jax.Array) -> Any:
        """An epoch's batches, stacked."""

    def loss(self, params: Any, batch: Any, key: jax.Array, dropout: jax.Array | None) -> jax.Array:
        """What training lowers."""

    def check(self, params: Any) -> tuple[jax.Array, jax.Array]:
        """The loss on dev, and the merit whose highest value picks the epoch to keep."""


class Member(NamedTuple):
    """The numbers that may differ within one compiled program."""

    seed: Any
    learning_rate: Any
    weight_decay: Any
    dropout: Any
    averaging: Any

    @classmethod
    def of(cls, training: Training, seed: int) -> Self:
        rates = (np.float32(getattr(training, name)) for name in cls._fields[1:])
        return cls(np.uint32(seed), *rates)

    def key(self, purpose: int, count: Any = 0) -> jax.Array:
        """Randomness that depends on the seed alone, not on its neighbors or on interruptions."""
        return jax.random.fold_in(jax.random.fold_in(jax.random.key(self.seed), purpose), count)


class Curves(NamedTuple):
    train_loss: Any  # [epochs]
    dev_loss: Any  # [epochs]
    dev_merit: Any  # [epochs]


class State(NamedTuple):
    member: Member
    params: Any
    optimizer: optax.OptState
    average: Any  # the running mean of `params`, which is what dev judges
    best: Any
    best_epoch: jax.Array  # -1 until an epoch ends with finite figures
    curves: Curves


_WEIGHTS, _ORDER, _NOISE = range(3)
PRETRAINED_PACE = 0.1  # the share of the learning rate at which pretrained weights move


def start(training: Training, task: Task, member: Member) -> State:
    params = task.init(member.key(_WEIGHTS))
    optimizer = _optimizer(training, task, member).init(params)
    curves = Curves(*jnp.zeros((3, training.epochs)))
    return State(member, params, optimizer, params, params, jnp.int32(-1), curves)


def train(
    training: Training, task: Task, first: jax.Array, stop: jax.Array, *, state: State
) -> State:
    """Takes the steps from `first` up to `stop`, which must lie within one epoch."""
    member, epoch = state.member, first // task.steps
    optimizer = _optimizer(training, task, member)
    batches = task.batches(member.key(_ORDER, epoch), epoch)
    dropout = member.dropout if training.dropout else None

    def step(count: jax.Array, carry: tuple) -> tuple:
        params, moments, average, total = carry
        batch = jax.tree.map(lambda stacked: stacked[count % task.steps], batches)
        loss, gradient = jax.value_and_grad(task.loss)(
            params, batch, member.key(_NOISE, count), dropout
        )
        updates, moments = optimizer.update(gradient, moments, params)
        params = optax.apply_updates(params, updates)
        if training.averaging:
            # The mean starts short, so that it forgets the random first weights.
            decay = jnp.minimum(member.averaging, (1 + count) / (10 + count))
            average = optax.incremental_update(params, average, 1 - decay)
        return params, moments, average, total + loss / task.steps

    carry = state.params, state.optimizer, state.average, state.curves.train_loss[epoch]
    params, moments, average, total = jax.lax.fori_loop(first, stop, step, carry)
    return state._replace(
        params=params,
        optimizer=moments,
        average=average if training.averaging else params,
        curves=state.curves._replace(train_loss=state.curves.train_loss.at[epoch].set(total)),
    )


def check(task: Task, epoch: jax.Array, *, state: State) -> State:
    """Ends an epoch: records how it does on dev, and keeps its weights if none did better."""
    with jax.default_matmul_precision("highest"):
        loss, merit = task.check(state.average)
    curves = state.curves
    record = jnp.where(state.best_epoch < 0, -jnp.inf, curves.dev_merit[state.best_epoch])
    # On a small dev split many epochs tie in accuracy, and the last of them is the most overfitted.
    wins_tie = (merit == record) & (loss <= curves.dev_loss[state.best_epoch])
    better = jnp.isfinite(loss) & ((merit > record) | wins_tie)
    return state._replace(
        best=optax.tree.where(better, state.average, state.best),
        best_epoch=jnp.where(better, epoch, state.best_epoch),
        curves=curves._replace(
            dev_loss=curves.dev_loss.at[epoch].set(loss),
            dev_merit=curves.dev_merit.at[epoch].set(merit),
        ),
    )


def _optimizer(training: Training, task: Task, member: Member) -> optax.GradientTransformation:
    def rate(count: Any) -> Any:
        if training.schedule == "constant":
            return member.learning_rate
        done = (count + 1) / (training.epochs * task.steps + 1)
        return member.learning_rate * jnp.minimum(done / 0.05, (1 - done) / 0.95)

    decay = {"weight_decay": member.weight_decay} if training.optimizer == "adamw" else {}
    rule = getattr(optax, training.optimizer)(rate, **decay)
    return optax.chain(rule, optax.masked(optax.scale(PRETRAINED_PACE), _is_pretrained))


def _is_pretrained(params: Any) -> Any:
    return jax.tree.map_with_path(
        lambda path, _: "transformer" in jax.tree_util.keystr(path), params
    )
