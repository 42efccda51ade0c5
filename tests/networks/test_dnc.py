import functools

import jax
import jax.numpy as jnp
import numpy as np
import optax
import pytest

from rsajax.networks.dnc import DNC

BITS, CUES = 6, 4
# The tasks share their shapes, so that one compiled program learns both.
FEATURES = CUES + BITS + 1
LEARNER = DNC(outputs=BITS, slots=8, width=10, heads=1, hidden=24)


def copy_task(rng, count):
    """Four patterns, then four prompts to repeat them in order."""
    patterns = rng.integers(2, size=(count, 4, BITS))
    inputs = np.zeros((count, 8, FEATURES), np.float32)
    inputs[:, :4, CUES:-1] = 2 * patterns - 1
    inputs[:, 4:, -1] = 1
    return inputs, patterns


def recall_task(rng, count):
    """Four pairs of a cue and a pattern, then four cues alone, drawn at random."""
    cues = np.eye(CUES)[rng.random((count, CUES)).argsort()]
    patterns = rng.integers(2, size=(count, 4, BITS))
    asked = rng.integers(4, size=(count, 4, 1))
    inputs = np.zeros((count, 8, FEATURES), np.float32)
    inputs[:, :4, :-1] = np.concatenate([cues, 2 * patterns - 1], axis=-1)
    inputs[:, 4:, :CUES] = np.take_along_axis(cues, asked, axis=1)
    inputs[:, 4:, -1] = 1
    return inputs, np.take_along_axis(patterns, asked, axis=1)


def initial_params(dnc, features):
    """Drawn in NumPy, since compiling the initializers would take longer than the tests."""
    shapes = jax.eval_shape(dnc.init, jax.random.key(0), dnc.initial_state(), np.zeros(features))
    rng = np.random.default_rng(0)
    return jax.tree.map(lambda x: np.float32(rng.normal(0, 0.2, x.shape)), shapes)


def unroll(params, inputs, state=None):
    state = state or LEARNER.initial_state(batch=(len(inputs),))
    return LEARNER.apply(params, state, inputs, method="unroll")


@jax.jit
def train(params, batches):
    optimizer = optax.chain(optax.clip_by_global_norm(1.0), optax.adam(1e-2))

    def loss(params, inputs, answers):
        _, logits = unroll(params, inputs)
        return optax.sigmoid_binary_cross_entropy(logits[:, 4:], answers).mean()

    def step(carry, batch):
        params, state = carry
        updates, state = optimizer.update(jax.grad(loss)(params, *batch), state)
        return (optax.apply_updates(params, updates), state), None

    return jax.lax.scan(step, (params, optimizer.init(params)), batches)[0][0]


@jax.jit
def accuracy(params, inputs, answers, *, wipe):
    """The share of right bits, with the memory kept or wiped before the answers."""
    state, _ = unroll(params, inputs[:, :4])
    memory = state.memory.replace(contents=jnp.where(wipe, 0, state.memory.contents))
    _, logits = unroll(params, inputs[:, 4:], state.replace(memory=memory))
    return ((logits > 0) == answers).mean()


@pytest.mark.slow
@pytest.mark.parametrize("task", [copy_task, recall_task])
def test_it_learns_a_task_by_using_its_memory(task):
    rng = np.random.default_rng(0)
    batches = [array.reshape(1500, 16, *array.shape[1:]) for array in task(rng, 1500 * 16)]
    params = train(initial_params(LEARNER, FEATURES), batches)
    unseen = task(rng, 200)
    assert accuracy(params, *unseen, wipe=False) > 0.97
    assert accuracy(params, *unseen, wipe=True) < 0.75  # chance is 0.5


@pytest.mark.slow
def test_values_and_gradients_are_finite_from_empty_memory_through_saturated_gates():
    dnc = DNC(outputs=2, slots=4, width=3, hidden=8)
    params = initial_params(dnc, 2)["params"]
    rng = np.random.default_rng(0)
    inputs = rng.normal(size=(1000, 2))

    @jax.jit
    @functools.partial(jax.value_and_grad, has_aux=True)
    def run(params):
        state, outputs = dnc.apply({"params": params}, dnc.initial_state(), inputs, method="unroll")
        return jnp.mean(outputs**2), state

    size = params["interface"]["bias"].size
    # Every gate open, every gate shut, and mixtures; then an interface of all zeros.
    for signs in [np.ones(size), -np.ones(size), *rng.choice([-1, 1], size=(20, size))]:
        interface = {**params["interface"], "bias": np.float32(100 * signs)}
        results = run({**params, "interface": interface})
        assert all(np.isfinite(leaf).all() for leaf in jax.tree.leaves(results))
    results = run(jax.tree.map(np.zeros_like, params))
    assert all(np.isfinite(leaf).all() for leaf in jax.tree.leaves(results))


def test_the_state_is_all_that_carries_over():
    dnc = DNC(outputs=2, slots=4, width=3, hidden=8, layers=2)
    params = initial_params(dnc, 2)
    games = np.random.default_rng(0).normal(size=(2, 5, 2))
    step = jax.jit(dnc.apply, static_argnames="method")
    _, together = step(params, dnc.initial_state(batch=(2,)), games, method="unroll")

    def play(state, game):
        outputs = []
        for inputs in game:
            state, output = step(params, state, inputs)
            outputs.append(output)
        return state, np.stack(outputs)

    after_first, _ = play(dnc.initial_state(), games[0])
    np.testing.assert_allclose(play(dnc.initial_state(), games[1])[1], together[1], atol=1e-5)
    assert not np.allclose(play(after_first, games[1])[1], together[1], atol=1e-2)
