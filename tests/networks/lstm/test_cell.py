import chex
import flax.linen as nn
import jax
import jax.numpy as jnp
import numpy as np
import pytest

from rsajax.networks.lstm import packing
from rsajax.networks.lstm.cell import LSTM

WIDTH, MIXED = 5, np.array([3, 1, 9, 4, 4, 2, 1])


@pytest.mark.parametrize(
    ("lengths", "lanes"), [(MIXED, 1), (MIXED, 3), (MIXED, 16), (np.ones(3, int), 2)]
)
def test_packed_lstm_equals_flax_cell_in_values_and_gradients(lengths, lanes):
    random = np.random.default_rng(0)
    inputs = random.normal(size=(len(lengths), lengths.max(), 4)).astype(np.float32)
    real = np.arange(lengths.max()) < lengths[:, None]
    probe = random.normal(size=(*real.shape, WIDTH)) * real[..., None]
    plain = nn.RNN(nn.LSTMCell(WIDTH, bias_init=nn.initializers.normal()))
    params = jax.jit(plain.init)(jax.random.key(0), inputs)
    batch = packing.pack(lengths, size=len(lengths), lanes=lanes)[0]
    rows = batch.example[batch.layout.owner], batch.layout.position

    def packed(params, inputs):
        def joined(source, name):
            return jnp.concatenate([params["params"]["cell"][source + g][name] for g in "ifgo"], -1)

        gates = inputs[rows] @ joined("i", "kernel") + joined("h", "bias")
        states = LSTM(WIDTH).apply(
            {"params": {"kernel": joined("h", "kernel")}}, *batch.layout.split(gates), batch.layout
        )
        return jnp.zeros(probe.shape).at[rows].add(states * (batch.layout.position >= 0)[:, None])

    def outputs_and_gradients(network):
        outputs, pull_back = jax.vjp(network, params, inputs)
        return outputs * real[..., None], pull_back(probe.astype(np.float32))

    ours, flax = (
        jax.jit(outputs_and_gradients, static_argnums=0)(f) for f in (packed, plain.apply)
    )
    chex.assert_trees_all_close(ours, flax, atol=1e-5)
