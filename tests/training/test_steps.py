import jax
import jax.numpy as jnp
import numpy as np

from rsajax.config import Training
from rsajax.training import steps


class Slopes(steps.Task):
    """Each batch is its own gradient."""

    stacks: list[np.ndarray]

    @property
    def steps(self):
        return sum(map(len, self.stacks))

    def init(self, key):
        return {"weights": jnp.zeros(3)}

    def batches(self, key, epoch):
        return self.stacks

    def loss(self, params, batch, key, dropout):
        return jnp.sum(batch @ params["weights"])


def trained(training, task, stops):
    state = jax.jit(steps.start, static_argnums=0)(training, task, steps.Member.of(training, 0))
    train = jax.jit(steps.train, static_argnums=0)
    for first, stop in zip((0, *stops), stops, strict=False):
        state = train(training, task, first, stop, state=state)
    return state.params["weights"]


def by_adagrad(gradients, rate):
    """Duchi, Hazan and Singer (2011), equation 1, with the diagonal of G."""
    return -rate * np.sum(gradients / np.sqrt(np.cumsum(gradients**2, axis=0)), axis=0)


ADAGRAD = Training(epochs=1, optimizer="adagrad", learning_rate=0.5)


def test_adagrad_divides_by_the_root_of_the_summed_squares_however_small():
    gradients = np.random.default_rng(0).normal(size=(6, 3)) * [1, 1e-3, 1e-6]
    weights = trained(ADAGRAD, Slopes([gradients]), stops=[6])
    np.testing.assert_allclose(weights, by_adagrad(gradients, 0.5), rtol=1e-4)


def test_each_batch_of_every_shape_is_taken_once_in_order_wherever_the_calls_stop():
    random = np.random.default_rng(0)
    wide, narrow = random.normal(size=(3, 2, 3)), random.normal(size=(4, 3))
    expected = by_adagrad(np.vstack([wide.sum(axis=1), narrow]), 0.5)
    for stops in ([7], [3, 7], [2, 5, 7], [1, 2, 4, 6, 7]):
        weights = trained(ADAGRAD, Slopes([wide, narrow]), stops)
        np.testing.assert_allclose(weights, expected, rtol=1e-4)
