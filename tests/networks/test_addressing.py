import jax
import jax.numpy as jnp
import numpy as np
import pytest

from rsajax.networks import addressing
from rsajax.networks.addressing import Interface, Memory

SLOTS, WIDTH, HEADS = 6, 4, 2


def empty(batch=()):
    return Memory.empty(slots=SLOTS, width=WIDTH, heads=HEADS, batch=batch)


def random_interface(rng, *batch):
    def gate(*shape):
        return rng.uniform(size=batch + shape)

    return Interface(
        read_keys=rng.normal(size=(*batch, HEADS, WIDTH)),
        read_strengths=1 + 9 * gate(HEADS),
        read_modes=rng.dirichlet(np.ones(3), size=(*batch, HEADS)),
        free_gates=gate(HEADS),
        write_key=rng.normal(size=(*batch, WIDTH)),
        write_strength=1 + 9 * gate(),
        erase=gate(WIDTH),
        value=rng.normal(size=(*batch, WIDTH)),
        allocation_gate=gate(),
        write_gate=gate(),
    )


def storing(values):
    """Steps that each put a value in a free slot, and free nothing."""
    steps = random_interface(np.random.default_rng(0), len(values))
    return steps.replace(
        value=values,
        erase=np.ones_like(values),
        free_gates=0 * steps.free_gates,
        allocation_gate=np.ones(len(values)),
        write_gate=np.ones(len(values)),
    )


@jax.jit
def run(memory, steps):
    return jax.lax.scan(addressing.access, memory, steps)


def by_the_paper(old, ask):
    """A step in NumPy, an entry at a time."""

    def lookup(contents, key, strength):
        def norm(vector):
            return np.sqrt(vector @ vector + addressing.EPSILON)

        scores = np.exp([strength * (row @ key) / (norm(row) * norm(key)) for row in contents])
        return scores / scores.sum()

    usage = old.usage + old.write_weights - old.usage * old.write_weights
    for head in range(HEADS):
        usage = usage * (1 - ask.free_gates[head] * old.read_weights[head])
    allocation, product = np.zeros(SLOTS), 1.0
    for slot in sorted(range(SLOTS), key=lambda slot: usage[slot]):
        allocation[slot] = (1 - usage[slot]) * product
        product *= usage[slot]
    matched = lookup(old.contents, ask.write_key, ask.write_strength)
    w = ask.write_gate * (ask.allocation_gate * allocation + (1 - ask.allocation_gate) * matched)

    contents = old.contents * (1 - np.outer(w, ask.erase)) + np.outer(w, ask.value)
    links = np.zeros((SLOTS, SLOTS))
    for i, j in np.ndindex(SLOTS, SLOTS):
        if i != j:
            links[i, j] = (1 - w[i] - w[j]) * old.links[i, j] + w[i] * old.precedence[j]
    precedence = (1 - w.sum()) * old.precedence + w

    read_weights = np.zeros((HEADS, SLOTS))
    for head, (backward, content, forward) in enumerate(ask.read_modes):
        read_weights[head] = (
            backward * links.T @ old.read_weights[head]
            + content * lookup(contents, ask.read_keys[head], ask.read_strengths[head])
            + forward * links @ old.read_weights[head]
        )
    reads = np.stack([contents.T @ weights for weights in read_weights])
    return Memory(contents, usage, links, precedence, w, read_weights), reads


def test_steps_equal_the_equations_in_numpy():
    steps = random_interface(np.random.default_rng(1), 20, 3)
    memories, reads = run(empty(batch=(3,)), steps)
    for row in range(3):
        expected = jax.tree.map(lambda x: np.asarray(x, np.float64), empty())
        for step in range(20):
            ask = Interface(**{name: part[step, row] for name, part in vars(steps).items()})
            expected, expected_reads = by_the_paper(expected, ask)
            np.testing.assert_allclose(reads[step, row], expected_reads, atol=1e-4)
        for name, part in vars(expected).items():
            np.testing.assert_allclose(getattr(memories, name)[row], part, atol=1e-4, err_msg=name)


def test_links_lead_forward_and_backward_through_the_writes():
    values = np.eye(WIDTH)
    memory, _ = run(empty(), storing(values))
    memory = memory.replace(read_weights=jnp.eye(SLOTS)[np.array([0, 3])])
    walk = storing(values[:3]).replace(
        write_gate=np.zeros(3), read_modes=np.tile([[0.0, 0, 1], [1, 0, 0]], (3, 1, 1))
    )
    _, reads = run(memory, walk)
    np.testing.assert_allclose(reads[:, 0], values[[1, 2, 3]])
    np.testing.assert_allclose(reads[:, 1], values[[2, 1, 0]])


@pytest.mark.parametrize("usage", [[0, 0, 0, 0, 0, 0], [0, 1, 0, 0.5, 0, 0]])
def test_writing_to_free_slots_at_once_equals_writing_step_by_step(usage):
    rng = np.random.default_rng(2)
    values = rng.normal(size=(4, WIDTH))
    memory = empty().replace(usage=np.float32(usage), contents=rng.normal(size=(SLOTS, WIDTH)))
    at_once = jax.jit(addressing.write_to_free_slots)(memory.contents, memory.usage, values)
    np.testing.assert_allclose(at_once, run(memory, storing(values))[0].contents, atol=1e-6)


def test_an_empty_memory_and_empty_keys_give_even_weights_and_finite_gradients():
    def first_weight(contents, keys):
        return addressing.content_weights(contents, keys, jnp.full(HEADS, 50.0))[0, 0]

    differentiate = jax.jit(jax.value_and_grad(first_weight, argnums=(0, 1)))
    for keys in np.zeros((HEADS, WIDTH)), np.ones((HEADS, WIDTH)):
        value, gradients = differentiate(empty().contents, keys)
        assert value == pytest.approx(1 / SLOTS)
        assert all(np.isfinite(gradient).all() for gradient in gradients)


def test_a_full_memory_allocates_nothing():
    np.testing.assert_array_equal(jax.jit(addressing.allocation_weights)(np.ones(SLOTS)), 0)
