"""The differentiable neural computer of Graves et al. 2016: an LSTM that works a memory."""

import math
from collections.abc import Callable, Mapping

import flax.linen as nn
import jax
import jax.numpy as jnp
import numpy as np
from flax import struct
from jax.typing import ArrayLike

from rsajax.networks import addressing


class State(struct.PyTreeNode):
    """All that a DNC remembers. The module itself keeps nothing between calls."""

    controller: tuple[tuple[jax.Array, jax.Array], ...]  # a layer's cell and output, [..., H]
    memory: addressing.Memory
    reads: jax.Array  # [..., R, W]: the last step's, which the controller sees next


class DNC(nn.Module):
    """A recurrent cell, `(state, input) -> (state, output)`; `unroll` runs it over a sequence.

    >>> dnc = DNC(outputs=5, slots=8, width=4)
    >>> state, inputs = dnc.initial_state(batch=(2,)), jnp.ones((2, 7, 3))
    >>> (state, outputs), params = jax.eval_shape(
    ...     lambda: dnc.init_with_output(jax.random.key(0), state, inputs, method="unroll")
    ... )
    >>> outputs.shape, state.memory.contents.shape
    ((2, 7, 5), (2, 8, 4))
    """

    outputs: int
    slots: int = 32  # N
    width: int = 16  # W
    heads: int = 2  # R, for reading; one head writes
    hidden: int = 64  # H
    layers: int = 1

    @nn.nowrap
    def initial_state(self, *, batch: tuple[int, ...] = ()) -> State:
        """An empty memory and a controller at rest. Passing this in is the only reset."""
        rest = jnp.zeros((*batch, self.hidden))
        return State(
            controller=((rest, rest),) * self.layers,
            memory=addressing.Memory.empty(
                slots=self.slots, width=self.width, heads=self.heads, batch=batch
            ),
            reads=jnp.zeros((*batch, self.heads, self.width)),
        )

    @nn.compact
    def __call__(
        self, state: State, inputs: jax.Array, lead: Mapping[str, ArrayLike] | None = None
    ) -> tuple[State, jax.Array]:
        """One step. [..., X] -> [..., outputs].

        `lead` is added to those parts of the interface vector that it names, before they are put
        in range. So a task can start the controller off with a way of using the memory.
        """
        seen = [inputs, jax.lax.collapse(state.reads, -2)]
        controller, hidden = [], list[jax.Array]()
        for layer, carry in enumerate(state.controller):
            # Each layer sees the input and the layer below; all of them feed the output.
            cell = nn.OptimizedLSTMCell(self.hidden, name=f"controller_{layer}")
            carry, output = cell(carry, jnp.concatenate(seen + hidden[-1:], axis=-1))
            controller.append(carry)
            hidden.append(output)

        interface = self._interface(jnp.concatenate(hidden, axis=-1), lead or {})
        memory, reads = addressing.access(state.memory, interface)
        known = jnp.concatenate([*hidden, jax.lax.collapse(reads, -2)], axis=-1)
        return State(tuple(controller), memory, reads), nn.Dense(self.outputs, name="output")(known)

    def unroll(self, state: State, inputs: jax.Array) -> tuple[State, jax.Array]:
        """Every step of a sequence, in order. [..., T, X] -> [..., T, outputs]."""
        time = inputs.ndim - 2
        scan = nn.scan(
            type(self).__call__,
            variable_broadcast="params",
            split_rngs={"params": False},
            in_axes=time,
            out_axes=time,
        )
        return scan(self, state, inputs)

    def _interface(self, hidden: jax.Array, lead: Mapping[str, ArrayLike]) -> addressing.Interface:
        """The paper's interface vector, cut into its parts and each put in its range."""
        heads, width = self.heads, self.width
        parts: dict[str, tuple[tuple[int, ...], Callable]] = {
            "read_keys": ((heads, width), jnp.asarray),
            "read_strengths": ((heads,), _oneplus),
            "read_modes": ((heads, 3), nn.softmax),
            "free_gates": ((heads,), nn.sigmoid),
            "write_key": ((width,), jnp.asarray),
            "write_strength": ((), _oneplus),
            "erase": ((width,), nn.sigmoid),
            "value": ((width,), jnp.asarray),
            "allocation_gate": ((), nn.sigmoid),
            "write_gate": ((), nn.sigmoid),
        }
        sizes = [math.prod(shape) for shape, _ in parts.values()]
        vector = nn.Dense(sum(sizes), name="interface")(hidden)
        pieces = jnp.split(vector, np.cumsum(sizes[:-1]), axis=-1)
        return addressing.Interface(
            **{
                name: squash(piece.reshape(*hidden.shape[:-1], *shape) + lead.get(name, 0))
                for (name, (shape, squash)), piece in zip(parts.items(), pieces, strict=True)
            }
        )


def _oneplus(x: jax.Array) -> jax.Array:
    return 1 + nn.softplus(x)
