"""A whole DNC that plays a game, a step a round.

A step is given this round's words, and the last round's words and target. It answers with a vector
whose product with each referent's code is that referent's score.
"""

import functools
from typing import NamedTuple

import flax.linen as nn
import jax
import jax.numpy as jnp
from jax.typing import ArrayLike

from rsajax.data.batches import Array
from rsajax.networks.dnc import DNC, State

KEY_SIZE, NAME_SIZE, SLOTS = 96, 48, 96
_LOOK_SIZE, _HEADS = 16, 2
_CODE_SIZE = NAME_SIZE + _LOOK_SIZE
_LEAD = 20.0  # far above what an untrained controller adds to a key or a value
_dnc = functools.partial(DNC, _CODE_SIZE, slots=SLOTS, width=KEY_SIZE + _CODE_SIZE, heads=_HEADS)


class Step(NamedTuple):
    key: Array  # [..., KEY_SIZE], a unit vector
    last_key: Array  # [..., KEY_SIZE], and zero in a game's first round
    last_target: Array  # [..., NAME_SIZE + F]: a random unit vector for its identity; its features


def initial_state(batch: tuple[int, ...] = ()) -> State:
    return _dnc().initial_state(batch=batch)


class GameComputer(nn.Module):
    """A few thousand rounds do not teach a controller to store and recall from nothing.

    So it starts out writing each round to a free slot and reading by content, and learns from there
    what to store, free and follow.
    """

    @nn.compact
    def __call__(self, state: State, step: Step) -> tuple[State, jax.Array]:
        """The new state, and a query [..., NAME_SIZE + F] for referents like `last_target`."""
        name, features = jnp.split(step.last_target, [NAME_SIZE], axis=-1)
        look = self.param("look", nn.initializers.normal(0.02), (features.shape[-1], _LOOK_SIZE))
        code = jnp.concatenate([name, features @ look], axis=-1)
        asked = jnp.concatenate([step.key, jnp.zeros_like(code)], axis=-1)
        lead: dict[str, ArrayLike] = {
            "value": _LEAD * jnp.concatenate([step.last_key, code], axis=-1),
            "read_keys": _LEAD * asked[..., None, :],
            "read_strengths": jnp.array([24.0, 8.0]),
            "read_modes": jnp.array([0.0, 4.0, 0.0]),
            **{"allocation_gate": 4.0, "write_gate": 4.0, "erase": 4.0, "free_gates": -4.0},
        }
        state, output = _dnc()(state, jnp.concatenate([*step[:2], code], axis=-1), lead)
        state = state.replace(reads=state.reads / _LEAD)
        gains = self.param("gains", nn.initializers.ones, (_HEADS + 1, _CODE_SIZE))
        answers = jnp.concatenate(
            [2 * state.reads[..., KEY_SIZE:], output[..., None, :] / _LEAD], -2
        )
        name, looks = jnp.split(jnp.sum(gains * answers, axis=-2), [NAME_SIZE], axis=-1)
        return state, jnp.concatenate([name, looks @ look.T], axis=-1)
