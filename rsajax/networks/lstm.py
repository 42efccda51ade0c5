"""An LSTM over packed utterances (see `rsajax.data.batches`).

Only the recurrent product runs in the loop, forward and backward. The caller projects all the
inputs at once, and the kernel's gradient is one product after the loop.
"""

import functools

import flax.linen as nn
import jax
import jax.numpy as jnp
import numpy as np
from jax import lax

from rsajax.data.batches import Layout
from rsajax.networks.layers import uniform_init

State = tuple[jax.Array, jax.Array]  # hidden and cell, each [..., H]


class LSTM(nn.Module):
    """Takes inputs projected to the gates, [..., 4H]: input, forget, candidate and output."""

    width: int

    def setup(self) -> None:
        self.kernel = self.param("kernel", uniform_init(), (self.width, 4 * self.width))

    def __call__(self, inputs: jax.Array, layout: Layout) -> jax.Array:
        """The hidden state after each row, [R, H]. Each utterance starts from zeros."""
        return _unroll(self.kernel, inputs, layout)

    def step(self, inputs: jax.Array, state: State) -> State:
        hidden, cell = state
        return _update(_squash(inputs + hidden @ self.kernel), cell)


def _slopes(gates: jax.Array) -> np.ndarray:
    """sigmoid(x) is (1 + tanh(x / 2)) / 2, so one tanh serves the gates and the candidate."""
    return np.repeat(np.float32([0.5, 0.5, 1, 0.5]), gates.shape[-1] // 4)


def _squash(gates: jax.Array) -> jax.Array:
    return jnp.tanh(gates * _slopes(gates))


def _update(squashed: jax.Array, cell: jax.Array) -> State:
    admit, keep, candidate, emit = jnp.split(squashed, 4, axis=-1)
    cell = 0.5 * ((1 + keep) * cell + (1 + admit) * candidate)
    return 0.5 * (1 + emit) * jnp.tanh(cell), cell


def _read(layout: Layout, step: jax.Array, rows: jax.Array) -> jax.Array:
    return lax.dynamic_slice_in_dim(rows, layout.offsets[step], layout.lanes)


def _write(layout: Layout, step: jax.Array, rows: jax.Array, update: jax.Array) -> jax.Array:
    return lax.dynamic_update_slice_in_dim(rows, update, layout.offsets[step], axis=0)


def _reset(layout: Layout, step: jax.Array, state: State) -> State:
    continues = _read(layout, step, layout.position)[:, None] > 0
    return jnp.where(continues, state[0], 0), jnp.where(continues, state[1], 0)


@jax.custom_vjp
def _unroll(kernel: jax.Array, inputs: jax.Array, layout: Layout) -> jax.Array:
    return _forward(kernel, inputs, layout)[0]


def _forward(kernel: jax.Array, inputs: jax.Array, layout: Layout) -> tuple[jax.Array, tuple]:
    def advance(step: jax.Array, carry: tuple) -> tuple:
        state, history = carry
        hidden, cell = _reset(layout, step, state)
        gates = _squash(_read(layout, step, inputs) + hidden @ kernel)
        state = _update(gates, cell)
        # Idle lanes spill into the next step's rows, which that step then overwrites.
        write = functools.partial(_write, layout, step)
        return state, jax.tree.map(write, history, (state[0], gates, hidden, cell, jnp.tanh(state[1])))

    state = jnp.zeros((layout.lanes, len(kernel)), inputs.dtype)
    rows = jnp.zeros((len(inputs), len(kernel)), inputs.dtype)
    start = (state, state), (rows, jnp.zeros_like(inputs), rows, rows, rows)
    _, (outputs, *saved) = lax.fori_loop(0, layout.steps, advance, start)
    return outputs, (kernel, layout, *saved)


def _backward(saved: tuple, d_outputs: jax.Array) -> tuple[jax.Array, jax.Array, None]:
    kernel, layout, gates, hidden_before, cell_before, squashed = saved
    transposed = kernel.T

    def retreat(count: jax.Array, carry: tuple) -> tuple:
        (d_hidden, d_cell), d_inputs = carry
        step = layout.steps - 1 - count
        read = functools.partial(_read, layout, step)
        busy = jnp.arange(layout.lanes)[:, None] < layout.offsets[step + 1] - layout.offsets[step]
        admit, keep, candidate, emit = jnp.split(read(gates), 4, axis=-1)
        d_hidden = 0.5 * (d_hidden + read(d_outputs) * busy)
        d_cell = 0.5 * (d_cell + d_hidden * (1 + emit) * (1 - read(squashed) ** 2))
        d_gates = jnp.concatenate([d_cell * candidate, d_cell * read(cell_before), d_cell * (1 + admit), d_hidden * read(squashed)], axis=-1)
        d_gates *= (1 - read(gates) ** 2) * _slopes(gates)
        d_cell *= 1 + keep
        # Idle lanes have no gradient, so adding leaves the later step's rows as they are.
        d_inputs = _write(layout, step, d_inputs, read(d_inputs) + d_gates)
        return _reset(layout, step, (d_gates @ transposed, d_cell)), d_inputs

    state = jnp.zeros((layout.lanes, len(kernel)), gates.dtype)
    _, d_inputs = lax.fori_loop(0, layout.steps, retreat, ((state, state), jnp.zeros_like(gates)))
    return hidden_before.T @ d_inputs, d_inputs, None


_unroll.defvjp(_forward, _backward)
