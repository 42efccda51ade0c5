"""What training does to one member, as pure functions of any `Task`."""

import functools
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, Self

import jax
import jax.numpy as jnp
import numpy as np
import optax
from flax import struct
from jax.typing import ArrayLike

from rsajax.config import Training
from rsajax.data.batches import Array

type Params = Any  # nested dicts of arrays


class Task(struct.PyTreeNode):
    """A network with its data. It is a pytree, so that the data reaches the devices once."""

    @property
    def steps(self) -> int:
        """Batches in an epoch."""
        raise NotImplementedError

    @property
    def paces(self) -> Mapping[str, float]:
        """The share of the learning rate at which a top-level group of weights moves, if not 1."""
        return {}

    def init(self, key: jax.Array) -> Params:
        raise NotImplementedError

    def batches(self, key: jax.Array, epoch: jax.Array) -> Sequence[Any]:
        """An epoch's batches: a stack for each of their shapes."""
        raise NotImplementedError

    def loss(self, params: Params, batch: Any, key: jax.Array, dropout: Any) -> jax.Array:
        """What training lowers. `dropout` is a rate, or None."""
        raise NotImplementedError

    def check(self, params: Params) -> tuple[jax.Array, jax.Array]:
        """The loss on dev, and the merit whose highest value picks the epoch to keep."""
        raise NotImplementedError


class Member(NamedTuple):
    """The numbers that may differ within one compiled program."""

    seed: ArrayLike
    learning_rate: ArrayLike
    weight_decay: ArrayLike
    dropout: ArrayLike
    averaging: ArrayLike

    @classmethod
    def of(cls, training: Training, seed: int) -> Self:
        rates = (np.float32(getattr(training, name)) for name in cls._fields[1:])
        return cls(np.uint32(seed), *rates)

    def key(self, purpose: int, count: ArrayLike = 0) -> jax.Array:
        """Randomness that depends on the seed alone, not on its neighbors or on interruptions."""
        return jax.random.fold_in(jax.random.fold_in(jax.random.key(self.seed), purpose), count)


class Curves(NamedTuple):
    train_loss: Array  # [epochs]
    dev_loss: Array  # [epochs]
    dev_merit: Array  # [epochs]


class State(NamedTuple):
    member: Member
    params: Params
    optimizer: optax.OptState
    average: Params  # the running mean of `params`, which is what dev judges
    best: Params
    best_epoch: jax.Array  # -1 until an epoch ends with finite figures
    curves: Curves


_WEIGHTS, _ORDER, _NOISE = range(3)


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
    dropout = member.dropout if training.dropout else None

    def step(stack: Any, start: jax.Array, count: jax.Array, carry: tuple) -> tuple:
        params, moments, average, total = carry
        batch = jax.tree.map(lambda stacked: stacked[count - start], stack)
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
    start = epoch * task.steps
    for stack in task.batches(member.key(_ORDER, epoch), epoch):
        end = start + len(jax.tree.leaves(stack)[0])
        within = jnp.maximum(first, start), jnp.minimum(stop, end)
        carry = jax.lax.fori_loop(*within, functools.partial(step, stack, start), carry)
        start = end
    params, moments, average, total = carry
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
    def rate(count: ArrayLike) -> ArrayLike:
        if training.schedule == "constant":
            return member.learning_rate
        done = (count + 1) / (training.epochs * task.steps + 1)
        return member.learning_rate * jnp.minimum(done / 0.05, (1 - done) / 0.95)

    options: dict[str, dict[str, ArrayLike]] = {
        "adamw": {"weight_decay": member.weight_decay},
        "adagrad": {"initial_accumulator_value": 0.0, "eps": 1e-20},  # as Duchi et al. have it
    }
    rule = getattr(optax, training.optimizer)(rate, **options.get(training.optimizer, {}))

    def paced(updates: Params, _: Params) -> Params:
        slowed = {name: pace for name, pace in task.paces.items() if pace != 1}
        return updates | {name: optax.tree.scale(slowed[name], updates[name]) for name in slowed}

    return optax.chain(rule, optax.stateless(paced))
