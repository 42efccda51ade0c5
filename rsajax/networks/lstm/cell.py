"""An LSTM over packed utterances (see `packing`).

Only the recurrent product runs in the loop, forward and backward. The caller projects all the
inputs at once, and the kernel's gradient is one product after the loop.
"""

import functools
from typing import NamedTuple, Self

import flax.linen as nn
import jax
import jax.numpy as jnp
import numpy as np
from jax import lax

from rsajax.networks.layers import uniform_init
from rsajax.networks.lstm.packing import Lanes

type State = tuple[jax.Array, jax.Array]  # hidden and cell, each [..., H]

_COLUMNS = 32


class LSTM(nn.Module):
    """Takes inputs projected to the gates, [..., 4H]: input, forget, candidate and output."""

    width: int

    def setup(self) -> None:
        self.kernel = self.param("kernel", uniform_init(), (self.width, 4 * self.width))

    def __call__(
        self, first: jax.Array, later: jax.Array, layout: Lanes, initial: State | None = None
    ) -> jax.Array:
        """The hidden state after each row, [R, H], from the two parts of `layout.split`.

        All utterances start from `initial`, or zeros, so their first step shares one product.
        """
        hidden, cell = self.step(first, initial or (jnp.zeros(self.width),) * 2)
        _, owner = layout.split(layout.owner)
        outputs = _unroll(self.kernel, later, (hidden[owner], cell[owner]), layout)
        return jnp.concatenate([hidden, outputs])

    def step(self, inputs: jax.Array, state: State) -> State:
        return self.resume(inputs, self.recur(state))

    def recur(self, state: State) -> State:
        """The half of a step that needs no input: the state's part of the gates, and the cell."""
        hidden, cell = state
        return hidden @ self.kernel, cell

    def resume(self, inputs: jax.Array, recurred: State) -> State:
        gates, cell = recurred
        return _update(_squash(inputs + gates), cell)


def _slopes(gates: jax.Array) -> np.ndarray:
    """sigmoid(x) is (1 + tanh(x / 2)) / 2, so one tanh serves the gates and the candidate."""
    return np.repeat(np.array([0.5, 0.5, 1, 0.5], np.float32), gates.shape[-1] // 4)


def _squash(gates: jax.Array) -> jax.Array:
    return jnp.tanh(gates * _slopes(gates))


def _update(squashed: jax.Array, cell: jax.Array) -> State:
    admit, keep, candidate, emit = jnp.split(squashed, 4, axis=-1)
    cell = 0.5 * ((1 + keep) * cell + (1 + admit) * candidate)
    return 0.5 * (1 + emit) * jnp.tanh(cell), cell


class _Window(NamedTuple):
    """The rows of one step: a full set of lanes, of which the last few may be idle."""

    start: jax.Array
    busy: jax.Array  # [lanes, 1]
    continues: jax.Array  # [lanes, 1]: false at an utterance's second token

    @classmethod
    def at(cls, layout: Lanes, step: jax.Array) -> Self:
        # Unsigned indices spare the loop JAX's wrapping of negative ones.
        offsets = layout.offsets.astype(jnp.uint32)
        start, stop = lax.dynamic_slice_in_dim(offsets, step.astype(jnp.uint32), 2)
        busy = jnp.arange(layout.lanes, dtype=jnp.uint32) < stop - start
        position = lax.dynamic_slice_in_dim(layout.position, len(layout.last) + start, layout.lanes)
        return cls(start, busy[:, None], position[:, None] > 1)

    def read(self, rows: jax.Array) -> jax.Array:
        return lax.dynamic_slice_in_dim(rows, self.start, len(self.busy))

    def write(self, rows: jax.Array, update: jax.Array) -> jax.Array:
        return lax.dynamic_update_slice_in_dim(rows, update, self.start, axis=0)

    def add(self, rows: jax.Array, update: jax.Array) -> jax.Array:
        return self.write(rows, self.read(rows) + update)

    def choose(self, going_on: State, starting: State) -> State:
        return jax.tree.map(functools.partial(jnp.where, self.continues), going_on, starting)


@jax.custom_vjp
def _unroll(kernel: jax.Array, inputs: jax.Array, initial: State, layout: Lanes) -> jax.Array:
    return _forward(kernel, inputs, initial, layout)[0]


def _forward(kernel: jax.Array, inputs: jax.Array, initial: State, layout: Lanes) -> tuple:
    def advance(step: jax.Array, carry: tuple) -> tuple:
        state, history = carry
        window = _Window.at(layout, step)
        hidden, cell = window.choose(state, jax.tree.map(window.read, initial))
        gates = _squash(window.read(inputs) + hidden @ kernel)
        state = _update(gates, cell)
        # Idle lanes spill into the next step's rows, which that step then overwrites.
        record = state[0], gates, hidden, cell, jnp.tanh(state[1])
        return state, jax.tree.map(window.write, history, record)

    rows = jnp.zeros((len(inputs), len(kernel)), inputs.dtype)
    start = (rows[: layout.lanes],) * 2, (rows, jnp.zeros_like(inputs), rows, rows, rows)
    _, (outputs, *history) = lax.fori_loop(0, layout.steps, advance, start)
    return outputs, (kernel, layout, *history)


def _backward(saved: tuple, d_outputs: jax.Array) -> tuple[jax.Array, jax.Array, State, None]:
    kernel, layout, all_gates, hidden_before, cell_before, squashed_cell = saved
    # A product whose columns fill whole vectors takes a third less time.
    transposed = jnp.pad(kernel.T, ((0, 0), (0, -len(kernel) % _COLUMNS)))
    zeros = (jnp.zeros((layout.lanes, len(kernel)), d_outputs.dtype),) * 2

    def retreat(count: jax.Array, carry: tuple) -> tuple:
        (d_hidden, d_cell), d_inputs, d_initial = carry
        window = _Window.at(layout, layout.steps - 1 - count)
        gates, before, after = map(window.read, (all_gates, cell_before, squashed_cell))
        admit, keep, candidate, emit = jnp.split(gates, 4, axis=-1)
        # Both carry the factor of 1/2 that `_update` ends with.
        d_hidden = 0.5 * (d_hidden + window.read(d_outputs) * window.busy)
        d_cell = 0.5 * (d_cell + d_hidden * (1 + emit) * (1 - after**2))
        d_cell = lax.optimization_barrier(d_cell)  # or XLA works it out anew for each gate
        d_gates = [d_cell * candidate, d_cell * before, d_cell * (1 + admit), d_hidden * after]
        d_step = jnp.concatenate(d_gates, axis=-1) * (1 - gates**2) * _slopes(gates)
        # Idle lanes have no gradient, so adding leaves the later step's rows as they are.
        d_inputs = window.add(d_inputs, d_step)
        d_state = (d_step @ transposed)[:, : len(kernel)], d_cell * (1 + keep)
        d_initial = jax.tree.map(window.add, d_initial, window.choose(zeros, d_state))
        return window.choose(d_state, zeros), d_inputs, d_initial

    start = zeros, jnp.zeros_like(all_gates), (jnp.zeros_like(d_outputs),) * 2
    _, d_inputs, d_initial = lax.fori_loop(0, layout.steps, retreat, start)
    return hidden_before.T @ d_inputs, d_inputs, d_initial, None


_unroll.defvjp(_forward, _backward)
