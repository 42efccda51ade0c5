import jax
import numpy as np
import optax
import pytest

from rsajax.data.tokens import END, PAD
from rsajax.networks.color_memory import READ_DEVIATION, ColorMemory, Examples

pytestmark = pytest.mark.slow

RED, GREEN, BLUE, DARK = range(4, 8)
MODEL = ColorMemory(vocabulary_size=8, name_length=4, value_size=6, hidden=16, queries=32)


def survey(count, seed):
    """Colors near six prototypes: "red", "green" and "blue", and "dark" ones of each."""
    rng = np.random.default_rng(seed)
    kind = rng.integers(6, size=count)
    rgb = np.vstack([0.9 * np.eye(3), 0.4 * np.eye(3)])[kind] + 0.1 * rng.random((count, 3))
    names = [[hue, END, PAD, PAD] for hue in (RED, GREEN, BLUE)]
    names += [[DARK, hue, END, PAD] for hue in (RED, GREEN, BLUE)]
    return Examples(features=rgb, rgb=rgb, names=np.array(names)[kind])


@pytest.fixture(scope="module")
def call():
    """Calls a method of a trained memory."""
    optimizer = optax.adam(1e-2)

    def step(carry, batch):
        params, state = carry
        updates, state = optimizer.update(jax.grad(MODEL.loss)(params, batch), state)
        return (optax.apply_updates(params, updates), state), None

    batches = survey(300 * 96, seed=0)[np.arange(300 * 96).reshape(300, 96)]
    params = jax.jit(MODEL.init)(jax.random.key(0), batches[0])["params"]
    (params, _), _ = jax.lax.scan(step, (params, optimizer.init(params)), batches)
    apply = jax.jit(MODEL.apply, static_argnames="method")
    return lambda method, *arguments: apply({"params": params}, *arguments, method=method)


@pytest.fixture(scope="module")
def memory(call):
    return call("fill", survey(200, seed=1))


def test_it_names_and_rebuilds_colors_that_it_never_stored(call, memory):
    unseen = survey(200, seed=2)
    np.testing.assert_array_equal(call("describe", memory, unseen.features), unseen.names)
    np.testing.assert_allclose(call("rebuild", memory, unseen.features), unseen.rgb, atol=0.12)
    assert call("measure", memory, unseen)["spread"] > 0.8


def test_it_answers_from_what_was_written_and_not_from_its_weights(call):
    stored, unseen = survey(200, seed=1), survey(200, seed=2)
    swapped = call("fill", stored.replace(features=stored.features[:, ::-1]))
    described = call("describe", swapped, unseen.features[:, ::-1])
    np.testing.assert_array_equal(described, unseen.names)


def test_nothing_of_a_color_goes_round_the_stored_names(call, memory):
    stored, unseen = survey(200, seed=1), survey(200, seed=2)
    one_name = call("fill", stored.replace(names=stored.names[np.zeros(200, int)]))
    for blank in memory.replace(values=0 * memory.values), memory.replace(values=one_name.values):
        for method in "read", "rebuild", "describe":
            assert np.ptp(call(method, blank, unseen.features), axis=0).max() < 1e-4
    # Standardizing must not blow rounding errors up into a signal.
    assert np.ptp(call("read", one_name, unseen.features), axis=0).max() < 1e-2


def test_reads_are_standardized_and_take_any_leading_axes(call, memory):
    features = survey(200, seed=1).features
    reads = call("read", memory, features)
    np.testing.assert_allclose(np.mean(reads, 0), 0, atol=1e-4)
    np.testing.assert_allclose(np.std(reads, 0), READ_DEVIATION, atol=1e-2)
    many = call("read", memory, np.stack([features] * 3, axis=1))
    np.testing.assert_allclose(many, np.stack([reads] * 3, axis=1), atol=1e-4)
    np.testing.assert_allclose(call("read", memory, features[7]), reads[7], atol=1e-4)
