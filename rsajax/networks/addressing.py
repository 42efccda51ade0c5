"""The memory of a differentiable neural computer, as pure functions.

The equations are those of Graves et al. 2016, "Hybrid computing using a neural network with
dynamic external memory". There are N slots of width W, and R read heads. Every function accepts
leading batch axes.
"""

from typing import Self

import chex
import jax
import jax.numpy as jnp
from flax import struct

# Added to squared norms, so that an empty slot has cosine 0 and a finite gradient.
EPSILON = 1e-6


class Memory(struct.PyTreeNode):
    """All that the memory carries from one step to the next."""

    contents: jax.Array  # [..., N, W]
    usage: jax.Array  # [..., N], before the last write
    links: jax.Array  # [..., N, N]: how far slot i was written just after slot j
    precedence: jax.Array  # [..., N]: how far each slot was the last one written
    write_weights: jax.Array  # [..., N]
    read_weights: jax.Array  # [..., R, N]

    @classmethod
    def empty(cls, *, slots: int, width: int, heads: int, batch: tuple[int, ...] = ()) -> Self:
        """A memory that nothing has been written to."""
        return cls(
            contents=jnp.zeros((*batch, slots, width)),
            usage=jnp.zeros((*batch, slots)),
            links=jnp.zeros((*batch, slots, slots)),
            precedence=jnp.zeros((*batch, slots)),
            write_weights=jnp.zeros((*batch, slots)),
            read_weights=jnp.zeros((*batch, heads, slots)),
        )


class Interface(struct.PyTreeNode):
    """What a controller asks of the memory in one step. Gates are in 0-1, strengths at least 1."""

    read_keys: jax.Array  # [..., R, W]
    read_strengths: jax.Array  # [..., R]
    read_modes: jax.Array  # [..., R, 3]: a distribution over backward, content and forward
    free_gates: jax.Array  # [..., R]: release what each head read in the last step
    write_key: jax.Array  # [..., W]
    write_strength: jax.Array  # [...]
    erase: jax.Array  # [..., W], in 0-1
    value: jax.Array  # [..., W]
    allocation_gate: jax.Array  # [...]: 1 writes to a free slot, 0 to where write_key matches
    write_gate: jax.Array  # [...]


def content_weights(contents: jax.Array, keys: jax.Array, strengths: jax.Array) -> jax.Array:
    """C(M, k, β)[i] ∝ exp(β cos(k, M[i])). [..., N, W], [..., R, W], [..., R] -> [..., R, N]."""
    chex.assert_equal_shape_suffix([contents, keys], 1)
    return jax.nn.softmax((strengths[..., None] * _unit(keys)) @ _unit(contents).mT)


def updated_usage(memory: Memory, free_gates: jax.Array) -> jax.Array:
    """u' = (u + w - u w) ∏ᵣ (1 - fᵣ wᵣ), from the last step's write and read weights."""
    retention = jnp.prod(1 - free_gates[..., None] * memory.read_weights, axis=-2)
    return (memory.usage + (1 - memory.usage) * memory.write_weights) * retention


def allocation_weights(usage: jax.Array) -> jax.Array:
    """a[φⱼ] = (1 - u[φⱼ]) ∏ u[φᵢ] over i < j, where φ lists the slots from least used.

    >>> allocation_weights(jnp.array([1.0, 0.5, 0.25])).tolist()
    [0.0, 0.125, 0.75]
    """
    order = _free_list(usage)
    ascending = jnp.take_along_axis(usage, order, axis=-1)
    earlier = jnp.cumulative_prod(ascending[..., :-1], axis=-1, include_initial=True)
    weights = (1 - ascending) * earlier
    return jnp.put_along_axis(weights, order, weights, axis=-1, inplace=False)


def write(
    contents: jax.Array, weights: jax.Array, erase: jax.Array, values: jax.Array
) -> jax.Array:
    """M' = M (1 - wᵀe) + wᵀv, for weights [..., K, N] and for erase and values [..., K, W].

    K writes at once equal K writes in turn, provided that no two touch the same slot.
    """
    chex.assert_equal_shape([erase, values])
    return contents * (1 - weights.mT @ erase) + weights.mT @ values


def write_to_free_slots(contents: jax.Array, usage: jax.Array, values: jax.Array) -> jax.Array:
    """The contents after K steps that each allocate, erase and write a row of values [..., K, W].

    With its gates fully open a step takes the head of the free list and uses it up, so all K
    addresses are known beforehand and no loop is needed. K slots must have usage 0.
    """
    count, slots = values.shape[-2], usage.shape[-1]
    chex.assert_scalar_in(count, 0, slots)
    weights = jax.nn.one_hot(_free_list(usage)[..., :count], slots)
    return write(contents, weights, jnp.ones_like(values), values)


def updated_links(memory: Memory, write_weights: jax.Array) -> tuple[jax.Array, jax.Array]:
    """L'[i, j] = (1 - wᵢ - wⱼ) L[i, j] + wᵢ pⱼ off the diagonal, and p' = (1 - Σw) p + w."""
    rows, columns = write_weights[..., :, None], write_weights[..., None, :]
    links = (1 - rows - columns) * memory.links + rows * memory.precedence[..., None, :]
    precedence = (1 - write_weights.sum(-1, keepdims=True)) * memory.precedence + write_weights
    return links * (1 - jnp.eye(links.shape[-1])), precedence


def read(contents: jax.Array, weights: jax.Array) -> jax.Array:
    """r = Mᵀw. [..., N, W], [..., R, N] -> [..., R, W]."""
    return weights @ contents


def access(memory: Memory, interface: Interface) -> tuple[Memory, jax.Array]:
    """One step: free, write, link, then read. Returns the new memory and the reads [..., R, W]."""
    usage = updated_usage(memory, interface.free_gates)
    matched = content_weights(
        memory.contents, interface.write_key[..., None, :], interface.write_strength[..., None]
    )[..., 0, :]
    allocate = interface.allocation_gate[..., None]
    write_weights = interface.write_gate[..., None] * (
        allocate * allocation_weights(usage) + (1 - allocate) * matched
    )
    contents = write(
        memory.contents,
        write_weights[..., None, :],
        interface.erase[..., None, :],
        interface.value[..., None, :],
    )
    links, precedence = updated_links(memory, write_weights)

    backward, content, forward = jnp.split(interface.read_modes, 3, axis=-1)
    read_weights = (
        backward * (memory.read_weights @ links)
        + content * content_weights(contents, interface.read_keys, interface.read_strengths)
        + forward * (memory.read_weights @ links.mT)
    )
    memory = Memory(contents, usage, links, precedence, write_weights, read_weights)
    return memory, read(contents, read_weights)


def _unit(vectors: jax.Array) -> jax.Array:
    return vectors * jax.lax.rsqrt(jnp.sum(vectors**2, axis=-1, keepdims=True) + EPSILON)


def _free_list(usage: jax.Array) -> jax.Array:
    """Slots from least to most used, ties by index. As in the paper, the order has no gradient."""
    return jnp.argsort(usage, axis=-1, stable=True)
