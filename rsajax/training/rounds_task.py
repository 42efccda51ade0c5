"""What the listener's and the speaker's tasks share: rounds of the game, in batches."""

from collections.abc import Callable, Mapping
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from flax import struct, traverse_util

from rsajax.agents.neural.perception import Scenes
from rsajax.data import batches
from rsajax.data.batches import NONE, Array, Batch, Text
from rsajax.errors import UserError
from rsajax.training.steps import Params, Task

type Pack = Callable[[Text, int], tuple[Batch, np.ndarray]]  # as `Reader.pack_to_train`


class Lot(struct.PyTreeNode):
    """A batch of rounds, or a stack of such batches."""

    batch: Batch
    width: int = struct.field(pytree_node=False)  # no round of it has more referents


class RoundsTask(Task):
    network: Any = struct.field(pytree_node=False)
    batch_size: int = struct.field(pytree_node=False)
    text: Text
    scenes: Scenes
    plan: list[Lot]  # a stack for each shape
    likeness: Array  # [N]: rounds with the same number can take each other's places in the plan
    dev: Any
    given: Mapping[str, Any]  # some of the first weights; NaN leaves a number random

    @property
    def steps(self) -> int:
        return sum(len(lot.batch) for lot in self.plan)

    def batches(self, key: jax.Array, epoch: jax.Array) -> list[Lot]:
        """The plan, with each round replaced by a random one like it.

        Batches are thus drawn at random within strata, and need no packing. Their order depends
        on the epoch alone, so that members side by side take the same number of steps.
        """
        drawn = jnp.lexsort((jax.random.bits(key, self.likeness.shape), self.likeness))
        twin = jnp.zeros_like(drawn).at[jnp.argsort(self.likeness)].set(drawn)

        def dealt(lot: Lot) -> Lot:
            plan = lot.batch[jax.random.permutation(jax.random.key(epoch), len(lot.batch))]
            return Lot(Batch(plan.of(twin), plan.layout), lot.width)

        return [dealt(lot) for lot in self.plan]

    @property
    def first(self) -> Lot:
        """Any one batch."""
        return Lot(self.plan[-1].batch[0], self.plan[-1].width)

    def referents(self, lot: Lot, rounds: Array) -> Array:
        """[..., width] for rounds [...]. Padding repeats a real round, which keeps it finite."""
        rounds = jnp.where(rounds == NONE, lot.batch.example[0], rounds)
        return self.scenes.referents[rounds, : lot.width]

    def mean(self, losses: jax.Array, real: jax.Array) -> jax.Array:
        """A batch of a few odd rounds does not get the weight of a whole one."""
        return losses.sum(where=real) / jnp.maximum(real.sum(), self.batch_size / 2)

    def initialized(self, key: jax.Array, *inputs: Any) -> Params:
        params = traverse_util.flatten_dict(self.network.init(key, *inputs)["params"])
        for path, given in traverse_util.flatten_dict(self.given).items():
            if path not in params or params[path][: len(given)].shape != given.shape:
                raise UserError(
                    f"The network has no weights {'/'.join(path)} of the shape "
                    f"{list(given.shape)} to start from; for --glove, give an encoder nn.Embed("
                    'vocabulary_size, width, name="embed").'
                )
            start = jnp.where(jnp.isnan(given), params[path][: len(given)], given)
            params[path] = params[path].at[: len(given)].set(start)
        return traverse_util.unflatten_dict(params)


def batch_size(wanted: int, rounds: int, fewest_steps: int) -> int:
    """A small corpus takes smaller batches, so that an epoch still has about this many steps."""
    return min(wanted, max(4, rounds // fewest_steps))


def plan(
    text: Text, sizes: np.ndarray, batch_size: int, pack: Pack, longest: int
) -> tuple[list[Lot], np.ndarray]:
    """Stacks of batches, and each round's likeness.

    Unusually large rounds, and utterances over `longest`, have shapes of their own.
    """
    lots, likeness = [], np.zeros(len(sizes), np.int32)
    for rows in strata(text.length > longest, sizes):
        batch, alike = pack(text[rows], batch_size)
        lots.append(
            Lot(Batch(batch.of(rows).astype(np.int32), batch.layout), int(sizes[rows].max()))
        )
        likeness[rows] = alike + likeness.max() + 1
    return lots, likeness


def strata(is_long: np.ndarray, sizes: np.ndarray) -> list[np.ndarray]:
    """The indices of each shape's rounds, with the usual ones last."""
    groups = (rows[is_long[rows] == long] for rows in batches.strata(sizes) for long in (0, 1))
    return [rows for rows in groups if len(rows)][::-1]
